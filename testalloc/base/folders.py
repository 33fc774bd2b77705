"""Replacing a folder's outputs as one set, though writers overlap or are killed."""

import json
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from testalloc.base.errors import InputError, listing, require
from testalloc.base.files import (
    PRIVATE,
    WRITTEN,
    naming_failure,
    protect_inputs,
    user_path,
    written_files,
)

if TYPE_CHECKING:
    from filelock import BaseFileLock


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
    with naming_failure(folder):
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
    with naming_failure(folder), _lock(folder, "writing"):
        for abandoned in (folder / PRIVATE).glob("scratch-*"):  # by writers that were killed
            shutil.rmtree(abandoned, ignore_errors=True)
        scratch = folder / PRIVATE / f"scratch-{secrets.token_hex(4)}"
        scratch.mkdir()
        try:
            yield scratch
            new = {name: _checksum(scratch / name) for name in _files_in(scratch)}
            with reading_outputs(folder):
                protect_folder(folder, names)  # another command may have had its turn first
                _protect_others_files(folder, list(new))
                kept = written_files(folder) if keep else {}
                _protect_edits(folder, {name: kept.get(name) for name in new})
                (scratch / WRITTEN).write_text(json.dumps(kept | new, indent=1))
                scratch.rename(folder / PRIVATE / "ready")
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
        if os.access(folder / PRIVATE, os.W_OK):  # a folder may be shared for reading only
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
        ours = written_files(folder)
        require(
            not (ours and names) or names[0] in ours,
            f"{folder} holds the output of another command, which would be lost; choose another.",
        )
        _protect_others_files(folder, names)
        for name in ours:
            protect_inputs(folder / name, *inputs)


def _finish_replacing(folder: Path) -> None:
    """Move a complete new set of files into place. Every step can be repeated after a kill."""
    ready = folder / PRIVATE / "ready"
    if (ready / WRITTEN).exists():
        new = written_files(ready)
        for name in written_files(folder).keys() - new:
            (folder / name).unlink(missing_ok=True)
        for name in [*(new.keys() & _files_in(ready)), WRITTEN]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (ready / name).replace(folder / name)
    shutil.rmtree(ready, ignore_errors=True)


def _lock(folder: Path, purpose: str) -> "BaseFileLock":
    """A lock that its holder may take again, and that is freed if its holder is killed."""
    from filelock import FileLock

    return FileLock(folder.resolve() / PRIVATE / f"{purpose}.lock", is_singleton=True)


def _protect_others_files(folder: Path, names: Sequence[str]) -> None:
    ours = written_files(folder)
    theirs = [
        name
        for name in names
        if os.path.lexists(folder / name) and (name not in ours or (folder / name).is_dir())
    ]
    # A file or a link in the place of a subfolder would stop the renames halfway.
    for subfolder in sorted({parent for name in names for parent in Path(name).parents[:-1]}):
        if (folder / subfolder).is_symlink() or (folder / subfolder).is_file():
            theirs.append(subfolder.as_posix())
    damaged = f" (or {WRITTEN} is damaged)" if (folder / WRITTEN).exists() and not ours else ""
    require(
        not theirs,
        f"{folder} holds {listing(theirs)}, which testalloc did not write{damaged}; "
        "move that away or choose another folder.",
    )


def _protect_edits(folder: Path, checksums: Mapping[str, int | None]) -> None:
    edited = [
        name
        for name, checksum in checksums.items()
        if checksum is not None
        and (folder / name).exists()
        and checksum != _checksum(folder / name)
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


def _files_in(folder: Path) -> list[str]:
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())
