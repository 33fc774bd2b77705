"""Our own agent: forecast every county's rate, then send each kit where it should find most."""

from collections import deque
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from testalloc.agents.base import Agent
from testalloc.agents.forecast.features import Features, Volume
from testalloc.agents.forecast.model import ROUTINE_LEAD, Forecast, RateModel
from testalloc.agents.forecast.tuning import Tuning, column
from testalloc.base.arrays import Floats
from testalloc.base.errors import require_between
from testalloc.model.consumers import Result
from testalloc.model.today import Sees, Today
from testalloc.model.world import USUAL_SATURATION

# Added to the saturation in quadrature. With none, a county's first few kits would use up its bonus.
_HEDGE = 0.25
_SHARE_MEMORY = 0.7  # of where earlier shipments went; about the last three count
_LONGEST_GAP = 14  # days between shipments, beyond which it explores no less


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
        self._last_published, self._last_shipped = -np.inf, -1
        people = np.array([county.population or 0 for county in counties])
        # Square roots minimise the population-weighted variance of the estimated rates.
        watch = np.sqrt(people) if people.all() else np.ones(len(counties))
        self._watch = watch / watch.sum()
        self._even = self._recent_shares = np.full((1, len(counties)), 1 / len(counties))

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
        return self._model.forecast(day, self._volumes[-1], self._even)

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
        if self._model.has_routine_counts:  # those explore every county for nothing
            rates = np.exp(_log_expected_rates(self.predict(middle_of_use)))
            kits = self.best_shipment(today, rates, self._model.saturation)
        else:
            # The doubt that matters is whether a county beats those that get the kits now.
            forecast = self._model.forecast(middle_of_use, self._volumes[-1], self._recent_shares)
            kits = self._exploring(forecast, today)
            shares = kits / kits.sum(axis=1, keepdims=True).clip(1)
            self._recent_shares = shares + _SHARE_MEMORY * (self._recent_shares - shares)
        self._last_shipped = today.day
        if not self.surveillance:
            return kits
        return (1 - self.surveillance) * kits + self.surveillance * today.kits * self._watch

    def _exploring(self, forecast: Forecast, today: Today) -> Floats:
        """The best shipment with a bonus on each log rate for what its kits would teach.

        The bonus shrinks as a county is given kits, just as their yield does. So the two are
        treated as one: the county is given the routine tests at which diminishing returns alone
        would cost as much, for a trial amount of kits.
        """
        briefing, tuning, saturation = self.briefing, self.tuning, self._model.saturation
        results_a_kit = (1 - saturation) * briefing.reported * np.exp(np.minimum(forecast.mean, 0))
        awaited = today.pending
        if briefing.transit and today.on_the_road is not None:
            awaited = awaited + briefing.uptake * today.on_the_road + today.stock
        variance = 1 / (1 / forecast.relative_variance + results_a_kit * awaited)
        # What is learned fades, so with rarer shipments fewer of them profit from it.
        gap = max(briefing.every, min(today.day - self._last_shipped, _LONGEST_GAP))
        bonus = column(tuning.optimism * gap**-tuning.haste) * np.sqrt(variance)
        if today.routine_tests is not None:
            # To find a hot spot is worth more where diminishing returns leave room for more kits.
            size = np.log(today.routine_tests)
            bonus *= np.exp(
                column(tuning.reach) * saturation * (size - size.mean(-1, keepdims=True))
            )
        even_share = max(briefing.uptake * today.kits, 1) / len(briefing.counties)
        trial = column(tuning.trial_size) * even_share
        learned = 1 - 1 / np.sqrt(1 + variance * results_a_kit * trial)
        fall, daily = column(tuning.caution) * bonus * learned, trial / briefing.every
        if today.routine_tests is not None:
            fall += saturation * np.log1p(daily / today.routine_tests)
        saturation = np.hypot(saturation, _HEDGE)
        tests = daily / np.expm1((fall / saturation).clip(1e-9, 20))
        rates = self._as_if_half_saturated(_log_expected_rates(forecast, bonus), saturation)
        return self.best_shipment(today, rates, 0.5, tests)

    def _as_if_half_saturated(self, log_rates: Floats, saturation: Floats) -> Floats:
        """Rates whose best shipment at a saturation of ½ is the one wanted, but for whole boxes.

        Equal p(1 + k/T)^−n means equal p^(1/2n) (1 + k/T)^−½, and the search at ½ takes a tenth of
        the time. `best_shipment` multiplies by the weights, so they are raised here too.
        """
        weights = self.briefing.weights
        log_weights = 0.0 if weights is None else np.log(weights.clip(1e-12))
        worth = log_rates + log_weights
        return np.exp((worth - worth.max(axis=1, keepdims=True)) / (2 * saturation) - log_weights)

    def _volume_on(self, day: int) -> Volume:
        """Routine testing as known on that morning, or on the nearest that is remembered."""
        place = day - self._volumes[0].day
        return self._volumes[min(max(place, 0), len(self._volumes) - 1)]


def _log_expected_rates(forecast: Forecast, bonus: Floats | float = 0.0) -> Floats:
    log_rates = forecast.mean + forecast.relative_variance / 2 + bonus
    return log_rates - 0.9 * np.maximum(log_rates, 0)  # none is above 1, but their order tells
