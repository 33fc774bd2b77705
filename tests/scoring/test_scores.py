"""Each score against a slow version, computed from the same outcomes."""

import itertools

import numpy as np
import pytest
from scipy import stats

import testalloc as ta

RATES = np.abs(np.sin(np.arange(40)[:, None] / 6 + np.arange(3))) * 0.15
TESTS = np.array([30.0, 400, 90])
PEOPLE = np.array([5_000, 80_000, 20_000])
WORLD = ta.World(result_delay=2, saturation=0.5, sensitivity=0.9, specificity=0.99)


@pytest.fixture
def score(table_of, outcomes):
    """A score's values, with the kits and positives behind them by replication, day and county."""

    def run(strategy, kits=600, box=1):
        counties = [ta.County(name, int(n)) for name, n in zip("ABC", PEOPLE, strict=True)]
        simulation = ta.Simulation(
            table_of(RATES, TESTS), [ta.SoftmaxAgent(0.02)], [strategy], counties=counties,
            kits_per_day=kits, world=WORLD, shipping=ta.Shipping(box), replications=3,
        )  # fmt: skip
        results, days = simulation.run(), [day.result for day in outcomes(simulation)]
        counts = np.array([[day.kits, day.positives] for day in days]).transpose(1, 2, 0, 3)
        return results.case.values(results.scores[0])[0], *counts, results

    return run


def yield_of(kits):
    return TESTS * (np.sqrt(1 + kits / TESTS) - 1)


def window(counts, day):
    return counts[max(day - 15, 0) : max(day - 1, 0)].sum(axis=0)


def test_counting_scores(score):
    values, kits, positives, _ = score(ta.LinearScore(positive=7, negative=-2))
    assert values == pytest.approx((7 * positives - 2 * (kits - positives)).sum(axis=(1, 2)))
    assert score(ta.PositivesScore())[0] == pytest.approx(positives.sum(axis=(1, 2)))
    running = 10 * positives.sum(axis=2).cumsum(axis=1).sum(axis=1)
    assert score(ta.RunningTotalScore())[0] == pytest.approx(running)


def test_regret_is_against_the_best_whole_boxes(score):
    values, kits, _, _ = score(ta.RegretScore(), kits=200, box=25)
    every = np.array([k for k in itertools.product(range(0, 201, 25), repeat=3) if sum(k) == 200])
    best = (yield_of(every) @ RATES.T).max(axis=0).sum()
    assert values == pytest.approx(0.9 * (best - (yield_of(kits) * RATES).sum(axis=(1, 2))))


def test_equity_is_the_gini_over_people(score):
    values, kits, _, _ = score(ta.EquityScore())
    for value, per_head in zip(values, kits.sum(axis=1) / PEOPLE, strict=True):
        gaps = PEOPLE @ np.abs(per_head[:, None] - per_head) @ PEOPLE
        assert value == pytest.approx(gaps / (2 * PEOPLE.sum() * (PEOPLE @ per_head)))


def test_estimation_error_of_an_unwatched_county_is_its_distance_from_the_watched_one(table_of):
    class OnlyA(ta.Agent):
        def distribute_test_kits(self, today):
            return [1, 0]

    counties = [ta.County("A", 3000), ta.County("B", 1000)]
    simulation = ta.Simulation(
        table_of(np.tile([0.2, 0.08], (20, 1)), 1e6), [OnlyA()], [ta.EstimationErrorScore()],
        counties=counties, kits_per_day=10**7, world=WORLD, replications=3,
    )  # fmt: skip
    # For two days nothing is known, and both are taken to be 0. Then A is known despite dilution
    # and test errors, and B, a quarter of the people, is taken to be like it.
    expected = (2 * (0.75 * 0.2 + 0.25 * 0.08) + 18 * 0.25 * 0.12) / 20
    assert simulation.run().summary["mean"][0] == pytest.approx(expected, abs=3e-4)


def test_detection_delay_and_false_alarms(score):
    values, kits, positives, results = score(ta.DetectionDelayScore(threshold=0.08))
    false_alarms = 0
    for value, sent, found in zip(values, kits, positives, strict=True):
        at_threshold = 0.89 * 0.08 * yield_of(sent) + 0.01 * sent
        chance = [
            stats.gamma.sf(window(at_threshold, day) + np.log(2), window(found, day) + 1)
            for day in range(len(RATES))
        ]
        delays = []
        for above, alarm in zip(RATES.T > 0.08, np.transpose(chance) >= 0.9, strict=True):
            for is_episode, days in itertools.groupby(range(len(above)), above.__getitem__):
                if is_episode:
                    delays.append([*alarm[list(days)], True].index(True))
            false_alarms += (np.diff(alarm, prepend=False) & alarm & ~above).sum()
        assert value == pytest.approx(np.mean(delays))
    assert results.summary["false_alarms"][0] == pytest.approx(false_alarms / 3)


def test_a_blend_subtracts_what_should_be_low(score):
    blend = ta.BlendedScore([(ta.PositivesScore(), 2), (ta.RegretScore(), 0.5)])
    expected = 2 * score(ta.PositivesScore())[0] - 0.5 * score(ta.RegretScore())[0]
    assert score(blend)[0] == pytest.approx(expected)


def test_counties_can_be_weighted(score):
    weights = {"A": 3, "B": 0, "C": 1}
    values, _, positives, _ = score(ta.WeightedScore(ta.PositivesScore(), weights))
    assert values == pytest.approx(positives.sum(axis=1) @ [3, 0, 1])
    with pytest.raises(ta.InputError, match="does not add up by county"):
        score(ta.WeightedScore(ta.EquityScore(), weights))


def test_any_score_takes_weights_and_keeps_its_range():
    data = ta.FeedbackTestKitEvaluator(ta.load_data(counties=["Bay", "Lee"], end="2020-06-30"))
    scores = [ta.InfectionsAvertedScore(), ta.InfectionsAvertedScore(weights={"Bay": 2, "Lee": 2})]
    summary = ta.Simulation(data, [ta.NaiveAgent()], scores, replications=2).run().summary
    plain, doubled = summary[["mean", "range_low", "range_high"]].to_numpy()
    assert plain.min() > 0
    assert doubled == pytest.approx(2 * plain)


def test_a_score_that_is_not_a_number_is_refused(score):
    class Broken(ta.ScoringStrategy):
        def score_run(self, run):
            return np.nan

    with pytest.raises(ta.InputError, match="Broken"):
        score(Broken())
