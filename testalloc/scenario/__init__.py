"""Scenarios: a run described in TOML."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from testalloc.base.errors import InputError, listing, require, require_choice, suggest
from testalloc.model.evaluators.feedback import FeedbackTestKitEvaluator
from testalloc.model.parts import Named, labelled
from testalloc.results import Results
from testalloc.scenario import grid
from testalloc.scenario.building import Builder
from testalloc.scenario.schema import validated
from testalloc.simulation import Simulation, Sweep

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("built_in/*.toml"))}

_MOST_BYTES = 5_000_000
_NEED_POPULATIONS = ("population", "equity", "estimation-error", "infections-averted")
_SAME_STUDY = {"data.source", "replications", "seed"}  # published means hold under these changes


class Scenario:
    """A TOML file or a built-in name, with `changes` by dotted key: {"world.saturation": 0}.

    Making one reads its data and checks it. Paths in it are relative to the file.
    """

    def __init__(self, name: str | Path = "demo", changes: Mapping[str, Any] | None = None) -> None:
        path = BUILT_IN[name] if isinstance(name, str) and name in BUILT_IN else Path(name)
        changes = changes or {}
        self.name = path.stem
        self._raw = grid.with_values(_read(path), changes)
        if changes.keys() - _SAME_STUDY:
            self._raw.pop("published", None)
        cases = [(shown, validated(raw)) for shown, raw in grid.cases(self._raw)]
        self._settings = cases[0][1]
        builder = Builder(Path() if path in BUILT_IN.values() else path.parent)
        self._left_out: list[str] = []
        built: list[tuple[Mapping[str, Any], Simulation]] = []
        for shown, settings in cases:
            simulation = builder.simulation(settings)
            if path in BUILT_IN.values() and not {"agents", "scores"} & changes.keys():
                self._left_out = _do_without_populations(simulation)
            sweep = Sweep([(shown, simulation)])
            built += (sweep.windows(**vars(settings.windows)) if settings.windows else sweep).cases
        self.sweep = Sweep(built)
        self.inputs = [path, *builder.inputs]
        agents = labelled(built[0][1].agents, "agent")
        if self._settings.baseline not in agents and ("agents" in changes or self._left_out):
            self._settings.baseline = changes.get("baseline")
        if self._settings.baseline:
            require_choice("baseline", self._settings.baseline, agents)

    def run(self, workers: int | None = None, **options: Any) -> Results:
        """Takes the options of `Simulation.run`."""
        settings, results = self._settings, self.sweep.run(workers, **options)
        note = f"Left out {listing(self._left_out)}, as not every population is known."
        for number, case in enumerate(results.cases if self._left_out else ()):
            noted = replace(case.provenance, notes=(note, *case.provenance.notes))
            results.cases[number] = replace(case, provenance=noted)
        return replace(
            results,
            title=settings.title or self.name,
            baseline=settings.baseline or "",
            margin=settings.margin,
            published=settings.published,
            scenario=self.resolved(),
        )

    def resolved(self) -> dict[str, Any]:
        """The scenario with its defaults filled in, as plain values."""
        first: Simulation = self.sweep.cases[0][1]
        setup = first.setup()
        known = self._settings.model_dump(exclude_none=True)
        known["start"] = setup.briefing.start
        last = self.sweep.cases[-1][1].setup().briefing
        known["end"] = last.date(last.days - 1)
        known["world"] |= asdict(setup.world)
        if isinstance(setup.evaluator, FeedbackTestKitEvaluator):
            known["feedback"] = asdict(setup.evaluator.feedback)
        for key, value in self._raw.items():
            known[key] = known[key] | value if isinstance(value, dict) else value
        known["baseline"] = self._settings.baseline
        for kind, parts in (("agents", first.agents), ("scores", first.scores)):
            known[kind] = [_described(*part) for part in labelled(parts, kind).items()]
        return json.loads(json.dumps(known, default=str, skipkeys=True))


def _do_without_populations(simulation: Simulation) -> list[str]:
    """A built-in scenario must run on any table, so it drops what the table cannot support."""
    if all(county.population for county in simulation.setup().briefing.counties):
        return []
    names = [part.name for part in (*simulation.agents, *simulation.scores)]
    simulation.agents = [a for a in simulation.agents if a.name not in _NEED_POPULATIONS]
    simulation.scores = [s for s in simulation.scores if s.name not in _NEED_POPULATIONS]
    if isinstance(simulation.evaluator, FeedbackTestKitEvaluator):
        simulation.evaluator = simulation.evaluator.data
    return [name for name in names if name in _NEED_POPULATIONS]


def _described(label: str, part: Named) -> dict[str, Any]:
    return {"name": part.name or type(part).__name__, "label": label} | part.parameters


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no scenario file {path}. {suggest(str(path), BUILT_IN)}")
    require(path.stat().st_size <= _MOST_BYTES, f"{path} is too large to be a scenario.")
    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    require(text is not None, f"{path} is not a text file.")
    try:
        return tomllib.loads(str(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
