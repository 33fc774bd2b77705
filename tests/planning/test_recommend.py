from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import testalloc as ta
from testalloc.scenario.catalog import AGENTS


def table(rates, days=28, tests=1000):
    dates = pd.date_range("2021-03-01", periods=days).strftime("%Y-%m-%d")
    rows = [(day, site, tests, round(tests * p)) for day in dates for site, p in rates.items()]
    return pd.DataFrame(rows, columns=["date", "site", "tests", "positives"])


STEADY = table({"North": 0.2, "East": 0.15, "South": 0.02})


def kits_of(plan):
    return plan.table.set_index("county")["kits"].to_dict()


def test_steady_rates_give_the_closed_form_plan():
    """At the best plan, 1 + k/T goes as the square of the rate."""
    plan = ta.recommend(STEADY, 3000)
    north = 5000 * 0.2**2 / (0.2**2 + 0.15**2) - 1000
    assert kits_of(plan) == pytest.approx(
        {"North": north, "East": 3000 - north, "South": 0}, abs=90
    )
    rates = plan.table.set_index("county").loc[["North", "East", "South"]]
    assert rates["rate"].tolist() == pytest.approx([0.2, 0.15, 0.02], rel=0.05)
    assert (rates["rate_low"] < rates["rate"]).all()
    assert (rates["rate"] < rates["rate_high"]).all()
    found = rates["rate"] * 1000 * (np.sqrt(1 + rates["kits"] / 1000) - 1)
    assert plan.expected_positives == pytest.approx(found.sum())
    assert plan.expected_positives > plan.expected_by_population
    assert plan.shared_by == "by routine tests"


def test_a_weeks_shipment_saturates_less():
    assert kits_of(ta.recommend(STEADY, 3000, days=7))["North"] == 3000


def test_limits_hold_and_the_rest_is_left_over():
    plan = ta.recommend(STEADY, 1010, shipping=ta.Shipping(box_size=25, minimum=60, maximum=600))
    assert (kits_of(plan), plan.left_over) == ({"North": 600, "East": 325, "South": 75}, 10)


@pytest.mark.parametrize("name", sorted(AGENTS.classes.keys() - {"clairvoyant"}))
def test_any_agent_plans_and_repeats_itself(name):
    data = ta.load_data(state="Delaware", end="2020-07-15")
    first, second = (ta.recommend(data, 500, agent=AGENTS.find(name)()) for _ in range(2))
    assert first.table["kits"].sum() == 500
    assert first.table.equals(second.table)
    assert "Synthetic" in first.caption


def test_row_order_changes_nothing():
    shuffled = STEADY.sample(frac=1, random_state=0)
    assert kits_of(ta.recommend(shuffled, 777)) == kits_of(ta.recommend(STEADY, 777))


def test_own_kits_and_routine_tests_are_both_used():
    routine = table({"North": 0.1, "East": 0.1, "South": 0.1}, tests=20)
    own = table({"NORTH": 0.01, "east": 0.2, "Clinic": 0.05}, tests=100)
    plan = ta.recommend(own.rename(columns={"tests": "kits"}), 200, routine=routine)
    rates = plan.table.set_index("county")["rate"]
    assert rates["North"] < rates["Clinic"] < rates["East"]
    assert max(kits_of(plan), key=kits_of(plan).get) == "East"


def test_pending_kits_count():
    even, agent = table({"North": 0.1, "East": 0.1}, days=3, tests=20), ta.UCBAgent()
    assert kits_of(ta.recommend(even, 50, agent=agent, pending={"north": 500}))["North"] == 0


def test_a_new_site_and_a_gap_widen_the_interval():
    gappy = STEADY.astype({"tests": float, "positives": float})
    gappy.loc[
        (gappy["site"] == "East") & (gappy["date"] > "2021-03-07"), ["tests", "positives"]
    ] = None
    plan = ta.recommend(gappy, 3000, sites=["West"]).table.set_index("county")
    width = (plan["rate_high"] - plan["rate_low"]) / plan["rate"]
    assert width["North"] < width["East"] < width["West"]


def test_no_history_starts_from_the_states_counties():
    plan = ta.recommend(STEADY[:0], 900, state="Delaware")
    assert max(kits_of(plan), key=kits_of(plan).get) == "New Castle"
    assert sum(kits_of(plan).values()) == 900
    with pytest.raises(ta.InputError, match="--site"):
        ta.recommend(None, 900)


def test_cases_alone_are_labelled_as_modelled():
    cases = table({"Kent": 0.05, "Sussex": 0.3, "New Castle": 0.01}).drop(columns="tests")
    plan = ta.recommend(cases, 100, state="Delaware", counts="daily")
    assert kits_of(plan)["Sussex"] == 100
    assert "Rates are modelled" in plan.caption


def coverage(panel, ends):
    inside = []
    for end in ends:
        plan = ta.recommend(panel.between(end=end), 1000).table
        week = panel.between(end + pd.Timedelta(days=1), end + pd.Timedelta(days=7))
        tests = np.nansum(week.tests, axis=0)
        seen = np.where(np.isnan(week.tests), 0, week.positives).sum(axis=0) / tests.clip(1)
        inside += list(((plan["rate_low"] <= seen) & (seen <= plan["rate_high"]))[tests > 0])
    return np.mean(inside)


def test_intervals_cover_the_next_week_of_synthetic_data():
    assert (
        0.85
        < coverage(ta.load_data(), pd.date_range("2020-08-01", "2021-05-20", 14).floor("D"))
        < 0.95
    )


@pytest.mark.parametrize("file", ["fdoh/archive.tar.gz", "other/new-york-testing.csv"])
def test_intervals_cover_the_next_week_of_real_data(real_data, file):
    ends = pd.date_range("2020-06-01", "2021-05-24", freq="17D")
    assert 0.85 < coverage(ta.load_data(real_data / file), ends) < 0.95


def test_the_command_prints_writes_and_draws(cli):
    STEADY.replace({"South": "=cmd()"}).to_csv("results.csv", index=False)
    Path("pending.csv").write_text("County;Kits\nnorth;10\n")
    flags = ["--box-size", 50, "--minimum", 50, "--pending", "pending.csv", "--out", "plan.csv"]
    done = cli("recommend", "results.csv", "--kits", 3000, *flags)
    assert "Expected positives" in done.stdout
    plan = pd.read_csv("plan.csv")
    assert list(plan) == ["county", "kits", "rate", "rate_low", "rate_high"]
    assert plan.set_index("county")["kits"]["'=cmd()"] == 50
    assert Path("plan.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--out", "results.csv"], "also an input"),
        (["--minimum", 50], "3 counties × 50 = 150"),
        (["--days", 0], "days must be"),
        (["--agent", "clairvoyant"], "true rates"),
        (["--pending", "pending.csv"], "no county 'Nroth'"),
    ],
)
def test_the_command_refuses_bad_input(cli, flags, message):
    STEADY.to_csv("results.csv", index=False)
    Path("pending.csv").write_text("county,kits\nNroth,10\n")
    done = cli("recommend", "results.csv", "--kits", 100, *flags)
    assert (done.returncode, message in done.stderr) == (2, True)


@pytest.mark.parametrize("silence", ["no rows", "zeros"])
def test_a_site_that_falls_silent_keeps_its_rate_and_volume(silence):
    rows = table({"Kent": 0.1, "Sussex": 0.1, "New Castle": 0.1}, days=56)
    silent = (rows["site"] == "Kent") & (rows["date"] > "2021-04-18")
    rows.loc[silent, ["tests", "positives"]] = 0
    plan = ta.recommend(rows[~silent] if silence == "no rows" else rows, 3000, state="Delaware")
    assert plan.table["rate"].tolist() == pytest.approx([0.1] * 3, rel=0.03)
    assert plan.table["kits"].tolist() == pytest.approx([1000] * 3, rel=0.15)


def test_a_misspelt_site_in_the_log_is_refused():
    own = table({"Eats": 0.1}, tests=10)
    with pytest.raises(ta.InputError, match="Did you mean 'East'"):
        ta.recommend(own, 100, routine=STEADY)
    assert "Eats" in kits_of(ta.recommend(own, 100, routine=STEADY, sites=["Eats"]))


def test_the_log_need_not_share_the_routine_tables_layout_or_extent():
    own, routine = table({"South": 0.1}, tests=10)[20:], STEADY.rename(columns={"tests": "n"})
    chosen = {"counties": ["North", "East"], "pending": {"South": 5}, "columns": {"tests": "n"}}
    for end in ("2021-03-10", None):
        assert (
            list(kits_of(ta.recommend(own, 9, routine=routine, end=end, **chosen)))
            == chosen["counties"]
        )
    with pytest.raises(ta.InputError, match="no column 'm'"):
        ta.recommend(own, 9, routine=routine, columns={"tests": "m"})


def test_counties_are_chosen_without_history_too():
    plan = ta.recommend(None, 100, state="Florida", counties=["Broward", "Lee"])
    assert (list(kits_of(plan)), plan.shared_by) == (["Broward", "Lee"], "by population")
