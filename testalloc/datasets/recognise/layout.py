"""Which column plays which role, in a long table or a wide one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from testalloc.base.errors import InputError, listing, require, suggest
from testalloc.base.spelling import simplify
from testalloc.datasets.recognise.headers import ROLES, find_column, header_key, matching_headers
from testalloc.datasets.recognise.reading import Reading
from testalloc.places.census import find_state, us_counties
from testalloc.places.names import Directory
from testalloc.tables import limits
from testalloc.tables.cells import WEEK, parse_dates

COUNTS = ("positives", "tests", "negatives")

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_IN_HEADER = re.compile(
    rf"(\d{{1,4}}[-/._]\d\d?[-/._]\d{{1,4}}|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
    r"|20\d\d ?\d\d ?\d\d|20\d\d-?W\d\d|^4\d{4}$)(?:[T ]00:00:00)?",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Layout:
    """A long table, indexed by line, and the header that fills each role."""

    table: pd.DataFrame
    headers: Mapping[str, str]

    def __getitem__(self, role: str) -> pd.Series:
        return self.table[self.headers[role]]

    def __contains__(self, role: str) -> bool:
        return role in self.headers

    @property
    def others(self) -> list[str]:
        return [header for header in self.table if header not in self.headers.values()]

    def keep(self, rows: pd.Series) -> "Layout":
        return self if rows.all() else Layout(self.table[rows.to_numpy()], self.headers)


def lay_out(table: pd.DataFrame, how: Reading) -> Layout:
    table = _lengthen(_join_date_parts(_filter(table, how.where), how), how)
    headers = {role: _named(table, h) for role, h in how.columns.items() if h not in ("", "*")}
    for role in ROLES:
        free = table.columns.difference(list(headers.values()), sort=False)
        if role == "date":  # one that never changes is the day of the export
            free = [
                h for h in free if matching_headers([h], role) and table[h].nunique() > 1
            ] or free
        if role not in headers and how.columns.get(role) != "":
            headers |= _usual(free, role, needed=role != "negatives" or "tests" not in headers)
    for role in ("date", "positives"):
        if role not in headers:
            raise missing_column(table, role)
    return Layout(table, headers)


def missing_column(table: pd.DataFrame, role: str) -> InputError:
    hint = ""
    if role == "date" and any(re.search(r"\d[-/.]\d", header) for header in table):
        hint = " Dates in headers need their year."
    elif role == "date" and find_column(table, "tests"):
        hint = " An undated table of tests can serve as test_totals."
    elif role == "positives" and not find_column(table, "county", "state", "fips"):
        hint = " If each place has a column of its own, say --column 'county=*'."
    return InputError(
        f"There is no {role} column among {listing(table.columns, most=20)}. Name it with "
        f"--column {role}=HEADER (columns in a scenario).{hint}"
    )


def _usual(headers: Iterable[str], role: str, needed: bool) -> dict[str, str]:
    found = matching_headers(headers, role) if needed else []
    require(
        len(found) < 2 or role not in ("date", *COUNTS),
        f"The {role} could be in {' or '.join(map(repr, found[:4]))}. Choose with "
        f"--column {role}=HEADER (columns in a scenario)."
        + " A * marks a repeated header; if the header has two rows, join them into one."
        * any(header.endswith("*") for header in found),
    )
    return {role: found[0]} if found else {}


def _named(table: pd.DataFrame, name: str) -> str:
    found = [name] if name in table else [h for h in table if header_key(h) == header_key(name)]
    require(found, f"There is no column {name!r}. {suggest(name, table.columns)}")
    return found[0]


def _filter(table: pd.DataFrame, where: Mapping[str, str]) -> pd.DataFrame:
    for header, value in where.items():
        cells = table[_named(table, header)].astype("str")
        values = cells.dropna().unique()
        wanted = [cell for cell in values if cell.casefold() == str(value).strip().casefold()]
        require(wanted, f"No row has {header} = {value!r}. {suggest(str(value), values[:1000])}")
        table = table[cells.isin(wanted)]
    return table


def _join_date_parts(table: pd.DataFrame, how: Reading) -> pd.DataFrame:
    """A year beside a month and a day, or beside the number of a week, makes a date."""
    date = how.columns.get("date") or find_column(table, "date")
    year, month = find_column(table, "year", "mmwr year", "iso year"), find_column(table, "month")
    if not (year and date and date in table):
        return table
    parts = [year, date] if re.search(WEEK, simplify(date)) else [year, month, date]
    if None in parts or not table[date].dropna().astype("str").str.fullmatch(r"\d\d?(\.0)?").all():
        return table
    first, *rest = (table[part].astype("str").str.removesuffix(".0") for part in parts)
    return table.assign(**{date: first.str.cat(rest, sep="-")}).drop(columns=parts[:-1])


def _lengthen(table: pd.DataFrame, how: Reading) -> pd.DataFrame:
    """Turn a column for each day, or for each county, into a row for each."""
    dated = {h: found[1].replace("_", "-") for h in table if (found := _DATE_IN_HEADER.search(h))}
    date = (
        _named(table, how.columns["date"])
        if how.columns.get("date")
        else find_column(table, "date")
    )
    if dated and (len(dated) > 1 or not date):
        return _stack_days(table, dated, how.date_order)
    if date and (how.columns.get("county") == "*" or _has_county_columns(table, how)):
        stacked = table.melt(date, var_name="county ", value_name="cases ", ignore_index=False)
        return stacked.rename(columns=str.strip)
    return table


def _stack_days(
    table: pd.DataFrame, dated: Mapping[str, str], date_order: str | None
) -> pd.DataFrame:
    days = parse_dates(
        pd.Series(list(dated.values()), ["of headers"] * len(dated), name="date"), date_order
    )
    columns = pd.MultiIndex.from_arrays([_measures(dated), days], names=[None, "date"])
    repeated = pd.Index(dated)[columns.duplicated()]
    require(repeated.empty, f"Two columns have the same date: {listing(repeated)}.")
    limits.check_count(days.nunique() * len(table), limits.MAX_ROWS, "dated cells", "The table")
    # Beside a column for each day, a column of cases or dates can only be a summary.
    facts = table.drop(columns=list(dated))
    summaries = [h for role in ("date", *COUNTS) for h in matching_headers(facts, role)]
    cells = table[list(dated)].set_axis(columns, axis=1).dropna(how="all")
    measures = {measure: cells[measure].unstack() for measure in columns.unique(0)}
    return pd.DataFrame(measures).reset_index("date").join(facts.drop(columns=summaries))


def _measures(headers: Iterable[str]) -> list[str]:
    """What each dated column counts, going by the words around its date."""
    rests = [" ".join(_DATE_IN_HEADER.sub("", header).split()) for header in headers]
    return [rest if len(simplify(rest)) > 1 else "cases" for rest in rests]


def _has_county_columns(table: pd.DataFrame, how: Reading) -> bool:
    if "positives" in how.columns or find_column(table, "county", "state", "fips"):
        return False
    directory = Directory(us_counties())
    places = sum(bool(directory.find(h) or find_state(h)) for h in table)
    # A column of total cases may stand among those of the counties.
    return places >= len(table.columns) / 2 and (places > 1 or not find_column(table, "positives"))
