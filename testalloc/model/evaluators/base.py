"""The contract for evaluators."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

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
    """The source of true rates. Write `positive_rates`; the rest has defaults.

    Take random numbers from `self.rng`, and every agent will meet the same epidemic.

    >>> class Outbreak(TestKitEvaluator):
    ...     counties = (County("North", 80_000), County("South", 50_000))
    ...     def positive_rates(self, day):
    ...         return [0.15, 0.02] if day < 50 else [0.02, 0.15]
    >>> Outbreak().positive_rates(60)
    [0.02, 0.15]
    """

    __test__ = False  # not a pytest class, despite the name

    counties: tuple[County, ...] = ()  # empty if the simulation should name them
    names_counties = True  # False if `counties` only numbers them
    dates: "pd.DatetimeIndex | None" = None  # None if any dates will do
    default_world = World()
    routine_tests_per_head = TESTS_PER_HEAD
    days_of_history = 0  # how far below day 0 the rates reach, for public data
    has_feedback = False  # whether the kits' finds change later rates; see `isolate`
    can_saturate = True  # False in a replay: kits keep their yield, up to the tests that were run
    is_constant = False  # whether every day is alike, so that one day need be read
    smoothing_days = 1  # how many days of routine counts, up to its own, make a day's true rate

    @abstractmethod
    def positive_rates(self, day: int) -> ArrayLike:
        """Each county's true rate on a day of the run, shaped (counties,) or by replication.

        Args:
            day: Days since the run's first, which is 0.
        """

    def routine_tests(self, day: int) -> Floats | None:
        """The tests a day that each county does anyway; modelled from population by default.

        Args:
            day: Days since the run's first, which is 0.
        """
        return self._modelled_tests

    def reported_positives(self, day: int) -> Floats | None:
        """The positives that were really reported, if any, for figures to compare with.

        Args:
            day: Days since the run's first, which is 0.
        """
        return None

    def routine_counts(self, day: int) -> tuple[Floats, Floats] | None:
        """A day's routine tests and positives as published; if None, drawn from its rates.

        Args:
            day: Days since the run's first, which is 0.
        """
        return None

    def publication_lag(self, wanted: int) -> int:
        """The lag at which routine counts are shown, if a world asks for `wanted`.

        A count that is part of today's true rate would give that rate away, sampling noise and all,
        so it is held until it is not.

        Args:
            wanted: The world's `public_data_lag`, in days.
        """
        return max(wanted, self.smoothing_days)

    def most_kits(self, day: int) -> Floats | None:
        """The most kits that each county can use on a day, if the evaluator sets a limit.

        Args:
            day: Days since the run's first, which is 0.
        """
        return None

    def under(self, draws: Mapping[str, Any]) -> Self:
        """A copy for one block, with its uncertain settings as they were drawn.

        Args:
            draws: Every uncertain setting of the run by name, others' included. Each is shaped
                (replications, 1), or is a whole number for the block, as `result_delay` is.
        """
        twin = copy.copy(self)
        twin.routine_tests_per_head = draws.get(
            "routine_tests_per_head", self.routine_tests_per_head
        )
        return twin

    def check_world(self, world: World) -> None:
        """Raise `InputError` for a world in which this evaluator's results would be wrong.

        Args:
            world: The one about to be played.
        """

    def details(self) -> dict[str, Floats]:
        """Figures for each replication at a block's end. Their means go beside the first score."""
        return {}

    def draw(self, day: int, kits: Counts, chance: Floats, rng: np.random.Generator) -> Counts:
        """A day's positives. Override this, and not `evaluate`, if the draw depends on the day.

        Args:
            day: Days since the run's first, which is 0.
            kits: Those used, shaped (replications, counties).
            chance: That of a kit reading positive, after diminishing returns and test errors.
            rng: The stream of the tests' luck, which every agent shares.
        """
        return self.evaluate(kits, chance, rng)

    def evaluate(self, kits: Counts, chance: Floats, rng: np.random.Generator) -> Counts:
        """The positives: one binomial draw for each county.

        Args:
            kits: Those used, shaped (replications, counties).
            chance: That of a kit reading positive, after diminishing returns and test errors.
            rng: The stream of the tests' luck, which every agent shares.
        """
        return binomial(seed_from(rng), kits, rows(chance))

    def isolate(self, day: int, cases: Floats | Counts | None) -> None:
        """With `has_feedback`, called as each day ends with the cases just reported.

        Args:
            day: Days since the run's first, which is 0.
            cases: The true positives by replication and county; None until the first results are
                due.
        """

    def without_kits(self) -> "TestKitEvaluator":
        """The evaluator of the rates that would hold if no kit were used."""
        return self

    def basis(self) -> np.ndarray | None:
        """What each day and county's rate rests on, as places in `BASES`. None if all are alike."""
        return None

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
