"""The allocation problem as a Gymnasium environment. Importing this module registers it."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from testalloc.base.errors import require
from testalloc.model.consumers import Result, ResultConsumer
from testalloc.model.environment import Environment
from testalloc.model.parts import labelled
from testalloc.model.today import Sees
from testalloc.simulation import Simulation

try:
    import gymnasium
    from gymnasium.spaces import Box, Dict
except ImportError as error:
    raise ImportError("testalloc.gym needs Gymnasium: pip install 'testalloc[gym]'.") from error

ID = "testalloc/Allocation-v0"

Observation = dict[str, NDArray[np.float32]]

_MOST_ROUTINE_TESTS = 1e10  # a day; Gymnasium wants finite bounds


class _Inbox(ResultConsumer):
    """The kits and positives that have been reported: in all, and since the last step."""

    def start(self) -> None:
        self.total, self.latest = np.zeros((2, 2, len(self.briefing.counties)))

    def consume_result(self, result: Result) -> None:
        self.total += (result.kits[0], result.positives[0])
        self.latest += (result.kits[0], result.positives[0])


class AllocationEnv(gymnasium.Env[Observation, ArrayLike]):
    """An episode is one replication of `simulation`, and a step is a day.

    The action is a weight for each county, which shipping scales to the supply. The reward is the
    positives reported that day, so it tells nothing that is still pending; the last step reports
    the rest, and its `info["scores"]` holds the simulation's scores. Between shipments `kits` is 0
    and the action is ignored.

    Args:
        simulation: Gives everything but the agent. Uncertain settings take their stated values.
        public_data: Whether the observation also has routine positivity as last published.
        render_mode: Gymnasium passes it; nothing is drawn.

    >>> env = AllocationEnv(Simulation(end="2020-06-07", kits_per_day=670))
    >>> observation, info = env.reset(seed=0)
    >>> *_, info = env.step(np.ones(67))
    >>> int(info["shipped"][0])
    10
    """

    def __init__(
        self,
        simulation: Simulation | None = None,
        public_data: bool = False,
        render_mode: None = None,
    ) -> None:
        simulation = simulation or Simulation()
        require(isinstance(simulation, Simulation), f"{simulation!r} is not a Simulation.")
        require(render_mode is None, "This environment does not render.")
        setup = simulation.setup()
        self._setup = replace(setup, briefing=replace(setup.briefing, replications=1), draws=None)
        self._scoring = labelled(simulation.scores, "score")
        self._sees = Sees.PUBLIC_DATA if public_data else Sees.OWN_RESULTS
        self._run: Environment | None = None
        self.counties = setup.briefing.counties
        self.action_space = Box(0, 1, (len(self.counties),))
        self.observation_space = self._observation_space()
        settings = {"simulation": simulation, "public_data": public_data}
        self.spec = replace(gymnasium.spec(ID), kwargs=settings)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode.

        Args:
            seed: Gives the luck of a simulation with that seed and one replication.
            options: Gymnasium passes it; there are none.
        """
        super().reset(seed=seed)
        self._run = self._begin(int(self.np_random.integers(2**63)) if seed is None else seed)
        return self._observe(self._run), {}

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Live through a day.

        Args:
            action: A weight for each county, used if a shipment leaves.
        """
        run = self._run
        if run is None or run.finished:
            raise gymnasium.error.ResetNeeded("Call reset() to begin an episode.")
        self._inbox.latest[:] = 0
        outcome = run.step(action)
        for score in self._scores.values():
            score.add(outcome)
        info: dict[str, Any] = {"shipped": outcome.result.kits[0].copy()}
        if run.finished:
            info["scores"] = {name: float(s.total(run).sum()) for name, s in self._scores.items()}
        return self._observe(run), float(self._inbox.latest[1].sum()), run.finished, False, info

    def _begin(self, seed: int) -> Environment:
        setup, briefing = replace(self._setup, seed=seed), self._setup.briefing

        def fresh(part: Any) -> Any:
            return part.fresh(briefing, setup.stream(briefing, "others"))

        self._inbox: _Inbox = fresh(_Inbox())
        self._scores = {label: fresh(score) for label, score in self._scoring.items()}
        return setup.environment(briefing, [self._inbox], self._sees)

    def _observe(self, run: Environment) -> Observation:
        today, nothing = run.today, np.zeros(len(self.counties))
        box = 0 if run.finished else today.limits.box_size  # after the last day nothing ships
        seen: dict[str, Any] = {
            "day": [run.day],
            "kits": [today.limits.boxes * box],
            "minimum": today.limits.floor * box,
            "maximum": today.limits.cap * box,
            "tests": self._inbox.total[0],
            "positives": self._inbox.total[1],
            "latest_tests": self._inbox.latest[0],
            "latest_positives": self._inbox.latest[1],
            "pending": nothing if run.finished else today.pending,
            "routine_tests": nothing if today.routine_tests is None else today.routine_tests,
        }
        if run.stockroom:
            seen |= {"stock": run.stockroom.in_stock, "on_the_road": run.stockroom.on_the_road}
        if self._sees == Sees.PUBLIC_DATA:
            seen["public_rates"] = today.public.rates if today.public else nothing
        return {name: np.array(values, np.float32).ravel() for name, values in seen.items()}

    def _observation_space(self) -> gymnasium.Space[Any]:
        supply, briefing = self._setup.supply, self._setup.briefing
        total = max(int(supply.sum()), 1)
        highest = {"day": briefing.days, "routine_tests": _MOST_ROUTINE_TESTS, "public_rates": 1}
        first = self._observe(self._begin(self._setup.seed))
        return Dict({name: Box(0, highest.get(name, total), first[name].shape) for name in first})


gymnasium.register(ID, entry_point=f"{__name__}:AllocationEnv")
