"""Keeping a kernel's machine code on disk, under a name that covers all the code that it holds.

numba's own cache watches only the file in which a kernel is written. It would go on running an
old copy of a helper or a constant that has changed in another file.
"""

import hashlib
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.serialize import dumps

from testalloc.base.files import replacing

# numba raises RuntimeError when it finds no folder that it can write to.
_NO_CACHE = (OSError, RuntimeError, EOFError, pickle.UnpicklingError)


class KernelCache(NullCache):
    """One file for each kernel and set of argument types. Without a disk, it keeps nothing.

    Args:
        function: The kernel's Python function.
    """

    def __init__(self, function: Any) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """The compiled kernel for these argument types, if it was saved."""
        # numba's cache would first import its whole compiler, which saved code has no need of.
        with suppress(*_NO_CACHE):
            saved = pickle.loads(self._path(sig, target_context.codegen()).read_bytes())
            return self._store.rebuild(target_context, saved)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        """Keep a kernel that has just been compiled."""
        with suppress(*_NO_CACHE):
            if self._store.check_cachable(cres):
                with replacing(self._path(sig, cres.codegen)) as scratch:
                    scratch.write_bytes(dumps(self._store.reduce(cres)))

    @cached_property
    def _store(self) -> Any:
        return CompileResultCacheImpl(self._function)

    def _path(self, argument_types: Any, codegen: Any) -> Path:
        machine = (sys.version, numba.__version__, np.__version__, codegen.magic_tuple())
        held = [*_contents(self._function, set()), *map(_layout, argument_types), machine]
        digest = hashlib.sha256(repr(held).encode()).hexdigest()[:24]
        return Path(self._store.locator.get_cache_path(), f"{self._function.__name__}-{digest}.nbc")


def _contents(value: Any, seen: set[Any]) -> Iterator[object]:
    """All that numba would compile into a kernel from this value, as plain data."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType):
        yield value.__qualname__, getattr(value, "compiler_options", None)
        if value not in seen:
            seen.add(value)
            yield from _contents((value.__code__, value.__defaults__, *_used_by(value)), seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        yield from _contents(value.co_consts, seen)
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _contents(item, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype.descr, value.shape, value.tobytes()
    elif callable(value) or isinstance(value, ModuleType):  # a library's, or a named tuple's class
        yield getattr(value, "__name__", None), getattr(value, "_fields", None)
        yield from (repr(member) for member in getattr(value, "__members__", {}).values())
    else:
        yield value


def _used_by(function: FunctionType) -> list[Any]:
    """The helpers and constants that a function names, directly or as `module.name`."""
    names = list(_names(function.__code__))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    modules = set()
    for value in used:  # the list grows, so that `package.module.name` is reached too
        if isinstance(value, ModuleType) and value is not np and value not in modules:
            modules.add(value)
            used += [vars(value)[name] for name in names if name in vars(value)]
    return used


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _layout(kind: Any) -> object:
    """An argument's type, with the order of a named tuple's fields, which its name leaves out."""
    members = map(_layout, getattr(kind, "types", ()))
    return str(kind), getattr(kind, "fields", None), list(members)
