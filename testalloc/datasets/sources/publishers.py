"""The sources known by name or by sight: where they live, whom to credit, and their habits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from testalloc.base.errors import require
from testalloc.base.spelling import simplify
from testalloc.base.vocabulary import section
from testalloc.datasets.provenance import SYNTHETIC
from testalloc.datasets.rates import WINDOW
from testalloc.datasets.recognise.headers import DAILY, expected, find_column
from testalloc.datasets.recognise.reading import Reading
from testalloc.datasets.sources import fdoh
from testalloc.tables.documents import Document, open_documents, source_name
from testalloc.tables.download import fetch
from testalloc.tables.reader import Source, only_document, parse_table, read_table

NYT_URL = "https://raw.githubusercontent.com/nytimes/covid-19-data"
NYT_DATES = (pd.Timestamp("2020-01-21"), pd.Timestamp("2023-03-23"))
STUDY_COMMIT = "217466d5c1156bca5c5136652180bfb926726c38"
STUDY_SHA256 = "bb432e0a59a01fe0f49ef89b79ef1ee18c642d365ec8bd8cd728b31949f319de"
FDOH_URL = (
    "https://github.com/NickStees/covid-19-florida-historic-data/archive/"
    "71bf31424587b8ed2569f5a0d679258aaee506de.tar.gz"
)
STUDY_REPLY = "20200422.json"


@dataclass(frozen=True)
class Publisher:
    """Whose table it is, and what they usually do. `base/vocabulary.toml` lists them.

    Args:
        credit: Their name, for outputs.
        headers: Simplified, with spaces between. A table that has them all is taken to be theirs.
        counts: Their usual kind of counts, for when the numbers do not show it.
        periods: How they number their weeks.
        positives: The columns that add up to their positives, if there are several.
    """

    credit: str | None = None
    headers: str = ""
    counts: str | None = None
    periods: str | None = None
    positives: Sequence[str] = ()

    def filling(self, how: Reading) -> Reading:
        """The user's word, with this publisher's habits where the user says nothing.

        Args:
            how: What the user says.
        """
        usual = {"positives": self.positives} if self.positives else {}
        return replace(how, periods=how.periods or self.periods, columns={**usual, **how.columns})


CLEAN = Publisher(None, "date fips county state positives tests", DAILY)
MADE_UP = replace(CLEAN, credit=f"{SYNTHETIC}, not real results")
FDOH = replace(CLEAN, credit="Florida Department of Health")
_BY_SIGHT = (CLEAN, *(Publisher(**known) for known in section("publishers")))
NYT = next(known for known in _BY_SIGHT if known.credit == "The New York Times")


@dataclass(frozen=True, eq=False)
class SourceTable:
    """A table as its source gives it.

    Args:
        table: The cells, indexed by line.
        name: The file's name, without its folder.
        publisher: Whose it is.
        notes: What was done to it already, a sentence each.
    """

    table: pd.DataFrame
    name: str
    publisher: Publisher
    notes: Sequence[str] = ()

    @property
    def credit(self) -> str:
        """The source, as outputs print it."""
        return f"{self.publisher.credit} ({self.name})" if self.publisher.credit else self.name


def open_source(
    source: Source, how: Reading, start: pd.Timestamp | None = None, end: pd.Timestamp | None = None
) -> SourceTable:
    """Download or open a source, and recognise its publisher.

    Args:
        source: A named source, URL, path or DataFrame.
        how: What the user says about it.
        start, end: The days needed, so that no more is downloaded.
    """
    if isinstance(source, pd.DataFrame):
        return _recognise(read_table(source), source_name(source), how)
    if source == "nyt":
        return _nyt_years(start or NYT_DATES[0], end or NYT_DATES[1])
    if source == "nyt-study":
        table = fetch(f"{NYT_URL}/{STUDY_COMMIT}/us-counties.csv", _read_nyt, STUDY_SHA256)
        return SourceTable(table, "us-counties.csv of 2020-04-17", NYT)
    if source == "fdoh":
        return _florida(fetch(FDOH_URL, _read_fdoh)[1], "archived daily replies", how)
    documents = open_documents(source)
    if replies := fdoh.replies_among(documents):
        return _florida(fdoh.join_replies(replies), source_name(source), how)
    table = parse_table(only_document(documents, source), how.expected, how.sheet, how.encoding)
    return _recognise(table, source_name(source), how)


def open_totals(source: Source) -> pd.DataFrame:
    """A table of tests by county. Of FDOH's whole archive, it is the reply that the study used.

    Args:
        source: "fdoh", or a URL, path or DataFrame.
    """
    if isinstance(source, pd.DataFrame):
        table = read_table(source)
    else:
        documents = fetch(FDOH_URL, _read_fdoh)[0] if source == "fdoh" else open_documents(source)
        study = [document for document in documents if document.name == STUDY_REPLY]
        table = parse_table(only_document(study or documents, source), expected("county", "tests"))
    fields = fdoh.own_fields(table)
    return table if fields is None else fdoh.people_tested(fields)


def check_range(
    start: pd.Timestamp, end: pd.Timestamp, first: pd.Timestamp, last: pd.Timestamp
) -> None:
    """Refuse days that the data does not cover.

    Args:
        start, end: The days asked for.
        first, last: The days available.
    """
    available = f"The data runs from {first.date()} to {last.date()}."
    for name, day in (("start", start), ("end", end)):
        require(first <= day <= last, f"The {name}, {day.date()}, is outside the data. {available}")
    require(
        start <= end, f"The end, {end.date()}, is before the start, {start.date()}. {available}"
    )


def _nyt_years(start: pd.Timestamp, end: pd.Timestamp) -> SourceTable:
    check_range(start, end, *NYT_DATES)
    lead_in = max(start - pd.Timedelta(days=WINDOW), NYT_DATES[0])
    names = [f"us-counties-{year}.csv" for year in range(lead_in.year, end.year + 1)]
    tables = [fetch(f"{NYT_URL}/master/{name}", _read_nyt) for name in names]
    return SourceTable(pd.concat(tables, ignore_index=True), ", ".join(names), NYT)


def _read_nyt(path: Path) -> pd.DataFrame:
    table = read_table(path)
    require(set(NYT.headers.split()) <= set(table), f"{path.name} is not the table of counties.")
    return table


def _read_fdoh(path: Path) -> tuple[list[Document], pd.DataFrame]:
    replies = fdoh.replies_among(open_documents(path))
    require(replies, f"{path.name} is not the archive of FDOH's replies.")
    return replies, fdoh.join_replies(replies)


def _florida(fields: pd.DataFrame, name: str, how: Reading) -> SourceTable:
    table, notes = fdoh.daily_figures(fields, how)
    return SourceTable(table, name, FDOH, notes)


def _recognise(table: pd.DataFrame, name: str, how: Reading) -> SourceTable:
    fields, date = fdoh.own_fields(table), find_column(table, "date")
    if fields is not None and date:
        return _florida(fields.assign(date=table[date]), name, how)
    if fields is not None:
        return SourceTable(fdoh.people_tested(fields), name, FDOH)
    if "source" in table and table["source"].eq("synthetic").all():
        return SourceTable(table, name, MADE_UP)
    headers = set(map(simplify, table))
    known = (known for known in _BY_SIGHT if set(known.headers.split()) <= headers)
    return SourceTable(table, name, next(known, Publisher()))
