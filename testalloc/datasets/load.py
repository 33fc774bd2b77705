"""`load_data`: any source in, one panel out."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError, listing
from testalloc.base.questions import OpenQuestions, Question, asking
from testalloc.datasets.clean import selection
from testalloc.datasets.clean.cleaning import Wanted, clean
from testalloc.datasets.clean.reports import Reports
from testalloc.datasets.panel import Panel
from testalloc.datasets.recognise.reading import Reading, Values
from testalloc.datasets.sources.publishers import SourceTable, check_range, open_source
from testalloc.places.census import us_counties
from testalloc.tables.reader import Source

Day = datetime.date | str


def load_data(
    source: Source = "synthetic",
    *,
    state: str | None = None,
    counties: Sequence[str] | None = None,
    start: Day | None = None,
    end: Day | None = None,
    columns: Values | None = None,
    populations: selection.Sizes | None = None,
    test_totals: selection.Sizes | None = None,
    seed: int = 0,
    where: Values | None = None,
    exclude: Values | None = None,
    places: Mapping[str, str] | None = None,
    counts: str | None = None,
    test_counts: str | None = None,
    repeats: str | None = None,
    date_order: str | None = None,
    periods: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Panel:
    """Read, check and repair county data.

    Bad input raises `InputError`. A table that can be read in several ways raises its subclass
    `OpenQuestions`, which lists every doubt with the argument that settles it.

    Args:
        source: "nyt", "nyt-study", "fdoh", "synthetic", a URL, a path or a DataFrame.
        state, counties: The places to keep; `counties` also sets their order.
        start, end: Must lie within the data. Earlier days are kept, to feed trailing means.
        columns: Role → header, for headers that are not recognised. Several counts add up.
        populations: Name → population, or a table of county,population.
        test_totals: Name → total tests, a table of county,tests, an FDOH reply or "fdoh".
            With these, a rate is cumulative cases over the total, as in the Florida study.
        seed: Chooses the synthetic epidemic.
        where: Header → the value or values to keep. "*" adds up the rows of every value.
        exclude: Header → the value or values to leave out.
        places: A name in the table → the place that it stands for, or "keep" or "drop".
        counts, test_counts: "daily" or "cumulative". `counts` covers tests too unless they differ.
        repeats: For several rows of one place and day, "add" them up or keep the "last".
        date_order: "dmy" or "mdy".
        periods: What a date like 202109 is: "iso-weeks", "mmwr-weeks" or "months".
        decimal: "." or ",".
        encoding: Of a text file that is neither Unicode nor Windows-1252, such as "cp1250".
        sheet: The sheet of a workbook.

    >>> load_data(state="Delaware").rates().columns.tolist()
    ['Kent', 'New Castle', 'Sussex']
    """
    first, last = parse_day(start, "start"), parse_day(end, "end")
    how = Reading(
        *(columns or {}, where or {}, counts, test_counts, date_order, decimal, sheet),
        *(exclude or {}, places or {}, periods, repeats, encoding),
    )
    wanted = Wanted(state, [counties] if isinstance(counties, str) else counties, populations)

    @cache
    def opened(sheet: str | None, encoding: str | None) -> SourceTable:
        return open_source(source, replace(how, sheet=sheet, encoding=encoding), first, last)

    if isinstance(source, str) and source == "synthetic":
        panel, reports = _synthetic(wanted, seed), None
    else:
        panel, reports = _asking_all(lambda r: clean(opened(r.sheet, r.encoding), r, wanted), how)
    first, last = first or panel.dates[0], last or panel.dates[-1]
    check_range(first, last, panel.dates[0], panel.dates[-1])
    panel = replace(panel.between(end=last), lead_in=(first - panel.dates[0]).days)
    if test_totals is not None:
        totals = selection.read_test_totals(test_totals, panel.counties, decimal)
        running = reports.running_positives() if reports else None
        running = panel.positives.cumsum(axis=0) if running is None else running
        panel = _with_study_rates(panel, running[: len(panel.dates)] / totals)
    return panel.finished(reports)


def _asking_all(
    read: Callable[[Reading], tuple[Panel, Reports]], how: Reading
) -> tuple[Panel, Reports]:
    """Read on past each question with its likeliest answer, so that all can be asked at once."""
    asked: dict[tuple[str, str | None], Question] = {}
    while True:
        try:
            found = read(how)
        except InputError as error:
            raised = error.questions if isinstance(error, OpenQuestions) else ()
            new = {(q.setting, q.key): q for q in raised if (q.setting, q.key) not in asked}
            if not new and not asked:
                raise
            if not new:  # the fault may come of a wrong answer, so the questions go first
                raise asking(*asked.values()) from None
            asked |= new
            for question in new.values():
                how = Reading(**question.answered(vars(how), question.likeliest))
        else:
            if asked:
                raise asking(*asked.values())
            return found


def parse_day(day: Day | None, setting: str) -> pd.Timestamp | None:
    """A day that the user gave, if any.

    Args:
        day: A date, or ISO text.
        setting: Its name, for the error.
    """
    try:
        return (
            None if day is None else pd.Timestamp(datetime.datetime.fromisoformat(str(day)).date())
        )
    except ValueError:
        raise InputError(f"{setting} must be a date such as 2020-06-01, not {day!r}.") from None


def _synthetic(wanted: Wanted, seed: int) -> Panel:
    from testalloc.datasets.sources.synthetic import synthetic_panel

    places = list(us_counties(wanted.state or "Florida"))
    if wanted.populations is not None:
        sizes = selection.read_populations(wanted.populations, places, None)
        places = selection.with_populations(places, sizes)
    chosen = selection.choose(places, None, wanted.counties)
    return synthetic_panel([places[position] for position in chosen], seed)


def _with_study_rates(panel: Panel, rates: Floats) -> Panel:
    outgrown = rates.max(axis=0) > 1
    names = [county.name for county, over in zip(panel.counties, outgrown, strict=True) if over]
    note = f"Capped the rate at 1 where cases outgrow the test total: {listing(names)}."
    return replace(panel, study_rates=rates.clip(0, 1), notes=panel.notes + (note,) * bool(names))
