"""What the compiled loops share: how they are compiled, and how arrays and seeds reach them."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike

from testalloc.base.arrays import Floats
from testalloc.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# NumPy's error model drops the check on each division, which would stop loops from vectorising.
# Without numba's runtime a row costs no reference counting, and callers allocate every array.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk if there is a place for it.

    A kernel may call only inlined functions. Any other would exist in two compiled copies that
    round differently, one for the run that compiles it and one for later runs.

    Args:
        function: Takes numbers, arrays and tuples of them, and allocates no array.
    """
    options = _noted(function, nogil=True, no_cfunc_wrapper=True)
    compiled = numba.njit(**options)(function)
    compiled._cache = KernelCache(function)
    return compiled


def inlined(function: Function) -> Function:
    """Let kernels inline a function, which stays plain Python for every other caller.

    Args:
        function: A helper, written as a kernel is.
    """
    return register_jitable(**_noted(function, forceinline=True))(function)


def reordered(function: Function) -> Function:
    """Like `inlined`, and free to reorder its sums and products so that they vectorise.

    Args:
        function: A helper, written as a kernel is.
    """
    options = _noted(function, forceinline=True, fastmath={"contract", "reassoc", "nsz"})
    return register_jitable(**options)(function)


def _noted(function: Any, **changes: Any) -> dict[str, Any]:
    """The options to compile with, noted on the function so that the cache sees them change."""
    options = _OPTIONS | changes
    function.compiler_options = options | {"fastmath": sorted(options["fastmath"])}
    return options


def rows(values: ArrayLike) -> Floats:
    """A row for each replication, or one row for them all, in the layout that kernels expect.

    Args:
        values: A number for each county, or a row of them for each replication.
    """
    array = np.asarray(values, dtype=np.float64, order="C")
    if not array.flags.writeable:  # numba would compile a second copy for read-only input
        array = array.copy()
    return array if array.ndim == 2 else array.reshape(1, -1)


@numba.njit(inline="always")
def row_of(array: Floats, replication: int) -> Floats:
    """One replication's row of an array from `rows`, for use inside a kernel."""
    return array[min(replication, len(array) - 1)]
