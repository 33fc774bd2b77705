"""The settings that a comparison and a plan have in common."""

from testalloc.app.fields import Number, Percent
from testalloc.planning.bounds import GUARANTEED_SHARE, SHARE_CAP

BOX_SIZE = Number("box_size", "Kits in a box", value=1, low=1)
GUARANTEE = Percent(
    "population_share",
    "Guaranteed share (%)",
    "Each place gets at least this much of its usual share, which goes by population if known.",
    value=100 * GUARANTEED_SHARE,
)
CAP = Number(
    "share_cap",
    "Largest share (times the usual)",
    "No place gets more than this many times its usual share.",
    value=SHARE_CAP,
    low=1,
    whole=False,
    optional=True,
)
LIMITS = (
    Number("minimum", "Fewest kits for a place", optional=True),
    Number("maximum", "Most kits for a place", optional=True),
)
ACCURACY = (
    Percent("sensitivity", "Sensitivity (%)", "Infected people whom a kit finds.", value=100),
    Percent("specificity", "Specificity (%)", "Other people whom it clears.", value=100),
)
