"""What the figures of a run share: agents' names and marks, and the caption's source line."""

from typing import Any

from testalloc.reporting import colours, style, words
from testalloc.reporting.frame import choose
from testalloc.results import Case, Results

# Letters. A user's text can be of any length, and a caption must leave room for its figure.
_MOST_SETTING, _MOST_SOURCE = 200, 900


def name(case: Case, agent: str) -> str:
    """An agent's plain name."""
    return words.marked(case, agent)


def names(results: Results) -> dict[str, str]:
    """Every agent's plain name, by its label."""
    return {agent: name(case, agent) for case in results.cases for agent in case.agents}


def look(case: Case, agent: str) -> dict[str, Any]:
    """An agent's `color` and `marker`, as matplotlib takes them."""
    return {"color": colours.colour_of(case, agent), "marker": colours.marker_of(case, agent)}


def looks(results: Results) -> dict[str, dict[str, Any]]:
    """Every agent's `look`, by its label."""
    cases = {agent: case for case in results.cases for agent in case.agents}
    return {agent: look(case, agent) for agent, case in cases.items()}


def place(case: Case) -> str:
    """What one of a case's places is called."""
    return "county"


def score_name(case: Case, score: str) -> str:
    """A score's plain name."""
    return score


def measure(case: Case, score: str) -> str:
    """An axis label in two parts: a score, then its unit and which way is better."""
    return f"{style.shorten(score_name(case, score), 80)}\n({words.direction(case, score)})"


def caption(wanted: str | bool, results: Results, *notes: str) -> str:
    """The caption that the user wants: by default these notes, the case shown and the source."""
    case = words.settings(results.case) if len(results.cases) == 1 else ""
    which = f"Setting: {style.shorten(case, _MOST_SETTING)}." if case else ""
    source = f"Source: {style.shorten(results.caption, _MOST_SOURCE)}"
    return choose(wanted, " ".join(filter(None, [*notes, which, source])))


def averaged(case: Case) -> str:
    """A note on how many replications a mean is over."""
    many = f"Means of {case.replications:,} replications."
    return many if case.replications > 1 else "One replication."
