"""Getting the bytes out of a file, folder, archive or address. Nothing is unpacked to disk."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Any

from testalloc.base.errors import InputError, require
from testalloc.base.files import user_path
from testalloc.tables import limits
from testalloc.tables.download import fetch_fresh, is_url, url_name

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DATA_FILE = re.compile(r"[^.~].*\.(csv|tsv|txt|json|xls[xmb]?|ods|parquet)", re.IGNORECASE)
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


@dataclass(frozen=True)
class Document:
    """One file's bytes.

    Args:
        name: Without its folder, so that outputs can show it.
        content: The bytes, unpacked.
    """

    name: str
    content: bytes


def source_name(source: object) -> str:
    """What messages and outputs call a source.

    Args:
        source: A path, URL or DataFrame.
    """
    if not isinstance(source, str | Path):
        return "DataFrame"
    return url_name(str(source)) if is_url(source) else user_path(source).absolute().name


def open_documents(source: str | Path) -> list[Document]:
    """The one file, or the data files in a folder or archive.

    Args:
        source: A path or URL.
    """
    name, path = source_name(source), user_path(source)
    if is_url(source):
        return _unpack(Document(name, fetch_fresh(str(source))))
    require(str(source) and path.exists(), f"There is no file or folder {str(source)!r}.")
    with reading(name):
        if path.is_dir():
            files = (file for file in sorted(path.rglob("*")) if file.is_file())
            return _gather(name, ((f.name, f.stat().st_size, f.read_bytes) for f in files))
        limits.check_bytes(path.stat().st_size, name)
        return _unpack(_read(name, path.open("rb")))


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn the errors that each format's library has for a damaged file into `InputError`.

    Args:
        name: The file's name.
    """
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Could not read {name}: {str(error).strip().rstrip('.')}.") from error


def _read(name: str, stream: IO[bytes]) -> Document:
    content = BytesIO()
    with stream:
        while chunk := stream.read(1 << 22):
            content.write(chunk)
            limits.check_bytes(content.tell(), name)
    return Document(name, content.getvalue())


def _unpack(document: Document) -> list[Document]:
    with reading(document.name):
        for signature, unpacker in _UNPACKERS.items():
            if document.content.startswith(signature):
                document = _read(document.name, unpacker(BytesIO(document.content)))
        if document.content[257:262] == b"ustar":
            return _tar_members(document)
        return _zip_members(document) if document.content[:4] == b"PK\x03\x04" else [document]


def _tar_members(document: Document) -> list[Document]:
    with tarfile.open(fileobj=BytesIO(document.content)) as archive:
        files = ((m, archive.extractfile(m)) for m in archive if m.isfile())
        return _gather(document.name, ((m.name, m.size, file.read) for m, file in files if file))


def _zip_members(document: Document) -> list[Document]:
    with zipfile.ZipFile(BytesIO(document.content)) as archive:
        members = archive.infolist()
        limits.check_count(len(members), limits.MAX_FILES, "files", document.name)
        limits.check_bytes(sum(member.file_size for member in members), document.name)
        if _WORKBOOK_PARTS & set(archive.namelist()):
            _check_sheets(archive, document.name)
            return [document]
        return _gather(
            document.name, ((m.filename, m.file_size, archive.open(m).read) for m in members)
        )


def _check_sheets(workbook: zipfile.ZipFile, name: str) -> None:
    """A sheet is read as one rectangle, so one stray cell far away can fill the memory."""
    for part in workbook.namelist():
        if corner := _LAST_CELL.search(workbook.open(part).read(4096)):
            column = reduce(lambda number, letter: 26 * number + letter - ord("@"), corner[1], 0)
            limits.check_shape(int(corner[2]), column, name)


def _gather(whole: str, files: Iterable[tuple[str, int, Callable[[], bytes]]]) -> list[Document]:
    """Read the data files among (path, size, reader) triples."""
    documents, total = [], 0
    for count, (path, size, read) in enumerate(files, 1):
        limits.check_count(count, limits.MAX_FILES, "files", whole)
        if _DATA_FILE.fullmatch(name := PurePosixPath(path).name):
            total += size
            limits.check_bytes(total, whole)
            documents.append(Document(name, read()))
    require(documents, f"{whole} holds no data files.")
    return documents
