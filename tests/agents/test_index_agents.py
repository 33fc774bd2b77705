"""Water-filling against the slow, obvious rule: each kit in turn to the highest index."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import rel_entr

import testalloc as ta
from testalloc.agents.eva import moment_prior, optimistic_gittins
from testalloc.agents.ucb import kl_ucb_room


def ucb1(mean, n, log_t):
    return mean + np.sqrt(2 * log_t / n)


def ucb_tuned(mean, n, log_t):
    return mean + np.sqrt(log_t / n * min(0.25, mean * (1 - mean) + np.sqrt(2 * log_t / n)))


def kl_ucb(mean, n, log_t):
    def excess(q):
        return n * (rel_entr(mean, q) + rel_entr(1 - mean, 1 - q)) - log_t

    top = 1 - 1e-15
    return 1.0 if mean == 1 or excess(top) <= 0 else brentq(excess, mean, top, xtol=1e-15)


def kit_by_kit(index, counties, boxes, box=1):
    """The kits given, and the index of each box as it was given."""
    given_, indices = np.zeros(counties, int), []
    for _ in range(boxes):
        now = [index(county, given_[county]) for county in range(counties)]
        given_[np.argmax(now)] += box
        indices.append(max(now))
    return given_, indices


histories = st.lists(
    st.tuples(st.sampled_from([0, 1, 3, 40, 900, 10**6]), st.floats(0, 1), st.integers(0, 5)),
    min_size=1,
    max_size=5,
)


@pytest.mark.parametrize(
    ("agent", "rule"),
    [(ta.UCBAgent(), ucb1), (ta.UCBTunedAgent(), ucb_tuned), (ta.KLUCBAgent(), kl_ucb)],
)
@given(histories, st.integers(1, 40), st.sampled_from([1, 1, 7]))
def test_the_ucbs_give_the_boxes_that_turn_taking_gives(ask, agent, rule, history, boxes, box):
    tests, share, pending = (np.array(column) for column in zip(*history, strict=True))
    positives = np.round(tests * share).astype(int)
    mean, log_t = positives / tests.clip(1), np.log(max((tests + pending).sum(), 1))

    def index(county, more):
        n = tests[county] + pending[county] + more
        return rule(mean[county], n, log_t) if n else np.inf

    _, slow = kit_by_kit(index, len(tests), boxes, box)
    request = ask(agent, tests, positives, boxes * box, pending, shipping=ta.Shipping(box))
    limits = ta.Shipping(box).limits(boxes, [ta.County(str(n)) for n in tests])
    kits = limits.ship(request, 1, np.random.default_rng(0))[0]
    # Ties may fall either way, so compare the indices at which boxes were given.
    fast = [index(county, more) for county, n in enumerate(kits) for more in range(0, n, box)]
    assert sorted(fast) == pytest.approx(sorted(slow), rel=1e-7)


@pytest.mark.parametrize("agent", [ta.UCBAgent(), ta.UCBTunedAgent(), ta.KLUCBAgent()])
def test_untested_counties_come_first_and_share_fairly(ask, agent):
    assert ask(agent, [0, 5, 0, 0], [0, 5, 0, 0], 2)[0] == pytest.approx([2 / 3, 0, 2 / 3, 2 / 3])


def test_kl_ucb_at_none_and_all_of_ten():
    bound = 2.3
    assert kl_ucb_room(1 - np.exp(-bound / 10), 0.0, 10.0, bound) == pytest.approx(0, abs=1e-9)
    assert kl_ucb_room(1 - 1e-12, 1.0, 10.0, bound) == np.inf
    assert kl_ucb_room(1 + 1e-12, 1.0, 10.0, bound) < 0


@pytest.mark.parametrize("seed", range(4))
def test_eva_gives_the_kits_that_turn_taking_gives(ask, seed):
    rng = np.random.default_rng(seed)
    tests = rng.choice([0, 20, 200, 3000], 8)
    positives, pending = rng.binomial(tests, rng.uniform(0.01, 0.2, 8)), rng.integers(0, 30, 8)
    prior, strength = (x.item() for x in moment_prior(positives[None] * 1.0, tests[None] * 1.0))
    mean = (positives + strength * prior) / (tests + strength)

    def index(county, more):
        size = tests[county] + strength + pending[county] + more
        return optimistic_gittins(mean[county] * size, (1 - mean[county]) * size)

    slow, _ = kit_by_kit(index, 8, 200)
    assert np.abs(ask(ta.EvaAgent(), tests, positives, 200, pending) - slow).max() <= 1


def test_evas_prior_is_the_beta_that_the_rates_were_drawn_from():
    """Beta(3, 57) has a mean of 0.05 and a strength of 60. Barely tested counties are left out."""
    rng = np.random.default_rng(0)
    tests = rng.integers(50, 400, 40_000)
    positives = rng.binomial(tests, rng.beta(3, 57, len(tests)))
    tests[:5000] = positives[:5000] = 10
    prior = moment_prior(positives[None] * 1.0, tests[None] * 1.0)
    assert np.ravel(prior) == pytest.approx([0.05, 60], rel=0.04)
