"""`recommend`: replay real results to an agent, and ask it once more."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from testalloc.agents.base import Agent
from testalloc.agents.forecast import ForecastAgent
from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import NoRows, naming, require, require_instance, require_whole
from testalloc.datasets.rates import measured_rates, trailing_sum
from testalloc.datasets.side_tables import read_by_county
from testalloc.engine.loop import ask
from testalloc.model.consumers import Result
from testalloc.model.limits import Limits
from testalloc.model.parts import Briefing
from testalloc.model.shipping import MOST_KITS, Shipping
from testalloc.model.today import PublicData, Sees, Today
from testalloc.model.world import dilution
from testalloc.places.by_county import in_county_order
from testalloc.places.county import labels
from testalloc.places.names import Directory, match_counties
from testalloc.planning.history import History, Table, read_history
from testalloc.planning.outlook import WEEK, Calibration, Outlook

Pending: TypeAlias = Mapping[str, int] | pd.Series | pd.DataFrame | str | Path | None

MOST_DAYS = 31


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """`table` has county, kits, rate, rate_low and rate_high.

    The rate is routine positivity over the week after the last result, with a 90% interval.
    """

    table: pd.DataFrame
    expected_positives: float
    expected_by_population: float  # or by what `shared_by` says, if populations are unknown
    shared_by: str
    left_over: int  # kits that fill no box
    last_result: datetime.date | None
    caption: str  # the data's credit, and what was modelled
    notes: tuple[str, ...]  # what was left out and repaired

    def __repr__(self) -> str:
        return f"{self.table.to_string(index=False)}\n{self.caption}"


def recommend(
    results: Table | None,
    kits: int,
    *,
    days: int = 1,
    agent: Agent | None = None,
    routine: Table | None = None,
    pending: Pending = None,
    shipping: Shipping | None = None,
    sites: Sequence[str] = (),
    **reading: Any,
) -> Plan:
    """Share out one shipment of `kits`, to be used over the next `days`.

    Args:
        results: Routine tests and positives; or with `routine`, the log of your own kits.
        pending: Kits used whose results are not back: by site, or a table of county,kits.
        shipping: Box size, floors and caps, for this shipment.
        sites: New sites, that no table has yet.
        reading: Passed to `load_data`: `state`, `columns`, `populations` and so on.
    """
    require_whole("kits", kits, 0, MOST_KITS)
    require_whole("days", days, 1, MOST_DAYS)
    agent = agent or ForecastAgent()
    require_instance("agent", agent, Agent)
    history = read_history(results, routine, [sites] if isinstance(sites, str) else sites, reading)
    shipping = shipping or Shipping()
    limits = shipping.limits(kits // shipping.box_size, history.sites)
    waiting = _pending(pending, history, reading)
    replay = _Replay(history, agent, limits)
    today = replace(replay.morning(len(history.dates), days), pending=waiting)
    shipment = limits.plan(in_county_order(replay.ask(today), history.sites, "request", 0))
    outlook = replay.outlook(today.day - 1)
    shared_by, shares = _usual_shares(history)

    def expected(sent: Counts) -> float:
        share = dilution(sent[None], today.routine_tests, replay.forecaster.learned_saturation)
        return float((sent * share * outlook.rate).sum())

    low, high = outlook.interval(replay.calibration.reach)
    columns = {"kits": shipment, "rate": outlook.rate, "rate_low": low, "rate_high": high}
    return Plan(
        table=pd.DataFrame({"county": labels(history.sites), **columns}),
        expected_positives=expected(shipment),
        expected_by_population=expected(limits.plan(shares)),
        shared_by=shared_by,
        left_over=kits - limits.kits,
        last_result=history.dates[-1].date() if len(history.dates) else None,
        caption=history.caption,
        notes=history.notes,
    )


class _Replay:
    """Takes the agent through the history in the order that a simulation would.

    Routine tests arrive as weekly totals, which evens out weekends and batch reports. Rates always
    come from a forecast agent, which plays alongside any other.
    """

    def __init__(self, history: History, agent: Agent, limits: Limits) -> None:
        days = len(history.dates)
        start = history.dates[0].date() if days else datetime.date.today()
        briefing = Briefing(
            history.sites, start, days + 1, routine_results=bool(history.tests.any())
        )
        rng = np.random.default_rng(0)
        self._history, self._limits = history, limits
        self._agents = [agent.fresh(briefing, rng)]
        if not isinstance(self._agents[0], ForecastAgent):
            self._agents.append(ForecastAgent().join(briefing, rng))
        self.forecaster: ForecastAgent = self._agents[-1]  # type: ignore[assignment]
        self.calibration = Calibration()
        self._published = np.nan_to_num(measured_rates(history.positives, history.tests))
        self._weekly = trailing_sum(history.tests), trailing_sum(history.positives)
        self._foreseen: Outlook | None = None
        for day in range(days):
            self.ask(self.morning(day))
            if history.kits[day].any():
                for player in self._agents:
                    player.consume_result(Result(day, *self._own(day)))
            if (days - 1 - day) % WEEK == 0:
                self._end_week(day)

    def morning(self, day: int, days: int = 1) -> Today:
        """Kits that last several days meet several days of routine tests."""
        volume, none = self._history.volume, np.zeros((1, len(self._history.sites)), np.int64)
        today = Today(day, self._limits, none, None if volume is None else days * volume[day])
        if day and self._agents[0].sees == Sees.PUBLIC_DATA:
            before = None if volume is None else volume[day - 1]
            today.public = PublicData(
                (Result(day - 1, *(w[day - 1, None] for w in self._weekly)),), before
            )
        return today

    def ask(self, today: Today) -> Any:
        requests = [ask(player, today) for player in self._agents]
        return requests[0]

    def outlook(self, last_day: int) -> Outlook:
        volume = self._history.volume
        weekly_tests = np.inf if volume is None else WEEK * volume[max(last_day, 0)]
        return Outlook.of(self.forecaster.predict(last_day + WEEK), weekly_tests)

    def _own(self, day: int) -> tuple[Counts, Counts]:
        return self._history.kits[day, None], self._history.kit_positives[day, None]

    def _end_week(self, day: int) -> None:
        tests, positives = (np.rint(sums[day]).astype(np.int64) for sums in self._weekly)
        positives = positives.clip(0, tests)
        if self._foreseen:
            self.calibration.add(self._foreseen, tests * 1.0, positives * 1.0)
        if tests.any():
            for player in self._agents:
                player.consume_routine(Result(day, tests[None], positives[None]))
        self._foreseen = self.outlook(day) if tests.any() else None


def _pending(pending: Pending, history: History, reading: Mapping[str, Any]) -> Counts:
    waiting = np.zeros((1, len(history.sites)), np.int64)
    if isinstance(pending, str | Path | pd.DataFrame):
        source = Path(pending) if isinstance(pending, str) else pending
        try:
            table = read_by_county(
                source, "kits", "pending", "tests", decimal=reading.get("decimal"), repeats=True
            ).dropna()
        except NoRows:
            return waiting
    else:
        table = pd.Series({} if pending is None else pending, dtype=float)
    require(table.between(0, MOST_KITS).all(), f"Pending kits must be from 0 to {MOST_KITS:,}.")
    if reading.get("counties"):
        directory = Directory(history.sites)
        table = table[[bool(directory.find(name)) for name in table.index]]
    with naming("pending"):
        np.add.at(waiting[0], match_counties(table.index, history.sites), table.to_numpy(int))
    return waiting


def _usual_shares(history: History) -> tuple[str, Floats]:
    people = np.array([site.population or 0 for site in history.sites], dtype=float)
    if people.all():
        return "by population", people
    if history.volume is not None:
        return "by routine tests", history.volume[-1]
    return "evenly", np.ones(len(people))
