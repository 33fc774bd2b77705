import importlib
import re
import tomllib
from pathlib import Path

import pytest

import testalloc as ta
from testalloc.scenario.catalog import AGENTS

REPORT = Path(__file__).parents[1] / "report"


@pytest.fixture
def build(monkeypatch):
    monkeypatch.syspath_prepend(REPORT)
    return importlib.import_module("build")


@pytest.mark.parametrize("path", sorted(REPORT.glob("scenarios/*.toml")), ids=lambda p: p.stem)
def test_scenarios_load_on_synthetic_data(path):
    if '"neural"' in path.read_text(encoding="utf-8"):
        pytest.importorskip("sklearn")
    scenario = ta.Scenario(path).resolved()
    assert scenario["data"]["source"] == "synthetic"
    assert scenario["baseline"] in [agent["label"] for agent in scenario["agents"]]


def test_every_agent_takes_part():
    text = (REPORT / "scenarios/agents.toml").read_text(encoding="utf-8")
    assert {agent["name"] for agent in tomllib.loads(text)["agents"]} == set(AGENTS.classes)


def test_the_build_says_how_to_give_it_data(build, tmp_path):
    with pytest.raises(SystemExit, match="Set TESTALLOC_DATA"):
        build.main(None, quick=True, out=tmp_path, workers=1)


def test_the_build_names_the_missing_files(build, tmp_path):
    (tmp_path / "fdoh").mkdir()
    (tmp_path / "fdoh/archive.tar.gz").touch()
    missing = "lacks nyt/us-counties-2020-04-17.csv, other/new-york-testing.csv."
    with pytest.raises(SystemExit, match=re.escape(missing)):
        build.main(str(tmp_path), quick=True, out=tmp_path / "out", workers=1)
    assert not (tmp_path / "out").exists()


def test_sentences_follow_the_results_and_false_claims_are_caught(build):
    template = '{{ gain|more }}{% do claim(gain > 0, "It gains.") %}'
    assert build.paper.render(template, {"gain": 0.25}) == ("25% more", [])
    assert build.paper.render(template, {"gain": -0.25}) == ("25% fewer", ["It gains."])


def test_the_paper_shows_each_figure_and_they_are_small():
    shown = re.findall(r"\]\(figures/(.+?)\)", (REPORT / "README.md").read_text(encoding="utf-8"))
    sizes = {path.name: path.stat().st_size for path in REPORT.glob("figures/*")}
    assert sorted(shown) == sorted(sizes)
    assert max(sizes.values()) < 200_000
