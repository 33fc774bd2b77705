import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env

from testalloc import (
    County,
    EquityScore,
    InputError,
    NaiveAgent,
    PositivesScore,
    RandomTestKitEvaluator,
    Shipping,
    Simulation,
    World,
)
from testalloc.gym import ID, AllocationEnv

pytestmark = pytest.mark.filterwarnings("error")


def sure(rates=(0, 1), **settings):
    """Four days on which every result is known in advance, and reported two days late."""
    usual = {"end": "2020-01-04", "kits_per_day": 10, "world": World(2, 0, public_data_lag=1)}
    return Simulation(RandomTestKitEvaluator(list(rates)), start="2020-01-01", **usual | settings)


def episode(env, action, seed=0):
    env.reset(seed=seed)
    steps = [env.step(action)]
    while not steps[-1][2]:
        steps.append(env.step(action))
    assert all(step[0] in env.observation_space for step in steps)
    return steps


@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make(f"testalloc.gym:{ID}").unwrapped,
        lambda: gymnasium.make(ID, simulation=sure(), public_data=True).unwrapped,
        lambda: AllocationEnv(sure([0.5], kits_per_day=0)),
    ],
)
def test_gymnasiums_checker_passes(make):
    env = make()
    check_env(env)
    assert env.action_space.shape == (len(env.counties),)


def test_results_and_rewards_wait_for_the_delay():
    steps = episode(gymnasium.make(ID, simulation=sure()), np.float32([0.2, 0.8]))
    assert [step[1] for step in steps] == [0, 0, 8, 24]
    assert [step[0]["pending"].tolist() for step in steps] == [[2, 8], [4, 16], [4, 16], [0, 0]]
    assert [step[0]["tests"].tolist() for step in steps] == [[0, 0], [0, 0], [2, 8], [8, 32]]
    assert steps[-1][4]["scores"] == {"positives": 32}


@pytest.mark.parametrize("public_data", [False, True])
def test_rates_show_only_in_results_and_in_public_data(public_data):
    one, other = (
        episode(AllocationEnv(sure(rates), public_data), [1, 1])[1][0] for rates in ([0, 1], [1, 0])
    )
    differing = [name for name in one if (one[name] != other[name]).any()]
    assert differing == (["public_rates"] if public_data else [])


def test_an_episode_is_a_replication_of_the_simulation():
    rates = pd.DataFrame({"A": 0.1, "B": 0.3, "C": 0.2}, pd.date_range("2020-03-01", periods=20))
    simulation = Simulation(
        rates,
        [NaiveAgent()],
        [PositivesScore(), EquityScore()],
        counties=[County(name, 50_000) for name in rates],
        kits_per_day=100,
        replications=1,
        seed=5,
    )
    expected = simulation.run().summary.set_index("score")["mean"].to_dict()
    steps = episode(AllocationEnv(simulation), np.ones(3), seed=5)
    assert steps[-1][4]["scores"] == pytest.approx(expected)
    assert sum(step[1] for step in steps) == expected["positives"]


def test_shipping_holds_an_action_to_boxes_and_limits():
    steps = episode(AllocationEnv(sure(shipping=Shipping(box_size=4, minimum=4))), [1, 0])
    assert [step[4]["shipped"].tolist() for step in steps] == [[4, 4], [8, 4], [4, 4], [8, 4]]


def test_misuse_is_named():
    env = AllocationEnv(sure())
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([1, 1])
    env.reset()
    with pytest.raises(InputError, match="not negative"):
        env.step([-1, 1])
    with pytest.raises(InputError, match="shaped"):
        env.step([1, 1, 1])
    with pytest.raises(InputError, match="not a Simulation"):
        AllocationEnv("demo")


def test_a_weekly_programme_stays_within_the_observation_space():
    weekly = {"shipping": Shipping(every=7, transit=2), "uncertainty": {"uptake": (0, 1)}}
    env = AllocationEnv(Simulation(counties=["Bay", "Lee"], end="2020-06-20", **weekly))
    env.reset(seed=0)
    days = [env.step(np.ones(2))[0] for _ in range(10)]
    assert all(env.observation_space.contains(day) for day in days)
    assert [day["kits"].item() for day in days[5:8]] == [0, 7000, 0]
    assert (days[7]["on_the_road"].sum(), days[9]["stock"].sum()) == (7000, 6000)
