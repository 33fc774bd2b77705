"""Faults as publishers in other countries, and analysts' own exports, spell them."""

import numpy as np
import pandas as pd
import pytest

from testalloc import InputError
from testalloc.datasets import load_data
from testalloc.datasets.recognise.places import is_no_place
from testalloc.places.county import labels

COUNTS = ["positives", "tests"]


def names(table, **settings):
    return sorted(labels(load_data(table, **settings).counties))


def totals(table, **settings):
    return load_data(table, **settings).totals()[COUNTS].sum().tolist()


def answers(questions):
    settings = {}
    for question in questions:
        settings = question.answered(settings, question.likeliest)
    return settings


def summed(table, name, parts):
    rows = table[table["site"].isin(list(parts))].groupby("date", as_index=False)[COUNTS].sum()
    return rows.assign(site=name)


@pytest.mark.parametrize(
    "name",
    [
        *("Okänd kommun", "unbekannter Landkreis", "Non localisé", "Sin provincia", "Ikke oppgitt"),
        *("Não identificado", "Неизвестный регион", "Нет данных", "Chưa xác định", "未知地区"),
        *("Not Yet Determined", "No fixed address", "Unknown (999)", "Inconnu(e)", "(not set)"),
    ],
)
def test_no_place(name):
    assert is_no_place(name)


@pytest.mark.parametrize("name", ["Estero", "Nationwide Arena", "Sin-le-Noble", "Nord"])
def test_real_places_are_kept_unasked(sites, name):
    assert name in names(sites(Elm=0.1, **{name: 0.2}))


def test_any_other_name_that_starts_with_a_negation_is_a_question(sites, questions):
    table = sites(**{"Elm": 0.1, "Nicht erfasst": 0.2, "Non Sung": 0.1})
    assert answers(questions(table)) == {"places": {"Nicht erfasst": "drop", "Non Sung": "drop"}}
    assert names(table, places={"Nicht erfasst": "drop", "Non Sung": "keep"}) == ["Elm", "Non Sung"]


def test_regions_that_also_hold_unassigned_cases_are_questions(sites, questions):
    table = sites(42, **dict.fromkeys("ABCDEFGHxy", 0.1))
    table.loc[table["site"] > "Z", COUNTS] //= 6
    regions = summed(table, "North", "ABCDx"), summed(table, "South", "EFGHy")
    whole = pd.concat([table[table["site"] < "Z"], *regions])
    assert names(whole, **answers(questions(whole))) == list("ABCDEFGH")


@pytest.mark.parametrize("cumulative", [False, True])
def test_regions_are_found_though_some_rows_are_missing(sites, cumulative):
    table = sites(**dict.fromkeys("ABCDE", 0.1))
    whole = pd.concat([table, summed(table, "North", "ABC"), summed(table, "South", "DE")])
    if cumulative:
        whole[COUNTS] = whole.groupby("site")[COUNTS].cumsum()
        whole = whole[whole["date"].isin(whole["date"].unique()[::2])]
    assert names(whole.sample(frac=0.96, random_state=0)) == list("ABCDE")


def test_a_region_of_one_district_is_a_question(sites, questions):
    table = sites(**dict.fromkeys("ABCD", 0.1))
    whole = pd.concat([table, summed(table, "North", "ABC"), summed(table, "South", "D")])
    assert names(whole, **answers(questions(whole))) == list("ABCD")


def test_regions_are_found_by_their_tests_where_positives_are_withheld(sites):
    table = sites(A=0.004, B=0.006, C=0.005, D=0.05)
    whole = pd.concat([table, summed(table, "North", "ABC")], ignore_index=True)
    whole["positives"] = whole["positives"].astype(str).mask(whole["positives"] < 5, "<5")
    assert names(whole) == list("ABCD")


@pytest.mark.parametrize("seed", range(10))
def test_unrelated_places_on_one_wave_are_all_kept_unasked(seed):
    rng = np.random.default_rng(seed)
    days, count = rng.choice([3, 10, 60]), rng.choice([4, 12, 40])
    cells = pd.date_range("2021-03-01", periods=days), [f"S{n}" for n in range(count)]
    table = pd.MultiIndex.from_product(cells, names=["date", "site"]).to_frame(index=False)
    sizes = np.outer(2 + np.sin(np.arange(days) / 5), rng.lognormal(5, 1, count))
    table["tests"] = rng.poisson(sizes.ravel())
    table["positives"] = rng.binomial(table["tests"], 0.1)
    assert len(names(table, counts="daily")) == count


@pytest.mark.parametrize("header", ["NUTS3", "teryt", "kod", "geo_id", "LTLA21CD"])
def test_a_code_joins_a_place_s_old_name_and_its_new(sites, header):
    table = sites(Elm=0.1, Oak=0.2)
    table[header] = table["site"].map({"Elm": "K101", "Oak": "K102"})
    table.loc[(table["site"] == "Elm") & (table["date"] > "2021-03-14"), "site"] = "Aspen"
    assert names(table) == ["Aspen", "Oak"]


def test_two_names_at_once_under_one_code_are_a_question(sites, questions):
    table = sites(Elm=0.1, Oak=0.2, Yew=0.1).assign(code=lambda t: t["site"].str[0] + "1")
    twice = pd.concat([table, table[table["site"] == "Elm"].assign(site="Aspen")])
    assert totals(twice, **answers(questions(twice))) == table[COUNTS].sum().tolist()


def test_one_clinic_may_close_as_another_opens(sites):
    table = sites(**{"North Clinic": 0.1, "South Clinic": 0.2})
    assert len(names(table[(table["site"] < "S") == (table["date"] < "2021-03-14")])) == 2


def test_a_name_with_just_the_days_that_a_county_lacks_is_a_question(sites, questions):
    table = sites(Alachua=0.1, Okaloosa=0.2, Broward=0.1).rename(columns={"site": "county"})
    table.loc[[2, 8, 14], "county"] = "Ft Lauderdale"
    assert answers(questions(table.assign(state="FL"))) == {"places": {"Ft Lauderdale": "Broward"}}


def test_a_much_revised_extract_below_the_first_is_a_question(sites, questions):
    table = sites(Elm=0.1, Oak=0.2)
    first = table.head(30).assign(positives=lambda t: t["positives"] // 2)
    both = pd.concat([first, table])
    assert totals(both, **answers(questions(both))) == table[COUNTS].sum().tolist()


@pytest.mark.parametrize(
    ("header", "values"),
    [("disease_id", [1, 2]), ("vaccine_preventable_disease", "ab"), ("lab", ["Flu A", "RSV"])],
)
def test_diseases_are_never_simply_added_up(sites, questions, header, values):
    parts = (
        sites(Elm=rate).assign(**{header: v}) for rate, v in zip((0.1, 0.3), values, strict=True)
    )
    (question,) = questions(pd.concat(parts))
    assert (question.setting, question.key) == ("where", header)


@pytest.mark.parametrize("mark", ["n<5", "moins de 5", "5未満", "<5 cases", "LNE", "..", "-1", ""])
def test_marks_for_small_counts(sites, mark):
    table = sites(60, Elm=0.005, Oak=0.05)
    hidden = table["positives"].astype(str).mask(table["positives"].between(1, 4), mark)
    found = load_data(table.assign(positives=hidden)).totals().loc["Elm", COUNTS]
    true = table.groupby("site")[COUNTS].sum().loc["Elm"]
    assert found.tolist() == pytest.approx(true.tolist(), rel=0.05)


def test_a_large_place_s_blanks_are_not_small_counts(sites):
    table = sites(60, Elm=0.008, Oak=0.05).query("positives >= 5")
    table["positives"] = table["positives"].mask((table["site"] == "Oak") & (table.index < 20))
    assert totals(table)[0] == table["positives"].sum()


def test_an_unknown_mark_is_refused_with_a_way_out(load):
    with pytest.raises(InputError, match=r"Line 2.*'wenige'.*write a withheld count as <5"):
        load("date,site,positives", "2021-03-01,Elm,wenige", "2021-03-02,Elm,7")


@pytest.mark.parametrize(
    ("header", "cell", "first", "last"),
    [
        *(
            ("week", week, "2021-03-01", "2021-03-07")
            for week in ("KW 9/2021", "9/2021", "2021 week 9", "2021.09", "2021v9", "W9 2021")
        ),
        ("week", "2021-03-01 to 2021-03-07", "2021-03-01", "2021-03-07"),
        ("month", "02/2021", "2021-02-01", "2021-02-28"),
        ("month", "Feb-21", "2021-02-01", "2021-02-28"),
        ("TIME_PERIOD", "2021M02", "2021-02-01", "2021-02-28"),
    ],
)
def test_weeks_and_months(load, header, cell, first, last):
    panel = load(f"{header},site,new_cases", f"{cell},Elm,70")
    assert panel.dates.equals(pd.date_range(first, last))


@pytest.mark.parametrize("value", ["tests", "new_results_reported", "n"])
def test_rows_of_positive_and_negative_results(sites, value):
    table = sites(Elm=0.1, Oak=0.2)
    results = {"Detected": table["positives"], "Not Detected": table["tests"] - table["positives"]}
    long = table[["date", "site"]].assign(**results).melt(["date", "site"], None, "result", value)
    assert totals(long) == table[COUNTS].sum().tolist()


def test_unknown_headers_are_asked_about_together(sites, questions):
    table = sites(Elm=0.1, Oak=0.2)
    foreign = table.rename(columns={"tests": "näytteet", "positives": "tartunnat"})
    assert totals(foreign, **answers(questions(foreign))) == table[COUNTS].sum().tolist()


def test_positives_by_two_methods_among_all_tests_are_a_question(sites, questions):
    table = sites(Elm=0.1).rename(columns={"positives": "pcr_positives"}).assign(ag_positives=3)
    (question,) = questions(table)
    assert list(question.choices) == ["pcr_positives", "ag_positives"]


@pytest.mark.parametrize(
    ("name", "encoding"), [("Gdańsk", "cp1250"), ("Děčín", "cp1250"), ("Москва", "cp1251")]
)
def test_each_encoding_is_offered_with_its_spelling(save, questions, name, encoding):
    path = save(f"date,town,new_cases\n2021-03-01,{name},5\n".encode(encoding))
    (question,) = questions(path)
    assert question.choices[encoding] == name
    assert names(path, encoding=encoding) == [name]


def last_week_s_rates(table):
    tests, positives = (c[-7:].sum(axis=0) for c in load_data(table).routine_counts())
    return positives / tests


def test_positives_that_come_weekly_go_with_the_week_s_tests(sites):
    table = sites(38, Elm=0.05, Oak=0.1)
    elm = table.index[table["site"] == "Elm"]
    told = table["positives"][elm].cumsum().where(np.arange(38) % 7 == 6).ffill().fillna(0)
    table.loc[elm, "positives"] = told.diff().fillna(0)
    assert last_week_s_rates(table) == pytest.approx([0.05, 0.1], rel=0.1)
    assert totals(table) == table[COUNTS].sum().tolist()


def test_an_outbreak_stays_on_its_day(load_series):
    positives = [1, 0, 0, 0, 0, 0, 60, 40, 20]
    assert load_series(positives, [200] * 9).positives.ravel().tolist() == positives


def test_negatives_that_fill_in_by_degrees(sites):
    table = sites(42, Elm=0.05)
    share = np.r_[np.ones(38), 0.75, 0.7, 0.4, 0.1]
    table["tests"] = table["positives"] + ((table["tests"] - table["positives"]) * share).round()
    assert np.isnan(load_data(table).complete_tests).sum() == 4


def test_results_over_a_week_old_are_named(sites):
    table = sites(Elm=0.3, Oak=0.1).query("site == 'Oak' or date <= '2021-03-18'")
    panel = load_data(table)
    assert "Elm (its last are 10 days old" in panel.doubts[0]
    assert not panel.silent.any()


def test_a_trickle_of_tests_does_not_end_the_wait_for_a_lump(load_series):
    tests = [*[200] * 14, 0, 0, 0, 0, 15, 0, 1385, *[200] * 7]
    panel = load_series([10] * 28, tests)
    assert panel.tests.ravel().tolist() == [200] * 28


def test_an_exponent_settles_the_decimal_mark(load):
    assert load("date,site,new_cases", "2021-03-01,Elm,1.200E+03").positives.sum() == 1200


def test_a_bad_week_beside_its_year_is_the_line_named(load):
    with pytest.raises(InputError, match=r"Line 4.*'5x' is not a date"):
        load("year,week,site,new_cases", "2021,3,Elm,1", "2021,4,Elm,2", "2021,5x,Elm,3")


def test_synthetic_data_stays_marked_however_often_it_is_saved():
    again = load_data(load_data(state="Delaware").to_frame())
    assert set(again.to_frame()["source"]) == {"synthetic"}


def test_new_york_city_or_its_boroughs(load, save, questions):
    header, nassau = "date,county,state,fips,new_cases", "2021-03-01,Nassau,NY,36059,9"
    named = load(header, nassau, "2021-03-01,City of New York,NY,36061,90")
    assert labels(named.counties) == ["Nassau", "New York City"]

    path = save("\n".join([header, nassau, "2021-03-01,New York,NY,36061,90"]))
    assert names(path, **answers(questions(path))) == ["Nassau", "New York City"]
    assert names(path, places={"New York": "keep"}) == ["Nassau", "New York"]

    boroughs = ["Bronx", "Kings", "New York", "Queens", "Richmond"]
    rows = (f"2021-03-01,{name},NY,,10" for name in [*boroughs, "New York City"])
    assert labels(load(header, *rows).counties) == boroughs


def test_a_negated_header_is_never_read_as_the_header(sites):
    with pytest.raises(InputError, match="HEADER!=VALUE"):
        load_data(sites(Elm=0.1, Oak=0.2), where={"!site": "Elm"})


def test_one_of_fdoh_s_early_replies_gives_its_totals(save, fdoh_replies):
    assert totals(save(fdoh_replies["20200421.json"], "20200421.json")) == [111, 1120]


def test_batches_add_up_unless_they_give_the_same_figures_again(load):
    def table(second):
        pairs = (f"2021-03-0{n},Elm,{batch},{20 + n if batch == 1 else second(n)}"
                 for n in range(1, 8) for batch in (1, 2))  # fmt: skip
        return load("date,site,batch,positives", *pairs, counts="daily")

    assert table(lambda n: 3).positives.sum() == sum(range(21, 28)) + 7 * 3
    with pytest.raises(InputError, match="rows for each 'batch'"):
        table(lambda n: 21 + n)
