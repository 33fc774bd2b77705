"""The two quantities that maps and heat maps shade: kits and true positivity."""

from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.results import Case

PEOPLE = 100_000
NO_DATA = "#b9c0c7"  # a grey that is on neither colour scale
GAMMA = 0.5  # colour follows the square root of kits, as a few counties often get most of them
_FEW = 1000  # values; among more, the highest are outliers that would wash out the rest


@dataclass(frozen=True, eq=False)
class Shading:
    values: Floats  # by day and county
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
    return Shading(case.rates, "positivity", "YlOrRd", 1, is_share=True)


def unreported(case: Case) -> np.ndarray:
    """Which counties have no reports in the data, on any day of the run."""
    if case.reported is None:
        return np.zeros(len(case.counties), bool)
    return np.asarray(np.isnan(case.reported).all(axis=0))


def populations(case: Case) -> Floats | None:
    people = [county.population for county in case.counties]
    return np.array(people, dtype=float) if all(people) else None


def ceiling(values: Floats) -> float:
    """The value that gets the darkest colour."""
    shown = values[values > 0]
    return float(np.quantile(shown, 0.99 if shown.size > _FEW else 1)) if shown.size else 1.0
