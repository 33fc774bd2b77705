"""Census outlines laid flat, with far-off states and territories as insets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.places.census import outlines
from testalloc.places.county import County

# State codes, and the width of each one's inset as a share of the main map's.
_FAR = {"02": 0.3, "15": 0.17, "72": 0.13, "78": 0.05, "66": 0.025, "69": 0.025, "60": 0.05}
_LEAST_KNOWN = 0.9  # the share of places that need outlines for a map to be worth drawing
_GAP = 0.025

Shapes = dict[str, list[Floats]]


@dataclass(frozen=True, eq=False)
class Atlas:
    """Closed rings of (east, north) points, from (0, 0) to `size`, whose larger part is 1."""

    places: dict[int, list[Floats]]  # by position among the counties
    states: list[list[Floats]]
    size: Floats


def atlas(counties: Sequence[County]) -> Atlas | None:
    """None unless nearly all of these are US counties or states."""
    return _atlas(tuple(county.fips or "" for county in counties))


@lru_cache(1)  # a run's figure and its page show the same places
def _atlas(codes: tuple[str, ...]) -> Atlas | None:
    states = sorted({code[:2] for code in codes if code})
    known = {code: rings for code, rings in outlines([*codes, *states]).items() if rings}
    drawn = {position: code for position, code in enumerate(codes) if code in known}
    if len(drawn) < _LEAST_KNOWN * len(codes):
        return None
    flat = _laid_out(known)
    return Atlas(
        places={position: flat[code] for position, code in drawn.items()},
        states=[flat[code] for code in states if code in flat],
        size=_points(flat).max(axis=0),
    )


def _laid_out(shapes: Shapes) -> Shapes:
    groups: dict[str, Shapes] = {state: {} for state in ("", *_FAR)}
    for code, rings in shapes.items():
        groups[code[:2] if code[:2] in _FAR else ""][code] = rings
    main, *far = (state for state in groups if groups[state])
    flat, left = _fitted(_projected(groups[main]), 1), 0.0
    for state in far:
        inset = _fitted(_projected(groups[state]), _FAR[state])
        width, height = _points(inset).max(axis=0)
        top = _lowest(flat, left, left + width) - _GAP
        flat |= {
            code: [ring + np.array([left, top - height]) for ring in inset[code]] for code in inset
        }
        left += width + _GAP
    return _fitted(flat, 1)


def _lowest(shapes: Shapes, left: float, right: float) -> float:
    """How far south the land reaches between two lines, so that an inset can tuck in below."""
    east, north = _points(shapes).T
    return float(north[(east >= left) & (east <= right)].min(initial=0.15))


def _projected(shapes: Shapes) -> Shapes:
    """Albers's equal-area cone, touching the globe at the middle of these shapes."""
    points = np.radians(_points(shapes))
    meridian, parallel = (points.min(axis=0) + points.max(axis=0)) / 2
    cone = np.sin(parallel)

    def flat(ring: Floats) -> Floats:
        longitude, latitude = np.radians(ring).T
        radius = np.sqrt(1 + cone**2 - 2 * cone * np.sin(latitude)) / cone
        angle = cone * (longitude - meridian)
        return np.column_stack([radius * np.sin(angle), -radius * np.cos(angle)])

    return {code: [flat(ring) for ring in rings] for code, rings in shapes.items()}


def _fitted(shapes: Shapes, side: float) -> Shapes:
    points = _points(shapes)
    corner, scale = points.min(axis=0), side / np.ptp(points, axis=0).max()
    return {code: [(ring - corner) * scale for ring in rings] for code, rings in shapes.items()}


def _points(shapes: Shapes) -> Floats:
    return np.concatenate([ring for rings in shapes.values() for ring in rings])
