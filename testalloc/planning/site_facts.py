"""What a planner knows about each site besides its results: limits, stock and the plan before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import NoRows, listing, naming, require
from testalloc.datasets.recognise.headers import find_column
from testalloc.datasets.side_tables import first_table, read_by_county, read_weights
from testalloc.model.shipping import MOST_KITS, Shipping
from testalloc.places.by_county import by_county
from testalloc.places.county import County, labels
from testalloc.places.names import Directory

# One number for all sites, numbers by name, or a table with a row for each site.
BySite: TypeAlias = float | Mapping[str, float] | pd.Series | pd.DataFrame | str | Path | None


FACTS = ("minimum", "maximum", "capacity", "stock", "on_the_road", "pending", "previous")


@dataclass(frozen=True, eq=False)
class Weights:
    """Priority weights, as they were read.

    Args:
        values: One for each site; None if none were given.
        doubts: Names the sites that had none.
        assumptions: What the numbers were taken to mean.
    """

    values: Floats | None = None
    doubts: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class SiteFacts:
    """Kits for each site, and what a reader should know about how they were read.

    Args:
        minimum, maximum, capacity, stock, on_the_road, pending, previous: As for `Planner.plan`.
            A maximum or capacity that is absent is infinite.
        doubts: The gaps in them and in the weights.
        assumptions: What they were taken to mean.
    """

    minimum: Floats
    maximum: Floats
    capacity: Floats
    stock: Counts
    on_the_road: Counts
    pending: Counts
    previous: Counts | None
    doubts: tuple[str, ...]
    assumptions: tuple[str, ...]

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

    def of_sites(self, positions: list[int]) -> "SiteFacts":
        """The facts about some of the sites."""
        given = {name: getattr(self, name) for name in FACTS}
        return replace(self, **{name: k[positions] for name, k in given.items() if k is not None})


class SiteReader:
    """Reads numbers by site, in the sites' order.

    Args:
        sites: The places in the plan.
        reading: The arguments of `load_data` that the results were read with.
    """

    def __init__(self, sites: Sequence[County], reading: Mapping[str, Any]) -> None:
        self._sites, self._decimal = sites, reading.get("decimal")
        self._only_some = bool(reading.get("counties"))  # so a table may well name other places

    def facts(
        self,
        weights: Weights,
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
        sent, doubts = None, weights.doubts
        if previous is not None:
            # A plan's own table has a column `previous` too, but its `kits` are what was sent.
            sent = self._kits("previous", previous, np.nan, others=True)
            require(not np.isnan(sent).all(), "The previous plan names none of these sites.")
            doubts += self._about_gaps(sent, "The previous plan has no row for {}.")
        return SiteFacts(
            self._kits("minimum", minimum, 0, "minimum"),
            self._kits("maximum", maximum, np.inf, "maximum"),
            self._kits("capacity", capacity, np.inf, "capacity"),
            self._added_up("stock", stock),
            self._added_up("on_the_road", on_the_road),
            self._added_up("pending", pending, "tests"),
            None if sent is None else np.nan_to_num(sent).astype(np.int64),
            doubts,
            weights.assumptions,
        )

    def weights(self, source: BySite) -> Weights:
        """Priority weights as given, and 1 for a site without one."""
        if source is None:
            return Weights()
        meaning: list[str] = []
        if isinstance(source, pd.DataFrame | str | Path):
            source, meaning = read_weights(source, self._sites, self._decimal, self._only_some)
        given = self._read(source, "weight")
        weights = np.where(np.isnan(given), 1.0, given)
        valid = np.isfinite(weights).all() and (weights >= 0).all() and weights.any()
        require(valid, "Weights must be finite and not negative, and one must be above 0.")
        doubts = self._about_gaps(given, "No weight was given for {}, so it is taken to be 1.")
        return Weights(weights, doubts, tuple(meaning))

    def _added_up(self, name: str, source: BySite, *headers: str) -> Counts:
        """Kits of which a table may have several rows for a site, such as one for each lot."""
        return self._kits(name, source, 0, name, *headers, repeats=True).astype(np.int64)

    def _kits(
        self, name: str, source: BySite, default: float, *headers: str, **options: bool
    ) -> Floats:
        with naming(name):
            kits = self._read(source, *headers, "kits", **options)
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

    def _about_gaps(self, values: Floats, sentence: str) -> tuple[str, ...]:
        missing = listing(np.compress(np.isnan(values), labels(self._sites)))
        return (sentence.format(missing),) if missing else ()


def _has_column(source: BySite, name: str) -> bool:
    if not isinstance(source, pd.DataFrame | str | Path):
        return False
    try:
        return bool(find_column(first_table(source, "county", "stock", name), name))
    except NoRows:
        return False
