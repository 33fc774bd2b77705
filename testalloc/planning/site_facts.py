"""What a planner knows about each site besides its results: limits, stock and the plan before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import NoRows, listing, naming, require
from testalloc.datasets.recognise.headers import expected, find_column
from testalloc.datasets.side_tables import read_by_county, read_weights
from testalloc.model.shipping import MOST_KITS, Shipping
from testalloc.places.by_county import by_county
from testalloc.places.county import County, labels
from testalloc.places.names import Directory
from testalloc.tables.reader import read_table

# One number for all sites, numbers by name, or a table with a row for each site.
BySite: TypeAlias = float | Mapping[str, float] | pd.Series | pd.DataFrame | str | Path | None


@dataclass(frozen=True, eq=False)
class SiteFacts:
    """Kits for each site, as described under `Planner.plan`. A limit that is absent is infinite."""

    minimum: Floats
    maximum: Floats
    capacity: Floats
    stock: Counts
    on_the_road: Counts
    pending: Counts
    previous: Counts | None

    @property
    def held(self) -> Counts:
        """The unused kits that each site has, or soon will."""
        return self.stock + self.on_the_road

    def limit(self, shipping: Shipping, sites: Sequence[County]) -> Shipping:
        """Shipping rules with these minimums and maximums."""

        def setting(kits: Floats) -> Any:
            if np.isfinite(kits[0]) and (kits == kits[0]).all():
                return int(kits[0])
            named = zip(labels(sites), kits, strict=True)
            return {name: int(limit) for name, limit in named if limit < np.inf} or None

        return replace(shipping, minimum=setting(self.minimum), maximum=setting(self.maximum))

    def of_sites(self, positions: Sequence[int]) -> "SiteFacts":
        """The facts about some of the sites."""
        columns = (getattr(self, field.name) for field in fields(self))
        return SiteFacts(*(None if c is None else c[list(positions)] for c in columns))  # type: ignore[arg-type]


class SiteReader:
    """Reads numbers by site, in the sites' order.

    `doubts` gathers the gaps that it met, and `assumptions` what it took the numbers to mean.

    Args:
        sites: The places in the plan.
        reading: The arguments of `load_data` that the results were read with.
    """

    def __init__(self, sites: Sequence[County], reading: Mapping[str, Any]) -> None:
        self.doubts: list[str] = []
        self.assumptions: list[str] = []
        self._sites, self._decimal = sites, reading.get("decimal")
        self._only_some = bool(reading.get("counties"))  # so a table may well name other places

    def facts(
        self,
        shipping: Shipping,
        *,
        minimum: BySite = None,
        maximum: BySite = None,
        capacity: BySite = None,
        stock: BySite = None,
        on_the_road: BySite = None,
        pending: BySite = None,
        previous: BySite = None,
    ) -> SiteFacts:
        """Read the arguments of `Planner.plan` that go by site."""
        if on_the_road is None and _has_column(stock, "on_the_road"):
            on_the_road, stock = stock, stock if _has_column(stock, "stock") else None
        return SiteFacts(
            self._kits(shipping.minimum if minimum is None else minimum, 0, "minimum"),
            self._kits(shipping.maximum if maximum is None else maximum, np.inf, "maximum"),
            self._kits(capacity, np.inf, "capacity"),
            self._kits(stock, 0, "stock", "kits", repeats=True).astype(np.int64),
            self._kits(on_the_road, 0, "on_the_road", "kits", repeats=True).astype(np.int64),
            self._kits(pending, 0, "pending", "kits", "tests", repeats=True).astype(np.int64),
            None if previous is None else self._previous(previous),
        )

    def weights(self, source: BySite) -> Floats | None:
        """Priority weights as given, and 1 for a site without one; None if there are none."""
        if source is None:
            return None
        if isinstance(source, pd.DataFrame | str | Path):
            source, meaning = read_weights(source, self._sites, self._decimal, self._only_some)
            self.assumptions += meaning
        weights = self._read(source, "weight")
        if missing := self._missing(weights):
            self.doubts.append(f"No weight was given for {missing}, so it is taken to be 1.")
        weights = np.where(np.isnan(weights), 1.0, weights)
        valid = np.isfinite(weights).all() and (weights >= 0).all() and weights.any()
        require(valid, "Weights must be finite and not negative, and one must be above 0.")
        return weights

    def _previous(self, source: BySite) -> Counts:
        kits = self._kits(source, np.nan, "previous", "kits", others=True)
        require(not np.isnan(kits).all(), "The previous plan names none of these sites.")
        if missing := self._missing(kits):
            self.doubts.append(f"The previous plan has no row for {missing}.")
        return np.nan_to_num(kits).astype(np.int64)

    def _kits(self, source: BySite, default: float, *names: str, **options: bool) -> Floats:
        # A plan's own table has a column `previous` too, but its `kits` are what was sent.
        headers = names[1:] if names[0] == "previous" else names
        with naming(names[0]):
            kits = self._read(source, *headers, **options)
            given = kits[~np.isnan(kits)]
            whole = ((given >= 0) & (given <= MOST_KITS) & (given == given.round())).all()
            require(whole, f"kits must be whole numbers from 0 to {MOST_KITS:,}.")
        return np.where(np.isnan(kits), default, kits)

    def _read(
        self, source: Any, *names: str, repeats: bool = False, others: bool = False
    ) -> Floats:
        """A number for each site, or NaN where there is none."""
        sites, others = self._sites, others or self._only_some
        if source is None or isinstance(source, Real):
            return np.full(len(sites), np.nan if source is None else source, dtype=float)
        if isinstance(source, Mapping | pd.Series):
            directory = Directory(sites)
            named = {name: n for name, n in source.items() if not others or directory.find(name)}
            values = by_county(named, sites, names[0], default=-np.inf)
            return np.where(values == -np.inf, np.nan, values)
        try:
            column = read_by_county(
                source,
                *names,
                counties=sites,
                others=others,
                decimal=self._decimal,
                repeats=repeats,
            )
        except NoRows:
            return np.full(len(sites), np.nan)
        return column.reindex(labels(sites)).to_numpy(float)

    def _missing(self, values: Floats) -> str:
        return listing(np.compress(np.isnan(values), labels(self._sites)))


def _has_column(source: BySite, name: str) -> bool:
    if not isinstance(source, pd.DataFrame | str | Path):
        return False
    try:
        return bool(find_column(read_table(source, expected("county", "stock", name)), name))
    except NoRows:
        return False
