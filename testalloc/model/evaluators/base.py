"""The contract for evaluators."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from testalloc.base.arrays import Counts, Floats
from testalloc.datasets.provenance import Provenance
from testalloc.datasets.rates import TESTS_PER_HEAD
from testalloc.kernels import rows
from testalloc.kernels.draws import binomial, seed_from
from testalloc.model.parts import Part
from testalloc.model.world import World
from testalloc.places.county import County

if TYPE_CHECKING:
    import pandas as pd


class TestKitEvaluator(Part, ABC):
    """The source of true rates. Write `positive_rates`; the rest has defaults."""

    __test__ = False  # not a pytest class, despite the name

    counties: tuple[County, ...] = ()  # empty if the simulation should name them
    names_counties = True  # False if `counties` only numbers them
    dates: "pd.DatetimeIndex | None" = None  # None if any dates will do
    default_world = World()
    routine_tests_per_head = TESTS_PER_HEAD
    days_of_history = 0  # how far below day 0 the rates reach, for public data
    has_feedback = False

    @abstractmethod
    def positive_rates(self, day: int) -> ArrayLike:
        """Each county's true rate on a day of the run, shaped (counties,) or by replication."""

    def routine_tests(self, day: int) -> Floats | None:
        """The tests a day that each county does anyway; modelled from population by default."""
        return self._modelled_tests

    def reported_positives(self, day: int) -> Floats | None:
        """The positives that were really reported, if any, for figures to compare with."""
        return None

    def evaluate(self, kits: Counts, chance: Floats, rng: np.random.Generator) -> Counts:
        """The positives: one binomial draw for each county."""
        return binomial(seed_from(rng), kits, rows(chance))

    def isolate(self, day: int, cases: Floats | Counts | None) -> None:
        """With `has_feedback`, called as each day ends with the true positives just reported."""

    def without_kits(self) -> "TestKitEvaluator":
        """The evaluator of the rates that would hold if no kit were used."""
        return self

    def assumptions(self) -> dict[str, float]:
        """Settings that outputs should state."""
        return {}

    def provenance(self) -> Provenance:
        """Where the rates come from, for every output to print."""
        guessed = (
            self.routine_tests(0) is not None and self.routine_tests(0) is self._modelled_tests
        )
        modelled = ("Routine tests are modelled from population.",) if guessed else ()
        return Provenance(f"Rates modelled by {type(self).__name__}", modelled)

    @cached_property
    def _modelled_tests(self) -> Floats | None:
        people = [county.population for county in self.briefing.counties]
        return np.array(people, dtype=float) * self.routine_tests_per_head if all(people) else None
