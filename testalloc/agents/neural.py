"""A small network that predicts rates: the next step that the 2020 study proposed."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from testalloc.agents.base import Agent, Evidence
from testalloc.agents.forecast.features import centred
from testalloc.base.arrays import Floats
from testalloc.base.errors import InputError, listing, require, require_between, require_whole
from testalloc.base.shrinkage import shrunk
from testalloc.datasets import Panel, load_data
from testalloc.model.allocation import best_shipment
from testalloc.model.consumers import Result, ResultConsumer
from testalloc.model.environment import Environment
from testalloc.model.evaluators.table import PandasTestKitEvaluator
from testalloc.model.parts import Briefing
from testalloc.model.shipping import Depot, Shipping
from testalloc.model.stock import Stock
from testalloc.model.today import Today
from testalloc.model.world import USUAL_SATURATION, World, dilution
from testalloc.places.county import County

_DISCOUNTS = (0.7, 0.9, 0.98)  # memories of about 3, 10 and 50 days
_PRIOR_POSITIVES = 3.0  # so that one lucky kit does not make a hot spot
_TRAINING_KITS = (8, 75)  # for each county and day: a scarce supply and an ample one
_TRAINING_ROWS = 30_000  # ample for 200 weights, and quick to fit
_FEWEST_DAYS = 28  # in less time its memories hardly differ


@dataclass(eq=False)
class NeuralAgent(Agent):
    """Ships by the rates that a small network predicts from its results and routine testing.

    It is trained once, when it is made, and needs scikit-learn.

    Args:
        training: What `load_data` returns for earlier dates or other regions, on which it learns by
            playing. The default is a synthetic year.
        hidden: The units in its one hidden layer.
        epsilon: The share of kits spread evenly.
        label: Names its rows in the results.
    """

    name = "neural"
    title = "Neural network"
    description = "Sends kits where a small neural network expects the highest positivity."
    colour, marker = "#ee3377", "d"

    training: Panel | None = None
    hidden: int = 16
    epsilon: float = 0.1

    def __post_init__(self) -> None:
        require_whole("hidden", self.hidden, 1, 256)
        require_between("epsilon", self.epsilon, 0, 1)
        require(isinstance(self.training, Panel | None), "training must be data from load_data.")
        self._network = _train(self.training or _made_up_year(), self.hidden)

    def start(self) -> None:
        if self.training:
            _refuse_overlap(self.training, self.briefing)
        self._inputs = _NetworkInputs(self.briefing)

    def begin_day(self, today: Today) -> None:
        self._inputs.begin_day(today)

    def consume_result(self, result: Result) -> None:
        self._inputs.consume_result(result)

    def consume_routine(self, result: Result) -> None:
        self._inputs.consume_result(result, own_kits=False)

    def distribute_test_kits(self, today: Today) -> Floats:
        log_rates = self._network.predict(self._inputs.read())
        return _fill(log_rates, self.briefing, today, self.epsilon)


@dataclass(frozen=True, eq=False)
class _Network:
    """The fitted weights alone, so that playing needs no scikit-learn."""

    seen: Floats  # each input's range in training, beyond which a network guesses wildly
    hidden_weights: Floats
    hidden_offsets: Floats
    output_weights: Floats

    def predict(self, inputs: Floats) -> Floats:
        hidden = inputs.clip(*self.seen) @ self.hidden_weights
        hidden += self.hidden_offsets  # in place, as fresh arrays this large are slow to get
        return np.maximum(hidden, 0, out=hidden) @ self.output_weights


class _NetworkInputs(ResultConsumer):
    """The network's inputs. All are relative to other counties, so they carry between regions."""

    def __init__(self, briefing: Briefing) -> None:
        self._memories = [Evidence(briefing.shape, discount) for discount in _DISCOUNTS]
        self._log_people = np.log([county.population or np.nan for county in briefing.counties])
        self._routine: dict[int, Floats | None] = {}
        self._usual: Floats | None = None

    def consume_result(self, result: Result, own_kits: bool = True) -> None:
        routine = self._routine.pop(result.day, None) if own_kits else None
        undiluted = result.kits * dilution(result.used, routine, USUAL_SATURATION)
        for memory in self._memories:
            memory.add(replace(result, kits=undiluted))  # type: ignore[arg-type]

    def begin_day(self, today: Today) -> None:
        self._routine[today.day] = routine = today.routine_tests
        tests = np.zeros_like(self._log_people) if routine is None else centred(np.log(routine))
        self._usual = tests if self._usual is None else 0.9 * self._usual + 0.1 * tests
        people = self._log_people
        self._testing = [centred(tests - people), tests - self._usual, centred(people)]

    def read(self) -> Floats:
        """Shaped (replications, counties, inputs). The first input is a plain estimate."""
        inputs = self._testing
        for memory in self._memories:
            # Ten further tests at 5% keep the pooled rate above 0.
            pooled = shrunk(memory.positives.sum(1), memory.tests.sum(1), 0.05, 10)
            expected = memory.tests * pooled[:, None]
            ratio = shrunk(memory.positives, expected, 1.0, _PRIOR_POSITIVES)
            inputs = [np.log(ratio), np.log1p(expected) / 4, *inputs]
        return np.stack(np.broadcast_arrays(*inputs), axis=-1)


def _fill(log_rates: Floats, briefing: Briefing, today: Today, epsilon: float) -> Floats:
    rates = np.exp(log_rates - log_rates.max(axis=1, keepdims=True))
    kits = best_shipment(briefing, today, rates, USUAL_SATURATION, today.routine_tests)
    return (1 - epsilon) * kits + epsilon * today.kits / rates.shape[1]


@cache
def _made_up_year() -> Panel:
    return load_data(state="Alabama", seed=1_000_003)


@cache
def _train(panel: Panel, hidden: int) -> _Network:
    try:
        from sklearn.neural_network import MLPRegressor
    except ImportError:
        raise InputError("The neural agent needs: pip install 'testalloc[neural]'.") from None
    inputs, targets = map(np.concatenate, zip(*_examples(panel), strict=True))
    chosen = np.random.default_rng(0).permutation(len(targets))[:_TRAINING_ROWS]
    network = MLPRegressor(
        hidden_layer_sizes=(hidden,),
        alpha=0.01,
        learning_rate_init=0.005,
        max_iter=30,
        random_state=0,
    )
    # Training stops after a fixed number of passes on purpose, which scikit-learn warns about.
    with warnings.catch_warnings(action="ignore"):
        network.fit(inputs[chosen], targets[chosen])
    seen = np.array([inputs.min(axis=0), inputs.max(axis=0)])
    return _Network(seen, network.coefs_[0], network.intercepts_[0], network.coefs_[1][:, 0])


def _examples(panel: Panel) -> Iterator[tuple[Floats, Floats]]:
    """Inputs and true relative log rates, met while playing by the plain estimate."""
    data = PandasTestKitEvaluator(panel)
    require(len(data.dates) >= _FEWEST_DAYS, f"training needs {_FEWEST_DAYS} days or more.")
    world = World(saturation=0 if panel.routine_tests() is None else USUAL_SATURATION)
    briefing = Briefing(panel.counties, data.dates[0].date(), len(data.dates))
    for block, kits in enumerate(_TRAINING_KITS):
        supply = np.full(briefing.days, kits * len(panel.counties))
        depot, reader = Depot(Shipping(), supply, panel.counties), _NetworkInputs(briefing)
        run = Environment(data, world, Stock(), depot, briefing, (0, block), [reader])
        while not run.finished:
            reader.begin_day(run.today)
            inputs = reader.read()
            rates = run.step(_fill(inputs[..., 0], briefing, run.today, 0.2)).rates
            yield inputs[0], np.log((rates + 1e-4) / (rates.mean() + 1e-4)).clip(-1.5)


def _refuse_overlap(training: Panel, briefing: Briefing) -> None:
    last = training.dates[-1].date()
    if last < briefing.start:
        return
    places = {_place(county) for county in training.counties}
    states = {place[:2] for place in places if place.isdigit()}
    shared = [
        county.name
        for county in briefing.counties
        if _place(county) in places | states or (county.fips or "")[:2] in places
    ]
    require(
        not shared,
        f"The neural agent's training data overlaps the evaluation: it covers {listing(shared)} up "
        f"to {last}, and the run starts on {briefing.start}. Use earlier dates or other regions.",
    )


def _place(county: County) -> str:
    return county.fips or f"site {county.name.casefold()}"
