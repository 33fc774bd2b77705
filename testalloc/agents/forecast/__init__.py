"""Our own agent: forecast every county's rate, then send each kit where it should find most.

Its longest chains of arithmetic are kernels. They take about a fifth off its time in NumPy.
"""

from collections import deque
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from testalloc.agents.base import Agent
from testalloc.agents.forecast.exploring import Explorer, log_expected_rate
from testalloc.agents.forecast.features import Features, Volume
from testalloc.agents.forecast.model import ROUTINE_LEAD, Forecast, RateModel
from testalloc.agents.forecast.tuning import Tuning
from testalloc.base.arrays import Floats
from testalloc.base.errors import require_between
from testalloc.model.consumers import Result
from testalloc.model.today import Sees, Today
from testalloc.model.world import USUAL_SATURATION


@dataclass(eq=False)
class ForecastAgent(Agent):
    """Tracks every county's positivity with a Kalman filter, and ships on its forecast.

    Counties inform each other through a shared level, a smooth map, and learned effects of routine
    testing. It learns the saturation, and how fast rates move. It reads routine counts whenever it
    is shown them; without any, it explores the counties that it knows least.

    Args:
        surveillance: The share of kits set aside to watch every county.
        public_data: Whether a simulation shows it routine counts, as a plan does.
        saturation: Its first guess at the world's.
        label: Names its rows in the results.

    >>> from testalloc import PopulationAgent, Simulation
    >>> run = Simulation(agents=[ForecastAgent(), PopulationAgent()], replications=4).run()
    >>> ours, by_population = run.summary["mean"]
    >>> ours > by_population
    True
    """

    name = "forecast"
    title = "Forecast each place"
    description = "Forecasts each county's positivity, and sends each kit where it should add most."
    colour, marker = "#d55e00", "s"
    tuning: ClassVar[Tuning] = Tuning()

    surveillance: float = 0.0
    public_data: bool = False
    saturation: float = USUAL_SATURATION

    def __post_init__(self) -> None:
        require_between("surveillance", self.surveillance, 0, 1)
        require_between("saturation", self.saturation, 0, 0.9)

    @property
    def sees(self) -> Sees:  # type: ignore[override]
        return Sees.PUBLIC_DATA if self.public_data else Sees.OWN_RESULTS

    def start(self) -> None:
        counties = self.briefing.counties
        self._features = Features(counties, self.tuning)
        saturation = self.saturation if self.briefing.can_saturate else 0.0
        self._model = RateModel(self.briefing, self._features, self.tuning, saturation)
        self._volumes: deque[Volume] = deque()
        self._last_published = -np.inf
        self._explorer = Explorer(self.briefing, self.tuning)
        people = np.array([county.population or 0 for county in counties])
        # Square roots minimise the population-weighted variance of the estimated rates.
        watch = np.sqrt(people) if people.all() else np.ones(len(counties))
        self._watch = watch / watch.sum()

    def begin_day(self, today: Today) -> None:
        volumes = self._volumes
        before = volumes[-1] if volumes else None
        volumes.append(self._features.follow(before, today.day, today.routine_tests))
        for counts in today.public.recent if today.public else ():
            if counts.day > self._last_published:
                self._model.observe_routine(counts, self._volume_on(counts.day + ROUTINE_LEAD))
                self._last_published = counts.day
        age = max(self.briefing.result_delay, today.day - today.public.day if today.public else 0)
        while len(volumes) > age + 1:
            volumes.popleft()

    def consume_result(self, result: Result) -> None:
        self._model.observe_kits(result, self._volume_on(result.day))

    def consume_routine(self, result: Result) -> None:
        """Passed over, as it reads the same counts day by day from `today.public`."""

    def predict(self, day: int) -> Forecast:
        """Routine positivity over the week that ends on a day. Asking changes nothing.

        Args:
            day: Today or later, counted as `today.day` is.
        """
        counties = len(self.briefing.counties)
        return self._model.forecast(day, self._volumes[-1], np.full((1, counties), 1 / counties))

    @property
    def learned_saturation(self) -> float:
        """The saturation that its results point to, averaged over replications."""
        return float(self._model.saturation.mean())

    @property
    def saturation_sd(self) -> float:
        """The standard deviation of its belief about the saturation."""
        return float(self._model.saturation_sd.mean())

    def distribute_test_kits(self, today: Today) -> Floats:
        if not today.kits:
            return self._watch
        middle_of_use = today.day + self.briefing.transit + self.briefing.every // 2
        model, explorer = self._model, self._explorer
        forecast = model.forecast(middle_of_use, self._volumes[-1], explorer.shares)
        if model.has_routine_counts:  # those explore every county for nothing
            rates = np.exp(log_expected_rate(forecast.mean, forecast.relative_variance))
            kits = self.best_shipment(today, rates, model.saturation)
        else:
            kits = explorer.shipment(today, forecast, model.saturation)
        if not self.surveillance:
            return kits
        return (1 - self.surveillance) * kits + self.surveillance * today.kits * self._watch

    def _volume_on(self, day: int) -> Volume:
        """Routine testing as known on that morning, or on the nearest that is remembered."""
        place = day - self._volumes[0].day
        return self._volumes[min(max(place, 0), len(self._volumes) - 1)]
