import numpy as np
import pytest
from scipy.linalg import block_diag

import testalloc as ta
from testalloc.agents.forecast.features import smooth_map
from testalloc.agents.forecast.filter import Dynamics, Filter
from testalloc.engine.loop import play


def test_the_filter_is_the_dense_kalman_filter_while_the_shared_part_stands_still():
    rng, counties = np.random.default_rng(0), 5
    shared = Dynamics(np.array([1.0, -1]), np.array([2.0, 0.5]), np.eye(2), np.zeros(2))
    move, step, own = np.array([[0.9, 1], [0, 0.5]]), np.array([0.2, 0.1]), np.array([1.0, 0])
    quick = Filter(shared, Dynamics(np.zeros(2), np.array([0.7, 0.3]), move, step), (1, counties))
    mean = np.r_[shared.mean, np.zeros(2 * counties)]
    covariance = np.diag(np.r_[shared.spread, np.repeat([0.7, 0.3], counties)] ** 2)
    transition = block_diag(np.eye(2), np.kron(move, np.eye(counties)))
    for _ in range(6):
        features, seen = rng.normal(size=(2, counties)), rng.normal(size=counties)
        design = np.hstack([features.T, np.kron(own, np.eye(counties))])
        view = quick.view(features, own)
        assert view.mean[0] == pytest.approx(design @ mean)
        variance = view.own_variance + quick.shared_variance(view)
        assert variance[0] == pytest.approx(np.diag(design @ covariance @ design.T))

        weight = 1 / (view.own_variance + 0.3)
        quick.update(view, weight * (seen - view.mean), weight)
        quick.advance(np.ones((1, counties)))
        spread = design @ covariance @ design.T + 0.3 * np.eye(counties)
        gain = covariance @ design.T @ np.linalg.inv(spread)
        mean = transition @ (mean + gain @ (seen - design @ mean))
        covariance = transition @ (covariance - gain @ design @ covariance) @ transition.T
        covariance += np.diag(np.r_[0, 0, np.repeat(step, counties)] ** 2)


def test_the_map_makes_neighbours_alike():
    florida = ta.us_counties("Florida")
    terms = dict(zip([c.name for c in florida], smooth_map(florida, 1.0).T, strict=True))
    assert terms["Broward"] @ terms["Miami-Dade"] > 0 > terms["Broward"] @ terms["Escambia"]
    assert not smooth_map([ta.County(name) for name in "ABCD"], 1.0).any()


@pytest.mark.parametrize("saturation", [0, 0.5, 0.8])
def test_it_beats_the_published_rules_whatever_the_saturation(synthetic, saturation):
    agents = [ta.ForecastAgent(), ta.SoftmaxAgent(), ta.ThompsonAgent(), ta.PopulationAgent()]
    world = ta.World(saturation=saturation)
    simulation = ta.Simulation(synthetic, agents, [ta.RegretScore()], world=world, replications=12)
    ours, *rivals = simulation.run(1).summary["mean"]
    assert ours < 0.8 * min(rivals)


@pytest.mark.parametrize("saturation", [0.1, 0.8])
def test_it_learns_the_saturation(table_of, saturation):
    data = table_of(np.tile(np.linspace(0.1, 0.2, 8), (120, 1)), tests=200)
    supply, world = [300, 6000] * 60, ta.World(saturation=saturation)
    setup = ta.Simulation(data, kits_per_day=supply, world=world, replications=5).setup()
    run, agent = setup.begin(ta.ForecastAgent(), setup.briefing)
    list(play(run, agent))
    assert agent.learned_saturation == pytest.approx(saturation, abs=0.06)


def test_surveillance_trades_positives_for_knowledge(synthetic):
    agents = [ta.ForecastAgent(surveillance=share) for share in (0, 0.5, 1)]
    scores = [ta.PositivesScore(), ta.EstimationErrorScore(), ta.DetectionDelayScore()]
    case = ta.Simulation(synthetic, agents, scores, replications=6).run(1).case
    for score in case.scores:
        assert (np.diff(case.values(score).mean(axis=1)) < 0).all()


def test_it_plays_on_every_us_county():
    counties = [county for county in ta.us_counties() if county.population]
    rates = [0.3 if county.state == "Ohio" else 0.02 for county in counties]
    simulation = ta.Simulation(
        ta.RandomTestKitEvaluator(rates), [ta.ForecastAgent()], counties=counties,
        start="2021-01-01", end="2021-01-20", kits_per_day=20_000, replications=1, world=ta.World(),
    )  # fmt: skip
    last_day = simulation.run().case.kits("forecast")[-1]
    assert last_day[np.equal(rates, 0.3)].sum() > 15_000


def test_it_has_less_regret_than_softmax_on_florida(real_data):
    data = ta.load_data(real_data / "fdoh/archive.tar.gz", start="2020-06-01", end="2021-05-31")
    agents = [ta.ForecastAgent(), ta.SoftmaxAgent()]
    simulation = ta.Simulation(data, agents, [ta.RegretScore()], kits_per_day=5000, replications=8)
    ours, rival = simulation.run(1).summary["mean"]
    assert ours < 0.5 * rival
