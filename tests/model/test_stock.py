"""Deliveries, stock and guard rails, against a kit-by-kit version and closed forms."""

from collections import deque

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import testalloc as ta
from testalloc.engine.loop import play

DAYS = 24
RATES = np.abs(np.sin(np.arange(DAYS)[:, None] / 5 + np.arange(3))) * 0.3


class Erratic(ta.Agent):
    def start(self):
        self.asked_on, self.heard = [], []

    def distribute_test_kits(self, today):
        self.asked_on.append(today.day)
        return self.rng.random(self.briefing.shape) ** 3

    def consume_result(self, result):
        self.heard.append(result)


def begin(simulation):
    setup = simulation.setup()
    return setup.begin(simulation.agents[0], setup.briefing)


programmes = st.fixed_dictionaries(
    {
        "kits_per_day": st.lists(st.sampled_from([0, 0, 7, 300]), min_size=DAYS, max_size=DAYS),
        "shipping": st.builds(
            ta.Shipping,
            box_size=st.sampled_from([1, 4, 40]),
            population_share=st.sampled_from([None, 0.2, 1.0]),
            share_cap=st.sampled_from([None, 1, 1.5]),
            every=st.integers(1, 8),
            transit=st.integers(0, 9),
        ),
        "stock": st.builds(
            ta.Stock,
            uptake=st.sampled_from([1.0, 0.8, 0.0]),
            reported=st.sampled_from([1.0, 0.5]),
            capacity=st.sampled_from([None, 0, 9, {"B": 3}]),
            shelf_life=st.sampled_from([None, 1, 3, 10]),
        ),
    }
)


@settings(max_examples=120)
@given(programmes)
def test_every_kit_is_somewhere_on_every_day(table_of, programme):
    run, agent = begin(ta.Simulation(table_of(RATES), [Erratic()], replications=3, **programme))
    supply = np.cumsum(programme["kits_per_day"])
    for outcome in play(run, agent):
        room = run.stockroom
        away = run.kits + run.wasted + (room.on_the_road + room.in_stock if room else 0)
        # Tomorrow's supply is already in, and its shipment set aside.
        at_depot = run.depot.kits + (0 if run.finished else run.today.kits)
        assert (away.sum(axis=1) + at_depot == supply[min(run.day, DAYS - 1)]).all()
        assert min(outcome.result.kits.min(), run.wasted.min(), run.depot.kits) >= 0
        assert (outcome.result.positives <= outcome.result.kits).all()
    assert agent.asked_on == list(range(0, DAYS, programme["shipping"].every))
    assert (sum(result.used for result in agent.heard) == run.kits).all()


def kit_by_kit(shipments, every, transit, capacity, shelf_life):
    shelf, used, wasted = deque(), [], 0
    for day in range(DAYS):
        shelf += [day] * shipments.get(day - transit, 0)
        next_delivery = next(d for d in range(day + 1, 99) if (d - transit) % every == 0)
        used.append(min(-(-len(shelf) // (next_delivery - day)), capacity))
        for _ in range(used[-1]):
            shelf.popleft()
        while shelf and day + 1 - shelf[0] >= shelf_life:
            wasted += 1
            shelf.popleft()
    return used, wasted


@given(st.integers(1, 8), st.integers(0, 9), st.integers(0, 30), st.integers(1, 12), st.randoms())
def test_stock_is_used_evenly_and_oldest_first(table_of, every, transit, capacity, life, random):
    shipments = {day: random.randrange(150) for day in range(0, DAYS, every)}
    simulation = ta.Simulation(
        table_of(RATES[:, :1]),
        [ta.NaiveAgent()],
        kits_per_day=[shipments.get(day, 0) for day in range(DAYS)],
        shipping=ta.Shipping(every=every, transit=transit),
        stock=ta.Stock(capacity=capacity, shelf_life=life),
        replications=1,
    )
    run, agent = begin(simulation)
    used = [outcome.result.kits.item() for outcome in play(run, agent)]
    assert (used, run.wasted.item()) == kit_by_kit(shipments, every, transit, capacity, life)


def test_a_weekly_programme_finds_what_the_formula_says(table_of):
    results = ta.Simulation(
        table_of(np.full((23, 1), 0.1), tests=300),
        [ta.NaiveAgent()],
        [ta.PositivesScore(), ta.WastedKitsScore()],
        kits_per_shipment=7 * 1125,
        shipping=ta.Shipping(every=7, transit=2),
        stock=ta.Stock(uptake=0.8, reported=0.3),
        world=ta.World(sensitivity=0.9, specificity=0.99),
        replications=250,
    ).run(workers=1)
    mean = results.summary.set_index("score")["mean"]
    # Three shipments arrive. 900 kits a day are used, and reach 0.1 × 300 × (√4 − 1) = 30 infected.
    assert mean["wasted-kits"] == pytest.approx(3 * 7 * 225, abs=1)
    assert mean["true-positives"] == pytest.approx(21 * 27, rel=0.01)
    assert results.summary["false_positives"].max() == pytest.approx(21 * 8.7, rel=0.01)
    assert mean["positives"] == pytest.approx(21 * 35.7, rel=0.01)
    assert results.lead_score == "true-positives"


def test_the_agent_hears_a_fair_share_of_the_results(table_of):
    stock = ta.Stock(reported=0.3)
    run, agent = begin(ta.Simulation(table_of(RATES), [Erratic()], stock=stock, replications=100))
    deque(play(run, agent))
    assert sum(r.kits.sum() for r in agent.heard) / run.kits.sum() == pytest.approx(0.3, abs=0.002)
    heard = sum(result.positives.sum() for result in agent.heard)
    assert heard / run.positives.sum() == pytest.approx(0.3, abs=0.01)


def test_the_clairvoyant_ships_for_the_days_of_use(table_of):
    rates = np.array([[0.3, 0.0]] * 2 + [[0.0, 0.2]] * 7)
    weekly = {"kits_per_shipment": 700, "shipping": ta.Shipping(every=7, transit=2)}
    agents, scores = [ta.ClairvoyantAgent(), ta.NaiveAgent()], [ta.RegretScore()]
    case = ta.Simulation(table_of(rates, 100), agents, scores, **weekly).run(workers=1).case
    assert case.kits("clairvoyant").sum(axis=0).tolist() == [0, 700]
    missed = 7 * 0.2 * 100 * (np.sqrt(2) - np.sqrt(1.5))
    assert case.values("regret").mean(axis=1) == pytest.approx([0, missed], abs=1e-9)


def test_the_clairvoyant_sends_no_more_than_can_be_used(table_of):
    simulation = ta.Simulation(
        table_of(np.tile([0.5, 0.01], (14, 1)), 1e6),
        [ta.ClairvoyantAgent()],
        [ta.WastedKitsScore()],
        kits_per_shipment=700,
        shipping=ta.Shipping(every=7),
        stock=ta.Stock(capacity={"A": 30}, shelf_life=7),
    )
    case = simulation.run(workers=1).case
    assert (case.kits("clairvoyant") == [30, 70]).all()
    assert not case.values("wasted-kits").any()


def test_floors_shrink_on_days_that_cannot_meet_them(table_of):
    shipping = ta.Shipping(minimum={"A": 10, "B": 30})
    supply = [100, 0, 20] * (DAYS // 3)
    simulation = ta.Simulation(table_of(RATES), [Erratic()], kits_per_day=supply, shipping=shipping)
    kits = simulation.run(workers=1).case.kits("Erratic")
    assert (kits[0, :2] >= [10, 30]).all()
    assert kits[1:3].tolist() == [[0, 0, 0], [5, 15, 0]]


@pytest.mark.parametrize("share", [0.2, 1.0])
def test_a_guaranteed_share_holds_on_average_with_any_box(share):
    counties = [ta.County(str(n), 100 * n) for n in range(1, 11)]
    limits = ta.Shipping(box_size=40, population_share=share).limits(5, counties)
    kits = limits.ship(np.arange(10) == 0, 20_000, np.random.default_rng(0))
    usual = 200 * np.arange(1, 11) / 55
    assert (kits.sum(axis=1) == 200).all()
    assert kits.mean(axis=0)[1:] == pytest.approx(share * usual[1:], abs=0.5)


@given(st.integers(0, 60), st.floats(0, 1), st.floats(1, 5), st.randoms())
def test_guard_rails_give_way_to_a_users_limits(extra, share, share_cap, random):
    counties = [ta.County(name, random.randrange(1, 10**6)) for name in "ABCD"]
    minimum = {county.name: random.randrange(20) for county in counties}
    maximum = {name: minimum[name] + random.randrange(5) for name in "ABC"}
    boxes = sum(minimum.values()) + extra
    limits = ta.Shipping(1, minimum, maximum, share, share_cap).limits(boxes, counties)
    kits = limits.ship([random.random() for _ in counties], 50, np.random.default_rng(0))
    assert (kits.sum(axis=1) == boxes).all()
    assert (kits >= list(minimum.values())).all()
    assert (kits[:, :3] <= list(maximum.values())).all()


def test_usual_shares_follow_routine_tests_without_populations(table_of):
    data = table_of(RATES, tests=[10, 30, 60])
    data.counties = tuple(ta.County(name) for name in "ABC")
    simulation = ta.Simulation(data, [Erratic()], shipping=ta.Shipping(population_share=1))
    assert simulation.run(workers=1).case.kits("Erratic")[5].tolist() == [100, 300, 600]


@pytest.mark.parametrize(
    "agent", ["clairvoyant", "public-data", "population", "thompson", "ucb1", "plug-in", "forecast"]
)
def test_weights_steer_the_agents(table_of, agent):
    from testalloc.scenario.catalog import AGENTS

    data, weights = table_of(np.full((60, 2), 0.2), 1000), {"A": 3, "B": 1}
    simulation = ta.Simulation(data, [AGENTS.find(agent)()], weights=weights, replications=8)
    results = simulation.run(workers=1)
    favoured, other = results.case.kits(agent)[30:].sum(axis=0)
    assert favoured > 2.5 * other
    assert results.lead_score == "weighted-positives"
    by_score = ta.Simulation(
        data, simulation.agents, [ta.PositivesScore(weights=weights)], replications=8
    )
    assert (by_score.run(workers=1).case.kits(agent) == results.case.kits(agent)).all()


def found_by_the_clairvoyant(data, **settings):
    simulation = ta.Simulation(data, [ta.ClairvoyantAgent()], [ta.RegretScore()], **settings)
    return simulation.run(workers=1).case


def test_the_clairvoyant_aims_at_the_days_before_kits_expire(table_of):
    rates = [[1.0, 0.0]] * 2 + [[0.0, 1.0]] * 8
    case = found_by_the_clairvoyant(
        table_of(rates),
        kits_per_shipment=100,
        world=ta.World(saturation=0),
        shipping=ta.Shipping(every=10),
        stock=ta.Stock(shelf_life=2),
    )
    assert case.positives("clairvoyant").sum() == 20


def test_the_clairvoyant_fills_each_draws_own_capacity(table_of):
    case = found_by_the_clairvoyant(
        table_of([[1.0, 0.9, 0.8, 0.7]]),
        kits_per_day=100,
        replications=10,
        world=ta.World(saturation=0),
        uncertainty={"capacity": (25, 100)},
    )
    assert case.tallies["clairvoyant"].each["kits"].tolist() == [100] * 10


def test_rails_of_part_of_a_box_give_the_best_shipment_no_luck_of_its_own(table_of):
    """Every agent shares by population here, so none can have any regret."""
    case = found_by_the_clairvoyant(
        table_of(RATES), kits_per_day=40, shipping=ta.Shipping(40, population_share=1)
    )
    assert case.values("regret") == pytest.approx(0, abs=1e-9)


def test_the_clairvoyant_does_not_count_on_stock_that_will_expire(table_of):
    """Each delivery lasts two days, so the most is 10 kits a county on two days in three."""
    case = found_by_the_clairvoyant(
        table_of(RATES[:23]),
        kits_per_shipment=600,
        shipping=ta.Shipping(every=3, transit=2),
        stock=ta.Stock(capacity=10, shelf_life=2),
    )
    assert case.kits("clairvoyant").sum(axis=0).tolist() == [140] * 3


def test_the_clairvoyant_stores_a_surplus_where_it_will_be_used(table_of):
    case = found_by_the_clairvoyant(
        table_of([[0.3, 0.1]] * 10),
        kits_per_day=[100, 300] + [0] * 8,
        shipping=ta.Shipping(minimum={"A": 10}),
        stock=ta.Stock(capacity=20),
    )
    assert case.kits("clairvoyant").tolist() == [[20, 20]] * 10


def test_the_clairvoyant_sends_a_whole_box_where_only_part_can_be_used(table_of):
    case = found_by_the_clairvoyant(
        table_of([[0.3, 0.2, 0.1]]),
        kits_per_day=200,
        shipping=ta.Shipping(box_size=100),
        stock=ta.Stock(capacity=10),
    )
    assert case.kits("clairvoyant").tolist() == [[10, 10, 0]]
