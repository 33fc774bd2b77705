"""The renewal step that the synthetic source and the feedback world share.

A county's infectiousness is its past infections, weighted so that each day counts a fixed share
less than the day after it. One number a county then stands for its whole history.
"""

from testalloc.base.arrays import Amount
from testalloc.kernels import inlined

_SYNTHETIC_GENERATION_DAYS = 5.0  # another value would change the synthetic year for every seed


@inlined
def local_infections(growth: Amount, infectiousness: Amount, susceptible: Amount) -> Amount:
    """A day's infections from within the county.

    Args:
        growth: The infections that one case would cause if no one were immune.
        infectiousness: Past daily infections, averaged over the generation interval.
        susceptible: The share of the county's people who can be infected.
    """
    return growth * infectiousness * susceptible


@inlined
def next_infectiousness(
    infectiousness: Amount,
    infections: Amount,
    generation_days: Amount | float = _SYNTHETIC_GENERATION_DAYS,
) -> Amount:
    """Tomorrow's infectiousness: past daily infections, averaged over the generation interval.

    Args:
        infectiousness: Today's.
        infections: Today's new infections.
        generation_days: The mean time from one infection to those that it causes.

    >>> next_infectiousness(100.0, 180.0, generation_days=8)
    110.0
    """
    return infectiousness + (infections - infectiousness) / generation_days
