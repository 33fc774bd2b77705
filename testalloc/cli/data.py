"""`testalloc data`: show a source, and write it as a clean table."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from testalloc.base.errors import require
from testalloc.cli.console import say, show_table
from testalloc.cli.table_flags import reads_table
from testalloc.datasets.sources import NAMED_SOURCES

if TYPE_CHECKING:
    from testalloc.datasets import Panel

_COUNTIES_SHOWN = 10  # enough to see whether the table was read rightly
_HEADER = "date,fips,county,state,positives,tests"  # marks a file as ours to replace


def pairs(settings: Sequence[str] | None, flag: str) -> dict[str, str]:
    """The NAME=VALUE pairs given with a flag.

    Args:
        settings: As they were typed.
        flag: Its name, for the error.

    >>> pairs(["date=Test Date"], "--column")
    {'date': 'Test Date'}
    """
    parts = [setting.partition("=") for setting in settings or ()]
    for name, sign, _ in parts:
        require(sign, f"{flag} takes NAME=VALUE, not {name!r}.")
    return {name.strip(): value.strip() for name, _, value in parts}


@reads_table
def data(
    source: Annotated[str, Argument(help=f"A file, folder or URL; or {', '.join(NAMED_SOURCES)}.")],
    reading: dict[str, Any],
    start: Annotated[str | None, Option(metavar="DATE", help="The first day.")] = None,
    end: Annotated[str | None, Option(metavar="DATE", help="The last day.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the clean table as CSV.")
    ] = None,
) -> None:
    """Show what a source holds and what was repaired, and write it as a clean daily table."""
    from testalloc.base.csv_files import write_csv
    from testalloc.base.files import protect_files
    from testalloc.datasets import load_data

    if out:
        protect_files({out: _HEADER}, source, reading.get("populations"))
    panel = load_data(source, start=start, end=end, **reading).between(start)
    if out:
        write_csv(table := panel.to_frame(), out)
    _describe(panel)
    if out:
        say(f"\nWrote {len(table):,} rows to {out}.")


def _describe(panel: "Panel") -> None:
    totals = panel.totals()
    positives = f"{totals['positives'].sum():,.0f}"
    tests = f"{totals['tests'].sum():,.0f}" if totals["tests"].notna().any() else "unknown"
    say(f"Source: {panel.source}", "bold")
    say(f"Dates: {panel.dates[0].date()} to {panel.dates[-1].date()}")
    places = panel.place_noun[0].upper() + panel.place_noun[1:]
    say(f"{places}: {len(totals):,}   Positives: {positives}   Tests: {tests}\n")
    for sentence in (*panel.notes, *panel.modelled):
        say(f"- {sentence}")
    top = totals.nlargest(_COUNTIES_SHOWN, "positives").map("{:,.0f}".format, na_action="ignore")
    rows = top.astype("str").fillna("").reset_index()
    show_table("Most positives", list(rows), rows.to_numpy().tolist())
