"""The small files in cases/, each of which shows a fault that real publishers have."""

import pandas as pd
import pytest

from testalloc import recommend
from testalloc.datasets import load_data
from testalloc.places.county import labels


@pytest.mark.parametrize(
    ("name", "settings", "places", "positives", "noted"),
    [
        ("no-province", {}, ["Dale", "Hill"], 462, "NA"),
        ("nested-levels", {}, ["AA", "BB", "CC", "DD"], 943, "XX, XX01, XX02"),
        ("renamed-place", {}, ["Dale", "Hill and Isles"], 405, "same code"),
        ("stacked-extracts", {}, ["North", "South"], 256, "latest"),
        (
            "several-pathogens",
            {"where": {"pathogen": "Influenza"}, "counts": "daily"},
            None,
            258,
            "total the others",
        ),
        (
            "several-pathogens",
            {"where": {"pathogen": "*"}, "counts": "daily"},
            None,
            258 + 12 * 80,
            "Added up",
        ),
        ("indicator-rows", {}, ["North", "South"], 84, "tests from 'tests'"),
        (
            "two-positive-columns",
            {"columns": {"positives": ["TOTAL A", "TOTAL B"]}},
            None,
            180,
            "+",
        ),
        ("withheld-as-x", {}, ["Iowa", "Ohio"], 85, "no count"),
        ("mmwr-week-53", {}, ["Iowa", "Ohio"], 70, "CDC's weeks"),
        ("weeks-as-six-digits", {}, ["North", "South"], 112, "weeks from Monday"),
        ("unusual-date-header", {}, ["North", "South"], 238, "Last update date"),
        (
            "retired-fips-codes",
            {},
            ["Kusilvak", "Valdez-Cordova", "Leon", "Oglala Lakota"],
            360,
            "51515",
        ),
        ("ordinary-site-names", {}, ["South", "State College", "Unknown Lake"], 93, "Pending"),
        (
            "three-counties",
            {"exclude": {"county": "Alachua"}},
            ["Miami-Dade", "St. Johns"],
            None,
            "",
        ),
    ],
)
def test_what_is_read(case, name, settings, places, positives, noted):
    panel = load_data(case(name), **settings)
    assert places in (None, labels(panel.counties))
    assert positives in (None, panel.positives.sum())
    assert noted in " ".join(panel.notes)


def last_week(panel):
    tests, positives = (counts[-7:].sum(axis=0) for counts in panel.routine_counts())
    return dict(zip(labels(panel.counties), positives / tests, strict=True))


def test_a_lump_of_tests_goes_with_the_positives_since_the_last(case):
    panel = load_data(case("tests-updated-weekly"))
    for day in pd.date_range("2021-04-20", "2021-04-26"):
        assert last_week(panel.as_of(day)) == pytest.approx({"North": 0.1, "South": 0.05})


def test_a_silent_site_is_named_with_the_age_of_its_results(case):
    panel = load_data(case("site-stopped-reporting"))
    assert panel.silent.tolist() == [True, False, False]
    assert "Closed (its last are 90 days old" in panel.doubts[0]
    assert not panel.as_of("2021-04-05").silent.any()


def test_late_negatives_leave_the_last_days_out(case):
    panel = load_data(case("late-negatives"))
    assert last_week(panel) == pytest.approx({"East": 0.08, "North": 0.05, "South": 0.1})
    assert "incomplete for North, from 2021-04-21" in panel.doubts[0]
    assert panel.doubts[0] in panel.notes


def test_a_withheld_count_is_evidence_of_few(case):
    totals = load_data(case("withheld-small-counts")).totals().loc["North"]
    assert totals["tests"] == 420
    assert 12 < totals["positives"] < 12 + 12 * 4


@pytest.mark.parametrize(
    ("name", "rates", "said"),
    [
        ("tests-updated-weekly", {"North": (0.09, 0.11), "South": (0.045, 0.055)}, "lump of tests"),
        ("late-negatives", {"North": (0.045, 0.055), "South": (0.09, 0.11)}, "look incomplete"),
        ("withheld-small-counts", {"North": (0.029, 0.143)}, "withheld"),
    ],
)
def test_the_rates_in_a_plan(case, name, rates, said):
    plan = recommend(case(name), kits=1000)
    for site, (low, high) in rates.items():
        assert low < plan.table.set_index("county").loc[site, "rate"] < high
    assert said in " ".join(plan.doubts)


def test_a_silent_site_gets_no_more_than_its_usual_share(case):
    plan = recommend(case("site-stopped-reporting"), kits=1000)
    assert plan.table.set_index("county").loc["Closed", "kits"] <= 334
    assert "90 days old" in " ".join(plan.doubts)


def test_several_pathogens_are_a_question(case, questions):
    (question,) = questions(case("several-pathogens"))
    assert (question.setting, question.key) == ("where", "pathogen")
    assert set(question.choices) == {"Influenza", "RSV", "SARS-CoV-2", "*"}


def test_indicator_rows_give_tests_too(case):
    assert load_data(case("indicator-rows")).tests.sum() == 840


def test_the_53rd_mmwr_week_of_2025(case):
    week = load_data(case("mmwr-week-53"), where={"mmwr_week": 53})
    assert week.dates.equals(pd.date_range("2025-12-28", periods=7))
