"""The 2020 study. Each reference is the mean and sd of 20,000 runs of an independent simulation."""

import numpy as np
import pytest

import testalloc as ta

EPSILONS = (1, 0.5, 0.2, 0.1, 0)
NAIVE = {"running-total": (61_872.7, 2850), "linear": (49_967.1, 222)}
GREEDY = {
    ("running-total", "first"): [(63368, 4036), (66483, 4634), (68294, 4357), (70637, 2907)],
    ("running-total", "random"): [(62862, 3924), (63918, 4587), (64199, 4966), (64460, 5430)],
    ("linear", "first"): [(50150, 465), (50655, 631), (50967, 588), (51374, 245)],
    ("linear", "random"): [(49994, 401), (50072, 494), (50104, 546), (50142, 617)],
}
RUNS = 10_000


@pytest.fixture
def nyt(real_data):
    return str(real_data / "nyt/us-counties-2020-04-17.csv")


@pytest.mark.parametrize("ties", ["first", "random"])
def test_the_simulated_columns_match(nyt, ties):
    greedy = {"name": "epsilon-greedy", "epsilon": list(EPSILONS), "leader": "latest", "ties": ties}
    changes = {"data.source": nyt, "replications": RUNS, "agents": [{"name": "naive"}, greedy]}
    case = ta.Scenario("study", changes).run(1).case
    for score, naive in NAIVE.items():
        mean, sd = np.transpose([naive, naive, *GREEDY[score, ties]])
        values = case.values(score)
        assert (
            np.abs(values.mean(axis=1) - mean) < 3.5 * sd * np.sqrt(1 / RUNS + 1 / 20_000)
        ).all()
        assert values.std(axis=1) == pytest.approx(sd, rel=0.04)


def test_the_exact_means_match(nyt):
    rates = ta.Scenario("study", {"data.source": nyt, "replications": 1}).run().case.rates
    daily = 100 * rates.sum(axis=1)
    assert 10 * daily.cumsum().sum() == pytest.approx(61_872.7, abs=0.05)
    assert 88 * 500 + 9 * daily.sum() == pytest.approx(49_967.1, abs=0.05)
    assert 88 * 500 + 9 * 500 * rates.max(axis=1).sum() == pytest.approx(51_652.6, abs=0.05)


def test_the_command_prints_the_published_means(cli, nyt):
    printed = cli("run", "study", "--data", nyt, "--no-figures").stdout
    for published in ("60,820", "59,368", "65,862", "69,072", "68,288", "69,120"):
        assert published in printed


def test_other_counties_and_dates_take_totals_from_a_reply(cli, nyt, real_data):
    totals = real_data / "fdoh/20200422.json"
    flags = ["--county", "Orange", "--county", "Duval", "--start", "2020-03-15", "--no-figures"]
    done = cli("run", "study", "--data", nyt, "--test-totals", totals, *flags)
    assert "2 counties, 2020-03-15 to 2020-04-17" in done.stdout
    assert "published" not in done.stdout


def test_the_studys_rule_on_made_up_rates(table_of):
    """With nothing found on the first day, ties to the first county keep every kit there."""
    data = table_of(np.tile([0.0, 0.5], (10, 1)))
    agents = [ta.EpsilonGreedyAgent(0, "latest", ties) for ties in ("first", "random")]
    world = ta.World(result_delay=0, saturation=0)
    first, fair = ta.Simulation(data, agents, kits_per_day=100, world=world).run().summary["mean"]
    assert first == 0
    assert fair == pytest.approx(50 * (10 - 1), rel=0.04)
