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
    """Rates that never change, in a world with no delay and no diminishing returns by default.

    Args:
        rates: One for all counties, a list with one for each, or a mapping by name. The default is
            a coin flip.

    >>> [county.name for county in RandomTestKitEvaluator({"North": 0.02, "South": 0.1}).counties]
    ['North', 'South']
    """

    name = "random"
    default_world = World(result_delay=0, saturation=0)

    def __init__(self, rates: float | list[float] | Mapping[str, float] | Floats = 0.5) -> None:
        self.rates = rates = named(rates)
        values = np.array(list(rates.values()) if isinstance(rates, Mapping) else rates, float)
        require(((values >= 0) & (values <= 1)).all(), "Rates must be from 0 to 1.")
        if values.ndim:
            self.names_counties = isinstance(rates, Mapping)
            names = rates if isinstance(rates, Mapping) else range(len(values))
            self.counties = tuple(County(str(name)) for name in names)

    @property
    def is_constant(self) -> bool:  # type: ignore[override]
        """A subclass may give other rates or tests on other days."""
        return type(self) is RandomTestKitEvaluator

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
