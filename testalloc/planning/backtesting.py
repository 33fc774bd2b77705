"""Would the plans have helped? Make each from the rows up to its date, and score it on the next."""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from testalloc.base.arrays import Counts
from testalloc.base.errors import require
from testalloc.datasets.load import Day, parse_day
from testalloc.model.allocation import best_allocation
from testalloc.model.world import USUAL_SATURATION, require_saturation
from testalloc.places.county import County, labels
from testalloc.planning import assumptions
from testalloc.planning.hindsight import Hindsight, forecast_errors, gain_interval
from testalloc.planning.history import History
from testalloc.planning.planner import Planner, split_settings
from testalloc.planning.records import Table
from testalloc.planning.sharing import Situation, churn
from testalloc.planning.yields import Yields

_FORECAST = ["rate", "rate_low", "rate_high", "rate_before", "rate_after"]
_FIRST_PLAN_AFTER = 28  # days of history, unless that is more than half of the table


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Past plans, scored on the tests that followed them. Positives are modelled.

    Args:
        summary: For each policy: positives, gain over the usual shares as a fraction, its 90%
            interval over weeks (gain_low, gain_high), churn, and without_kits, the share of places
            that got none. The policies are "plan", "usual", "cases", "unguarded" and "foresight",
            which is the most that any plan within the same guard rails could have found.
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
        **settings: The others of `recommend`. Stock, kits on the road, pending kits and the
            previous plan bear on the first plan only.

    >>> past = backtest("synthetic", 2000, state="Delaware", start="2020-07-05", end="2020-07-26")
    >>> past.summary["policy"].tolist(), int(past.plans["kits"].sum())
    (['plan', 'usual', 'cases', 'unguarded', 'foresight'], 8000)
    """
    require_saturation(saturation)
    of_planner, of_plan = split_settings(settings)
    planner = Planner(results, days=days, **of_planner)
    whole = planner.situation(**of_plan)
    history, facts = whole.knowledge.history, whole.facts
    dates = _plan_dates(history, days, parse_day(start, "start"), parse_day(end, "end"))
    hindsight = Hindsight(history, days, saturation, whole.yields.test)
    names, none = np.array(labels(history.sites)), np.zeros(len(history.sites), np.int64)

    rounds, found = [], []
    for day in dates:
        knowledge, known = planner.as_of(day)
        situation = Situation(knowledge, whole.shipping, facts.of_sites(known))
        truth = hindsight.yields(day, known)
        shipments = _shipments(situation, kits, truth)
        found.append({policy: truth.found(sent).sum() for policy, sent in shipments.items()})
        rates = (
            knowledge.outlook.rate,
            *knowledge.outlook.interval(),
            knowledge.history.recent_positivity,
            hindsight.next_weeks_positivity(day)[known],
        )
        columns = {"date": day, "county": names[known], **shipments}
        columns["tested"] = hindsight.totals(day, days)[0][known] > 0
        rounds.append(pd.DataFrame(columns | dict(zip(_FORECAST, rates, strict=True))))
        previous = none.copy()
        previous[known] = shipments["plan"]
        facts = replace(facts, stock=none, on_the_road=none, pending=none, previous=previous)
        if progress:
            progress(len(rounds), len(dates))

    rows, by_date = pd.concat(rounds, ignore_index=True), pd.DataFrame(found, dates.rename("date"))
    return Backtest(
        summary=pd.DataFrame([_summary(policy, rows, by_date, days) for policy in by_date]),
        plans=rows[["date", "county", "plan", *_FORECAST]].rename(columns={"plan": "kits"}),
        by_date=by_date,
        forecast=forecast_errors(rows),
        sites=history.sites,
        kits=kits,
        days=days,
        shared_by=assumptions.shared_by(whole),
        place_noun=history.place_noun,
        caption=history.caption,
        doubts=(*_on_untested(rows), *facts.doubts, *history.doubts),
        assumptions=(*assumptions.of_rules(whole), hindsight.method, assumptions.of_test(whole)),
    )


def _plan_dates(
    history: History, days: int, start: pd.Timestamp | None, end: pd.Timestamp | None
) -> pd.DatetimeIndex:
    dates = history.routine_dates
    require(len(dates), "A backtest needs routine results to score the plans on.")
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


def _shipments(situation: Situation, kits: int, truth: Yields) -> dict[str, Counts]:
    """What each policy would send. Only foresight is shown the truth."""
    plan, cases = situation.share(kits), situation.knowledge.history.cases
    own_limits, rails = plan.bounds.own_limits, plan.bounds.rounded_out
    best = best_allocation(truth.rate, truth.routine_tests, truth.saturation, rails)
    return {
        "plan": plan.kits,
        "usual": own_limits.plan(situation.usual),
        "cases": own_limits.plan(cases if cases.any() else situation.usual),
        "unguarded": situation.unguarded().share(kits).kits,
        "foresight": rails.plan(best),
    }


def _summary(policy: str, rows: pd.DataFrame, found: pd.DataFrame, days: int) -> dict[str, Any]:
    gain = gain_interval(found[policy].to_numpy(), found["usual"].to_numpy(), days)
    kits = rows.pivot(index="date", columns="county", values=policy).fillna(0).to_numpy()
    return {
        "policy": policy,
        "positives": found[policy].sum(),
        **dict(zip(("gain", "gain_low", "gain_high"), astuple(gain), strict=True)),
        "churn": pd.Series([churn(*pair) for pair in pairwise(kits)], dtype=float).mean(),
        "without_kits": (rows[policy] == 0).mean(),
    }


def _on_untested(rows: pd.DataFrame) -> list[str]:
    if not (unscored := rows["plan"][~rows["tested"]].sum()):
        return []
    return [
        f"{unscored:,} of the plans' {rows['plan'].sum():,} kits went to places that then "
        "reported no tests. Under every policy, such kits count as finding nothing."
    ]
