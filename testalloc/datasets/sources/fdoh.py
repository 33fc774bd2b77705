"""Florida's daily positives and tests, from its Department of Health's (FDOH's) daily replies.

From 2020-08-14 the replies give FDOH's own daily figures. Their running totals count each person
once, ever, so the rise in them leaves out everyone who is tested again. They serve only to
estimate the days before.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.base.errors import require
from testalloc.base.shrinkage import shrunk
from testalloc.base.spelling import simplify
from testalloc.datasets.clean.repair import from_cumulative
from testalloc.datasets.clean.rows import BASIS
from testalloc.datasets.provenance import MODELLED
from testalloc.datasets.recognise.reading import Reading
from testalloc.places.census import us_counties
from testalloc.places.names import Directory
from testalloc.tables.dates import parse_dates
from testalloc.tables.documents import Document, reading
from testalloc.tables.numbers import parse_numbers
from testalloc.tables.reader import json_records, read_table

_REPLY = re.compile(r"\d{8}\.json", re.IGNORECASE)
_NAME, _TOTALS, _DAILY = "COUNTYNAME", ("T_positive", "T_total"), ("NewPos", "NewTested")
_FIELDS = (_NAME, *_TOTALS, *_DAILY)
_OVERLAP = 14  # days with both kinds of count that set the tests a person: two of each weekday
_PRIOR_PEOPLE = 100  # at the state's tests a person, added to each county's own


def replies_among(documents: Sequence[Document]) -> list[Document]:
    """The files that are named as replies are: YYYYMMDD.json.

    Args:
        documents: The files of an archive or folder.
    """
    return [document for document in documents if _REPLY.fullmatch(document.name)]


def join_replies(replies: Sequence[Document]) -> pd.DataFrame:
    """One table of the fields that we use. Replies are dated only by their names.

    Args:
        replies: At least one.
    """
    rows = []
    for reply in replies:
        with reading(reply.name):
            rows += [(reply.name[:8], *map(row.get, _FIELDS)) for row in json_records(reply)]
    table = pd.DataFrame(rows, columns=["date", *_FIELDS])
    require(table[_NAME].notna().any(), f"The replies have no {_NAME}, so they are not FDOH's.")
    return read_table(table)


def own_fields(table: pd.DataFrame) -> pd.DataFrame | None:
    """The fields that we use, if this is an export of FDOH's layer.

    Args:
        table: Any table.
    """
    spelled = {simplify(header): header for header in table}
    found = {spelled[simplify(field)]: field for field in _FIELDS if simplify(field) in spelled}
    is_export = {_NAME, *_TOTALS} <= set(found.values())
    return table[list(found)].rename(columns=found).reindex(columns=_FIELDS) if is_export else None


def people_tested(fields: pd.DataFrame) -> pd.DataFrame:
    """One reply's totals, as a table of county, state, tests.

    Args:
        fields: From `own_fields`.
    """
    return pd.DataFrame({"county": fields[_NAME], "state": "Florida", "tests": fields["T_total"]})


def daily_figures(fields: pd.DataFrame, how: Reading) -> tuple[pd.DataFrame, list[str]]:
    """A table of new counts with a row for every county and day, and notes on how it was made.

    Args:
        fields: Dated rows of the fields that we use.
        how: What the user says about dates and numbers.
    """
    figures = _by_day(fields, how)
    dates, names = figures[_DAILY[0]].index, figures[_DAILY[0]].columns
    positives, tests = (figures[field].to_numpy(copy=True) for field in _DAILY)
    given = np.flatnonzero(np.isfinite(tests).any(axis=1)).tolist()
    seam = given[0] if given else len(dates)
    repeats = [day for day, last in zip(given[1:], given, strict=False) if _same(tests, day, last)]
    positives[repeats] = tests[repeats] = np.nan
    found, people = (_rises(figures[field].to_numpy()) for field in _TOTALS)
    positives[:seam] = found[:seam]
    tests[:seam] = np.round(people * _tests_a_person(people, tests, seam))[:seam]
    columns = {
        "date": dates.strftime("%Y-%m-%d").repeat(len(names)),
        "county": np.tile(names, len(dates)),
        "state": "Florida",
        "positives": positives.ravel(),
        "tests": tests.ravel(),
        BASIS: np.where(np.arange(len(dates)) < seam, MODELLED, "").repeat(len(names)),
    }
    notes = []
    if given:
        notes.append(
            f"Used FDOH's own daily figures ({' and '.join(_DAILY)}) from {dates[seam].date()}."
        )
    if seam:
        notes.append(
            f"Estimated tests up to {dates[seam - 1].date()} from the number of people tested for "
            "the first time."
        )
    if repeats:
        first = dates[repeats[0]].date()
        notes.append(
            f"Left out {len(repeats)} replies that repeat the one before, from {first} on."
        )
    return pd.DataFrame(columns), notes


def _by_day(fields: pd.DataFrame, how: Reading) -> dict[str, pd.DataFrame]:
    """Each field by day and county. Names change over time, and one reply lists a county twice."""
    florida, written = Directory(us_counties("Florida")), fields[_NAME].dropna().unique()
    names = {name: str(name).title() for name in written}
    names |= {name: florida.counties[at].name for name in written for at in florida.find(name)}
    keys = {
        "date": parse_dates(fields["date"], how.date_order),
        "county": fields[_NAME].map(names),
    }
    counts = {f: parse_numbers(fields[f], how.decimal, blanks=True) for f in (*_TOTALS, *_DAILY)}
    table = pd.DataFrame(keys | counts).drop_duplicates(list(keys)).set_index(list(keys))
    days = pd.date_range(keys["date"].min(), keys["date"].max())
    return {field: table[field].unstack().reindex(days) for field in counts}


def _same(tests: Floats, day: int, other: int) -> bool:
    both = np.isfinite(tests[[day, other]]).all(axis=0)
    return bool((tests[day] == tests[other])[both].all())


def _rises(totals: Floats) -> Floats:
    """Repaired daily rises; NaN before the first reply that has the field."""
    if len(totals) == 1:  # a reply on its own stands for everything up to its day
        return totals
    begun = np.isfinite(totals).any(axis=1).cumsum() > 0
    rises = np.full(totals.shape, np.nan)
    if begun.any():
        rises[begun] = from_cumulative(totals[begun]).counts
    return rises


def _tests_a_person(people: Floats, tests: Floats, seam: int) -> Floats:
    """Tests for each person who is tested for the first time, by day and county.

    It is 1 at first, and grows with the number who could be tested again, until it meets what
    the first days of FDOH's own figures show.
    """
    after = slice(seam, seam + _OVERLAP)
    both = np.isfinite(tests[after] + people[after])
    done, new = (np.where(both, counts[after], 0).sum(axis=0) for counts in (tests, people))
    at_seam = shrunk(done, new, done.sum() / new.sum() if new.any() else 1, _PRIOR_PEOPLE)
    so_far = np.nancumsum(people, axis=0)
    return 1 + (at_seam.clip(1) - 1) * so_far / so_far[max(seam - 1, 0)].clip(1)
