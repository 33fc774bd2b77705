"""Finding the best county in each replication."""

import numpy as np

from testalloc.base.arrays import Floats
from testalloc.kernels import kernel
from testalloc.kernels.draws import uniform


@kernel
def reward_leaders(seed: int, standing: Floats, fair: bool, prize: float, shares: Floats) -> None:
    """Add a prize to each row's highest standing, which is never negative.

    Ties break at random if `fair`, and else go to the first. NumPy takes 11 times as long.
    """
    for replication in range(len(standing)):
        row, best, tied = standing[replication], np.int64(0), 0
        for county in range(len(row)):  # floats sort like their bits, and integers vectorise
            best = max(best, np.float64(row[county]).view(np.int64))
        top, leader = np.int64(best).view(np.float64), len(row) - 1
        for county in range(len(row)):
            tied += row[county] == top
            leader = min(leader, county if row[county] == top else len(row))
        for _ in range(int(uniform(seed, replication) * tied) if fair else 0):
            leader += 1
            while row[leader] != top:
                leader += 1
        shares[replication, leader] += prize
