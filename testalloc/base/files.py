"""Writing outputs so that nothing is left half written and users' text stays text."""

import json
import re
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from testalloc.base.errors import listing, require

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_WRITTEN = ".written.json"  # the files in a folder that are ours to replace
_STAGING, _READY = ".staging", ".ready"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    require(not path.is_dir(), f"{path} is a folder; name a file to write.")
    if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing_outputs(folder: Path, keep: bool = False) -> Iterator[Path]:
    """Yield a scratch folder whose files replace, as a set, those last written to `folder`.

    Other files there are never touched. Once the new set is complete only renames remain, and
    `finish_replacing` completes them if they are cut short. With `keep`, the folder is known to be
    ours, and the new files join the set.
    """
    protect_folder(folder, ())
    staging = folder / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        names = _files_in(staging)
        protect_folder(folder, () if keep else names)
        kept = _written(folder) if keep else ()
        (staging / _WRITTEN).write_text(json.dumps(sorted({*names, *kept})))
        staging.rename(folder / _READY)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    finish_replacing(folder)


def finish_replacing(folder: Path) -> None:
    ready = folder / _READY
    if (ready / _WRITTEN).exists():
        new = _written(ready)
        for name in _written(folder) - new:
            (folder / name).unlink(missing_ok=True)
        for name in [*new.intersection(_files_in(ready)), _WRITTEN]:
            (folder / name).parent.mkdir(exist_ok=True)
            (ready / name).replace(folder / name)
    shutil.rmtree(ready, ignore_errors=True)


def protect_folder(folder: Path, names: Sequence[str], *inputs: str | Path | None) -> None:
    """Refuse an output folder in which these names are inputs, or someone else's files."""
    require(folder.is_dir() or not folder.exists(), f"{folder} is a file; name a folder to write.")
    finish_replacing(folder)
    ours = _written(folder)
    require(
        not (ours and names and ours.isdisjoint(names)),
        f"{folder} holds the output of another command, which would be lost; choose another.",
    )
    theirs = [name for name in names if name not in ours and (folder / name).exists()]
    require(
        not theirs,
        f"{folder} holds {listing(theirs)}, which testalloc did not write; choose another folder.",
    )
    for name in ours:
        protect_inputs(folder / name, *inputs)


def _files_in(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def _written(folder: Path) -> set[str]:
    record = folder / _WRITTEN
    names = json.loads(record.read_text()) if record.exists() else []
    return {name for name in names if (folder / name).resolve().is_relative_to(folder.resolve())}


def protect_inputs(out: Path, *inputs: str | Path | None) -> None:
    """Refuse to write over a file that the command reads."""
    for source in (Path(name) for name in inputs if name is not None):
        same = out.exists() and source.exists() and out.samefile(source)
        require(not same, f"{out} is also an input; choose another place for the output.")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write atomically, with an apostrophe before text that a spreadsheet would run."""
    other = path.suffix.lower() in (".xlsx", ".xls", ".parquet", ".json", ".png", ".svg", ".pdf")
    require(not other, f"The table is written as CSV, so name it {path.stem}.csv.")
    safe = table.rename(columns=_as_text)
    for name in safe.select_dtypes(["object", "str", "category"]):
        safe[name] = safe[name].astype("category").map(_as_text, na_action="ignore")
    with replacing(path) as scratch:
        safe.to_csv(scratch, index=False, lineterminator="\n")


def basis_column(caption: str) -> dict[str, str]:
    """A column that marks a table as made from synthetic data or modelled figures, if it is."""
    words = [word for word in ("synthetic", "modelled", "simulated") if word in caption.casefold()]
    return {"data": words[0]} if words else {}


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
