"""`testalloc recommend`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from testalloc.cli.console import say, show_table
from testalloc.cli.plan_flags import Days, Kits, Results, makes_plans
from testalloc.cli.table_flags import reads_table

if TYPE_CHECKING:
    from testalloc.planning import Plan

_MOST_ROWS = 300  # any state's counties; more would scroll out of a terminal anyway


@reads_table
@makes_plans
def recommend(
    results: Results,
    kits: Kits,
    days: Days = 1,
    end: Annotated[
        str | None, Option(metavar="DATE", help="Ignore results after this day.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the plan as .csv or .xlsx, with its brief beside it."),
    ] = None,
    figure: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the plan here: PNG, SVG or PDF.")
    ] = None,
    *,
    settings: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Say where the next shipment of kits should go."""
    from testalloc import planning
    from testalloc.planning.saving import plan_files

    plan_files(out, figure, results, reading.get("populations"), *settings.values())
    plan = planning.recommend(results, kits, days=days, end=end, **settings, **reading)
    written = planning.save_plan(plan, out, figure)
    _show(plan, whole=not out)
    if written:
        say(f"\nWrote {', '.join(map(str, written))}.")


def _show(plan: "Plan", whole: bool) -> None:
    from testalloc.planning import findings

    say(plan.caption)
    for note in plan.notes:
        say(f"- {note}", "dim")
    table = plan.table.sort_values(["kits", "rate"], ascending=False, kind="stable")
    shown = table if whole else table[:_MOST_ROWS]
    columns = {
        "county": shown["county"],
        "kits": shown["kits"].map("{:,}".format),
        "change": shown["change"].dropna().map("{:+,}".format).replace("+0", "0"),
        "rate": shown["rate"].map("{:.1%}".format),
        "90% interval": [f"{r.rate_low:.1%} to {r.rate_high:.1%}" for r in shown.itertuples()],
        "why": shown["reason"].str.partition(":")[0],
    }
    columns = {name: cells for name, cells in columns.items() if len(cells)}
    show_table(findings.title(plan), list(columns), zip(*columns.values(), strict=True))
    if len(shown) < len(table):
        say(f"The file has {len(table) - len(shown):,} more rows.")
    say("\nThe rate is the forecast of routine positivity over the coming week.", "dim")
    show_findings(plan.assumptions, findings.of_plan(plan), plan.doubts)


def show_findings(
    assumptions: Sequence[str], findings: Sequence[str], doubts: Sequence[str]
) -> None:
    """Print what follows the table of a plan or a backtest, with what matters most last.

    Args:
        assumptions: Printed faintly.
        findings: The first is printed in bold.
        doubts: Printed as warnings.
    """
    for sentence in assumptions:
        say(sentence, "dim")
    say()
    for position, sentence in enumerate(findings):
        say(sentence, "" if position else "bold")
    for doubt in doubts:
        say(f"Note: {doubt}", "yellow")
