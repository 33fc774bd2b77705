"""reference.csv holds expected regret from a simulation that shares no code with testalloc."""

import math
import runpy
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from testalloc import (
    Agent,
    InputError,
    RandomTestKitEvaluator,
    RegretScore,
    Simulation,
    ThompsonAgent,
    plot_bandit_epsilon,
    plot_bandit_regret,
    plot_bandit_reward,
    run_bandit,
    textbook_agent,
)
from testalloc.bandit.arms import MOST_PULLS, bernoulli_setup, lai_robbins, read_means
from testalloc.bandit.curves import recorded_points

BENCHMARK = Path(__file__).parents[2] / "benchmarks/textbook.py"


class FirstArm(Agent):
    def distribute_test_kits(self, today):
        return np.arange(len(self.briefing.counties)) == 0


@pytest.mark.parametrize(("arms", "pulls", "values"), [(5, 10_000, 10), (25, 1000, 5)])
def test_regret_matches_the_reference(monkeypatch, arms, pulls, values):
    monkeypatch.syspath_prepend(BENCHMARK.parent)
    benchmark = runpy.run_path(str(BENCHMARK))
    regret = run_bandit(str(arms), pulls=pulls, trials=150, workers=1).regret
    table = benchmark["compare"](regret, arms, 150)
    assert len(table) == values
    assert (table["z"].abs() < benchmark["WIDEST_Z"]).all(), table


def test_round_robin_is_exact():
    results = run_bandit([0.2, 0.7, 0.5], "rr", pulls=250, trials=260, workers=1)
    assert results.regret["pulls"].tolist() == [10, 100, 250]
    assert results.regret["mean"].tolist() == pytest.approx([2.6, 23.6, 58.6])
    assert (results.regret["sd"] == 0).all()
    assert results.curves["reward"][:4].tolist() == pytest.approx([0.2, 0.7, 0.5, 0.2])


def test_blocks_pool_to_the_regret_of_an_ordinary_simulation():
    means, agent = [0.3, 0.6, 0.5], ThompsonAgent(discount=1)
    last = run_bandit(means, agent, pulls=40, trials=300, seed=4, workers=1).regret.iloc[-1]
    settings = {"start": "2020-01-01", "end": "2020-02-09", "replications": 300, "seed": 4}
    simulation = Simulation(
        RandomTestKitEvaluator(means), [agent], [RegretScore()], kits_per_day=1, **settings
    )
    summary = simulation.run(workers=1).summary.iloc[0]
    assert (last["mean"], last["sd"]) == pytest.approx((summary["mean"], summary["sd"]))


def test_results_depend_on_the_seed_and_not_on_workers_or_rivals():
    def thompson(algorithms, **settings):
        curves = run_bandit("5", algorithms, pulls=60, trials=260, **settings).curves
        return curves[curves["agent"] == "thompson"].reset_index(drop=True)

    alone = thompson(["thompson"], workers=1)
    pd.testing.assert_frame_equal(alone, thompson(["UCB", "Thompson-Sampling"], workers=2))
    assert not alone.equals(thompson(["thompson"], workers=1, seed=1))


def test_sure_arms_make_realised_regret_the_expected():
    curves = run_bandit([0, 1], "UCB", pulls=50, trials=3).curves
    assert curves["realised"].tolist() == pytest.approx(curves["mean"].tolist())
    assert curves["mean"].iloc[-1] >= 1


def test_the_sweep_stops_early_and_agrees_with_the_main_table():
    settings = {"pulls": 200, "trials": 20, "sweep": [1, 0.1], "sweep_pulls": 100, "workers": 1}
    results = run_bandit("5", "epsilon-greedy", epsilon=0.1, **settings)
    points = results.epsilon[["epsilon", "pulls"]].to_numpy().tolist()
    assert points == [[0.1, 10], [0.1, 100], [1, 10], [1, 100]]
    assert results.epsilon["mean"][:2].tolist() == results.regret["mean"][:2].tolist()


def test_the_longest_run_needs_few_points_and_no_memory_for_its_supply():
    tracemalloc.start()
    points = recorded_points(MOST_PULLS)
    setup = bernoulli_setup(read_means("5"), MOST_PULLS, 1, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(points) < 400 and {10**power for power in range(8)} <= set(points)
    assert len(setup.supply) == MOST_PULLS > peak


def test_lai_robbins():
    divergence = 0.1 * math.log(0.1 / 0.5) + 0.9 * math.log(0.9 / 0.5)
    assert lai_robbins(np.array([0.1, 0.5, 0.5])) == pytest.approx(0.4 / divergence)
    assert lai_robbins(np.array([0.0, 0.5])) == pytest.approx(0.5 / math.log(2))
    assert lai_robbins(np.array([0.3, 1.0])) == lai_robbins(np.array([0.3])) == 0


def test_textbook_agents_neither_forget_nor_shrink_unless_told():
    greedy = textbook_agent("epsilon-greedy")
    assert (greedy.epsilon, greedy.discount, greedy.prior_tests) == (0.2, 1, 0)
    assert (textbook_agent("eva").discount, textbook_agent("eva").window) == (1, None)
    assert textbook_agent("thompson(window=5)", epsilon=0.1).window == 5
    assert textbook_agent("epsilon-greedy(epsilon=0.5)", epsilon=0.1).epsilon == 0.5


def test_a_users_agent_and_the_clairvoyant_play():
    regret = run_bandit("5", [FirstArm(), "clairvoyant"], pulls=10, trials=2, workers=1).regret
    assert dict(zip(regret["agent"], regret["mean"], strict=True)) == pytest.approx(
        {"FirstArm": 4, "clairvoyant": 0}
    )


@pytest.mark.parametrize(("means", "pulls"), [([0.5], 1), ([0, 1], 3), ([0.2, 0.8], 120)])
def test_figures_name_every_line_and_say_that_the_arms_are_synthetic(means, pulls):
    results = run_bandit(means, ["rr", "thompson"], pulls=pulls, trials=1, sweep=[0, 1], workers=1)
    for plot in (plot_bandit_regret, plot_bandit_reward):
        ax = plot(results)
        assert ax.get_legend_handles_labels()[1][:2] == ["round-robin", "thompson"]
        assert "Synthetic" in ax.figure.get_supxlabel()
    assert plot_bandit_epsilon(results).lines[0].get_xdata().tolist() == [0, 1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"means": [0.1, 1.5]}, r"^The mean of arm 1 .* not 1.5"),
        ({"means": [0.1, math.nan]}, "not nan"),
        ({"means": ["a"]}, "means: could not convert"),
        ({"means": []}, "number of arms"),
        ({"means": [[0.1], [0.2]]}, "one number for each arm"),
        ({"means": [0.5] * 1001}, "1 to 1,000"),
        ({"pulls": 0}, "number of pulls"),
        ({"pulls": 10**12}, "10,000,000"),
        ({"trials": 2.5}, "whole number"),
        ({"pulls": 10**7, "trials": 10**5}, "the limit is"),
        ({"seed": -1}, "seed"),
        ({"epsilon": 2}, "epsilon must be from 0 to 1"),
        ({"algorithms": []}, "at least one"),
        ({"algorithms": ["rr", "round-robin"]}, "named twice"),
        ({"algorithms": ["Thomson"]}, "Did you mean 'thompson'"),
        ({"algorithms": ["population"]}, "arms have none"),
        ({"algorithms": ["softmax(hot)"]}, "Cannot read the settings"),
        ({"algorithms": ["softmax(temprature=1)"]}, "Did you mean 'temperature'"),
        ({"algorithms": [ThompsonAgent]}, "neither a name nor an Agent"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        run_bandit(**settings)
