"""A world in which finding and isolating cases lowers later transmission."""

import copy
from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any, Self

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import require, require_between
from testalloc.datasets import Panel
from testalloc.datasets.provenance import Provenance
from testalloc.datasets.rates import trailing_mean
from testalloc.datasets.renewal import local_infections, next_infectiousness
from testalloc.kernels import kernel, rows
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.evaluators.replay import ReplayTestKitEvaluator
from testalloc.model.evaluators.table import PandasTestKitEvaluator
from testalloc.model.uncertainty import with_draws
from testalloc.model.world import World
from testalloc.places.by_county import in_county_order
from testalloc.places.county import populations

# Both are measured on the cases that extra testing finds in Covasim; see docs/validation.md.
LEFT_WHEN_TESTED = 0.55  # the share of a found case's transmission that is still to come
LEFT_A_DAY_LATER = 0.81  # the share of that which outlasts each day's wait for the result

_FASTEST_SPREAD = 3.0  # about the virus's R0; infections beyond this for each case are imported
_FEWEST_SUSCEPTIBLE = 0.2  # immunity wanes, so no county runs out of people to infect
_LEAST_ASCERTAINMENT = 0.01  # infections are cases divided by it, so it must stay clear of 0
_STRONG_RELAXATION = 0.25  # half of an isolation's effect is then gone within three generations


@dataclass(frozen=True)
class Feedback:
    """The assumptions about how the cases that kits find change the epidemic.

    Args:
        isolation: The share of a found case's remaining transmission that is prevented.
        ascertainment: The share of infections that routine testing finds. The kits get no credit
            for that share of their own cases, which would have been found anyway.
        relaxation: The share of each generation's averted infections that is offset as people
            take more risks. At 0 an isolation's effect lasts until immunity ends it.
        generation_days: The mean time from one infection to those that it causes.
    """

    isolation: float = 0.5
    ascertainment: float = 0.25
    relaxation: float = 0.05
    generation_days: float = 8.0

    def __post_init__(self) -> None:
        require_between("isolation", self.isolation, 0, 1)
        require_between("ascertainment", self.ascertainment, _LEAST_ASCERTAINMENT, 1)
        require_between("relaxation", self.relaxation, 0, 1)
        require_between("generation_days", self.generation_days, 1, 365)

    def corners(self) -> list["Feedback"]:
        """The assumptions near these under which kits avert the fewest infections, and the most.

        Ascertainment can push either way, so each extreme comes with a low and a high one.

        >>> [corner.relaxation for corner in Feedback().corners()]
        [0.25, 0.25, 0.0, 0.0]
        """
        weak = replace(
            self,
            isolation=self.isolation * 0.5,
            relaxation=min(max(self.relaxation * 1.5, _STRONG_RELAXATION), 1),
            generation_days=min(self.generation_days * 1.25, 365),
        )
        strong = replace(
            self,
            isolation=min(self.isolation * 1.5, 1),
            relaxation=0.0,
            generation_days=max(self.generation_days * 0.75, 1),
        )
        found = np.clip(self.ascertainment * np.array([0.5, 1.5]), _LEAST_ASCERTAINMENT, 1).tolist()
        return [replace(each, ascertainment=share) for each in (weak, strong) for share in found]


class FeedbackTestKitEvaluator(TestKitEvaluator):
    """Another evaluator's rates, lowered as the cases that kits find go into isolation.

    A renewal model is laid over the data's daily cases. With no kits it returns the data exactly.

    Args:
        data: What `load_data` returns, or an evaluator that has `reported_positives`. Its counties
            need populations.
        feedback: The model's assumptions.

    Attributes:
        averted: The infections averted so far, shaped (assumptions, replications, counties). The
            first assumptions are the run's own, and the rest are `feedback.corners()`.

    >>> import testalloc as ta
    >>> epidemic = FeedbackTestKitEvaluator(ta.load_data(end="2020-06-30"), Feedback(isolation=0.8))
    >>> scores = [ta.InfectionsAvertedScore()]
    >>> results = ta.Simulation(epidemic, [ta.NaiveAgent()], scores, replications=2).run(workers=1)
    >>> bool(results.summary["mean"].iloc[0] > 0)
    True
    """

    has_feedback = True

    def __init__(self, data: TestKitEvaluator | Panel, feedback: Feedback | None = None) -> None:
        data = PandasTestKitEvaluator(data) if isinstance(data, Panel) else data
        require(
            not isinstance(data, ReplayTestKitEvaluator),
            "Feedback and infections-averted cannot be used in a replay: isolating cases cannot "
            "change the results of tests that were really run. Run them without the replay.",
        )
        self.data, self.feedback = data, feedback or Feedback()
        self.counties, self.names_counties = data.counties, data.names_counties
        self.dates, self.default_world = data.dates, data.default_world
        self.smoothing_days = data.smoothing_days
        self._draws: Mapping[str, Any] = {}

    def __deepcopy__(self, memo: dict) -> Self:
        twin = copy.copy(self)
        twin.data = copy.deepcopy(self.data, memo)
        return twin

    def under(self, draws: Mapping[str, Any]) -> Self:
        twin = copy.copy(self)
        twin.data, twin._draws = self.data.under(draws), draws
        return twin

    def start(self) -> None:
        self.days_of_history = self.data.join(self.briefing, self.rng).days_of_history
        require(self.reported_positives(0) is not None, "Feedback needs data with daily cases.")
        days = range(-self.days_of_history, self.briefing.days)
        reported = np.array([self.reported_positives(day) for day in days], dtype=float)
        self._cases = np.nan_to_num(trailing_mean(reported))
        self._earlier_cases = np.cumsum(self._cases, axis=0) - self._cases
        self._per_head = 1 / populations(self.briefing.counties, "Feedback")
        self._assumptions = self._assumptions_by_replication()

        # The model tracks how far each replication is below the data, and not its level, so that
        # rounding cannot move a run without kits away from the data.
        shape = (len(self._assumptions), *self.briefing.shape)
        self.averted, self._less_prevalent, self._less_infectious = np.zeros((3, *shape))
        self._infectiousness = self._infectiousness_at_start()
        self._prevalence_left = np.ones(self.briefing.shape)

    def positive_rates(self, day: int) -> Floats:
        """The data's rates, scaled by the share of its prevalence that is left today.

        A day still to come gets today's share too, as its own depends on kits not yet used.

        Args:
            day: Days since the run's first, which is 0.
        """
        rates = np.asarray(self._ordered(self.data.positive_rates(day), "rates"), dtype=float)
        return rates if day <= 0 else (rates * self._prevalence_left).clip(0, 1)

    def routine_tests(self, day: int) -> Floats | None:
        return self._ordered(self.data.routine_tests(day), "routine tests")

    def reported_positives(self, day: int) -> Floats | None:
        return self._ordered(self.data.reported_positives(day), "reported positives")

    def routine_counts(self, day: int) -> tuple[Floats, Floats] | None:
        """The data's tests, and its positives lowered as that day's rates are.

        Args:
            day: Days since the run's first, which is 0.
        """
        counts = self.data.routine_counts(day)
        if counts is None:
            return None
        tests, positives = (self._ordered(each, "routine counts") for each in counts)
        if day > 0:
            positives = np.minimum(positives * self._prevalence_left, tests)
        return tests, positives

    def most_kits(self, day: int) -> Floats | None:
        return self._ordered(self.data.most_kits(day), "most kits")

    def check_world(self, world: World) -> None:
        self.data.check_world(world)

    def draw(self, day: int, kits: Counts, chance: Floats, rng: np.random.Generator) -> Counts:
        return self.data.draw(day, kits, chance, rng)

    def details(self) -> dict[str, Floats]:
        return self.data.details()

    def isolate(self, day: int, cases: Floats | Counts | None) -> None:
        row = self.days_of_history + day
        delay = self._draws.get("result_delay", self.briefing.result_delay)
        _advance(
            (self._cases[row], self._earlier_cases[row], self._per_head),
            self._assumptions,
            rows(np.zeros(self.briefing.shape) if cases is None else cases),
            LEFT_WHEN_TESTED * LEFT_A_DAY_LATER**delay,
            (self._infectiousness, self._less_infectious, self._less_prevalent, self.averted),
        )
        fall, prevalence = self._less_prevalent[0], self._infectiousness[0]
        share = np.divide(fall, prevalence, out=np.zeros_like(fall), where=prevalence > 0)
        self._prevalence_left = np.maximum(1 - share, 0)

    def without_kits(self) -> TestKitEvaluator:
        return self.data

    def assumptions(self) -> dict[str, float]:
        return self.data.assumptions() | asdict(self.feedback)

    def provenance(self) -> Provenance:
        known = self.data.provenance()
        label = "The effect of isolating cases on later rates and infections is modelled."
        return replace(known, modelled=(*known.modelled, label))

    def _ordered(self, values: Any, what: str) -> Any:
        """The wrapped evaluator may name its counties, in an order of its own."""
        return in_county_order(values, self.briefing.counties, what)

    def _assumptions_by_replication(self) -> Floats:
        """Shaped (assumptions, replications, the fields of `Feedback`)."""
        ones = np.ones((self.briefing.replications, 1))
        every = (with_draws(self.feedback, self._draws), *self.feedback.corners())
        return np.array([np.hstack([ones * value for value in astuple(each)]) for each in every])

    def _infectiousness_at_start(self) -> Floats:
        """From the days before the run. Replications often share a generation time."""
        _, ascertainment, _, generation_days = np.moveaxis(self._assumptions, -1, 0)
        distinct, which = np.unique(generation_days, return_inverse=True)
        infectious_cases: Floats = np.zeros((len(distinct), len(self._per_head)))
        for cases in self._cases[: self.days_of_history]:
            infectious_cases = next_infectiousness(infectious_cases, cases, distinct[:, None])
        return infectious_cases[which.reshape(generation_days.shape)] / ascertainment[..., None]


# 13 times as fast as the same step in NumPy, for 125 replications of 67 counties.
@kernel
def _advance(
    data: tuple, assumptions: Floats, found: Floats, still_to_transmit: float, state: tuple
) -> None:
    """Move `state` on by one day of the renewal model, under every set of assumptions."""
    cases, earlier_cases, per_head = data
    for version in range(len(assumptions)):
        for replication in range(len(found)):
            assumed, positives = assumptions[version, replication], found[replication]
            isolation, ascertainment = assumed[0], assumed[1]
            relaxation, generation_days = assumed[2], assumed[3]
            per_case = 1 / ascertainment
            prevented = isolation * still_to_transmit * (1 - ascertainment)
            infectiousness = state[0][version, replication]  # in the data, without kits
            less_infectious = state[1][version, replication]  # by isolation and fewer infections
            less_prevalent = state[2][version, replication]  # by fewer infections alone
            averted = state[3][version, replication]
            for i in range(len(cases)):
                infections, usual = cases[i] * per_case, infectiousness[i]
                never_infected = 1 - earlier_cases[i] * per_case * per_head[i]
                susceptible = max(never_infected, _FEWEST_SUSCEPTIBLE)
                # The growth that gives the data's local infections. The floor only avoids 0 / 0.
                growth = min(infections, _FASTEST_SPREAD * usual) / max(usual * susceptible, 1e-300)
                left = max(usual - less_infectious[i], 0.0)
                fewer = local_infections(growth, usual - left, susceptible)
                # Those who were spared earlier are not immune, and some are infected now.
                fewer -= local_infections(growth, left, averted[i] * per_head[i])
                isolated = prevented * min(positives[i], max(infections - fewer, 0.0))
                lasting = (1 - relaxation) * fewer + isolated
                averted[i] += fewer
                infectiousness[i] = next_infectiousness(usual, infections, generation_days)
                less_prevalent[i] = next_infectiousness(less_prevalent[i], fewer, generation_days)
                less_infectious[i] = next_infectiousness(
                    less_infectious[i], lasting, generation_days
                )
