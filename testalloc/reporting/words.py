"""Numbers, names and settings as text, the same in the terminal, in figures and on pages."""

import datetime
import math
import re
from collections.abc import Iterable, Sequence

from testalloc.model.today import Sees
from testalloc.results import Case, Results
from testalloc.results.about import AgentInfo

INTERVALS = "Intervals are 95% and cover simulation error only."
_MOST_CHANGE = 10  # times the base; a larger change says only that the base is next to nothing
_MOST_DECIMALS = 6
_ROUNDING = 1e-9  # anything smaller is an error of floating point


def decimals(values: Iterable[float]) -> int:
    """Enough decimal places to show the largest of some values to three digits or more.

    Args:
        values: Numbers that will be shown together.
    """
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    if largest <= _ROUNDING:
        return 0
    return min(max(2 - math.floor(math.log10(largest)), 0), _MOST_DECIMALS)


def supported(value: float, low: float, high: float) -> int:
    """The decimal places that a range supports: down to the second digit of its width.

    Args:
        value: The estimate.
        low: The range's lower end.
        high: Its upper end.

    >>> number(177_930, supported(177_930, 104_000, 251_000))
    '180,000'
    """
    most = decimals([value, low, high])
    return min(1 - math.floor(math.log10(high - low)), most) if high - low > _ROUNDING else most


def number(value: float, places: int = 0, signed: bool = False) -> str:
    """A number with commas between its thousands; empty if it is unknown.

    Args:
        value: The number.
        places: Decimal places; -1 rounds to tens, -2 to hundreds.
        signed: Whether a positive number gets a plus sign.

    >>> number(-1234.56, 1), number(-0.001), number(3, signed=True), number(math.nan)
    ('-1,234.6', '0', '+3', '')
    """
    form = f"{'+' if signed else ''}z,.{max(places, 0)}f"
    return format(round(float(value), places), form) if math.isfinite(value) else ""


def amount(value: float) -> str:
    """A count or a mean of counts, with a decimal only where it is small.

    >>> amount(1234.5), amount(2.46), amount(3)
    ('1,234', '2.5', '3')
    """
    return number(value, int(abs(value) < 10)).removesuffix(".0")


def rough(value: float) -> str:
    """Two digits of an estimate that has no range of its own; empty if it is unknown.

    >>> rough(4412), rough(0.04412), rough(math.inf)
    ('4,400', '0.044', '')
    """
    return number(value, supported(value, 0, abs(value))) if math.isfinite(value) else ""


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


def chance(value: float) -> str:
    """A chance to the nearest 5%, and never certain, as it comes from a few dozen draws.

    >>> chance(0.68), chance(1), chance(0), chance(math.nan)
    ('70%', '>95%', '<5%', '')
    """
    if math.isnan(value):
        return ""
    return ">95%" if value > 0.95 else "<5%" if value < 0.05 else f"{5 * round(20 * value)}%"


def span(low: float, high: float, places: int = 0) -> str:
    """Two numbers as "1 to 2"; empty if either is unknown. The rest is as in `number`."""
    ends = [number(end, places) for end in (low, high)]
    return " to ".join(ends) if all(ends) else ""


def plus_minus(reach: float, places: int = 0) -> str:
    """An error as " ± 2"; empty if it is unknown, or too small to show."""
    text = number(reach, places)
    return f" ± {text}" if text.strip("0.") else ""


def percent(change: float, places: int = 1) -> str:
    """A change as a signed percentage; empty if its base must be next to nothing.

    Args:
        change: A fraction of the base.
        places: As in `number`.

    >>> percent(0.708), percent(-0.2, 0), percent(500)
    ('+70.8%', '-20%', '')
    """
    return f"{number(100 * change, places, signed=True)}%" if abs(change) < _MOST_CHANGE else ""


def ordinal(place: int) -> str:
    """A rank as it is said.

    >>> [ordinal(place) for place in (2, 11, 23)]
    ['2nd', '11th', '23rd']
    """
    ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if place // 10 % 10 == 1 else place % 10, "th")
    return f"{place}{ending}"


def joined(names: Sequence[str]) -> str:
    """A list as it is said.

    >>> joined(["a", "b", "c"])
    'a, b and c'
    """
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def count(amount: int, one: str, many: str = "") -> str:
    """A number with its noun.

    Args:
        amount: How many.
        one: The noun.
        many: Its plural, if that is not the noun and an s.

    >>> count(1, "kit"), count(3142, "county", "counties")
    ('1 kit', '3,142 counties')
    """
    return f"{amount:,} {one if amount == 1 else many or one + 's'}"


def capital(text: str) -> str:
    """The text with its first letter a capital, and the others as they were."""
    return text[:1].upper() + text[1:]


def with_place_noun(case: Case, text: str) -> str:
    """Our own text about counties, reworded for a case whose places are states or clinics."""
    known = case.provenance
    one = known.place_noun_singular
    article = "an" if one[:1] in "aeio" else "a"
    nouns = {"county": one, "counties": known.place_noun, "a county": f"{article} {one}"}
    nouns |= {capital(ours): capital(theirs) for ours, theirs in nouns.items()}
    return re.sub(rf"\b({'|'.join(nouns)})\b", lambda found: nouns[found[0]], text)


def marked(case: Case, agent: str) -> str:
    """An agent's label, saying so if it sees more than its own results."""
    sees = case.sees[agent]
    return agent if sees == Sees.OWN_RESULTS else f"{agent} [sees {sees}]"


def title(case: Case, agent: str) -> str:
    """An agent's name in plain words, with the settings in its label; or the user's own label.

    Args:
        case: Where it played.
        agent: Its label.
    """
    about = case.about.get(agent, AgentInfo(agent))
    name, bracket, settings = agent.partition("(")
    if name != about.name or not about.title:
        return agent
    return with_place_noun(case, about.title) + f" ({settings}" * bool(bracket)


def description(case: Case, agent: str) -> str:
    """What an agent does, in plain words. The arguments are as in `title`."""
    return with_place_noun(case, case.about.get(agent, AgentInfo(agent)).description)


def score_title(case: Case, score: str) -> str:
    """A score's name in plain words, with its label if that says more.

    Args:
        case: Where it was used.
        score: Its label.
    """
    info = case.scores[score]
    return _labelled(with_place_noun(case, info.title), score, info.name)


def goal(case: Case, score: str) -> str:
    """What a score rewards, as words that follow "for". The arguments are as in `score_title`."""
    info = case.scores[score]
    text = with_place_noun(case, info.goal)
    return _labelled(text, score, info.name) if text else f"the score {score}"


def _labelled(text: str, label: str, name: str) -> str:
    if not text or text == label:
        return label
    return text if label == name else f"{text} ({label.removeprefix(f'{name}(').removesuffix(')')})"


def settings(case: Case) -> str:
    """A case's swept keys and their values, as a scenario gives them."""
    return ", ".join(f"{key} = {value}" for key, value in case.settings.items())


def key_name(key: str) -> str:
    """A scenario's key as words.

    >>> key_name("world.result_delay")
    'result delay'
    """
    return key.rpartition(".")[2].replace("_", " ")


def case_name(case: Case) -> str:
    """A case of a sweep in words, such as "kits per day 5,000, saturation 0.5"."""
    parts = [
        value
        if key == "window"
        else f"{key_name(key)} {exact(value) if type(value) in (int, float) else value}"
        for key, value in case.settings.items()
    ]
    return ", ".join(parts)


def case_noun(results: Results) -> str:
    """What a sweep's cases are called. Not "case", which an official reads as a sick person."""
    return "date window" if results.swept == ["window"] else "setting"


def setting(case: Case) -> str:
    """A case's places, dates and supply, in a line."""
    known = case.provenance
    places = count(len(case.counties), known.place_noun_singular, known.place_noun)
    return f"{places}, {dates(case)}, {count(int(case.supply.sum()), 'kit')} in all"


def dates(case: Case) -> str:
    """A case's first and last days."""
    return period(*case.dates[[0, -1]].date)


def period(first: datetime.date, last: datetime.date) -> str:
    """A span of days, or the one day."""
    return str(first) if first == last else f"{first} to {last}"


def direction(case: Case, score: str) -> str:
    """Which way a score is better, after its unit if its name does not give that."""
    info = case.scores[score]
    way = f"{'higher' if info.higher_is_better else 'lower'} is better"
    named = f"{score} {info.title}".lower()
    implied = all(word in named for word in info.unit.lower().split())
    return way if implied else f"{info.unit}; {way}"


def intervals(case: Case) -> str:
    """What a case's intervals cover, or why it has none."""
    alone = "There are no intervals: with one replication, any difference may be chance."
    return INTERVALS if case.replications > 1 else alone


def ties(results: Results) -> str:
    """The rule of `comparison.places`, in words."""
    if all(case.replications == 1 for case in results.cases):
        return "Without intervals, no policy is ranked above another."
    return (
        f"A rank is shared from its leader down to the last policy that is within "
        f"{results.margin * 100:g}% of it, or within simulation error."
    )
