"""From a scenario's settings to the objects of a simulation."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from testalloc.base.errors import require
from testalloc.base.files import user_path
from testalloc.datasets import Panel, load_data
from testalloc.datasets.side_tables import read_by_county, read_supply, read_weights
from testalloc.datasets.sources import is_local_path
from testalloc.model.evaluators.base import TestKitEvaluator
from testalloc.model.evaluators.feedback import Feedback, FeedbackTestKitEvaluator
from testalloc.model.evaluators.table import PandasTestKitEvaluator
from testalloc.model.parts import describe, kind_of
from testalloc.model.shipping import Shipping
from testalloc.model.stock import Stock
from testalloc.model.world import World
from testalloc.places.county import County
from testalloc.scenario.catalog import AGENTS, CONSUMERS, EVALUATORS, SCORES, Catalog, parameters
from testalloc.scenario.grid import combinations, is_sweep
from testalloc.scenario.schema import ClassSection, Settings, validated
from testalloc.scoring.base import ScoringStrategy
from testalloc.scoring.combined import BlendedScore, WeightedScore
from testalloc.simulation import Simulation

_DATES = ("start", "end")


class Builder:
    """Builds each case of a scenario, reading any data that cases share only once.

    Args:
        folder: Where the scenario's paths start from.
        can_do_without: "agents", "scores", both or neither: of these, any that need populations
            are left out where some are unknown.

    Attributes:
        inputs: The files that were read.
        left_out: The names of the agents and scores that were left out.
        notes: What the side files were taken to mean, a sentence each.
    """

    def __init__(self, folder: Path, can_do_without: Collection[str] = ()) -> None:
        self.folder, self._can_do_without = folder, can_do_without
        self.inputs: list[Path] = []
        self.left_out: list[str] = []
        self.notes: list[str] = []
        self._evaluators: dict[str, TestKitEvaluator] = {}
        # Of the case that is being built, for reading its side files:
        self._decimal: str | None = None
        self._counties: Sequence[County] = ()

    def simulation(self, settings: Settings) -> Simulation:
        """One case. Mistakes that can be seen without the data are refused before it is read."""
        world = settings.world.model_dump(exclude_none=True)  # type: ignore[attr-defined]
        per_head = world.pop("routine_tests_per_head", None)
        World(**world)
        agents = [agent for part in settings.agents for agent in self._variants(AGENTS, part)]
        evaluator, names = self._evaluator(settings, per_head)
        dates: dict[str, Any] = {"start": settings.start, "end": settings.end}
        self._counties = Simulation(evaluator, counties=names, **dates).setup().briefing.counties
        self._decimal = settings.data.decimal
        scores = [score for part in settings.scores for score in self._variants(SCORES, part)]
        agents, scores = self._supported("agents", agents), self._supported("scores", scores)
        if settings.feedback is not None or any(score.needs_feedback for score in scores):
            given = settings.model_dump(exclude_none=True).get("feedback", {})
            evaluator = FeedbackTestKitEvaluator(evaluator, Feedback(**given))
        kits: Any = settings.kits_per_day
        if isinstance(kits, str):
            kits = read_supply(self._path(kits), settings.data.date_order, self._decimal)
        return Simulation(
            evaluator,
            agents,
            scores,
            counties=self._counties,
            **dates,
            kits_per_day=kits,
            kits_per_shipment=settings.kits_per_shipment,
            replications=settings.replications,
            seed=settings.seed,
            world=replace(evaluator.default_world, **world),
            shipping=Shipping(**self._with_files(settings.shipping.model_dump())),
            stock=Stock(**self._with_files(settings.stock.model_dump())),
            weights=self._weights(settings.weights),
            uncertainty=settings.uncertainty,
            consumers=[self._build(CONSUMERS, c.name, c.model_extra) for c in settings.consumers],
        )

    def _supported(self, kind: str, parts: list[Any]) -> list[Any]:
        if kind not in self._can_do_without or all(county.population for county in self._counties):
            return parts
        unsupported = [part.name for part in parts if part.needs_populations]
        self.left_out += [name for name in unsupported if name not in self.left_out]
        return [part for part in parts if not part.needs_populations]

    def _evaluator(
        self, settings: Settings, per_head: float | None
    ) -> tuple[TestKitEvaluator, Any]:
        """The evaluator, and the counties if it is not the data that gives them."""
        data, named = settings.data, settings.evaluator
        kind = EVALUATORS.find(named.name, self.folder) if named else PandasTestKitEvaluator
        given = dict(named.model_extra or {}) if named else {}
        if (
            issubclass(kind, PandasTestKitEvaluator)
            and "data" in parameters(kind)
            and "data" not in given
        ):
            key = repr((data, settings.start, settings.end, per_head, named))
            if key not in self._evaluators:
                panel = self._panel(
                    data.model_dump(exclude_none=True), settings.start, settings.end
                )
                self._evaluators[key] = (
                    self._build(EVALUATORS, named.name, given | {"data": panel})
                    if named
                    else PandasTestKitEvaluator(panel, routine_tests_per_head=per_head)
                )
            return self._evaluators[key], None
        assert named
        evaluator = self._build(EVALUATORS, named.name, given)
        require(
            "source" not in data.model_fields_set,
            f"The evaluator {named.name} has rates of its own, so it takes no data source.",
        )
        evaluator.routine_tests_per_head = per_head or evaluator.routine_tests_per_head
        if data.state:
            return evaluator, load_data(state=data.state, counties=data.counties).counties
        return evaluator, data.counties

    def _panel(self, data: dict[str, Any], start: Any, end: Any) -> Panel:
        for key in ("source", "populations", "test_totals"):
            if isinstance(data.get(key), str):
                data[key] = self._source(data[key])
        return load_data(**data, start=start, end=end)

    def _with_files(self, given: dict[str, Any]) -> dict[str, Any]:
        """A section's values, with each file of kits by county read."""
        for key, value in given.items():
            if isinstance(value, str):
                given[key] = self._by_county(value, key, "kits").astype(int).to_dict()
        return given

    def _weights(self, weights: Any) -> Any:
        require(
            isinstance(weights, dict | str | None), "weights must be a table by county, or a file."
        )
        if not isinstance(weights, str):
            return weights
        by_county, meaning = read_weights(self._path(weights), self._counties, self._decimal)
        self.notes += [sentence for sentence in meaning if sentence not in self.notes]
        return by_county.to_dict()

    def _by_county(self, name: str, *headers: str) -> Any:
        return read_by_county(
            self._path(name), *headers, decimal=self._decimal, counties=self._counties
        )

    def _variants(self, catalog: Catalog, part: ClassSection) -> Iterator[Any]:
        given = part.model_extra or {}
        swept = {key: value for key, value in given.items() if is_sweep(key, value)}
        for chosen in combinations(swept):
            built = self._build(catalog, part.name, given | chosen)
            if part.label or chosen:
                built.label = describe(part.label or kind_of(built), chosen)
            yield built

    def _build(self, catalog: Catalog, name: str, given: Mapping[str, Any] | None) -> Any:
        given = dict(given or {})
        if catalog is SCORES:
            return self._score(name, given)
        for key, parameter in parameters(catalog.find(name, self.folder)).items():
            if isinstance(given.get(key), dict) and Panel in get_args(parameter.annotation):
                data = validated(
                    {"data": {k: v for k, v in given[key].items() if k not in _DATES}}
                ).data
                given[key] = self._panel(
                    data.model_dump(exclude_none=True), *map(given[key].get, _DATES)
                )
        return catalog.build(name, given, self.folder)

    def _score(self, name: str, given: dict[str, Any]) -> ScoringStrategy:
        weights = self._weights(given.pop("weights", None))
        if SCORES.find(name, self.folder) is BlendedScore:
            given["parts"] = [self._blended(part) for part in given.get("parts", [])]
        score = SCORES.build(name, given, self.folder)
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
        return str(self._path(name)) if is_local_path(name) else name

    def _path(self, name: str) -> Path:
        self.inputs.append(user_path(name, self.folder))
        return self.inputs[-1]
