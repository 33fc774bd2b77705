"""Which column plays which role."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from testalloc.base.errors import InputError, listing
from testalloc.base.questions import Question, as_choices, asking
from testalloc.base.spelling import simplify
from testalloc.datasets.recognise.headers import (
    COLUMN_ROLES,
    COUNT_ROLES,
    find_column,
    matching_headers,
)
from testalloc.datasets.recognise.reading import EVERY, Reading
from testalloc.datasets.recognise.reshape import named_column, reshape
from testalloc.tables.dates import looks_like_dates

_SAMPLE = 200  # cells that are enough to show what a column holds


@dataclass(frozen=True, eq=False)
class Layout:
    """A long table, and the column that fills each role. `layout["date"]` gives the cells.

    Args:
        table: Indexed by line.
        headers: The header for each role.
        added: For a count, the headers of further columns to add to it.
    """

    table: pd.DataFrame
    headers: Mapping[str, str]
    added: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __getitem__(self, role: str) -> pd.Series:
        return self.table[self.headers[role]]

    def __contains__(self, role: str) -> bool:
        return role in self.headers

    @property
    def others(self) -> list[str]:
        """The headers that have no role."""
        used = {header for role in self.headers for header in self.all_headers(role)}
        return [header for header in self.table if header not in used]

    def all_headers(self, role: str) -> list[str]:
        """The header for a role, and any that are added to it.

        Args:
            role: Such as "positives".
        """
        return [self.headers[role], *self.added.get(role, ())]

    def keep(self, rows: pd.Series) -> "Layout":
        """Some of the rows.

        Args:
            rows: True for each row to keep.
        """
        return self if rows.all() else replace(self, table=self.table[rows.to_numpy()])


def lay_out(table: pd.DataFrame, how: Reading) -> Layout:
    """Find the column for each role: the one that the user names, or the one with a usual header.

    Args:
        table: As it was read.
        how: What the user says about it.
    """
    table = reshape(table, how)
    found = {role: [named_column(table, name) for name in how.named(role)] for role in how.columns}
    for role in COLUMN_ROLES:
        told = how.columns.get(role, EVERY) != EVERY
        if not told and not (role == "negatives" and found.get("tests")):
            taken = [header for headers in found.values() for header in headers]
            found[role] = _usual(table.drop(columns=taken), role)
    headers = {role: named[0] for role, named in found.items() if named}
    layout = Layout(table, headers, {role: named[1:] for role, named in found.items()})
    for role in ("date", "positives"):
        if role not in layout:
            raise missing_column(table[layout.others], role, table.columns)
    if "positives" not in how.columns and "tests" in layout:
        _check_one_kind_of_test(layout)
    return layout


def _check_one_kind_of_test(layout: Layout) -> None:
    """Positives by PCR alone, over tests of every kind, would be too few."""
    positives, tests = (simplify(layout.headers[role]) for role in ("positives", "tests"))
    others = matching_headers(layout.others, "positives")
    if others and "pcr" in positives and "pcr" not in tests:
        choices = as_choices([layout.headers["positives"], *others])
        wording = f"Which positives were found among {layout.headers['tests']!r}?"
        raise asking(Question(wording, "columns", choices, "positives", several=True))


def missing_column(table: pd.DataFrame, role: str, headers: Sequence[str] = ()) -> InputError:
    """A question that offers the columns which could fill a role, or an error if none could.

    Args:
        table: The columns that are free.
        role: Such as "positives".
        headers: All the table's headers, if some are not free.
    """
    is_count = role in COUNT_ROLES
    wording = f"There is no {role} column among {listing(list(headers) or table, most=20)}."
    whole = pd.DataFrame(columns=list(headers) or table.columns)
    if role == "date" and any(re.search(r"\d[-/.]\d", header) for header in table):
        wording += " Dates in headers need their year."
    elif role == "date" and find_column(whole, "tests"):
        wording += " An undated table of tests can serve as test_totals."
    elif is_count and not find_column(whole, "county", "state", "fips"):
        wording += " If each place has a column of its own, say --column 'county=*'."
    fitting = [h for h in table if role != "date" and _could_fill(table[h], is_count)]
    if not fitting:
        return InputError(f"{wording} Name it with --column {role}=HEADER (columns in a scenario).")
    tests = []
    if role == "positives" and fitting[1:] and not find_column(whole, "tests", "negatives"):
        # Tests take more different values than positives, and those more than populations.
        largest, *rest = sorted(fitting, key=lambda header: -table[header].nunique())
        fitting, choices = [*rest, largest], as_choices([largest, *rest]) | {"": "there are none"}
        tests = [Question("Which column has the tests?", "columns", choices, "tests", True)]
    which = Question(f"{wording} Which is it?", "columns", as_choices(fitting), role, is_count)
    return asking(which, *tests)


def _could_fill(column: pd.Series, is_count: bool) -> bool:
    cells = column.dropna().head(_SAMPLE).astype("str")
    if not is_count:
        return cells.nunique() > 1
    whole = cells.str.fullmatch(r"-?\d+([,. ]\d{3})*([.,]0+)?").mean() > 0.5
    return whole and not re.search("(?i)%|percent|rate", str(column.name))


def _usual(free: pd.DataFrame, role: str) -> list[str]:
    found = _date_columns(free) if role == "date" else matching_headers(free, role)
    if found[1:] and role in ("date", *COUNT_ROLES):
        wording = f"The {role} could be in {' or '.join(map(repr, found[:4]))}."
        if any(header.endswith("*") for header in found):
            wording += " A * marks a repeated header; if the header has two rows, join them."
        raise asking(Question(wording, "columns", as_choices(found), role, role != "date"))
    return found[:1]


def _date_columns(free: pd.DataFrame) -> list[str]:
    """Those with a usual header, or else any that hold dates."""
    named = [header for header in free if matching_headers([header], "date")]
    dated = named or [header for header in free if looks_like_dates(free[header])]
    # One that never changes is the day of the export.
    dated = [header for header in dated if free[header].nunique() > 1] or dated
    return matching_headers(dated, "date") or dated
