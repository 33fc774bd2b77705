"""Settings that take one number for all counties, or one for each by name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.base.errors import listing, naming, require, require_whole
from testalloc.places.county import County, labels
from testalloc.places.names import match_counties

ByCounty = Mapping[str, float]


def by_county(
    value: float | ByCounty | None,
    counties: Sequence[County],
    setting: str,
    default: float | None = None,
) -> Floats:
    """A number for each county, from one for all or from a mapping of names.

    >>> by_county({"LEE COUNTY": 5}, [County("Bay"), County("Lee")], "minimum", 0).tolist()
    [0.0, 5.0]
    """
    value = named(value)
    if not isinstance(value, Mapping):
        return np.full(len(counties), default if value is None else value, dtype=float)
    values = np.full(len(counties), np.nan if default is None else default, dtype=float)
    with naming(setting):
        positions = match_counties(value, counties)
        require(len(set(positions)) == len(positions), "one county is named twice.")
        values[positions] = list(value.values())
        missing = np.compress(np.isnan(values), labels(counties))
        require(not len(missing), f"there is no value for {listing(missing)}.")
    return values


def require_kits(setting: str, kits: int | Mapping[str, int] | None) -> None:
    """Refuse a limit, for all counties or by name, that is not a whole number of kits."""
    for value in kits.values() if isinstance(kits, Mapping) else [kits or 0]:
        require_whole(setting, value, 0, np.inf)


def named(values: Any) -> Any:
    """A pandas Series with county names as a mapping; anything else as it is."""
    labelled = hasattr(values, "to_dict") and values.ndim == 1 and values.index.dtype.kind == "O"
    return values.to_dict() if labelled else values


def in_county_order(
    values: Any, counties: Sequence[County], what: str, default: float | None = None
) -> Any:
    """Values that name their counties, put in the counties' order; any others as they are."""
    if isinstance(values, np.ndarray):
        return values
    if hasattr(values, "columns") and values.columns.dtype.kind == "O":
        return np.array([by_county(row, counties, what, default) for _, row in values.iterrows()])
    values = named(values)
    return by_county(values, counties, what, default) if isinstance(values, Mapping) else values
