"""Saved runs. `run.json` and `arrays.npz` hold everything; the CSV files are for people."""

import datetime
import json
import platform
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from testalloc.base.csv_files import basis_column, write_csv
from testalloc.base.errors import InputError, require
from testalloc.base.folders import reading_outputs, replacing_outputs
from testalloc.datasets.provenance import BASES, Provenance
from testalloc.engine.tally import Tally
from testalloc.model.uncertainty import Draws
from testalloc.places.county import County
from testalloc.results.about import AgentInfo, ScoreInfo
from testalloc.results.case import Case
from testalloc.results.curves import SUPPLY_KEYS
from testalloc.results.migrations import migrated
from testalloc.results.run import Results

FORMAT_VERSION = 2
FILES = ("run.json", "arrays.npz", "summary.csv", "ranks.csv", "daily.csv", "counties.csv")
OPTIONAL_FILES = ("robustness.csv", "supply.csv")

_MARKS = (*BASES, "partly modelled")
_OWN = (
    "title",
    "baseline",
    "margin",
    "scenario",
    "command",
    "published",
    "lead_score",
    "price_per_kit",
)


def save_results(
    results: Results, folder: str | Path, more: Callable[[Results, Path], object] | None = None
) -> None:
    """Write a run to a folder, replacing as a whole any run that was there.

    Args:
        results: The run.
        folder: Made if need be. Files in it that testalloc did not write are never touched.
        more: Called with the results and a scratch folder, to write further files of the run.
    """
    with replacing_outputs(folder, FILES) as scratch:
        record = json.dumps(_record(results), indent=1, default=_plain, ensure_ascii=False)
        (scratch / "run.json").write_text(record + "\n", encoding="utf-8")
        np.savez(scratch / "arrays.npz", allow_pickle=False, **_arrays(results))
        basis = basis_column(results.caption)
        write_csv(results.summary.assign(data=results.caption), scratch / "summary.csv")
        write_csv(results.ranks().assign(**basis), scratch / "ranks.csv")
        write_csv(_marked(results, results.daily, _basis_by_day), scratch / "daily.csv")
        write_csv(_marked(results, results.counties, _basis_by_county), scratch / "counties.csv")
        if any(case.draws for case in results.cases):
            write_csv(results.robustness.assign(**basis), scratch / "robustness.csv")
        if set(results.swept) & set(SUPPLY_KEYS):
            write_csv(results.supply_curve().assign(**basis), scratch / "supply.csv")
        if more:
            more(results, scratch)


def load_results(folder: str | Path) -> Results:
    """Open a run saved by this release or any earlier one.

    Args:
        folder: Where `testalloc run` or `save_results` wrote it.

    >>> import tempfile, testalloc as ta
    >>> results = ta.Simulation(end="2020-06-07", replications=2).run()
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_results(results, folder)
    ...     load_results(folder).summary.equals(results.summary)
    True
    """
    require_saved_run(folder)
    with reading_outputs(folder) as folder:
        return _read(folder)


def require_saved_run(folder: str | Path) -> None:
    """Refuse a folder that holds no run."""
    with reading_outputs(folder) as folder:
        has_record = (folder / "run.json").is_file()
        require(has_record, f"{folder} holds no saved run: run.json is missing.")


def _read(folder: Path) -> Results:
    try:
        record = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        require(
            record["format_version"] <= FORMAT_VERSION,
            f"{folder} was saved in format {record['format_version']} by a later testalloc; this "
            f"one reads up to format {FORMAT_VERSION}. Upgrade testalloc.",
        )
        record = migrated(record)
        with np.load(folder / "arrays.npz") as arrays:
            cases = [_case(case, arrays, f"{n}.") for n, case in enumerate(record["cases"])]
        return Results(cases, **{key: record[key] for key in _OWN})
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"The saved run in {folder} is damaged: {error!r}") from None


def _marked(
    results: Results, table: pd.DataFrame, by_row: Callable[[np.ndarray], np.ndarray]
) -> pd.DataFrame:
    """With a `data` column that marks the rows which rest on anything but measured rates."""
    everywhere = basis_column(results.caption)
    bases = [(case.basis, len(case.agents)) for case in results.cases if case.basis is not None]
    if len(bases) < len(results.cases) or everywhere == {"data": "synthetic"}:
        return table.assign(**everywhere)
    marks = np.concatenate([np.tile(by_row(basis), agents) for basis, agents in bases])
    return table.assign(data=pd.Categorical.from_codes(marks, _MARKS)) if marks.any() else table


def _basis_by_day(basis: np.ndarray) -> np.ndarray:
    return basis.ravel()


def _basis_by_county(basis: np.ndarray) -> np.ndarray:
    return np.where((basis == basis[0]).all(axis=0), basis[0], len(BASES))


def _record(results: Results) -> dict[str, Any]:
    libraries = {name: version(name) for name in ("testalloc", "numpy", "numba", "pandas")}
    return {
        "format_version": FORMAT_VERSION,
        "versions": libraries | {"python": platform.python_version()},
        "data_hash": results.cases[0].provenance.digest,
        **{key: getattr(results, key) for key in _OWN},
        "cases": [
            {
                "settings": case.settings,
                "start": case.start,
                "assumptions": case.assumptions,
                "provenance": asdict(case.provenance),
                "uncertainty": case.uncertainty,
                "agents": case.sees,
                "about": {label: asdict(info) for label, info in case.about.items()},
                "scores": {label: asdict(info) for label, info in case.scores.items()},
                "counties": [vars(county) for county in case.counties],
            }
            for case in results.cases
        ],
    }


def _arrays(results: Results) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for number, case in enumerate(results.cases):
        own = {"supply": case.supply, "rates": case.rates, "reported": case.reported}
        own["basis"] = case.basis
        if case.draws:
            own |= {f"drawn.{key}": values for key, values in case.draws.values.items()}
            own["draw"] = case.draws.of_replication
        arrays |= {f"{number}.{key}": array for key, array in own.items() if array is not None}
        for agent, tally in enumerate(case.tallies.values()):
            arrays |= tally.arrays(f"{number}.{agent}.")
    return arrays


def _case(record: dict[str, Any], arrays: Mapping[str, np.ndarray], prefix: str) -> Case:
    known, draws = record["provenance"], None
    if ranges := {key: (low, high) for key, (low, high) in record["uncertainty"].items()}:
        values = {key: arrays[f"{prefix}drawn.{key}"] for key in ranges}
        draws = Draws(ranges, values, arrays[f"{prefix}draw"])
    return Case(
        settings=record["settings"],
        counties=tuple(County(**county) for county in record["counties"]),
        start=datetime.date.fromisoformat(record["start"]),
        supply=arrays[f"{prefix}supply"],
        rates=arrays[f"{prefix}rates"],
        reported=arrays.get(f"{prefix}reported"),
        assumptions=record["assumptions"],
        provenance=Provenance(**known | {key: tuple(known[key]) for key in ("modelled", "notes")}),
        sees=record["agents"],
        about={label: AgentInfo(**info) for label, info in record["about"].items()},
        draws=draws,
        basis=arrays.get(f"{prefix}basis"),
        scores={label: ScoreInfo(**info) for label, info in record["scores"].items()},
        tallies={
            agent: Tally.from_arrays(arrays, f"{prefix}{number}.")
            for number, agent in enumerate(record["agents"])
        },
    )


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)
