"""Rates that never change."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from testalloc.base.arrays import Floats
from testalloc.base.errors import require
from testalloc.datasets.provenance import Provenance
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.world import World
from testalloc.places.by_county import by_county, named
from testalloc.places.county import County


class RandomTestKitEvaluator(TestKitEvaluator):
    """A coin flip, or given rates: one for all, one a county in order, or a mapping by name."""

    default_world = World(result_delay=0, saturation=0)

    def __init__(self, rates: float | list[float] | Mapping[str, float] | Floats = 0.5) -> None:
        self.rates = rates = named(rates)
        values = np.array(list(rates.values()) if isinstance(rates, Mapping) else rates, float)
        require(((values >= 0) & (values <= 1)).all(), "Rates must be from 0 to 1.")
        if values.ndim:
            self.names_counties = isinstance(rates, Mapping)
            names = rates if isinstance(rates, Mapping) else range(len(values))
            self.counties = tuple(County(str(name)) for name in names)

    def start(self) -> None:
        counties = self.briefing.counties
        if isinstance(self.rates, Mapping) or np.isscalar(self.rates):
            self._rates = by_county(self.rates, counties, "rates")  # type: ignore[arg-type]
        else:
            self._rates = np.array(self.rates, dtype=float)
            given = len(self._rates)
            require(
                given == len(counties), f"There are {given} rates for {len(counties)} counties."
            )

    def positive_rates(self, day: int) -> ArrayLike:
        return self._rates

    def provenance(self) -> Provenance:
        return Provenance("Synthetic: fixed rates, not real results", super().provenance().modelled)
