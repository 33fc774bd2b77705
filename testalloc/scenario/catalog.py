"""The agents, scores, evaluators and consumers that scenarios can name."""

import importlib
import inspect
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

import testalloc
from testalloc.base.errors import InputError, listing, require, require_choice

_PLAIN = (int, float, bool, str, int | None, float | None, str | None)


@dataclass(frozen=True)
class Catalog:
    kind: str
    base: str  # this and the classes are public names of the package
    classes: Mapping[str, str]

    def find(self, name: str, folder: Path = Path()) -> type:
        """A built-in class by its name, or the user's own as "module:Class"."""
        if name in self.classes or not {":", "."} & set(name):
            require_choice(self.kind, name, self.classes)
            return getattr(testalloc, self.classes[name])
        found = _imported(name, folder)
        is_one = isinstance(found, type) and issubclass(found, getattr(testalloc, self.base))
        require(is_one, f"{name} is not a subclass of testalloc.{self.base}.")
        missing = sorted(getattr(found, "__abstractmethods__", ()))
        require(not missing, f"{name} needs the method {listing(missing)}.")
        return found

    def build(self, name: str, settings: Mapping[str, Any], folder: Path = Path()) -> Any:
        found = self.find(name, folder)
        known = parameters(found)
        open_ended = any(p.kind is p.VAR_KEYWORD for p in known.values())
        for key, value in settings.items():
            if key in known:
                _check_type(name, known[key], value)
            elif not open_ended:
                require(known, f"{name} takes no parameters, so not {key!r}.")
                require_choice(f"{name} parameter", key, known)
        try:
            inspect.signature(found).bind(**settings)
        except TypeError as error:
            raise InputError(f"{name}: {error}.") from None
        return found(**settings)


def parameters(kind: type) -> dict[str, inspect.Parameter]:
    found = inspect.signature(kind).parameters
    return {name: parameter for name, parameter in found.items() if name != "label"}


def _check_type(name: str, parameter: inspect.Parameter, value: object) -> None:
    if parameter.annotation in _PLAIN:
        try:
            TypeAdapter(parameter.annotation).validate_python(value, strict=True)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].replace("Input", parameter.name)
            raise InputError(f"{name}: {problem}, not {value!r}.") from None


def _imported(path: str, folder: Path) -> Any:
    module, _, name = path.rpartition(":" if ":" in path else ".")
    module = module.removesuffix(".py").replace("/", ".")
    require(module and module[0] != ".", f"Write an import path as module:Class, not {path!r}.")
    sys.path += [p for p in (str(folder.resolve()), str(Path.cwd())) if p not in sys.path]
    importlib.invalidate_caches()
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"Cannot load {path}: {error}") from None


AGENTS = Catalog(
    "agent",
    "Agent",
    {
        "naive": "NaiveAgent",
        "population": "PopulationAgent",
        "test-volume": "TestVolumeAgent",
        "density": "DensityAgent",
        "round-robin": "RoundRobinAgent",
        "epsilon-greedy": "EpsilonGreedyAgent",
        "decaying-epsilon": "DecayingEpsilonAgent",
        "softmax": "SoftmaxAgent",
        "annealing": "AnnealingAgent",
        "ucb1": "UCBAgent",
        "ucb-tuned": "UCBTunedAgent",
        "kl-ucb": "KLUCBAgent",
        "thompson": "ThompsonAgent",
        "eva": "EvaAgent",
        "proportional-ucb": "ProportionalUCBAgent",
        "public-data": "PublicDataAgent",
        "clairvoyant": "ClairvoyantAgent",
        "neural": "NeuralAgent",
        "forecast": "ForecastAgent",
    },
)
SCORES = Catalog(
    "score",
    "ScoringStrategy",
    {
        "positives": "PositivesScore",
        "linear": "LinearScore",
        "running-total": "RunningTotalScore",
        "regret": "RegretScore",
        "estimation-error": "EstimationErrorScore",
        "detection-delay": "DetectionDelayScore",
        "equity": "EquityScore",
        "infections-averted": "InfectionsAvertedScore",
        "blend": "BlendedScore",
    },
)
EVALUATORS = Catalog("evaluator", "TestKitEvaluator", {"random": "RandomTestKitEvaluator"})
CONSUMERS = Catalog("consumer", "ResultConsumer", {"print": "PrintResultConsumer"})
