"""Deciding by arithmetic whether some counts are the sum of others."""

import numpy as np

from testalloc.base.arrays import Floats

_ROUNDING = 0.02  # the share of a total that publishers revise in one table only
_CHANCE = 0.25  # unrelated counts of n differ by more than √n; a quarter of that is no accident
_FEWEST_VALUES = 3  # one or two equal sums may well be an accident
_NEARLY = 0.1  # a total may also hold this share of counts that have no place, or are withheld
_ENOUGH = 30  # cases; a handful on a few days can fall together by chance
_FEWEST_REPORTS = 7  # to see that a series moves with a sum that falls short of it
# Totals are among the largest places, so the search ends after some that are not. Each try costs
# more in a larger table, so there are fewer.
_MISSES, _EFFORT = (3, 25), 7_500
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


def totalling_places(counts: Floats, candidates: np.ndarray) -> tuple[list[int], list[int]]:
    """The places that are sums of other places, and those that may be.

    Args:
        counts: New counts shaped (measures, reports, places), with positives first.
        candidates: True for each place that could be such a sum.

    >>> north, south = np.array([[5, 19, 30, 8], [7, 3, 4, 12]])
    >>> counts = np.stack([north, south, north + south], axis=1)[None]
    >>> totalling_places(counts, np.ones(3, dtype=bool))
    ([2], [])
    """
    rows = counts.reshape(-1, counts.shape[-1]).astype(float)
    found: dict[int, np.ndarray] = {}
    misses, possible = 0, candidates & _in_span_of_others(rows)
    patience = np.clip(_EFFORT // len(candidates), *_MISSES)
    for place in np.argsort(-rows.sum(axis=0), kind="stable").tolist():
        if possible[place] and misses < patience:
            parts = _parts_of(place, rows, counts)
            found |= {place: parts} if len(parts) else {}
            misses = 0 if len(parts) else misses + 1
    # Steady or proportional series can add up by accident, so one total must be beyond chance.
    if not any(_is_telling(counts[0], place, parts) for place, parts in found.items()):
        found = {}
    sure = [p for p in found if all(map(agrees, counts[..., p], counts[..., found[p]].sum(-1)))]
    doubtful = [place for place in found if place not in sure]
    rest = np.setdiff1d(range(len(candidates)), list(found))
    if found:  # a region of one district has just that district's counts
        _, firsts = np.unique(rows[:, rest], axis=1, return_index=True)
        doubtful += [p for p in np.delete(rest, firsts).tolist() if varies(counts[0, :, p])]
    largest = int(rest[counts[0][:, rest].sum(axis=0).argmax()])
    whole = counts[..., largest]
    others = counts[..., rest].sum(axis=-1) - whole
    one_exact_day = np.array_equal(whole, others[:, :1]) and whole.min() >= _ENOUGH
    if len(rest) > 3 and (varies(whole[0]) or one_exact_day) and all(map(_holds, whole, others)):
        doubtful.append(largest)
    return sorted(sure), [place for place in doubtful if candidates[place]]


def _holds(whole: Floats, parts: Floats) -> bool:
    """Whether a series always has as much as another, or a little more."""
    beyond = whole - parts
    return bool(np.abs(beyond).sum() <= _NEARLY * whole.sum() and (beyond < 0).mean() <= _NEARLY)


def _moves_with(whole: Floats, parts: Floats) -> bool:
    """Whether a series holds another, and shares its chance ups and downs."""
    beyond = whole - parts * whole.sum() / max(parts.sum(), 1)
    # Smoothed counts have less noise than chance gives, so their own changes set a limit too.
    noise = min(np.sqrt(np.abs(whole)).sum(), np.abs(np.diff(whole)).sum())
    shared = np.abs(beyond).sum() <= _CHANCE * noise
    return bool(shared and len(whole) >= _FEWEST_REPORTS and _holds(whole, parts))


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


def _parts_of(place: int, rows: Floats, counts: Floats) -> np.ndarray:
    whole, sizes = rows[:, place], rows.sum(axis=0)
    fits = (rows - whole[:, None]).clip(0).sum(axis=0) <= _ROUNDING * sizes
    smaller = np.flatnonzero(fits & (sizes > 0) & (sizes < sizes[place]))
    if len(smaller) < 2 or sizes[smaller].sum() < (1 - _NEARLY) * sizes[place]:
        return smaller[:0]
    smaller = smaller[np.argsort(-sizes[smaller], kind="stable")]
    tries = (
        smaller[choose(whole, rows[:, smaller])] for choose in (_largest_first, _least_squares)
    )
    near = smaller[:0]
    for parts in (parts for parts in tries if len(parts) > 1):
        pairs = list(zip(counts[..., place], counts[..., parts].sum(axis=-1), strict=True))
        if all(agrees(*pair) for pair in pairs):
            return parts
        near = parts if all(agrees(*pair) or _moves_with(*pair) for pair in pairs) else near
    return near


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


def _is_telling(positives: Floats, place: int, parts: np.ndarray) -> bool:
    totals_the_rest = len(parts) == positives.shape[1] - 1 > 2
    independent = np.linalg.matrix_rank(positives[:, parts]) > 1
    enough = positives[:, place].sum() >= _ENOUGH
    return varies(positives[:, place]) and enough and (totals_the_rest or independent)
