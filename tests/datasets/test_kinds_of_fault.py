"""The faults of cases/ again, spelled and shaped in other ways; and tables that only look so."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from testalloc import InputError
from testalloc.datasets import load_data
from testalloc.datasets.recognise.places import is_no_place
from testalloc.places.census import us_counties
from testalloc.places.county import labels


def names(table, **settings):
    return labels(load_data(table, **settings).counties)


@pytest.mark.parametrize(
    "name",
    [
        *("NA", "N/A", "#N/A", "?", "-", "Unbekannt", "Inconnu", "Onbekend", "Nieznany", "Okänd"),
        *("Sin especificar", "Não informado", "Неизвестно", "不明", "미상", "अज्ञात", "Άγνωστο"),
        *("Unknown county", "County unknown", "Unassigned (Texas)", "Pending County Assignment"),
        *("Out of state", "Outside Wales", "Not Reported", "North Total", "All counties", "Celkem"),
        *("Other/Unknown", "Zahraničie", "In fase di definizione/aggiornamento"),
    ],
)
def test_no_place(name):
    assert is_no_place(name)


@pytest.mark.parametrize(
    "name",
    [
        *("Outside Clinic", "Unknown Lake", "Unknown Creek", "Missing Hills", "Pending Falls"),
        *("Total Health Center", "All Saints", "National City", "Out of Hours Clinic", "Sumter"),
        *("International Falls", "World Trade Center", "Other Side", "Nan", "Unknown Valley 2"),
        *("Site A", "Na Hang", "District 9", "Al", "Nd Road", "US 1"),
    ],
)
def test_real_places(name):
    assert not is_no_place(name)


def test_namibia_is_a_place(sites):
    assert names(sites(NA=0.1, ZA=0.2, BW=0.05)) == ["BW", "NA", "ZA"]
    table = sites(Namibia=0.1, Angola=0.2, Botswana=0.05)
    coded = table.assign(iso_code=table["site"].str[:2].str.upper())
    assert len(names(coded)) == 3
    states = sites(NA=0.1, OH=0.2, TX=0.05, FL=0.1).rename(columns={"site": "state"})
    assert names(states) == ["Florida", "Ohio", "Texas"]


@pytest.mark.parametrize(
    ("header", "codes"), [("site_code", "S1 S2 S3"), ("fips", "12001 12003 12005")]
)
def test_a_blank_code_among_coded_rows_is_no_place(sites, header, codes):
    table = sites(Alachua=0.1, Baker=0.2, Bay=0.05, Hvergi=0.3)
    table[header] = table["site"].map(dict(zip(table["site"], codes.split(), strict=False)))
    panel = load_data(table)
    assert labels(panel.counties) == ["Alachua", "Baker", "Bay"]
    assert "Hvergi" in " ".join(panel.notes)
    assert "Hvergi" in names(table, places={"Hvergi": "keep"})


@pytest.mark.parametrize(
    ("districts", "days", "cumulative"), [(12, 60, False), (12, 60, True), (30, 20, False)]
)
def test_regions_among_their_districts(sites, districts, days, cumulative):
    rates = {f"D{n}": 0.02 + 0.003 * n for n in range(districts)}
    table = sites(days, **rates)
    region = table["site"].map(lambda name: "Region " + "ABC"[int(name[1:]) % 3])
    sums = [table.assign(site=name).groupby(["date", "site"]).sum() for name in (region, "Nation")]
    whole = pd.concat([table, *(rows.reset_index() for rows in sums)])
    if cumulative:
        whole[["tests", "positives"]] = whole.groupby("site")[["tests", "positives"]].cumsum()
    assert sorted(names(whole)) == sorted(rates)
    assert "Nation" in names(whole, places={"Nation": "keep"})


def test_a_total_that_also_holds_unassigned_cases_is_a_question(sites, questions):
    table = sites(A=0.1, B=0.2, C=0.05, Unknown=0.02)
    table.loc[table["site"] == "Unknown", "tests"] //= 5
    nation = table.assign(site="Ruritania").groupby(["date", "site"]).sum().reset_index()
    (question,) = questions(whole := pd.concat([table, nation]))
    assert names(whole, **question.answered({}, "drop")) == ["A", "B", "C"]


def test_steady_sites_that_happen_to_add_up_are_all_kept(load):
    rows = (
        f"2021-03-{d:02},{s},{10 * n},{100 * n}"
        for d in range(1, 20)
        for n, s in enumerate("ABC", 1)
    )
    assert len(load("date,site,positives,tests", *rows).counties) == 3


def test_a_new_name_without_a_code_is_a_question(sites, questions):
    table = sites(Hill=0.1, Dale=0.2)
    table.loc[(table["site"] == "Hill") & (table["date"] > "2021-03-14"), "site"] = "Hill and Isles"
    (question,) = questions(table)
    assert names(table, **question.answered({}, question.likeliest)) == ["Dale", "Hill and Isles"]
    assert len(names(table, places={"Hill": "keep"})) == 3


@pytest.mark.parametrize(
    ("garbled", "meant"),
    [
        ("Browerd", "Broward"),
        ("Hillsboro", "Hillsborough"),
        ("Leno", "Leon"),
        ("St. JohnÃ¢s", "St. Johns"),
    ],
)
def test_a_garbled_county_is_a_question(sites, questions, garbled, meant):
    table = sites(Alachua=0.1, Okaloosa=0.2, **{garbled: 0.1}).rename(columns={"site": "county"})
    (question,) = questions(table)
    assert (question.key, question.likeliest) == (garbled, meant)
    assert load_data(table, places={garbled: meant}).totals()["population"].notna().all()
    assert garbled in names(table, places={garbled: "keep"})
    assert len(names(table, places={garbled: "drop"})) == 2


def test_new_york_city_under_manhattan_s_code(load):
    header = "date,county,fips,positives,tests"
    upstate = [c for c in us_counties("NY") if c.fips not in ("36005", "36047", "36081", "36085")]
    tables = (
        ["2021-01-01,New York City,36061,9,90", "2021-01-01,Nassau,36059,1,9"],
        [f"2021-01-01,{c.name},{c.fips},9,90" for c in upstate],
    )
    for rows in tables:
        assert load(header, *rows).totals().loc["New York City", "population"] == 8_336_817
    alone = load(header, "2021-01-01,New York,36061,9,90", "2021-01-01,Kings,36047,9,90")
    assert labels(alone.counties) == ["Kings", "New York"]


def test_codes_made_since_2019(load):
    codes = [f"091{n}0" for n in range(1, 10)]
    panel = load(
        "date,fips,cases", *(f"2024-01-01,{code},1" for code in [*codes, "02063", "02066"])
    )
    assert panel.totals()["population"].sum() == 3_605_944 + 9_719  # the 2020 census's totals
    by_name = load("date,county,state,cases", "2024-01-01,Capitol Planning Region,CT,1")
    assert by_name.counties[0].fips == "09110"
    assert len(us_counties("CT")) == 8


def test_stacked_extracts_with_no_column_to_tell_them_apart(sites, questions):
    table = sites(A=0.1, B=0.2)
    stacked = pd.concat([table.head(40).assign(tests=table["tests"] - 3), table])
    (question,) = questions(stacked)
    assert load_data(stacked, repeats="last").digest == load_data(table).digest
    assert (question.setting, question.likeliest) == ("repeats", "last")


@pytest.mark.parametrize(
    "versions", [(1, 2), (9, 10), ("3/30/2021", "4/2/2021"), (20210330, 20210402)]
)
def test_stacked_extracts_lead_to_the_latest(sites, versions):
    table = sites(A=0.1, B=0.2)
    old = table.head(40).assign(tests=table["tests"] - 3, snapshot=versions[0])
    stacked = pd.concat([old, table.assign(snapshot=versions[1])])
    try:
        panel = load_data(stacked)
    except InputError as error:
        panel = load_data(stacked, **error.questions[0].answered({}, error.questions[0].likeliest))
    assert panel.digest == load_data(table).digest


@pytest.mark.parametrize(
    ("header", "parts"),
    [
        ("virus", {"Flu": 1, "RSV": 2}),
        ("test type", {"Influenza A": 1, "COVID": 2}),
        ("age", {"0-17": 2, "18+": 3, "Total": 1}),
        ("group", {"0-17": 2, "18+": 3, "Male": 1, "Female": 4}),
    ],
)
def test_rows_that_may_not_add_up_are_a_question(sites, questions, header, parts):
    table = sites(A=0.01, B=0.02)
    rows = [table.assign(**{header: k}, positives=n * table["positives"]) for k, n in parts.items()]
    assert [question.key for question in questions(pd.concat(rows))] == [header]


@pytest.mark.parametrize(
    ("header", "parts"),
    [
        ("age", {"0-17": 2, "18+": 3, "Kaikki": 5}),
        ("test type", {"PCR": 4, "Antigen": 1}),
        ("anything", {"x": 1, "y": 4, "Total": 5}),
    ],
)
def test_rows_that_do_add_up(sites, header, parts):
    table = sites(A=0.01, B=0.02)
    rows = [table.assign(**{header: k}, positives=n * table["positives"]) for k, n in parts.items()]
    assert load_data(pd.concat(rows)).positives.sum() == 5 * table["positives"].sum()


@pytest.mark.parametrize(
    "kinds",
    [
        {"metric": ["New cases", "New tests", "Deaths"], "value": "count"},
        {"result": ["Positive", "Total tests", "Invalid"], "value": "n"},
        {"indicator": ["detections", "tests", "positivity"], "value": "value"},
    ],
)
def test_values_in_indicator_rows(sites, kinds):
    (header, (positives, tests, other)), (_, value) = kinds.items()
    table = sites(A=0.1, B=0.2)
    wide = table.rename(columns={"positives": positives, "tests": tests}).assign(**{other: 1.5})
    long = wide.melt(["date", "site"], var_name=header, value_name=value)
    long["unit"] = np.where(long[header] == other, "%", "people")
    assert load_data(long).digest == load_data(table).digest


@pytest.mark.parametrize("between", [0, None])
def test_daily_tests_that_come_once_a_week(sites, between):
    table = sites(30, A=0.1, B=0.05)
    own = table.index[table["site"] == "A"]
    lumps = table["tests"][own].rolling(7).sum()
    table.loc[own, "tests"] = lumps.where(np.arange(30) % 7 == 6, between).fillna(between or 0)
    table["tests"] = table["tests"].mask(table["tests"] == 0, between)
    assert load_data(table).rates().iloc[-1].tolist() == pytest.approx([0.1, 0.05], abs=0.01)


@pytest.mark.parametrize("days", [range(28), [10, 11, 22, 23]])
def test_a_day_with_no_count_of_tests_does_not_borrow_the_next_day_s(sites, days):
    table = sites(A=0.1).loc[days]
    table["tests"] = table["tests"].mask(table.index == 10)
    np.testing.assert_array_equal(
        load_data(table, counts="daily").tests[:, 0][table.index - days[0]], table["tests"]
    )


@pytest.mark.parametrize(
    "mark", ["<5", "< 5", "≤4", "1-4", "fewer than 5", "*", "suppressed", "-999", "[c]"]
)
def test_marks_for_small_counts(sites, mark):
    table = sites(56, A=0.003, B=0.01, C=0.02)
    shown = table.assign(
        positives=table["positives"].astype(str).mask(table["positives"] < 5, mark)
    )
    true, read = (load_data(t).totals().loc["A"] for t in (table, shown))
    assert read["tests"] == true["tests"]
    assert read["positives"] == pytest.approx(true["positives"], rel=0.15)


def test_a_tiny_site_whose_counts_are_all_withheld_is_not_the_best(sites):
    table = sites(A=0.05, B=0.08, C=0.05).astype({"positives": str})
    table.loc[table["site"] == "C", ["tests", "positives"]] = 10, "<5"
    assert load_data(table).rates().iloc[-1].idxmax() == "B"


@pytest.mark.parametrize(
    ("positives", "negatives", "incomplete"),
    [(1, [0.5, 0.3, 0.1], 3), (0, [1, 1, 1], 3), (2.5, [1, 1, 1], 0), (1, [0.9, 0.8, 0.9], 0)],
    ids=["negatives late", "positives late", "an outbreak", "a little less testing"],
)
def test_the_last_days(sites, positives, negatives, incomplete):
    table = sites(A=0.05, B=0.1, C=0.1).astype({"tests": float, "positives": float})
    last = table.index[table["site"] == "A"][-3:]
    clear = ((table["tests"] - table["positives"])[last] * negatives).round()
    table.loc[last, "positives"] = (table["positives"][last] * positives).round()
    table.loc[last, "tests"] = table["positives"][last] + clear
    assert np.isnan(load_data(table).complete_tests).sum(axis=0).tolist() == [incomplete, 0, 0]


@settings(max_examples=15)
@given(st.integers(3, 27), st.integers(0, 1000))
def test_as_of_a_day_is_the_table_cut_there(sites, day, seed):
    rng = np.random.default_rng(seed)
    table = sites(A=0.05, B=0.1, C=0.1)
    table[["tests", "positives"]] = table.groupby("site")[["tests", "positives"]].cumsum()
    table["tests"] = (
        table["tests"].where(rng.random(len(table)) < 0.7, table["tests"] - 1500).clip(0)
    )
    table = table[rng.random(len(table)) < 0.9]
    date = f"2021-03-{day:02}"
    whole, cut = (load_data(t, counts="cumulative") for t in (table, table[table["date"] <= date]))
    assert (whole.as_of(date).digest, whole.as_of(date).doubts) == (cut.digest, cut.doubts)


@pytest.mark.parametrize(
    ("header", "cells", "settings", "first", "last"),
    [
        ("period", ["202101", "202102"], {"periods": "months"}, "2021-01-01", "2021-02-28"),
        ("period", ["202101", "202102"], {"periods": "iso-weeks"}, "2021-01-04", "2021-01-17"),
        ("date", ["202101", "202102"], {"periods": "mmwr-weeks"}, "2021-01-03", "2021-01-16"),
        ("date", ["202012", "202101"], {}, "2020-12-01", "2021-01-31"),
        ("month", ["2021-01", "2021-02"], {}, "2021-01-01", "2021-02-28"),
        ("year,month", ["2021,1", "2021,2"], {}, "2021-01-01", "2021-02-28"),
        ("date", ["Jan 2021", "Feb 2021"], {}, "2021-01-01", "2021-02-28"),
        ("epiweek", ["202101", "202102"], {}, "2021-01-03", "2021-01-16"),
        ("MMWR Year,Week", ["2021,1", "2021,2"], {}, "2021-01-03", "2021-01-16"),
        ("week", ["2025-53", "2026-01"], {}, "2025-12-28", "2026-01-10"),
        ("Tag", ["13.01.2021", "14.01.2021"], {}, "2021-01-13", "2021-01-14"),
    ],
)
def test_the_days_that_dates_cover(load, header, cells, settings, first, last):
    panel = load(f"site,{header},new cases", *(f"Elm,{cell},70" for cell in cells), **settings)
    assert panel.dates.equals(pd.date_range(first, last))
    assert panel.positives.sum() == 140


def test_central_european_text(save, questions):
    text = "date,city,positives,tests\n2021-01-01,Łódź,1,9\n2021-01-01,Białystok,1,9\n"
    (question,) = questions(path := save(text.encode("cp1250")))
    assert "Łódź" in question.choices[question.likeliest]
    assert names(path, encoding=question.likeliest) == ["Białystok", "Łódź"]
    with pytest.raises(InputError, match="unknown encoding"):
        load_data(path, encoding="polish")


@pytest.mark.parametrize("condition", ["site!", "site >", "site~"])
def test_a_comparison_is_never_read_as_equality(sites, condition):
    with pytest.raises(InputError, match="HEADER!=VALUE"):
        load_data(sites(A=0.1, B=0.1), where={condition: "A"})


@pytest.mark.parametrize(
    ("header", "name", "noun"),
    [
        ("Clinic", "Elm", "clinics"),
        ("county", "Ohio", "counties"),
        ("state", "Ohio", "states"),
        ("name", "Elm", "places"),
    ],
)
def test_what_the_places_are_called(load, header, name, noun):
    assert load(f"date,{header},cases", f"2021-01-01,{name},1").provenance.place_noun == noun
