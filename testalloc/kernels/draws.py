"""Random draws inside kernels.

A kernel takes one seed from a NumPy generator and hashes it with the position of each draw. A
county's luck on a day is then the same under every agent, which sharpens their differences.
"""

import itertools
import math

import numpy as np

from testalloc.base.arrays import Counts, Floats
from testalloc.kernels import inlined, kernel, row_of
from testalloc.kernels.elementary import exp, log

_FEW = 10.0  # expected successes below which counting up beats rejection
_STEPS_A_ROUND = 8  # of counting up; most draws end within one round


def seed_from(rng: np.random.Generator) -> int:
    """A seed for one call of a kernel."""
    return int(rng.bit_generator.random_raw()) >> 1


@inlined
def uniform(seed: int, position: int) -> float:
    """The number at a position of the seed's SplitMix64 stream, strictly between 0 and 1."""
    bits = np.uint64(seed) + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(12)) + 0.5) * 2.0**-52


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
    """An exact binomial draw for each cell, in a time that does not grow with the trials.

    It takes a tenth of the time of NumPy's on a usual day, and gives each cell luck of its own.

    Args:
        seed: From `seed_from`.
        trials: Shaped (replications, counties).
        chance: Of a success: one row, or one for each replication.
    """
    drawn, cells = np.zeros(trials.shape, np.int64), np.empty((2, trials.size), np.int64)
    _binomial(seed, trials, chance, cells, np.empty((8, trials.size)), drawn.ravel())
    return drawn


@kernel
def _binomial(
    seed: int, trials: Counts, chance: Floats, cells: Counts, work: Floats, drawn: Counts
) -> None:
    """Sort the cells by method, so that each method runs over many at once and vectorises."""
    few = many = 0
    for replication in range(len(trials)):
        row = row_of(chance, replication)
        for county in range(len(row)):
            size, cell = trials[replication, county], replication * len(row) + county
            if size == 0:
                continue
            rarer = min(row[county], 1 - row[county])
            if size == 1:
                drawn[cell] = (uniform(seed, cell) > 1 - rarer) != (row[county] > 0.5)
            elif size * rarer < _FEW:
                cells[0, few], work[0, few], work[1, few] = cell, size, row[county]
                few += 1
            else:
                cells[1, many], work[2, many], work[3, many] = cell, size, row[county]
                many += 1
    _reject(seed, (many, cells[1], work[2], work[3]), work[4], drawn)
    _count_up(seed, (few, cells[0], work[0], work[1]), work, drawn)


@inlined
def _count_up(seed: int, batch: tuple, work: Floats, drawn: Counts) -> None:
    """Take the chances of 0, 1, 2… of the rarer outcome from each cell's luck until it runs out."""
    waiting, cells, sizes, chances = batch
    luck, mass, odds, counts = work[4], work[5], work[6], work[7]
    for i in range(waiting):
        rarer = min(chances[i], 1 - chances[i])
        luck[i], mass[i] = uniform(seed, cells[i]), exp(sizes[i] * log(1 - rarer))
        odds[i] = rarer / (1 - rarer)
    passed = 0.0
    while waiting:
        for i in range(waiting):
            left, term, count = luck[i], mass[i], passed
            for step in range(_STEPS_A_ROUND):
                left -= term
                count += (left > 0) & (term > 0)
                term *= odds[i] * (sizes[i] - passed - step) * (1 / (passed + step + 1))
            luck[i], mass[i], counts[i] = left, term, min(count, sizes[i])
        tried, waiting, passed = waiting, 0, passed + _STEPS_A_ROUND
        for i in range(tried):
            drawn[cells[i]] = int(counts[i] if chances[i] <= 0.5 else sizes[i] - counts[i])
            if counts[i] == passed:
                cells[waiting], sizes[waiting], chances[waiting] = cells[i], sizes[i], chances[i]
                luck[waiting], mass[waiting], odds[waiting] = luck[i], mass[i], odds[i]
                waiting += 1


@inlined
def _reject(seed: int, batch: tuple, counts: Floats, drawn: Counts) -> None:
    """Propose a draw for every cell, and again for those whose proposal was rejected."""
    (waiting, cells, sizes, chances), offset = batch, 0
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


def multinomial(rng: np.random.Generator, trials: int, chances: Floats) -> Counts:
    """An exact multinomial draw for each row, in a quarter of the time of NumPy's.

    It splits the trials between the two halves of the row, then between the halves of those, and so
    on, so that each round is one call of `binomial` on many cells.

    Args:
        rng: Gives the luck.
        trials: How many there are in each row.
        chances: Shaped (replications, counties).
    """
    replications, counties = chances.shape
    sums = [np.zeros((replications, 1 << (counties - 1).bit_length()))]
    sums[0][:, :counties] = chances
    while sums[0].shape[1] > 1:
        sums.insert(0, sums[0][:, ::2] + sums[0][:, 1::2])
    counts = np.full((replications, 1), trials)
    for whole, halves in itertools.pairwise(sums):
        first = binomial(seed_from(rng), counts, halves[:, ::2] / np.maximum(whole, 1e-300))
        counts = np.stack([first, counts - first], axis=2).reshape(replications, -1)
    return counts[:, :counties]


def share_of(seed: int, counts: Counts, share: Floats) -> Counts:
    """A share of each count, rounded up or down at random so that it is right on average.

    NumPy takes 8 times as long.

    Args:
        seed: From `seed_from`.
        counts: Shaped (replications, counties).
        share: One row, or one for each replication. Its first column serves all counties.
    """
    whole = np.empty(counts.shape, np.int64)
    _share_of(seed, counts, share, whole)
    return whole


@kernel
def _share_of(seed: int, counts: Counts, share: Floats, whole: Counts) -> None:
    for replication in range(len(counts)):
        part, first = row_of(share, replication)[0], replication * counts.shape[1]
        for county in range(counts.shape[1]):
            luck = uniform(seed, first + county)
            whole[replication, county] = int(counts[replication, county] * part + luck)


def beta_odds(seed: int, a: Floats, b: Floats) -> Floats:
    """x / (1 − x) for an exact Beta(a, b) draw x in each cell, where a, b ≥ 1.

    NumPy takes 6 times as long.
    """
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
