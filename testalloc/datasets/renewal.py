"""The renewal step that the synthetic source and the feedback world share.

Transmission fades by a fixed share each day, which makes the generation interval geometric. What a
case has left to transmit then does not depend on how old it is.
"""

from testalloc.base.arrays import Amount
from testalloc.kernels import inlined

GENERATION_DAYS = 5.0


@inlined
def local_infections(growth: Amount, infectiousness: Amount, susceptible: Amount) -> Amount:
    """A day's infections from within the county; `susceptible` is a share of its people."""
    return growth * infectiousness * susceptible


@inlined
def next_infectiousness(infectiousness: Amount, infections: Amount) -> Amount:
    """Tomorrow's infectiousness: past infections averaged over the generation interval."""
    return infectiousness + (infections - infectiousness) / GENERATION_DAYS
