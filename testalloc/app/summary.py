"""What was read from a table: its totals, two charts and its notes."""

import numpy as np
from shiny import ui

from testalloc.app import views
from testalloc.app.table import Table
from testalloc.datasets import Panel
from testalloc.datasets.rates import trailing_mean, trailing_sum
from testalloc.reporting import drawing, words

_MOST_PLACES = 10  # enough to see whether the table was read rightly


def drawn(table: Table) -> ui.HTML:
    """The summary as a piece of the page.

    Args:
        table: The data.
    """
    panel, totals = table.panel, table.panel.totals()
    top = totals.nlargest(_MOST_PLACES, "positives")[["positives", "tests", "population"]]
    top = top.dropna(axis=1, how="all")
    return views.filled(
        "summary.html",
        table=table,
        panel=panel,
        totals=totals.sum(min_count=1),
        charts=_charts(panel),
        columns=[words.capital(name) for name in (panel.provenance.place_noun_singular, *top)],
        rows=[[name, *map(words.number, row)] for name, *row in top.itertuples()],
    )


def _charts(panel: Panel) -> list[dict[str, object]]:
    """Over all places. Positivity counts only the positives whose tests are known."""

    def chart(label: str, values: np.ndarray, format: drawing.Format) -> dict[str, object]:
        return drawing.chart(list(panel.dates.date), [drawing.Line("", values)], "", label, format)

    positives = trailing_mean(np.nansum(panel.positives, axis=1))
    charts = [chart("Positives a day, as a mean of 7 days", positives, words.exact)]
    if (counted := np.isfinite(panel.tests)).any():
        found = trailing_sum(panel.positives.sum(axis=1, where=counted))
        tests = trailing_sum(panel.tests.sum(axis=1, where=counted))
        positivity = found / np.where(tests > 0, tests, np.nan)
        charts.append(chart("Positivity over 7 days", positivity, words.share))
    return charts
