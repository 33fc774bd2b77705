"""What agents are shown of routine testing, and when."""

from dataclasses import replace

import numpy as np
import pytest

import testalloc as ta
from testalloc.engine.loop import play
from testalloc.scenario.catalog import AGENTS

PANEL = ta.load_data(counties=["Broward", "Monroe", "Liberty"], end="2020-07-20")


class Reader(ta.NaiveAgent):
    sees = ta.Sees.PUBLIC_DATA


def mornings(data, lag, **settings):
    simulation = ta.Simulation(data, world=ta.World(public_data_lag=lag), **settings)
    setup = simulation.setup()
    return [outcome.today for outcome in play(*setup.begin(Reader(), setup.briefing))]


def test_public_data_is_the_raw_counts_and_reaches_back_before_the_start():
    for today in mornings(PANEL, 9, start="2020-07-01"):
        last = 30 + today.day - 9
        assert today.public.day == today.day - 9
        assert (today.public.recent[-1].positives == PANEL.positives[last]).all()
        assert (today.public.recent[0].kits == PANEL.tests[0]).all()
        assert (today.public.tests == PANEL.tests[last - 6 : last + 1].sum(axis=0)).all()


@pytest.mark.parametrize("lag", [1, 3, 7])
def test_no_count_that_makes_todays_rate_is_shown_however_short_the_lag(lag):
    day, positives = 30, PANEL.positives.copy()
    positives[day - 6 :] //= 2
    other = replace(PANEL, positives=positives)
    assert (other.rates().iloc[day] != PANEL.rates().iloc[day]).all()
    assert (mornings(other, lag)[day].public.rates == mornings(PANEL, lag)[day].public.rates).all()


def test_counts_are_drawn_where_an_evaluator_has_only_rates(table_of):
    shown = mornings(table_of(np.tile([0.1, 0.3], (40, 1)), tests=5000), 1)
    assert shown[0].public is None
    assert shown[-1].public.tests.tolist() == [35_000, 35_000]
    assert shown[-1].public.rates == pytest.approx([0.1, 0.3], abs=0.01)
    assert len({today.public.recent[-1].positives[0, 0] for today in shown[1:]}) > 10


@pytest.mark.parametrize("name", sorted(set(AGENTS.classes) - {"clairvoyant", "neural"}))
def test_no_agent_sees_the_future_in_a_programme(name):
    later = np.arange(len(PANEL.dates))[:, None] > 28
    other = replace(
        PANEL,
        positives=np.where(later, PANEL.positives[:, ::-1], PANEL.positives),
        tests=np.where(later, PANEL.tests[:, ::-1], PANEL.tests),
    )
    agent = AGENTS.build(name, {"public_data": True} if name == "forecast" else {})
    programme = {"shipping": ta.Shipping(every=7, transit=2), "stock": ta.Stock(0.8, 0.7)}
    first, second = (
        ta.Simulation(data, [agent], replications=2, **programme).run(workers=1).case.kits(name)
        for data in (PANEL, other)
    )
    # The shipment of day 28 is used up to day 36.
    assert np.array_equal(first[:37], second[:37])


def test_looking_ahead_does_not_change_a_random_epidemic():
    class Wandering(ta.TestKitEvaluator):
        counties = (ta.County("A", 1000), ta.County("B", 1000))

        def positive_rates(self, day):
            return self.rng.random(2)

    setup = ta.Simulation(Wandering(), shipping=ta.Shipping(every=7, transit=1)).setup()
    seen = [
        [outcome.rates for outcome in play(*setup.begin(agent, setup.briefing))]
        for agent in (ta.NaiveAgent(), ta.ClairvoyantAgent(), Reader())
    ]
    assert np.array_equal(seen[0], seen[1])
    assert np.array_equal(seen[0], seen[2])
