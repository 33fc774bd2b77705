"""Ranges for the assumptions, and the draws from them that replications are played under."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, Self, TypeVar

import numpy as np

from testalloc.base.arrays import Counts, Floats, read_only

Ranges = Mapping[str, tuple[float, float]]
Settings = TypeVar("Settings")

# These move days about, so all the replications that are played together must agree on them.
WHOLE_DAYS = ("result_delay", "public_data_lag", "shelf_life")
_WHOLE_NUMBERS = (*WHOLE_DAYS, "capacity")

_REPLICATIONS_A_DRAW = 4  # enough to tell a draw's effect from one replication's luck
_FEWEST_DRAWS = 10  # with ten, the outermost lie at 5% and 95% of each range
_MOST_DRAWS = 100
_DRAWS_A_TERM = 3  # with fewer, a curve through the draws would follow their luck
_HIGHEST_POWER = 2
_FEWEST_REPEATS = 5  # with fewer degrees of freedom, Student's t widens an interval up to sixfold


@dataclass(frozen=True, eq=False)
class Draws:
    """Sets of assumptions spread evenly over their ranges. Every agent meets the same ones.

    Args:
        ranges: The lowest and highest value of each uncertain setting.
        values: Each setting's value in each draw.
        of_replication: The number of the draw that each replication is played under, ascending.
    """

    ranges: dict[str, tuple[float, float]]
    values: dict[str, Floats]
    of_replication: Counts

    @classmethod
    def spread(cls, ranges: Ranges, replications: int, seed: int) -> Self:
        """A Latin hypercube: each range is cut into equal parts, and each part is drawn once.

        >>> Draws.spread({"saturation": (0.0, 1.0)}, 40, 0).values["saturation"][:3].round(2)
        array([0.05, 0.15, 0.25])
        """
        count = min(
            max(replications // _REPLICATIONS_A_DRAW, _FEWEST_DRAWS), _MOST_DRAWS, replications
        )
        values = {}
        for (key, (low, high)), place in zip(
            ranges.items(), _even_points(len(ranges), count, seed), strict=True
        ):
            whole = key in _WHOLE_NUMBERS
            values[key] = low + (
                np.floor(place * (high - low + 1)) if whole else place * (high - low)
            )
        # Draws that agree on whole days follow one another, so that they can share a block.
        order = np.lexsort([values[key] for key in sorted(values, key=WHOLE_DAYS.__contains__)])
        ordered = {key: drawn[order] for key, drawn in values.items()}
        return cls(dict(ranges), ordered, np.arange(replications) * count // replications)

    @property
    def count(self) -> int:
        """The number of draws."""
        return int(self.of_replication[-1]) + 1

    def means(self, values: Floats) -> Floats:
        """The mean under each draw, of values that have replications along their last axis."""
        sizes = np.bincount(self.of_replication)
        return np.add.reduceat(values, sizes.cumsum() - sizes, axis=-1) / sizes

    def luck(self, values: Floats) -> Floats:
        """The standard deviation of such values within a draw. It needs more of them than draws."""
        apart = values - self.means(values)[..., self.of_replication]
        return np.sqrt((apart**2).sum(axis=-1) / (values.shape[-1] - self.count))

    def error(self, values: Floats) -> tuple[Floats, int]:
        """The standard deviation that luck gives such values, and its degrees of freedom.

        Where few draws are repeated, it is their spread about smooth curves through the draws.
        That includes whatever the curves miss, so it errs on the wide side.
        """
        replications = values.shape[-1]
        repeats = replications - self.count
        if repeats >= _FEWEST_REPEATS:
            return self.luck(values), repeats
        freedom = replications - 1 - len(self.values) * self._degree
        if freedom < _FEWEST_REPEATS:
            return values.std(axis=-1, ddof=1), replications - 1
        apart = values - self.effects(self.means(values)).sum(axis=0)[..., self.of_replication]
        return np.sqrt(apart.var(axis=-1) * replications / freedom), freedom

    def effects(self, means: Floats) -> Floats:
        """A smooth curve in each setting, all fitted together to means by draw.

        The result has the shape of `means`, after a first axis for the settings.
        """
        drawn = np.array([(x - x.mean()) / (x.std() or 1) for x in self.values.values()])
        terms = drawn[:, None] ** np.arange(1, self._degree + 1)[:, None]  # settings, powers, draws
        terms -= terms.mean(axis=-1, keepdims=True)
        apart = np.nan_to_num(means - means.mean(axis=-1, keepdims=True)).reshape(-1, self.count)
        slopes = np.linalg.lstsq(terms.reshape(-1, self.count).T, apart.T)[0]
        curves = np.einsum("spd,spa->sad", terms, slopes.reshape(len(drawn), self._degree, -1))
        return curves.reshape(len(drawn), *means.shape)

    @property
    def _degree(self) -> int:
        return int(np.clip(self.count // (_DRAWS_A_TERM * len(self.values)), 1, _HIGHEST_POWER))

    def changes_of_days(self) -> Counts:
        """The replications at which a setting in whole days takes a new value."""
        days = [self.values[key][self.of_replication] for key in WHOLE_DAYS if key in self.values]
        return np.flatnonzero(np.diff(days).any(axis=0)) + 1 if days else np.empty(0, np.int64)

    def for_block(self, first: int, replications: int) -> dict[str, Any]:
        """Each setting for a block: shaped (replications, 1), or one number of whole days."""
        drawn = self.of_replication[first : first + replications]
        return {
            key: int(values[drawn[0]]) if key in WHOLE_DAYS else values[drawn, None]
            for key, values in self.values.items()
        }


@lru_cache(maxsize=8)  # pairing takes 0.1 s, and each case of a sweep asks for the same points
def _even_points(settings: int, count: int, seed: int) -> Floats:
    """A row of places from 0 to 1 for each setting."""
    points = (np.arange(count)[None] + 0.5) / count
    if settings > 1:  # one range needs no pairing, and SciPy's statistics take long to load
        from scipy.stats import qmc

        cube = qmc.LatinHypercube(settings, scramble=False, optimization="random-cd", seed=seed)
        points = cube.random(count).T
    if 1 < count < _FEWEST_DRAWS:  # too few to reach 5% and 95% unless they are moved apart
        points = 0.5 + (points - 0.5) * 0.9 / (1 - 1 / count)
    return read_only(points)


def within_ranges(settings: Settings, ranges: Ranges) -> Settings:
    """A frozen dataclass of settings, with any that lies outside its range moved to the middle.

    These are the values that agents are told. Left at a default that the range rules out, such as
    no limit on capacity, they would plan for a world that is never drawn.
    """
    middles = {}
    for key in ranges.keys() & {field.name for field in fields(settings)}:  # type: ignore[arg-type]
        (low, high), stated = ranges[key], getattr(settings, key)
        if stated is None or not low <= stated <= high:
            middles[key] = (low + high) // 2 if key in _WHOLE_NUMBERS else (low + high) / 2
    return replace(settings, **middles)  # type: ignore[type-var]


def with_draws(settings: Settings, draws: Mapping[str, Any]) -> Settings:
    """A copy of a frozen dataclass of settings, with the drawn values in place of its own.

    Its checks are skipped: they are written for numbers, and both ends of each range passed them.
    """
    twin = object.__new__(type(settings))
    for field in fields(settings):  # type: ignore[arg-type]
        object.__setattr__(twin, field.name, draws.get(field.name, getattr(settings, field.name)))
    return twin
