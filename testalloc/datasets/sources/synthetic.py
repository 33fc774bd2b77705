"""A made-up year of waves that reach counties at different times."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from testalloc.base.arrays import Floats
from testalloc.datasets.panel import Panel
from testalloc.datasets.renewal import local_infections, next_infectiousness
from testalloc.places.county import County, populations

DATES = pd.date_range("2020-06-01", "2021-05-31")
_WARM_UP = 31  # days simulated before the first, so that counties already differ
_USUAL_INCIDENCE = 6e-4  # infections per head a day
_ASCERTAINMENT = 0.25
_WAVE_DAYS = 150


def synthetic_panel(counties: Sequence[County], seed: int = 0) -> Panel:
    """Daily tests and positives for real counties, from seeded random growth factors."""
    rng = np.random.default_rng(seed)
    people = populations(counties, "The synthetic source")
    incidence = _incidence(_log_growth(counties, rng), rng.lognormal(0, 0.3, len(people)))
    incidence = incidence[_WARM_UP:]
    tests_per_head = rng.lognormal(np.log(0.002), 0.25, len(people))
    # More people seek a test during a wave, but not in proportion, so positivity rises too.
    tests = rng.poisson(people * tests_per_head * (incidence / _USUAL_INCIDENCE) ** 0.35)
    cases = rng.poisson(people * incidence * _ASCERTAINMENT)
    source = f"Synthetic data (seed {seed}) on US Census counties; not real results"
    return Panel(tuple(counties), DATES, 1.0 * np.minimum(cases, tests), 1.0 * tests, source)


def _log_growth(counties: Sequence[County], rng: np.random.Generator) -> Floats:
    """A wave that travels north, and each county's own slow drift."""
    northward = np.argsort(np.argsort([county.latitude or 0.0 for county in counties]))
    lag = 35 * northward / len(counties) + rng.normal(0, 8, len(counties))
    days = np.arange(-_WARM_UP, len(DATES))
    growth = 0.22 * np.cos(2 * np.pi * (days[:, None] - lag) / _WAVE_DAYS)
    drift = np.zeros(len(counties))
    for day in range(len(days)):
        drift = 0.92 * drift + rng.normal(0, 0.06, len(counties))
        growth[day] += drift
    return growth


def _incidence(log_growth: Floats, proneness: Floats) -> Floats:
    usual = _USUAL_INCIDENCE * proneness
    incidence: Floats = np.empty_like(log_growth)
    infectiousness, susceptible = 0.4 * usual, np.ones_like(usual)
    for day, push in enumerate(log_growth):
        # People take more care when cases are high, which keeps the waves in bounds.
        growth = 1.15 * np.exp(push) * (infectiousness / usual) ** -0.2
        incidence[day] = local_infections(growth, infectiousness, susceptible) + 0.01 * usual
        infectiousness = next_infectiousness(infectiousness, incidence[day])
        susceptible = susceptible * (1 - incidence[day])
    return incidence
