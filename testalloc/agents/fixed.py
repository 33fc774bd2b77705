"""Agents that learn nothing from their results."""

import numpy as np

from testalloc.agents.base import Agent
from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError, listing, require
from testalloc.model.environment import Today
from testalloc.places.county import populations


class NaiveAgent(Agent):
    """An even share for every county: the 2020 study's baseline."""

    name = "naive"

    def distribute_test_kits(self, today: Today) -> Floats:
        return np.ones(len(self.briefing.counties))


class PopulationAgent(Agent):
    """In proportion to population, as US federal antigen tests were shipped."""

    name = "population"

    def start(self) -> None:
        self._shares = populations(self.briefing.counties, f"The {self.name} agent")

    def distribute_test_kits(self, today: Today) -> Floats:
        return self._shares


class DensityAgent(PopulationAgent):
    """In proportion to people per square kilometre, as the 2020 study proposed."""

    name = "density"

    def start(self) -> None:
        super().start()
        missing = [county.name for county in self.briefing.counties if not county.land_area]
        require(not missing, f"The density agent needs the land area of {listing(missing)}.")
        self._shares /= np.array([county.land_area for county in self.briefing.counties])


class TestVolumeAgent(Agent):
    """In proportion to each county's routine tests."""

    __test__ = False
    name = "test-volume"

    def distribute_test_kits(self, today: Today) -> Floats:
        if today.routine_tests is None:
            raise InputError("The test-volume agent needs test counts or populations.")
        return today.routine_tests


class RoundRobinAgent(Agent):
    """A box to each county in turn, carrying on where yesterday stopped."""

    name = "round-robin"

    def start(self) -> None:
        self._next = 0

    def distribute_test_kits(self, today: Today) -> Floats:
        counties = len(self.briefing.counties)
        rounds, rest = divmod(today.limits.boxes, counties)
        place_in_line = (np.arange(counties) - self._next) % counties
        self._next = (self._next + rest) % counties
        return (place_in_line < rest) + float(rounds)
