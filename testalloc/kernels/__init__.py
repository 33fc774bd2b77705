"""What the compiled loops share: how they are compiled, and how arrays and seeds reach them."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike

from testalloc.base.arrays import Floats

Function = TypeVar("Function", bound=Callable[..., Any])

# NumPy's error model drops the check on each division, which would stop loops from vectorising.
# Without numba's runtime a row costs no reference counting, and callers allocate every array.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk.

    A kernel may call only inlined functions. Any other would exist in two compiled copies that
    round differently, one for the run that compiles it and one for later runs.
    """
    options: dict[str, Any] = _OPTIONS | {"cache": True, "nogil": True, "no_cfunc_wrapper": True}
    return numba.njit(**options)(function)


def inlined(function: Function) -> Function:
    """Let kernels inline a function, which stays plain Python for every other caller."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def reordered(function: Function) -> Function:
    """Like `inlined`, and free to reorder its sums and products so that they vectorise."""
    options = _OPTIONS | {"fastmath": {"contract", "reassoc", "nsz"}}
    return register_jitable(forceinline=True, **options)(function)


def rows(values: ArrayLike) -> Floats:
    """A row for each replication, or one row for them all, in the layout that kernels expect."""
    array = np.asarray(values, dtype=np.float64, order="C")
    if not array.flags.writeable:  # numba would compile a second copy for read-only input
        array = array.copy()
    return array if array.ndim == 2 else array.reshape(1, -1)


@numba.njit(inline="always")
def row_of(array: Floats, replication: int) -> Floats:
    return array[min(replication, len(array) - 1)]
