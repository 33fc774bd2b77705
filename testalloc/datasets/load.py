"""`load_data`: any source in, one panel out."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError, listing
from testalloc.datasets.clean import selection
from testalloc.datasets.clean.cleaning import Wanted, clean
from testalloc.datasets.panel import Panel
from testalloc.datasets.recognise.reading import Reading
from testalloc.datasets.sources.publishers import check_range, open_source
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
    columns: Mapping[str, str] | None = None,
    populations: selection.Sizes | None = None,
    test_totals: selection.Sizes | None = None,
    seed: int = 0,
    where: Mapping[str, str] | None = None,
    counts: str | None = None,
    test_counts: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Panel:
    """Read, check and repair county data. Bad input raises `InputError`.

    Args:
        source: "nyt", "nyt-study", "fdoh", "synthetic", a URL, a path or a DataFrame.
        state, counties: The places to keep; `counties` also sets their order.
        start, end: Must lie within the data. Earlier days are kept, to feed trailing means.
        columns: Role → header, for headers that are not recognised.
        populations: Name → population, or a table of county,population.
        test_totals: Name → total tests, a table of county,tests, an FDOH reply or "fdoh".
            With these, a rate is cumulative cases over the total, as in the Florida study.
        seed: Chooses the synthetic epidemic.
        where: Header → value; other rows are left out.
        counts, test_counts: "daily" or "cumulative". `counts` covers tests too unless they differ.
        date_order: "dmy" or "mdy".
        decimal: "." or ",".
        sheet: The sheet of a workbook.
    """
    first, last = parse_day(start, "start"), parse_day(end, "end")
    how = Reading(columns or {}, where or {}, counts, test_counts, date_order, decimal, sheet)
    wanted = Wanted(state, [counties] if isinstance(counties, str) else counties, populations)
    if isinstance(source, str) and source == "synthetic":
        panel, cumulative = _synthetic(wanted, seed)
    else:
        panel, cumulative = clean(open_source(source, how, first, last), how, wanted)
    first, last = first or panel.dates[0], last or panel.dates[-1]
    check_range(first, last, panel.dates[0], panel.dates[-1])
    panel = replace(panel.between(end=last), lead_in=(first - panel.dates[0]).days)
    if test_totals is None:
        return panel
    totals = selection.read_test_totals(test_totals, panel.counties, decimal)
    return _with_study_rates(panel, cumulative[: len(panel.dates)] / totals)


def parse_day(day: Day | None, setting: str) -> pd.Timestamp | None:
    try:
        return (
            None if day is None else pd.Timestamp(datetime.datetime.fromisoformat(str(day)).date())
        )
    except ValueError:
        raise InputError(f"{setting} must be a date such as 2020-06-01, not {day!r}.") from None


def _synthetic(wanted: Wanted, seed: int) -> tuple[Panel, Floats]:
    from testalloc.datasets.sources.synthetic import synthetic_panel

    places = list(us_counties(wanted.state or "Florida"))
    if wanted.populations is not None:
        sizes = selection.read_populations(wanted.populations, places, None)
        places = selection.with_populations(places, sizes)
    chosen = selection.choose(places, None, wanted.counties)
    panel = synthetic_panel([places[position] for position in chosen], seed)
    return panel, panel.positives.cumsum(axis=0)


def _with_study_rates(panel: Panel, rates: Floats) -> Panel:
    outgrown = rates.max(axis=0) > 1
    names = [county.name for county, over in zip(panel.counties, outgrown, strict=True) if over]
    note = f"Capped the rate at 1 where cases outgrow the test total: {listing(names)}."
    return replace(panel, study_rates=rates.clip(0, 1), notes=panel.notes + (note,) * bool(names))
