"""Writing single files so that none is left half written and no file of the user's is lost."""

import json
import os
import re
import secrets
import shutil
import stat
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from testalloc.base.errors import require

WRITTEN = ".written.json"  # lists the files in a folder that are ours to replace
PRIVATE = ".testalloc"  # in an output folder: its locks, and new files on their way in
_SCRATCH = re.compile(rf"{re.escape(PRIVATE)}[/\\]scratch-\w+[/\\]")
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
    with naming_failure(path):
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
                real.relative_to(folder).as_posix() not in written_files(folder),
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


def written_files(folder: Path) -> dict[str, int | None]:
    """The checksum of each file that testalloc wrote in a folder. A damaged record lists none.

    Args:
        folder: Any folder.
    """
    with suppress(OSError, ValueError, TypeError):
        record, inside = json.loads((folder / WRITTEN).read_bytes()), folder.resolve()
        if not isinstance(record, dict):  # the first release listed names alone
            record = dict.fromkeys(record)
        return {n: record[n] for n in record if (folder / n).resolve().is_relative_to(inside)}
    return {}


def _paths_among(inputs: Sequence[object]) -> list[Path]:
    paths = (user_path(each) for each in inputs if isinstance(each, str | os.PathLike))
    # Path.exists would raise on a URL that is too long to be a file's name.
    return [path for path in paths if os.path.exists(path)]  # noqa: PTH110


@contextmanager
def naming_failure(path: Path) -> Iterator[None]:
    """Report a failed write under the name that the user knows, not a scratch file's.

    Args:
        path: The file or folder that is being written.
    """
    try:
        yield
    except OSError as error:
        named = isinstance(error, WriteError) and not Path(error.filename).name.startswith(".")
        name = _SCRATCH.sub("", str(error.filename if named else path))
        raise WriteError(error.errno, error.strerror or str(error), name) from error
