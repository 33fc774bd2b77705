"""Reading columns of dates. Where a spelling has two readings, the user chooses."""

import datetime
import re

import numpy as np
import pandas as pd

from testalloc.base.errors import require_choice
from testalloc.base.questions import Question, asking
from testalloc.base.spelling import simplify
from testalloc.base.vocabulary import pattern
from testalloc.tables.cells import by_spelling, distinct_text, refuse

ISO_WEEKS, MMWR_WEEKS, MONTHS = "iso-weeks", "mmwr-weeks", "months"
PERIODS = {
    ISO_WEEKS: "weeks from Monday",
    MMWR_WEEKS: "the CDC's weeks, from Sunday",
    MONTHS: "calendar months",
}
DATE_ORDERS = {"mdy": "month first", "dmy": "day first"}

_ISO_DAY = r"\d{4}-\d\d-\d\d"
_TIME = r"(?i)[T ,]+\d{1,2}:\d\d.*"
_DAY_AND_MONTH = r"^(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d\d)$"
_PERIOD_MARK = r"(?:WEEK|WK|KW|SE|[WSVM])?"
_YEAR_AND_NUMBER = (  # 2021.1 is not read, as it may be 2021.10 that a spreadsheet has shortened
    rf"(?i)^((?:19|20)\d\d)([-/_ ]*{_PERIOD_MARK} ?|\.(?=\d\d))(\d\d?)(?:\.0)?$"
)
_NUMBER_AND_YEAR = rf"(?i)^({_PERIOD_MARK}) ?(\d\d?)[-/., ]+((?:19|20)\d\d)$"
_MONTH_AND_YEAR = r"[A-Za-z]{3,9}[- ]\d{4}"
_RANGE_START = r"^[-/.\d]{8,10} (?:to|[-–]) "
_WHOLE_DATE = (  # year, month and day are all there, so the parser has none to make up
    r"\d{8}|\d{4}\D+\d\d?\D+\d\d?|\d{4}\W[A-Za-z]+\W\d\d?|"
    r".*[A-Za-z]{3}\W+\d\d?\D+\d{4}|\D*\d\d?\W?[A-Za-z ]{3,}\W*(\d\d){1,2}"
)
_SPREADSHEET_DAYS = (3e4, 7e4)  # the years 1982 to 2091
_MILLISECONDS = (1e12, 4e12)  # 2001 to 2096


def parse_dates(
    column: pd.Series, date_order: str | None = None, periods: str | None = None
) -> pd.Series:
    """Calendar days. A numbered week or a month becomes its last day.

    Args:
        column: Cells indexed by line, and named by their header.
        date_order: "dmy" or "mdy"; needed only if no cell settles it.
        periods: What a year and a number are: "iso-weeks", "mmwr-weeks" or "months". Needed only
            if neither the header nor a cell settles it.

    >>> parse_dates(pd.Series(["1/2/21", "13/2/21"])).dt.month.tolist()
    [2, 2]
    """
    require_choice("date_order", date_order or "dmy", DATE_ORDERS)
    dates = by_spelling(column, lambda text: _dates(text, date_order, periods))
    refuse(column, ~dates.dt.year.between(1900, 2100), "is not a date, such as 2021-03-01")
    return dates


def period_of(column: pd.Series, periods: str | None = None) -> str | None:
    """Which of `PERIODS` a column names; None if it names days.

    Args:
        column: Cells named by their header.
        periods: The user's word on it.

    >>> period_of(pd.Series(["202112", "202113"]))
    'iso-weeks'
    """
    require_choice("periods", periods or MONTHS, PERIODS)
    text, header = _plain_dates(distinct_text(column)), simplify(column.name)
    parts = text.str.extract(_YEAR_AND_NUMBER).dropna()
    if parts.empty:
        return MONTHS if text.str.fullmatch(_MONTH_AND_YEAR).any() else None
    if periods:
        return periods
    years, marks, numbers = parts[0].astype(int), "".join(parts[1]).upper(), parts[2].astype(int)
    if re.search("[WSV]", marks) or pattern("<week>").search(header) or numbers.max() > 12:
        # ISO and MMWR give a 53rd week to different years.
        only_mmwr = any(pd.isna(_last_day(year, 53, ISO_WEEKS)) for year in years[numbers == 53])
        return MMWR_WEEKS if only_mmwr or pattern("<mmwr>").search(header) else ISO_WEEKS
    january_follows_december = years[numbers == 12].add(1).isin(years[numbers == 1]).any()
    if "M" in marks or pattern("<month>").search(header) or january_follows_december:
        return MONTHS
    wording = f"Is {text[parts.index].iloc[0]!r} in column {column.name!r} a week or a month?"
    raise asking(Question(wording, "periods", PERIODS))


def looks_like_dates(column: pd.Series) -> bool:
    """Whether a column's first cells are written as days or weeks, and not as bare counts.

    Args:
        column: Any column.
    """
    text = distinct_text(column.dropna().head(50)).str.replace(_TIME, "", regex=True)
    spelled = rf"{_DAY_AND_MONTH}|20\d\d(-?W\d\d?|[0-5]\d|[01]\d[0-3]\d)|(?:{_WHOLE_DATE})"
    is_date = text.str.fullmatch(spelled) & ~text.str.fullmatch(r"(?!20)\d+|\D*\d+\D*(?<!\d)")
    return bool(len(text) and is_date.mean() > 0.8)  # a footnote may be among them


def _dates(text: pd.Series, date_order: str | None, periods: str | None) -> pd.Series:
    if text.str.fullmatch(_ISO_DAY).all():  # as in most files; this is ten times as quick
        return pd.to_datetime(text, format="%Y-%m-%d", errors="coerce").dt.as_unit("s")
    text = _plain_dates(text)
    readings = _calendar_dates(text, date_order), *_serial_dates(text), *_periods(text, periods)
    days = [reading.dt.normalize().to_numpy("datetime64[s]") for reading in readings]
    return pd.Series(np.fmin.reduce(days), text.index)  # no spelling fits two of them


def _plain_dates(text: pd.Series) -> pd.Series:
    """Without times of day or the starts of ranges, and with a week's or month's year in place."""
    text = text.str.replace(f"{_TIME}|{_RANGE_START}", "", regex=True).str.removesuffix(".0")
    if pattern("<month>").search(simplify(text.name)):  # Jan-21, as a spreadsheet shows a month
        text = text.str.replace(r"^([A-Za-z]{3})-(\d\d)$", r"\1 20\2", regex=True)
    return text.str.replace(_NUMBER_AND_YEAR, r"\3-\1\2", regex=True)


def _calendar_dates(text: pd.Series, date_order: str | None) -> pd.Series:
    iso = _year_first(text, date_order)
    return _parsed(iso.where(iso.str.fullmatch(_WHOLE_DATE)))


def _parsed(text: pd.Series) -> pd.Series:
    return pd.to_datetime(text, format="mixed", errors="coerce")


def _periods(text: pd.Series, periods: str | None) -> list[pd.Series]:
    if (period := period_of(text, periods)) is None:
        return []
    parts = text.str.extract(_YEAR_AND_NUMBER).fillna("0").to_numpy()
    numbered = pd.Series([_last_day(int(year), int(number), period) for year, _, number in parts])
    named = _parsed(text.where(text.str.fullmatch(_MONTH_AND_YEAR))) + pd.offsets.MonthEnd(0)
    return [pd.to_datetime(numbered), named]


def _last_day(year: int, number: int, period: str) -> datetime.date | None:
    from epiweeks import Week

    try:
        if period == MONTHS:
            return (pd.Timestamp(year, number, 1) + pd.offsets.MonthEnd(0)).date()
        return Week(year, number, "cdc" if period == MMWR_WEEKS else "iso").enddate()
    except ValueError:
        return None


def _serial_dates(text: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Days as spreadsheets count them, and milliseconds as ArcGIS does."""
    number = pd.to_numeric(text, errors="coerce").astype(float)
    days, milliseconds = (
        number.where(number.between(*r)) for r in (_SPREADSHEET_DAYS, _MILLISECONDS)
    )
    return pd.to_datetime(days, unit="D", origin="1899-12-30"), pd.to_datetime(
        milliseconds, unit="ms"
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
    dotted = text.str.contains(".", regex=False)  # a habit of day-first countries alone
    doubtful = text[((first - second).abs() > 0) & ~dotted]
    if (first > 12).any() or doubtful.empty:
        return "dmy"
    # Days change more often than months, so that reading is offered first.
    orders = sorted(DATE_ORDERS, reverse=bool(second.nunique() >= first.nunique()))
    wording = (
        f"Line {doubtful.index[0]}, column {text.name!r}: is {doubtful.iloc[0]!r} day first or "
        "month first?"
    )
    raise asking(Question(wording, "date_order", {order: DATE_ORDERS[order] for order in orders}))
