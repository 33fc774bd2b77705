import base64
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import testalloc as ta
from testalloc.reporting import drawing, explorer
from testalloc.reporting.rendering import render

FORMAT_1 = Path(__file__).parents[1] / "results/format-1"


def text_of(results):
    """What a reader sees."""
    body = re.sub(r"<(script|style)\b.*?</\1>", "", ta.report_page(results), flags=re.S)
    return " ".join(re.sub(r"<[^>]*>", " ", body).split())


def test_a_run_writes_the_page_and_report_writes_it_again(cli, tmp_path):
    small = ["--end", "2020-06-05", "--replications", 2, "--workers", 1]
    lone = ["--set", "scores=[{name='positives'}]", "--set", "agents=[{name='population'}]"]
    assert cli("run", *small, *lone, "--out", "out", "--format", "svg").returncode == 0
    page, figures = tmp_path / "out/report.html", tmp_path / "out/figures"
    first = page.read_bytes()
    assert b"<span>--end</span> <span>2020-06-05</span>" in first
    assert {path.suffix for path in figures.iterdir()} == {".svg"}
    page.unlink()
    assert cli("report", "out", "--format", "png").returncode == 0
    assert page.read_bytes() == first
    assert list(figures.glob("*.png"))


def test_an_unknown_format_is_refused_before_any_work(cli, made, tmp_path):
    refused = cli("run", "--format", "bmp")
    assert refused.returncode == 2 and "bmp" in refused.stderr
    with pytest.raises(ta.InputError, match="bmp"):
        ta.write_report(made(), tmp_path, ["png", "bmp"])
    assert not list(tmp_path.iterdir())


def test_only_our_own_page_is_replaced(made, tmp_path):
    for _ in range(2):
        ta.write_report(made(), tmp_path, formats=())
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(ta.InputError, match=r"report\.html"):
        ta.write_report(made(), tmp_path, formats=())
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_run_of_the_first_release_gets_a_page_without_matplotlib():
    script = (
        f"import sys, testalloc as ta; page = ta.report_page(ta.load_results({str(FORMAT_1)!r}));"
        "assert 'Back the leader' in page and 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_first_screen_has_no_code_names_or_jargon(synthetic):
    agents = [ta.NaiveAgent(), ta.PublicDataAgent(), ta.EpsilonGreedyAgent(), ta.UCBAgent()]
    scores = [ta.PositivesScore(), ta.RegretScore(), ta.EquityScore(), ta.DetectionDelayScore()]
    text = text_of(
        ta.Simulation(synthetic, agents, scores, end="2020-07-31", replications=4).run(1)
    )
    first_screen = text.partition("What was simulated")[0]
    assert "The cost" in first_screen
    assert not re.search(
        r"(?i)naive|public-data|epsilon|ucb|gini|regret|V_p|agent|\[", first_screen
    )
    assert "alert level of 5%" in text and "False alarms: times that" in text
    assert "first kit is 50% as likely" in text
    assert "positive rate" not in text and "value of a result" not in text


def test_a_lone_agent_from_python_has_no_trade_offs_and_no_command(made):
    text = text_of(made({"naive": (1, 1)}))
    assert "there is no command" in text
    assert "Trade-offs" not in text


def test_one_replication_names_no_winner_anywhere(made):
    text = text_of(made(replications=1))
    assert "there is no winner" in text
    assert not re.search("did best|tied for|The cost|rank 1", text)


def test_a_sweep_may_change_the_agents_and_the_scores(made, swept):
    tables = {"a": (1, 1), "b": (2, 1)}, {"b": (3, 1), "c": (1, 1)}
    results = swept(*tables, key="seed")
    other = made(
        tables[1], scores={"other": results.cases[0].scores["delay"]}, settings={"seed": 9}
    )
    text = text_of(replace(results, cases=[*results.cases, other.case]))
    assert "“b” did best in each of 2" in text and "Seed 9." in text


def test_the_maps_data_is_bounded_and_holds_means_of_days_within_months(made):
    case = made({"a": (1, 1), "b": (2, 2)}, ta.us_counties(), days=365).case
    data = explorer.explorer(case, "a")["data"]
    assert len(json.dumps(data)) < 3_000_000
    assert (data["firsts"][0], data["lasts"][-1]) == ("2020-06-01", "2021-05-31")
    assert [day[:7] for day in data["firsts"]] == [day[:7] for day in data["lasts"]]
    levels = np.frombuffer(base64.b64decode(data["rates"]["levels"]), "<u2")
    rates = (data["rates"]["most"] * (levels / 65535) ** 2).reshape(len(data["days"]), -1)
    first, second = data["days"][:2]
    assert rates[1] == pytest.approx(case.rates[first : first + second].mean(axis=0), rel=0.01)


def test_a_line_is_drawn_to_scale_with_a_gap_where_it_is_unknown():
    drawn = drawing.chart([0, 1, 3, 4], [drawing.Line("a", [0, 20, np.nan, 35])])
    assert drawn["y_ticks"] == ["40", "30", "20", "10", "0"]
    assert drawn["lines"][0]["path"] == "M0 100h0L25 50M100 12.5h0"


def test_a_page_without_a_script_may_run_none():
    assert "script" not in render("base.html").partition("<style>")[0]
