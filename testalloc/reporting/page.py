"""The report page of a run."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from testalloc.base.files import replacing, require_ours, user_path
from testalloc.reporting import across, drawing, findings, glossary, standings, tables, words
from testalloc.reporting.colours import colour_of
from testalloc.reporting.explorer import explorer
from testalloc.reporting.rendering import render
from testalloc.reporting.scoreboard import Scoreboard
from testalloc.results import Results

PAGE_MARK = ": test kit allocation report</title>"  # every release's page has it

# These keep the page small. The run's CSV files hold everything.
_MOST_RANKED = 8  # cases of a sweep whose rankings are shown in full
_MOST_LISTED = 60  # cases in a table of winners: a year of weekly windows
_MOST_NOTES = 40
_MOST_POINTS = 400  # along a line: about one for each pixel of a phone


def write_report(
    results: Results,
    folder: str | Path,
    formats: Sequence[str] = ("png",),
    all_figures: bool = False,
) -> None:
    """Write `report.html`, which needs no other file, and `figures/`.

    Args:
        results: A run or a sweep.
        folder: Where to write. It is made if it is missing, and a page or figure that testalloc
            did not write is never replaced.
        formats: Of the figures: any of "png", "svg" and "pdf". With none, only the page is written.
        all_figures: Whether to draw every figure that applies, or only the main ones.
    """
    folder = user_path(folder)
    page = folder / "report.html"
    require_ours(page, PAGE_MARK)
    if formats:
        from testalloc.reporting.figures.gallery import (
            write_figures,  # only figures need matplotlib
        )

        write_figures(results, folder / "figures", formats, all_figures)
    with replacing(page) as scratch:
        scratch.write_bytes(report_page(results).encode())


def report_page(results: Results) -> str:
    """The report as one page of HTML, which fetches nothing.

    Args:
        results: A run or a sweep. A sweep's trade-offs and maps are those of its first case.

    >>> import testalloc as ta
    >>> run = ta.Simulation(end="2020-06-07", replications=2).run(workers=1)
    >>> "Where the kits went" in report_page(run)
    True
    """
    boards = [Scoreboard(results, case) for case in results.cases[:_MOST_LISTED]]
    board = boards[0]
    chosen = standings.chosen_agent(board.results, None)
    notes = list(dict.fromkeys(note for case in results.cases for note in case.provenance.notes))
    return render(
        "report.html",
        script="report.js",
        results=results,
        boards=boards,
        ranked=boards[:_MOST_RANKED],
        supply=across.SupplyCurve(results) if across.SupplyCurve.is_swept(results) else None,
        chosen=chosen,
        explorer=explorer(board.case, chosen),
        timeline=_timeline(board),
        notes=notes[:_MOST_NOTES],
        more_notes=len(notes[_MOST_NOTES:]),
        across=across,
        findings=findings,
        glossary=glossary,
        standings=standings,
        tables=tables,
        colour_of=colour_of,
    )


def _timeline(board: Scoreboard) -> dict[str, Any]:
    """The positive results of the leading agents' kits, as means of the last 7 days."""
    case = board.case
    every = math.ceil(len(case.dates) / _MOST_POINTS)
    lines = []
    for agent in across.leading(board.results, board.agents(board.scores[0])):
        found = pd.Series(case.positives(agent).sum(axis=1)).rolling(7, min_periods=1).mean()
        lines.append(drawing.Line(words.title(case, agent), found[::every], colour_of(case, agent)))
    label = tables.captioned(case, "Positive results a day, as a mean of the last 7 days")
    return drawing.chart(list(case.dates.date[::every]), lines, y_label=label)
