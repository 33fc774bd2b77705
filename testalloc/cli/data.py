"""`testalloc data`, and the options that every command which reads a county table shares."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from testalloc.base.errors import require
from testalloc.cli.console import say, show_table
from testalloc.cli.table_flags import reads_table
from testalloc.datasets.sources import NAMED_SOURCES

if TYPE_CHECKING:
    from testalloc.datasets import Panel

State = Annotated[str | None, Option("--state", metavar="NAME", help="Keep one state's counties.")]
Counties = Annotated[
    list[str] | None, Option("--county", metavar="NAME", help="Keep this county. Repeatable.")
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="ROLE=HEADER",
        help="Name the column for date, county, positives, tests or another role. Repeatable.",
    ),
]
Where = Annotated[
    list[str] | None,
    Option("--where", metavar="HEADER=VALUE", help="Keep only such rows. Repeatable."),
]
Populations = Annotated[
    str | None, Option("--populations", metavar="FILE", help="A table of county,population.")
]
Counts = Annotated[
    str | None, Option("--counts", metavar="daily|cumulative", help="New counts or running totals.")
]
TestCounts = Annotated[
    str | None,
    Option("--test-counts", metavar="daily|cumulative", help="The same for tests, if they differ."),
]
DateOrder = Annotated[
    str | None, Option("--date-order", metavar="dmy|mdy", help="How to read a date like 3/4/2021.")
]
Decimal = Annotated[str | None, Option("--decimal", metavar=".|,", help="The decimal mark.")]
Sheet = Annotated[str | None, Option("--sheet", metavar="NAME", help="The sheet of a workbook.")]

_AS_TYPED = ("state", "populations", "counts", "test_counts", "date_order", "decimal", "sheet")
_COUNTIES_SHOWN = 10
_HEADER = "date,fips,county,state,positives,tests"  # marks a file as ours to replace


def pairs(settings: Sequence[str] | None, flag: str) -> dict[str, str]:
    """
    >>> pairs(["date=Test Date"], "--column")
    {'date': 'Test Date'}
    """
    parts = [setting.partition("=") for setting in settings or ()]
    for name, sign, _ in parts:
        require(sign, f"{flag} takes NAME=VALUE, not {name!r}.")
    return {name.strip(): value.strip() for name, _, value in parts}


def table_settings(context: Context) -> dict[str, Any]:
    """The shared options that were given, as `load_data` takes them."""
    flags = context.params
    named = {
        "counties": list(flags["county"] or ()),
        "columns": pairs(flags["column"], "--column"),
        "where": pairs(flags["where"], "--where"),
    }
    return {
        key: value for key, value in (named | {k: flags[k] for k in _AS_TYPED}).items() if value
    }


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
    from testalloc.base.files import protect_files, write_csv
    from testalloc.datasets import load_data

    if out:
        protect_files({out: _HEADER}, source, reading.get("populations"))
    panel = load_data(source, start=start, end=end, **reading).between(start)
    if out:
        table = panel.to_frame()
        write_csv(table.assign(source="synthetic") if source == "synthetic" else table, out)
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
