"""What is known of each county besides its results, as rows of a regression on log rates."""

from collections.abc import Sequence

import numpy as np

from testalloc.agents.forecast.tuning import Tuning
from testalloc.base.arrays import Floats
from testalloc.places.county import County

MAP_TERMS = 8
_LANDMARKS = 200


class Features:
    """Follows routine testing and published positivity from day to day."""

    def __init__(self, counties: Sequence[County], tuning: Tuning) -> None:
        people, area = _facts(counties, "population"), _facts(counties, "land_area")
        self._tuning, self._log_people = tuning, np.log(people)
        self._fixed = [centred(self._log_people), centred(np.log(people / area))]
        self._map = smooth_map(counties, tuning.map_reach)
        self._recent, self._lately, self._usual, self._published = (_Mean() for _ in range(4))

    def observe(
        self,
        routine_tests: Floats | None,
        published: Floats | None = None,
        published_tests: Floats | None = None,
    ) -> dict[str, Floats]:
        """The rows for the next day, by name. Call it once a day."""
        tuning, none = self._tuning, np.zeros(len(self._log_people))
        tests = none if routine_tests is None else self._testing(routine_tests)
        recent = self._recent.add(tests, tuning.recent_days)
        lately = self._lately.add(tests, tuning.lately_days)
        usual = self._usual.add(tests, tuning.usual_days)
        rates: Floats = none
        momentum: Floats = none
        if published is not None:
            rates = centred(np.log(published + 0.02 * published.mean(-1, keepdims=True) + 1e-9))
            momentum = rates - self._published.add(rates, tuning.momentum_days)
        before = recent if published_tests is None else self._testing(published_tests)
        return {
            "testing": usual * np.isfinite(self._log_people),
            "wave": lately - usual,
            "surge": before - lately,
            "jump": tests - before,
            "population": self._fixed[0],
            "density": self._fixed[1],
            "published": rates,
            "momentum": momentum,
        } | {f"map {term}": row for term, row in enumerate(self._map)}

    def _testing(self, routine_tests: Floats) -> Floats:
        """Log tests per head against the median county's, bounded so that a gap is no outlier."""
        known = np.isfinite(self._log_people)
        tests = np.log(routine_tests) - np.where(known, self._log_people, 0)
        middle = np.median(tests[..., known] if known.any() else tests, axis=-1, keepdims=True)
        if not known.all():
            middle = np.where(known, middle, np.median(tests[..., ~known], axis=-1, keepdims=True))
        widest = self._tuning.widest_testing
        return np.clip(tests - middle, -widest, widest)


class _Mean:
    """An exponential moving average that starts from the first values."""

    def __init__(self) -> None:
        self._total: Floats | float = 0.0
        self._weight = 0.0

    def add(self, values: Floats, days: float) -> Floats:
        kept = np.exp(-1 / days)
        self._total, self._weight = kept * self._total + values, kept * self._weight + 1
        return self._total / self._weight


def centred(values: Floats) -> Floats:
    """Less the mean of the counties that have a value; 0 for those that have none."""
    known = np.isfinite(values)
    if known.all():
        return values - values.mean(axis=-1, keepdims=True)
    count = known.sum(axis=-1, keepdims=True).clip(1)
    return np.where(known, values - np.nansum(values, axis=-1, keepdims=True) / count, 0.0)


def smooth_map(counties: Sequence[County], reach: float) -> Floats:
    """The leading eigenfunctions of a kernel of distance, through which neighbours inform.

    With standard normal coefficients they sum to a smooth random map. They are found on a bounded
    number of landmark counties and extended to the rest (Nyström).
    """
    latitude, longitude = (np.radians(_facts(counties, key)) for key in ("latitude", "longitude"))
    placed = np.flatnonzero(np.isfinite(latitude + longitude))
    terms = np.zeros((MAP_TERMS, len(counties)))
    if len(placed) < 3:
        return terms
    ring = np.cos(latitude)
    points = np.stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])
    points = points[:, placed]
    landmarks = np.arange(0, len(placed), -(-len(placed) // _LANDMARKS))
    distance = np.linalg.norm(points[:, landmarks, None] - points[:, None], axis=0)
    kernel = centred(np.exp(-((distance / (reach * np.median(distance) + 1e-12)) ** 1.5)))
    kernel = kernel - kernel.mean(axis=0)
    values, vectors = np.linalg.eigh(centred(kernel[:, landmarks]))
    kept = np.flatnonzero(values > 1e-6)[::-1][:MAP_TERMS]
    terms[: len(kept), placed] = (vectors[:, kept] / np.sqrt(values[kept])).T @ kernel
    return terms


def _facts(counties: Sequence[County], name: str) -> Floats:
    values = np.array([getattr(county, name) for county in counties], dtype=float)
    return values if name.endswith("tude") else np.where(values > 0, values, np.nan)
