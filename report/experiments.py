"""Every run behind the paper. Data is read from local files; nothing is downloaded."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from policies import BASELINE, OURS, POLICIES, agents

import testalloc as ta

CONCENTRATION = Path(__file__).with_name("concentration.toml")
STUDY_FILE = "nyt/us-counties-2020-04-17.csv"
# Each state's file, and its first and last days among the reporting sets of benchmarks/regions.py.
STATES = {
    "Florida": ("fdoh/archive.tar.gz", "2020-09-01", "2021-05-28"),
    "New York": ("other/new-york-testing.csv", "2020-06-01", "2021-05-31"),
}
FILES = (STUDY_FILE, *(file for file, _, _ in STATES.values()))

KITS_A_WEEK = 20_000
SUPPLIES = [10_000, KITS_A_WEEK, 50_000, 100_000, 200_000, 500_000, 1_000_000, 2_000_000]
SEASON_DAYS = 90
GOALS = ("true-positives", "detection-delay", "estimation-error", "equity")

# Changes to the built-in programme.
NO_RAILS = {"shipping.population_share": 0, "shipping.share_cap": math.inf}
REPLAY = {"evaluator.name": "replay", "world": {}, "uncertainty": {}}
FEEDBACK = {
    "scores": [{"name": "infections-averted"}],
    "uncertainty.isolation": [0.25, 0.75],
    "uncertainty.relaxation": [0, 0.25],
}


@dataclass(frozen=True)
class Effort:
    """Replications of the study, and of every other run."""

    study: int = 20_000
    states: int = 100


QUICK = Effort(study=500, states=20)


@dataclass(frozen=True)
class Runs:
    """The study under both rules for ties, and each kind of run by state."""

    study: ta.Results
    fair_study: ta.Results
    states: dict[str, dict[str, ta.Results]]

    def by_state(self, kind: str) -> dict[str, ta.Results]:
        return {state: runs[kind] for state, runs in self.states.items()}


def run_all(data: Path, effort: Effort, workers: int | None) -> Runs:
    changes = {"data.source": str(data / STUDY_FILE), "replications": effort.study}
    study = ta.Scenario("study", changes)
    fair = ta.Scenario("study", changes | {"agents": _with_fair_ties(study)})
    states = {}
    for state, (file, start, end) in STATES.items():
        print(f"Simulating {state}", flush=True)
        setting = {"data.source": str(data / file), "start": start, "end": end}
        planned = scenarios(setting | {"replications": effort.states})
        states[state] = {kind: scenario.run(workers) for kind, scenario in planned.items()}
    return Runs(study.run(workers), fair.run(workers), states)


def scenarios(setting: dict[str, Any]) -> dict[str, ta.Scenario]:
    """Each kind of run, in a setting that gives the data, the dates and the replications."""

    def programme(labels: list[str], changes: dict[str, Any]) -> ta.Scenario:
        usual = {"kits_per_shipment": KITS_A_WEEK, "scores": [{"name": "true-positives"}]}
        return ta.Scenario("programme", setting | usual | {"agents": agents(labels)} | changes)

    everyone, pair = list(POLICIES), [BASELINE, OURS]
    return {
        "programme": programme(everyone, {"scores": [{"name": goal} for goal in GOALS]}),
        "replay": programme(everyone, REPLAY),
        "unguarded": programme([*pair, "top-first"], NO_RAILS),
        "seasons": programme([*pair, "cases"], {"windows": {"days": SEASON_DAYS}}),
        "feedback": programme(pair, FEEDBACK),
        "supply": programme(pair, {"kits_per_shipment": SUPPLIES}),
        "concentration": ta.Scenario(CONCENTRATION, setting),
        "unsaturated": ta.Scenario(
            CONCENTRATION, setting | {"world.saturation": 0, "uncertainty": {}}
        ),
    }


def _with_fair_ties(study: ta.Scenario) -> list[dict[str, Any]]:
    listed = [{k: v for k, v in a.items() if v is not None} for a in study.resolved()["agents"]]
    return [agent | {"ties": "random"} if "ties" in agent else agent for agent in listed]
