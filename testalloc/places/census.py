"""US counties and states, with the Census Bureau's 2019 populations, areas and outlines."""

import csv
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError, suggest
from testalloc.base.spelling import simplify
from testalloc.places.county import County

NEW_YORK_CITY = "36998"
MANHATTAN = "36061"
OUTER_BOROUGHS = ("36005", "36047", "36081", "36085")
_JOINED = {NEW_YORK_CITY, "02997", "02998"}  # groups of counties that are reported as one
_COUNTIES = "census.csv"
_NEW_CODES = "census_2020.csv"  # areas drawn since 2019, on land that those counties also cover


def us_counties(state: str | None = None) -> tuple[County, ...]:
    """The counties of 2019, in FIPS order.

    Args:
        state: Its name or postal abbreviation. By default, the whole country.

    >>> len(us_counties("FL"))
    67
    """
    wanted = us_state(state).name if state else None
    overlapping = _JOINED | {row["fips"] for row in _rows(_NEW_CODES)}
    counties = (c for c in places().values() if c.state and c.fips not in overlapping)
    return tuple(county for county in counties if wanted in (None, county.state))


def us_state(name: str) -> County:
    """A state or territory as one region, or an error.

    Args:
        name: Its name or postal abbreviation.
    """
    if state := find_state(name):
        return state
    names = sorted({state.name for state in _states().values()})
    raise InputError(f"{name!r} is not a US state. {suggest(name, names)}")


def find_state(name: str) -> County | None:
    """A state or territory as one region, if there is one.

    Args:
        name: Its name or postal abbreviation.
    """
    return _states().get(simplify(name))


def outlines(fips: Sequence[str]) -> dict[str, list[Floats]]:
    """Each place's border as closed (longitude, latitude) rings, largest first.

    Longitudes run on past −180, so that Alaska is in one piece.

    Args:
        fips: The places' codes. Those that have no outline are left out.
    """
    with np.load(Path(__file__).with_name("outlines.npz")) as packed:
        points = packed["moves"].T.cumsum(axis=0) / packed["steps_per_degree"]
        rings = zip(packed["fips"], np.split(points, packed["sizes"].cumsum()[:-1]), strict=True)
    found: dict[str, list[Floats]] = {code: [] for code in fips}
    for code, ring in rings:
        found.get(code, []).append(ring)
    return {code: rings for code, rings in found.items() if rings}


@cache
def places() -> dict[str, County]:
    """Every place by its FIPS code: five digits for a county, two for a state."""
    rows = _rows(_COUNTIES) + _rows(_NEW_CODES)
    names = {row["fips"]: row["name"] for row in rows}
    return {
        row["fips"]: County(
            name=row["name"],
            population=int(row["population"]) if row["population"] else None,
            fips=row["fips"],
            state=None if row["abbreviation"] else names[row["fips"][:2]],
            land_area=float(row["land_area"]),
            latitude=float(row["latitude"]) if row["latitude"] else None,
            longitude=float(row["longitude"]) if row["longitude"] else None,
        )
        for row in rows
    }


@cache
def _states() -> dict[str, County]:
    short = {"Virgin Islands": "78", "Northern Mariana Islands": "69", "Washington DC": "11"}
    rows = [row for row in _rows(_COUNTIES) if row["abbreviation"]]
    codes = short | {row[key]: row["fips"] for row in rows for key in ("name", "abbreviation")}
    return {simplify(name): places()[code] for name, code in codes.items()}


@cache
def _rows(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))
