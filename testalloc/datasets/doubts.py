"""Sentences on a table's last days, for its notes and for a plan's reader."""

import pandas as pd

from testalloc.base.errors import listing

OPENINGS = _SILENT, _INCOMPLETE = "No recent results", "The last days look incomplete"


def on_late_places(last_results: pd.Series, today: pd.Timestamp) -> list[str]:
    """A sentence that names places whose results are old, if there are any.

    Args:
        last_results: The date of each such place's last result; NaT if it has none.
        today: The table's last day.
    """
    ages = [
        f"{name} (its last are {(today - day).days} days old, from {day.date()})"
        if pd.notna(day)
        else f"{name} (none at all)"
        for name, day in last_results.items()
    ]
    return [f"{_SILENT} have come from {listing(ages)}."] if ages else []


def on_incomplete_days(incomplete: pd.DataFrame) -> list[str]:
    """A sentence that names places whose last days are still filling up, if there are any.

    Args:
        incomplete: True for each such date and place.
    """
    cells = incomplete.to_numpy()
    if not cells.any():
        return []
    names, first = incomplete.columns[cells.any(axis=0)], incomplete.index[cells.any(axis=1)][0]
    return [
        f"{_INCOMPLETE} for {listing(names)}, from {first.date()}: many results have yet to be "
        "reported. A plan leaves those days out."
    ]
