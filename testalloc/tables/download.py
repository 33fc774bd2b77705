"""Downloads, kept in the user's cache."""

import hashlib
import os
import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from testalloc.base.errors import InputError
from testalloc.tables.limits import check_bytes

if TYPE_CHECKING:
    from requests import Response

TIMEOUT = 30  # seconds of silence
RETRIES = 2


class _FinalError(Exception):
    """A failure that another try cannot mend. pooch retries any ValueError, as InputError is."""


def is_url(source: object) -> bool:
    return isinstance(source, str) and source.lower().startswith(("http://", "https://"))


def url_name(url: str) -> str:
    """The file's name alone: the rest of an address may hold a password or token."""
    return unquote(re.split("[?#]", url)[0].rstrip("/").rpartition("/")[2].rpartition("@")[2])


def fetch(url: str, sha256: str | None = None) -> Path:
    """A file that no longer changes, from the cache if it was downloaded before."""
    import pooch

    return _retrieve(
        url, Path(os.environ.get("TESTALLOC_CACHE") or pooch.os_cache("testalloc")), sha256
    )


def fetch_fresh(url: str) -> bytes:
    """A user's own address is never cached, as what it serves may change by the day."""
    with tempfile.TemporaryDirectory() as folder:
        return _retrieve(url, Path(folder), None).read_bytes()


def _retrieve(url: str, folder: Path, sha256: str | None) -> Path:
    import pooch

    name = url_name(url)
    key = hashlib.sha256(url.encode()).hexdigest()[:12] + "-" + re.sub(r"[^\w.-]", "_", name[-80:])
    store = pooch.create(
        folder, "", registry={key: sha256}, urls={key: url}, retry_if_failed=RETRIES
    )
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(store.fetch(key, downloader=_transfer))
    except _FinalError as error:
        raise InputError(str(error)) from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not download {name}: {_cause(error)}. Get it from {_public(url)} by other "
            "means, and pass the file as the source (--data FILE)."
        ) from error


def _transfer(url: str, scratch: str, _store: object) -> None:
    """pooch moves the scratch file into the cache only if this returns."""
    import requests

    with requests.get(url, stream=True, timeout=TIMEOUT) as reply:
        reply.raise_for_status()
        try:
            _save(reply, Path(scratch), url_name(url))
        except InputError as error:
            raise _FinalError(error) from error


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
