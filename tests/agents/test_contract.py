import numpy as np
import pytest

import testalloc as ta
from testalloc.scenario.catalog import AGENTS


@pytest.mark.parametrize("name", AGENTS.classes)
def test_every_agent_keeps_the_contract(name):
    assert AGENTS.find(name).name == name
    assert ta.check_agent(AGENTS.find(name)) is None


@pytest.mark.parametrize(
    "agent",
    [
        ta.ForecastAgent(public_data=True, surveillance=0.3),
        ta.ThompsonAgent(window=3),
        ta.UCBAgent(discount=1),
        ta.EvaAgent(discount=0.9),
        ta.EpsilonGreedyAgent(0, leader="latest"),
    ],
    ids=repr,
)
def test_other_settings_keep_it_too(agent):
    assert ta.check_agent(agent) is None


class DividesByZero(ta.LearningAgent):
    def distribute_test_kits(self, today):
        return self.evidence.positives / self.evidence.tests


class OwnDice(ta.Agent):
    def distribute_test_kits(self, today):
        return np.random.default_rng().random(self.briefing.shape)


@pytest.mark.parametrize(
    ("agent", "fault"),
    [
        (DividesByZero, "an ordinary run.*: RuntimeWarning"),
        (OwnDice, "self.rng"),
        (ta.EpsilonGreedyAgent(0, ties="first"), "break ties at random"),
    ],
)
def test_the_checker_names_the_fault(agent, fault):
    with pytest.raises(AssertionError, match=fault):
        ta.check_agent(agent)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (ta.EpsilonGreedyAgent, {"epsilon": 1.5}),
        (ta.EpsilonGreedyAgent, {"ties": "last"}),
        (ta.ThompsonAgent, {"discount": 0}),
        (ta.ThompsonAgent, {"discount": 0.9, "window": 7}),
        (ta.SoftmaxAgent, {"temperature": 0}),
        (ta.ForecastAgent, {"surveillance": 2}),
    ],
)
def test_bad_parameters_are_named(kind, settings):
    with pytest.raises(ta.InputError, match=next(iter(settings))):
        kind(**settings)
