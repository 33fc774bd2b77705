import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from testalloc.kernels.draws import beta_odds, binomial, multinomial
from testalloc.kernels.elementary import exp, log


@pytest.mark.parametrize(
    ("trials", "chance"),
    [(1, 0.3), (1, 0.9), (7, 0.5), (15, 0.02), (99, 0.1), (101, 0.1), (40, 0.7), (5000, 0.001),
     (5000, 0.04), (1_000_000, 0.2), (100_000_000, 0.999), (100_000_000, 2e-8)],
)  # fmt: skip
def test_binomial_draws_follow_the_distribution(trials, chance):
    drawn = binomial(trials, np.full((2000, 100), trials), np.full((1, 100), chance)).ravel()
    law = stats.binom(trials, chance)
    edges = np.unique(law.ppf([1e-3, *np.linspace(0.02, 0.98, 25), 0.999]))
    edges = edges[edges < trials]
    seen = np.bincount(np.searchsorted(edges, drawn), minlength=len(edges) + 1)
    expected = np.diff([0, *law.cdf(edges), 1]) * len(drawn)
    assert stats.chisquare(seen, expected).pvalue > 1e-4


def test_binomial_at_the_edges():
    trials = np.array([[0, 10, 10, 10**8, 10**8]])
    chances = np.array([[0.5, 0, 1, 0, 1]])
    assert binomial(1, trials, chances).tolist() == [[0, 0, 10, 0, 10**8]]


@pytest.mark.parametrize(
    ("a", "b"), [(1, 1), (1, 40), (300, 1), (1.001, 7), (2, 2), (5.5, 90), (1e7, 3e7)]
)
def test_beta_draws_follow_the_distribution(a, b):
    odds = beta_odds(5, np.full((1000, 100), float(a)), np.full((1000, 100), float(b))).ravel()
    assert stats.kstest(odds, stats.betaprime(a, b).cdf).pvalue > 1e-3


def test_neighbouring_cells_are_independent():
    drawn = binomial(3, np.full((50_000, 3), 300), np.full((1, 3), 0.2))
    assert np.abs(np.corrcoef(drawn.T) - np.eye(3)).max() < 0.02


@given(st.floats(-690, 690))
def test_exp_and_log_agree_with_the_library(x):
    assert exp(x) == pytest.approx(np.exp(x), rel=1e-13)
    assert log(np.exp(x)) == pytest.approx(x, rel=1e-13, abs=1e-15)


@pytest.mark.parametrize("chances", [[1.0], [0.5, 0, 0.2, 0.299, 0.001], [0, 0, 0.25, 0.75]])
def test_multinomial_has_the_right_means_and_covariances(chances):
    chances, trials, rows = np.array(chances), 400, 40_000
    drawn = multinomial(np.random.default_rng(0), trials, np.tile(chances, (rows, 1)))
    assert (drawn.sum(axis=1) == trials).all() and not drawn[:, chances == 0].any()
    assert drawn.mean(axis=0) == pytest.approx(trials * chances, abs=0.2)
    covariance = trials * (np.diag(chances) - np.outer(chances, chances))
    assert np.atleast_2d(np.cov(drawn.T)) == pytest.approx(covariance, rel=0.04, abs=0.5)
