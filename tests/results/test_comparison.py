import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import testalloc as ta
from testalloc.datasets.provenance import Provenance
from testalloc.engine.tally import Tally
from testalloc.results import Case, ScoreInfo
from testalloc.results.comparison import places

NOISE = np.array([-1.0, 1, -1, 1])


def results_of(found, delay=None, sees=None):
    """Results in which each agent found these positives with 1,000 kits."""
    tallies = {}
    for number, (agent, positives) in enumerate(found.items()):
        positives = positives + np.zeros(4)
        scores = np.array([positives, np.full(4, delay[number] if delay else 0.0)])
        each = {"kits": np.full(4, 1000.0), "positives": positives, "scores": scores}
        sums = {"kits": np.ones((1, 1)), "positives": np.ones((1, 1)), "scores": np.ones((2, 1))}
        tallies[agent] = Tally(each, sums, 4)
    scores = {"positives": ScoreInfo("positives", True), "delay": ScoreInfo("days", False)}
    sees = dict.fromkeys(found, "own results") | (sees or {})
    place = ({}, (ta.County("A"),), datetime.date(2021, 1, 1), np.array([1000]), np.ones((1, 1)))
    return ta.Results([Case(*place, None, {}, Provenance("Synthetic"), sees, scores, tallies)])


def test_intervals_are_students():
    values = np.array([3.0, 9, 4, 12])
    row = results_of({"a": values}).summary.iloc[0]
    expected = stats.t.interval(0.95, 3, values.mean(), stats.sem(values))
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(expected)


def test_differences_are_paired():
    row = results_of({"a": 100 + 30 * NOISE, "b": 110 + 30 * NOISE}).differences().iloc[1]
    assert row[["difference", "ci_low", "ci_high", "relative"]].tolist() == [10, 10, 10, 0.1]


def test_agents_tie_within_the_margin_or_the_error():
    results = results_of({"low": 50, "best": 200, "close": 199, "noisy": 190 + 40 * NOISE})
    ranks = results.ranks().query("score == 'positives'")
    assert ranks["agent"].tolist() == ["best", "close", "noisy", "low"]
    assert ranks["rank"].tolist() == [1, 1, 1, 4]
    assert ranks["worst_rank"].tolist() == [3, 3, 3, 4]
    assert results_of({"best": 200, "close": 199}).ranks(margin=0)["rank"][1] == 2


def test_lower_can_be_better_and_the_clairvoyant_cannot_win():
    results = results_of({"a": 1, "b": 2, "seer": 9}, [3, 7, 0], {"seer": "true rates"})
    assert results.winners()["winner"].tolist() == ["b", "a"]
    assert results.ranks()["agent"].tolist() == ["seer", "b", "a", "seer", "a", "b"]


def test_the_pareto_frontier():
    results = results_of({"a": 10, "b": 20, "c": 15, "d": 20}, delay=[1, 5, 6, 5])
    assert results.pareto("positives", "delay")["on_frontier"].tolist() == [True, True, False, True]


def test_only_the_sign_of_the_values_gap_picks_the_winner():
    grid = results_of({"few": 100, "many": 300}).value_grid([0, 1, 50], [0, 1, 2])
    expected = {1: "many", 0: "all tie", -1: "few"}
    assert grid["winner"].tolist() == [expected[s] for s in np.sign(grid["v_p"] - grid["v_n"])]
    assert grid["linear"].iloc[-1] == 50 * 300 + 2 * 700


def test_one_replication_has_no_interval(synthetic):
    results = ta.Simulation(synthetic, end="2020-06-05", replications=1).run()
    assert results.summary["ci_low"].isna().all()
    assert (results.ranks()["rank"] == 1).all()
    assert results.winners()["winner"].isna().all()
    assert results.value_grid([1], [0])["winner"].isna().all()


def test_equal_means_share_a_rank_though_only_one_is_clearly_beaten():
    results = results_of({"leader": 200, "noisy": 190 + 40 * NOISE, "steady": 190, "last": 100})
    assert results.ranks()["rank"][:4].tolist() == [1, 1, 1, 4]


def test_a_yardstick_does_not_split_those_who_tie():
    results = results_of({"seer": 201, "a": 200, "b": 198.5}, sees={"seer": "true rates"})
    assert results.ranks()["rank"][:3].tolist() == [pd.NA, 1, 1]
    assert results.winners().iloc[0].tolist() == ["positives", "a", "b"]


def test_the_value_grid_names_the_linear_scores_own_winners(synthetic):
    score = ta.LinearScore(positive=1.2, negative=1)
    results = ta.Simulation(synthetic, scores=[score], end="2020-06-20", replications=8).run(1)
    columns = ["winner", "tied_with"]
    assert results.winners()["tied_with"][0]
    assert results.value_grid([1.2], [1])[columns].equals(results.winners()[columns])


@given(arrays(float, (6, 3), elements=st.integers(95, 105)))
def test_ranks_follow_the_rule_as_it_is_described(values):
    rank, means = places(values, 0.01), values.mean(axis=1)

    def clearly_beats(a, b):
        gaps = values[a] - values[b]
        error = stats.t.ppf(0.975, 2) * gaps.std(ddof=1) / 3**0.5
        return gaps.mean() > max(0.01 * means[a] + 1e-9, error)

    assert (rank[:, None] <= rank)[means[:, None] >= means].all()
    for place in set(rank):
        sharing = np.flatnonzero(rank == place)
        leader = sharing[means[sharing].argmax()]
        lowest = sharing[means[sharing] == means[sharing].min()]
        assert place == 1 + (rank < place).sum()
        assert all(clearly_beats(leader, other) for other in np.flatnonzero(rank > place))
        assert not all(clearly_beats(leader, other) for other in lowest)
