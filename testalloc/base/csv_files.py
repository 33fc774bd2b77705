"""Writing tables as CSV that is safe to open in a spreadsheet."""

import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from testalloc.base.errors import require
from testalloc.base.files import replacing, user_path

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def write_csv(table: "pd.DataFrame", path: str | Path) -> None:
    """Write a table atomically, with an apostrophe before text that a spreadsheet would run.

    Args:
        table: Its index is left out.
        path: The file to write.
    """
    path = user_path(path)
    other = path.suffix.lower() in (".xlsx", ".xls", ".parquet", ".json", ".png", ".svg", ".pdf")
    require(not other, f"The table is written as CSV, so name it {path.stem}.csv.")
    # Formatting each distinct value once makes daily.csv 3 times as quick as with `to_csv`.
    columns = [_cells(column) for _, column in table.items()]
    header = [_cell(name) for name in table.columns]
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        rows = chain([header], zip(*columns, strict=True))
        file.writelines((",".join(row) or '""') + "\n" for row in rows)  # readers skip blank lines


def basis_column(caption: str) -> dict[str, str]:
    """A column that marks a table as made from synthetic data or modelled figures, if it is.

    Args:
        caption: The line that credits the table's source.
    """
    words = [word for word in ("synthetic", "modelled", "simulated") if word in caption.casefold()]
    return {"data": words[0]} if words else {}


def _cells(column: "pd.Series") -> Sequence[str]:
    import numpy as np

    codes, values = column.factorize()
    texts = map(_cell, values) if values.dtype.kind == "O" else values.astype("str").tolist()
    return np.array([*texts, ""], dtype=object)[codes].tolist()  # a missing value's code is -1


def _cell(value: object) -> str:
    text = f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else str(value)
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text
