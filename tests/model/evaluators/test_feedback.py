import numpy as np
import pandas as pd
import pytest

import testalloc as ta


def averted(data, kits=2000, world=None, **feedback):
    evaluator = ta.FeedbackTestKitEvaluator(data, ta.Feedback(**feedback))
    scores = [ta.InfectionsAvertedScore(), ta.PositivesScore()]
    simulation = ta.Simulation(
        evaluator, [ta.PopulationAgent()], scores, kits_per_day=kits, world=world, replications=4
    )
    return simulation.run(workers=1).summary.set_index("score")


def test_with_no_kits_it_returns_the_data_exactly(synthetic, outcomes):
    def rates(evaluator):
        simulation = ta.Simulation(evaluator, kits_per_day=0, start="2020-07-01", replications=1)
        return np.array([day.rates.ravel() for day in outcomes(simulation)])

    assert np.array_equal(rates(ta.FeedbackTestKitEvaluator(synthetic)), rates(synthetic))
    assert averted(synthetic, kits=0)["mean"].tolist() == [0, 0]


def steady(days, cases=1e4, people=10**12):
    dates = pd.date_range("2020-01-01", periods=100 + days)
    counts = np.full((len(dates), 1), cases)
    county = ta.County("A", people)
    return ta.Panel((county,), dates, counts, counts * 10, "Synthetic", lead_in=100)


def for_each_positive(scores):
    return scores["mean"]["infections-averted"] / scores["mean"]["positives"]


@pytest.mark.parametrize("generation_days", [3, 8])
def test_a_steady_epidemic_gives_the_geometric_series(generation_days):
    """A found case has 55% to transmit, and 36% after two days. A quarter are found anyway."""
    supply = [5000] * 10 + [0] * 400
    scores = averted(
        steady(410), supply, isolation=0.4, relaxation=0.25, generation_days=generation_days
    )
    assert for_each_positive(scores) == pytest.approx(0.4 * 0.361 * 0.75 / 0.25, rel=0.002)


def test_in_a_flat_epidemic_it_averts_about_what_covasim_does():
    """Covasim 3.1.9 averts 0.63 to 0.71 a positive in 90 days of extra tests for 50,000 people."""
    town = steady(90, cases=15.0, people=50_000)
    each = for_each_positive(averted(town, 100, ta.World(saturation=0), relaxation=0))
    assert 0.71 / 1.5 < each < 0.63 * 1.5


def test_it_follows_the_plain_renewal_equation(outcomes):
    """The same model written on levels, and with the whole history of infections."""
    panel = ta.load_data(counties=["Leon"], end="2020-09-30")
    assumed = ta.Feedback(isolation=0.9, ascertainment=0.3, relaxation=0.1, generation_days=6)
    world, people = ta.World(result_delay=0), panel.counties[0].population
    simulation = ta.Simulation(
        ta.FeedbackTestKitEvaluator(panel, assumed), [ta.NaiveAgent()], world=world, replications=1
    )
    days = outcomes(simulation)
    data = pd.Series(panel.positives[:, 0]).rolling(7, min_periods=1).mean().to_numpy() / 0.3

    def weighted(past):
        return np.dot(past[::-1], (5 / 6) ** np.arange(len(past))) / 6

    infections, spreading = [], []
    for day, outcome in enumerate(days):
        usual, ours = weighted(data[:day]), weighted(spreading)
        if day:
            rate = panel.rates().iloc[day, 0] * weighted(infections) / usual
            assert outcome.rates.item() == pytest.approx(rate)
        local = min(data[day], 3 * usual)
        susceptible = (people - sum(infections)) / (people - data[:day].sum())
        infections.append(data[day] - local + local * susceptible * ours / max(usual, 1e-9))
        isolated = 0.9 * 0.55 * 0.7 * min(outcome.result.positives.item(), infections[-1])
        spreading.append(infections[-1] + 0.1 * (data[day] - infections[-1]) - isolated)
    assert days[-1].run.evaluator.averted[0].item() == pytest.approx(data.sum() - sum(infections))
    assert sum(infections) < 0.9 * data.sum()


def test_isolation_lowers_later_rates_and_delay_weakens_it(synthetic):
    none, usual = averted(synthetic, isolation=0), averted(synthetic)
    late = averted(synthetic, world=ta.World(result_delay=8))
    assert none["mean"]["infections-averted"] == 0
    assert usual["mean"]["positives"] < none["mean"]["positives"]
    assert 0 < late["mean"]["infections-averted"] < usual["mean"]["infections-averted"] / 2


@pytest.mark.parametrize(
    "other",
    [
        {},
        {"relaxation": 0},
        {"relaxation": 0.25},
        {"relaxation": 0, "isolation": 0.7, "generation_days": 6.5},
        {"relaxation": 0.25, "isolation": 0.3, "ascertainment": 0.35},
    ],
    ids=str,
)
def test_the_range_covers_runs_under_other_assumptions(other):
    data = ta.load_data(end="2020-10-31", counties=["Leon", "Bay", "Duval"])
    row = averted(data, 200).loc["infections-averted"]
    found = averted(data, 200, **other)["mean"]["infections-averted"]
    assert row["range_low"] < found < row["range_high"]


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("isolation", (0.2, 0.9)),
        ("ascertainment", (0.1, 0.6)),
        ("relaxation", (0.0, 0.3)),
        ("generation_days", (4.0, 9.0)),
    ],
)
def test_each_replication_follows_its_own_draw(key, values):
    panel = ta.load_data(start="2020-07-01", end="2020-08-31", counties=["Leon", "Bay"])
    briefing = ta.Simulation(panel, replications=2).setup().briefing

    def after_a_month(evaluator):
        evaluator = evaluator.fresh(briefing, np.random.default_rng(0))
        for day in range(30):
            evaluator.isolate(day, np.full(briefing.shape, 5))
        return np.hstack([evaluator.averted[0], evaluator.positive_rates(30)])

    drawn = after_a_month(ta.FeedbackTestKitEvaluator(panel).under({key: np.c_[list(values)]}))
    for row, value in enumerate(values):
        fixed = after_a_month(ta.FeedbackTestKitEvaluator(panel, ta.Feedback(**{key: value})))
        assert np.array_equal(drawn[row], fixed[row])
    assert not np.allclose(*drawn)


def test_published_counts_and_days_ahead_fall_with_the_rates():
    panel = steady(60, cases=100.0)
    briefing = ta.Simulation(panel, replications=1).setup().briefing
    evaluator = ta.FeedbackTestKitEvaluator(panel).fresh(briefing, np.random.default_rng(0))
    for day in range(30):
        evaluator.isolate(day, np.array([[100]]))
    tests, positives = evaluator.routine_counts(30)
    assert tests == 1000 and positives < 95
    assert positives / tests == pytest.approx(evaluator.positive_rates(30))
    assert evaluator.positive_rates(37) == pytest.approx(evaluator.positive_rates(30))


def test_a_wrapped_evaluators_series_are_read_by_name(outcomes):
    class Named(ta.TestKitEvaluator):
        counties = (ta.County("North", 50_000), ta.County("South", 900_000))

        def __init__(self, order):
            self.order = order

        def positive_rates(self, day):
            return pd.Series({"North": 0.3, "South": 0.01})[self.order]

        def routine_tests(self, day):
            return pd.Series({"North": 100.0, "South": 2000.0})[self.order]

        def reported_positives(self, day):
            return pd.Series({"North": 30.0, "South": 20.0})[self.order]

    def rates(order):
        simulation = ta.Simulation(ta.FeedbackTestKitEvaluator(Named(order)), replications=1)
        return np.array([day.rates.ravel() for day in outcomes(simulation)])

    reversed_order = rates(["South", "North"])
    assert reversed_order[0].tolist() == [0.3, 0.01]
    assert np.array_equal(reversed_order, rates(["North", "South"]))


def test_it_cannot_avert_more_infections_than_there_were(synthetic):
    cases = ta.load_data().positives.sum()
    most = averted(synthetic, kits=10**8, isolation=1, relaxation=0, world=ta.World(0, 0))
    assert cases < most["mean"]["infections-averted"] < cases / 0.25


def test_it_needs_cases():
    with pytest.raises(ta.InputError, match="daily cases"):
        averted(ta.RandomTestKitEvaluator())


def test_on_florida_it_averts_a_believable_share(real_data):
    panel = ta.load_data(real_data / "fdoh/archive.tar.gz", start="2020-06-01", end="2021-05-31")
    row = averted(ta.PandasTestKitEvaluator(panel), kits=5000).loc["infections-averted"]
    assert 0.001 < row["mean"] / (panel.positives.sum() / 0.25) < 0.05
