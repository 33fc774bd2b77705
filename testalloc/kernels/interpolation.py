"""Reading a smooth function from a table, where solving for it would be too slow."""

from testalloc.base.arrays import Floats
from testalloc.kernels import inlined


@inlined
def bilinear(table: Floats, down: float, across: float) -> float:
    """The table spans an even grid on which `down` and `across` each run from 0 to 1."""
    rows, columns = table.shape
    row, column = down * (rows - 1), across * (columns - 1)
    i, j = min(int(row), rows - 2), min(int(column), columns - 2)
    near = table[i, j] + (table[i, j + 1] - table[i, j]) * (column - j)
    far = table[i + 1, j] + (table[i + 1, j + 1] - table[i + 1, j]) * (column - j)
    return near + (far - near) * (row - i)
