"""The published files, against sums taken with pandas alone."""

import json
import tarfile

import pandas as pd
import pytest

from testalloc.datasets import load_data
from testalloc.datasets.side_tables import read_by_county

STUDY = ["Miami-Dade", "Broward", "Palm Beach", "Monroe", "Collier"]


def test_the_study_s_naive_scores(real_data):
    panel = load_data(
        real_data / "nyt/us-counties-2020-04-17.csv",
        state="Florida",
        counties=STUDY,
        test_totals=real_data / "fdoh/20200422.json",
    )
    found = 100 * panel.rates().sum(axis=1)
    assert len(found) == 88
    assert 10 * found.cumsum().sum() == pytest.approx(61_872.7, abs=0.05)
    assert 9 * found.sum() + 88 * 500 == pytest.approx(49_967.1, abs=0.05)


@pytest.fixture(scope="module")
def florida(real_data):
    return load_data(real_data / "fdoh/archive.tar.gz")


def positivity(panel, start=None, end=None):
    """By county, and for "all", over the days whose tests are known."""
    days = panel.between(start, end).to_frame().dropna(subset="tests")
    sums = days.groupby("county")[["positives", "tests"]].sum().astype(float)
    sums.loc["all"] = sums.sum()
    return 100 * sums["positives"] / sums["tests"]


def test_fdoh_gives_florida_s_own_figures(florida):
    totals = florida.between("2020-09-15", "2021-05-28").totals()
    assert len(totals) == 67
    assert totals[["positives", "tests"]].sum().tolist() == [1_577_304, 22_433_080]
    rates = positivity(florida, "2020-09-15", "2021-05-28").round(1)
    assert rates[["Miami-Dade", "Leon", "Okaloosa"]].tolist() == [7.0, 5.3, 12.0]
    months = pd.period_range("2020-10", "2021-04", freq="M")
    monthly = [positivity(florida, m.start_time, m.end_time)["all"] for m in months]
    assert monthly == pytest.approx([4.8, 7.3, 8.8, 9.8, 6.5, 5.8, 6.8], abs=0.06)


def test_fdoh_s_printed_positivity(real_data, florida):
    with tarfile.open(real_data / "fdoh/archive.tar.gz") as archive:
        member = next(m for m in archive if m.name.endswith("20210115.json"))
        rows = [f["attributes"] for f in json.load(archive.extractfile(member))["features"]]
    printed = {row["COUNTYNAME"].title(): 100 * float(row["NewPercPos"]) for row in rows}
    ours = positivity(florida, "2021-01-15", "2021-01-15")
    for county in ("Leon", "Broward", "Okaloosa", "Orange"):
        assert ours[county] == pytest.approx(printed[county], abs=0.1)


def test_fdoh_s_earlier_days_are_modelled_and_meet_its_own_without_a_step(florida):
    before, after = (
        florida.between(*days).totals()["tests"].sum()
        for days in (("2020-08-07", "2020-08-13"), ("2020-08-14", "2020-08-20"))
    )
    # In those weeks people tested for the first time fell from 268,000 to 214,000.
    assert after / before == pytest.approx(214 / 268, rel=0.1)
    basis = florida.basis()
    assert set(basis.loc[:"2020-08-19", "Leon"]) == {"modelled"}
    assert set(basis.loc["2020-08-20":"2021-06-03", "Leon"]) == {"measured"}


def test_glades_has_no_reports(florida):
    assert florida.provenance.unreported == {"Glades": "2021-01-05"}
    assert set(florida.basis().loc["2021-01-05":, "Glades"]) == {"no reports"}


def test_fdoh_s_export_gives_a_total_for_every_county(real_data):
    totals = real_data / "fdoh/export-2020-06-20.csv"
    panel = load_data(real_data / "nyt/florida-2021-04-22.csv", test_totals=totals)
    assert panel.rates().loc["2020-06-20"].between(0.001, 0.5).sum() == 67


@pytest.mark.parametrize(
    "name",
    [
        "florida-2021-04-22.csv",
        "us-counties-2020-04-17.csv",
        "us-counties-recent-2021-03-06.csv",
        "us-counties-stitched.csv.gz",
    ],
)
def test_nyt(real_data, name):
    panel = load_data(real_data / "nyt" / name)
    table = pd.read_csv(real_data / "nyt" / name)
    table["fips"] = table["fips"].mask(table["county"] == "New York City", 36998)
    table = table[table["fips"].isin([int(county.fips) for county in panel.counties])]
    start = table["cases"][table["date"] == table["date"].min()].sum()
    assert panel.positives.sum() == pytest.approx(
        table.groupby("fips")["cases"].last().sum() - start, rel=1e-3
    )
    assert len(panel.notes) <= 12


def test_new_york(real_data):
    path = real_data / "other/new-york-testing.csv"
    totals = load_data(path).totals()
    sums = pd.read_csv(path, thousands=",").query("Geography == 'COUNTY'").groupby("County").sum()
    assert totals["positives"].to_dict() == sums["New Positives"].to_dict()
    assert totals["tests"].sum() == pytest.approx(sums["Total Number of Tests Performed"].sum())


def test_states(real_data):
    path = real_data / "other/covid-tracking-states.csv"
    panel, table = load_data(path), pd.read_csv(path)
    assert (len(panel.counties), panel.positives.sum()) == (56, table["positiveIncrease"].sum())
    assert panel.totals()["tests"].sum() == pytest.approx(
        table["totalTestResultsIncrease"].sum(), rel=1e-3
    )


def test_jhu(real_data):
    path = real_data / "other/jhu-confirmed-us.csv"
    table = pd.read_csv(path).query("Province_State == 'Florida' and FIPS < 13000")
    assert load_data(path, state="Florida").positives.sum() == table["7/27/20"].sum()
    assert load_data(path, counties=["New York City"]).positives.sum() == 224_051


def test_texas(real_data):
    panel = load_data(real_data / "other/texas-cases.xlsx")
    assert (len(panel.counties), panel.positives.sum()) == (254, pytest.approx(1_898_500, abs=50))
    sheet = pd.read_excel(real_data / "other/texas-cases.xlsx", header=2, index_col=0).iloc[:254]
    assert sorted(panel.totals()["positives"]) == sorted(sheet.iloc[:, -1])


def test_new_york_s_printed_positivity(real_data):
    """The state prints positive results over tests; its "New Positives" counts episodes."""
    path = real_data / "other/new-york-testing.csv"
    table = pd.read_csv(path).query("`Test Date` == '1/15/2021' and Geography == 'COUNTY'")
    printed = table.set_index("County")["Test % Positive"].str.rstrip("%").astype(float)
    ours = positivity(load_data(path), "2021-01-15", "2021-01-15")
    assert (ours / printed).median() == pytest.approx(1, abs=0.05)


def test_the_tracking_project_s_new_york_against_the_state_s_printed_positivity(real_data):
    table = pd.read_csv(real_data / "other/new-york-testing.csv").query("County == 'STATEWIDE'")
    printed = table[table["Test Date"].str.fullmatch(r"1/\d+/2021")]["Test % Positive"]
    panel = load_data(real_data / "other/covid-tracking-states.csv")
    ours = positivity(panel, "2021-01-02", "2021-02-01")["New York"]  # it is dated a day later
    assert ours == pytest.approx(printed.str.rstrip("%").astype(float).mean(), rel=0.05)


def test_rates_modelled_from_nyt_s_cases_against_fdoh_s_positivity(real_data):
    """The Times prints no positivity. Florida is not among the data that the model is fitted to."""
    panel = load_data(real_data / "nyt/florida-2021-04-22.csv")
    people = panel.totals()["population"]
    monthly = (100 * panel.rates() @ people / people.sum())["2020-10":"2021-03"].resample("MS")
    assert monthly.mean().tolist() == pytest.approx([4.8, 7.3, 8.8, 9.8, 6.5, 5.8], abs=1.5)


def test_chicago_s_printed_positivity(real_data):
    """The city rounds it to tenths, and counts positive tests where we have cases."""
    path = real_data / "other/chicago-zip-codes.csv"
    table = pd.read_csv(path).query("`Week End` == '11/14/2020'").set_index("ZIP Code")
    ours = positivity(load_data(path), "2020-11-08", "2020-11-14") / 100
    assert (ours - table["Percent Tested Positive - Weekly"]).abs().median() < 0.025


def test_ecdc(real_data):
    path = real_data / "other/ecdc-testing.csv"
    panel, table = load_data(path), pd.read_csv(path)
    assert panel.positives.sum() == table["new_cases"].sum()
    printed = table.query("year_week == '2021-W10'").set_index("region_name")["positivity_rate"]
    ours = positivity(panel, "2021-03-08", "2021-03-14").drop("all")
    assert ours.to_dict() == pytest.approx(printed.dropna().to_dict(), abs=0.01)
    assert panel.last_results.index[panel.silent].tolist() == ["Germany"]


def test_fluview(real_data):
    path = real_data / "other/cdc-fluview.csv"
    panel = load_data(path, columns={"positives": ["TOTAL A", "TOTAL B"]})
    assert panel.totals()[["positives", "tests"]].sum().tolist() == [802_149, 6_541_372]
    table = pd.read_csv(path, header=1, na_values="X").query("YEAR == 2018 and WEEK == 5")
    printed = table.set_index("REGION")
    printed = printed["PERCENT POSITIVE"][printed["TOTAL SPECIMENS"] > 0]
    ours = positivity(panel, "2018-01-28", "2018-02-03")
    assert ours[printed.index].tolist() == pytest.approx(printed.tolist(), abs=0.01)


def test_belgium(real_data):
    totals = load_data(real_data / "other/belgium-provinces.csv").totals()
    assert (len(totals), *totals[["positives", "tests"]].sum()) == (11, 5_059_695, 35_696_657)


@pytest.mark.parametrize(
    ("name", "place", "positives", "tests"),
    [
        ("wales-authorities", "Local Authority", "Cases (new)", "Testing episodes (new)"),
        ("chicago-zip-codes", "ZIP Code", "Cases - Weekly", "Tests - Weekly"),
    ],
)
def test_sums_by_place(real_data, name, place, positives, tests):
    path = real_data / f"other/{name}.csv"
    table = pd.read_csv(path).set_index(place).drop(["Unknown", "Outside Wales"], errors="ignore")
    totals = load_data(path).totals()
    assert totals["positives"].to_dict() == table[positives].groupby(place).sum().to_dict()
    known = table[table[positives] <= table[tests]]
    assert totals["tests"].sum() == pytest.approx(known[tests].sum(), rel=1e-4)


def test_japan(real_data):
    """Each prefecture's last fortnight, against the rise between two of its updates of tests."""
    path = real_data / "other/japan-prefectures.csv"
    panel = load_data(path, columns={"county": "prefectureNameE"})
    table = pd.read_csv(path).rename(columns={"date": "day"})
    table.index = pd.to_datetime(table[["year", "month", "day"]])
    by_prefecture = table.groupby("prefectureNameE")[["testedPositive", "peopleTested"]]
    last = by_prefecture.last()["testedPositive"].sum()
    assert (len(panel.counties), panel.positives.sum()) == (47, pytest.approx(last, rel=1e-3))
    for name, totals in by_prefecture:
        updates = totals[totals["peopleTested"].diff() > 0]
        first, last = updates[:"2021-01-16"].index[-1], updates.index[-1]
        if name != "Yamanashi":  # whose tests stop on 2021-01-08
            found, tested = updates.loc[last] - updates.loc[first]
            ours = panel.between(first + pd.Timedelta(days=1), last).totals().loc[name]
            assert ours["positives"] / ours["tests"] == pytest.approx(found / tested, rel=0.15), (
                name
            )


def test_the_vulnerability_index(real_data, florida):
    path = real_data / "other/svi-2020.csv"
    weights = read_by_county(path, "weight", counties=florida.counties)
    table = pd.read_csv(path).query("STATE == 'Florida'").sort_values("FIPS")
    assert weights.tolist() == table["RPL_THEMES"].tolist()
