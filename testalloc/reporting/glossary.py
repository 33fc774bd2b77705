"""What a run's assumptions and further figures mean, for readers who have met none of them.

Agents and scores describe themselves: see `case.about` and `case.scores`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from testalloc.base.errors import listing
from testalloc.reporting import words
from testalloc.results import Case, Results

_MOST_VALUES = 8  # of one assumption across a sweep

_ASSUMPTIONS = {
    "result_delay": "Days that results take to come back",
    "saturation": "How fast positivity falls as a county is tested more (0 is not at all)",
    "sensitivity": "Share of infected people who test positive",
    "specificity": "Share of uninfected people who test negative",
    "public_data_lag": "Days by which published figures are out of date",
    "box_size": "Kits in a box",
    "minimum": "Fewest kits that a county gets in a shipment",
    "maximum": "Most kits that a county gets in a shipment",
    "population_share": "Part of its usual share that each county is guaranteed",
    "share_cap": "Most that a county gets, as a multiple of its usual share",
    "every": "Days from one shipment to the next",
    "transit": "Days that a shipment is on the road",
    "uptake": "Share of delivered kits that are ever used",
    "reported": "Share of results that are reported back",
    "capacity": "Most kits that a county can use in a day",
    "shelf_life": "Days after delivery that a kit expires",
    "weights": "How much a case found in each county counts",
    "isolation": "Share of a found case's onward spread that isolation stops",
    "ascertainment": "Share of infections that routine testing finds",
    "relaxation": "Share of each gain that is lost as people relax",
    "generation_days": "Days from one infection to those that it causes",
    "seed": "Seed of the random numbers",
}
# A further figure's heading and meaning.
_DETAILS = {
    "false_alarms": (
        "false alarms",
        "times that a county's results put it above the alert level when it was not",
    ),
    "false_positives": ("false positives", "positive results for people who were not infected"),
    "left_in_stock": ("left in stock", "kits delivered but still unused on the last day"),
    "share_at_cap": (
        "kits at a cap",
        "the share of kits sent where they took every test that was really run that day",
    ),
    "kits_unused": ("kits unused", "kits for which there were no more real tests to replay"),
}


def assumption(case: Case, key: str) -> str:
    """What an assumption is.

    Args:
        case: The case that makes it.
        key: Its key in a scenario.
    """
    return words.with_place_noun(case, _ASSUMPTIONS.get(key, words.capital(words.key_name(key))))


def uncertain(case: Case, key: str) -> str:
    """An uncertain assumption with its range and meaning. The arguments are as in `assumption`."""
    meaning = assumption(case, key)
    meaning = meaning[0].lower() + meaning[1:]
    return f"{words.key_name(key)}, tried from {_setting(case, key)}: {meaning}"


def assumptions(results: Results) -> dict[str, str]:
    """Each assumption's value or range, by key; or its values, where a sweep varies it."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for case in results.cases:
        for key in case.assumptions | case.uncertainty:
            values[key][_setting(case, key)] = None
    return {key: listing(seen, _MOST_VALUES) for key, seen in values.items()}


def detail(case: Case, name: str) -> tuple[str, str]:
    """The heading of a further figure that comes with a score, and its meaning if that is known.

    Args:
        case: The case that has it.
        name: Its key in the score's `details`.
    """
    heading, meaning = _DETAILS.get(name, (words.key_name(name), ""))
    return heading, words.with_place_noun(case, meaning)


def reading(results: Results) -> str:
    """What a run's ranges cover and leave out, and how its ranks are decided."""
    case = results.cases[0]
    ties = words.ties(results) + " Shared ranks are marked =." * (case.replications > 1)
    if not case.draws:
        return f"{words.intervals(case)} {ties}"
    keys = words.joined([words.key_name(key) for key in case.uncertainty])
    return (
        f"Ranges are 90% and cover our uncertainty about {keys}, but not errors in the data. "
        "Policies are compared under the same assumptions, so a lead can be clear even where "
        f"ranges overlap or rounded figures read the same. {ties}"
    )


def programme(case: Case) -> list[str]:
    """How a case's kits are delivered, shared and used, and what they find, a sentence a step."""
    steps = [*_deliveries(case), *_guard_rails(case), *_stock(case), *_results(case)]
    return [words.with_place_noun(case, step) for step in steps]


def saturates(case: Case) -> bool:
    """Whether kits are positive less often than routine tests are, as they widen testing."""
    return _is_set(case, "saturation", 0)


def _deliveries(case: Case) -> Iterator[str]:
    every, transit = case.assumptions.get("every", 1), case.assumptions.get("transit", 0)
    # The first shipment holds only what has reached the depot by then, so it is left out.
    loads = [
        case.supply[day - every + 1 : day + 1].sum()
        for day in range(every * (every > 1), len(case.supply), every)
    ]
    low, high = min(loads or case.supply[:1]), max(loads or case.supply[:1])
    kits = words.count(int(low), "kit") if low == high else f"{words.span(low, high)} kits"
    when = {1: "day", 7: "week"}.get(every, f"{every} days")
    box = case.assumptions.get("box_size", 1)
    text = f"Every {when}, the policy shares out {kits}" + f" in boxes of {box:,}" * (box > 1)
    yield text + f", which take {words.count(transit, 'day')} to arrive" * bool(transit) + "."
    if case.assumptions.get("weights"):
        yield "Counties are weighted, so a case found counts for more in some than in others."


def _guard_rails(case: Case) -> Iterator[str]:
    given, limits = case.assumptions, []
    if part := given.get("population_share"):
        limits.append(f"at least {words.share(part)} of its usual share")
    if cap := given.get("share_cap"):
        limits.append(f"at most {words.exact(cap)} times its usual share")
    basis = "population" if all(county.population for county in case.counties) else "routine tests"
    usual = f" The usual share is by {basis}." * bool(limits)
    for key, bound in {"minimum": "at least", "maximum": "at most"}.items():
        if kits := given.get(key):
            own = f"{bound} its own {key}"
            limits.append(own if isinstance(kits, Mapping) else f"{bound} {_value(kits)} kits")
    if limits:
        yield f"In each shipment, a county gets {words.joined(limits)}.{usual}"


def _stock(case: Case) -> Iterator[str]:
    if case.assumptions.get("every", 1) > 1:
        yield "A county uses its kits evenly until its next delivery."
    if _is_set(case, "capacity", None):
        most = case.assumptions.get("capacity")
        limit = "its own limit of" if isinstance(most, Mapping) else _setting(case, "capacity")
        yield f"A county can use at most {limit} kits a day, and keeps the rest in stock."
    if _is_set(case, "shelf_life", None):
        yield f"Kits expire {_setting(case, 'shelf_life')} days after they arrive."
    if _is_set(case, "uptake", 1):
        yield f"Of the kits delivered, {_shares(case, 'uptake')} are used; the rest are wasted."


def _results(case: Case) -> Iterator[str]:
    if any("share_at_cap" in tally.details for tally in case.tallies.values()):
        yield (
            "Each kit replays one of that day's real tests in its county, chosen at random. So a "
            "county can take no more kits than it really ran tests."
        )
    if saturates(case):
        yield (
            "Wider testing reaches people who are less likely to be infected. So a county's first "
            f"kit is {_shares(case, 'saturation', of_rest=True)} as likely to be positive as its "
            "routine tests are, and each further kit is less likely still."
        )
    if _is_set(case, "sensitivity", 1):
        yield f"A kit misses {_shares(case, 'sensitivity', of_rest=True)} of infected people."
    if _is_set(case, "specificity", 1):
        wrong = _shares(case, "specificity", of_rest=True)
        yield f"A kit wrongly reads positive for {wrong} of uninfected people."
    delay = _setting(case, "result_delay") if _is_set(case, "result_delay", 0) else ""
    when = f"after {delay} day{'s' * (delay != '1')}" if delay else "the same day"
    some = f"Only {_shares(case, 'reported')} of results" if _is_set(case, "reported", 1) else ""
    yield f"{some or 'Results'} come back to the planner {when}."


def _is_set(case: Case, key: str, neutral: object) -> bool:
    """Whether an assumption has any effect: it is uncertain, or not at its neutral value."""
    return key in case.uncertainty or case.assumptions.get(key, neutral) != neutral


def _ends(case: Case, key: str) -> list[float]:
    return list(dict.fromkeys(case.uncertainty.get(key) or [case.assumptions[key]]))


def _shares(case: Case, key: str, of_rest: bool = False) -> str:
    shares = sorted(round(1 - end if of_rest else end, 9) for end in _ends(case, key))
    return " to ".join(f"{words.exact(100 * share)}%" for share in shares)


def _setting(case: Case, key: str) -> str:
    if key in case.uncertainty:
        return " to ".join(map(words.exact, _ends(case, key)))
    return str(case.assumptions[key]) if key == "seed" else _value(case.assumptions[key])


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return listing(f"{name}: {_value(amount)}" for name, amount in value.items())
    if isinstance(value, int | float) and not isinstance(value, bool):
        return words.exact(value)
    return "none" if value is None else str(value)
