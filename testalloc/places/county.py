"""A place that can be sent kits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.base.errors import listing, require


@dataclass(frozen=True)
class County:
    """A US county, or any other region or site. Only the name is required.

    Args:
        name: What outputs call it.
        population: Its residents.
        fips: The Census code: five digits for a county, two for a state.
        state: The state, or other larger region, that it lies in.
        land_area: In square kilometres.
        latitude: Of its centre, in degrees.
        longitude: Likewise.

    >>> County("North Clinic", population=12_000).population
    12000
    """

    name: str
    population: int | None = None
    fips: str | None = None
    state: str | None = None
    land_area: float | None = None
    latitude: float | None = None
    longitude: float | None = None


def labels(counties: Sequence[County]) -> list[str]:
    """The names that outputs use, with the state added where a name is shared.

    Args:
        counties: All the places of one table or run.

    >>> labels([County("Lee"), County("Bay", state="Florida"), County("Bay", state="Michigan")])
    ['Lee', 'Bay, Florida', 'Bay, Michigan']
    """
    uses = Counter(county.name for county in counties)
    return [f"{c.name}, {c.state}" if uses[c.name] > 1 and c.state else c.name for c in counties]


def populations(counties: Sequence[County], needed_by: str) -> Floats:
    """Every county's population, or an error that says who needs the missing ones.

    Args:
        counties: The places.
        needed_by: What needs them, as the start of a sentence.
    """
    missing = [county.name for county in counties if not county.population]
    require(
        not missing,
        f"{needed_by} needs populations, and none is known for {listing(missing)}. Add a "
        "population column to the table, or name a file of county,population in `populations`.",
    )
    return np.array([county.population for county in counties], dtype=float)
