"""Agents that are shown more than their own results."""

from dataclasses import dataclass

import numpy as np

from testalloc.agents.base import Agent
from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError
from testalloc.model.today import Sees, Today
from testalloc.model.world import USUAL_SATURATION, require_saturation


class CasesAgent(Agent):
    """In proportion to the last week's published positives, as health departments often share.

    While no positives are published it shares by routine tests, or evenly if those are unknown.

    Args:
        label: Names its rows in the results.
    """

    name = "cases"
    title = "Share by cases"
    description = "Shares kits in proportion to each county's latest week of published cases."
    colour, marker = "#661100", "D"
    sees = Sees.PUBLIC_DATA

    def distribute_test_kits(self, today: Today) -> Floats:
        nothing = np.zeros(len(self.briefing.counties))
        cases = today.public.positives if today.public else nothing
        usual = nothing + 1 if today.routine_tests is None else today.routine_tests
        return self.weighted(np.where(cases.any(axis=-1, keepdims=True), cases, usual))


@dataclass(eq=False)
class PublicDataAgent(Agent):
    """The best allocation if rates were still as last published, and `saturation` as assumed.

    Until anything is published, it takes all counties to be alike.

    Args:
        saturation: What it takes the world's to be.
        label: Names its rows in the results.
    """

    name = "public-data"
    title = "Follow published positivity"
    description = "Follows the latest published positivity from routine testing."
    colour, marker = "#332288", "X"
    sees = Sees.PUBLIC_DATA

    saturation: float = USUAL_SATURATION

    def __post_init__(self) -> None:
        require_saturation(self.saturation)

    def distribute_test_kits(self, today: Today) -> Floats:
        rates = today.public.rates if today.public else np.ones(len(self.briefing.counties))
        return self.best_shipment(today, rates, self.saturation)


class ClairvoyantAgent(Agent):
    """The day's best whole-box allocation on the true rates, which no planner knows.

    It bounds a day's positives. It does not bound a run with feedback, or infections averted.

    Args:
        label: Names its rows in the results.
    """

    name = "clairvoyant"
    title = "Perfect knowledge"
    description = (
        "Knows the true positivity in advance. No planner does, so it is a yardstick and is never "
        "named as the winner."
    )
    colour, marker = "#000000", "*"
    sees = Sees.TRUE_RATES

    def distribute_test_kits(self, today: Today) -> Floats:
        if today.best_allocation is None:
            raise InputError("The clairvoyant needs the true rates, which only a simulation has.")
        return today.best_allocation
