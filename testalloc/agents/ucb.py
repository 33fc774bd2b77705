"""Upper confidence bounds: each kit in turn to the county whose rate could be highest.

Kits already given or still pending count as observations at the current mean. Each rule is written
as its inverse, the further tests that bring a county's index down to a level, which is what
water-filling needs.
"""

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from testalloc.agents.base import LearningAgent
from testalloc.base.arrays import Counts, Floats
from testalloc.kernels import inlined, kernel
from testalloc.kernels.draws import seed_from
from testalloc.kernels.elementary import exp, log
from testalloc.kernels.leader import reward_leaders
from testalloc.kernels.waterfill import WaterFill, fill
from testalloc.model.today import Today


@inlined
def ucb1_room(level: float, mean: float, tests: float, log_t: float) -> float:
    """The further tests that bring UCB1's index down to `level`."""
    return 2 * log_t / (level - mean) ** 2 - tests if level > mean else np.inf


@inlined
def ucb_tuned_room(level: float, mean: float, tests: float, log_t: float) -> float:
    """The same for UCB-Tuned.

    With w² = ln t / n, the index is at the level where w²(variance + √2 w) = gap². Newton's method
    solves that from above.
    """
    gap, variance = level - mean, mean * (1 - mean)
    w = min(gap / math.sqrt(variance), exp(log(gap * gap / math.sqrt(2)) / 3))
    for _ in range(5):
        w -= (w * w * (variance + math.sqrt(2) * w) - gap * gap) / (
            w * (2 * variance + 3 * math.sqrt(2) * w)
        )
    return log_t / max(w, 2 * gap) ** 2 - tests if gap > 0 else np.inf


@inlined
def kl_ucb_room(level: float, mean: float, tests: float, log_t: float) -> float:
    """The same for KL-UCB."""
    if level > 1:  # above every index but an untested county's
        return -tests
    divergence = mean * (log(mean) - log(level)) + (1 - mean) * (log(1 - mean) - log(1 - level))
    return log_t / max(divergence, 1e-300) - tests if level > mean else np.inf


@kernel
def _ucb1_index(found: Floats, tests: Floats, pending: Counts, log_t: float, index: Floats) -> None:
    for i in range(len(index)):
        mean, size = found[i] / tests[i] if tests[i] > 0 else 0.0, tests[i] + pending[i]
        index[i] = mean + math.sqrt(2 * log_t / size) if size > 0 else np.inf


@kernel
def _fill_ucb1(problem: tuple) -> None:
    fill(ucb1_room, problem)


@kernel
def _fill_tuned(problem: tuple) -> None:
    fill(ucb_tuned_room, problem)


@kernel
def _fill_kl(problem: tuple) -> None:
    fill(kl_ucb_room, problem)


class UCBAgent(LearningAgent):
    """UCB1: mean + √(2 ln t / n) (Auer, Cesa-Bianchi and Fischer 2002).

    Args:
        discount, window: How it forgets, as for any `LearningAgent`.
        label: Names its rows in the results.

    >>> from testalloc import RandomTestKitEvaluator, Simulation
    >>> days = {"start": "2021-01-01", "end": "2021-01-09", "kits_per_day": 100}
    >>> run = Simulation(RandomTestKitEvaluator([0.0, 1.0]), [UCBAgent()], **days)
    >>> run.run().case.kits("ucb1")[[0, -1]].tolist()  # the first day and the last
    [[50.0, 50.0], [0.0, 100.0]]
    """

    name = "ucb1"
    title = "Give wide benefit of the doubt"
    description = (
        "Sends kits where positivity might be highest, with much benefit of the doubt for "
        "counties tested little."
    )
    colour, marker = "#009e73", "D"
    usual_discount = 0.995
    _kernel: ClassVar[Callable[..., None]] = staticmethod(_fill_ucb1)
    _index: ClassVar[Callable[..., None] | None] = staticmethod(_ucb1_index)

    def start(self) -> None:
        super().start()
        self._fill = WaterFill(type(self)._kernel, self.briefing.replications)

    def distribute_test_kits(self, today: Today) -> Floats:
        found, tests, pending = self.evidence.positives, self.evidence.tests, today.pending
        # Replications ship the same kits, so t differs among them only by results that were lost.
        log_t = math.log(max(np.add.reduce(tests[0] + pending[0]), 1.0))
        if self._index and today.limits.is_one_free_box:
            # No level need be searched for, which saves a third of a textbook pull's time.
            index, shares = np.empty(tests.shape), np.zeros(tests.shape)
            self._index(found.ravel(), tests.ravel(), pending.ravel(), log_t, index.ravel())
            reward_leaders(seed_from(self.rng), index, True, 1.0, shares)
            return shares
        return self._fill(self.evidence.mean(), tests + pending, log_t, today.limits.packed)


class UCBTunedAgent(UCBAgent):
    """UCB-Tuned: mean + √(ln t / n · min(¼, variance + √(2 ln t / n))) (Auer et al. 2002).

    Args:
        discount, window: How it forgets, as for any `LearningAgent`.
        label: Names its rows in the results.
    """

    name = "ucb-tuned"
    title = "Give measured benefit of the doubt"
    description = (
        "Sends kits where positivity might be highest, allowing for how much each county's "
        "results vary."
    )
    colour, marker = "#225522", "d"
    usual_discount = 0.97
    _kernel, _index = staticmethod(_fill_tuned), None


class KLUCBAgent(UCBAgent):
    """KL-UCB: the largest q with n · KL(mean, q) ≤ ln t (Garivier and Cappé 2011).

    Args:
        discount, window: How it forgets, as for any `LearningAgent`.
        label: Names its rows in the results.
    """

    name = "kl-ucb"
    title = "Give narrow benefit of the doubt"
    description = (
        "Sends kits where positivity might be highest, with a measure of doubt that suits low "
        "rates."
    )
    colour, marker = "#bbcc33", "P"
    usual_discount = 0.97
    _kernel, _index = staticmethod(_fill_kl), None
