"""Random draws inside kernels.

A kernel takes one seed from a NumPy generator and hashes it with the position of each draw. A
county's luck on a day is then the same under every agent, which sharpens their differences.
"""

import math

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.kernels import inlined, kernel, row_of
from testalloc.kernels.elementary import exp, log

_FEW = 10.0  # expected successes below which counting up beats rejection


def seed_from(rng: np.random.Generator) -> int:
    return int(rng.bit_generator.random_raw()) >> 1


@inlined
def uniform(seed: int, position: int) -> float:
    """The number at a position of the seed's SplitMix64 stream, strictly between 0 and 1."""
    bits = np.uint64(seed) + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) + 0.5) * 2.0**-52


@inlined
def _count_up(luck: float, trials: float, chance: float) -> float:
    """Invert the binomial distribution function at `luck`."""
    if trials == 1:
        return 1.0 if luck > 1 - chance else 0.0
    mass, odds, successes = exp(trials * log(1 - chance)), chance / (1 - chance), 0.0
    while luck > mass and successes < trials and mass > 0:
        luck -= mass
        successes += 1
        mass *= odds * (trials - successes + 1) / successes
    return successes


@inlined
def stirling_rest(x: float) -> float:
    """What log Γ(x) has beyond Stirling's formula, for x of 1 or more."""
    inverse = 1 / x
    return inverse * (1 / 12 - inverse**2 * (1 / 360 - inverse**2 / 1260))


@inlined
def _propose(first: float, second: float, trials: float, chance: float) -> float:
    """One try of transformed rejection (Hörmann 1993): a binomial draw, or −1 if rejected."""
    spread = math.sqrt(trials * chance * (1 - chance))
    width = 1.15 + 2.53 * spread
    tail = -0.0873 + 0.0248 * width + 0.01 * chance
    stretch = 1 / min(first, 1 - first)
    draw = np.floor((2 * tail * stretch + width) * (first - 0.5) + trials * chance + 0.5)
    height = second * (2.83 + 5.1 / width) * spread / (tail * stretch**2 + width)

    odds, mode = chance / (1 - chance), np.floor((trials + 1) * chance)
    draw_rest, mode_rest = trials - draw + 1, trials - mode + 1
    log_mass_against_mode = (
        (mode + 0.5) * log((mode + 1) / (odds * mode_rest))
        + (trials + 1) * log(mode_rest / draw_rest)
        + (draw + 0.5) * log(odds * draw_rest / (draw + 1))
        + (stirling_rest(mode + 1) + stirling_rest(mode_rest))
        - (stirling_rest(draw + 1) + stirling_rest(draw_rest))
    )
    accepted = (draw >= 0) & (draw <= trials) & (log(height) <= log_mass_against_mode)
    return draw if accepted else -1.0


def binomial(seed: int, trials: Counts, chance: Floats) -> Counts:
    """An exact binomial draw for each cell, in a time that does not grow with the trials."""
    drawn, cells = np.zeros(trials.size, np.int64), np.empty(trials.size, np.int64)
    _binomial(seed, trials, chance, cells, np.empty((3, trials.size)), drawn)
    return drawn.reshape(trials.shape)


@kernel
def _binomial(
    seed: int, trials: Counts, chance: Floats, cells: Counts, work: Floats, drawn: Counts
) -> None:
    replications, counties = trials.shape
    sizes, chances, counts = work[0], work[1], work[2]
    waiting = 0
    for replication in range(replications):
        row = row_of(chance, replication)
        for county in range(counties):
            size = trials[replication, county]
            if size == 0:
                continue
            cell, rarer = replication * counties + county, min(row[county], 1 - row[county])
            if size * rarer >= _FEW:
                cells[waiting], sizes[waiting], chances[waiting] = cell, size, row[county]
                waiting += 1
                continue
            luck = uniform(seed, cell)
            count = 0 if luck < 1 - size * rarer else int(_count_up(luck, float(size), rarer))
            drawn[cell] = count if row[county] <= 0.5 else size - count

    # Rejection goes in rounds over all the cells still waiting, so that it vectorises.
    offset = 0
    while waiting:
        for i in range(waiting):
            first = uniform(seed, offset + cells[i])
            second = uniform(seed, offset + drawn.size + cells[i])
            counts[i] = _propose(first, second, sizes[i], min(chances[i], 1 - chances[i]))
        tried, waiting, offset = waiting, 0, offset + 2 * drawn.size
        for i in range(tried):
            drawn[cells[i]] = int(counts[i] if chances[i] <= 0.5 else sizes[i] - counts[i])
            cells[waiting], sizes[waiting], chances[waiting] = cells[i], sizes[i], chances[i]
            waiting += counts[i] < 0


def beta_odds(seed: int, a: Floats, b: Floats) -> Floats:
    """x / (1 − x) for an exact Beta(a, b) draw x in each cell, where a, b ≥ 1."""
    odds, work = np.empty(a.size), np.empty((3, a.size))
    work[0], work[1] = a.ravel(), b.ravel()
    _beta_odds(seed, np.arange(a.size), work, odds)
    return odds.reshape(a.shape)


@inlined
def _propose_odds(first: float, second: float, a: float, b: float) -> float:
    """One try of rejection from a log-logistic (Cheng 1978): the odds, or −1 if rejected."""
    scale = math.sqrt((a + b - 2) / (2 * a * b - a - b)) if min(a, b) > 1 + 1e-9 else 1.0
    shift = scale * log(first / (1 - first))
    weight = a * exp(shift)
    log_ratio = (a + b) * log((a + b) / (b + weight)) + (a + 1 / scale) * shift
    return weight / b if log_ratio >= log(4 * first * first * second) else -1.0


@kernel
def _beta_odds(seed: int, cells: Counts, work: Floats, odds: Floats) -> None:
    a, b, tries = work[0], work[1], work[2]
    waiting, position = len(cells), 0
    while waiting:
        for i in range(waiting):
            first, second = uniform(seed, position + i), uniform(seed, position + waiting + i)
            tries[i] = _propose_odds(first, second, a[i], b[i])
        tried, waiting, position = waiting, 0, position + 2 * waiting
        for i in range(tried):
            odds[cells[i]] = tries[i]
            cells[waiting], a[waiting], b[waiting] = cells[i], a[i], b[i]
            waiting += tries[i] < 0
