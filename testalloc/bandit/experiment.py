"""Playing several algorithms on the same arms, on every core."""

import math
from collections.abc import Sequence
from contextlib import closing
from functools import partial

import pandas as pd

from testalloc.bandit.algorithms import (
    USUAL_ALGORITHMS,
    Algorithm,
    check_before_running,
    textbook_agent,
    textbook_agents,
)
from testalloc.bandit.arms import Means, bernoulli_setup, read_means
from testalloc.bandit.curves import AgentTrials, run_block
from testalloc.bandit.results import BanditResults
from testalloc.base.errors import require, require_whole
from testalloc.engine.execution import map_in_order
from testalloc.engine.runner import Progress

MOST_WORK = 100_000_000_000  # arms × pulls × trials, summed over the agents
MOST_AGENTS = 50  # more lines than a figure can tell apart
USUAL_SWEEP = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0)


def run_bandit(
    means: Means = "5",
    algorithms: Algorithm | Sequence[Algorithm] = USUAL_ALGORITHMS,
    *,
    pulls: int = 10_000,
    trials: int = 200,
    epsilon: float | None = None,
    seed: int = 0,
    sweep: Sequence[float] = (),
    sweep_pulls: int = 10_000,
    workers: int | None = None,
    progress: Progress | None = None,
) -> BanditResults:
    """Play each algorithm on Bernoulli arms. The results do not depend on `workers`.

    Args:
        means: Numbers, a file of one a line, or a built-in instance: "5" or "25".
        algorithms: Names, as `textbook_agent` takes them, or agents to play as they are.
        pulls: In each trial.
        trials: Independent runs of each algorithm.
        epsilon: For the named algorithms that have one; ε-greedy's default is 0.2.
        seed: The same seed gives the same results.
        sweep: Values of ε at which ε-greedy is also played.
        sweep_pulls: The most pulls in a trial of that sweep.
        workers: The most cores to use; by default all.
        progress: Called with the blocks done and the blocks in all.

    >>> run_bandit([0.25, 0.75], "rr", pulls=100, trials=2).regret["mean"].tolist()
    [2.5, 25.0]
    """
    require_whole("sweep_pulls", sweep_pulls, 1, math.inf)
    means, values = read_means(means), sorted(set(sweep))
    setup = bernoulli_setup(means, pulls, trials, seed)
    short = bernoulli_setup(means, min(pulls, sweep_pulls), trials, seed)
    agents = textbook_agents(algorithms, epsilon)
    main = [AgentTrials(means, setup, label, agent) for label, agent in agents.items()]
    swept = [AgentTrials(means, short, str(e), textbook_agent("epsilon-greedy", e)) for e in values]
    _require_room([*main, *swept])
    for run in main:
        check_before_running(setup, run.label, run.agent)
    # The usual algorithms are listed from quickest to slowest, and the slowest should start first.
    curves = _play([*reversed(main), *swept], workers, progress)
    by_epsilon = {e: curves[run] for e, run in zip(values, swept, strict=True)}
    return BanditResults.gather(means, setup, agents, [curves[run] for run in main], by_epsilon)


def _require_room(runs: Sequence[AgentTrials]) -> None:
    count = len(runs)
    require(count <= MOST_AGENTS, f"A run has at most {MOST_AGENTS} agents, not {count:,}.")
    briefings = [run.setup.briefing for run in runs]
    work = sum(len(b.counties) * int(b.days) * int(b.replications) for b in briefings)
    require(
        work <= MOST_WORK,
        f"Arms × pulls × trials come to {work:,} over all the algorithms, and the limit is "
        f"{MOST_WORK:,}. Use fewer of any of them.",
    )


def _play(
    runs: Sequence[AgentTrials], workers: int | None, progress: Progress | None
) -> dict[AgentTrials, pd.DataFrame]:
    tasks = [(n, block) for n, run in enumerate(runs) for block in range(run.setup.blocks)]
    curves, gathered = {}, []
    with closing(map_in_order(partial(run_block, runs), tasks, workers)) as blocks:
        for done, (number, _) in enumerate(tasks):
            if progress:
                progress(done, len(tasks))
            gathered.append(next(blocks))
            if len(gathered) == (run := runs[number]).setup.blocks:
                curves[run], gathered = pd.DataFrame(run.curve(gathered)), []
    return curves
