"""Ranges over uncertain assumptions, against closed forms and a brute-force sweep."""

from dataclasses import replace

import numpy as np
import pytest

import testalloc as ta
from testalloc.model.uncertainty import Draws
from testalloc.results.tables import estimate

RANGE = {"saturation": (0.25, 0.8)}


@pytest.fixture(scope="module")
def simulation(table_of):
    data = table_of(np.tile([0.3, 0.1, 0.1], (30, 1)), tests=1000)
    agents = [ta.NaiveAgent(), ta.EpsilonGreedyAgent(0), ta.ClairvoyantAgent()]
    scores = [ta.PositivesScore(), ta.RegretScore()]
    return ta.Simulation(data, agents, scores, kits_per_day=30_000, uncertainty=RANGE)


@pytest.fixture(scope="module")
def results(simulation):
    return simulation.run(workers=1)


def test_the_range_is_that_of_the_formula(results):
    naive = results.robustness.iloc[0]
    found = [30 * 0.5 * 1000 * (11 ** (1 - n) - 1) for n in (0.7725, 0.525, 0.2775)]
    assert [naive.low, naive["median"], naive.high] == pytest.approx(found, rel=0.01)
    assert naive.matters_most == "saturation"


def test_ranges_and_chances_agree_with_a_brute_force_sweep(simulation):
    grid = 0.25 + 0.55 * (np.arange(20) + 0.5) / 20
    swept = replace(simulation, replications=1000).sweep(saturation=grid).run(workers=1).summary
    found = swept.query("score == 'positives'").pivot(
        index="saturation", columns="agent", values="mean"
    )
    results = replace(simulation, replications=4000).run(workers=1)
    greedy = (
        results.robustness.query("score == 'positives'").set_index("agent").loc["epsilon-greedy"]
    )
    gain = found["epsilon-greedy"] / found["naive"] - 1
    assert 0.1 < (gain > 0).mean() < 0.9
    assert greedy.chance_best == pytest.approx((gain > 0).mean(), abs=0.1)
    ends = np.quantile(gain, [0.05, 0.95], method="hazen")
    # Greedy sticks with a wrong county by luck, so it takes many replications to fix its range.
    assert [greedy.gain_low, greedy.gain_high] == pytest.approx(ends, abs=0.03)
    steady = results.robustness.iloc[2]
    ends = np.quantile(found["clairvoyant"] / found["naive"] - 1, [0.05, 0.95], method="hazen")
    assert [steady.gain_low, steady.gain_high] == pytest.approx(ends, abs=0.01)
    assert results.robustness.groupby("score")["chance_best"].sum().tolist() == pytest.approx(
        [1, 1]
    )


def test_the_clairvoyant_knows_the_draw_and_no_other_agent_does(simulation, results):
    assert np.abs(results.case.values("regret")[2]).max() < 1e-6

    class Curious(ta.NaiveAgent):
        def start(self):
            known = self.briefing
            assert (known.sensitivity, known.result_delay, known.uptake) == (1, 2, 1)

    ranges = {"sensitivity": (0.5, 1), "result_delay": (2, 6), "uptake": (0.2, 1)}
    replace(simulation, agents=[Curious()], uncertainty=ranges, replications=12).run(workers=1)


def test_the_interval_covers_simulation_error_alone(results):
    naive = results.summary.iloc[0]
    # Positives are nearly Poisson, so one replication's luck is the root of their number.
    assert naive.ci_high - naive["mean"] == pytest.approx(2 * np.sqrt(naive["mean"] / 200), rel=0.2)


def test_the_assumption_that_matters_most_is_found(simulation):
    ranges = {"saturation": (0.49, 0.51), "sensitivity": (0.4, 1), "result_delay": (0, 3)}
    results = replace(simulation, uncertainty=ranges).run(workers=1)
    shares = results.influence.query("agent == 'naive' and score == 'positives'")
    assert shares.set_index("assumption")["share"]["sensitivity"] > 0.95
    assert set(results.by_draw["result_delay"]) == {0, 1, 2, 3}


EVERYTHING = {
    "result_delay": (0, 2),
    "saturation": (0, 0.9),
    "sensitivity": (0.6, 1),
    "specificity": (0.97, 1),
    "public_data_lag": (7, 8),
    "routine_tests_per_head": (0.001, 0.01),
    "uptake": (0.5, 1),
    "reported": (0.5, 1),
    "capacity": (20, 200),
    "shelf_life": (5, 6),
    "isolation": (0.2, 0.8),
    "ascertainment": (0.1, 0.5),
    "relaxation": (0, 0.5),
}


@pytest.mark.parametrize("workers", [1, 2])
def test_every_number_can_be_uncertain_on_any_number_of_workers(workers, tmp_path):
    data = ta.load_data(counties=["Broward", "Monroe"], end="2020-06-25")
    simulation = ta.Simulation(
        ta.FeedbackTestKitEvaluator(data),
        [ta.PopulationAgent(), ta.ForecastAgent(public_data=True), ta.ClairvoyantAgent()],
        [
            ta.InfectionsAvertedScore(),
            ta.RegretScore(),
            ta.DetectionDelayScore(),
            ta.EstimationErrorScore(),
        ],
        shipping=ta.Shipping(every=7),
        uncertainty=EVERYTHING,
        replications=12,
    )
    results = simulation.run(workers)
    ta.save_results(results, tmp_path)
    assert ta.load_results(tmp_path).robustness.equals(simulation.run(1).robustness)
    assert (results.robustness.query("score == 'true-positives'").eval("high > low")).all()
    assert (tmp_path / "robustness.csv").read_text().startswith("agent,score,low,high,chance_best")


def test_uncertain_routine_tests_change_only_those_that_are_modelled(table_of):
    ranges = {"routine_tests_per_head": (0.001, 0.01)}
    modelled, counted = (
        ta.Simulation(table_of(np.full((50, 1), 0.5), tests), [ta.NaiveAgent()], uncertainty=ranges)
        .run(workers=1)
        .robustness.iloc[0]
        for tests in (None, 500)
    )
    found = [25 * tests * (np.sqrt(1 + 1000 / tests) - 1) for tests in (145, 955)]
    assert [modelled.low, modelled.high] == pytest.approx(found, rel=0.02)
    assert counted.high / counted.low < 1.03


@pytest.mark.parametrize(
    ("ranges", "message"),
    [
        ({"saturaton": (0, 0.5)}, "Did you mean 'saturation'"),
        ({"saturation": (0.8, 0.2)}, "lowest and then the highest"),
        ({"saturation": 0.5}, "two numbers"),
        ({"saturation": (0.5, 1)}, "below 1"),
        ({"result_delay": (0.5, 2)}, "whole number"),
        ({"isolation": (0, 1)}, "isolation"),
    ],
)
def test_a_bad_range_is_refused(simulation, ranges, message):
    with pytest.raises(ta.InputError, match=message):
        replace(simulation, uncertainty=ranges)


def test_a_drawn_delay_costs_isolation_what_a_stated_one_does():
    epidemic = ta.FeedbackTestKitEvaluator(ta.load_data(end="2020-06-30", counties=["Broward"]))
    stated = ta.Simulation(epidemic, [ta.NaiveAgent()], [ta.InfectionsAvertedScore()])
    drawn = replace(stated, uncertainty={"result_delay": (0, 9)}, replications=80).run(1).by_draw
    for delay in (0, 9):
        fixed = replace(stated, world=ta.World(result_delay=delay), replications=8).run(1)
        averted = drawn.value[drawn.result_delay == delay].mean()
        assert averted == pytest.approx(fixed.summary["mean"].item(), rel=0.1)


def test_a_range_of_capacity_draws_whole_kits_up_to_its_top(simulation):
    draws = replace(simulation, uncertainty={"capacity": (1, 4)}).setup().draws
    assert np.bincount(draws.values["capacity"].astype(int)).tolist() == [0, 12, 13, 12, 13]


def test_agents_are_told_a_value_inside_each_range(simulation):
    ranges = {"capacity": (10, 100), "uptake": (0.5, 0.7), "result_delay": (0, 9)}
    told = replace(simulation, uncertainty=ranges).setup().briefing
    assert (told.capacity.tolist(), told.uptake, told.result_delay) == ([55] * 3, 0.6, 2)


@pytest.mark.parametrize("replications", [8, 10, 11, 13, 15])
def test_intervals_from_few_replications_cover_luck_and_little_more(replications):
    draws, trials = Draws.spread(RANGE, replications, 0), 4000
    effect = 100 * draws.values["saturation"][draws.of_replication]
    luck = np.random.default_rng(0).normal(size=(trials, replications))
    found = estimate(effect + luck, draws)
    covered = (found["ci_low"] < effect.mean()) & (effect.mean() < found["ci_high"])
    assert covered.mean() == pytest.approx(0.95, abs=0.015)
    assert np.mean(found["ci_high"] - found["mean"]) < 2.6 / np.sqrt(replications)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"uncertainty.isolation": [0.2, 0.6]}, "feedback, which is off"),
        ({"uncertainty.capacity": [1, 9], "stock.capacity": {"Bay": 3}}, "capacities by county"),
        ({"uncertainty": 3, "world.result_delay": [0, 1]}, "must be a table"),
    ],
)
def test_a_range_that_cannot_apply_is_refused_with_the_reason(changes, message):
    with pytest.raises(ta.InputError, match=message):
        ta.Scenario("demo", changes)
