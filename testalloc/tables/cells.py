"""Reading columns of numbers and dates. Where a spelling has two readings, the user chooses."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd

from testalloc.base.errors import InputError, require
from testalloc.base.spelling import simplify

WEEK = "week|woche|sema"  # in a header

_NOT_GIVEN = r"(?i)|n/?a|n\.a\.|#n/a|nan|null|none|[-–—.*]+|<=?\d+|suppressed|unknown"
_NUMBER = r"[-+]?([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d*)([{mark}]\d*)?([eE][-+]?\d+)?"
_OTHER_MARK = {".": ",", ",": "."}
_LARGEST_COUNT = 1e12

_TIME = r"(?i)[T ,]+\d{1,2}:\d\d.*"
_DAY_AND_MONTH = r"^(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)$"
_YEAR_WEEK = r"(?i)^(\d{4})[- ]?[WS]?(\d\d?)$"
_WHOLE_DATE = (  # year, month and day are all there, so the parser has none to make up
    r"\d{8}|\d{4}\D+\d\d?\D+\d\d?|\d{4}\W[A-Za-z]+\W\d\d?|"
    r".*[A-Za-z]{3}\W+\d\d?\D+\d{4}|\D*\d\d?\W?[A-Za-z ]{3,}\W*(\d\d){1,2}"
)

_DAY_OR_MONTH = (
    "could be day first or month first. Choose with --date-order dmy or --date-order mdy "
    "(date_order in a scenario)"
)

_DECIMAL_OR_THOUSANDS = (
    "could have a decimal mark or a thousands mark. Name the decimal mark with --decimal . or "
    "--decimal , (decimal in a scenario)"
)


def parse_numbers(
    column: pd.Series, decimal: str | None = None, *, whole: bool = False, blanks: bool = False
) -> pd.Series:
    """Finite floats, with NaN for blank or suppressed cells if `blanks` allows them.

    `decimal` is "." or ",", and is needed only if no cell settles it.

    >>> parse_numbers(pd.Series(["1.234,5", "7"])).tolist()
    [1234.5, 7.0]
    """
    numbers = _floats(column, decimal, whole)
    refuse(column, numbers.isna() & (not blanks), "is not a number")
    if whole:
        refuse(column, numbers % 1 > 0, "is not a whole number")
        refuse(column, numbers.abs() > _LARGEST_COUNT, "is too large to be a count")
    return numbers


def parse_sizes(column: pd.Series, decimal: str | None = None) -> pd.Series:
    """Populations and totals, which may be estimates with decimals. Blank or zero gives NaN."""
    sizes = _floats(column, decimal, whole=True).round()
    refuse(column, sizes < 0, "is below zero")
    return sizes.where(sizes > 0)


def parse_dates(column: pd.Series, date_order: str | None = None) -> pd.Series:
    """Calendar days. A numbered week becomes its Sunday.

    `date_order` is "dmy" or "mdy", and is needed only if no cell settles it.

    >>> parse_dates(pd.Series(["1/2/21", "13/2/21"])).dt.month.tolist()
    [2, 2]
    """
    require(
        date_order in (None, "dmy", "mdy"),
        f"date_order must be 'dmy' or 'mdy', not {date_order!r}.",
    )
    dates = _by_spelling(column, lambda text: _dates(text, date_order))
    refuse(column, ~dates.dt.year.between(1900, 2100), "is not a date")
    return dates


def refuse(column: pd.Series, wrong: pd.Series, reason: str) -> None:
    """Raise an error that names the first wrong cell of a column indexed by line, if any."""
    if wrong.any():
        line, cell = next(iter(column[wrong.to_numpy()].items()))
        shown = "a blank" if pd.isna(cell) else repr(str(cell)[:60])
        raise InputError(f"Line {line}, column {column.name!r}: {shown} {reason}.")


def _by_spelling(column: pd.Series, parse: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Parse each distinct cell once: a long table repeats a few of them."""
    codes, _ = pd.factorize(column, use_na_sentinel=False)
    distinct = column[~pd.Series(codes).duplicated().to_numpy()]
    text = [
        unicodedata.normalize("NFKC", str(c)).strip() for c in distinct.astype("str").fillna("")
    ]
    parsed = parse(pd.Series(text, distinct.index, dtype="str", name=column.name))
    return pd.Series(parsed.to_numpy()[codes], column.index, name=column.name)


def _floats(column: pd.Series, decimal: str | None, whole: bool) -> pd.Series:
    require(decimal in (None, ".", ","), f"decimal must be '.' or ',', not {decimal!r}.")
    if column.dtype.kind in "iuf":
        numbers = column.astype(float)
    else:
        numbers = _by_spelling(column, lambda text: _numbers(text, decimal, whole)).astype(float)
    refuse(column, np.isinf(numbers), "is not a number")
    return numbers


def _numbers(text: pd.Series, decimal: str | None, whole: bool) -> pd.Series:
    text = text.str.replace(r"[ '’](\d{3})", r"\1", regex=True).str.replace("−", "-")
    given = ~text.str.fullmatch(_NOT_GIVEN)
    point, comma = (_with_mark(text, mark) for mark in ".,")
    if decimal is None:
        decimal = "," if comma.count() > point.count() else "."
        # "1,234" positives and a weight of "1.234" are plain enough; the other two are not.
        if comma.count() == point.count():
            doubtful = text.str.contains("." if whole else ",", regex=False) & point.notna()
            refuse(text, doubtful & comma.notna() & (point != comma), _DECIMAL_OR_THOUSANDS)
    numbers = point if decimal == "." else comma
    refuse(text, given & numbers.isna(), "is not a number")
    return numbers


def _with_mark(text: pd.Series, mark: str) -> pd.Series:
    group = _OTHER_MARK[mark]
    fitting = text.where(text.str.fullmatch(_NUMBER.format(group=group, mark=mark)))
    return pd.to_numeric(fitting.str.replace(group, "").str.replace(mark, "."), errors="coerce")


def _dates(text: pd.Series, date_order: str | None) -> pd.Series:
    text = text.str.replace(_TIME, "", regex=True).str.removesuffix(".0")
    readings = _calendar_dates(text, date_order), _numbered_weeks(text), *_serial_dates(text)
    days = [reading.dt.normalize().to_numpy("datetime64[s]") for reading in readings]
    return pd.Series(np.fmin.reduce(days), text.index)  # no spelling fits two of them


def _calendar_dates(text: pd.Series, date_order: str | None) -> pd.Series:
    iso = _year_first(text, date_order)
    return pd.to_datetime(
        iso.where(iso.str.fullmatch(_WHOLE_DATE)), format="mixed", errors="coerce"
    )


def _numbered_weeks(text: pd.Series) -> pd.Series:
    """2021-05 is a month unless the header speaks of weeks."""
    weekly = text.str.contains("[WwSs]") | bool(re.search(WEEK, simplify(text.name)))
    sundays = text.where(weekly).str.replace(_YEAR_WEEK, r"\1 W\2 7", regex=True)
    return pd.to_datetime(sundays, format="%G W%V %u", errors="coerce")


def _serial_dates(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Days as spreadsheets count them, and milliseconds as ArcGIS does."""
    number = pd.to_numeric(text, errors="coerce").astype(float)
    return (
        pd.to_datetime(number.where(number.between(3e4, 7e4)), unit="D", origin="1899-12-30"),
        pd.to_datetime(number.where(number.between(1e12, 4e12)), unit="ms"),
    )


def _year_first(text: pd.Series, date_order: str | None) -> pd.Series:
    """Rewrite dates like 3/4/21, all in the same order."""
    first, second, year = (part for _, part in text.str.extract(_DAY_AND_MONTH).items())
    if (date_order or _date_order(text, first.astype(float), second.astype(float))) == "mdy":
        first, second = second, first
    year = year.where(year.str.len() == 4, "20" + year)
    rewritten = year + "-" + second + "-" + first
    refuse(text, second.astype(float) > 12, "has its day and month in another order than expected")
    return text.where(rewritten.isna().to_numpy(), rewritten.to_numpy())


def _date_order(text: pd.Series, first: pd.Series, second: pd.Series) -> str:
    if (second > 12).sum() > (first > 12).sum():
        return "mdy"
    if not (first > 12).any():
        dotted = text.str.contains(".", regex=False)  # a habit of day-first countries alone
        refuse(text, ((first - second).abs() > 0) & ~dotted, _DAY_OR_MONTH)
    return "dmy"
