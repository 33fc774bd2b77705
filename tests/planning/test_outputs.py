"""The commands, and the files that they write."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import testalloc as ta

ODD_NAMES = {"South": "=cmd()", "East": "<b>007"}


@pytest.fixture
def run(cli, steady):
    steady.replace(ODD_NAMES).to_csv("results.csv", index=False)
    return lambda name, *flags: cli(name, "results.csv", "--kits", 3000, *flags)


def test_the_command_writes_a_table_a_brief_and_a_chart(run):
    Path("sites.csv").write_text(
        "County;Minimum;Maximum;Capacity;Stock\nnorth;;1500;;10\n007;;;900;\n".replace(
            "007", "<b>007"
        )
    )
    files = [
        each
        for flag in ("minimum", "maximum", "capacity", "stock")
        for each in (f"--{flag}", "sites.csv")
    ]
    done = run("recommend", "--box-size", 50, *files, "--out", "plan.csv")
    assert re.search(r"Expected true positives \(modelled\): \d+ to \d+", done.stdout)
    plan = pd.read_csv("plan.csv")
    assert list(plan)[:5] == ["county", "kits", "rate", "rate_low", "rate_high"]
    assert dict(plan.iloc[:, :2].to_numpy()) == {"North": 1500, "<b>007": 900, "'=cmd()": 600}
    assert plan["reason"].str.endswith(".").all()
    assert Path("plan.png").read_bytes().startswith(b"\x89PNG")
    brief = Path("plan.html").read_text()
    assert "&lt;b&gt;007" in brief
    assert "3,000 kits for 2021-03-29" in brief


def test_limits_may_have_thousands_separators(run):
    Path("caps.csv").write_text('county,cap\nNorth,"1,500"\n')
    assert re.search(r"North +1,500", run("recommend", "--maximum", "caps.csv").stdout)


def test_names_and_codes_stay_text_in_a_workbook(run):
    run("recommend", "--out", "plan.xlsx")
    rows = list(openpyxl.load_workbook("plan.xlsx")["Plan"].iter_rows(min_row=2))
    assert {(row[0].value, row[0].data_type) for row in rows} == {
        (name, "s") for name in ("North", *ODD_NAMES.values())
    }
    assert sum(row[1].value for row in rows) == 3000
    ta.save_plan(ta.recommend(None, 9, state="Alabama"), "alabama.xlsx")
    assert openpyxl.load_workbook("alabama.xlsx")["Plan"]["G2"].value == "01001"


@pytest.mark.parametrize("first", ["first.csv", "first.xlsx"])
def test_a_saved_plan_serves_as_the_previous_one(run, first):
    run("recommend", "--out", first)
    done = run("recommend", "--previous", first, "--out", "second.xlsx")
    assert "No kit changes place" in done.stdout
    second = pd.read_excel("second.xlsx", engine="openpyxl")
    assert second["previous"].tolist() == second["kits"].tolist()


def test_flags_remove_the_guard_rails(run):
    done = run("recommend", "--days", 7, "--population-share", 0, "--share-cap", "none")
    assert re.search(r"North +3,000", done.stdout)
    assert "There are no guard rails" in done.stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "results.csv"], "also an input"),
        (["--out", "sites.csv", "--stock", "sites.csv"], "also an input"),
        (["--out", "plan.pdf"], "name it plan.csv or plan.xlsx"),
        (["--minimum", 2000], "3 counties × 2,000 = 6,000"),
        (["--minimum", 2.5], "minimum: kits must be whole numbers"),
        (["--days", 0], "days must be"),
        (["--share-cap", 0.5], "share_cap must be at least 1"),
        (["--share-cap", "lots"], "--share-cap takes a number"),
        (["--sensitivity", 80], "sensitivity must be from 0 to 1"),
        (["--agent", "clairvoyant"], "true rates"),
        (["--pending", "sites.csv"], "Did you mean 'North'"),
        (["--previous", "sites.csv"], "No row is about any of the places"),
        (["--capacity", "absent.csv"], "absent.csv"),
    ],
)
def test_the_command_refuses_bad_input(run, flags, message):
    Path("sites.csv").write_text("county,kits\nNroth,10\n")
    done = run("recommend", *flags)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_an_input_named_from_the_home_folder_is_not_overwritten(run, cli, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    before = Path("results.csv").read_bytes()
    done = cli("recommend", "~/results.csv", "--kits", 10, "--out", "results.csv")
    assert (done.returncode, Path("results.csv").read_bytes()) == (2, before)


def test_only_our_own_files_are_replaced(run):
    Path("plan.html").write_text("<p>Mine</p>")
    assert "did not write it" in run("recommend", "--out", "plan.xlsx").stderr
    assert (Path("plan.html").read_text(), Path("plan.xlsx").exists()) == ("<p>Mine</p>", False)
    Path("plan.html").unlink()
    Path("plan.png").write_text("Mine")
    for name in ("plan.xlsx", "plan.xlsx", "plan.csv", "plan.csv"):
        assert not run("recommend", "--out", name).returncode
    assert Path("plan.png").read_text() == "Mine"


def test_a_users_table_that_begins_like_a_plan_is_not_replaced(run):
    Path("mine.csv").write_text(mine := "county,kits,rate,notes\nNorth,5,0.1,mine\n")
    assert run("recommend", "--out", "mine.csv").returncode == 2
    assert Path("mine.csv").read_text() == mine


def test_a_backtest_writes_a_set_of_files_that_no_plan_replaces(run):
    done = run("backtest", "--days", 3, "--start", "2021-03-10", "--out", "past")
    assert "6 plans of 3,000 kits, made 2021-03-10 to 2021-03-25" in done.stdout
    summary, plans = pd.read_csv("past/backtest.csv"), pd.read_csv("past/plans.csv")
    assert list(summary)[:6] == ["policy", "positives", "gain", "gain_low", "gain_high", "churn"]
    assert (list(plans)[:3], plans["date"][0]) == (["date", "county", "kits"], "2021-03-10")
    assert "Shared by last week" in Path("past/backtest.html").read_text()
    assert "belongs to the results" in run("recommend", "--out", "past/plans.csv").stderr


def test_files_are_written_before_anything_is_printed(run, monkeypatch):
    seen = []
    monkeypatch.setattr(
        "testalloc.cli.console.out.print", lambda *_, **__: seen.append(Path("plan.xlsx").exists())
    )
    run("recommend", "--out", "plan.xlsx")
    assert set(seen) == {True}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_fullest_brief_prints_on_one_page(table):
    from playwright.sync_api import sync_playwright

    names = [f"The Long-Named Walk-In Clinic of District {n}" for n in range(30)]
    rows = table({name: 0.02 + n / 200 for n, name in enumerate(names)})
    everything = {"minimum": 10, "maximum": 9000, "capacity": 2000, "weights": 1, "previous": 50}
    everything |= {"sensitivity": 0.8, "specificity": 0.99, "shipping": ta.Shipping(box_size=7)}
    plans = [
        ta.recommend(rows, 20_000, agent=ta.ThompsonAgent(), **everything),
        ta.recommend("synthetic", 20_000, end="2020-06-20", agent=ta.ThompsonAgent(), **everything),
    ]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for plan in plans:
            for doubts, paper in ((0, "Letter"), (2, "Letter"), (20, "Letter"), (20, "A4")):
                wordy = replace(plan, doubts=("A long doubt. " * 90,) * doubts)
                page.set_content(ta.plan_brief(replace(wordy, caption="A source. " * 200)))
                assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1
