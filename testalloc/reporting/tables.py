"""One case's rankings as tables of text, the same in the terminal and on the page.

Each function takes the case's `Scoreboard`, and `name`, which says how agents are to be called:
by label in the terminal, and by title on the page.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from testalloc.reporting import drawing, glossary, standings, words
from testalloc.reporting.colours import colour_of
from testalloc.reporting.drawing import Bar, Cell
from testalloc.reporting.scoreboard import Scoreboard
from testalloc.results import Case

Naming = Callable[[Case, str], str]
Column = Sequence[str | Cell | Bar]

_FEWEST_DAYS_FOR_QUARTERS = 28  # a week each, so that weekdays even out
_MOST_TIED = 3  # named in one cell; more are counted
# Points for a positive and for a negative: each order of the two, and a wide and a narrow gap.
_VALUES_OF_RESULTS = ((1, 0), (10, 1), (2, 1), (1, 1), (0, 1))


@dataclass(frozen=True)
class Table:
    """Cells that are ready to print.

    Args:
        caption: Says what it holds, and for which case of a sweep, so that it can stand alone.
        columns: Each column's heading and cells. The first names the rows.
        notes: Sentences that explain the columns.
    """

    caption: str
    columns: Sequence[tuple[str, Column]]
    notes: list[str] = field(default_factory=list)

    @property
    def headings(self) -> list[str]:
        return [heading for heading, _ in self.columns]

    @property
    def rows(self) -> list[tuple[str | Cell | Bar, ...]]:
        return list(zip(*(cells for _, cells in self.columns), strict=True))


def ranking(board: Scoreboard, score: str, name: Naming) -> Table:
    """Every agent under one score, best first, with its gain over the baseline."""
    case, table = board.case, board[score]
    agents, colours = list(table.index), [colour_of(case, agent) for agent in table.index]
    means = [Cell(board.value(score, a), board.value_range(score, a)) for a in agents]
    gains = [Cell(*board.gain(score, a)) if a != board.baseline else "" for a in agents]
    columns: list[tuple[str, Column]] = [
        ("policy", [Cell(name(case, a), "", c) for a, c in zip(agents, colours, strict=True)]),
        ("rank", [rank(board, score, agent) for agent in agents]),
        ("", drawing.bars(table["mean"], table["low"], table["high"], colours)),
        (ranged("mean", board, means), means),
        ("change", gains),
    ]
    notes: list[str] = []
    for heading, cells, meaning in _further_columns(board, score):
        if any(texts := [cells.get(agent, "") for agent in agents]):
            columns.append((heading, texts))
            notes += filter(None, [note(heading, meaning)])
    shown = [(heading, cells) for heading, cells in columns if any(cells)]
    return Table(captioned(case, score_caption(board, score, name, any(gains))), shown, notes)


def note(heading: str, meaning: str) -> str:
    """What a column means, to go under its table; empty if that is not known."""
    return f"{words.capital(heading)}: {meaning}." * bool(meaning)


def ranged(heading: str, board: Scoreboard, cells: Sequence[Cell]) -> str:
    """A column's heading, which says what its ranges are if it has any."""
    return heading + f" ({board.range_name})" * any(cell.note for cell in cells)


def _further_columns(board: Scoreboard, score: str) -> Iterator[tuple[str, dict[str, str], str]]:
    """Each one's heading, its cells by agent, and its meaning."""
    case, results = board.case, board.results
    if not board.uncertain:
        ends = {agent: standings.model_range(case, score, agent) for agent in case.agents}
        spans = {a: words.span(*two, words.supported(0, *two)) for a, two in ends.items() if two}
        meaning = "the lowest and highest that the epidemic model gives on other assumptions"
        yield "range of assumptions", spans, meaning
    yield from details(board, score)
    if board.uncertain and len(case.contenders) > 1:
        chances = {a: words.chance(board.row(score, a)["chance_best"]) for a in case.contenders}
        yield "chance best", chances, _what_matters(board, score)
    if results.published and score == results.scores[0]:
        figures = {agent: words.number(value) for agent, value in results.published.items()}
        yield "published", figures, "the figure that the original study gave"
    if case.scores[score].name == "positives" and len(case.dates) >= _FEWEST_DAYS_FOR_QUARTERS:
        gains = results.periods().groupby("agent")["relative"].agg(["min", "max"]).dropna()
        gains = gains.drop(board.baseline, errors="ignore").map("{:+z.0%}".format).astype("str")
        meaning = "the lowest and highest gain when the period is cut into four"
        yield "by quarter", (gains["min"] + " to " + gains["max"]).to_dict(), meaning


def details(board: Scoreboard, score: str) -> Iterator[tuple[str, dict[str, str], str]]:
    """The heading, cells by agent and meaning of each further figure that comes with a score."""
    for key, values in board.details(score).items():
        if not key.startswith("range_"):
            heading, meaning = glossary.detail(board.case, key)
            show = words.share if key.startswith("share_") else formatter(board, values.values())
            yield heading, {agent: show(value) for agent, value in values.items()}, meaning


def formatter(board: Scoreboard, values: Iterable[float]) -> Callable[[float], str]:
    """Writes figures that are shown together without ranges: roughly, if they are uncertain."""
    return words.rough if board.uncertain else partial(words.number, places=words.decimals(values))


def _what_matters(board: Scoreboard, score: str) -> str:
    """The meaning of "chance best", and the assumption that moves each agent's result most."""
    counts = Counter(filter(None, (board.row(score, a)["matters_most"] for a in board.case.agents)))
    text = "how often a policy came first as the assumptions were varied"
    if len(board.case.uncertainty) == 1 or not counts:
        return text
    parts = [
        f"{words.key_name(key)} for {words.count(count, 'policy', 'policies')}"
        for key, count in counts.most_common()
    ]
    return f"{text}. The assumption that matters most is {words.joined(parts)}"


def rank(board: Scoreboard, score: str, agent: str) -> str:
    """An agent's rank, with = if it is shared. A yardstick has none, nor has a lone replication."""
    row = board.row(score, agent)
    if standings.no_winner(board.case):
        return ""
    return "–" if row["rank"] is None else f"{row['rank']}{'=' * bool(row['tied'])}"


def overview(board: Scoreboard, name: Naming) -> Table:
    """Every agent's score and rank under every score, in the order of the first."""
    case = board.case
    agents = board.agents(board.scores[0])

    def cell(score: str, agent: str) -> Cell:
        shown = rank(board, score, agent)
        return Cell(board.value(score, agent), f"rank {shown}" * shown[:1].isdigit())

    columns = [
        ("policy", [Cell(name(case, agent), "", colour_of(case, agent)) for agent in agents]),
        *((words.score_title(case, s), [cell(s, agent) for agent in agents]) for s in board.scores),
    ]
    return Table(captioned(case, "Every policy on every score"), columns)


def values_of_results(board: Scoreboard, name: Naming) -> Table | None:
    """The winner for several values of a result; None without a linear score or a rival."""
    case = board.case
    linear = [info.parameters for info in case.scores.values() if info.name == "linear"]
    if not linear or len(case.contenders) == 1 or standings.no_winner(case):
        return None
    own = [(given["positive"], given["negative"]) for given in linear if "negative" in given]
    pairs = list(dict.fromkeys([*own, *_VALUES_OF_RESULTS]))
    best = [standings.value_leaders(board.results, *pair) for pair in pairs]
    points = [" and ".join(map(words.exact, pair)) for pair in pairs]
    columns = [
        ("positive and negative", points),
        ("best", [winners(case, agents, name) for agents in best]),
    ]
    note = (
        "Policies that use the same number of kits keep the same order whenever a positive is "
        "worth more than a negative. The values only decide which gaps are small enough to tie."
    )
    return Table(captioned(case, "The winner for other points per result"), columns, [note])


def winners(case: Case, best: Sequence[str], name: Naming) -> str:
    """The agents in first place, as one cell."""
    if standings.no_winner(case):
        return "no winner"
    if standings.all_tie(case, best):
        return "all tie"
    if len(best) > _MOST_TIED:
        return f"{name(case, best[0])} = {len(best) - 1} others"
    return " = ".join(name(case, agent) for agent in best)


def score_caption(board: Scoreboard, score: str, name: Naming, has_changes: bool) -> str:
    """What a score's table holds, and what its changes are measured from if it has any."""
    case = board.case
    change = f", with the change from “{name(case, board.baseline)}”" * has_changes
    return f"{words.score_title(case, score)} ({words.direction(case, score)}){change}"


def captioned(case: Case, caption: str) -> str:
    """A caption that names its case, if that is one of a sweep."""
    return f"{words.capital(words.case_name(case))}. {caption}" if case.settings else caption
