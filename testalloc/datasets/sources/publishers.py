"""The sources known by name or by sight: where they live, whom to credit, and their habits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from testalloc.base.errors import InputError, require
from testalloc.base.spelling import simplify
from testalloc.datasets.rates import WINDOW
from testalloc.datasets.recognise.headers import expected, find_column
from testalloc.datasets.recognise.reading import Reading
from testalloc.places.census import NEW_YORK_CITY
from testalloc.places.names import fips_code
from testalloc.tables.documents import Document, open_documents, reading, source_name
from testalloc.tables.download import fetch
from testalloc.tables.reader import Source, json_records, only_document, parse_table, read_table

NYT_URL = "https://raw.githubusercontent.com/nytimes/covid-19-data"
NYT_DATES = (pd.Timestamp("2020-01-21"), pd.Timestamp("2023-03-23"))
STUDY_COMMIT = "217466d5c1156bca5c5136652180bfb926726c38"
STUDY_SHA256 = "bb432e0a59a01fe0f49ef89b79ef1ee18c642d365ec8bd8cd728b31949f319de"
FDOH_URL = (
    "https://github.com/NickStees/covid-19-florida-historic-data/archive/"
    "71bf31424587b8ed2569f5a0d679258aaee506de.tar.gz"
)
STUDY_REPLY = "20200422.json"

_REPLY = re.compile(r"(\d{8})\.json", re.IGNORECASE)
_FDOH_FIELDS = {
    "COUNTYNAME": "county",
    "T_positive": "cumulative positives",
    "T_total": "cumulative tests",
}


@dataclass(frozen=True)
class Publisher:
    credit: str | None = None
    headers: str = ""  # simplified; a table that has them all is taken to be this publisher's
    counts: str | None = None  # the usual kind, for when the numbers do not show it


NYT = Publisher("The New York Times", "date county state fips cases deaths", "cumulative")
FDOH = Publisher("Florida Department of Health")
JHU = Publisher("JHU CSSE", "admin2 provincestate combinedkey", "cumulative")
CLEAN = Publisher(None, "date fips county state positives tests", "daily")
SYNTHETIC = Publisher("Synthetic data, not real results", CLEAN.headers, "daily")
_BY_SIGHT = (
    CLEAN,
    NYT,
    JHU,
    Publisher(None, "date county state fips cases", "cumulative"),
    Publisher("The COVID Tracking Project", "state positiveincrease totaltestresultsincrease"),
    Publisher("New York State Department of Health", "testdate totalnumberoftestsperformed"),
)


@dataclass(frozen=True, eq=False)
class Published:
    table: pd.DataFrame
    name: str
    publisher: Publisher

    @property
    def credit(self) -> str:
        return f"{self.publisher.credit} ({self.name})" if self.publisher.credit else self.name


def open_source(
    source: Source, how: Reading, start: pd.Timestamp | None = None, end: pd.Timestamp | None = None
) -> Published:
    if isinstance(source, pd.DataFrame):
        return _recognise(read_table(source), source_name(source))
    if source == "nyt":
        return _nyt_years(start or NYT_DATES[0], end or NYT_DATES[1])
    if source == "nyt-study":
        path = fetch(f"{NYT_URL}/{STUDY_COMMIT}/us-counties.csv", STUDY_SHA256)
        return Published(read_table(path), "us-counties.csv of 2020-04-17", NYT)
    if source == "fdoh":
        return Published(_fdoh_series(_replies(fetch(FDOH_URL))), "archived daily replies", FDOH)
    documents = open_documents(source)
    if replies := [document for document in documents if _REPLY.fullmatch(document.name)]:
        return Published(_fdoh_series(replies), source_name(source), FDOH)
    table = parse_table(only_document(documents, source), how.expected, how.sheet)
    return _recognise(table, source_name(source))


def open_totals(source: Source) -> Published:
    """A table of tests by county. Of FDOH's whole archive, it is the reply that the study used."""
    if isinstance(source, pd.DataFrame):
        return _recognise(read_table(source), source_name(source))
    documents = open_documents(fetch(FDOH_URL) if source == "fdoh" else source)
    document = only_document([d for d in documents if d.name == STUDY_REPLY] or documents, source)
    return _recognise(parse_table(document, expected("county", "tests")), document.name)


def check_range(
    start: pd.Timestamp, end: pd.Timestamp, first: pd.Timestamp, last: pd.Timestamp
) -> None:
    available = f"The data runs from {first.date()} to {last.date()}."
    for name, day in (("start", start), ("end", end)):
        require(first <= day <= last, f"The {name}, {day.date()}, is outside the data. {available}")
    require(
        start <= end, f"The end, {end.date()}, is before the start, {start.date()}. {available}"
    )


def _nyt_years(start: pd.Timestamp, end: pd.Timestamp) -> Published:
    check_range(start, end, *NYT_DATES)
    lead_in = max(start - pd.Timedelta(days=WINDOW), NYT_DATES[0])
    names = [f"us-counties-{year}.csv" for year in range(lead_in.year, end.year + 1)]
    tables = [read_table(fetch(f"{NYT_URL}/master/{name}")) for name in names]
    return Published(pd.concat(tables, ignore_index=True), ", ".join(names), NYT)


def _replies(archive: Path) -> list[Document]:
    return [document for document in open_documents(archive) if _REPLY.fullmatch(document.name)]


def _fdoh_series(replies: Sequence[Document]) -> pd.DataFrame:
    """One table from daily replies, which are dated only by their names."""
    rows = []
    for reply in replies:
        with reading(reply.name):
            rows += [(reply.name[:8], *map(r.get, _FDOH_FIELDS)) for r in json_records(reply)]
    table = pd.DataFrame(rows, columns=["date", *_FDOH_FIELDS.values()])
    if table["county"].isna().all():
        raise InputError("The replies have no COUNTYNAME field, so they are not FDOH's.")
    return read_table(table.assign(state="Florida"))


def _recognise(table: pd.DataFrame, name: str) -> Published:
    spelled = {simplify(header): header for header in table}
    fields = {spelled.get(simplify(field)): header for field, header in _FDOH_FIELDS.items()}
    if None not in fields:
        dated = {header: "date" for header in [find_column(table, "date")] if header}
        table = table[[*dated, *fields]].rename(columns=dated | fields)
        return Published(table.assign(state="Florida"), name, FDOH)
    if "source" in table and table["source"].eq("synthetic").all():
        return Published(table, name, SYNTHETIC)
    known = (known for known in _BY_SIGHT if set(known.headers.split()) <= set(spelled))
    publisher = next(known, Publisher())
    return Published(_join_boroughs(table) if publisher is JHU else table, name, publisher)


def _join_boroughs(table: pd.DataFrame) -> pd.DataFrame:
    """JHU's early files give all of New York City's cases to Manhattan."""
    fips = find_column(table, "fips")
    codes = table[fips].map(fips_code) if fips else pd.Series()
    outer = codes.isin(["36005", "36047", "36081", "36085"])
    if outer.sum() < 4 or table[outer].iloc[:, -1].astype("str").ne("0").any():
        return table
    return table.assign(**{str(fips): codes.replace("36061", NEW_YORK_CITY)})[~outer]
