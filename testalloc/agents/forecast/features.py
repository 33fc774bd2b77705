"""What is known of each county besides its results, as rows of a regression on log rates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from testalloc.agents.forecast.tuning import Tuning, column
from testalloc.base.arrays import Floats
from testalloc.datasets.rates import PRIOR_TESTS, WINDOW
from testalloc.places.county import County

EFFECTS = ("testing", "wave", "jump", "size")
_MAP_TERMS = 5  # more gained under 1% of regret, and the filter's cost grows as their square
_LANDMARKS = 200  # enough to draw so smooth a map
_WIDEST = 3.0  # a twentyfold difference in testing is more likely a gap in reporting


@dataclass(frozen=True, eq=False)
class Volume:
    """Routine testing as known on one morning. Logs are less their mean over counties.

    Args:
        day: The morning.
        tests: Each county's tests a day, if they are known.
        latest, recent, usual: Their log, and its moving averages over days and over weeks.
        trust: From 0 to 1. The volume of a county that hardly tests, or is silent, says little.
    """

    day: int
    tests: Floats | None
    latest: Floats
    recent: Floats
    usual: Floats
    trust: Floats


class Features:
    """Turns counties' facts and routine testing into rows, in the order of `EFFECTS` and the map.

    - testing: usual tests per head. Places that test less find more in each test.
    - wave: recent tests against the usual. An outbreak brings people to be tested.
    - jump: the latest tests against the recent. A sudden rise is mostly negatives.
    - size: population.

    Args:
        counties: Any fact that they lack gives a row of zeros, or no row.
        tuning: Gives the moving averages' spans.
    """

    def __init__(self, counties: Sequence[County], tuning: Tuning) -> None:
        log_people = np.log(_facts(counties, "population"))
        self._has_people, self._log_people = np.isfinite(log_people), centred(log_people)
        self._spans = column(tuning.recent_days), column(tuning.usual_days)
        self._map = smooth_map(counties)
        self.map_terms = len(self._map)

    def follow(self, before: Volume | None, day: int, tests: Floats | None) -> Volume:
        """This morning's volume, given yesterday's."""
        latest = np.zeros_like(self._log_people) if tests is None else np.log(tests.clip(1))
        latest = np.atleast_2d(latest - latest.mean(axis=-1, keepdims=True))
        trust = np.zeros(1) if tests is None else tests / (tests + PRIOR_TESTS / WINDOW)
        if before is None:
            return Volume(day, tests, latest, latest, latest, trust)
        # Until a span has passed, its average is the plain mean of the days so far.
        recent, usual = (
            mean + (latest - mean) / np.minimum(span, max(day, 0) + 1).clip(1)
            for mean, span in zip((before.recent, before.usual), self._spans, strict=True)
        )
        return Volume(day, tests, latest, recent, usual, trust)

    def fill(self, volume: Volume, day: int, blank_rows: int) -> Floats:
        """The rows for a day, after some of zeros: (1 or replications, rows, counties).

        For a day after the volume's, testing is taken to stay as it is.
        """
        latest, recent, usual = volume.latest, volume.recent, volume.usual
        if day > volume.day:
            recent, usual = (
                latest + (mean - latest) * np.exp((volume.day - day) / span)
                for mean, span in zip((recent, usual), self._spans, strict=True)
            )
        first_map_row = blank_rows + len(EFFECTS)
        rows = np.zeros((len(usual), first_map_row + self.map_terms, usual.shape[1]))
        testing, wave, jump, size = rows[:, blank_rows:first_map_row].swapaxes(0, 1)
        size[:] = self._log_people
        rows[:, first_map_row:] = self._map
        per_head = self._has_people * (usual - self._log_people)
        for row, gap in (testing, per_head), (wave, recent - usual), (jump, latest - recent):
            row[:] = volume.trust * gap.clip(-_WIDEST, _WIDEST)
        return rows


def centred(values: Floats) -> Floats:
    """Less the mean of the counties that have a value; 0 for those that have none."""
    known = np.isfinite(values)
    if known.all():
        return values - values.mean(axis=-1, keepdims=True)
    count = known.sum(axis=-1, keepdims=True).clip(1)
    return np.where(known, values - np.nansum(values, axis=-1, keepdims=True) / count, 0.0)


def smooth_map(counties: Sequence[County]) -> Floats:
    """A few smooth patterns over the region, through which a county's results inform neighbours.

    They are the leading eigenfunctions of a covariance that falls with distance, found on a bounded
    number of landmark counties and extended to the rest (Nyström's method). With standard normal
    coefficients they sum to a random map. There are none without coordinates.
    """
    latitude, longitude = (np.radians(_facts(counties, key)) for key in ("latitude", "longitude"))
    placed = np.flatnonzero(np.isfinite(latitude + longitude))
    if len(placed) < 3:
        return np.zeros((0, len(counties)))
    ring = np.cos(latitude)
    points = np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])
    points = points[:, placed]
    landmarks = np.arange(0, len(placed), -(-len(placed) // _LANDMARKS))
    distance = np.linalg.norm(points[:, landmarks, None] - points[:, None], axis=0)
    kernel = centred(np.exp(-((distance / (np.median(distance) + 1e-12)) ** 1.5)))
    kernel = kernel - kernel.mean(axis=0)
    values, vectors = np.linalg.eigh(centred(kernel[:, landmarks]))
    kept = np.flatnonzero(values > 1e-6)[::-1][:_MAP_TERMS]
    terms = np.zeros((len(kept), len(counties)))
    terms[:, placed] = (vectors[:, kept] / np.sqrt(values[kept])).T @ kernel
    return terms


def _facts(counties: Sequence[County], name: str) -> Floats:
    values = np.array([getattr(county, name) for county in counties], dtype=float)
    return values if name.endswith("tude") else np.where(values > 0, values, np.nan)
