"""The plain rule for diminishing returns: estimate each rate, and act as if that were true."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from testalloc.agents.base import Evidence, LearningAgent
from testalloc.base.arrays import Floats
from testalloc.base.errors import require_between
from testalloc.base.shrinkage import shrunk
from testalloc.model.consumers import Result
from testalloc.model.today import Today
from testalloc.model.world import USUAL_SATURATION, dilution, require_saturation


@dataclass(eq=False)
class PlugInAgent(LearningAgent):
    """The best allocation for each county's recent positivity plus a bonus for doubt.

    The published rules ignore diminishing returns. This is the simplest one that allows for them,
    both in reading its results and in sharing out kits.

    Args:
        saturation: What it takes the world's to be.
        prior_tests: Shrinks each county toward the pooled rate, as that many more tests would.
        optimism: The standard errors added to each rate.
        discount, window: How it forgets; see `LearningAgent`.
        label: Names its rows in the results.

    >>> from testalloc import NaiveAgent, Simulation
    >>> run = Simulation(agents=[PlugInAgent(), NaiveAgent()], replications=4).run()
    >>> plug_in, even = run.summary["mean"]
    >>> plug_in > even
    True
    """

    name = "plug-in"
    title = "Follow recent results"
    description = (
        "Takes each county's recent results at face value, and allows for diminishing returns."
    )
    colour, marker = "#117733", "^"
    usual_discount = 0.9

    saturation: float = USUAL_SATURATION
    prior_tests: float = 200.0
    optimism: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        require_saturation(self.saturation)
        require_between("prior_tests", self.prior_tests, 1, math.inf)
        require_between("optimism", self.optimism, 0, 100)

    def start(self) -> None:
        briefing = self.briefing
        # The evidence is not weighted, because `best_shipment` applies the weights.
        self.evidence = Evidence(briefing.shape, self.discount or 1, self.window)
        self._test = briefing.test
        self._routine_tests: dict[int, Floats | None] = {}

    def begin_day(self, today: Today) -> None:
        self._routine_tests[today.day] = today.routine_tests

    def consume_result(self, result: Result) -> None:
        share = dilution(result.used, self._routine_tests.pop(result.day, None), self.saturation)
        as_routine_tests: Any = result.kits * share
        infected = self._test.infected_among(result.kits, result.positives)
        self.evidence.add(Result(result.day, as_routine_tests, infected))

    def consume_routine(self, result: Result) -> None:
        self.evidence.add(result)

    def distribute_test_kits(self, today: Today) -> Floats:
        tests, positives = self.evidence.tests.clip(0), self.evidence.positives.clip(0)
        # A uniform prior keeps the pooled rate, and so every standard error, above 0.
        pooled = shrunk(positives.sum(1, keepdims=True), tests.sum(1, keepdims=True), 0.5, 2)
        rates = shrunk(positives, tests, pooled, self.prior_tests)
        error = np.sqrt(rates / (tests + self.prior_tests))
        return self.best_shipment(today, rates + self.optimism * error, self.saturation)
