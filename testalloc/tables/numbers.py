"""Reading columns of numbers. Where a spelling has two readings, the user chooses."""

import re

import numpy as np
import pandas as pd

from testalloc.base.errors import require
from testalloc.base.questions import Question, asking
from testalloc.base.vocabulary import pattern
from testalloc.tables.cells import by_spelling, refuse

_NUMBER = (  # with its thousands marked, or with an exponent
    r"[-+]?([1-9]\d{{0,2}}([{group}]\d{{3}})+([{mark}]\d*)?|\d*([{mark}]\d*)?([eE][-+]?\d+)?)"
)
_OTHER_MARK = {".": ",", ",": "."}
_LARGEST_COUNT = 1e12  # a hundred times the world's population
_BELOW = r"(?:n ?|> ?0 and )?<below> ?(\d+)(?:\.0)?\D*|(\d+)未満"
_AT_MOST = r"(?:n ?)?(?:<=|≤|[01] ?(?:[-–~〜]|to)) ?(\d+)\D*|(\d+) or (?:less|fewer)"
_PLACEHOLDERS = (-99, -999, -9999, -99999)


def parse_numbers(
    column: pd.Series, decimal: str | None = None, *, whole: bool = False, blanks: bool = False
) -> pd.Series:
    """Finite floats.

    Args:
        column: Cells indexed by line, and named by their header.
        decimal: "." or ","; needed only if no cell settles it.
        whole: Refuse fractions.
        blanks: Allow cells that are blank or withheld, such as "<5" or -999. They give NaN.

    >>> parse_numbers(pd.Series(["1.234,5", "7"])).tolist()
    [1234.5, 7.0]
    """
    way_out = ". Correct it, or write a withheld count as <5 or *" * (whole and blanks)
    numbers = _floats(column, decimal, whole, way_out)
    refuse(column, numbers.isna() & (not blanks), "is not a number")
    if whole:
        refuse(column, numbers % 1 > 0, "is not a whole number")
        refuse(column, numbers.abs() > _LARGEST_COUNT, "is too large to be a count")
    # Real corrections come in all sizes; a placeholder is always the same.
    below_zero = numbers[numbers < 0].unique()
    placeholder = blanks and len(below_zero) == 1 and below_zero[0] in _PLACEHOLDERS
    return numbers.mask(numbers < 0) if placeholder else numbers


def withheld_up_to(column: pd.Series) -> pd.Series:
    """The most that each withheld count can be: infinite for a bare mark, NaN for other cells.

    Args:
        column: Cells of counts.

    >>> withheld_up_to(pd.Series(["<5", "1-9", "*", "N/A"])).tolist()
    [4.0, 9.0, inf, nan]
    """
    return by_spelling(column, lambda text: text.str.lower().map(_most)).astype(float)


def parse_sizes(column: pd.Series, decimal: str | None = None) -> pd.Series:
    """Populations and totals, which may be estimates with decimals. Blank or zero gives NaN.

    Args:
        column: Cells indexed by line, and named by their header.
        decimal: "." or ","; needed only if no cell settles it.
    """
    sizes = _floats(column, decimal, whole=True).round()
    refuse(column, sizes < 0, "is below zero")
    return sizes.where(sizes > 0)


def _most(cell: str) -> float:
    if below := pattern(_BELOW).fullmatch(cell):
        return int(below[below.lastindex or 0]) - 1
    if at_most := re.fullmatch(_AT_MOST, cell):
        return int(at_most[1] or at_most[2])
    return np.inf if pattern("<withheld>").fullmatch(cell) else np.nan


def _floats(column: pd.Series, decimal: str | None, whole: bool, way_out: str = "") -> pd.Series:
    require(decimal in (None, ".", ","), f"decimal must be '.' or ',', not {decimal!r}.")
    if column.dtype.kind in "iuf":
        numbers = column.astype(float)
    else:
        numbers = by_spelling(column, lambda text: _numbers(text, decimal, whole, way_out)).astype(
            float
        )
    refuse(column, np.isinf(numbers), "is not a number")
    return numbers


def _numbers(text: pd.Series, decimal: str | None, whole: bool, way_out: str) -> pd.Series:
    if text.str.fullmatch("(-?[0-9]+)?").all():  # as in most files; this is ten times as quick
        return text.mask(text == "").astype(float)
    text = text.str.replace(r"[ '’](\d{3})", r"\1", regex=True).str.replace("−", "-")
    point, comma = (_with_mark(text, mark) for mark in ".,")
    if decimal is None:
        decimal = "," if comma.count() > point.count() else "."
        # A count of "1,234" and a weight of "1.234" are clear. With the other mark, neither is.
        doubtful = text.str.contains("." if whole else ",", regex=False) & point.notna()
        doubtful &= comma.notna() & (point != comma)
        if comma.count() == point.count() and doubtful.any():
            raise asking(_which_mark(text[doubtful]))
    numbers = point if decimal == "." else comma
    unread = text[numbers.isna().to_numpy()]
    no_count = pattern(f"<not_given>|<withheld>|{_BELOW}|{_AT_MOST}")
    refuse(unread, unread.str.lower().map(no_count.fullmatch).isna(), "is not a number" + way_out)
    return numbers


def _which_mark(doubtful: pd.Series) -> Question:
    line, cell = next(iter(doubtful.items()))
    choices = {mark: f"it is {_with_mark(doubtful, mark).iloc[0]:g}" for mark in ",."}
    wording = f"Line {line}, column {doubtful.name!r}: which is the decimal mark, given {cell!r}?"
    return Question(wording, "decimal", choices)


def _with_mark(text: pd.Series, mark: str) -> pd.Series:
    group = _OTHER_MARK[mark]
    fitting = text.where(text.str.fullmatch(_NUMBER.format(group=group, mark=mark)))
    return pd.to_numeric(fitting.str.replace(group, "").str.replace(mark, "."), errors="coerce")
