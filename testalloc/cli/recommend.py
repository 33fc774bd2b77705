"""`testalloc recommend`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from testalloc.cli.console import say, show_table
from testalloc.cli.data import (
    Columns,
    Counties,
    Counts,
    DateOrder,
    Decimal,
    Populations,
    Sheet,
    State,
    TestCounts,
    Where,
    table_settings,
)
from testalloc.cli.values import toml_values, whole_number

if TYPE_CHECKING:
    from testalloc.planning import Plan


def recommend(
    context: Context,
    results: Annotated[
        str, Argument(help="Routine tests and positives by date and site; see --routine.")
    ],
    kits: Annotated[
        int, Option(metavar="N", parser=whole_number, help="Kits in the whole shipment.")
    ],
    days: Annotated[int, Option(metavar="D", help="Days that the shipment is to last.")] = 1,
    routine: Annotated[
        str | None,
        Option(metavar="FILE", help="Routine results; RESULTS is then the log of your own kits."),
    ] = None,
    pending: Annotated[
        Path | None, Option(metavar="FILE", help="A table of county,kits that await results.")
    ] = None,
    box_size: Annotated[int, Option(metavar="B", help="Kits in a box.")] = 1,
    minimum: Annotated[int, Option(metavar="K", help="The fewest kits for any site.")] = 0,
    maximum: Annotated[int | None, Option(metavar="K", help="The most kits for any site.")] = None,
    population_share: Annotated[
        float, Option(metavar="SHARE", help="The part of the supply guaranteed by population.")
    ] = 0.0,
    site: Annotated[
        list[str] | None, Option(metavar="NAME", help="A new site, in no table yet. Repeatable.")
    ] = None,
    agent: Annotated[str, Option(metavar="NAME", help="Any agent, or module:Class.")] = "forecast",
    set_: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="An agent's parameter: surveillance=0.2."),
    ] = None,
    end: Annotated[
        str | None, Option(metavar="DATE", help="Ignore results after this day.")
    ] = None,
    state: State = None,
    county: Counties = None,
    populations: Populations = None,
    column: Columns = None,
    where: Where = None,
    counts: Counts = None,
    test_counts: TestCounts = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the plan as CSV, and draw it beside that.")
    ] = None,
    figure: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the plan here: PNG, SVG or PDF.")
    ] = None,
) -> None:
    """Say where the next shipment of kits should go."""
    from testalloc import planning
    from testalloc.base.files import protect_inputs
    from testalloc.model.shipping import Shipping
    from testalloc.scenario.catalog import AGENTS

    for path in filter(None, (out, figure)):
        protect_inputs(path, results, routine, pending, populations)
    plan = planning.recommend(
        results,
        kits,
        days=days,
        agent=AGENTS.build(agent, toml_values(set_)),
        routine=routine,
        pending=pending,
        shipping=Shipping(box_size, minimum, maximum, population_share),
        sites=site or (),
        end=end,
        **table_settings(context),
    )
    _show(plan, days, agent)
    _write(plan, out, figure)


def _show(plan: "Plan", days: int, agent: str) -> None:
    say(plan.caption)
    for note in plan.notes:
        say(f"- {note}", "dim")
    table = plan.table.sort_values(["kits", "rate"], ascending=False, kind="stable")
    rows = [
        [
            row.county,
            f"{row.kits:,}",
            f"{row.rate:.1%}",
            f"{row.rate_low:.1%} to {row.rate_high:.1%}",
        ]
        for row in table.itertuples()
    ]
    span = "day" if days == 1 else f"{days} days"
    after = f"the {span} after {plan.last_result}" if plan.last_result else f"the first {span}"
    title = f"{table['kits'].sum():,} kits in all for {after}, shared by the {agent} agent"
    show_table(title, ["county", "kits", "rate", "90% interval"], rows)
    say("\nThe rate is the forecast of routine positivity over the coming week.", "dim")
    if plan.left_over:
        say(f"{plan.left_over:,} kits fill no box; keep them for the next shipment.")
    found, usual = plan.expected_positives, plan.expected_by_population
    gain = f" ({found / usual - 1:+z.0%})" if usual else ""
    say(
        f"Expected positives (modelled): {found:,.1f}, against {usual:,.1f} if shared "
        f"{plan.shared_by}{gain}.",
        "bold",
    )


def _write(plan: "Plan", out: Path | None, figure: Path | None) -> None:
    from testalloc.base.files import basis_column, write_csv

    if out:
        write_csv(plan.table.round(6).assign(**basis_column(plan.caption)), out)
        say(f"Wrote {out}.")
    if figure or (out and out.is_file() and (figure := _beside(out))):
        from testalloc.reporting.plan import plot_plan
        from testalloc.reporting.style import save_figure

        save_figure(plot_plan(plan.table, plan.caption), figure)
        say(f"Wrote {figure}.")


def _beside(out: Path) -> Path | None:
    """The plan's own picture, unless a picture of the user's has that name."""
    path = out.with_name(f"{out.stem}.png")
    if path.exists() and b"testalloc" not in path.read_bytes()[:200]:
        say(f"Drew no figure, as {path} is not ours to replace; name one with --figure.")
        return None
    return path
