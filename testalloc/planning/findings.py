"""What a plan or a backtest comes to, in the same words for the terminal, workbook and page."""

import datetime
import math
from typing import Any

from testalloc.planning.backtesting import Backtest
from testalloc.planning.plan import Plan
from testalloc.reporting import words
from testalloc.reporting.words import rough
from testalloc.results.curves import FURTHER_KITS

_NEGLIGIBLE = 0.005  # a difference that would be printed as 0%


def title(plan: Plan) -> str:
    """The kits of a plan and their days of use, which are taken to follow its last result.

    Args:
        plan: The plan.
    """
    period = words.count(plan.days, "day")
    if plan.last_result:
        first, last = (plan.last_result + datetime.timedelta(days=n) for n in (1, plan.days))
        period = words.period(first, last)
    return f"{words.count(plan.kits, 'kit')} for {period}"


def of_plan(plan: Plan) -> list[str]:
    """What a plan should find, then what else could have been done.

    Args:
        plan: The plan.
    """
    sentences = [_left_over(plan)]
    if plan.kits:
        parts = _expected, _false, _rails, _without_kits, _changes, _more
        sentences[:0] = [part(plan) for part in parts]
    return [sentence for sentence in sentences if sentence] or ["There are no kits to send."]


def _expected(plan: Plan) -> str:
    found, usual = plan.expected, plan.expected_by_population
    return (
        f"Expected true positives (modelled): {rough(found.low)} to {rough(found.high)}, most "
        f"likely about {rough(found.value)}. That is {_compared(found.value, usual)} if kits were "
        f"shared {plan.shared_by}."
    )


def _compared(value: float, base: float) -> str:
    """
    >>> _compared(128, 100), _compared(97, 100), _compared(100.2, 100)
    ('28% more than', '3% fewer than', 'the same as')
    """
    change = value / base - 1 if base else 0
    if abs(change) < _NEGLIGIBLE:
        return "the same as"
    return f"{abs(change):.0%} {'more' if change > 0 else 'fewer'} than"


def _false(plan: Plan) -> str:
    if not plan.false_positives:
        return ""
    share = plan.false_positives / (plan.false_positives + plan.expected_positives)
    return (
        f"Expect about {rough(plan.false_positives)} false positives as well: {share:.0%} of all "
        "that read positive."
    )


def _rails(plan: Plan) -> str:
    if not plan.has_guard_rails:
        return ""
    cost = 1 - plan.expected_afresh / plan.expected_unguarded if plan.expected_unguarded else 0
    price = "next to nothing" if cost < _NEGLIGIBLE else f"{cost:.0%} of the positives"
    if not plan.unguarded_without_kits:
        return f"The guard rails cost {price}."
    return (
        f"The guard rails cost {price}. Without them, nothing would go to "
        f"{plan.unguarded_without_kits:,} of the {len(plan.sites):,} {plan.place_noun}."
    )


def _without_kits(plan: Plan) -> str:
    none = int((plan.table["kits"] == 0).sum())
    return f"No kits go to {none:,} of the {len(plan.sites):,} {plan.place_noun}." if none else ""


def _changes(plan: Plan) -> str:
    if math.isnan(plan.churn):
        return ""
    moved = f"{plan.churn:.0%} of the kits change" if plan.churn else "No kit changes"
    sentence = f"{moved} place from the previous plan."
    if plan.expected_afresh <= (1 + _NEGLIGIBLE) * plan.expected_positives:
        return sentence
    gain = plan.expected_afresh / plan.expected_positives - 1
    return f"{sentence} The moves not made, each within the noise, might add {gain:.0%}."


def _more(plan: Plan) -> str:
    if plan.expected_of_further_kits <= 0:
        return "More kits would find no more, as your limits leave no room for them."
    more = plan.expected_of_further_kits
    # The same doubt about rates and saturation bears on these kits as on the plan's own.
    low, high = (
        more * end / plan.expected.value for end in (plan.expected.low, plan.expected.high)
    )
    return f"{FURTHER_KITS:,} more kits would find another {rough(low)} to {rough(high)} positives."


def _left_over(plan: Plan) -> str:
    if not plan.left_over:
        return ""
    return (
        f"Keep {words.count(plan.left_over, 'kit')} for the next shipment: they fill no box, or "
        "no place has the capacity to use them."
    )


def policy_titles(past: Backtest) -> dict[str, str]:
    """A backtest's policies in plain words.

    Args:
        past: The backtest.
    """
    return {
        "plan": "The plan",
        "usual": f"Shared {past.shared_by}",
        "cases": "Shared by last week's cases",
        "unguarded": "The plan, unguarded and made afresh",
        "foresight": "The best within the rails, with hindsight",
    }


def policy_rows(past: Backtest) -> tuple[list[str], list[list[str]]]:
    """The headings and the cells of a backtest's summary.

    Args:
        past: The backtest.
    """
    titles = policy_titles(past)
    headings = ["Policy", "True positives", "Gain", "90% interval", "Churn", "Places with none"]
    return headings, [
        [
            titles[row.policy],
            words.amount(row.positives),
            *(["", ""] if row.policy == "usual" else [words.percent(row.gain, 0), _interval(row)]),
            _whole(row.churn),
            _whole(row.without_kits),
        ]
        for row in past.summary.itertuples()
    ]


def backtest_title(past: Backtest) -> str:
    """The plans and the dates of a backtest.

    Args:
        past: The backtest.
    """
    dates = past.by_date.index
    plans = f"{words.count(len(dates), 'plan')} of {words.count(past.kits, 'kit')}"
    return f"{plans}, made {words.period(dates[0].date(), dates[-1].date())}"


def of_backtest(past: Backtest) -> list[str]:
    """Whether the plans would have helped, and how good their forecasts were.

    Args:
        past: The backtest.
    """
    plan, usual, cases = (
        past.summary.set_index("policy").loc[p] for p in ("plan", "usual", "cases")
    )
    interval = f" (90% interval {_interval(plan)})" if _interval(plan) else ""
    sentences = [
        f"True positives (modelled) would have been {_compared(plan.positives, usual.positives)} "
        f"if kits were shared {past.shared_by}{interval}, and "
        f"{_compared(plan.positives, cases.positives)} if they followed last week's cases."
    ]
    if not interval:
        sentences.append("These are too few plans for an interval, so the gain may be chance.")
    elif plan.gain_low <= 0 <= plan.gain_high:
        sentences.append("The interval includes no gain at all, so the difference may be chance.")
    if not math.isnan(plan.churn):
        sentences.append(f"From one plan to the next, {plan.churn:.0%} of the kits changed place.")
    if not math.isnan((forecast := past.forecast)["ratio"]):
        sentences.append(
            f"The forecast of next week's positivity was off by {100 * forecast['error']:.2f} "
            f"points on average, {forecast['ratio']:.2f} times the error of repeating last week's. "
            f"Its 90% intervals covered {forecast['coverage']:.0%} of what was then measured."
        )
    return sentences


def _whole(share: float) -> str:
    return "" if math.isnan(share) else f"{share:.0%}"


def _interval(row: Any) -> str:
    ends = [words.percent(end, 0) for end in (row.gain_low, row.gain_high)]
    return " to ".join(ends) if all(ends) else ""
