"""Deciding by arithmetic whether some counts are the sum of others."""

import numpy as np

from testalloc.base.arrays import Floats

_ROUNDING = (
    0.02  # the share of a total that publishers leave unassigned, or revise in one table only
)
_CHANCE = 0.25  # unrelated counts of n differ by more than √n; a quarter of that is no accident
_FEWEST_VALUES = 3  # one or two equal sums may well be an accident
_NEARLY = 0.1  # a total of every other place may also hold this share that has no place
_MISSES = 25  # totals are among the largest places, so the search ends after this many that are not
_ROWS_USED = 400  # the busiest; more add time and no certainty


def agrees(whole: Floats, parts: Floats) -> bool:
    """Whether two series are closer than chance would bring them.

    Args:
        whole: The supposed totals.
        parts: The sums of the supposed parts, in the same shape.

    >>> agrees(np.array([100.0, 150.0]), np.array([100.0, 149.0]))
    True
    """
    allowed = min(_ROUNDING * whole.sum(), _CHANCE * np.sqrt(np.abs(whole)).sum())
    return bool(np.abs(whole - parts).sum() <= allowed)


def varies(counts: Floats) -> bool:
    """Whether a series has enough different values for a sum that matches it to mean something.

    Args:
        counts: The series.
    """
    return len(np.unique(counts[counts > 0])) >= _FEWEST_VALUES


def totalling_places(counts: Floats, candidates: np.ndarray) -> dict[int, list[int]]:
    """The places that are sums of other places, each with its parts.

    Args:
        counts: New counts shaped (measures, reports, places), with positives first.
        candidates: True for each place that could be such a sum.

    >>> north, south = np.array([[5, 19, 30, 8], [7, 3, 4, 12]])
    >>> counts = np.stack([north, south, north + south], axis=1)[None]
    >>> totalling_places(counts, np.ones(3, dtype=bool))
    {2: [0, 1]}
    """
    rows = counts.reshape(-1, counts.shape[-1]).astype(float)
    found: dict[int, list[int]] = {}
    misses, possible = 0, _in_span_of_others(rows)
    for place in np.argsort(-rows.sum(axis=0), kind="stable").tolist():
        if candidates[place] and possible[place] and misses < _MISSES:
            parts = _parts_of(place, rows, counts)
            found |= {place: parts} if parts else {}
            misses = 0 if parts else misses + 1
    # Steady or proportional series can add up by accident. Beside a sure total, they are none.
    sure = any(_is_telling(counts[0], place, parts) for place, parts in found.items())
    return found if sure else {}


def nearly_totalling_place(counts: Floats) -> int | None:
    """A place that always has a little more than all the others together, if there is one.

    Args:
        counts: New counts shaped (measures, reports, places), with positives first.
    """
    largest = int(counts[0].sum(axis=0).argmax())
    whole = counts[..., largest]
    beyond = 2 * whole - counts.sum(axis=-1)
    close = (np.abs(beyond).sum(axis=1) <= _NEARLY * whole.sum(axis=1)).all()
    above = (beyond >= 0).mean() >= 1 - _NEARLY
    return largest if close and above and counts.shape[-1] > 3 and varies(whole[0]) else None


def _in_span_of_others(rows: Floats) -> np.ndarray:
    """A quick test that clears most places: no weighting of the others comes near them."""
    if len(rows) <= rows.shape[1]:
        return np.ones(rows.shape[1], dtype=bool)
    scaled = rows / np.sqrt(rows.mean(axis=1, keepdims=True).clip(1))
    products = scaled.T @ scaled
    squares = products.diagonal()
    # One over the inverse's diagonal is each column's squared residual against the rest.
    residuals = 1 / np.linalg.inv(products + np.diag(1e-9 * squares + 1e-9)).diagonal()
    return (residuals <= _ROUNDING**2 * squares) & (squares > 0)


def _parts_of(place: int, rows: Floats, counts: Floats) -> list[int]:
    whole, sizes = rows[:, place], rows.sum(axis=0)
    fits = (rows - whole[:, None]).clip(0).sum(axis=0) <= _ROUNDING * sizes
    smaller = np.flatnonzero(fits & (sizes > 0) & (sizes < sizes[place]))
    if len(smaller) < 2 or sizes[smaller].sum() < (1 - _ROUNDING) * sizes[place]:
        return []
    smaller = smaller[np.argsort(-sizes[smaller], kind="stable")]
    for choose in (_largest_first, _least_squares):
        parts = smaller[choose(whole, rows[:, smaller])]
        sums = counts[..., parts].sum(axis=-1)
        if len(parts) > 1 and all(map(agrees, counts[..., place], sums)):
            return sorted(parts.tolist())
    return []


def _largest_first(whole: Floats, others: Floats) -> np.ndarray:
    """Take each place that still fits. This finds a total of all the rest, however few the days."""
    taken, left = np.zeros(others.shape[1], dtype=bool), whole.copy()
    for at, other in enumerate(others.T):
        if (other - left.clip(0)).clip(0).sum() <= _ROUNDING * other.sum():
            taken[at] = True
            left -= other
    return taken


def _least_squares(whole: Floats, others: Floats) -> np.ndarray:
    """The best weights are 1 for a region's districts and 0 for all others."""
    from scipy.optimize import nnls

    busiest = np.argsort(-whole)[:_ROWS_USED]
    noise = np.sqrt(whole[busiest].clip(1))
    try:
        return nnls(others[busiest] / noise[:, None], whole[busiest] / noise)[0] > 0.5
    except RuntimeError:  # it did not settle, so there is no exact answer
        return np.zeros(others.shape[1], dtype=bool)


def _is_telling(positives: Floats, place: int, parts: list[int]) -> bool:
    totals_the_rest = len(parts) == positives.shape[1] - 1 > 2
    independent = np.linalg.matrix_rank(positives[:, parts]) > 1
    # A handful of cases on a few days can fall together by chance.
    enough = positives[:, place].sum() >= 10 * _FEWEST_VALUES
    return varies(positives[:, place]) and enough and (totals_the_rest or independent)
