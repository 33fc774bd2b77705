"""Which code a run depends on, so that work done by other code is never mixed into it."""

import ast
import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType

import numpy as np

_PACKAGE = Path(__file__).parents[2]
_LIBRARY_FOLDERS = (f"{sysconfig.get_path('stdlib')}{os.sep}", f"{_PACKAGE}{os.sep}")

_digest_at_import: dict[str, str | None] = {}
_first_seen: dict[str, tuple[object, str | None]] = {}  # each loaded module's spec and digest


@cache
def library_versions() -> dict[str, str]:
    """What must match for two processes to give the same results."""
    sources = b"\0".join(_source(file) for file in sorted(_PACKAGE.rglob("*.py")))
    return {
        "testalloc": hashlib.sha256(sources).hexdigest(),
        "NumPy": ".".join(np.__version__.split(".")[:2]),  # a feature release may draw differently
    }


def uninstalled_modules() -> dict[str, Path]:
    """The loaded modules that belong to neither Python, testalloc nor an installed library."""
    files = {}
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if file and module.__name__ == name and _is_users(name, file):
            files[name] = Path(file)
    return files


def users_modules() -> dict[str, Path]:
    """Those uninstalled modules that can be sent to a worker: none of their package is compiled."""
    files, extensions = uninstalled_modules(), tuple(EXTENSION_SUFFIXES)
    compiled = {_top(name) for name, file in files.items() if file.name.endswith(extensions)}
    return {name: file for name, file in files.items() if _top(name) not in compiled}


def imported_later(modules: dict[str, Path]) -> set[str]:
    """The user's modules that may be imported when a function of one of these modules is called.

    Args:
        modules: Each module's file, by its name.
    """
    waiting = [name for pair in modules.items() for name in _imports(*pair, in_functions=True)]
    found = set()
    while waiting:
        name = waiting.pop()
        if name not in found and (file := _file_of(name)) and _is_users(name, str(file)):
            found.add(name)
            waiting += [name.rpartition(".")[0], *_imports(name, file, in_functions=False)]
    return found


def digests(names: Iterable[str]) -> dict[str, str | None]:
    """A hash of each module's file as it is now, or None if there is none. Nothing is imported.

    Args:
        names: Modules, as an import statement names them.
    """
    files = {name: _file_of(name) for name in names}
    return {n: hashlib.sha256(_source(f)).hexdigest() if f else None for n, f in files.items()}


def running_digests(names: Iterable[str]) -> dict[str, str | None]:
    """Like `digests`, but a loaded module keeps its first hash here until it is loaded again.

    A notebook goes on running the old code of a module whose file has been edited.

    Args:
        names: Modules, as an import statement names them.
    """
    found = digests(names)
    for name in found:
        if spec := getattr(sys.modules.get(name), "__spec__", None):  # a reload makes a new one
            if name not in _first_seen or _first_seen[name][0] is not spec:
                _first_seen[name] = spec, found[name]
            found[name] = _first_seen[name][1]
    return found


def differences(libraries: dict[str, str], modules: dict[str, str | None]) -> list[str]:
    """What this process has in another version than the process that sent it work.

    Args:
        libraries: The sender's `library_versions`.
        modules: The sender's `digests`. A module that is missing here fails by itself if needed.
    """
    # A worker goes on running a module that it has imported, whatever becomes of the file.
    _digest_at_import.update(
        digests(n for n in modules if n not in sys.modules or n not in _digest_at_import)
    )
    here = _digest_at_import | library_versions()
    return [name for name, sent in (libraries | modules).items() if here[name] not in (sent, None)]


def _is_users(name: str, file: str) -> bool:
    if file.startswith(_LIBRARY_FOLDERS) or "site-packages" in file or "dist-packages" in file:
        return False
    path = Path(file).absolute()
    depth = name.count(".") + (path.stem == "__init__")
    root = path.parents[min(depth, len(path.parents) - 1)]
    return path.is_file() and path.relative_to(root).parts[0] not in _installed_in(root)


@cache
def _installed_in(folder: Path) -> set[str]:
    """The files and folders that an installer put here, as `pip install --target` does."""
    records = (record.read_text("utf-8") for record in folder.glob("*.dist-info/RECORD"))
    return {line.partition(",")[0].partition("/")[0] for r in records for line in r.splitlines()}


def _imports(name: str, file: Path, in_functions: bool) -> Iterator[str]:
    """The names that a module's import statements could load; some are not modules."""
    try:
        tree = ast.parse(_source(file))
    except (SyntaxError, ValueError):
        return
    functions = [n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
    package = name if file.stem == "__init__" else name.rpartition(".")[0]
    for node in (n for part in (functions if in_functions else [tree]) for n in ast.walk(part)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import outside any package
                parent = resolve_name("." * node.level + (node.module or ""), package)
                yield from (parent, *(f"{parent}.{alias.name}" for alias in node.names))


def _file_of(name: str) -> Path | None:
    """Where a module is, or would be found. `find_spec` alone would import its package."""
    if name in sys.modules:
        file = getattr(sys.modules[name], "__file__", None)
    else:
        spec = None
        with suppress(ValueError):  # an empty name, or one within a script
            spec = find_spec(_top(name))
        for part in name.split(".")[1:]:
            spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or ()))
        file = spec and spec.origin
    return Path(file) if file and Path(file).is_file() else None


def _source(file: Path) -> bytes:
    return file.read_bytes().replace(b"\r\n", b"\n")  # a checkout on Windows is the same code


def _top(name: str) -> str:
    return name.partition(".")[0]
