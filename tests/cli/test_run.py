import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

QUICK = ("--end", "2020-06-20", "--replications", 5)


def test_a_run_writes_its_tables_figures_and_page(cli):
    done = cli("run", *QUICK, "--kits", "1,500", "--seed", 2)
    assert done.returncode == 0
    for words in ("Synthetic", "90% range", "from “population”", "sees public data", "by county"):
        assert words in done.stdout
    out = Path("results/demo")
    summary, daily = pd.read_csv(out / "summary.csv"), pd.read_csv(out / "daily.csv")
    assert list(summary)[:6] == ["agent", "score", "mean", "sd", "ci_low", "ci_high"]
    assert list(daily)[:5] == ["agent", "date", "county", "kits", "positives"]
    assert daily.groupby(["agent", "date"])["kits"].sum().to_numpy() == pytest.approx(1500)
    found = summary.query("score == 'positives'")["mean"].sum()
    assert pd.read_csv(out / "counties.csv")["positives"].sum() == pytest.approx(found)
    record = json.loads((out / "run.json").read_text(encoding="utf-8"))
    assert (record["format_version"], record["scenario"]["seed"]) == (2, 2)
    assert len(record["data_hash"]) == 64
    assert list((out / "figures").glob("*.png"))
    assert (out / "report.html").exists()
    assert not (out / ".unfinished").exists()


def test_all_figures_are_drawn_on_request(cli):
    cli("run", *QUICK, "--set", "agents=[{name='naive'}]", "--no-figures", "--out", "o")
    assert cli("report", "o", "--all-figures", "--format", "svg").returncode == 0
    assert Path("o/figures/kits.svg").exists()


def test_a_sweep_shows_each_cases_winner(cli):
    done = cli(
        "run", *QUICK, "--set", "world.saturation=[0, 0.3, 0.6]", "--no-figures", "--out", "o"
    )
    assert "winner" in done.stdout
    assert set(pd.read_csv("o/summary.csv")["saturation"]) == {0, 0.3, 0.6}


def test_a_users_table_replaces_the_source(cli):
    rows = [
        f"2021-03-{day:02},{site},200,{n}"
        for day in range(1, 15)
        for site, n in [("A", 40), ("B", 2)]
    ]
    Path("mine.csv").write_text("\n".join(["date,site,tests,positives", *rows]))
    Path("plan.toml").write_text('agents = [{ name = "thompson" }]\nreplications = 5')
    assert cli("run", "plan.toml", "--data", "mine.csv", "--no-figures").returncode == 0
    kits = pd.read_csv("results/plan/counties.csv").set_index("county")["kits"]
    assert kits["A"] > 3 * kits["B"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "kits_per_dya=5"], "kits_per_day"),
        (["--county", "Browerd"], "Broward"),
        (["--start", "2019-01-01"], "2020-06-01 to 2021-05-31"),
        (["--set", 'agents=[{name="epsilon-greedy", epsilon=2}]'], "epsilon must be from 0 to 1"),
        (["--data", "gone.csv"], "gone.csv"),
        (["--data", "reply.json"], "Token Required"),
        (["--kits", "-5"], "kits_per_day"),
        (["--set", "shipping.minimum=100"], "67 counties × 100 = 6,700 kits"),
        (["--workers", "0"], "workers"),
        (["--out", "reply.json"], "is a file"),
        (["nothing.toml"], "nothing.toml"),
    ],
)
def test_bad_input_exits_2_with_one_message(cli, arguments, message):
    Path("reply.json").write_text('{"error": {"code": 499, "message": "Token Required"}}')
    done = cli("run", *arguments)
    assert done.returncode == 2
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not Path("results").exists()


def test_an_input_is_never_overwritten(cli):
    cli("run", *QUICK, "--no-figures", "--out", "o")
    Path("o/daily.csv").write_text("date,kits\n2020-06-01,5\n")
    done = cli("run", "--end", "2020-06-01", "--kits", "o/daily.csv", "--out", "o")
    assert "also an input" in done.stderr


def test_agents_and_scores_are_listed_with_parameters(cli):
    assert "discount = 0.97" in cli("agents").stdout
    assert "Bastani" in cli("agents", "eva").stdout
    assert "detection-delay (lower is better)" in cli("scores").stdout


def test_help_loads_no_heavy_library():
    code = "import sys, testalloc.cli; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_demo_does_without_populations_and_side_files_take_the_decimal_mark(cli):
    rows = [f"2021-03-0{day};{site};200;9" for day in (1, 2) for site in "AB"]
    Path("mine.csv").write_text("\n".join(["date;site;tests;positives", *rows]))
    Path("kits.csv").write_text("date;kits\n2021-03-01;1.800\n2021-03-02;200\nTotal;2.000\n")
    done = cli("run", "--data=mine.csv", "--kits=kits.csv", "--decimal=,", "--no-figures")
    assert "Left out population, equity" in done.stdout
    assert "200 to 1,800 kits" in done.stdout
