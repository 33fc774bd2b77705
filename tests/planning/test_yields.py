"""The positives that a plan says it will find."""

import numpy as np
import pandas as pd
import pytest

import testalloc as ta

RATES = {f"Site {n}": p for n, p in zip("ABCDEF", np.linspace(0.04, 0.15, 6), strict=True)}


def found(rates, kits, tests, saturation=0.5):
    return np.asarray(rates) * tests * ((1 + np.asarray(kits) / tests) ** (1 - saturation) - 1)


def test_expected_positives_follow_the_formula(ten_sites):
    plan = ten_sites.plan(4000)
    rates, kits = plan.table["rate"], plan.table["kits"]
    assert plan.expected_positives == pytest.approx(found(rates, kits, 7000).sum())
    assert plan.expected_by_population == pytest.approx(found(rates, 400, 7000).sum())
    assert plan.expected_unguarded == pytest.approx(found(rates[0], 4000, 7000))
    more = ten_sites.plan(14_000).expected_positives - plan.expected_positives
    assert plan.expected_of_further_kits == pytest.approx(more)


def test_without_a_log_the_range_spans_the_published_saturations(ten_sites):
    plan = ten_sites.plan(4000)
    most, least = (
        found(plan.table["rate"], plan.table["kits"], 7000, n).sum() for n in (0.25, 0.75)
    )
    assert 0.85 * least < plan.expected.low < least
    assert most < plan.expected.high < 1.15 * most


def test_an_imperfect_test_finds_fewer_and_adds_false_positives(steady):
    perfect = ta.recommend(steady, 3000)
    plan = ta.recommend(steady, 3000, sensitivity=0.8, specificity=0.99)
    assert plan.table["rate"].tolist() == pytest.approx(perfect.table["rate"].tolist())
    assert plan.expected_positives == pytest.approx(0.8 * perfect.expected_positives, rel=1e-3)
    assert plan.false_positives == pytest.approx(0.01 * (3000 - perfect.expected_positives), 1e-3)
    assert "taken to be perfect" in perfect.assumptions[-1]


@pytest.mark.parametrize("saturation", [0.3, 0.5, 0.7])
def test_a_fortnights_log_gives_the_figure_within_a_tenth(table, saturation):
    rng, rates = np.random.default_rng(0), list(RATES.values())
    chances = dict(zip(RATES, found(rates, 400, 500, saturation) / 400, strict=True))
    with_log, without = [], []
    for _ in range(4):
        routine, log = table(RATES, 28, 500, rng), table(chances, 14, 400, rng, "2021-03-15")
        plan = ta.recommend(log, 20_000, days=7, routine=routine)
        for figures, each in ((with_log, plan), (without, ta.recommend(routine, 20_000, days=7))):
            figures.append(found(rates, each.table["kits"], 3500, saturation).sum())
        assert plan.expected_positives == pytest.approx(with_log[-1], rel=0.1)
        assert plan.saturation.value == pytest.approx(saturation, abs=0.05)
        assert plan.saturation.high - plan.saturation.low < 0.2
    assert np.mean(with_log) > 0.998 * np.mean(without)
    assert "learned from your 33,600 logged kits" in " ".join(plan.assumptions)


@pytest.mark.parametrize("weeks", [1, 2, 4])
def test_a_log_with_a_row_a_week_teaches_what_a_daily_one_does(table, weeks):
    """Taken for one day's kits, each row made the saturation 0.35 and the figure 44% too high."""
    routine = table(RATES, 28, 5000)
    chances = dict(zip(RATES, found(list(RATES.values()), 4000, 5000) / 4000, strict=True))
    daily = table(chances, 28, 4000).rename(columns={"tests": "kits"})[-7 * weeks * len(RATES) :]
    week = pd.Grouper(key="date", freq="W")
    weekly = daily.astype({"date": "datetime64[s]"}).groupby([week, "site"]).sum().reset_index()
    by_day, by_week = (ta.recommend(log, 9000, days=7, routine=routine) for log in (daily, weekly))
    assert by_week.expected_positives == pytest.approx(by_day.expected_positives, rel=0.01)
    assert by_week.saturation.value == pytest.approx(0.5, abs=0.03)
    assert "used over the 7 days up to its date" in by_week.doubts[0]
    assert not by_day.doubts
