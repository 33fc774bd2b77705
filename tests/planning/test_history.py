"""What a plan makes of a planner's tables."""

import numpy as np
import pandas as pd
import pytest

import testalloc as ta
from testalloc.scenario.catalog import AGENTS

UNGUARDED = ta.Shipping(population_share=0, share_cap=np.inf)


@pytest.mark.parametrize("name", sorted(AGENTS.classes.keys() - {"clairvoyant", "neural"}))
def test_any_agent_plans_within_the_rails_and_repeats_itself(name):
    planner = ta.Planner("synthetic", state="Delaware", end="2020-06-10", agent=AGENTS.find(name)())
    first, second = planner.plan(500), planner.plan(500)
    assert first.kits == 500
    assert (first.table["kits"] >= first.table["usual_kits"] / 4 - 1).all()
    assert first.table.equals(second.table)
    assert "Synthetic" in first.caption


def test_row_order_changes_nothing(steady, column):
    shuffled = steady.sample(frac=1, random_state=0)
    assert column(ta.recommend(shuffled, 777)) == column(ta.recommend(steady, 777))


def test_a_window_forgets_results_that_are_older_than_it(table, column):
    """The log is 88 days old. It used to stay in the window, as no later result pushed it out."""
    log = table({"North": 0.5, "South": 0.0}, days=3, tests=100)
    routine = table({"North": 0.0, "South": 0.0}, days=91, tests=0)
    settings = {"routine": routine, "shipping": UNGUARDED}
    recent = ta.recommend(log, 100, agent=ta.SoftmaxAgent(window=7), end="2021-03-05", **settings)
    stale = ta.recommend(log, 100, agent=ta.SoftmaxAgent(window=7), **settings)
    assert column(recent)["North"] > 90
    assert column(stale) == {"North": 50, "South": 50}


@pytest.mark.parametrize("forgetting", [{"window": 7}, {"discount": 0.9}])
def test_a_plan_ages_evidence_as_a_simulation_does(forgetting):
    """A simulation ships for ten days, has no kits for five, and ships again. So does a plan."""
    dates = pd.date_range("2021-03-01", periods=16)
    rates = pd.DataFrame({"North": np.linspace(0.3, 0.05, 16), "South": 0.1}, dates)
    agent, log = ta.SoftmaxAgent(temperature=0.05, **forgetting), ta.PandasResultConsumer()
    supply, world = [300] * 10 + [0] * 5 + [10_000], ta.World(result_delay=0, saturation=0)
    settings = {"kits_per_day": supply, "world": world, "consumers": [log], "replications": 1}
    ta.Simulation(rates, [agent], **settings).run(workers=1)
    rows = log.frame[["date", "county", "kits", "positives"]]
    before, shipped = rows[rows["date"] < dates[-1]], rows["kits"][-2:].tolist()

    def planned(own):
        plan = ta.recommend(own, 10_000, agent=agent, routine=own[:0], shipping=UNGUARDED)
        return plan.table["kits"].tolist()

    assert planned(before) == pytest.approx(shipped, abs=1)
    assert planned(before[before["date"] < dates[10]]) != pytest.approx(shipped, abs=50)


def test_own_kits_and_routine_tests_are_both_used(table, column):
    routine = table({"North": 0.1, "East": 0.1, "South": 0.1}, tests=20)
    own = table({"NORTH": 0.01, "east": 0.2, "Clinic": 0.05}, tests=100)
    plan = ta.recommend(own.rename(columns={"tests": "kits"}), 200, routine=routine)
    rates, kits = column(plan, "rate"), column(plan)
    assert rates["North"] < rates["Clinic"] < rates["East"]
    assert max(kits, key=kits.get) == "East"


def test_a_new_site_and_a_gap_widen_the_interval(steady):
    gappy = steady.astype({"tests": float, "positives": float})
    gap = (gappy["site"] == "East") & (gappy["date"] > "2021-03-07")
    gappy.loc[gap, ["tests", "positives"]] = None
    plan = ta.recommend(gappy, 3000, sites=["West"]).table.set_index("county")
    width = (plan["rate_high"] - plan["rate_low"]) / plan["rate"]
    assert width["North"] < width["East"] < width["West"]
    assert plan.loc["West", "reason"].endswith("It has no results yet.")


def test_no_history_starts_from_the_states_counties(steady, column):
    kits = column(ta.recommend(steady[:0], 900, state="Delaware"))
    assert (max(kits, key=kits.get), sum(kits.values())) == ("New Castle", 900)
    with pytest.raises(ta.InputError, match="--site"):
        ta.recommend(None, 900)


def test_counties_are_chosen_without_history_too(column):
    plan = ta.recommend(None, 100, state="Florida", counties=["Broward", "Lee"])
    assert (list(column(plan)), plan.shared_by) == (["Broward", "Lee"], "by population")


def test_cases_alone_are_labelled_as_modelled(table, column):
    cases = table({"Kent": 0.05, "Sussex": 0.3, "New Castle": 0.01}).drop(columns="tests")
    plan = ta.recommend(cases, 100, state="Delaware", counts="daily")
    assert column(plan)["Sussex"] > 75
    assert "Rates are modelled" in plan.caption
    assert set(plan.to_frame()["data"]) == {"modelled"}
    assert plan.table["recent_tests"].isna().all()


@pytest.mark.parametrize("days_since", [0, 1, 3])
def test_a_day_on_which_no_cases_were_published_is_not_a_day_without_any(table, days_since):
    cases = table({"Kent": 0.05, "Sussex": 0.3, "New Castle": 0.1}, 56).drop(columns="tests")
    usual = ta.recommend(cases, 100, state="Delaware", counts="daily").table["rate"]
    late = (pd.Timestamp(cases["date"].max()) - pd.to_datetime(cases["date"])).dt.days - days_since
    cases["positives"] *= late.map({0: 0, -1: 2}).fillna(1).astype(int)
    plan = ta.recommend(cases, 100, state="Delaware", counts="daily")
    assert plan.table["rate"].tolist() == pytest.approx(usual.tolist(), rel=0.1)


@pytest.mark.parametrize("silence", ["no rows", "zeros"])
def test_a_site_that_falls_silent_for_a_week_keeps_its_rate_and_volume(table, silence):
    rows = table({"Kent": 0.1, "Sussex": 0.1, "New Castle": 0.1}, days=56)
    silent = (rows["site"] == "Kent") & (rows["date"] > "2021-04-18")
    rows.loc[silent, ["tests", "positives"]] = 0
    plan = ta.recommend(rows[~silent] if silence == "no rows" else rows, 3000, state="Delaware")
    assert plan.table["rate"].tolist() == pytest.approx([0.1] * 3, rel=0.03)
    assert plan.table["kits"].tolist() == pytest.approx([1000] * 3, rel=0.15)


@pytest.mark.parametrize("settings", [{}, {"shipping": UNGUARDED}, {"agent": ta.ThompsonAgent()}])
def test_a_site_silent_for_months_gets_no_more_than_its_usual_share(table, column, settings):
    rows = table({"Closed": 0.2, "East": 0.05, "West": 0.04}, days=120).astype({"tests": float})
    rows.loc[(rows["site"] == "Closed") & (rows["date"] > "2021-03-30"), "tests"] = None
    plan = ta.recommend(
        rows.assign(positives=rows["positives"].where(rows["tests"] > 0)), 1000, **settings
    )
    assert column(plan)["Closed"] <= 333
    assert column(plan, "last_result")["Closed"] == pd.Timestamp("2021-03-30")
    assert "Its last result is 90 days old." in column(plan, "reason")["Closed"]
    assert "90 days old" in plan.doubts[0]


def test_incomplete_last_days_are_left_out_and_said(table, column):
    rows = table({"North": 0.05, "South": 0.1, "East": 0.08}, days=56)
    rows.loc[(rows["site"] == "North") & (rows["date"] > "2021-04-19"), "tests"] = 90
    plan = ta.recommend(rows, 1000)
    expected = {"North": 0.05, "South": 0.1, "East": 0.08}
    assert column(plan, "rate") == pytest.approx(expected, rel=0.06)
    assert column(plan)["South"] > 700
    assert "incomplete" in plan.doubts[0]
    assert "North" in plan.doubts[0]


def test_tests_reported_weekly_belong_with_the_weeks_positives(column):
    rows = [
        row
        for day, date in enumerate(pd.date_range("2021-03-01", periods=57))
        for row in [
            (date, "North", 20 * day, 1400 * (day // 7)),
            (date, "South", 10 * day, 200 * day),
        ]
    ]
    headers = ["date", "site", "cumulative_positives", "cumulative_tests"]
    plan = ta.recommend(pd.DataFrame(rows, columns=headers), 1000)
    assert column(plan, "rate") == pytest.approx({"North": 0.1, "South": 0.05}, rel=0.05)
    assert column(plan)["North"] > 700


def test_withheld_small_counts_are_evidence_of_few(table, column):
    rows = table({"North": 0.2, "South": 0.05}, days=14, tests=30).astype({"positives": str})
    rows.loc[(rows["site"] == "North") & ~rows["date"].str.endswith(("01", "08")), "positives"] = (
        "<5"
    )
    plan = ta.recommend(rows, 1000)
    assert 12 / 420 < column(plan, "rate")["North"] < (12 + 4 * 12) / 420
    assert "withheld" in " ".join(plan.doubts).lower()


def test_a_misspelt_site_in_the_log_is_refused(table, steady, column):
    own = table({"Eats": 0.1}, tests=10)
    with pytest.raises(ta.InputError, match="Did you mean 'East'"):
        ta.recommend(own, 100, routine=steady)
    assert "Eats" in column(ta.recommend(own, 100, routine=steady, sites=["Eats"]))


def test_the_log_need_not_share_the_routine_tables_layout_or_extent(table, steady, column):
    own, routine = table({"South": 0.1}, tests=10)[20:], steady.rename(columns={"tests": "n"})
    chosen = {"counties": ["North", "East"], "pending": {"South": 5}, "columns": {"tests": "n"}}
    for end in ("2021-03-10", None):
        plan = ta.recommend(own, 9, routine=routine, end=end, **chosen)
        assert list(column(plan)) == chosen["counties"]
    with pytest.raises(ta.InputError, match="no column 'm'"):
        ta.recommend(own, 9, routine=routine, columns={"tests": "m"})


def test_japans_prefectures_get_rates_near_those_of_the_last_fortnight(real_data):
    """The fortnight's positivity is taken from the file's running totals, with no repair."""
    file = real_data / "other/japan-prefectures.csv"
    rows = pd.read_csv(file)
    totals = rows.groupby("prefectureNameJ")[["testedPositive", "peopleTested"]]
    fortnight = totals.nth(-1).set_index(totals.nth(-1).index.map(rows["prefectureNameJ"]))
    fortnight -= totals.nth(-15).to_numpy()
    seen = fortnight["testedPositive"] / fortnight["peopleTested"]
    plan = ta.recommend(file, 1000).table.set_index("county")
    assert seen.between(plan["rate_low"][seen.index], plan["rate_high"][seen.index]).mean() > 0.85
    assert plan.loc["山口県", "rate_low"] < 0.04 < plan.loc["山口県", "rate_high"]
