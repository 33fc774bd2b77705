"""Taking an agent through a planner's history, by the same loop as a simulation."""

import datetime
from collections import deque
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from testalloc.agents.base import Agent
from testalloc.agents.forecast import ForecastAgent
from testalloc.base.arrays import Floats
from testalloc.engine.loop import ask, play
from testalloc.model.consumers import Result, ResultConsumer
from testalloc.model.limits import Limits
from testalloc.model.parts import Briefing
from testalloc.model.timeline import Timeline
from testalloc.model.today import Today
from testalloc.model.world import World
from testalloc.places.by_county import in_county_order
from testalloc.planning.history import History
from testalloc.planning.outlook import WEEK, WEEKS_KEPT, Outlook
from testalloc.planning.yields import likely_saturations

_CHECKPOINTS = 26  # a revision seldom reaches back further than this many plans


class RecordedDays(Timeline):
    """The days of a history. Nothing ships on them: what was used is in the log.

    Args:
        history: What happened.
        agent: It is handed each day's own results, then that day's routine ones.
        watchers: Others who are handed the own results, before the agent is.
    """

    def __init__(self, history: History, agent: Agent, watchers: Sequence[ResultConsumer]) -> None:
        super().__init__(agent.briefing, [*watchers, agent], result_delay=0)
        self.history, self.agent = history, agent
        none = np.zeros(len(history.sites))
        self._nothing_ships = Limits(0, 1, none, none)
        self.begin_morning()

    def begin_morning(self) -> None:
        """Set `today` from the history. The morning after its end has its last volume of tests."""
        volume = self.history.volume
        routine_tests = None if volume is None else volume[min(self.day, len(volume) - 1)]
        self.open_day(self._nothing_ships, routine_tests, ships=False)

    def step(self, request: Any) -> None:
        history, day = self.history, self.day

        def result(tests: np.ndarray, positives: np.ndarray) -> Result:
            # Copies, as a view would keep a whole earlier history alive in a backtest.
            return Result(day, tests[day, None].copy(), positives[day, None].copy())

        routine = result(history.tests, history.positives)
        self.close_day(result(history.kits, history.kit_positives))
        self.agent.consume_routine(routine)
        self.publish(routine, self.today.routine_tests)
        self.begin_morning()

    def copy(self, history: History) -> "RecordedDays":
        """A copy, agent and all, that goes on through a history with the same days so far."""
        briefing = replace(self.briefing, days=len(history.dates) + 1)
        swapped = {id(self.history): history, id(self.briefing): briefing}
        never_changed = [briefing.counties, *self._published]
        days = deepcopy(self, swapped | {id(each): each for each in never_changed})
        days.begin_morning()
        return days


class _WeeklyOutlooks(ResultConsumer):
    """Keeps the forecast that was made at the start of each recent week, to judge its errors."""

    def __init__(self, forecaster: ForecastAgent) -> None:
        self._forecaster = forecaster
        self.made: deque[tuple[int, Any]] = deque(maxlen=WEEKS_KEPT + 1)

    def consume_result(self, result: Result) -> None:
        if result.day and result.day % WEEK == 0:
            self.made.append((result.day, self._forecaster.predict(result.day + WEEK - 1)))


@dataclass(frozen=True, eq=False)
class Knowledge:
    """What has been learned by the morning after a history's last day.

    Args:
        history: What it was learned from.
        days: The timeline of the agent that shares the kits, stopped on that morning.
        outlook: Next week's positivity.
        saturation: How fast positivity falls as testing widens.
        likely_saturations: Equally likely values of that.
    """

    history: History
    days: RecordedDays
    outlook: Outlook
    saturation: float
    likely_saturations: Floats

    @property
    def agent(self) -> Agent:
        """The agent that shares the kits. Use `request` to ask it, which leaves it as it is."""
        return self.days.agent

    def today(self, limits: Limits, **counts: Any) -> Today:
        """That morning, with a shipment. `counts` are `pending`, `stock` and `on_the_road`."""
        return replace(self.days.today, limits=limits, ships=True, **counts)

    def request(self, today: Today) -> Any:
        """Where the agent would send that shipment."""
        agent = self.days.copy(self.history).agent
        return in_county_order(ask(agent, today), self.history.sites, "request", 0)


class Learning:
    """An agent's passage through a history, and through longer and longer versions of it.

    Later rows can revise earlier days. So each version is learned from the last checkpoint before
    the first day that it changes, which gives the same result as starting afresh.

    Args:
        agent: Shares the kits. Rates always come from a forecast agent, which is this or another.
        days: How long a shipment is to last.
        test: Gives the kits' sensitivity and specificity.
    """

    def __init__(self, agent: Agent, days: int, test: World) -> None:
        self._agents = [agent] if isinstance(agent, ForecastAgent) else [agent, ForecastAgent()]
        self._days, self._test = days, test
        self._checkpoints: deque[list[RecordedDays]] = deque(maxlen=_CHECKPOINTS)
        self._last: History | None = None

    def after(self, history: History, weights: Floats | None) -> Knowledge:
        """Learn from a history.

        Args:
            history: The days so far.
            weights: Each site's priority, if they differ.
        """
        unchanged = history.days_in_common(self._last) if self._last else 0
        while self._checkpoints and not 0 < self._checkpoints[-1][0].day <= unchanged:
            self._checkpoints.pop()
        if self._checkpoints:
            timelines = [days.copy(history) for days in self._checkpoints[-1]]
        else:
            timelines = [self._begin(agent, history, weights) for agent in self._agents]
        for days in timelines:
            deque(islice(play(days, days.agent), len(history.dates) - days.day), maxlen=0)
        self._checkpoints.append(timelines)
        self._last = history
        return Knowledge(history, timelines[0], *_forecast(timelines[-1].copy(history)))

    def _begin(self, agent: Agent, history: History, weights: Floats | None) -> RecordedDays:
        briefing = Briefing(
            history.sites,
            history.dates[0].date() if len(history.dates) else datetime.date.today(),
            len(history.dates) + 1,
            sensitivity=self._test.sensitivity,
            specificity=self._test.specificity,
            every=self._days,
            weights=None if weights is None else weights / weights.mean(),
        )
        player = agent.fresh(briefing, np.random.default_rng(0))
        watchers = [_WeeklyOutlooks(player)] if isinstance(player, ForecastAgent) else []
        return RecordedDays(history, player, watchers)


def _forecast(days: RecordedDays) -> tuple[Outlook, float, Floats]:
    """The calibrated outlook and the saturation, from a forecast agent's timeline."""
    history, (past, forecaster) = days.history, days.consumers
    assert isinstance(past, _WeeklyOutlooks) and isinstance(forecaster, ForecastAgent)

    def outlook(day: int, forecast: Any) -> Outlook:
        volume = history.volume
        return Outlook.of(forecast, np.inf if volume is None else WEEK * volume[max(day - 1, 0)])

    misses = [
        outlook(day, forecast).misses(*history.totals(day, WEEK))
        for day, forecast in past.made
        # A forecast made before any routine result says nothing about the errors of later ones.
        if day + WEEK <= days.day and history.tests[:day].any()
    ]
    ask(forecaster, days.today)
    coming = outlook(days.day, forecaster.predict(days.day + WEEK - 1)).calibrated(misses)
    saturation = forecaster.learned_saturation
    return coming, saturation, likely_saturations(saturation, forecaster.saturation_sd)
