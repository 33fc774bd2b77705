"""`testalloc run` and `testalloc report`."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from testalloc.base.errors import require
from testalloc.cli.console import err, progress_bar, say
from testalloc.cli.table_flags import reads_table
from testalloc.cli.values import toml_value, toml_values, whole_number

_UNFINISHED = ".unfinished"

Format = StrEnum("Format", ["png", "svg", "pdf"])

Workers = Annotated[int | None, Option(metavar="N", help="Local cores to use.  [default: all]")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on a Dask cluster: tcp://host:8786.")
]
Formats = Annotated[
    list[Format] | None,
    Option("--format", metavar="png|svg|pdf", help="Of the figures. Repeatable.  [default: png]"),
]
AllFigures = Annotated[
    bool, Option("--all-figures", help="Draw every figure that applies, not only the main ones.")
]


@reads_table
def run(
    reading: dict[str, Any],
    scenario: Annotated[
        str, Argument(help="A TOML file, or demo, programme, florida, compare or study.")
    ] = "demo",
    data: Annotated[
        str | None, Option(metavar="PATH", help="Use this file in place of the scenario's source.")
    ] = None,
    start: Annotated[str | None, Option(metavar="DATE", help="The first day.")] = None,
    end: Annotated[str | None, Option(metavar="DATE", help="The last day.")] = None,
    kits: Annotated[
        str | None,
        Option(
            metavar="N",
            help="Kits a day (a shipment, if the scenario counts so), or a table of date,kits.",
        ),
    ] = None,
    replications: Annotated[int | None, Option(metavar="R", help="Runs of each agent.")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="The same seed, the same result.")] = None,
    set_: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change any key: world.saturation=0, agents.ucb1.window=7. Repeatable.",
        ),
    ] = None,
    test_totals: Annotated[
        str | None, Option(metavar="FILE", help="Test totals, for rates as in the 2020 study.")
    ] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write.  [default: results/SCENARIO]")
    ] = None,
    figures: Annotated[bool, Option(help="Draw the figures and the page.")] = True,
    formats: Formats = None,
    all_figures: AllFigures = False,
) -> None:
    """Run a scenario, rank its agents, and write tables, figures and a report page."""
    from testalloc.base.folders import claiming_folder
    from testalloc.cli.results import show_results
    from testalloc.engine.checkpoints import discard_checkpoints
    from testalloc.results.storage import FILES, OPTIONAL_FILES, save_results
    from testalloc.scenario import Scenario

    require(workers is None or workers > 0, f"workers must be at least 1, not {workers}.")
    flags = {
        "start": start,
        "end": end,
        "kits": kits and _kits(kits),
        "replications": replications,
        "seed": seed,
        **{f"data.{key}": value for key, value in reading.items()},
        "data.source": _from_here(data),
        "data.test_totals": _from_here(test_totals),
        "data.populations": _from_here(reading.get("populations")),
    }
    plan = Scenario(scenario, toml_values(set_) | {k: v for k, v in flags.items() if v is not None})
    out, names = out or Path("results", plan.name), [*FILES, *OPTIONAL_FILES, "report.html"]
    with claiming_folder(out, names, *plan.inputs) as folder, _resumable():
        with progress_bar("Simulating") as progress:
            unfinished = folder / _UNFINISHED
            results = plan.run(workers, client=scheduler, checkpoints=unfinished, progress=progress)
        results.command = shlex.join(["testalloc", *sys.argv[1:]])
        more = partial(_write_report, formats, all_figures) if figures else None
        save_results(results, folder, more)
        discard_checkpoints(unfinished)
    show_results(results)
    say(f"\nWrote {out}." + (f" Open {out / 'report.html'} for the report." if figures else ""))


def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that a run wrote.")],
    formats: Formats = None,
    all_figures: AllFigures = False,
) -> None:
    """Draw the figures and the page again from a saved run."""
    from testalloc.base.folders import claiming_folder, replacing_outputs
    from testalloc.results.storage import load_results, require_saved_run

    require_saved_run(folder)
    with claiming_folder(folder, ()) as claimed:
        results = load_results(claimed)
        with replacing_outputs(claimed, keep=True) as scratch:
            _write_report(formats, all_figures, results, scratch)
    say(f"Wrote {folder / 'report.html'}.")


def _write_report(formats: list[Format] | None, every: bool, results: Any, folder: Path) -> None:
    from testalloc.reporting.page import write_report

    write_report(results, folder, formats or [Format.png], all_figures=every)


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, OSError):
        say("Stopped. The same command carries on from the work that was saved.", console=err)
        raise


def _from_here(path: str | None) -> str | None:
    """Flags name files from the working folder, while a scenario names them from its own."""
    from testalloc.base.files import user_path
    from testalloc.datasets.sources import is_local_path

    return str(user_path(path).absolute()) if path and is_local_path(path) else path


def _kits(text: str) -> Any:
    with suppress(ValueError):
        return whole_number(text)
    value = toml_value(text)
    return _from_here(text) if isinstance(value, str) else value
