"""Opening what is to be audited: a real table, an agents' log or a saved run."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from testalloc.audit.logs import MEANS, MOST_SUBJECTS, Log, Logs, read_agent_log, subject_name
from testalloc.base.errors import require
from testalloc.base.files import user_path
from testalloc.datasets import Panel, load_data
from testalloc.datasets.clean.cleaning import Wanted, clean
from testalloc.datasets.clean.selection import choose, read_populations, with_populations
from testalloc.datasets.recognise.headers import find_column
from testalloc.datasets.recognise.reading import Reading
from testalloc.datasets.sources.publishers import open_source
from testalloc.results import Results
from testalloc.results.storage import load_results
from testalloc.tables.limits import check_count
from testalloc.tables.reader import Source


def open_logs(
    source: Source | Panel | Results,
    how: Reading,
    wanted: Wanted,
    dates: tuple[pd.Timestamp | None, pd.Timestamp | None],
) -> Logs:
    """Each subject's tests and positives, from any source that `audit_allocation` takes.

    Args:
        source: A table of real results, an agents' log, or a run or its folder.
        how: What the user said about reading a table.
        wanted: The state, counties and populations to use.
        dates: The first and last day, for a source that is downloaded in parts.
    """
    if isinstance(source, str | Path) and (user_path(source) / "run.json").is_file():
        source = load_results(source)
    if isinstance(source, str) and source == "synthetic":
        source = load_data(state=wanted.state)
    if isinstance(source, Results):
        found = _from_run(source)
    elif isinstance(source, Panel):
        found = _from_panel(source)
    else:
        published = open_source(source, how, *dates)
        if not find_column(published.table, "agent"):
            return _from_panel(clean(published, how, wanted)[0])
        found = read_agent_log(published, how, wanted.state, _run_beside(source))
    return replace(found, logs=list(_narrowed(found, wanted, how)))


def _from_panel(panel: Panel) -> Logs:
    require(
        np.nansum(panel.tests) > 0,
        f"{panel.source} has no counts of tests, so there is no allocation to audit. If a column "
        "holds them, name it with --column tests=HEADER.",
    )
    states = {county.state for county in panel.counties}
    subject = (states.pop() if len(states) == 1 else None) or "all places"
    log = Log(subject, panel.counties, panel.dates, panel.tests[:, None], panel.positives[:, None])
    return Logs([log], f"{panel.source.removesuffix('.')}.", panel.notes)


def _from_run(results: Results) -> Logs:
    check_count(sum(len(c.agents) for c in results.cases), MOST_SUBJECTS, "subjects", "The run")
    logs = [
        Log(
            subject_name(agent, case.settings),
            case.counties,
            case.dates,
            case.kits(agent)[:, None],
            case.positives(agent)[:, None],
            case.assumptions["result_delay"],
        )
        for case in results.cases
        for agent in case.agents
    ]
    averaged = any(case.replications > 1 for case in results.cases)
    return Logs(logs, f"Simulated agents. {results.caption}", [MEANS] * averaged)


def _run_beside(source: Source) -> Logs | None:
    """The saved run whose daily.csv this is, which knows its populations, delay and credit."""
    if isinstance(source, pd.DataFrame) or Path(source).name != "daily.csv":
        return None
    folder = user_path(source).parent
    saved = all((folder / name).is_file() for name in ("run.json", "arrays.npz"))
    return _from_run(load_results(folder)) if saved else None


def _narrowed(found: Logs, wanted: Wanted, how: Reading) -> Iterator[Log]:
    """Each log with the populations given, and only the counties asked for."""
    every = list(dict.fromkeys(county for log in found.logs for county in log.counties))
    given = wanted.populations
    sizes = {} if given is None else read_populations(given, every, how.decimal)
    sized = dict(zip(every, with_populations(every, sizes), strict=True))
    for log in found.logs:
        kept = choose(log.counties, wanted.state, wanted.counties)
        counties = [sized[log.counties[place]] for place in kept]
        tests, positives = log.tests[..., kept], log.positives[..., kept]
        yield replace(log, counties=counties, tests=tests, positives=positives)
