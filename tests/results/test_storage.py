import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import testalloc as ta

FORMAT_1 = Path(__file__).with_name("format-1")


@pytest.fixture(scope="module")
def results(synthetic):
    simulation = ta.Simulation(
        ta.FeedbackTestKitEvaluator(synthetic),
        [ta.NaiveAgent(label="=1+1"), ta.PublicDataAgent()],
        [ta.PositivesScore(), ta.InfectionsAvertedScore()],
        counties=["Lee", "Bay"], end="2020-06-20", replications=5,
    )  # fmt: skip
    return simulation.sweep(result_delay=[0, 3]).run()


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_saved_run_opens_whole(results, tmp_path):
    ta.save_results(results, tmp_path)
    opened = ta.load_results(tmp_path)
    for table in ("summary", "daily", "counties", "replications"):
        assert getattr(opened, table).equals(getattr(results, table))
    assert opened.cases[0].provenance == results.cases[0].provenance


def test_the_tables_are_labelled_and_safe_in_a_spreadsheet(results, tmp_path):
    ta.save_results(results, tmp_path)
    for name in ("summary", "ranks", "daily", "counties"):
        table = pd.read_csv(tmp_path / f"{name}.csv")
        assert "'=1+1" in set(table["agent"])
        assert table["data"].str.contains("synthetic", case=False).all()
        assert set(table["result_delay"]) == {0, 3}


@pytest.mark.parametrize("run", ["format-1", "format-1-weighted"])
def test_format_1_still_opens(cli, tmp_path, run):
    shutil.copytree(FORMAT_1.with_name(run), tmp_path / "old")
    opened, saved = ta.load_results("old"), pd.read_csv("old/summary.csv")
    assert opened.summary["mean"].to_numpy() == pytest.approx(saved["mean"].to_numpy())
    assert opened.summary["agent"].tolist() == saved["agent"].tolist()
    assert cli("report", "old").returncode == 0
    assert opened.title in Path("old/report.html").read_text(encoding="utf-8")
    assert len(ta.Scenario(tmp_path / "old/scenario.toml").sweep.cases) == len(opened.cases)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("run.json", json.dumps({"format_version": 99}), "later testalloc"),
        ("run.json", "{", "damaged"),
        ("arrays.npz", "", "damaged"),
    ],
)
def test_a_run_that_cannot_be_opened_says_why(results, tmp_path, name, text, message):
    ta.save_results(results, tmp_path)
    (tmp_path / name).write_text(text)
    with pytest.raises(ta.InputError, match=message):
        ta.load_results(tmp_path)


def test_a_failed_save_leaves_the_earlier_run(results, tmp_path):
    def full_disk(*_):
        raise OSError("No space left on device")

    ta.save_results(results, tmp_path)
    before = contents(tmp_path)
    with pytest.raises(OSError, match="No space"):
        ta.save_results(results.select(result_delay=0), tmp_path, full_disk)
    assert contents(tmp_path) == before


def test_users_files_are_never_replaced(results, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    ta.save_results(results, tmp_path)
    ta.save_results(results, tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    (tmp_path / "other").mkdir()
    (tmp_path / "other/daily.csv").write_text("mine")
    with pytest.raises(ta.InputError, match=r"daily\.csv, which testalloc did not write"):
        ta.save_results(results, tmp_path / "other")
    assert contents(tmp_path / "other") == {Path("daily.csv"): b"mine"}
