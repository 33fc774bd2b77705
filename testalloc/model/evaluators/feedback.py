"""A world in which finding and isolating cases lowers later transmission."""

import copy
import itertools
from dataclasses import asdict, astuple, dataclass, replace
from typing import Self

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import require, require_between
from testalloc.datasets import Panel
from testalloc.datasets.provenance import Provenance
from testalloc.datasets.rates import trailing_mean
from testalloc.datasets.renewal import GENERATION_DAYS, local_infections, next_infectiousness
from testalloc.kernels import kernel, rows
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.evaluators.table import PandasTestKitEvaluator
from testalloc.places.county import populations

_FASTEST_SPREAD = 3.0  # infections beyond this many for each case are taken as imported
_FEWEST_SUSCEPTIBLE = 0.2  # immunity wanes, so no county runs out of people to infect


@dataclass(frozen=True)
class Feedback:
    """The assumptions of the renewal model."""

    isolation: float = 0.5  # the share of a found case's remaining transmission that is removed
    ascertainment: float = 0.25  # the share of infections that routine testing finds
    relaxation: float = 0.25  # the share of each generation's gain lost as people relax

    def __post_init__(self) -> None:
        require_between("isolation", self.isolation, 0, 1)
        require_between("ascertainment", self.ascertainment, 0.01, 1)
        require_between("relaxation", self.relaxation, 0, 1)

    def corners(self) -> list["Feedback"]:
        """Isolation and ascertainment each at half and at one and a half times their value."""
        return [
            replace(
                self,
                isolation=min(self.isolation * isolation, 1),
                ascertainment=min(max(self.ascertainment * ascertainment, 0.01), 1),
            )
            for isolation, ascertainment in itertools.product((0.5, 1.5), repeat=2)
        ]


class FeedbackTestKitEvaluator(TestKitEvaluator):
    """Lays a renewal model over another evaluator's data. With no kits it returns that data."""

    has_feedback = True

    def __init__(self, data: TestKitEvaluator | Panel, feedback: Feedback | None = None) -> None:
        data = PandasTestKitEvaluator(data) if isinstance(data, Panel) else data
        self.data, self.feedback = data, feedback or Feedback()
        self.counties, self.dates, self.default_world = (
            data.counties,
            data.dates,
            data.default_world,
        )

    def __deepcopy__(self, memo: dict) -> Self:
        twin = copy.copy(self)
        twin.data = copy.deepcopy(self.data, memo)
        return twin

    def start(self) -> None:
        self.days_of_history = self.data.join(self.briefing, self.rng).days_of_history
        require(self.reported_positives(0) is not None, "Feedback needs data with daily cases.")
        days = range(-self.days_of_history, self.briefing.days)
        cases = trailing_mean(np.array([self.reported_positives(day) for day in days]))
        people = populations(self.briefing.counties, "Feedback")
        self._cases, self._people = np.nan_to_num(cases), people
        self._infectiousness = _infectiousness(self._cases)
        self._earlier_cases = np.cumsum(self._cases, axis=0) - self._cases
        self._assumptions = rows([astuple(f) for f in (self.feedback, *self.feedback.corners())])
        # How far each replication has fallen below the data, under each set of assumptions.
        shape = (len(self._assumptions), *self.briefing.shape)
        self.averted, self._less_prevalent, self._less_infectious = np.zeros((3, *shape))

    def positive_rates(self, day: int) -> Floats:
        rates = np.asarray(self.data.positive_rates(day))
        if day <= 0:
            return rates
        prevalence = self._infectiousness[self.days_of_history + day] / self.feedback.ascertainment
        fall = np.divide(rates, prevalence, out=np.zeros_like(rates), where=prevalence > 1e-9)
        return (rates - self._less_prevalent[0] * fall).clip(0, 1)

    def routine_tests(self, day: int) -> Floats | None:
        return self.data.routine_tests(day)

    def reported_positives(self, day: int) -> Floats | None:
        return self.data.reported_positives(day)

    def isolate(self, day: int, cases: Floats | Counts | None) -> None:
        row = self.days_of_history + day
        data = (self._cases[row], self._infectiousness[row], self._earlier_cases[row], self._people)
        found = rows(np.zeros(self.briefing.shape) if cases is None else cases)
        still_to_transmit = (1 - 1 / GENERATION_DAYS) ** self.briefing.result_delay
        work = np.empty((3, len(self._people)))
        state = (self.averted, self._less_prevalent, self._less_infectious, work)
        _advance(data, self._assumptions, found, still_to_transmit, state)

    def without_kits(self) -> TestKitEvaluator:
        return self.data

    def assumptions(self) -> dict[str, float]:
        return self.data.assumptions() | asdict(self.feedback)

    def provenance(self) -> Provenance:
        known = self.data.provenance()
        label = "The effect of isolating cases on later rates and infections is modelled."
        return replace(known, modelled=(*known.modelled, label))


def _infectiousness(cases: Floats) -> Floats:
    infectiousness = np.zeros_like(cases)
    for day in range(1, len(cases)):
        infectiousness[day] = next_infectiousness(infectiousness[day - 1], cases[day - 1])
    return infectiousness


@kernel
def _advance(
    data: tuple, assumptions: Floats, found: Floats, still_to_transmit: float, state: tuple
) -> None:
    """One day of the renewal model, kept as differences from the data so that none is exact."""
    cases, case_infectiousness, earlier_cases, people = data
    counties = len(people)
    infectiousness, susceptible, growth = state[3][0], state[3][1], state[3][2]
    for case in range(len(assumptions)):
        isolation, ascertainment = assumptions[case, 0], assumptions[case, 1]
        kept, per_case = 1 - assumptions[case, 2], 1 / ascertainment
        for i in range(counties):
            infectiousness[i] = case_infectiousness[i] * per_case
            susceptible[i] = max(1 - earlier_cases[i] * per_case / people[i], _FEWEST_SUSCEPTIBLE)
            spread = min(cases[i] / max(case_infectiousness[i], 1e-300), _FASTEST_SPREAD)
            growth[i] = spread / susceptible[i]
        for replication in range(len(found)):
            averted, less_prevalent = state[0][case, replication], state[1][case, replication]
            less_infectious, positives = state[2][case, replication], found[replication]
            for i in range(counties):
                left = max(infectiousness[i] - less_infectious[i], 0.0)
                spared = averted[i] / people[i]
                fewer = local_infections(growth[i], infectiousness[i] - left, susceptible[i])
                fewer -= local_infections(growth[i], left, spared)
                undetected = (1 - ascertainment) * max(cases[i] * per_case - fewer, 0.0)
                removed = isolation * still_to_transmit * min(positives[i], undetected)
                averted[i] += fewer
                less_prevalent[i] = next_infectiousness(less_prevalent[i], fewer)
                less_infectious[i] = next_infectiousness(less_infectious[i], kept * fewer + removed)
