"""Our own agent: forecast every county's rate, then equalise an optimistic marginal yield."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from testalloc.agents.base import Agent
from testalloc.agents.forecast.features import Features
from testalloc.agents.forecast.model import Forecast, RateModel, _column
from testalloc.agents.forecast.tuning import OWN_RESULTS, PUBLIC_DATA, ROUTINE_RESULTS, Tuning
from testalloc.base.arrays import Floats
from testalloc.base.errors import require_between
from testalloc.model.consumers import Result
from testalloc.model.today import Sees, Today
from testalloc.model.world import USUAL_SATURATION


@dataclass(eq=False)
class ForecastAgent(Agent):
    """Tracks every county's rate with a Kalman filter, and fills to an optimistic marginal yield.

    Counties inform each other through a shared level, a smooth map, and learned effects of routine
    testing, population and density. The noise level and the saturation are learned too;
    `saturation` is only the first guess. `surveillance` is the share of kits set aside to watch
    every county. With `public_data` it also reads published positivity.
    """

    name = "forecast"
    title = "Forecast each place"
    description = "Forecasts each county's positivity, and sends each kit where it should add most."
    colour, marker = "#d55e00", "s"

    surveillance: float = 0.0
    public_data: bool = False
    saturation: float = USUAL_SATURATION

    def __post_init__(self) -> None:
        require_between("surveillance", self.surveillance, 0, 1)
        require_between("saturation", self.saturation, 0, 0.9)

    @property
    def sees(self) -> Sees:  # type: ignore[override]
        return Sees.PUBLIC_DATA if self.public_data else Sees.OWN_RESULTS

    @property
    def tuning(self) -> Tuning:
        if self.briefing.routine_results:
            return ROUTINE_RESULTS
        return PUBLIC_DATA if self.public_data else OWN_RESULTS

    def start(self) -> None:
        counties = self.briefing.counties
        self._features = Features(counties, self.tuning)
        self._model = RateModel(self.briefing, self.tuning, self.saturation)
        self._known: deque[tuple[int, dict[str, Floats], Floats | None]] = deque()
        people = np.array([county.population or 0 for county in counties])
        # Square roots minimise the population-weighted variance of the estimated rates.
        watch = np.sqrt(people) if people.all() else np.ones(len(counties))
        self._watch = watch / watch.sum()

    def consume_result(self, result: Result) -> None:
        features, routine = self._reach(result.day)
        self._model.observe_kits(result.kits, result.positives, features, routine)

    def consume_routine(self, result: Result) -> None:
        features, _ = self._reach(result.day)
        self._model.observe_routine(result.kits, result.positives, features)

    def predict(self, day: int) -> Forecast:
        """Routine positivity on a later day, with all of its uncertainty."""
        _, features, routine = self._known[-1]
        return self._model.predict(day, features, routine)

    @property
    def learned_saturation(self) -> float:
        return float(self._model.saturation.mean())

    def _reach(self, day: int) -> tuple[dict[str, Floats], Floats | None]:
        """Move the model on to the day of a result, and recall what was known that morning."""
        while self._known[0][0] < day:
            self._known.popleft()
        _, features, routine = self._known[0]
        self._model.advance_to(day, routine)
        return features, routine

    def begin_day(self, today: Today) -> None:
        public = today.public
        published = (public.rates, public.routine_tests) if public else ()
        features = self._features.observe(today.routine_tests, *published)
        self._known.append((today.day, features, today.routine_tests))

    def distribute_test_kits(self, today: Today) -> Floats:
        kits = self._fill(self._model.forecast(today.day, self._known[-1][1]), today)
        # At first every county is worth a look, however unlikely its features make it.
        opening = np.exp(-(today.day + 1) / _column(self.tuning.opening_days))
        watching = np.maximum(self.surveillance, opening)
        return (1 - watching) * kits + watching * today.kits * self._watch

    def _fill(self, forecast: Forecast, today: Today) -> Floats:
        """Yield falls as (1 + k/T)^−n. The bonus for not knowing falls with kits too, like a
        smaller T. Raising rates to the power 1/2n then gives the fill for a saturation of ½."""
        tuning, saturation = self.tuning, self._model.saturation
        positives_a_kit = np.exp(forecast.mean).clip(0, 1)
        variance = 1 / (1 / forecast.variance + positives_a_kit * today.pending)
        bonus = _column(tuning.optimism) * np.sqrt(variance)
        fall = _column(tuning.caution) * bonus * variance * positives_a_kit
        if today.routine_tests is not None:
            fall = fall + saturation / today.routine_tests
        power = np.maximum(saturation, _column(tuning.least_saturation))
        index = forecast.mean + forecast.variance / 2 + bonus
        index -= 0.9 * np.maximum(index, 0)  # no rate is above 1, but their order still tells
        rates = np.exp((index - index.max(axis=1, keepdims=True)) / (2 * power))
        return self.best_shipment(today, rates, 0.5, power / (fall + 1e-9))
