"""Writing outputs so that none is left half written and no file of the user's is lost.

Single files go through `replacing` or `replacing_files`, and folders through `replacing_outputs`.
"""

import json
import os
import re
import secrets
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from testalloc.base.errors import InputError, listing, require

if TYPE_CHECKING:
    import pandas as pd
    from filelock import BaseFileLock

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_WRITTEN = ".written.json"  # lists the files in a folder that are ours to replace
_PRIVATE = ".testalloc"  # in an output folder: its locks, and new files on their way in
_SCRATCH = re.compile(rf"{re.escape(_PRIVATE)}[/\\]scratch-\w+[/\\]")
_MARK_BYTES = 8192  # a file's maker is named within this distance of its start or its end


class WriteError(OSError):
    """A failed write. Its message names the file, which a full disk's own error does not."""

    def __str__(self) -> str:
        return f"Cannot write {self.filename}: {self.strerror}."


def user_path(path: str | os.PathLike[str], base: str | Path = "") -> Path:
    """The file that a user means by a path. Every path from a user goes through here.

    Args:
        path: As typed. `~` is the home folder, even where no shell has expanded it.
        base: The folder that a relative path starts from; by default the working folder.

    >>> user_path("~/in.csv", "plans") == Path.home() / "in.csv"
    True
    """
    # Path.expanduser would raise on a name such as "~draft.csv", which is no user's home.
    return Path(base, os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds.

    Args:
        path: The file to write, whether or not it exists. Its folder is made if need be.
    """
    path = user_path(path)
    require(not path.is_dir(), f"{path} is a folder; name a file to write.")
    with _naming_failure(path):
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            yield path
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
        try:
            yield scratch
            if path.exists():
                shutil.copymode(path, scratch)  # a file that was made private stays so
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def replacing_files(marks: Mapping[Path, str], *inputs: object) -> Iterator[dict[Path, Path]]:
    """Yield a scratch path for each of a few files. None is replaced until all are written.

    Args:
        marks: The files to write, as for `protect_files`.
        inputs: What the command reads.
    """
    protect_files(marks, *inputs)
    with ExitStack() as stack:
        yield {path: stack.enter_context(replacing(path)) for path in marks}


def protect_files(marks: Mapping[Path, str], *inputs: object) -> None:
    """Refuse to replace an input, a file of a saved run, a read-only file, or one not ours.

    Args:
        marks: For each file to be written, some text that every such file of ours holds near its
            start or end, or in a workbook's properties: a table's header, or a page's generator.
        inputs: What the command reads. Anything that is not a path is passed over.
    """
    paths = [user_path(path) for path in marks]
    require(len({path.resolve() for path in paths}) == len(paths), "Two outputs have one name.")
    for path, mark in zip(paths, marks.values(), strict=True):
        require(not path.is_dir(), f"{path} is a folder; name a file to write.")
        if not path.is_file():
            continue
        protect_inputs(path, *inputs)
        # Renaming over a file ignores that file's own permissions, so they are checked here.
        require(path.stat().st_mode & stat.S_IWUSR, f"{path} is read-only; choose another name.")
        real = path.resolve()
        for folder in _paths_among(inputs):
            require(
                not real.is_relative_to(folder.resolve()),
                f"{path} is in the folder being read; choose another place for the output.",
            )
        for folder in real.parents:
            require(
                real.relative_to(folder).as_posix() not in _written(folder),
                f"{path} belongs to the results saved in {folder}; choose another name.",
            )
        require_ours(path, mark)


def require_ours(path: Path, mark: str) -> None:
    """Refuse to replace a file that is not ours.

    Args:
        path, mark: As for `is_ours`.
    """
    require(
        is_ours(path, mark),
        f"{path} exists, and this command did not write it; move it or write somewhere else.",
    )


def is_ours(path: Path, mark: str) -> bool:
    """Whether a file may be replaced: it is missing, is empty, or holds our mark.

    Args:
        path: The file.
        mark: As for `protect_files`.
    """
    if not path.is_file() or not (size := path.stat().st_size):
        return True
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as workbook:
        return mark.encode() in workbook.read("docProps/core.xml")
    with path.open("rb") as file:
        start = file.read(_MARK_BYTES)
        file.seek(max(0, size - _MARK_BYTES))
        return mark.encode() in start + file.read()


def protect_inputs(out: Path, *inputs: object) -> None:
    """Refuse to write over a file that the command reads, under any of its names.

    Args:
        out: The file to be written.
        inputs: What the command reads. Anything that is not a path is passed over.
    """
    out = user_path(out)
    same = out.exists() and any(out.samefile(source) for source in _paths_among(inputs))
    require(not same, f"{out} is also an input; choose another place for the output.")


@contextmanager
def claiming_folder(folder: str | Path, names: Sequence[str], *inputs: object) -> Iterator[Path]:
    """Keep other writers out of a folder during long work, and yield its path.

    If another writer is there already, this one is refused before it has done any work.

    Args:
        folder: Where the outputs will go, through `replacing_outputs`.
        names: As for `protect_folder`.
        inputs: What the command reads.
    """
    folder = user_path(folder)
    protect_folder(folder, names, *inputs)
    with _naming_failure(folder):
        try:
            claim = _lock(folder, "writing").acquire(timeout=0)
        except TimeoutError:
            busy = f"Another testalloc is writing to {folder}; wait for it or choose another."
            raise InputError(busy) from None
    with claim:
        yield folder


@contextmanager
def replacing_outputs(
    folder: str | Path, names: Sequence[str] = (), keep: bool = False
) -> Iterator[Path]:
    """Yield a scratch folder whose files replace, as a set, those last written to `folder`.

    Other files there are never touched, and writers take turns. Once the new set is complete only
    renames remain; if they are cut short, whoever next opens the folder finishes them.

    Args:
        folder: Where the outputs go.
        names: As for `protect_folder`. Further files may be written too.
        keep: Add to the set that is there, in place of replacing it. Files that the user has
            changed since they were written are then refused too.
    """
    folder = user_path(folder)
    protect_folder(folder, names)
    with _naming_failure(folder), _lock(folder, "writing"):
        for abandoned in (folder / _PRIVATE).glob("scratch-*"):  # by writers that were killed
            shutil.rmtree(abandoned, ignore_errors=True)
        scratch = folder / _PRIVATE / f"scratch-{secrets.token_hex(4)}"
        scratch.mkdir()
        try:
            yield scratch
            new = {name: _checksum(scratch / name) for name in _files_in(scratch)}
            with reading_outputs(folder):
                protect_folder(folder, names)  # another command may have had its turn first
                _protect_others_files(folder, list(new))
                kept = _written(folder) if keep else {}
                _protect_edits(folder, {name: kept.get(name) for name in new})
                (scratch / _WRITTEN).write_text(json.dumps(kept | new, indent=1))
                scratch.rename(folder / _PRIVATE / "ready")
                _finish_replacing(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def reading_outputs(folder: str | Path) -> Iterator[Path]:
    """Yield a folder's path, and hold its files as one whole set while they are read.

    Args:
        folder: One that `replacing_outputs` wrote, in this release or an earlier one.
    """
    folder = user_path(folder)
    with ExitStack() as stack:
        if os.access(folder / _PRIVATE, os.W_OK):  # a folder may be shared for reading only
            stack.enter_context(_lock(folder, "renaming"))
        _finish_replacing(folder)
        yield folder


def protect_folder(folder: str | Path, names: Sequence[str], *inputs: object) -> None:
    """Refuse an output folder in which an input, another command's output or a user's file is lost.

    Args:
        folder: Where the outputs will go.
        names: The files to be written. The first is one that no other command writes.
        inputs: What the command reads. Anything that is not a path is passed over.
    """
    with reading_outputs(folder) as folder:
        require(folder.is_dir() or not folder.exists(), f"{folder} is a file; name a folder.")
        ours = _written(folder)
        require(
            not (ours and names) or names[0] in ours,
            f"{folder} holds the output of another command, which would be lost; choose another.",
        )
        _protect_others_files(folder, names)
        for name in ours:
            protect_inputs(folder / name, *inputs)


def _finish_replacing(folder: Path) -> None:
    """Move a complete new set of files into place. Every step can be repeated after a kill."""
    ready = folder / _PRIVATE / "ready"
    if (ready / _WRITTEN).exists():
        new = _written(ready)
        for name in _written(folder).keys() - new:
            (folder / name).unlink(missing_ok=True)
        for name in [*(new.keys() & _files_in(ready)), _WRITTEN]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (ready / name).replace(folder / name)
    shutil.rmtree(ready, ignore_errors=True)


def write_csv(table: "pd.DataFrame", path: str | Path) -> None:
    """Write a table atomically, with an apostrophe before text that a spreadsheet would run.

    Args:
        table: Its index is left out.
        path: The file to write.
    """
    path = user_path(path)
    other = path.suffix.lower() in (".xlsx", ".xls", ".parquet", ".json", ".png", ".svg", ".pdf")
    require(not other, f"The table is written as CSV, so name it {path.stem}.csv.")
    # Formatting each distinct value once makes daily.csv 3 times as quick as with `to_csv`.
    columns = [_cells(column) for _, column in table.items()]
    header = [_cell(name) for name in table.columns]
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        rows = chain([header], zip(*columns, strict=True))
        file.writelines((",".join(row) or '""') + "\n" for row in rows)  # readers skip blank lines


def basis_column(caption: str) -> dict[str, str]:
    """A column that marks a table as made from synthetic data or modelled figures, if it is.

    Args:
        caption: The line that credits the table's source.
    """
    words = [word for word in ("synthetic", "modelled", "simulated") if word in caption.casefold()]
    return {"data": words[0]} if words else {}


def _cells(column: "pd.Series") -> Sequence[str]:
    import numpy as np

    codes, values = column.factorize()
    texts = map(_cell, values) if values.dtype.kind == "O" else values.astype("str").tolist()
    return np.array([*texts, ""], dtype=object)[codes].tolist()  # a missing value's code is -1


def _cell(value: object) -> str:
    text = f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else str(value)
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def _lock(folder: Path, purpose: str) -> "BaseFileLock":
    """A lock that its holder may take again, and that is freed if its holder is killed."""
    from filelock import FileLock

    return FileLock(folder.resolve() / _PRIVATE / f"{purpose}.lock", is_singleton=True)


def _protect_others_files(folder: Path, names: Sequence[str]) -> None:
    ours = _written(folder)
    theirs = [
        name
        for name in names
        if os.path.lexists(folder / name) and (name not in ours or (folder / name).is_dir())
    ]
    # A file or a link in the place of a subfolder would stop the renames halfway.
    for subfolder in sorted({parent for name in names for parent in Path(name).parents[:-1]}):
        if (folder / subfolder).is_symlink() or (folder / subfolder).is_file():
            theirs.append(subfolder.as_posix())
    damaged = f" (or {_WRITTEN} is damaged)" if (folder / _WRITTEN).exists() and not ours else ""
    require(
        not theirs,
        f"{folder} holds {listing(theirs)}, which testalloc did not write{damaged}; "
        "move that away or choose another folder.",
    )


def _protect_edits(folder: Path, checksums: Mapping[str, int | None]) -> None:
    edited = [
        name
        for name, checksum in checksums.items()
        if (folder / name).exists() and checksum not in (None, _checksum(folder / name))
    ]
    require(
        not edited,
        f"{folder} holds {listing(edited)}, changed since testalloc wrote it; move that away.",
    )


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while part := file.read(2**20):  # a national run's daily.csv takes hundreds of MB
            checksum = zlib.crc32(part, checksum)
    return checksum


def _written(folder: Path) -> dict[str, int | None]:
    """The checksum of each file that testalloc wrote in a folder. A damaged record lists none."""
    with suppress(OSError, ValueError, TypeError):
        record, inside = json.loads((folder / _WRITTEN).read_bytes()), folder.resolve()
        if not isinstance(record, dict):  # the first release listed names alone
            record = dict.fromkeys(record)
        return {n: record[n] for n in record if (folder / n).resolve().is_relative_to(inside)}
    return {}


def _files_in(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


def _paths_among(inputs: Sequence[object]) -> list[Path]:
    paths = (user_path(each) for each in inputs if isinstance(each, str | os.PathLike))
    # Path.exists would raise on a URL that is too long to be a file's name.
    return [path for path in paths if os.path.exists(path)]  # noqa: PTH110


@contextmanager
def _naming_failure(path: Path) -> Iterator[None]:
    """Report a failed write under the name that the user knows, not a scratch file's."""
    try:
        yield
    except OSError as error:
        named = isinstance(error, WriteError) and not Path(error.filename).name.startswith(".")
        name = _SCRATCH.sub("", str(error.filename if named else path))
        raise WriteError(error.errno, error.strerror or str(error), name) from error
