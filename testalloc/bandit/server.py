"""The arms, played over TCP by an agent in any language."""

import re
import socket
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from testalloc.bandit.arms import Means, bernoulli_setup, read_means
from testalloc.bandit.curves import expected_regret, realised_regret
from testalloc.bandit.protocol import USUAL_TIMEOUT, Channel, accept, require_timeout
from testalloc.base.errors import InputError
from testalloc.base.files import protect_files, user_path
from testalloc.model.environment import Environment
from testalloc.model.today import Sees


class Step(NamedTuple):
    """A line of the log.

    Args:
        pull: Its number, from 1.
        arm: The arm pulled, from 0.
        reward: 0 or 1.
        regret: The realised regret so far.
        expected_regret: The sum so far of the best mean less the chosen arm's.
    """

    pull: int
    arm: int
    reward: int
    regret: float
    expected_regret: float


_HEADER = ",".join(Step._fields)


class BanditServer:
    """Bernoulli arms that one client pulls over TCP.

    Args:
        means: Numbers, a file of one a line, or a built-in instance: "5" or "25".
        horizon: The pulls in the game.
        seed: The same seed gives the same rewards.
        timeout: Seconds for which the client may be silent.
    """

    def __init__(
        self, means: Means, horizon: int, seed: int = 0, timeout: float = USUAL_TIMEOUT
    ) -> None:
        require_timeout(timeout)
        self.means, self.horizon, self._timeout = read_means(means), horizon, timeout
        self._setup = bernoulli_setup(self.means, horizon, 1, seed)
        self._pull(self._environment(), 0)  # compiles the kernels before a client waits on them

    def serve(self, listener: socket.socket, log: TextIO, summary: TextIO | None = None) -> Step:
        """Play with the first client, and return the last step.

        Each line is flushed before its reward is sent, so the log is whole however the game ends,
        and a script can read the regret as soon as its client has the last reward.

        Args:
            listener: A listening socket. It is closed once a client has connected.
            log: Gets a line of CSV for each pull.
            summary: Gets the line `Regret = X` at the horizon.
        """
        run = self._environment()
        print(_HEADER, file=log, flush=True)
        with closing(accept(listener, self._timeout)) as client:
            try:
                for step in self._steps(run, client):
                    print(*step, sep=",", file=log, flush=True)
                    if summary and run.finished:
                        print(f"Regret = {step.regret}", file=summary, flush=True)
                    client.send(f"{step.reward},{step.pull}")
            except InputError as error:
                logged = f"The log holds {run.day:,} of {self.horizon:,} pulls."
                raise InputError(f"{error} {logged}") from None
        return step

    def _environment(self) -> Environment:
        return self._setup.environment(self._setup.briefing, (), Sees.OWN_RESULTS)

    def _steps(self, run: Environment, client: Channel) -> Iterator[Step]:
        last = len(self.means) - 1
        while not run.finished:
            arm = client.receive()
            if not (re.fullmatch(r"\d+", arm) and int(arm) <= last):
                raise InputError(f"The client asked for arm {arm!a}, but arms are 0 to {last}.")
            yield self._pull(run, int(arm))

    def _pull(self, run: Environment, arm: int) -> Step:
        outcome = run.step(np.arange(len(self.means)) == arm)
        reward = int(outcome.result.positives[0, arm])
        regrets = (kind(run, self.means)[0] for kind in (realised_regret, expected_regret))
        return Step(run.day, arm, reward, *(round(float(regret), 6) + 0.0 for regret in regrets))


def open_log(path: Path) -> TextIO:
    """Open a log to be written as the game goes.

    Args:
        path: It may replace an earlier log, and nothing else.
    """
    path = user_path(path)
    protect_files({path: _HEADER})
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("w", encoding="ascii", newline="\n")
