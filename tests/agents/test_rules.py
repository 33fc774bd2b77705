import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import testalloc as ta
from testalloc.agents.base import Evidence
from testalloc.agents.proportional_ucb import beta_quantile

TESTS, POSITIVES = [100, 10, 100, 0], [20, 5, 10, 0]


def result(day, kits, positives=0):
    return ta.Result(day, np.array([[kits]]), np.array([[positives]]))


def test_discounting_goes_by_the_calendar():
    evidence = Evidence((1, 1), discount=0.5)
    evidence.add(result(0, 8, 4))
    evidence.add(result(3, 0))
    assert (evidence.tests.item(), evidence.positives.item()) == (1, 0.5)


def test_a_window_drops_old_days():
    evidence = Evidence((1, 1), window=3)
    for day, kits in enumerate([1, 10, 100, 1000]):
        evidence.add(result(day, kits))
    assert evidence.tests.item() == 1110


def test_epsilon_greedy_has_two_kinds_of_leader(ask):
    by_mean = ta.EpsilonGreedyAgent(0.2, prior_tests=0)
    assert ask(by_mean, TESTS, POSITIVES, 100)[0] == pytest.approx([0.05, 0.85, 0.05, 0.05])
    by_count = ta.EpsilonGreedyAgent(0.2, leader="latest")
    assert ask(by_count, TESTS, POSITIVES, 100)[0] == pytest.approx([0.85, 0.05, 0.05, 0.05])


def test_epsilon_has_halved_after_its_half_life(ask):
    agent = ta.DecayingEpsilonAgent(0.8, half_life=2, prior_tests=0)
    assert ask(agent, TESTS, POSITIVES, 100)[0] == pytest.approx([0.1, 0.7, 0.1, 0.1])


def test_softmax_and_its_cooling(ask):
    weights = np.exp(np.array([0.2, 0.5, 0.1, 0]) / 0.2)
    for agent in (
        ta.SoftmaxAgent(0.2, prior_tests=0),
        ta.AnnealingAgent(0.1, prior_tests=0, initial_temperature=0.3, half_life=2),
    ):
        assert ask(agent, TESTS, POSITIVES, 100)[0] == pytest.approx(weights / weights.sum())


def test_proportional_ucb_counts_pending_kits_at_the_mean(ask):
    bounds = ask(ta.ProportionalUCBAgent(), TESTS, POSITIVES, 100, pending=[100, 0, 0, 0])[0]
    assert bounds == pytest.approx([*stats.beta.ppf(0.92, [41, 6, 11], [160, 5, 90]), 1], rel=1e-4)


@given(st.floats(1, 1e6), st.floats(1e-3, 1e7))
def test_the_tabled_quantile_is_accurate(a, b):
    fast = beta_quantile(0.92, np.array([a]), np.array([b]))
    assert fast == pytest.approx(stats.beta.ppf(0.92, a, b), rel=1e-4)


@pytest.mark.parametrize(
    ("agent", "kits"),
    [
        (ta.NaiveAgent(), [40, 40, 40]),
        (ta.PopulationAgent(), [20, 40, 60]),
        (ta.DensityAgent(), [30, 60, 30]),
        (ta.TestVolumeAgent(), [90, 20, 10]),
    ],
)
def test_fixed_shares(table_of, agent, kits):
    counties = [ta.County("A", 100, land_area=1), ta.County("B", 200, land_area=1)]
    counties.append(ta.County("C", 300, land_area=3))
    data = table_of(np.zeros((1, 3)), tests=[9, 2, 1])
    results = ta.Simulation(data, [agent], counties=counties, kits_per_day=120).run()
    assert results.counties["kits"].tolist() == kits


def test_round_robin_carries_on_where_it_stopped(table_of):
    simulation = ta.Simulation(table_of(np.zeros((3, 3))), [ta.RoundRobinAgent()], kits_per_day=2)
    assert simulation.run().case.kits("round-robin").tolist() == [[1, 1, 0], [1, 0, 1], [0, 1, 1]]


def test_public_data_is_the_clairvoyant_once_a_steady_week_is_published(table_of):
    data = table_of(np.tile([0.2, 0.18, 0.1, 0.02], (16, 1)), tests=1e8)
    agents = [ta.PublicDataAgent(), ta.ClairvoyantAgent()]
    case = ta.Simulation(data, agents, kits_per_day=10**8, replications=1).run().case
    assert case.kits("public-data")[-1] == pytest.approx(case.kits("clairvoyant")[-1], rel=0.01)
    assert list(case.sees.values()) == ["public data", "true rates"]


def test_cases_shares_by_routine_tests_and_then_by_published_positives(table_of):
    data = table_of(np.tile([0.3, 0.1, 0.0], (16, 1)), tests=1e6)
    case = ta.Simulation(data, [ta.CasesAgent()], kits_per_day=1200, replications=1).run().case
    assert case.kits("cases")[0].tolist() == [400, 400, 400]
    assert case.kits("cases")[-1] == pytest.approx([900, 300, 0], abs=2)


def test_plug_in_sees_through_its_own_dilution_and_false_positives(table_of):
    """At a saturation of ½ the best has 1 + k/T in the ratio (0.2/0.1)², so 700 and 100 kits."""
    data = table_of(np.tile([0.2, 0.1], (200, 1)), tests=100)
    agent, world = ta.PlugInAgent(optimism=0, discount=1), ta.World(specificity=0.97)
    run = ta.Simulation(data, [agent], kits_per_day=800, world=world, replications=20).run()
    assert run.case.kits("plug-in")[-1] == pytest.approx([700, 100], abs=8)
