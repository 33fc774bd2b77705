"""Ranges for the assumptions, and the draws from them that replications are played under."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self, TypeVar

import numpy as np

from testalloc.base.arrays import Counts, Floats

Ranges = Mapping[str, tuple[float, float]]
Settings = TypeVar("Settings")

# These move days about, so all the replications that are played together must agree on them.
WHOLE_DAYS = ("result_delay", "public_data_lag", "shelf_life")

_REPLICATIONS_A_DRAW = 4  # enough to tell a draw's effect from one replication's luck
_FEWEST_DRAWS = 10  # with ten, the outermost lie at 5% and 95% of each range
_MOST_DRAWS = 100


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
            whole = key in WHOLE_DAYS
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


def _even_points(settings: int, count: int, seed: int) -> Floats:
    """A row of places from 0 to 1 for each setting."""
    points = (np.arange(count)[None] + 0.5) / count
    if settings > 1:  # one range needs no pairing, and SciPy's statistics take long to load
        from scipy.stats import qmc

        cube = qmc.LatinHypercube(settings, scramble=False, optimization="random-cd", seed=seed)
        points = cube.random(count).T
    if 1 < count < _FEWEST_DRAWS:  # too few to reach 5% and 95% unless they are moved apart
        points = 0.5 + (points - 0.5) * 0.9 / (1 - 1 / count)
    return points


def with_draws(settings: Settings, draws: Mapping[str, Any]) -> Settings:
    """A copy of a frozen dataclass of settings, with the drawn values in place of its own.

    Its checks are skipped: they are written for numbers, and both ends of each range passed them.
    """
    twin = object.__new__(type(settings))
    for field in fields(settings):  # type: ignore[arg-type]
        object.__setattr__(twin, field.name, draws.get(field.name, getattr(settings, field.name)))
    return twin
