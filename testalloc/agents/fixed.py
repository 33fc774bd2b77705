"""Agents that learn nothing from their results."""

import numpy as np

from testalloc.agents.base import Agent
from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError, listing, require
from testalloc.model.today import Today
from testalloc.places.county import populations


class NaiveAgent(Agent):
    """An even share for every county: the 2020 study's baseline.

    Args:
        label: Names its rows in the results.

    >>> from testalloc import RandomTestKitEvaluator, Simulation
    >>> days = {"start": "2021-01-01", "end": "2021-01-01", "kits_per_day": 100}
    >>> run = Simulation(RandomTestKitEvaluator([0.0, 0.9]), [NaiveAgent()], **days)
    >>> run.run().case.kits("naive").tolist()
    [[50.0, 50.0]]
    """

    name = "naive"
    title = "Share evenly"
    description = "Sends every county the same number of kits."
    colour, marker = "#999999", "o"

    def distribute_test_kits(self, today: Today) -> Floats:
        return self.weighted(np.ones(len(self.briefing.counties)))


class PopulationAgent(Agent):
    """In proportion to population, as US federal antigen tests were shipped.

    Args:
        label: Names its rows in the results.

    >>> from testalloc import County, RandomTestKitEvaluator, Simulation
    >>> counties = [County("Small", population=1000), County("Large", population=4000)]
    >>> day = {"start": "2021-01-01", "end": "2021-01-01", "kits_per_day": 100}
    >>> run = Simulation(RandomTestKitEvaluator(), [PopulationAgent()], counties=counties, **day)
    >>> run.run().case.kits("population").tolist()
    [[20.0, 80.0]]
    """

    name = "population"
    title = "Share by population"
    description = "Shares kits in proportion to population."
    colour, marker = "#56b4e9", "s"
    needs_populations = True

    def start(self) -> None:
        self._shares = populations(self.briefing.counties, f"The {self.name} agent")

    def distribute_test_kits(self, today: Today) -> Floats:
        return self.weighted(self._shares)


class DensityAgent(PopulationAgent):
    """In proportion to people per square kilometre, as the 2020 study proposed.

    Args:
        label: Names its rows in the results.
    """

    name = "density"
    title = "Share by crowding"
    description = "Shares kits in proportion to how crowded each county is."
    colour, marker = "#997700", "h"

    def start(self) -> None:
        super().start()
        missing = [county.name for county in self.briefing.counties if not county.land_area]
        require(not missing, f"The density agent needs the land area of {listing(missing)}.")
        self._shares /= np.array([county.land_area for county in self.briefing.counties])


class TestVolumeAgent(Agent):
    """In proportion to each county's routine tests.

    Args:
        label: Names its rows in the results.
    """

    __test__ = False
    name = "test-volume"
    title = "Share by routine testing"
    description = "Shares kits in proportion to the testing that each county already does."
    colour, marker = "#6699cc", "p"

    def distribute_test_kits(self, today: Today) -> Floats:
        if today.routine_tests is None:
            raise InputError("The test-volume agent needs test counts or populations.")
        return self.weighted(today.routine_tests)


class RoundRobinAgent(Agent):
    """A box to each county in turn, carrying on where yesterday stopped.

    Args:
        label: Names its rows in the results.
    """

    name = "round-robin"
    title = "Take turns"
    description = "Sends a box to each county in turn."
    colour, marker = "#555555", "X"

    def start(self) -> None:
        self._next = 0

    def distribute_test_kits(self, today: Today) -> Floats:
        counties = len(self.briefing.counties)
        rounds, rest = divmod(today.limits.boxes, counties)
        place_in_line = (np.arange(counties) - self._next) % counties
        self._next = (self._next + rest) % counties
        return (place_in_line < rest) + float(rounds)
