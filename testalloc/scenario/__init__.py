"""Scenarios: a run described in TOML."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from testalloc.base.errors import InputError, listing, require, require_choice, suggest
from testalloc.base.files import user_path
from testalloc.model.evaluators.feedback import FeedbackTestKitEvaluator
from testalloc.model.parts import Named, kind_of, labelled
from testalloc.results import Results
from testalloc.scenario import grid
from testalloc.scenario.building import Builder
from testalloc.scenario.schema import validated
from testalloc.simulation import Simulation, Sweep
from testalloc.simulation.single import USUAL_KITS
from testalloc.simulation.sweep import require_cases

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("built_in/*.toml"))}

_MOST_BYTES = 5_000_000  # a larger file is surely data, given in place of a scenario
_SAME_STUDY = {"data.source", "replications", "seed"}  # published means hold under these changes


class Scenario:
    """A run described in TOML. Making one reads its data and checks it.

    Args:
        name: A file, whose paths are relative to itself, or a built-in name.
        changes: Values by dotted key. One given for an uncertain setting takes its range's place.

    >>> short = Scenario("demo", {"end": "2020-06-07", "agents.thompson.discount": 0.9})
    >>> short.resolved()["uncertainty"]
    {'saturation': [0.25, 0.8]}
    """

    def __init__(self, name: str | Path = "demo", changes: Mapping[str, Any] | None = None) -> None:
        is_built_in = isinstance(name, str) and name in BUILT_IN
        path, changes = BUILT_IN[str(name)] if is_built_in else user_path(name), changes or {}
        self.name = path.stem
        self._raw = grid.with_values(_still_true(_read(path), changes, is_built_in), changes)
        cases = [(shown, validated(raw)) for shown, raw in grid.cases(self._raw)]
        self._settings = cases[0][1]
        # A built-in scenario must run on any table, but what a user asks for is never dropped.
        optional = {"agents", "scores"} - changes.keys() if is_built_in else ()
        builder = Builder(Path() if is_built_in else path.parent, optional)
        built: list[tuple[Mapping[str, Any], Simulation]] = []
        for shown, settings in cases:
            sweep = Sweep([(shown, builder.simulation(settings))])
            built += (sweep.windows(**dict(settings.windows)) if settings.windows else sweep).cases
            require_cases(len(built))
        self.sweep, self.inputs, self._notes = Sweep(built), [path, *builder.inputs], builder.notes
        if left_out := builder.left_out:
            self._notes.insert(
                0, f"Left out {listing(left_out)}, as not every population is known."
            )
        agents = labelled(built[0][1].agents, "agent")
        changed_agents = any(key.partition(".")[0] == "agents" for key in changes)
        if self._settings.baseline not in agents and (changed_agents or left_out):
            self._settings.baseline = changes.get("baseline")
        if self._settings.baseline:
            require_choice("baseline", self._settings.baseline, agents)

    def run(self, workers: int | None = None, **options: Any) -> Results:
        """Play every case.

        Args:
            workers, options: As for `Simulation.run`.
        """
        settings, results = self._settings, self.sweep.run(workers, **options)
        for number, case in enumerate(results.cases):
            noted = replace(case.provenance, notes=(*self._notes, *case.provenance.notes))
            results.cases[number] = replace(case, provenance=noted)
        return replace(
            results,
            title=settings.title or self.name,
            baseline=settings.baseline or "",
            margin=settings.margin,
            published=settings.published,
            price_per_kit=settings.price_per_kit,
            scenario=self.resolved(),
        )

    def resolved(self) -> dict[str, Any]:
        """The scenario with its defaults filled in, as plain values."""
        first: Simulation = self.sweep.cases[0][1]
        setup, last = first.setup(), self.sweep.cases[-1][1].setup().briefing
        known = self._settings.model_dump(exclude_none=True)
        known["start"], known["end"] = setup.briefing.start, last.date(last.days - 1)
        known["world"] |= asdict(setup.world)
        if first.kits_per_shipment is None:
            known.setdefault("kits_per_day", USUAL_KITS)
        if isinstance(setup.evaluator, FeedbackTestKitEvaluator):
            known["feedback"] = asdict(setup.evaluator.feedback)
        for key, value in self._raw.items():
            known[key] = known[key] | value if isinstance(value, dict) else value
        known["baseline"] = self._settings.baseline
        for kind, parts in (("agents", first.agents), ("scores", first.scores)):
            known[kind] = [_described(*part) for part in labelled(parts, kind).items()]
        return json.loads(json.dumps(known, default=str, skipkeys=True))


def _still_true(
    raw: dict[str, Any], changes: Mapping[str, Any], is_built_in: bool
) -> dict[str, Any]:
    """The scenario without the published means, ranges and title that these changes outdate."""
    if changes.keys() - _SAME_STUDY:
        raw.pop("published", None)
    given = grid.with_values(
        {}, {k: v for k, v in changes.items() if not k.startswith(("agents.", "scores."))}
    )
    fixed = {
        key
        for part in ("world", "stock", "feedback")
        if isinstance(given.get(part), dict)
        for key in given[part]
    }
    # An evaluator has its own default saturation, which takes the place of the range.
    if is_built_in and "evaluator" in given:
        fixed.add("saturation")
    if isinstance(raw.get("uncertainty"), dict):
        raw["uncertainty"] = {k: ends for k, ends in raw["uncertainty"].items() if k not in fixed}
    data = given["data"] if isinstance(given.get("data"), dict) else {}
    source, state = data.get("source", "synthetic"), data.get("state")
    if raw.get("title") == "Demo" and is_built_in and source != "synthetic":
        raw["title"] = f"Test kit allocation: {Path(str(source)).name}"
    elif is_built_in and state and raw.get("title") == raw.get("data", {}).get("state"):
        raw["title"] = str(state)
    return raw


def _described(label: str, part: Named) -> dict[str, Any]:
    return {"name": kind_of(part), "label": label} | part.parameters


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
