"""The two quantities that maps and heat maps shade: kits and true positivity."""

from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.results import Case

PEOPLE = 100_000  # health departments give rates for this many
NO_DATA = "#b9c0c7"  # a grey that is on neither colour scale
GAMMA = 0.5  # colour follows the square root of kits, as a few counties often get most of them
_FEW = 1000  # values; among more, the highest are outliers that would wash out the rest


@dataclass(frozen=True, eq=False)
class Shading:
    """Values to shade, and how.

    Args:
        values: By day and county; NaN where there are none.
        label: What they measure.
        colours: The name of a matplotlib colour map.
        gamma: Colour follows the values to this power.
        is_share: Whether they are shown as percentages.
    """

    values: Floats
    label: str
    colours: str
    gamma: float
    is_share: bool = False


def kits(case: Case, agent: str, per_head: bool = True) -> Shading:
    """Kits per head where every population is known, and plain kits otherwise."""
    people = populations(case)
    if per_head and people is not None:
        values = case.kits(agent) * (PEOPLE / people)
        return Shading(values, f"kits a day per {PEOPLE:,} people", "YlGnBu", GAMMA)
    return Shading(case.kits(agent), "kits a day", "YlGnBu", GAMMA)


def positivity(case: Case) -> Shading:
    """True positivity, but NaN once a county's reports have stopped: its rate is then a guess."""
    stops = [case.provenance.unreported.get(name) for name in case.names]
    silent = case.dates.to_numpy()[:, None] >= np.array(stops, "datetime64[D]")
    return Shading(np.where(silent, np.nan, case.rates), "positivity", "YlOrRd", 1, is_share=True)


def populations(case: Case) -> Floats | None:
    """Each county's population, or None unless all are known."""
    people = [county.population for county in case.counties]
    return np.array(people, dtype=float) if all(people) else None


def ceiling(values: Floats) -> float:
    """The value that gets the darkest colour."""
    shown = values[values > 0]
    return float(np.quantile(shown, 0.99 if shown.size > _FEW else 1)) if shown.size else 1.0
