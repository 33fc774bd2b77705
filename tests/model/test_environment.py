import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import testalloc as ta
from testalloc.engine.loop import ask
from testalloc.scenario.catalog import AGENTS

RAMP = np.linspace(0.01, 0.4, 24).reshape(12, 2)


class Diary(ta.Agent):
    def start(self):
        self.mornings, self.days_heard = [], []

    def distribute_test_kits(self, today):
        self.mornings.append((today, list(self.days_heard)))
        return [1, 3]

    def consume_result(self, result):
        self.days_heard.append(result.day)


class PublicDiary(Diary):
    sees = ta.Sees.PUBLIC_DATA


def diary_of(agent, data, **settings):
    setup = ta.Simulation(data, kits_per_day=8, replications=2, **settings).setup()
    run, agent = setup.begin(agent, setup.briefing)
    while not run.finished:
        run.step(ask(agent, run.today))
    return agent


@pytest.mark.parametrize("delay", [0, 1, 2, 30])
def test_results_arrive_after_the_delay_and_are_pending_until_then(table_of, delay):
    agent = diary_of(Diary(), table_of(RAMP), world=ta.World(result_delay=delay))
    for today, heard in agent.mornings:
        assert heard == list(range(today.day - delay))
        assert (today.pending == min(delay, today.day) * np.array([2, 6])).all()
        assert today.public is None
        assert today.best_allocation is None
    assert agent.days_heard == list(range(12))


@settings(max_examples=40)
@given(st.sampled_from(sorted(set(AGENTS.classes) - {"neural", "density"})), st.integers(0, 10**6))
def test_no_agent_beats_the_clairvoyant_on_any_day(table_of, outcomes, name, seed):
    rng = np.random.default_rng(seed)
    data = table_of(rng.uniform(0, 0.4, (8, 4)), rng.uniform(1, 200, 4))
    world = ta.World(int(rng.integers(3)), rng.choice([0, 0.5, 0.7]), 0.9, 0.98)
    shared = {"world": world, "shipping": ta.Shipping(5, 5, 60), "replications": 4}

    def expected(agent):
        days = outcomes(ta.Simulation(data, [agent], kits_per_day=103, **shared))
        return np.array([(day.result.kits * day.infected).sum(axis=1) for day in days])

    assert (expected(AGENTS.find(name)()) <= expected(ta.ClairvoyantAgent()) + 1e-9).all()


def test_an_agent_cannot_change_what_it_is_shown(table_of):
    class Meddler(Diary):
        def consume_result(self, result):
            result.positives[:] = 0

    with pytest.raises(ValueError, match="read-only"):
        diary_of(Meddler(), table_of(RAMP))


@pytest.mark.parametrize("rates", [[0.1, 1.2], [0.1, np.nan], [0.1]])
def test_an_evaluators_bad_rates_are_refused(rates):
    class Faulty(ta.TestKitEvaluator):
        def positive_rates(self, day):
            return rates

    with pytest.raises(ta.InputError, match="evaluator's rates"):
        ta.Simulation(Faulty(), counties=["A", "B"], world=ta.World(saturation=0)).run()
