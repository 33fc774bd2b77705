import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

import testalloc as ta
from testalloc.model.allocation import best_allocation
from testalloc.model.world import dilution


def found(kits, rates, tests, saturation):
    return (rates * tests * ((1 + kits / tests) ** (1 - saturation) - 1)).sum(axis=-1)


@given(st.integers(1, 10**6), st.floats(1, 1e6), st.sampled_from([0.1, 0.5, 0.63, 0.9]))
def test_dilution_is_the_mean_of_the_marginal_rate(kits, tests, n):
    area, _ = quad(lambda u: (1 - n) * np.exp((1 - n) * u), 0, np.log1p(kits / tests))
    share = dilution(np.array([[kits]]), np.array([tests]), n)
    assert share == pytest.approx(area * tests / kits, rel=1e-8)


@given(
    st.lists(st.tuples(st.sampled_from([0, 0.05, 0.2]) | st.floats(1e-4, 1), st.floats(1, 300)),
             min_size=1, max_size=4),
    st.integers(0, 7), st.sampled_from([1, 10]), st.sampled_from([0, 0.3, 0.5, 0.9]),
    st.integers(0, 1), st.integers(0, 5),
)  # fmt: skip
def test_the_clairvoyant_agrees_with_brute_force(places, extra, box, saturation, floor, slack):
    rates, tests = np.array(places).T
    boxes = floor * len(places) + extra
    cap = -(-boxes // len(places)) + slack
    counties = [ta.County(str(n)) for n in range(len(places))]
    limits = ta.Shipping(box, floor * box, cap * box).limits(boxes, counties)
    every = np.array(list(itertools.product(range(floor, cap + 1), repeat=len(places))))
    best = found(box * every[every.sum(axis=1) == boxes], rates, tests, saturation).max()
    request = best_allocation(rates, tests, saturation, limits)
    kits = limits.ship(request, 1, np.random.default_rng(0))
    assert found(kits, rates, tests, saturation) == pytest.approx(best, rel=1e-7, abs=1e-12)


def test_positives_follow_saturation_and_test_errors(table_of):
    world = ta.World(saturation=0.6, sensitivity=0.8, specificity=0.97)
    data = table_of(np.full((10, 1), 0.2), tests=150)
    results = ta.Simulation(data, [ta.NaiveAgent()], kits_per_day=400, world=world).run()
    infected = found(400, np.array([0.2]), 150, 0.6) / 400
    mean, sd = results.summary.loc[0, ["mean", "sd"]]
    assert mean == pytest.approx(4000 * (0.8 * infected + 0.03 * (1 - infected)), abs=4 * sd / 14)


def test_saturation_without_tests_or_populations_names_the_setting():
    coin = ta.RandomTestKitEvaluator([0.1, 0.2])
    with pytest.raises(ta.InputError, match="routine_tests_per_head"):
        ta.Simulation(coin, world=ta.World()).run()


@pytest.mark.parametrize(
    "settings",
    [{"saturation": 1}, {"result_delay": -1}, {"result_delay": 1.5}, {"sensitivity": 1.1},
     {"sensitivity": 0.5, "specificity": 0.5}],
)  # fmt: skip
def test_an_impossible_world_is_refused(settings):
    with pytest.raises(ta.InputError, match=next(iter(settings))):
        ta.World(**settings)
