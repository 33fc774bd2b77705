"""Downloads, kept in the user's cache."""

import hashlib
import os
import re
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import unquote

from testalloc.base.errors import InputError
from testalloc.tables.limits import check_bytes

if TYPE_CHECKING:
    from requests import Response

TIMEOUT = 30  # seconds of silence
RETRIES = 2
LONGEST_WAIT = 60  # seconds; if a busy server asks for more, the user is told instead

Content = TypeVar("Content")


class _FinalError(Exception):
    """A failure that another try cannot mend. pooch retries any ValueError, as InputError is."""


def is_url(source: object) -> bool:
    """Whether a source is a web address.

    Args:
        source: What the user gave.
    """
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def url_name(url: str) -> str:
    """The file's name alone: the rest of an address may hold a password or token.

    Args:
        url: The address.
    """
    return unquote(re.split("[?#]", url)[0].rstrip("/").rpartition("/")[2].rpartition("@")[2])


def fetch(url: str, read: Callable[[Path], Content], sha256: str | None = None) -> Content:
    """Read a file that no longer changes, from the cache if it was downloaded before.

    Args:
        url: The address.
        read: Reads the file, and raises `InputError` if it is not what it should be. Such a file,
            like a proxy's sign-in page, is not kept.
        sha256: The file's checksum, if it is known.
    """
    import pooch

    folder = Path(os.environ.get("TESTALLOC_CACHE") or pooch.os_cache("testalloc"))
    cached = folder / _cache_name(url)
    if cached.exists():
        with suppress(InputError):
            return read(_retrieve(url, folder, sha256))
        cached.unlink(missing_ok=True)
    contents: list[Content] = []
    path = _retrieve(url, folder, sha256, lambda scratch: contents.append(read(scratch)))
    return contents[-1] if contents else read(path)  # another process may have just fetched it


def fetch_fresh(url: str) -> bytes:
    """A user's own address is never cached, as what it serves may change by the day.

    Args:
        url: The address.
    """
    with tempfile.TemporaryDirectory() as folder:
        return _retrieve(url, Path(folder), None).read_bytes()


def _cache_name(url: str) -> str:
    name = re.sub(r"[^\w.-]", "_", url_name(url)[-80:])
    return f"{hashlib.sha256(url.encode()).hexdigest()[:12]}-{name}"


def _retrieve(
    url: str, folder: Path, sha256: str | None, check: Callable[[Path], None] | None = None
) -> Path:
    import pooch

    key = _cache_name(url)
    store = pooch.create(
        folder, "", registry={key: sha256}, urls={key: url}, retry_if_failed=RETRIES
    )
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(store.fetch(key, downloader=_Transfer(check)))
    except (_FinalError, OSError, ValueError) as error:
        raise InputError(
            f"Could not download {url_name(url)}: {_cause(error)}. Get it from {_public(url)} by "
            "other means, and pass the file as the source (--data FILE)."
        ) from error


class _Transfer:
    """pooch calls this for each try, and moves the scratch file into the cache if it returns."""

    def __init__(self, check: Callable[[Path], None] | None) -> None:
        self._check = check
        self._wait = 0.0

    def __call__(self, url: str, scratch: str, _store: object) -> None:
        import requests

        time.sleep(self._wait)
        with requests.get(url, stream=True, timeout=TIMEOUT) as reply:
            self._wait = _retry_after(reply)
            if self._wait > LONGEST_WAIT:
                raise _FinalError(f"the server is busy, and asks for a wait of {self._wait:,.0f} s")
            reply.raise_for_status()
            try:
                _save(reply, Path(scratch), url_name(url))
                if self._check:
                    self._check(Path(scratch))
            except InputError as error:
                said = str(error).replace(Path(scratch).name, "the reply")
                raise _FinalError(said.removesuffix(".")) from error


def _retry_after(reply: "Response") -> float:
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    with suppress(InvalidHeader):
        return 0 if reply.ok else Retry().get_retry_after(reply.raw) or 0
    return 0


def _save(reply: "Response", path: Path, name: str) -> None:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    size = int(reply.headers.get("Content-Length", 0))
    check_bytes(size, name)
    with Progress(console=Console(stderr=True)) as progress, path.open("wb") as file:
        task = progress.add_task(escape(f"Downloading {name}"), total=size or None)
        for chunk in reply.iter_content(1 << 16):
            file.write(chunk)
            check_bytes(file.tell(), name)
            progress.update(task, completed=reply.raw.tell())


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.RequestException):
        return f"the server could not be reached, or broke off ({type(error).__name__})"
    return "its checksum is not the one expected" if "hash" in str(error) else str(error)


def _public(url: str) -> str:
    return re.sub(r"(?<=//)[^/]*@|[?#].*", "", url)
