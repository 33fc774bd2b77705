"""The data behind the page's "Where the kits went", packed so that its size has a bound."""

import base64
import math
from typing import Any

import numpy as np
import pandas as pd

from testalloc.base.arrays import Counts, Floats
from testalloc.reporting import drawing, shading, words
from testalloc.reporting.geography import atlas
from testalloc.results import Case

MOST_VALUES = 750_000  # of two bytes each; a run with more shows means of several days
_LEVELS = 2**16 - 1


def explorer(case: Case, agent: str) -> dict[str, Any]:
    """The maps and the empty charts that the template draws, and the data that its script reads.

    Args:
        case: What to show.
        agent: Whose kits to show at first.
    """
    starts = _step_starts(case.dates, len(case.counties) * (2 * len(case.agents) + 1))
    days = np.diff(starts, append=len(case.dates))
    firsts = case.dates[starts].strftime("%Y-%m-%d").tolist()
    people = shading.populations(case)
    units = np.ones(len(case.counties)) if people is None else people / shading.PEOPLE

    def by_step(values: Floats) -> Floats:
        return np.add.reduceat(values, starts) / days[:, None]

    kits = np.array([by_step(case.kits(label)) for label in case.agents])
    rates = by_step(case.rates)
    silent_from = [case.provenance.unreported.get(name, "9999") for name in case.names]
    reported = np.array(firsts)[:, None] < np.array(silent_from)
    mean_kits = np.average(kits, axis=1, weights=days) / units
    days_reported = days @ reported
    mean_rates = days @ (rates * reported) / np.where(days_reported, days_reported, np.nan)
    kits_label = "Kits a day" + f" per {shading.PEOPLE:,} people" * (people is not None)
    land = atlas(case.counties)
    sent = mean_kits[case.agents.index(agent)]
    return {
        "longest_step": int(days.max()),
        "choices": sorted((name, position) for position, name in enumerate(case.names)),
        "busiest": int((sent * units).argmax()),
        "maps": land
        and {
            "kits": drawing.shaded_map(land, case.names, sent, kits_label, gamma=shading.GAMMA),
            "rates": drawing.shaded_map(
                land, case.names, mean_rates, "Positivity", drawing.RATE_COLOURS, 1, words.share
            ),
        },
        "charts": {
            name: drawing.chart(firsts, [drawing.Line("", 0 * days, colour)], y_label=label)
            for name, label, colour in [
                ("kits", "Kits a day", drawing.KITS_COLOURS[-2]),
                ("positives", "Positive results a day", "#007a5a"),
                ("rates", "Positivity", drawing.RATE_COLOURS[-1]),
            ]
        },
        "data": {
            "places": case.names,
            "units": units.tolist(),
            "reportedSteps": reported.sum(axis=0).tolist(),
            "firsts": firsts,
            "lasts": case.dates[starts + days - 1].strftime("%Y-%m-%d").tolist(),
            "days": days.tolist(),
            "kits": [_packed(table) for table in kits],
            "positives": [_packed(by_step(case.positives(label))) for label in case.agents],
            "rates": _packed(rates),
            "scales": {
                "kits": _scale(drawing.KITS_COLOURS, shading.GAMMA, kits / units, mean_kits),
                "rates": _scale(drawing.RATE_COLOURS, 1, rates, mean_rates),
            },
            "setting": words.case_name(case),
            "rough": bool(case.draws),
            "noValue": drawing.NO_VALUE,
        },
    }


def _step_starts(dates: pd.DatetimeIndex, values_a_day: int) -> Counts:
    """The first day of each step. None spans two months, so that monthly totals are whole."""
    length = math.ceil(len(dates) / max(MOST_VALUES // values_a_day, 1))
    months = np.split(np.arange(len(dates)), np.flatnonzero(dates.day[1:] == 1) + 1)
    steps = (np.array_split(month, math.ceil(len(month) / length)) for month in months)
    return np.array([step[0] for month in steps for step in month])


def _scale(colours: tuple[str, ...], gamma: float, steps: Floats, whole: Floats) -> dict[str, Any]:
    """One colour scale for all agents and days, and one for all agents' whole runs."""
    tops = {}
    for name, values in {"step": steps, "whole": whole}.items():
        ceiling = shading.ceiling(values)
        tops[name] = {"ceiling": ceiling, "exceeded": bool((values > ceiling).any())}
    return {"colours": drawing.shades(colours), "gamma": gamma, **tops}


def _packed(values: Floats) -> dict[str, Any]:
    """Square roots in 16 bits, which keeps small values precise beside large ones."""
    most = float(values.max()) or 1.0
    levels = np.rint(_LEVELS * np.sqrt(values / most)).astype("<u2")
    return {"most": most, "levels": base64.b64encode(levels.tobytes()).decode()}
