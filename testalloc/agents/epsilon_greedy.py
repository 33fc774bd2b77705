"""Most kits to the leading county, and the rest spread evenly."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from testalloc.agents.base import LearningAgent
from testalloc.base.arrays import Floats
from testalloc.base.errors import require_between, require_choice
from testalloc.kernels import rows
from testalloc.kernels.draws import seed_from
from testalloc.kernels.leader import reward_leaders
from testalloc.model.consumers import Result
from testalloc.model.today import Today


@dataclass(eq=False)
class EpsilonGreedyAgent(LearningAgent):
    """N(1 − ε) kits to the leader, and Nε/M to every county. ε = 0 is greedy.

    N is the supply and M the number of counties.

    Args:
        epsilon: ε, the share of kits spread evenly.
        leader: "mean" has the best mean rate (Sutton and Barto); "latest" has the most positives in
            the latest results (the 2020 study).
        ties: "first" favours the county listed first, as the study's program did.
        prior_tests: Shrinks each mean toward the pooled rate, as that many more tests would.
        discount, window: How it forgets; see `LearningAgent`.
        label: Names its rows in the results.

    >>> from testalloc import RandomTestKitEvaluator, Simulation
    >>> days = {"start": "2021-01-01", "end": "2021-01-09", "kits_per_day": 100}
    >>> run = Simulation(RandomTestKitEvaluator([0.0, 0.9]), [EpsilonGreedyAgent(0.2)], **days)
    >>> run.run().case.kits("epsilon-greedy")[-1].tolist()
    [10.0, 90.0]
    """

    name = "epsilon-greedy"
    title = "Back the leader"
    description = (
        "Sends kits to the county where they have been finding most, and spreads the rest evenly."
    )
    colour, marker = "#e69f00", "^"
    usual_discount = 0.9

    epsilon: float = 0.4
    leader: Literal["mean", "latest"] = "mean"
    ties: Literal["random", "first"] = "random"
    prior_tests: float = 100.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("epsilon", self.epsilon, 0, 1)
        require_between("prior_tests", self.prior_tests, 0, math.inf)
        require_choice("leader", self.leader, ("mean", "latest"))
        require_choice("ties", self.ties, ("random", "first"))

    @classmethod
    def in_words(cls, parameters: dict[str, Any]) -> tuple[str, str]:
        epsilon = parameters.get("epsilon")
        if cls is not EpsilonGreedyAgent or epsilon is None:
            return super().in_words(parameters)
        leader = "the county where kits have been finding most"
        if epsilon == 0:
            return "All to the leader", f"Sends every kit to {leader}."
        if epsilon == 1:
            return cls.title, "Spreads all of the kits evenly, and so backs no leader."
        return (
            cls.title,
            f"Spreads {epsilon * 100:g}% of the kits evenly, and sends the rest to {leader}.",
        )

    def start(self) -> None:
        super().start()
        self._latest: Floats = np.zeros(self.briefing.shape)

    def consume_result(self, result: Result) -> None:
        if self.leader == "latest":
            self._latest = rows(self.evidence.worth_of(result))
        else:
            super().consume_result(result)

    def exploration(self, day: int) -> float:
        """The share of kits spread evenly on a day.

        Args:
            day: Days since the run's first, which is 0.
        """
        return self.epsilon

    def distribute_test_kits(self, today: Today) -> Floats:
        standing = self._latest if self.leader == "latest" else self.evidence.mean(self.prior_tests)
        epsilon = float(self.exploration(today.day))
        shares = np.full(standing.shape, epsilon / standing.shape[1])
        reward_leaders(seed_from(self.rng), standing, self.ties == "random", 1 - epsilon, shares)
        return shares


@dataclass(eq=False)
class DecayingEpsilonAgent(EpsilonGreedyAgent):
    """ε-greedy with ε · h / (h + day), so ε has halved after h = `half_life` days.

    A 1/t schedule, after Auer, Cesa-Bianchi and Fischer (2002).

    Args:
        epsilon: The share of kits spread evenly on the first day.
        half_life: h, in days.
        leader, ties, prior_tests, discount, window: As in `EpsilonGreedyAgent`.
        label: Names its rows in the results.

    >>> DecayingEpsilonAgent(epsilon=0.8, half_life=10).exploration(day=30)
    0.2
    """

    name = "decaying-epsilon"
    title = "Back the leader more and more"
    description = (
        "Spreads kits evenly at first, then sends ever more to the county where kits have been "
        "finding most."
    )
    colour, marker = "#ee8866", "<"

    epsilon: float = 1.0
    half_life: float = field(default=100.0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("half_life", self.half_life, 0.001, math.inf)

    def exploration(self, day: int) -> float:
        return self.epsilon * self.half_life / (self.half_life + day)
