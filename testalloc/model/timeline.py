"""The order in which a planner learns things, the same for simulated days and recorded ones."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from testalloc.base.arrays import Counts, Floats, read_only
from testalloc.model.consumers import Result, ResultConsumer
from testalloc.model.limits import Limits
from testalloc.model.parts import Briefing
from testalloc.model.today import PublicData, Today

PUBLIC_DAYS = 56  # of routine counts that an agent can look back over


class Timeline(ABC):
    """Days as an agent meets them. A subclass says what happened; this says who knows it when.

    Each day, a subclass calls `publish` for any routine counts that came out, `open_day` to set
    `today`, and then in `step`, `close_day` with the day's results. Every day has a result, empty
    or not, so that agents' evidence ages by the calendar.

    Args:
        briefing: Gives the number of days and the shape of counts.
        consumers: Those who are handed results. The agent is one.
        result_delay: Days that results are held.
    """

    today: Today

    def __init__(
        self, briefing: Briefing, consumers: Sequence[ResultConsumer], result_delay: int
    ) -> None:
        self.briefing, self.consumers = briefing, consumers
        self.day = 0
        self.finished = briefing.days == 0
        self._result_delay = result_delay
        self._held: deque[Result] = deque()
        self._awaited: deque[Counts] = deque()  # the kits used on each of those days
        self._pending = self._no_kits = read_only(np.zeros(briefing.shape, np.int64))
        self._published: deque[Result] = deque(maxlen=PUBLIC_DAYS)
        self._public: PublicData | None = None

    @abstractmethod
    def step(self, request: Any) -> Any:
        """Live through today.

        Args:
            request: The agent's weights for the counties; None if no shipment leaves.
        """

    def publish(self, counts: Result, routine_tests: Floats | None) -> None:
        """Make a day's routine counts public, from the next `open_day` on.

        Args:
            counts: Its `kits` are the routine tests.
            routine_tests: Each county's mean tests a day, as of that day.
        """
        self._published.append(counts)
        self._public = PublicData(tuple(self._published), routine_tests)

    def open_day(
        self,
        limits: Limits,
        routine_tests: Floats | None,
        ships: bool = True,
        stock: Counts | None = None,
        on_the_road: Counts | None = None,
    ) -> None:
        """Set `today`.

        Args:
            limits, routine_tests, ships, stock, on_the_road: As in `Today`.
        """
        stock = self._no_kits if stock is None else stock
        on_the_road = self._no_kits if on_the_road is None else on_the_road
        self.today = Today(
            self.day,
            limits,
            self._pending,
            routine_tests,
            self._public,
            None,
            ships,
            stock,
            on_the_road,
        )

    def close_day(self, result: Result) -> None:
        """Hold today's result, hand over those now due, and move to tomorrow.

        After the last day, every result still held is handed over.

        Args:
            result: Today's, even if no kit was used.
        """
        held = self._held
        held.append(result)
        self.day += 1
        self.finished = self.day >= self.briefing.days
        if self._result_delay:
            self._awaited.append(result.used)
            pending = self._pending + self._awaited[-1]
            if len(self._awaited) > self._result_delay:
                pending -= self._awaited.popleft()
            self._pending = read_only(pending)
        while len(held) > (0 if self.finished else self._result_delay):
            due = held.popleft()
            for consumer in self.consumers:
                consumer.consume_result(due)
