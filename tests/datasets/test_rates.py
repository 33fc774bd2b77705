import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from testalloc import County, InputError
from testalloc.datasets import Panel, load_data

SIZED = (County("Ash", 1000), County("Elm", 50_000), County("Oak", 900_000))
UNSIZED = tuple(County(county.name) for county in SIZED)


def panel_of(positives, tests, counties=SIZED):
    dates = pd.date_range("2021-01-01", periods=len(positives))
    return Panel(counties, dates, np.array(positives, float), np.array(tests, float), "Made up")


def test_a_rate_is_the_last_week_s_positives_over_its_tests(load_series):
    panel = load_series([90] + [10] * 7, [100] * 8)
    assert panel.rates()["Elm"].iloc[[0, 1, 6, 7]].tolist() == pytest.approx(
        [0.9, 0.5, 150 / 700, 0.1]
    )
    assert panel.modelled == ()


@pytest.mark.parametrize(("positives", "tests"), [(2, 2), (572, np.nan)])
def test_few_or_unknown_tests_do_not_make_the_best_county(positives, tests):
    rates = panel_of([[positives, 50, 100]], [[tests, 1000, 1000]]).rates()
    assert rates.iloc[0].idxmax() == "Oak"


def test_more_positives_than_tests_do_not_make_the_best_county(load):
    rows = ["2021-01-01,Ash,572,100", "2021-01-01,Elm,50,1000", "2021-01-01,Oak,100,1000"]
    assert load("date,site,positives,tests", *rows).rates().iloc[0].idxmax() == "Oak"


def test_cases_alone_give_the_documented_model(load_series):
    panel = load_series([58] * 7)  # 100 a day in 100,000
    odds = 0.0042 * 100**0.82
    assert panel.rates()["Elm"].iloc[-1] == pytest.approx(odds / (1 + odds))
    assert "Rates are modelled from cases per head, as fitted to COVID-19." in panel.modelled


def test_weekly_lumps_give_a_steady_rate(load_series):
    rates = load_series([0, 0, 0, 0, 0, 0, 700] * 5).rates()["Elm"]
    assert rates.iloc[6:].tolist() == pytest.approx([rates.iloc[6]] * 29)


def test_a_backlog_is_reported_and_damped(load_series):
    panel = load_series([5, 5, 2132, 5])
    assert "backlog" in panel.notes[-1]
    assert panel.positives.sum() == 2147
    assert panel.rates()["Elm"].max() < 0.2


def test_routine_tests_are_counted_or_modelled_or_unknown():
    counted = panel_of([[0] * 3] * 2, [[0, 10, np.nan], [0, 30, np.nan]])
    assert counted.routine_tests(0.01).iloc[-1].tolist() == [1, 20, 9000]
    assert "on 2 county-days" in counted.modelled[0]
    assert panel_of([[0] * 3], [[np.nan] * 3], UNSIZED).routine_tests() is None


@given(
    arrays(float, (16, 3), elements=st.integers(0, 5000)),
    arrays(float, (16, 3), elements=st.just(np.nan) | st.integers(0, 5000)),
    st.sampled_from([SIZED, UNSIZED]),
)
def test_rates_are_shares_that_no_later_day_changes(positives, negatives, counties):
    if counties is UNSIZED:
        negatives[0] = 1
    whole = panel_of(positives, positives + negatives, counties)
    early = whole.between(end="2021-01-10")
    assert whole.rates().stack().between(0, 1).all()
    assert whole.rates().head(10).equals(early.rates())
    assert whole.routine_tests().head(10).equals(early.routine_tests())


def test_the_study_s_rate_uses_totals_as_published(load_series):
    panel = load_series(
        [5, 10, 8, None, 12], counts="cumulative", test_totals={"elm": 100, "Oak": 1}
    )
    assert panel.rates()["Elm"].tolist() == [0.05, 0.1, 0.08, 0.08, 0.12]
    with pytest.raises(InputError, match="no total for Elm"):
        load_series([5], test_totals={"Oak": 1})


def test_the_synthetic_source_is_seeded_and_labelled():
    first, again, other = (
        load_data(state="DE", counties=["Sussex", "Kent"], seed=s) for s in (1, 1, 2)
    )
    assert list(first.rates()) == ["Sussex", "Kent"]
    assert first.digest == again.digest != other.digest
    assert "synthetic" in first.source.lower()


def test_totals_leave_out_the_days_before_the_start(load_series):
    panel = load_series([5] * 30, [100] * 30, start="2021-01-21")
    assert panel.totals()[["positives", "tests"]].sum().tolist() == [50, 1000]


def test_a_place_that_never_reports_does_not_cost_the_others_their_routine_tests():
    tests = [[np.nan, 20, 90]]
    assert panel_of([[0, 2, 3]], tests, UNSIZED).routine_tests().values.tolist() == [[1, 20, 90]]
    assert panel_of([[5, 2, 3]], tests, UNSIZED).routine_tests() is None
