"""Ticks that read plainly, and that thin out where their labels would touch."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, DateFormatter, date2num
from matplotlib.ticker import (
    FixedLocator,
    FuncFormatter,
    Locator,
    LogLocator,
    MaxNLocator,
    NullLocator,
)

from testalloc.reporting.figures.fonts import Font

_WEEK = 7
_GAP = 0.7  # between labels side by side, as a multiple of the text's size
# For ticks by year, month and day: the usual label, and the label of a first one.
_DATE_FORMATS: dict[str, Any] = {
    "formats": ["%Y", "%b", "%b %d", "", "", ""],
    "zero_formats": ["", "%b\n%Y", "%b %d", "", "", ""],
}


def plain_numbers(axis: Axis) -> None:
    """Ticks such as 10,000 and 0.01. Log axes need this, as their own labels are mathtext."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value, 10):z,.12g}"))
    if axis.get_scale() == "log":
        low, high = sorted(axis.get_view_interval())
        axis.set_major_locator(_Spaced(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,))))
        axis.set_minor_locator(NullLocator())


def percentages(axis: Axis, signed: bool = False) -> None:
    """Ticks such as 2.5% for shares.

    Args:
        axis: Such as `ax.xaxis`.
        signed: Whether rises get a plus sign.
    """

    def label(share: float, _: float) -> str:
        percent = round(100 * share, 8)
        return f"{percent:{'+' if signed and percent else ''}z,.6g}%"

    axis.set_major_formatter(label)


def few_ticks(axis: Axis, most: int = 4) -> None:
    """Round, plain ticks, fewer still where there is no room for their labels.

    Args:
        axis: Such as `ax.xaxis`.
        most: The most gaps between ticks.
    """
    axis.set_major_locator(_Spaced(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10])))
    plain_numbers(axis)


def date_ticks(axis: Axis, dates: pd.DatetimeIndex) -> None:
    """Span these days, and give the year under the first tick of each year."""
    first, last = date2num(dates[[0, -1]])
    axis.axes.set_xlim(first - 0.5, last + 0.5)
    if len(dates) < _WEEK:  # matplotlib would mark hours
        axis.set_major_locator(_Spaced(FixedLocator(list(date2num(dates)))))
        axis.set_major_formatter(DateFormatter("%Y-%m-%d"))
    else:
        locator = AutoDateLocator(minticks=3, maxticks=9)
        axis.set_major_locator(_Spaced(locator))
        axis.set_major_formatter(_DatesWithYear(locator, show_offset=False, **_DATE_FORMATS))


class _DatesWithYear(ConciseDateFormatter):
    """Puts the year under the first tick if no other shows it; a corner label would be clipped."""

    def format_ticks(self, values: Any) -> list[str]:
        labels = super().format_ticks(values)
        if labels and not any(label[-4:].isdigit() for label in labels):
            labels[0] += DateFormatter("\n%Y")(values[0])
        return labels


class _Spaced(Locator):
    """Another locator's ticks, less those out of view or too close to a neighbour."""

    def __init__(self, source: Locator) -> None:
        self._source = source
        self._last: tuple[object, list[float]] = None, []

    def set_axis(self, axis: Any) -> None:
        self.axis = axis
        self._source.set_axis(axis)

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self._source.nonsingular(v0, v1)

    def __call__(self) -> list[float]:
        # Matplotlib asks about ten times for each drawing, and finding dates is slow.
        axis: Any = self.axis
        size = axis.majorTicks[0].label1.get_size()
        state = *axis.get_view_interval(), *axis.axes.bbox.size, size, axis.major.formatter
        if state != self._last[0]:
            self._last = state, self._choose(axis, Font(size))
        return self._last[1]

    def _choose(self, axis: Any, font: Font) -> list[float]:
        values, scale = np.asarray(self._source(), float), axis.get_transform().transform
        low, high = scale(axis.get_view_interval())
        with np.errstate(invalid="ignore", divide="ignore"):
            along = (scale(values) - low) / (high - low)
        shown = np.abs(along - 0.5) <= 0.5 + 1e-9
        values, along = values[shown], along[shown]
        if not values.size:
            return []
        labels, across = axis.major.formatter.format_ticks(values), axis.axis_name == "x"
        points = along * axis.axes.bbox.size[0 if across else 1] * 72 / axis.figure.dpi
        need = max(map(font.width, labels)) + _GAP * font.size if across else 1.5 * font.size
        # Work outwards from zero, or from the date that gives the year.
        anchor = int(np.argmax((values == 0) | np.array(["\n" in label for label in labels])))
        kept = [anchor]
        for tick in [*range(anchor + 1, len(values)), *range(anchor - 1, -1, -1)]:
            if np.abs(points[kept] - points[tick]).min() >= need:
                kept.append(tick)
        return values[sorted(kept)].tolist()
