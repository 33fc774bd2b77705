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
from testalloc.base.arrays import Floats
from testalloc.kernels import inlined, kernel
from testalloc.kernels.elementary import exp, log
from testalloc.kernels.waterfill import WaterFill, fill
from testalloc.model.today import Today


@inlined
def ucb1_room(level: float, mean: float, tests: float, log_t: float) -> float:
    return 2 * log_t / (level - mean) ** 2 - tests if level > mean else np.inf


@inlined
def ucb_tuned_room(level: float, mean: float, tests: float, log_t: float) -> float:
    """With w² = ln t / n, Newton's method solves w²(variance + √2 w) = gap² from above."""
    gap, variance = level - mean, mean * (1 - mean)
    w = min(gap / math.sqrt(variance), exp(log(gap * gap / math.sqrt(2)) / 3))
    for _ in range(5):
        w -= (w * w * (variance + math.sqrt(2) * w) - gap * gap) / (
            w * (2 * variance + 3 * math.sqrt(2) * w)
        )
    return log_t / max(w, 2 * gap) ** 2 - tests if gap > 0 else np.inf


@inlined
def kl_ucb_room(level: float, mean: float, tests: float, log_t: float) -> float:
    if level > 1:  # above every index but an untested county's
        return -tests
    divergence = mean * (log(mean) - log(level)) + (1 - mean) * (log(1 - mean) - log(1 - level))
    return log_t / max(divergence, 1e-300) - tests if level > mean else np.inf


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
    """UCB1: mean + √(2 ln t / n) (Auer, Cesa-Bianchi and Fischer 2002)."""

    name = "ucb1"
    title = "Give wide benefit of the doubt"
    description = (
        "Sends kits where positivity might be highest, with much benefit of the doubt for "
        "counties tested little."
    )
    colour, marker = "#009e73", "D"
    usual_discount = 0.995
    _kernel: ClassVar[Callable[..., None]] = staticmethod(_fill_ucb1)

    def start(self) -> None:
        super().start()
        self._fill = WaterFill(type(self)._kernel, self.briefing.replications)

    def distribute_test_kits(self, today: Today) -> Floats:
        tests = self.evidence.tests + today.pending
        # Every replication ships the same number of kits, so t is the same in all.
        log_t = math.log(max(tests[0].sum(), 1.0))
        return self._fill(self.evidence.mean(), tests, log_t, today.limits.packed)


class UCBTunedAgent(UCBAgent):
    """UCB-Tuned: mean + √(ln t / n · min(¼, variance + √(2 ln t / n))) (Auer et al. 2002)."""

    name = "ucb-tuned"
    title = "Give measured benefit of the doubt"
    description = (
        "Sends kits where positivity might be highest, allowing for how much each county's "
        "results vary."
    )
    colour, marker = "#225522", "d"
    usual_discount = 0.97
    _kernel = staticmethod(_fill_tuned)


class KLUCBAgent(UCBAgent):
    """KL-UCB: the largest q with n · KL(mean, q) ≤ ln t (Garivier and Cappé 2011)."""

    name = "kl-ucb"
    title = "Give narrow benefit of the doubt"
    description = (
        "Sends kits where positivity might be highest, with a measure of doubt that suits low "
        "rates."
    )
    colour, marker = "#bbcc33", "P"
    usual_discount = 0.97
    _kernel = staticmethod(_fill_kl)
