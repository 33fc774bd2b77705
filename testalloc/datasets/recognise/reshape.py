"""Bringing any shape of table to one row for each date and place, with a column for each count."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd

from testalloc.base.errors import listing, require, suggest
from testalloc.base.spelling import header_key, simplify
from testalloc.base.vocabulary import pattern
from testalloc.datasets.recognise.headers import COUNT_ROLES, find_column, matching_headers
from testalloc.datasets.recognise.reading import EVERY, Reading, as_list
from testalloc.places.census import find_state, us_counties
from testalloc.places.names import Directory
from testalloc.tables import limits
from testalloc.tables.dates import parse_dates

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_IN_HEADER = re.compile(
    rf"(\d{{1,4}}[-/._]\d\d?[-/._]\d{{1,4}}|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
    r"|20\d\d ?\d\d ?\d\d|20\d\d-?W\d\d|^4\d{4}$)(?:[T ]00:00:00)?",
    re.IGNORECASE,
)
_MOST_INDICATORS = 50  # each becomes a column; publishers have a dozen at most


def reshape(table: pd.DataFrame, how: Reading) -> pd.DataFrame:
    """The rows that the user wants, in long form.

    Args:
        table: As it was read.
        how: What the user says about it.
    """
    table = _join_date_parts(_filter(table, how), how)
    return _spread_indicators(_lengthen(table, how), how)


def named_column(table: pd.DataFrame, name: str) -> str:
    """The header that a user means, whatever its case and punctuation.

    Args:
        table: The table.
        name: What the user wrote.
    """
    found = [name] if name in table else [h for h in table if header_key(h) == header_key(name)]
    require(found, f"There is no column {name!r}. {suggest(name, table.columns)}")
    return found[0]


def _filter(table: pd.DataFrame, how: Reading) -> pd.DataFrame:
    """A value that no row has is refused, as it is most likely mistyped."""
    kept = pd.Series(True, table.index)
    for conditions, wanted in ((how.where, True), (how.exclude, False)):
        for name, values in conditions.items():
            require(
                name in table or not re.search(r"^\s*[!~^-]|[!<>~^=]\s*$", name),
                f"Rows cannot be chosen with {name + '='!r}. Use --where HEADER=VALUE or "
                "--where 'HEADER!=VALUE' (where or exclude in a scenario), and --start and --end.",
            )
            cells = table[named_column(table, name)]
            if not (wanted and values == EVERY):
                kept &= _holding(cells, as_list(values)) == wanted
    require(kept.any(), "No row meets every condition of --where.")
    return table if kept.all() else table[kept]


def _holding(column: pd.Series, values: list[str]) -> pd.Series:
    cells = column.astype("str").fillna("").str.lower().str.removesuffix(".0")
    present = set(cells.unique())
    wanted = {value: value.lower().removesuffix(".0") for value in values}
    for value in (value for value in values if wanted[value] not in present):
        hint = suggest(value, column.dropna().astype("str").unique()[:1000])
        require(False, f"No row has {column.name} = {value!r}. {hint}")
    return cells.isin(wanted.values())


def _date_header(table: pd.DataFrame, how: Reading) -> str | None:
    named = how.named("date")
    return named_column(table, named[0]) if named else find_column(table, "date")


def _join_date_parts(table: pd.DataFrame, how: Reading) -> pd.DataFrame:
    """A year beside a month and a day, or beside the number of a week or month, makes a date."""
    year, month = find_column(table, "year"), find_column(table, "month")
    if not year or not (date := _date_header(table, how)):
        return table
    is_period = date == month or pattern("<week>").search(simplify(date))
    parts = [year, date] if is_period else [year, month, date]
    is_number = table[date].astype("str").str.fullmatch(r"\d\d?(\.0)?")
    if None in parts or is_number.sum() <= table[date].count() / 2:
        return table
    first, *rest = (table[part].astype("str").str.removesuffix(".0") for part in parts)
    # "MMWR year" beside "week" says which weeks these are.
    header = f"{year} {date}" if pattern("<mmwr>").search(simplify(year)) else date
    header = date if how.named("date") or not matching_headers([header], "date") else header
    joined = first.str.cat(rest, sep="-").where(is_number, rest[-1])
    return table.assign(**{date: joined}).drop(columns=parts[:-1]).rename(columns={date: header})


def _lengthen(table: pd.DataFrame, how: Reading) -> pd.DataFrame:
    """Turn a column for each day, or for each county, into a row for each."""
    dated = {h: found[1].replace("_", "-") for h in table if (found := _DATE_IN_HEADER.search(h))}
    date = _date_header(table, how)
    if dated and (len(dated) > 1 or not date):
        return _stack_days(table, dated, how)
    if date and (how.columns.get("county") == EVERY or _has_county_columns(table, how)):
        stacked = table.melt(date, var_name="county ", value_name="cases ", ignore_index=False)
        return stacked.rename(columns=str.strip)
    return table


def _stack_days(table: pd.DataFrame, dated: Mapping[str, str], how: Reading) -> pd.DataFrame:
    cells = pd.Series(list(dated.values()), ["of headers"] * len(dated), name="date")
    days = parse_dates(cells, how.date_order, how.periods)
    columns = pd.MultiIndex.from_arrays([_measures(dated), days], names=[None, "date"])
    repeated = pd.Index(dated)[columns.duplicated()]
    require(repeated.empty, f"Two columns have the same date: {listing(repeated)}.")
    limits.check_count(days.nunique() * len(table), limits.MAX_ROWS, "dated cells", "The table")
    # Beside a column for each day, a column of cases or dates can only be a summary.
    facts = table.drop(columns=list(dated))
    summaries = [h for role in ("date", *COUNT_ROLES) for h in matching_headers(facts, role)]
    counts = table[list(dated)].set_axis(columns, axis=1).dropna(how="all")
    measures = {measure: counts[measure].unstack() for measure in columns.unique(0)}
    return pd.DataFrame(measures).reset_index("date").join(facts.drop(columns=summaries))


def _measures(headers: Iterable[str]) -> list[str]:
    """What each dated column counts, going by the words around its date."""
    rests = [" ".join(_DATE_IN_HEADER.sub("", header).split()) for header in headers]
    return [rest if len(simplify(rest)) > 1 else "cases" for rest in rests]


def _has_county_columns(table: pd.DataFrame, how: Reading) -> bool:
    if "positives" in how.columns or find_column(table, "county", "state", "fips", "tests"):
        return False
    directory = Directory(us_counties())
    places = sum(bool(directory.find(h) or find_state(h)) for h in table)
    # A column of total cases may stand among those of the counties.
    return places >= len(table.columns) / 2 and (places > 1 or not find_column(table, "positives"))


def _spread_indicators(table: pd.DataFrame, how: Reading) -> pd.DataFrame:
    """Turn rows such as "tests, 70" and "detections, 7" into a column for each."""
    named = {header_key(name) for role in COUNT_ROLES for name in how.named(role)}
    counts = [h for h in table if header_key(h) in named]
    counts = counts or [h for role in COUNT_ROLES if (h := find_column(table, role))]
    plain = not counts
    value = find_column(table, "value") if plain else counts[0]
    if not value or counts[1:]:
        return table
    found = (h for h in table.columns.drop(value) if _names_counts(table[h], named, plain))
    if (indicator := next(found, None)) is None:
        return table
    kinds = table[indicator]
    # A column of units, say, goes with the indicator and not with the place or date.
    facts = table.drop(columns=[value, indicator])
    follows = facts.groupby(kinds.to_numpy()).nunique(dropna=False).max() == 1
    facts = facts.loc[:, ~follows | (facts.nunique(dropna=False) == 1)]
    turn = table.groupby([*facts, indicator], dropna=False).cumcount()
    rows = facts.groupby([*facts, turn], dropna=False, sort=False).ngroup().to_numpy()
    spread = pd.DataFrame(
        {kind: table[value].where(kinds == kind) for kind in kinds.dropna().unique()}
    )
    firsts = facts[~pd.Series(rows).duplicated().to_numpy()]
    return firsts.assign(**spread.groupby(rows).first().set_axis(firsts.index))


def _names_counts(column: pd.Series, named: set[str], plain_value: bool) -> bool:
    """Under a header like "cases", it takes rows of both positives and tests to show indicators."""
    if column.dtype.kind in "iufM" or column.head(1000).nunique() > _MOST_INDICATORS:
        return False
    cells = [cell for cell in column.dropna().unique()[:_MOST_INDICATORS] if len(str(cell)) > 1]
    positives, *others = (matching_headers(cells, role) for role in COUNT_ROLES)
    if named & set(map(header_key, cells)):
        return True
    return bool(positives or any(others)) if plain_value else bool(positives and any(others))
