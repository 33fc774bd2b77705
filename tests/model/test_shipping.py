import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from testalloc import County, InputError, Shipping
from testalloc.model.shipping import Depot

THREE = [County("A", 100), County("B", 300), County("C", 600)]


def limits_of(shipping, kits, counties=THREE):
    return shipping.limits(kits // shipping.box_size, counties)


@st.composite
def problems(draw):
    size, box = draw(st.integers(1, 7)), draw(st.sampled_from([1, 1, 3, 25]))

    def each(values):
        return np.array(draw(st.lists(values, min_size=size, max_size=size)))

    floor, room = each(st.integers(0, 4)), each(st.integers(0, 30))
    boxes = draw(st.integers(floor.sum(), (floor + room).sum()))
    names = [str(n) for n in range(size)]
    limit = [dict(zip(names, (box * n).tolist(), strict=True)) for n in (floor, floor + room)]
    limits = limits_of(Shipping(box, *limit), boxes * box, [County(f"{n}") for n in names])
    return limits, each(st.just(0.0) | st.floats(1e-6, 1e6))


def scaled_by_root_finding(request, limits):
    def fill(weights, low, high, total):
        def over(log_scale):
            return np.clip(np.exp(log_scale) * weights, low, high).sum() - total

        root = 60 if over(60) <= 0 else -60 if over(-60) >= 0 else brentq(over, -60, 60, xtol=1e-14)
        return np.clip(np.exp(root) * weights, low, high)

    boxes = fill(request, limits.floor, limits.cap, limits.boxes)
    return boxes + fill(np.ones(len(boxes)), 0, limits.cap - boxes, limits.boxes - boxes.sum())


@given(problems())
def test_kits_are_conserved_limits_hold_and_rounding_is_unbiased(problem):
    limits, request = problem
    kits = limits.ship(request, 4000, np.random.default_rng(0))
    boxes, wanted = kits / limits.box_size, scaled_by_root_finding(request, limits)
    assert (kits.sum(axis=1) == limits.kits).all()
    assert (kits % limits.box_size == 0).all()
    assert ((boxes >= limits.floor) & (boxes <= limits.cap)).all()
    assert (np.abs(boxes - wanted) < 1 + 1e-6).all()
    assert boxes.mean(axis=0) == pytest.approx(wanted, abs=0.04)


@given(problems())
def test_a_plan_rounds_up_the_largest_remainders(problem):
    limits, request = problem
    boxes, wanted = limits.plan(request) / limits.box_size, scaled_by_root_finding(request, limits)
    assert boxes.sum() == limits.boxes
    assert np.ptp(boxes - wanted) <= 1 + 1e-6


def test_a_hundred_kits_among_three():
    kits = limits_of(Shipping(), 100).ship(np.ones(3), 20, np.random.default_rng(0))
    assert (np.sort(kits) == [33, 33, 34]).all()


def test_kits_that_fill_no_box_carry_over():
    depot = Depot(Shipping(box_size=40), np.full(4, 100), THREE)
    assert [depot.dispatch(day, None, None).kits for day in range(4)] == [80, 120] * 2


def test_floors_round_up_and_caps_down_to_boxes():
    limits = limits_of(Shipping(box_size=10, minimum=11, maximum=59), 100)
    assert limits.plan([1, 0, 0]).tolist() == [50, 30, 20]


def test_a_share_is_guaranteed_by_population():
    assert limits_of(Shipping(population_share=0.5), 200).plan([1, 0, 0]).tolist() == [110, 30, 60]


@pytest.mark.parametrize(
    ("shipping", "message"),
    [
        ({"minimum": 40}, "3 counties × 40 = 120 kits, but the supply is 100 kits"),
        ({"maximum": 30}, "3 counties × 30 = 90 kits, but the supply is 100 kits"),
        ({"minimum": 11, "maximum": 19, "box_size": 10}, "minimum of 20 kits .* maximum of 10"),
        ({"minimum": {"Z": 1}}, "no county 'Z'"),
        ({"box_size": 0}, "box_size must be"),
    ],
)
def test_infeasible_limits_show_the_arithmetic(shipping, message):
    with pytest.raises(InputError, match=message):
        limits_of(Shipping(**shipping), 100)


@pytest.mark.parametrize("request_", [[1, -1, 3], [1, np.nan, 1], [np.inf, 1, 1], [1, 2]])
def test_a_bad_request_is_refused(request_):
    with pytest.raises(InputError, match="request must be"):
        limits_of(Shipping(), 10).ship(request_, 2, np.random.default_rng(0))
