"""An agent playing arms that a server holds."""

import re
from contextlib import closing
from typing import Self

import numpy as np
import pandas as pd

from testalloc.bandit.algorithms import Algorithm, check_before_running, textbook_agents
from testalloc.bandit.arms import MOST_PULLS, bandit_setup
from testalloc.bandit.protocol import (
    LOOPBACK,
    USUAL_PORT,
    USUAL_TIMEOUT,
    Channel,
    Disconnected,
    connect,
    require_timeout,
)
from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import InputError, require
from testalloc.engine.loop import play
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.parts import Briefing
from testalloc.model.today import Sees

_REPLY = re.compile(r"([01])(?:\.0*)?\s*,\s*(\d+)")  # C's %f writes a reward as 1.000000


class _RemoteArms(TestKitEvaluator):
    """Rewards come from the server, so the ordinary loop can run the agent."""

    server: Channel | None = None  # None during the trial pull that checks the agent

    def fresh(self, briefing: Briefing, rng: np.random.Generator) -> Self:
        return self.join(briefing, rng)  # a connection cannot be copied

    def start(self) -> None:
        self._pulls = 0

    def positive_rates(self, day: int) -> Floats:
        return np.zeros(len(self.briefing.counties))  # only the server knows them

    def evaluate(self, kits: Counts, chance: Floats, rng: np.random.Generator) -> Counts:
        return kits * (self._pull(self.server, int(kits.argmax())) if self.server else 0)

    def _pull(self, server: Channel, arm: int) -> int:
        server.send(str(arm))
        reply = server.receive()
        self._pulls += 1
        if not (parts := _REPLY.fullmatch(reply)) or int(parts[2]) != self._pulls:
            due = f"'0,{self._pulls}' or '1,{self._pulls}'"
            raise InputError(f"The server answered {reply!a} where {due} was due.")
        return int(parts[1])


def play_bandit(
    algorithm: Algorithm,
    arms: int,
    horizon: int | None = None,
    *,
    epsilon: float | None = None,
    seed: int = 0,
    host: str = LOOPBACK,
    port: int = USUAL_PORT,
    timeout: float = USUAL_TIMEOUT,
) -> pd.DataFrame:
    """Pull the arms of a server over TCP. Returns a table of arm, pulls and rewards.

    Args:
        algorithm: A name, as `textbook_agent` takes it, or an agent.
        arms: How many the server has.
        horizon: How many pulls to make; by default until the server hangs up.
        epsilon: For a named algorithm that has one.
        seed: For the agent's own random choices.
        host, port: The server's address.
        timeout: Seconds for which the server may be silent.
    """
    require_timeout(timeout)
    [(label, agent)] = textbook_agents([algorithm], epsilon).items()
    require(agent.sees == Sees.OWN_RESULTS, f"{label} needs the means, which only the server has.")
    remote = _RemoteArms()
    setup = bandit_setup(remote, arms, MOST_PULLS if horizon is None else horizon, 1, seed)
    check_before_running(setup, label, agent)
    run, player = setup.begin(agent, setup.briefing_for(0, label))
    with closing(connect(host, port, timeout)) as remote.server:
        try:
            for _ in play(run, player):
                pass
        except Disconnected as error:
            answered = f"{run.day:,} of {horizon:,}" if horizon else "no"
            hint = "Do both ends have the same horizon and number of arms?"
            require(horizon is None and run.day, f"{error} It answered {answered} pulls. {hint}")
    return pd.DataFrame({"arm": range(arms), "pulls": run.kits[0], "rewards": run.positives[0]})
