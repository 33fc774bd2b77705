"""From a scenario's settings to the objects of a simulation."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from testalloc.base.errors import require
from testalloc.datasets import Panel, load_data
from testalloc.datasets.side_tables import read_by_county, read_supply
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.evaluators.feedback import Feedback, FeedbackTestKitEvaluator
from testalloc.model.evaluators.table import PandasTestKitEvaluator
from testalloc.model.parts import describe
from testalloc.model.shipping import Shipping
from testalloc.model.world import World
from testalloc.scenario.catalog import AGENTS, CONSUMERS, EVALUATORS, SCORES, Catalog
from testalloc.scenario.grid import combinations, is_sweep
from testalloc.scenario.schema import ClassSection, Settings, validated
from testalloc.scoring.base import ScoringStrategy
from testalloc.scoring.combined import WeightedScore
from testalloc.simulation import Simulation

_NAMED_SOURCES = ("synthetic", "nyt", "nyt-study", "fdoh")


class Builder:
    """Builds each case of a scenario, reading any data that cases share only once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.inputs: list[Path] = []  # the files that were read
        self._decimal: str | None = None
        self._evaluators: dict[str, TestKitEvaluator] = {}

    def simulation(self, settings: Settings) -> Simulation:
        self._decimal = settings.data.decimal
        agents = [agent for part in settings.agents for agent in self._variants(AGENTS, part)]
        scores = [score for part in settings.scores for score in self._variants(SCORES, part)]
        world = settings.world.model_dump(exclude_none=True)  # type: ignore[attr-defined]
        per_head = world.pop("routine_tests_per_head", None)
        World(**world)  # refuses bad values before any data is read
        shipping, kits = self._shipping(settings), settings.kits_per_day
        evaluator = self._evaluator(settings, per_head)
        if settings.feedback is not None or "infections-averted" in repr(settings.scores):
            given = settings.model_dump(exclude_none=True).get("feedback", {})
            evaluator = FeedbackTestKitEvaluator(evaluator, Feedback(**given))
        return Simulation(
            evaluator,
            agents,
            scores,
            counties=self._counties(settings, evaluator),
            start=settings.start,
            end=settings.end,
            kits_per_day=kits
            if isinstance(kits, int)
            else read_supply(self._path(kits), settings.data.date_order, settings.data.decimal),
            replications=settings.replications,
            seed=settings.seed,
            world=World(**asdict(evaluator.default_world) | world),
            shipping=shipping,
            consumers=[
                self._build(CONSUMERS, part.name, part.model_extra) for part in settings.consumers
            ],
        )

    def _evaluator(self, settings: Settings, per_head: float | None) -> TestKitEvaluator:
        if settings.evaluator:
            evaluator = self._build(
                EVALUATORS, settings.evaluator.name, settings.evaluator.model_extra
            )
            require("source" not in settings.data.model_fields_set, _BOTH)
            evaluator.routine_tests_per_head = per_head or evaluator.routine_tests_per_head
            return evaluator
        key = repr((settings.data, settings.start, settings.end, per_head))
        if key not in self._evaluators:
            panel = self._panel(settings.data.model_dump(), settings.start, settings.end)
            self._evaluators[key] = PandasTestKitEvaluator(panel, routine_tests_per_head=per_head)
        return self._evaluators[key]

    def _panel(self, data: dict[str, Any], start: Any, end: Any) -> Panel:
        for key in ("source", "populations", "test_totals"):
            if isinstance(data.get(key), str):
                data[key] = self._source(data[key])
        return load_data(**data, start=start, end=end)

    @staticmethod
    def _counties(settings: Settings, evaluator: TestKitEvaluator) -> Any:
        """Data has its own counties. Other evaluators take those named in [data]."""
        data = settings.data
        if not settings.evaluator or not (data.state or data.counties):
            return None
        if not data.state:
            return data.counties
        return load_data(state=data.state, counties=data.counties).counties

    def _shipping(self, settings: Settings) -> Shipping:
        given = settings.shipping.model_dump()
        for key in ("minimum", "maximum"):
            if isinstance(given[key], str):
                table = read_by_county(self._path(given[key]), key, "kits", decimal=self._decimal)
                given[key] = table.dropna().astype(int).to_dict()
        return Shipping(**given)

    def _variants(self, catalog: Catalog, part: ClassSection) -> Iterator[Any]:
        given = part.model_extra or {}
        swept = {key: value for key, value in given.items() if is_sweep(key, value)}
        for chosen in combinations(swept):
            built = self._build(catalog, part.name, given | chosen)
            if part.label or chosen:
                built.label = describe(part.label or built.name or type(built).__name__, chosen)
            yield built

    def _build(self, catalog: Catalog, name: str, given: Mapping[str, Any] | None) -> Any:
        given = dict(given or {})
        if catalog is SCORES:
            return self._score(name, given)
        if name == "neural" and isinstance(training := given.get("training"), dict):
            data = validated({"data": {k: v for k, v in training.items() if k not in _DATES}}).data
            dates = (training.get(key) for key in _DATES)
            given["training"] = self._panel(data.model_dump(), *dates)
        return catalog.build(name, given, self.folder)

    def _score(self, name: str, given: dict[str, Any]) -> ScoringStrategy:
        weights = given.pop("weights", None)
        if name == "blend":
            given["parts"] = [self._blended(part) for part in given.get("parts", [])]
        score = SCORES.build(name, given, self.folder)
        if isinstance(weights, str):
            weights = read_by_county(
                self._path(weights), "weight", "weights", decimal=self._decimal
            ).to_dict()
        require(isinstance(weights, dict | None), "weights must be a table by county, or a file.")
        return score if weights is None else WeightedScore(score, weights)

    def _blended(self, part: Any) -> tuple[ScoringStrategy, float]:
        require(
            isinstance(part, dict) and isinstance(part.get("name"), str),
            'Write each part of a blend as { name = "positives", weight = 1 }.',
        )
        given = dict(part)
        name, weight = given.pop("name"), given.pop("weight", 1.0)
        return self._score(name, given), weight

    def _source(self, name: str) -> str:
        return name if name in _NAMED_SOURCES or "://" in name else str(self._path(name))

    def _path(self, name: str) -> Path:
        self.inputs.append(self.folder / Path(name).expanduser())
        return self.inputs[-1]


_DATES = ("start", "end")
_BOTH = "A scenario takes its rates from [evaluator] or from a data source, not both."
