"""`check_agent`: put any agent through the contract that the simulator relies on."""

import datetime
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from testalloc.agents.base import Agent
from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import listing
from testalloc.engine.execution.packing import pack, unpack
from testalloc.engine.loop import ask, play
from testalloc.model.consumers import Result
from testalloc.model.evaluators.table import PandasTestKitEvaluator
from testalloc.model.shipping import Shipping
from testalloc.model.stock import Stock
from testalloc.model.today import Sees
from testalloc.model.world import World
from testalloc.places.county import County
from testalloc.scoring.counts import LinearScore
from testalloc.simulation import Simulation

_DAYS = 20  # enough for delayed results to return and be learned from
_START = datetime.date(2030, 1, 1)


def check_agent(agent: Agent | type[Agent], fair_ties: bool = True) -> None:
    """Raise `AssertionError`, naming every part of the contract that the agent breaks.

    Args:
        agent: An agent, or a class that needs no arguments.
        fair_ties: Pass False for an agent that favours some counties on purpose.

    >>> from testalloc import SoftmaxAgent
    >>> check_agent(SoftmaxAgent(window=7))
    """
    player = agent() if isinstance(agent, type) else agent
    failures: dict[str, list[str]] = {}
    first: Exception | None = None
    for name, check in _CHECKS.items():
        if check is _is_fair and not fair_ties:
            continue
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                check(player)
        except Exception as error:
            failures.setdefault(f"{type(error).__name__}: {error}", []).append(name)
            first = first or error
    if first:
        lines = [f"- {listing(names, most=3)}: {fault}" for fault, names in failures.items()]
        raise AssertionError("\n".join([f"{type(player).__name__} fails:", *lines])) from first


def _simulation(agent: Agent, rates: Any, **settings: Any) -> Simulation:
    """Counties that differ in nothing but their rates, which may also differ by day."""
    rates = np.broadcast_to(rates, (_DAYS, np.shape(rates)[-1]))
    counties = [County(f"Site {n}", 50_000, land_area=900.0) for n in range(rates.shape[1])]
    table = pd.DataFrame(rates, pd.date_range(_START, periods=_DAYS), [c.name for c in counties])
    settings = {"kits_per_day": 100, "replications": 5} | settings
    return Simulation(PandasTestKitEvaluator(table), [agent], counties=counties, **settings)


def _kits(agent: Agent, rates: Any = (0.02, 0.1, 0.3), **settings: Any) -> Counts:
    """Every shipment, shaped (days, replications, counties)."""
    setup = _simulation(agent, rates, **settings).setup()
    return np.array([outcome.result.kits for outcome in play(*setup.begin(agent, setup.briefing))])


def _playing(**settings: Any) -> Callable[[Agent], object]:
    """Shipping refuses a request of the wrong shape, or one that is negative or not finite."""
    return lambda agent: _kits(agent, **settings)


def _same(first: Floats | Counts, second: Floats | Counts, otherwise: str) -> None:
    if not np.array_equal(first, second):
        raise AssertionError(otherwise)


def _repeats(agent: Agent) -> None:
    _same(_kits(agent), _kits(agent), "two runs differ; take random numbers from self.rng")


def _travels(agent: Agent) -> None:
    _same(_kits(agent), _kits(unpack(pack(agent))), "a pickled copy plays differently")


def _ignores_the_future(agent: Agent) -> None:
    rates = np.tile([0.02, 0.1, 0.3], (_DAYS, 1))
    changed = np.vstack([rates[:11], rates[11:, ::-1]])
    _same(_kits(agent, rates)[:11], _kits(agent, changed)[:11], "later rates changed earlier kits")


def _ignores_labels_and_scores(agent: Agent) -> None:
    twin = unpack(pack(agent))
    twin.label = "twin"
    simulation = _simulation(agent, (0.02, 0.1, 0.3))
    alone = simulation.run(1).case
    both = replace(simulation, agents=[twin, agent], scores=[LinearScore(5, 1)]).run(1).case
    for label in both.agents:
        _same(alone.kits(alone.agents[0]), both.kits(label), "copies of it share some state")


def _is_fair(agent: Agent) -> None:
    settings = {"kits_per_day": 1, "replications": 900, "world": World(result_delay=5)}
    shares = _kits(agent, (0.1, 0.1, 0.1), **settings)[:6].mean(axis=(0, 1))
    if np.abs(shares - 1 / 3).max() > 0.07:
        raise AssertionError(f"they got {shares.round(2)} of the kits; break ties at random")


def _takes_routine_results(agent: Agent) -> None:
    if agent.sees != Sees.TRUE_RATES:
        setup = _simulation(agent, (0.1, 0.1), replications=1).setup()
        run, player = setup.begin(agent, setup.briefing)
        ask(player, run.today)
        player.consume_routine(Result(0, np.array([[700, 0]]), np.array([[35, 0]])))
        run.today.limits.plan(ask(player, replace(run.today, day=1)))


_CHECKS: dict[str, Callable[[Agent], object]] = {
    "an ordinary run": _playing(),
    "one replication": _playing(replications=1),
    "no kits": _playing(kits_per_day=0),
    "a supply that stops and starts": _playing(kits_per_day=[0, 0, 7, 5000] * (_DAYS // 4)),
    "a million kits": _playing(kits_per_day=1_000_000),
    "one county": _playing(rates=[0.1]),
    "fewer kits than counties": _playing(rates=np.linspace(0, 0.5, 12), kits_per_day=2),
    "no positives": _playing(rates=[0.0, 0.0]),
    "all positive": _playing(rates=[1.0, 1.0], world=World(saturation=0)),
    "no delay": _playing(world=World(result_delay=0)),
    "results that outlast the run": _playing(world=World(result_delay=2 * _DAYS)),
    "imperfect tests": _playing(world=World(sensitivity=0.7, specificity=0.95, saturation=0.8)),
    "boxes, floors and caps": _playing(shipping=Shipping(box_size=15, minimum=10, maximum=50)),
    "weekly deliveries, used from stock": _playing(
        shipping=Shipping(10, population_share=0.25, share_cap=2, every=7, transit=2),
        stock=Stock(uptake=0.8, reported=0.5, capacity=40, shelf_life=10),
    ),
    "priority weights": _playing(weights={"Site 0": 2, "Site 1": 0, "Site 2": 0.5}),
    "the same seed gives the same kits": _repeats,
    "it can be sent to a worker": _travels,
    "it cannot see the future": _ignores_the_future,
    "labels, order and scores change nothing": _ignores_labels_and_scores,
    "equal counties are treated alike": _is_fair,
    "it takes routine results, as in recommend": _takes_routine_results,
}
