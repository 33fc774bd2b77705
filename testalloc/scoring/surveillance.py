"""Scores for what an agent's results reveal. One estimator serves all agents."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import require_between, require_whole
from testalloc.base.shrinkage import shrunk
from testalloc.kernels import inlined, kernel, row_of, rows
from testalloc.model.environment import Environment, Outcome
from testalloc.places.county import populations
from testalloc.scoring.base import ScoringStrategy

_PRIOR_TESTS = 20.0  # at the pooled rate: about one positive, so that one kit is no estimate
_shrunk = inlined(shrunk)
_NINETY_PERCENT = 1.2815515655446004  # the normal quantile


@dataclass(eq=False, kw_only=True)
class _WindowScore(ScoringStrategy):
    """Keeps sums of two quantities over the results that came back in the last `window` days."""

    window: int = 14

    def __post_init__(self) -> None:
        require_whole("window", self.window, 1, 365)

    def start(self) -> None:
        self._sums = np.zeros((2, *self.briefing.shape))
        self._days_seen: deque[Floats] = deque()

    def _record(self, first: np.ndarray, second: np.ndarray, delay: int) -> None:
        """Hold today's pair for the delay, add the one now due, and drop the one now too old."""
        seen, is_full = self._days_seen, len(self._days_seen) == delay + self.window
        if is_full:
            self._sums -= seen[0]
        today = seen.popleft() if is_full else np.empty_like(self._sums)  # reusing it is quicker
        today[0], today[1] = first, second
        seen.append(today)
        if len(seen) > delay:
            self._sums += seen[-1 - delay]


class EstimationErrorScore(_WindowScore):
    """Population-weighted mean absolute error of rates estimated from the agent's own results.

    Results are corrected for saturation and test errors, and shrunk toward the pooled rate.

    Args:
        window: The days of returned results that an estimate rests on.
        label: Names its rows in the results.
        weights: By county name. Multiplies each county's part, as in `WeightedScore`.
    """

    name = "estimation-error"
    title = "Error in estimated positivity"
    goal = "knowing each county's positivity"
    description = (
        "How far the positivity estimated from the kits is from the truth, weighted by population. "
        "An error of 0.01 is one percentage point."
    )
    needs_populations = True
    higher_is_better = False
    unit = "error in positivity"

    def start(self) -> None:
        super().start()
        people = populations(self.briefing.counties, "The estimation-error score")
        self._weights = people / people.sum() / self.briefing.days
        self._errors = np.zeros(self.briefing.shape)

    def score_day(self, outcome: Outcome) -> float:
        kits, world = outcome.result.kits, outcome.world
        infected = world.infected_among(kits, outcome.result.positives)
        self._record(infected, kits * outcome.dilution, world.result_delay)
        _add_errors(self._sums, rows(outcome.rates), self._errors)
        return 0.0

    def score_run(self, run: Environment) -> Floats:
        return self._errors * self._weights


@kernel  # 3.6 times as fast as NumPy, for 125 replications of 67 counties
def _add_errors(sums: Floats, rates: Floats, errors: Floats) -> None:
    for replication in range(len(errors)):
        found, tests, rate = sums[0, replication], sums[1, replication], row_of(rates, replication)
        all_found = all_tests = 0.0
        for county in range(len(rate)):
            all_found, all_tests = all_found + found[county], all_tests + tests[county]
        pooled = all_found / all_tests if all_tests > 1e-6 else 0.0
        for county in range(len(rate)):
            estimate = _shrunk(found[county], tests[county], pooled, _PRIOR_TESTS)
            errors[replication, county] += abs(min(max(estimate, 0.0), 1.0) - rate[county])


@dataclass(eq=False)
class DetectionDelayScore(_WindowScore):
    """Mean days from a county's rate rising through `threshold` until the results show it.

    They show it when they put the rate above the threshold with 90% probability. A miss costs the
    episode's length. A county that is above on the first day starts an episode then.

    Args:
        threshold: The alert level, as a share of tests that are positive.
        window: The days of returned results that an alarm rests on.
        label: Names its rows in the results.
    """

    name = "detection-delay"
    title = "Days to spot an outbreak"
    goal = "spotting outbreaks early"
    higher_is_better = False
    unit = "days"

    threshold: float = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("threshold", self.threshold, 0, 1)

    @classmethod
    def in_words(cls, parameters: dict[str, Any]) -> tuple[str, str]:
        level = f"{parameters.get('threshold', cls.threshold) * 100:g}%"
        return cls.title, (
            f"Days from a county's positivity rising past the alert level of {level} until the "
            "kits' results show it."
        )

    def start(self) -> None:
        super().start()
        self._flags = np.zeros((3, *self.briefing.shape), np.int64)
        self._counts = np.zeros((3, self.briefing.replications), np.int64)

    def score_day(self, outcome: Outcome) -> float:
        world, result = outcome.world, outcome.result
        at_threshold = world.chance_of_positive(np.multiply(self.threshold, outcome.dilution))
        self._record(result.positives, result.kits * at_threshold, world.result_delay)
        _watch(self._sums, rows(outcome.rates), float(self.threshold), self._flags, self._counts)
        return 0.0

    def score_run(self, run: Environment) -> Floats:
        episodes, days_unseen, _ = self._counts
        return days_unseen / episodes.clip(1)

    def details(self, run: Environment) -> dict[str, Floats]:
        return {"false_alarms": self._counts[2] * 1.0}


@kernel  # 9 times as fast as NumPy, for 125 replications of 67 counties
def _watch(sums: Floats, rates: Floats, threshold: float, flags: Counts, counts: Counts) -> None:
    """Count episodes, their undetected days, and alarms that start outside one.

    With x positives where the threshold would give E, the rate over the threshold is
    Gamma(x + 1, E + ln 2): the prior gives even odds. Its 10% quantile is Wilson and Hilferty's.
    """
    for replication in range(counts.shape[1]):
        found, expected, rate = (
            sums[0, replication],
            sums[1, replication],
            row_of(rates, replication),
        )
        was_above, was_alarm = flags[0, replication], flags[1, replication]
        seen = flags[2, replication]
        episodes = days_unseen = false_alarms = 0
        for county in range(len(rate)):
            spread = 1 / (3 * math.sqrt(found[county] + 1))
            quantile = (found[county] + 1) * (1 - spread**2 - _NINETY_PERCENT * spread) ** 3
            alarm = np.int64(quantile >= expected[county] + math.log(2))
            above = np.int64(rate[county] > threshold)
            seen[county] = above & (seen[county] | alarm)
            episodes += above & ~was_above[county]
            days_unseen += above & ~seen[county]
            false_alarms += alarm & ~was_alarm[county] & ~above
            was_above[county], was_alarm[county] = above, alarm
        counts[0, replication] += episodes
        counts[1, replication] += days_unseen
        counts[2, replication] += false_alarms
