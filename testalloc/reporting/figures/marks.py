"""What the figures of a run share: agents' names and marks, axis labels and the caption."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from testalloc.model.today import Sees
from testalloc.reporting import colours, style, words
from testalloc.reporting.figures.frame import choose
from testalloc.results import Case, Results

# Letters. A user's text can be of any length, and a caption must leave room for its figure.
_MOST_NAME, _MOST_SETTING, _MOST_SOURCE = 60, 200, 900
_SEES: dict[str, tuple[str, str]] = {  # the sign after an agent's name, and its note
    Sees.PUBLIC_DATA: ("†", "Also sees public data."),
    Sees.TRUE_RATES: ("‡", "Sees true positivity: a yardstick, not a choice."),
}


def by_label(results: Results) -> Results:
    """The same results, whose figures name agents and scores by label, as the tables do.

    Args:
        results: A run or a sweep.
    """

    def untitled(infos: dict[str, Any]) -> dict[str, Any]:
        return {label: replace(info, title="") for label, info in infos.items()}

    cases = [replace(c, about=untitled(c.about), scores=untitled(c.scores)) for c in results.cases]
    return replace(results, cases=cases)


def name(case: Case, agent: str) -> str:
    """An agent's plain name, with a sign if it sees more than its own results."""
    sign, _ = _SEES.get(case.sees[agent], ("", ""))
    return words.title(case, agent) + sign


def names(results: Results) -> dict[str, str]:
    """Every agent's `name`, by its label."""
    return {agent: name(case, agent) for agent, case in _cases(results).items()}


def look(case: Case, agent: str) -> dict[str, Any]:
    """An agent's `color` and `marker`, as matplotlib takes them."""
    return {"color": colours.colour_of(case, agent), "marker": colours.marker_of(case, agent)}


def looks(results: Results) -> dict[str, dict[str, Any]]:
    """Every agent's `look`, by its label."""
    return {agent: look(case, agent) for agent, case in _cases(results).items()}


def _cases(results: Results) -> dict[str, Case]:
    return {agent: case for case in results.cases for agent in case.agents}


def score_name(case: Case, score: str) -> str:
    """A score's plain name, at a length for a title."""
    return style.shorten(words.score_title(case, score), _MOST_NAME)


def measure(case: Case, score: str) -> str:
    """An axis label in two parts: a score, then its unit and which way is better."""
    return f"{score_name(case, score)}\n({words.direction(case, score)})"


def change_from(case: Case, score: str, baseline: str) -> str:
    """An axis label for a score's changes from the baseline's."""
    way = "higher" if case.scores[score].higher_is_better else "lower"
    against = style.shorten(words.title(case, baseline), _MOST_NAME)
    return f"change from “{against}”\n({way} is better)"


def caption(
    wanted: str | bool, results: Results, *notes: str, named: Iterable[str] | None = None
) -> str:
    """A figure's caption.

    Args:
        wanted: True for the usual one, False for none, or the user's own.
        results: Gives the case that is shown, and the source.
        *notes: Sentences on how to read the figure. Empty ones are left out.
        named: The labels of the agents that the figure names, if not all.
    """
    cases = _cases(results)
    seen = {cases[agent].sees[agent] for agent in (cases if named is None else named)}
    signs = [" ".join(_SEES[sees]) for sees in _SEES if sees in seen]
    case = words.case_name(results.case) if len(results.cases) == 1 else ""
    which = f"Setting: {style.shorten(case, _MOST_SETTING)}." if case else ""
    source = f"Source: {style.shorten(results.caption, _MOST_SOURCE)}"
    return choose(wanted, " ".join(filter(None, [*notes, *signs, which, source])))


def averaged(case: Case) -> str:
    """A note on how many replications a mean is over."""
    many = f"Means of {case.replications:,} replications."
    return many if case.replications > 1 else "One replication."


def ranges(case: Case) -> str:
    """A note on what a case's ranges cover: its uncertain assumptions, or simulation error."""
    spans = [
        f"{words.key_name(key)} from {words.exact(low)} to {words.exact(high)}"
        for key, (low, high) in case.uncertainty.items()
    ]
    return f"Ranges are 90%, over {words.joined(spans)}." if spans else words.intervals(case)
