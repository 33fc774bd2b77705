"""Arithmetic on stacks of small matrices, one for each replication."""

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.kernels import kernel


def diagonal(values: Floats) -> Floats:
    """A diagonal matrix for each row."""
    return values[..., None] * np.eye(values.shape[-1])


def times(left: Floats, right: Floats) -> Floats:
    """`left @ right`, as one large product if all replications share the matrix on the right."""
    if len(right) > 1:
        return left @ right
    return (left.reshape(-1, left.shape[2]) @ right[0]).reshape(*left.shape[:2], -1)


def inverse(matrices: Floats) -> Floats:
    """The inverse of each covariance matrix."""
    # With replications last, one arithmetic instruction serves several of them.
    work = matrices.transpose(1, 2, 0).copy()
    _invert(work, np.empty_like(work[0]))
    return np.ascontiguousarray(work.transpose(2, 0, 1))


@kernel
def _invert(matrix: Floats, column: Floats) -> None:
    """Invert covariance matrices in place, by sweeping each pivot out of their lower triangles.

    On a block's small matrices this takes a seventh of the time of `np.linalg.inv`.
    """
    size, each = len(matrix), range(matrix.shape[2])
    for pivot in range(size):
        scale = matrix[pivot, pivot]
        for r in each:
            scale[r] = -1 / scale[r]
        for i in range(size):
            entry = matrix[max(i, pivot), min(i, pivot)]
            for r in each:
                column[i, r] = entry[r]
        for i in range(size):
            if i != pivot:
                factor = matrix[max(i, pivot), min(i, pivot)]
                for r in each:
                    factor[r] *= -scale[r]
                for j in range(i + 1):
                    target, source = matrix[i, j], column[j]
                    for r in range(len(target) if j != pivot else 0):
                        target[r] -= factor[r] * source[r]
    for i in range(size):
        for j in range(i + 1):
            for r in each:
                matrix[i, j, r] = matrix[j, i, r] = -matrix[i, j, r]
