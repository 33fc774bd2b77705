"""No command loses a file: the user's own, an input, or another command's."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import testalloc as ta

RUN = ("run", "--replications", "2", "--end", "2020-06-10", "--workers", "1", "--no-figures")
RESULTS = "date,site,positives,tests\n" + "".join(
    f"2021-03-{day:02},{site},{positives},100\n"
    for day in range(1, 15)
    for site, positives in (("North", 3 + day % 3), ("South", 9 - day % 4))
)
# An agent that holds its run open for as long as a file exists.
HELD = """
import os, time, testalloc
class Held(testalloc.NaiveAgent):
    def start(self):
        super().start()
        open("held", "w").close()
        while not os.path.exists("released"):
            time.sleep(0.02)
"""


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def command(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "testalloc", *arguments], **options)


def test_a_second_run_into_one_folder_is_refused_and_the_first_ends_whole(cli):
    cli(*RUN, "--out", "same")
    earlier = contents("same")
    Path("holding.py").write_text(HELD)
    agents = ("--set", 'agents=[{name="holding:Held", label="held"}]')
    with command(*RUN, *agents, "--out", "same", stdout=subprocess.DEVNULL) as first:
        try:
            while not Path("held").exists():
                assert first.poll() is None
                time.sleep(0.02)
            second = cli(*RUN, "--out", "same")
            assert second.returncode == 2 and "Another testalloc is writing" in second.stderr
            assert contents("same") == earlier
        finally:
            Path("released").touch()
    assert first.returncode == 0
    assert ta.load_results("same").agents == ["held"]


@pytest.mark.parametrize(
    ("arguments", "written"),
    [
        ((*RUN, "--out", "out"), "out/summary.csv"),
        (("data", "in.csv", "--out", "clean.csv"), "clean.csv"),
        (("recommend", "in.csv", "--kits", "100", "--out", "plan.xlsx"), "plan.xlsx"),
        (("backtest", "in.csv", "--kits", "100", "--days", "3", "--out", "out"), "out/plans.csv"),
    ],
    ids=["run", "data", "recommend", "backtest"],
)
def test_files_are_written_even_if_nobody_reads_what_is_printed(cli, arguments, written):
    Path("in.csv").write_text(RESULTS)
    reading, writing = os.pipe()
    os.close(reading)
    command(*arguments, stdout=writing).wait()
    os.close(writing)
    assert Path(written).stat().st_size


def test_report_keeps_a_page_that_it_did_not_write_or_that_was_edited(cli):
    cli(*RUN, "--set", 'agents=[{name="naive"}]', "--set", 'scores=[{name="positives"}]')
    page = Path("results/demo/report.html")
    for cause in ("did not write", "changed since"):
        page.write_text("mine")
        before = contents("results")
        done = cli("report", "results/demo")
        assert done.returncode == 2 and cause in done.stderr
        assert contents("results") == before
        page.unlink()
        assert cli("report", "results/demo").returncode == 0


@pytest.mark.parametrize("writer", [("recommend", "--kits", 100), ("data",)], ids=lambda w: w[0])
def test_a_table_replaces_only_its_own_kind(cli, monkeypatch, tmp_path, writer):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("in.csv").write_text(RESULTS)
    Path("mine.csv").write_text("my,table")
    cli(*RUN, "--out", "run")
    before = contents(".")
    for out in ("in.csv", "~/in.csv", "mine.csv", "run/summary.csv"):
        assert cli(*writer, "~/in.csv", "--out", out).returncode == 2
    assert contents(".") == before
    for _ in range(2):
        assert cli(*writer, "~/in.csv", "--out", "~/new.csv").returncode == 0
    assert Path("new.csv").exists()


@pytest.mark.parametrize("out", ["plan.csv", "plan.xlsx"])
def test_a_plan_is_not_written_at_all_if_one_of_its_files_must_stay(cli, out):
    Path("in.csv").write_text(RESULTS)
    Path("plan.html").write_text("mine")
    plan, before = ("recommend", "in.csv", "--out", out, "--kits"), contents(".")
    assert "did not write" in cli(*plan, 100).stderr
    assert contents(".") == before
    Path("plan.html").unlink()
    assert cli(*plan, 100).returncode == 0
    Path(out).chmod(0o444)
    before = contents(".")
    assert "read-only" in cli(*plan, 200).stderr
    assert contents(".") == before


def test_a_backtest_keeps_a_run_and_the_users_files(cli):
    Path("in.csv").write_text(RESULTS)
    Path("backtest.html").write_text("mine")
    cli(*RUN, "--out", "run")
    before = contents(".")
    for out, cause in [("run", "another command"), (".", "did not write")]:
        assert cause in cli("backtest", "in.csv", "--kits", 100, "--days", 3, "--out", out).stderr
    assert contents(".") == before


@pytest.mark.parametrize("format", ["png", "svg", "pdf"])
def test_drawing_again_replaces_our_figures_and_not_the_users(cli, format):
    cli(*RUN, "--set", 'agents=[{name="naive"}]', "--county", "Bay", "--out", "run")
    results, mine = ta.load_results("run"), Path(f"run/figures/maps.{format}")
    for _ in range(2):
        ta.write_report(results, "elsewhere", [format])
    mine.parent.mkdir()
    mine.write_text("mine")
    before = contents("run")
    with pytest.raises(ta.InputError, match="did not write"):
        ta.write_report(results, "run", [format])
    if format == "png":
        assert "did not write" in cli("report", "run", "--all-figures").stderr
    assert contents("run") == before
