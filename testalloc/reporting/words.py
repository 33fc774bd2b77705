"""Numbers and findings as text, the same in the terminal and on the page."""

import datetime
import math
import re
from collections.abc import Iterable, Sequence

from testalloc.reporting import glossary, standings
from testalloc.results import Case, Results
from testalloc.results.case import OWN_RESULTS

INTERVALS = "Intervals are 95% and cover simulation error only."
_MOST_CHANGE = 10


def decimals(values: Iterable[float]) -> int:
    """Enough to show the largest of these values to three digits or more."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    return min(max(2 - math.floor(math.log10(largest)), 0), 6) if largest > 1e-9 else 0


def number(value: float, places: int = 0, signed: bool = False) -> str:
    """
    >>> number(-1234.56, 1), number(-0.001), number(3, signed=True), number(math.nan)
    ('-1,234.6', '0', '+3', '')
    """
    return f"{value:{'+' if signed else ''}z,.{places}f}" if math.isfinite(value) else ""


def amount(value: float) -> str:
    """A count or a mean of counts, with a decimal only where it is small.

    >>> amount(1234.5), amount(2.46), amount(3)
    ('1,234', '2.5', '3')
    """
    return number(value, int(abs(value) < 10)).removesuffix(".0")


def exact(value: float) -> str:
    """A setting or a round number in full.

    >>> exact(20000), exact(0.1 + 0.2)
    ('20,000', '0.3')
    """
    return f"{value:z,.12g}"


def share(value: float) -> str:
    """A fraction as a percentage, to a tenth of a point.

    >>> share(0.0512), share(0.2), share(math.nan)
    ('5.1%', '20%', '')
    """
    return f"{value:z.1%}".replace(".0%", "%") if math.isfinite(value) else ""


def span(low: float, high: float, places: int = 0, signed: bool = False) -> str:
    ends = [number(end, places, signed) for end in (low, high)]
    return " to ".join(ends) if all(ends) else ""


def plus_minus(reach: float, places: int = 0) -> str:
    """Empty for an error that is unknown, or too small to show."""
    text = number(reach, places)
    return f" ± {text}" if text.strip("0.") else ""


def percent(share: float) -> str:
    """Empty for a change so large that its base must be next to nothing."""
    return f"{share:+z.1%}" if abs(share) < _MOST_CHANGE else ""


def joined(names: Sequence[str]) -> str:
    """
    >>> joined(["a", "b", "c"])
    'a, b and c'
    """
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def marked(case: Case, agent: str) -> str:
    """An agent's label, saying so if it sees more than the others."""
    return agent if case.sees[agent] == OWN_RESULTS else f"{agent} [sees {case.sees[agent]}]"


def settings(case: Case) -> str:
    return ", ".join(f"{key} = {value}" for key, value in case.settings.items())


def count(amount: int, one: str, many: str = "") -> str:
    """
    >>> count(1, "kit"), count(3142, "county", "counties")
    ('1 kit', '3,142 counties')
    """
    return f"{amount:,} {one if amount == 1 else many or one + 's'}"


def setting(case: Case) -> str:
    """Counties, dates, supply and replications, in a line."""
    low, high = case.supply.min(), case.supply.max()
    kits = count(low, "kit") if low == high else f"{span(low, high)} kits"
    places = count(len(case.counties), "county", "counties")
    return f"{places}, {dates(case)}, {kits} a day, {count(case.replications, 'replication')}"


def dates(case: Case) -> str:
    return period(*case.dates[[0, -1]].date)


def period(first: datetime.date, last: datetime.date) -> str:
    return str(first) if first == last else f"{first} to {last}"


def direction(case: Case, score: str) -> str:
    info = case.scores[score]
    way = f"{'higher' if info.higher_is_better else 'lower'} is better"
    return way if info.unit == score else f"{info.unit}; {way}"


def intervals(case: Case) -> str:
    alone = "There are no intervals: with one replication, any difference may be chance."
    return INTERVALS if case.replications > 1 else alone


def ties(results: Results) -> str:
    if results.cases[0].replications == 1:
        return (
            f"Agents within {results.margin * 100:g}% tie; one replication cannot rule out chance."
        )
    return (
        f"Agents within {results.margin * 100:g}% of each other, or within simulation error, tie."
    )


def finding(results: Results, case: Case, score: str) -> str:
    """Who did best under a score and by how much, with ties called ties."""
    best = standings.best(results, case, score)
    sentence = _lead(results, case, score, best)
    if rest := standings.best_unaided(results, case, score):
        sentence += (
            f" Among agents that see only their own results, {_lead(results, case, score, rest)}"
        )
    return f"For {glossary.score(results, score).goal}, {sentence}"


def _lead(results: Results, case: Case, score: str, best: Sequence[str]) -> str:
    means = dict(zip(case.agents, case.values(score).mean(axis=1), strict=True))
    mean, base = means[best[0]], means.get(results.baseline, 0)
    value, unit = number(mean, decimals(means.values())), case.scores[score].unit
    amount = f"{value} ({unit})" if re.search(" (of|in) ", unit) else f"{value} {unit}"
    if ends := standings.model_range(case, score, best[0]):
        amount += f" ({span(*ends, decimals(ends))} under other assumptions)"
    if results.baseline not in best and 0 < abs(mean - base) < _MOST_CHANGE * abs(base):
        way = "more" if mean > base else "less"
        share = abs(mean - base) / abs(base)
        places = 1 if round(share, 2) in (0, 1) else 0  # "0% more" and "100% less" would mislead
        amount += f", {share:.{places}%} {way} than {glossary.baseline(results)}"
    if len(case.contenders) == 1:
        return f"{marked(case, best[0])} scored {amount}. It had no rival."
    if len(best) == 1:
        return f"{marked(case, best[0])} did best, with {amount}."
    if len(best) == len(case.agents):
        return f"all the agents tied, at about {amount}."
    return f"{joined([marked(case, agent) for agent in best])} tied for best, at about {amount}."


def sweep_finding(results: Results, score: str) -> str:
    """Whether one agent led throughout a sweep, and if none did, who led most often."""
    cases = standings.cases_with(results, score)
    top, led = standings.most_wins(results, score)
    wins = sum(top[0] in best for best in led)
    shown = labels(results)
    names, total = joined([shown[agent] for agent in top]), count(len(cases), case_noun(results))
    did = "did best" if all(len(b) == 1 for b in led if {*b} & {*top}) else "did best or tied"
    if all(map(standings.all_tie, cases, led)):
        sentence = f"all the agents tied in each of {total}."
    elif wins == len(cases):
        sentence = f"{names} {'tied for best' if top[1:] else did} in each of {total}."
    else:
        often = f"{'each ' * (len(top) > 1)}{did} in {wins:,} of {total}"
        sentence = f"no agent always won: {names} {often}."
    return f"For {glossary.score(results, score).goal}, {sentence}"


def headline(results: Results, score: str) -> str:
    """The finding of a single run or of a sweep."""
    if len(results.cases) > 1:
        return sweep_finding(results, score)
    return finding(results, results.case, score)


def trade_off(results: Results, other: str) -> str:
    """Whether the first score and another pull different ways."""
    case, first = results.case, results.scores[0]
    both = [
        a for a in standings.best(results, case, first) if a in standings.best(results, case, other)
    ]
    if both:
        names = joined([marked(case, agent) for agent in both])
        return f"On both {first} and {other}, no rival clearly beats {names}."
    names = joined([marked(case, agent) for agent in standings.frontier(case, first, other)])
    return f"No agent is best at both {first} and {other}. The choice is between {names}."


def case_noun(results: Results) -> str:
    """Not "case", which a health official reads as an infected person."""
    return "date window" if results.swept == ["window"] else "setting"


def labels(results: Results) -> dict[str, str]:
    """Every agent's marked label."""
    return {agent: marked(case, agent) for case in results.cases for agent in case.agents}
