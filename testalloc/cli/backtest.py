"""`testalloc backtest`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from testalloc.cli.console import progress_bar, say, show_table
from testalloc.cli.plan_flags import Days, Kits, Results, makes_plans
from testalloc.cli.recommend import show_findings
from testalloc.cli.table_flags import reads_table

if TYPE_CHECKING:
    from testalloc.planning import Backtest


@reads_table
@makes_plans
def backtest(
    results: Results,
    kits: Kits,
    days: Days = 7,
    start: Annotated[
        str | None, Option(metavar="DATE", help="The first plan sees results up to this day.")
    ] = None,
    end: Annotated[str | None, Option(metavar="DATE", help="Make no plan after this day.")] = None,
    saturation: Annotated[
        float | None, Option(metavar="N", help="Score the plans at this saturation, not 0.5.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Write the tables and a page in this folder.")
    ] = None,
    *,
    settings: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Say whether past plans would have helped, on your own table."""
    from testalloc import planning
    from testalloc.base.folders import claiming_folder
    from testalloc.planning.saving import BACKTEST_FILES

    inputs = (results, reading.get("populations"), *settings.values())
    settings |= {} if saturation is None else {"saturation": saturation}
    with claiming_folder(out, BACKTEST_FILES, *inputs) if out else nullcontext():
        with progress_bar("Planning") as progress:
            past = planning.backtest(
                results,
                kits,
                days=days,
                start=start,
                end=end,
                progress=progress,
                **settings,
                **reading,
            )
        if out:
            planning.save_backtest(past, out)
    _show(past)
    if out:
        say(f"\nWrote {', '.join(BACKTEST_FILES)} in {out}.")


def _show(past: "Backtest") -> None:
    from testalloc.planning import findings

    say(past.caption)
    show_table(findings.backtest_title(past), *findings.policy_rows(past))
    say()
    show_findings(past.assumptions, findings.of_backtest(past), past.doubts)
