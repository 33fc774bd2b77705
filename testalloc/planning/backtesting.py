"""Would the plans have helped? Make each from the rows up to its date, and score it on the next."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from testalloc.agents.base import Agent
from testalloc.base.arrays import Counts, Floats
from testalloc.base.errors import require
from testalloc.datasets.load import Day, parse_day
from testalloc.model.shipping import Shipping
from testalloc.model.world import USUAL_SATURATION, require_saturation
from testalloc.places.county import County, labels
from testalloc.planning import assumptions
from testalloc.planning.hindsight import Hindsight, forecast_errors, gain_interval
from testalloc.planning.history import History
from testalloc.planning.learning import Learning
from testalloc.planning.planner import (
    BY_SITE,
    checked_learning,
    checked_shipping,
    kits_by_site,
    mean_of_one,
)
from testalloc.planning.records import Records, Table
from testalloc.planning.sharing import Situation, churn
from testalloc.planning.site_facts import BySite, SiteFacts, SiteReader

POLICIES = ("plan", "usual", "cases", "unguarded")

_FIRST_PLAN_AFTER = 28  # days of history, unless that is more than half of the table


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Past plans, scored on the tests that followed them. Positives are modelled.

    Args:
        summary: For each policy: positives, gain over the usual shares as a fraction, its 90%
            interval over weeks (gain_low, gain_high), churn, and without_kits, the share of places
            that got none. The policies are "plan", "usual", "cases" and "unguarded".
        plans: date, county, kits; the forecast (rate, rate_low, rate_high); and the positivity
            measured in the weeks before and after (rate_before, rate_after).
        by_date: The positives of each policy's shipment, by the date of the plan.
        forecast: error and naive_error, the mean errors in next week's positivity of the forecast
            and of repeating last week's; their ratio; and the coverage of the 90% intervals.
        sites: The places.
        kits: The supply for each shipment.
        days: The days between plans.
        shared_by: What the usual shares go by, such as "by population".
        place_noun: What the sites are, in the plural.
        caption: The data's credit, and what was modelled.
        doubts: What a reader should know about the data.
        assumptions: What the plans and their scores rest on.
    """

    summary: pd.DataFrame
    plans: pd.DataFrame
    by_date: pd.DataFrame
    forecast: dict[str, float]
    sites: tuple[County, ...]
    kits: int
    days: int
    shared_by: str
    place_noun: str
    caption: str
    doubts: tuple[str, ...]
    assumptions: tuple[str, ...]

    def __repr__(self) -> str:
        return f"{self.summary.to_string(index=False)}\n{self.caption}"


def backtest(
    results: Table,
    kits: int,
    *,
    days: int = 7,
    start: Day | None = None,
    end: Day | None = None,
    saturation: float = USUAL_SATURATION,
    progress: Callable[[int, int], None] | None = None,
    agent: Agent | None = None,
    routine: Table | None = None,
    weights: BySite = None,
    sensitivity: float = 1.0,
    specificity: float = 1.0,
    sites: Sequence[str] = (),
    shipping: Shipping | None = None,
    **settings: Any,
) -> Backtest:
    """Make the plans that `recommend` would have made, each given the one before, and score them.

    A plan is dated by the last day of results that it saw, and its kits are used in the `days`
    after that.

    Args:
        results: Routine tests and positives by date and site.
        kits: Each shipment.
        days: The days between plans.
        start: The date of the first plan; by default four weeks into the table.
        end: No plan is made after this date.
        saturation: Scores the plans. It does not change them.
        progress: Called with the plans made and the plans in all.
        agent, routine, weights, sensitivity, specificity, sites: As for `Planner`.
        shipping: As for `Planner.plan`.
        **settings: The other arguments of `Planner.plan`, and those of `load_data`. Stock, kits on
            the road, pending kits and the previous plan bear on the first plan only.

    >>> past = backtest("synthetic", 2000, state="Delaware", start="2020-07-05", end="2020-07-26")
    >>> past.summary["policy"].tolist(), int(past.plans["kits"].sum())
    (['plan', 'usual', 'cases', 'unguarded'], 8000)
    """
    require_saturation(saturation)
    learning = checked_learning(agent, days, sensitivity, specificity)
    shipping = checked_shipping(shipping)
    by_site = {key: kits_by_site(settings.pop(key)) for key in BY_SITE if key in settings}
    records = Records.read(results, routine, sites, settings)
    require(records.routine, "A backtest needs routine results to score the plans on.")
    whole = History.of(records)
    dates = _plan_dates(records, days, parse_day(start, "start"), parse_day(end, "end"))
    reader = SiteReader(whole.sites, settings)
    past = _Past(records, whole.sites, learning, shipping, reader.weights(weights))

    rounds = []
    for made in past.rounds(dates, kits, reader.facts(shipping, **by_site)):
        rounds.append(made)
        if progress:
            progress(len(rounds), len(dates))
    last = past.situation
    hindsight = Hindsight(whole, days, saturation, last.yields.test)
    shipped = np.array([made.kits for made in rounds])  # (plans, policies, sites)
    found = np.array([hindsight.found(*each) for each in zip(dates, shipped, strict=True)])
    plans = pd.concat(
        [_rows(day, made, hindsight) for day, made in zip(dates, rounds, strict=True)],
        ignore_index=True,
    )
    return Backtest(
        summary=_summary(shipped, found, np.array([made.known for made in rounds]), days),
        plans=plans,
        by_date=pd.DataFrame(found, dates.rename("date"), list(POLICIES)),
        forecast=forecast_errors(plans),
        sites=whole.sites,
        kits=kits,
        days=days,
        shared_by=assumptions.shared_by(last),
        place_noun=whole.place_noun,
        caption=whole.caption,
        doubts=(*hindsight.doubts(dates, shipped[:, 0]), *reader.doubts, *whole.doubts),
        assumptions=(
            *assumptions.of_rules(last),
            hindsight.method,
            assumptions.of_test(last),
            *reader.assumptions,
        ),
    )


@dataclass(frozen=True, eq=False)
class _Round:
    """One date's shipments and forecast, over all the sites of the whole table."""

    known: np.ndarray  # whether each site was in the table by then
    kits: Counts  # shaped (policies, sites)
    rates: Floats  # the forecast, the ends of its interval, and last week's positivity


@dataclass(eq=False)
class _Past:
    """Makes plans as of one date after another, in one pass through the history."""

    records: Records
    sites: tuple[County, ...]
    learning: Learning
    shipping: Shipping
    weights: Floats | None

    def rounds(self, dates: pd.DatetimeIndex, kits: int, facts: SiteFacts) -> Iterator[_Round]:
        position = {(site.name, site.state, site.fips): n for n, site in enumerate(self.sites)}
        none = np.zeros(len(self.sites), np.int64)
        for day in dates:
            history = History.of(self.records.as_of(day))
            known = [position[site.name, site.state, site.fips] for site in history.sites]
            weights = None if self.weights is None else self.weights[known]
            knowledge = self.learning.after(history, mean_of_one(weights))
            now = facts.of_sites(known)
            self.situation = Situation(knowledge, now.limit(self.shipping, history.sites), now)
            made = self._round(kits, known)
            yield made
            facts = replace(
                facts, stock=none, on_the_road=none, pending=none, previous=made.kits[0]
            )

    def _round(self, kits: int, known: list[int]) -> _Round:
        situation = self.situation
        history, outlook = situation.knowledge.history, situation.knowledge.outlook
        plan = situation.share(kits)
        limits = plan.bounds.own_limits
        shipments = np.zeros((len(POLICIES), len(self.sites)), np.int64)
        shipments[:, known] = [
            plan.kits,
            limits.plan(situation.usual),
            limits.plan(history.cases if history.cases.any() else situation.usual),
            situation.unguarded().share(kits).kits,
        ]
        rates = np.full((4, len(self.sites)), np.nan)
        rates[:, known] = [outlook.rate, *outlook.interval(), history.recent_positivity]
        return _Round(np.isin(range(len(self.sites)), known), shipments, rates)


def _plan_dates(
    records: Records, days: int, start: pd.Timestamp | None, end: pd.Timestamp | None
) -> pd.DatetimeIndex:
    dates = records.panels[0].dates
    require(
        len(dates) > days,
        f"The table has {len(dates)} days of results, too few to score a plan that lasts {days}.",
    )
    first, last = dates[0], dates[-1 - days]
    start = start or dates[min(_FIRST_PLAN_AFTER, (len(dates) - days + 1) // 2) - 1]
    span = f"{first.date()} to {last.date()}, which leaves {days} days to score the last"
    require(first <= start <= last, f"start is {start.date()}, but plans can be dated {span}.")
    require(not end or start <= end, f"end is before the first plan, of {start.date()}.")
    return pd.date_range(start, min(end or last, last), freq=f"{days}D")


def _rows(day: pd.Timestamp, made: _Round, hindsight: Hindsight) -> pd.DataFrame:
    forecast = dict(zip(("rate", "rate_low", "rate_high", "rate_before"), made.rates, strict=True))
    columns = {"date": day, "county": labels(hindsight.history.sites), "kits": made.kits[0]}
    after = hindsight.next_weeks_positivity(day)
    return pd.DataFrame(columns | forecast | {"rate_after": after})[made.known]


def _summary(shipped: Counts, found: Floats, known: np.ndarray, days: int) -> pd.DataFrame:
    usual = found[:, POLICIES.index("usual")]
    rows = []
    for n, policy in enumerate(POLICIES):
        gain, kits = gain_interval(found[:, n], usual, days), shipped[:, n]
        churns = pd.Series([churn(*pair) for pair in pairwise(kits)], dtype=float)
        without = (kits[known] == 0).mean()
        rows.append((policy, found[:, n].sum(), *astuple(gain), churns.mean(), without))
    columns = ["policy", "positives", "gain", "gain_low", "gain_high", "churn", "without_kits"]
    return pd.DataFrame(rows, columns=columns)
