"""Where a run's data came from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

SYNTHETIC = "Synthetic data"  # how the credit of made-up data begins
# What a rate can rest on. Saved runs hold places in this tuple, so its order is fixed.
BASES = MEASURED, MODELLED, NO_REPORTS = "measured", "modelled", "no reports"


@dataclass(frozen=True)
class Provenance:
    """What outputs say about their data.

    Args:
        source: The credit. It says so if the data is synthetic.
        modelled: What was modelled and not measured, a sentence each.
        notes: What was left out and repaired, a sentence each.
        digest: SHA-256 of the cleaned data.
        place_noun: What the places are, in the plural: "states", "clinics".
        unreported: For each place whose reports stop, the first date without one, as ISO text.

    >>> Provenance("Made up", place_noun="local authorities").place_noun_singular
    'local authority'
    """

    source: str
    modelled: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    digest: str | None = None
    place_noun: str = "counties"
    unreported: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def caption(self) -> str:
        """The line that goes under every table and figure."""
        return " ".join([self.source.removesuffix(".") + ".", *self.modelled])

    @property
    def place_noun_singular(self) -> str:
        """What one place is: "county", "clinic"."""
        return re.sub("(?<=sh|us)es$|s$", "", re.sub("ies$", "y", self.place_noun))
