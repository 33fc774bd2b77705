import datetime

import numpy as np
import pytest

import testalloc as ta
from testalloc.agents.forecast.features import smooth_map
from testalloc.agents.forecast.filter import Filter, Step
from testalloc.engine.loop import play
from testalloc.model.parts import Briefing
from testalloc.model.today import PublicData


def test_the_filter_is_the_dense_kalman_filter_while_the_shared_part_stands_still():
    rng, counties = np.random.default_rng(0), 5
    kept, steps = np.array([0.9, 0.5]), np.array([0.04, 0.01])
    step = Step(
        np.eye(2)[None],
        np.zeros((1, 2, 2)),
        kept[None],
        (steps[None, :1], np.full((1, 5), steps[1])),
    )
    quick = Filter(np.array([[1.0, -1]]), np.array([[2, 0.5]]), np.array([[0.7, 0.3]]), (1, 5))
    mean = np.r_[1, -1, np.zeros(2 * counties)]
    covariance = np.diag(np.r_[2, 0.5, np.repeat([0.7, 0.3], counties)] ** 2)
    transition = np.diag(np.r_[1, 1, np.repeat(kept, counties)])
    for _ in range(6):
        features, seen = rng.normal(size=(2, counties)), rng.normal(size=counties)
        design = np.hstack([features.T, np.eye(counties), np.eye(counties)])
        foreseen = quick.view_after(features[None], step)
        quick.advance(step)
        mean = transition @ mean
        covariance = transition @ covariance @ transition.T
        covariance += np.diag(np.r_[0, 0, np.repeat(steps, counties)])
        for view in foreseen, quick.view(features[None]):
            shared = np.diag(view.loading[0].T @ quick.covariance[0] @ view.loading[0])
            assert view.mean[0] == pytest.approx(design @ mean, abs=1e-4)
            assert view.own_variance[0] + shared == pytest.approx(
                np.diag(design @ covariance @ design.T), rel=1e-4
            )

        weight = 1 / (view.own_variance + 0.3)
        quick.update(view, weight * (seen - view.mean), weight)
        spread = design @ covariance @ design.T + 0.3 * np.eye(counties)
        gain = covariance @ design.T @ np.linalg.inv(spread)
        mean = mean + gain @ (seen - design @ mean)
        covariance = covariance - gain @ design @ covariance


def test_the_map_makes_neighbours_alike():
    florida = ta.us_counties("Florida")
    terms = dict(zip([c.name for c in florida], smooth_map(florida).T, strict=True))
    assert terms["Broward"] @ terms["Miami-Dade"] > 0 > terms["Broward"] @ terms["Escambia"]
    assert not smooth_map([ta.County(name) for name in "ABCD"]).any()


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


def test_it_has_less_regret_than_softmax_on_a_tuning_region(real_data):
    data = ta.load_data(real_data / "other/new-york-testing.csv", start="2021-06-01")
    agents = [ta.ForecastAgent(), ta.SoftmaxAgent()]
    simulation = ta.Simulation(data, agents, [ta.RegretScore()], kits_per_day=5000, replications=8)
    ours, rival = simulation.run(1).summary["mean"]
    assert ours < 0.7 * rival


def told_of(tests, positives, kits=None, found=None, routine=None):
    """The agent on the morning after these routine counts, and a log of kits, as in a plan."""
    days, sites = np.shape(tests)
    counties = tuple(ta.County(str(n)) for n in range(sites))
    briefing = Briefing(counties, datetime.date(2021, 1, 1), days + 1)
    agent = ta.ForecastAgent().fresh(briefing, np.random.default_rng(0))
    routine, public = np.max(tests, axis=0) * 1.0 if routine is None else routine, None
    for day in range(days + 1):
        agent.begin_day(ta.Today(day, None, None, routine, public, ships=False))
        if day < days:
            public = PublicData((ta.Result(day, tests[None, day], positives[None, day]),), routine)
            if kits is not None:
                agent.consume_result(ta.Result(day, kits[None, day], found[None, day]))
    return agent


def found_by(kits, rates, tests, saturation):
    return rates * tests * ((1 + kits / tests) ** (1 - saturation) - 1)


SIX_RATES = np.array([0.02, 0.04, 0.06, 0.1, 0.15, 0.25])


@pytest.mark.parametrize("saturation", [0.25, 0.5, 0.8])
def test_a_fortnights_log_gives_the_saturation_and_the_expected_positives(saturation):
    learned = []
    for seed in range(6):
        rng, tests = np.random.default_rng(seed), np.full((14, 6), 2000)
        kits = np.tile(rng.choice([500, 1500, 4000], 6), (14, 1))
        found = rng.binomial(kits, found_by(kits, SIX_RATES, 2000, saturation) / kits)
        agent = told_of(tests, rng.binomial(tests, SIX_RATES), kits, found)
        rates = np.exp(agent.predict(20).mean[0])
        expected = found_by(kits[0], rates, 2000, agent.learned_saturation).sum()
        assert expected == pytest.approx(found_by(kits[0], SIX_RATES, 2000, saturation).sum(), 0.1)
        assert abs(agent.learned_saturation - saturation) < 2 * agent.saturation_sd < 0.1
        learned.append(agent.learned_saturation)
    assert np.mean(learned) == pytest.approx(saturation, abs=0.02)


def test_weekday_swings_and_a_weekly_batch_do_not_move_the_forecast():
    weekend = (np.arange(70) % 7 >= 5)[:, None]
    tests = np.where(weekend, 2_000, 20_000) * np.ones(6, int)
    positives = np.round(tests * SIX_RATES * np.where(weekend, 1.6, 1)).astype(int)
    weekly = positives[:7].sum(axis=0) / tests[:7].sum(axis=0)
    for counts in tests, positives:
        counts[:, 2] = np.where(np.arange(70) % 7 == 3, counts[:7, 2].sum(), 0)
    for days in 67, 70:  # after a Thursday and after a Sunday
        forecast = told_of(tests[:days], positives[:days]).predict(days + 6)
        assert np.exp(forecast.mean[0]) == pytest.approx(weekly, rel=0.12)


def test_it_carries_a_shared_rise_forward():
    tests = np.full((42, 6), 20_000)
    rates = SIX_RATES / 10 * np.exp(0.04 * np.arange(49))[:, None]
    forecast = told_of(tests, np.round(tests * rates[:42])).predict(48)
    error = np.log(rates[42:].mean(axis=0)) - forecast.mean[0]
    assert abs(error.mean()) < 0.04 * 7 / 2  # half of what repeating last week would miss


def test_a_silent_site_drifts_back_to_ordinary_and_is_less_certain():
    tests = np.full((240, 6), 500)
    tests[150:, 0] = 0
    agent = told_of(tests, tests * np.array([0.4, 0.05, 0.05, 0.05, 0.05, 0.05]))
    forecast = agent.predict(246)
    assert np.exp(forecast.mean[0, 0]) < 0.09
    assert forecast.relative_variance[0, 0] > 2 * forecast.relative_variance[0, 1]
    assert np.array_equal(agent.predict(246).mean, forecast.mean)


@pytest.mark.parametrize("public_data", [False, True])
def test_weights_steer_it_to_the_clairvoyants_shares(table_of, public_data):
    data = table_of(np.full((60, 2), 0.1), tests=2000)
    weights = dict(zip([county.name for county in data.counties], [1.0, 1.3], strict=True))
    agents = [ta.ForecastAgent(public_data=public_data), ta.ClairvoyantAgent()]
    world = ta.World(saturation=0.3)
    case = (
        ta.Simulation(
            data, agents, weights=weights, world=world, kits_per_day=8000, replications=30
        )
        .run(1)
        .case
    )
    best = case.kits("clairvoyant")[-1]
    assert case.kits("forecast")[-20:].mean(axis=0) == pytest.approx(
        best, abs=700
    )  # against 4,000 each unweighted


@pytest.mark.parametrize("saturation", [0.25, 0.8])
@pytest.mark.parametrize("every", [1, 7], ids=["on Mondays", "from stock"])
def test_a_weekly_supply_keeps_most_of_the_clairvoyants_gain(synthetic, every, saturation):
    days = ta.Simulation(synthetic).setup().briefing.days
    agents = [ta.ForecastAgent(), ta.PopulationAgent(), ta.ClairvoyantAgent()]
    ours, usual, best = ta.Simulation(
        synthetic, agents, kits_per_day=[20_000 * (day % 7 == 0) for day in range(days)],
        shipping=ta.Shipping(every=every), world=ta.World(saturation=saturation), replications=8,
    ).run(1).summary["mean"]  # fmt: skip
    assert ours - usual > 0.55 * (best - usual)


def test_pending_kits_take_the_place_of_exploring(ask):
    kits = ask(ta.ForecastAgent(), [20, 20], [2, 2], 100, pending=[500, 0])[0]
    assert kits[0] < 0.5 * kits[1]
