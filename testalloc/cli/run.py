"""`testalloc run` and `testalloc report`."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from testalloc.cli.console import err, progress_bar, say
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
from testalloc.cli.values import toml_value, toml_values, whole_number

_UNFINISHED = ".unfinished"

Format = StrEnum("Format", ["png", "svg", "pdf"])

Workers = Annotated[int | None, Option(metavar="N", help="Local cores to use.  [default: all]")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster: tcp://host:8786.")
]
Formats = Annotated[
    list[Format] | None, Option("--format", help="Of the figures. Repeatable.  [default: png]")
]


def run(
    context: Context,
    scenario: Annotated[
        str, Argument(help="A TOML file, or demo, study, florida or compare.")
    ] = "demo",
    data: Annotated[
        str | None, Option(metavar="PATH", help="Use this file in place of the scenario's source.")
    ] = None,
    start: Annotated[str | None, Option(metavar="DATE", help="The first day.")] = None,
    end: Annotated[str | None, Option(metavar="DATE", help="The last day.")] = None,
    kits: Annotated[
        str | None, Option(metavar="N", help="Kits a day, or a table of date,kits.")
    ] = None,
    replications: Annotated[int | None, Option(metavar="R", help="Runs of each agent.")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="The same seed, the same result.")] = None,
    set_: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="KEY=VALUE", help="Change any key: world.saturation=0. Repeatable."
        ),
    ] = None,
    state: State = None,
    county: Counties = None,
    test_totals: Annotated[
        str | None, Option(metavar="FILE", help="Test totals, for rates as in the 2020 study.")
    ] = None,
    populations: Populations = None,
    column: Columns = None,
    where: Where = None,
    counts: Counts = None,
    test_counts: TestCounts = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write.  [default: results/SCENARIO]")
    ] = None,
    figures: Annotated[bool, Option(help="Draw the figures and the page.")] = True,
    formats: Formats = None,
) -> None:
    """Run a scenario, rank its agents, and write tables, figures and a report page."""
    from testalloc.base.files import protect_folder
    from testalloc.cli.results import show_results
    from testalloc.engine.checkpoints import discard_checkpoints
    from testalloc.results.storage import FILES, save_results
    from testalloc.scenario import Scenario

    flags = {
        "start": start,
        "end": end,
        "kits_per_day": kits and _kits(kits),
        "replications": replications,
        "seed": seed,
        **{f"data.{key}": value for key, value in table_settings(context).items()},
        "data.source": _from_here(data),
        "data.test_totals": _from_here(test_totals),
        "data.populations": _from_here(populations),
    }
    changes = toml_values(set_)
    plan = Scenario(scenario, changes | {k: v for k, v in flags.items() if v is not None})
    out = out or Path("results", plan.name)
    protect_folder(out, [*FILES, "report.html"], *plan.inputs)
    with _resumable(), progress_bar("Simulating") as progress:
        options = {"client": scheduler, "checkpoints": out / _UNFINISHED, "progress": progress}
        results = plan.run(workers, **options)
    results.command = shlex.join(["testalloc", *sys.argv[1:]])
    show_results(results)
    with _resumable():
        save_results(results, out, partial(_write_report, formats) if figures else None)
    discard_checkpoints(out / _UNFINISHED)
    say(f"\nWrote {out}." + (f" Open {out / 'report.html'} for the report." if figures else ""))


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that a run wrote.")],
    formats: Formats = None,
) -> None:
    """Draw the figures and the page again from a saved run."""
    from testalloc.base.files import replacing_outputs
    from testalloc.results.storage import load_results

    results = load_results(folder)
    with replacing_outputs(folder, keep=True) as scratch:
        _write_report(formats, results, scratch)
    say(f"Wrote {folder / 'report.html'}.")


def _write_report(formats: list[Format] | None, results: Any, folder: Path) -> None:
    from testalloc.reporting.page import write_report

    write_report(results, folder, formats or [Format.png])


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, OSError):
        say("Stopped. The same command carries on from the work that was saved.", console=err)
        raise


def _from_here(path: str | None) -> str | None:
    """Flags name files from the working folder, while a scenario names them from its own."""
    if path is None or "://" in path or path in ("synthetic", "nyt", "nyt-study", "fdoh"):
        return path
    return str(Path(path).expanduser().absolute())


def _kits(text: str) -> Any:
    with suppress(ValueError):
        return whole_number(text)
    value = toml_value(text)
    return _from_here(text) if isinstance(value, str) else value
