"""Where each subject's tests went and what they found, and reading that from an agents' log."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from testalloc.audit.names import plain_names
from testalloc.base.arrays import Floats
from testalloc.datasets.clean.selection import with_populations
from testalloc.datasets.recognise.headers import find_column, require_column
from testalloc.datasets.recognise.layout import Layout, lay_out, missing_column
from testalloc.datasets.recognise.places import Spelling, identify
from testalloc.datasets.recognise.reading import Reading
from testalloc.datasets.sources.publishers import SourceTable
from testalloc.model.shipping import MOST_KITS
from testalloc.places.county import County, labels
from testalloc.tables.cells import refuse
from testalloc.tables.dates import parse_dates
from testalloc.tables.limits import MAX_COUNTY_DAYS, check_count
from testalloc.tables.numbers import parse_numbers, parse_sizes

MOST_SUBJECTS = 1_000  # agents × cases; each takes a fit and 2,000 resamples
MOST_DAYS = 20_000  # over 50 years, so a longer span means a mistyped date
MEANS = (
    "These kits and positives are means over replications, so no one replication saw this "
    "evidence. To audit what an agent itself saw, use a PandasResultConsumer's frame."
)

_KEY = ["agent", "replication", "date", "county"]
_BASES = {"synthetic": " Synthetic data, not real results.", "modelled": " Rates are modelled."}


@dataclass(frozen=True, eq=False)
class Log:
    """Where one subject's tests went, and what they found.

    Args:
        subject: A region, or an agent in one case of a run.
        counties, dates: The places and days that the arrays cover.
        tests: Shaped (days, replications, counties); NaN where unknown.
        positives: In the same shape.
        delay: The days that results took, where the source says.
    """

    subject: str
    counties: Sequence[County]
    dates: pd.DatetimeIndex
    tests: Floats
    positives: Floats
    delay: int = 0


@dataclass(frozen=True, eq=False)
class Logs:
    """All the subjects of one source.

    Args:
        logs: One for each subject.
        caption: Credits the source.
        notes: What a reader should know about it.
    """

    logs: Sequence[Log]
    caption: str
    notes: Sequence[str] = ()


def subject_name(agent: str, settings: Mapping[str, object]) -> str:
    """An agent's name, with what tells its case from the others.

    Args:
        agent: Its label.
        settings: The swept values of its case.

    >>> subject_name("thompson", {"saturation": 0.5})
    'thompson [saturation=0.5]'
    """
    swept = ", ".join(f"{key}={value}" for key, value in settings.items())
    return f"{agent} [{swept}]" if swept else agent


def read_agent_log(
    published: SourceTable, how: Reading, state: str | None, run: Logs | None
) -> Logs:
    """Read a table of agent, date, county, kits and positives.

    Args:
        published: The table, and its name.
        how: What the user said about reading it.
        state: Where its counties are, if their names leave that open.
        run: The saved run that wrote it, if known, for populations and the result delay.
    """
    layout = lay_out(published.table, how)
    rows = _rows(layout, how)
    settings = _settings(layout, rows)
    subjects = rows.groupby([rows["agent"], *(settings[key] for key in settings)], sort=False)
    repeated = rows.assign(agent=subjects.ngroup()).duplicated(_KEY)
    refuse(layout["county"], repeated, "already has a row for this agent and date")
    places = _places(rows, state, run)
    _check_size(subjects, len(places))
    logs = []
    for (agent, *values), own in subjects:
        swept = dict(zip(settings, values, strict=True))
        logs.append(_log(subject_name(agent, swept), own, places, _delay(swept, run)))
    averaged = bool((rows[["tests", "positives"]] % 1).any(axis=None))
    return Logs(logs, run.caption if run else _credit(published), [MEANS] * averaged)


def _rows(layout: Layout, how: Reading) -> pd.DataFrame:
    for role in ("county", "tests"):
        if role not in layout:
            raise missing_column(layout.table, role)
    table, replication = layout.table, find_column(layout.table, "replication")
    names = {"agent": table[require_column(table, "agent")], "county": layout["county"]}
    for role, cells in names.items():
        refuse(cells, cells.isna(), f"names no {role}")
    rows = pd.DataFrame({role: cells.astype("str") for role, cells in names.items()})
    rows["replication"] = parse_numbers(table[replication], whole=True) if replication else 0
    rows["date"] = parse_dates(layout["date"], how.date_order)
    for role in ("tests", "positives"):
        rows[role] = parse_numbers(layout[role], how.decimal)
        refuse(layout[role], ~rows[role].between(0, MOST_KITS), f"is not from 0 to {MOST_KITS:,}")
    refuse(layout["positives"], rows["positives"] > rows["tests"], "is more than the kits")
    if "population" in layout:
        rows["population"] = parse_sizes(layout["population"], how.decimal)
    # Two spellings of an agent are one agent, unless each has its own rows for the same days.
    joined = rows.assign(agent=rows.groupby(plain_names(rows["agent"]))["agent"].transform("first"))
    return rows if joined.duplicated(_KEY).any() else joined


def _settings(layout: Layout, rows: pd.DataFrame) -> pd.DataFrame:
    """The columns that tell a sweep's cases apart.

    A sweep shows itself by repeating an agent's days, unless its cases cover different dates.
    """
    others = layout.table[layout.others].astype("str").fillna("")
    known = [find_column(others, name) for name in ("agent", "replication", "data")]
    swept = rows.duplicated(_KEY).any()
    varying = [h for h in others if h not in known and others[h].nunique() > 1]
    return others[[header for header in varying if swept or header in ("window", "period")]]


def _places(rows: pd.DataFrame, state: str | None, run: Logs | None) -> dict[str, County]:
    """The county for each name: the run's own, or else the Census's."""
    names = rows["county"].unique().tolist()
    known: dict[str, County] = {}
    for log in run.logs if run else ():
        known |= zip(labels(log.counties), log.counties, strict=True)
    spellings = [Spelling(name) for name in names]
    found = identify(spellings, state, "place")  # a log calls states counties too
    if not any(place and place.fips for place in found):
        found = identify(spellings, state, "county")
    places = [known.get(n) or place or County(n) for n, place in zip(names, found, strict=True)]
    if "population" in rows:
        sizes = rows.groupby("county")["population"].last()[names]
        places = with_populations(places, dict(enumerate(sizes)))
    return dict(zip(names, places, strict=True))


def _check_size(subjects: pd.api.typing.DataFrameGroupBy, counties: int) -> None:
    check_count(subjects.ngroups, MOST_SUBJECTS, "subjects", "The log")
    days = (subjects["date"].max() - subjects["date"].min()).dt.days + 1
    check_count(days.max(), MOST_DAYS, "days from first to last", "The log")
    cells = (days * subjects["replication"].nunique()).sum() * counties
    check_count(cells, MAX_COUNTY_DAYS, "county-days over all agents and replications", "The log")


def _delay(swept: Mapping[str, str], run: Logs | None) -> int:
    given = [v for key, v in swept.items() if key.endswith("result_delay") and v.isdecimal()]
    return int(given[0]) if given else run.logs[0].delay if run else 0


def _log(subject: str, rows: pd.DataFrame, places: Mapping[str, County], delay: int) -> Log:
    """A county with no row on a day got no kits. Two spellings of one county add up."""
    dates = pd.date_range(rows["date"].min(), rows["date"].max())
    replication, replications = pd.factorize(rows["replication"])
    counties = {county: at for at, county in enumerate(dict.fromkeys(places.values()))}
    county = rows["county"].map({name: counties[place] for name, place in places.items()})
    counts = np.zeros((len(dates), len(replications), len(counties), 2))
    cells = dates.get_indexer(rows["date"]), replication, county.to_numpy()
    np.add.at(counts, cells, rows[["tests", "positives"]].to_numpy())
    return Log(subject, list(counties), dates, counts[..., 0], counts[..., 1], delay)


def _credit(published: SourceTable) -> str:
    header = find_column(published.table, "data")
    marks = set(published.table[header].unique()) if header else set()
    basis = "".join(sentence for mark, sentence in _BASES.items() if mark in marks)
    return f"Simulated agents, not real tests ({published.name}).{basis}"
