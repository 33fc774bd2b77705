"""A run's results in the terminal."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace

from rich.cells import cell_len

from testalloc.cli.console import out, say, show_table
from testalloc.reporting import across, findings, glossary, standings, tables, words
from testalloc.reporting.drawing import Bar
from testalloc.reporting.scoreboard import Scoreboard
from testalloc.reporting.tables import Table
from testalloc.results import Results

# The page and the CSV files hold what these leave out.
_CASES_IN_FULL = 2
_CASES_LISTED = 60  # a year of weekly windows
_COUNTIES_SHOWN = 8
_NOTES_SHOWN = 6

_WIDTH = 120  # letters; longer rows are hard to follow, however wide the terminal
_WIDEST_CELL = 52  # so that a row's name and any one column fit
_NARROWEST_HEADING = 24  # folds the headings that name a sweep's cases, and few others
_GAP = 2  # between columns

Column = tuple[str, list[str]]


def show_results(results: Results) -> None:
    """Print a run's tables, and last, where it stays in view, what it found.

    Args:
        results: A run or a sweep.
    """
    boards = [Scoreboard(results, case) for case in results.cases[:_CASES_LISTED]]
    first = boards[0].case
    _say(results.title, "bold")
    _say(results.caption)
    for note in first.provenance.notes[:_NOTES_SHOWN]:
        _say(f"- {note}", "dim")
    if len(results.cases) <= _CASES_IN_FULL:
        for board in boards:
            _show_case(board)
    else:
        _show_setting(boards[0], f"The first {boards[0].case_noun}: ")
    if len(results.cases) > 1:
        _show_sweep(results, boards)
    supply = across.SupplyCurve(results) if across.SupplyCurve.is_swept(results) else None
    if supply:
        _show(supply.table(words.marked))
    say()
    _say(glossary.reading(results), "dim")
    say()
    _show_finding(results, boards[0], supply)


def _show_setting(board: Scoreboard, opening: str = "") -> None:
    case = board.case
    say()
    about = [
        words.settings(case),
        words.setting(case),
        words.count(case.replications, "replication"),
    ]
    _say(opening + "; ".join(filter(None, about)))
    _say(" ".join(glossary.programme(case)), "dim")


def _show_case(board: Scoreboard) -> None:
    case, explained = board.case, set[str]()
    _show_setting(board)
    for score in board.scores:
        table = tables.ranking(board, score, words.marked)
        _show(replace(table, notes=[note for note in table.notes if note not in explained]))
        explained.update(table.notes)
    _show(_by_county(board))
    if len(case.contenders) > 1 and len(case.scores) > 1 and not standings.no_winner(case):
        _show(_frontiers(board))
    if values := tables.values_of_results(board, words.marked):
        _show(values)


def _by_county(board: Scoreboard) -> Table:
    case, table = board.case, board.results.counties
    score = next((score for score in board.scores if score in table), "positives")
    wide = table.pivot(index="county", columns="agent", values=score).reindex(columns=case.agents)
    top = wide.loc[wide.abs().mean(axis=1).nlargest(_COUNTIES_SHOWN).index]
    show = tables.formatter(board, top.to_numpy().ravel())
    columns = [(str(county), list(map(show, row))) for county, row in top.iterrows()]
    part = f" (the top {len(top)} of {len(wide):,})" if len(top) < len(wide) else ""
    what = words.score_title(case, score) if score in case.scores else "Positive results"
    caption = f"{what} by {case.provenance.place_noun_singular}{part}"
    return Table(tables.captioned(case, caption), [("policy", case.agents), *columns])


def _frontiers(board: Scoreboard) -> Table:
    case, (first, *others) = board.case, board.scores
    agents = [", ".join(standings.frontier(case, first, other)) for other in others]
    pairs = [f"{first} and {other}" for other in others]
    columns = [("scores", pairs), ("beaten by none on both", agents)]
    return Table(tables.captioned(case, "Trade-offs"), columns)


def _show_sweep(results: Results, boards: list[Scoreboard]) -> None:
    scores = standings.scores_in_order(results)
    few = len(results.cases) <= across.MOST_COLUMNS
    for score in scores if few else scores[:1]:
        _show(across.winners(boards, score, lambda _, label: label))
    if len(boards) < len(results.cases):
        _say(f"Those are the first {len(boards)}; ranks.csv has them all.")
    if not few:
        for score in scores:
            _show(across.extremes(results, score, words.marked))
    elif len(results.cases) > _CASES_IN_FULL:
        _show(across.side_by_side(boards, results.lead_score, words.marked))


def _show_finding(results: Results, board: Scoreboard, supply: across.SupplyCurve | None) -> None:
    score, sentences = results.lead_score, []
    if len(results.cases) > 1 and not standings.no_winner(board.case):
        board = findings.example(results)
        sentences.append(findings.in_figures(board, score))
    for agent, costs in findings.costs(board).items():
        if costs:
            sentences.append(
                f"The cost: {findings.quoted(board.case, agent)} is {'; '.join(costs)}."
            )
    sentences += findings.qualifications(board, score)
    if supply:
        sentences.append(f"How many kits: {supply.sentence()}")
    _say(headline := findings.headline(results, score), "bold")
    for sentence in sentences:
        _say(sentence)
    # The sentences call agents by their titles, and the tables by their labels.
    said = " ".join([headline, *sentences])
    cases = {agent: standings.case_of(results, agent) for agent in results.agents}
    named = [agent for agent, case in cases.items() if findings.quoted(case, agent) in said]
    if named:
        say()
    for agent in named:
        title = words.title(cases[agent], agent)
        label = f" is {agent}" * (agent != title)
        _say(f"“{title}”{label}: {words.description(cases[agent], agent)}", "dim")


def _room() -> int:
    return min(out.width, _WIDTH) if out.is_terminal else _WIDTH


def _say(text: str, style: str = "") -> None:
    say(textwrap.fill(text, _room(), break_on_hyphens=False, break_long_words=False), style)


def _show(table: Table) -> None:
    """Print a table, in as many parts as it takes to fit. Each repeats the names of the rows."""
    names, *columns = (
        _folded(heading, [str(cell) for cell in cells])
        for heading, cells in table.columns
        if not isinstance(cells[0], Bar)
    )
    for number, part in enumerate(_parts(columns, _room() - _width(names))):
        headings, cells = zip(names, *part, strict=True)
        caption = textwrap.fill(table.caption + ", continued" * bool(number), _room())
        show_table(caption, headings, zip(*cells, strict=True))
    for note in table.notes:
        _say(note, "dim")


def _parts(columns: list[Column], room: int) -> Iterator[list[Column]]:
    part: list[Column] = []
    for column in columns:
        if part and sum(map(_width, [*part, column])) > room:
            yield part
            part = []
        part.append(column)
    yield part


def _width(column: Column) -> int:
    heading, cells = column
    return _GAP + max(cell_len(line) for text in (heading, *cells) for line in text.split("\n"))


def _folded(heading: str, cells: list[str]) -> Column:
    """Long cells over several lines, and a heading that does not widen its column needlessly."""
    cells = [textwrap.fill(cell, _WIDEST_CELL, break_on_hyphens=False) for cell in cells]
    width = max(_width(("", cells)) - _GAP, _NARROWEST_HEADING)
    return textwrap.fill(heading, width, break_on_hyphens=False), cells
