"""Made-up tables in the styles of real publishers."""

import pandas as pd
import pytest

from testalloc import InputError
from testalloc.datasets import load_data
from testalloc.places.county import labels

NEW = [12, 30, 18, 25, 9]
STYLES = {
    "UK": (
        "areaCode,areaName,date,newCasesBySpecimenDate,cumCasesBySpecimenDate,newCasesRollingRate",
        ["E1,Kent,{day},{new},{total},3.2"],
    ),
    "France": (
        "dep;jour;P;T;cl_age90",
        ["2A;{day};{most};90;09", "2A;{day};2;90;19", "2A;{day};{new};180;0"],
    ),
    "Germany": (
        "Bundesland,Landkreis,Altersgruppe,AnzahlFall,AnzahlTodesfall,Meldedatum,Datenstand",
        [
            "Bayern,Fürth,A15-A34,{most},0,{day},01.03.2021",
            "Bayern,Fürth,A80+,2,1,{day},01.03.2021",
        ],
    ),
    "Italy": (
        "data,denominazione_regione,totale_positivi,nuovi_positivi,totale_casi",
        ["{day}T17:00:00,Lazio,7,{new},{total}"],
    ),
    "Brazil": (
        "estado;municipio;data;casosAcumulado;casosNovos",
        ["PA;Belém;{day};{total};{new}", "PA;;{day};999;99"],
    ),
    "California": (
        "date,area,area_type,cases,total_tests,positive_tests",
        ["{day},Kern,County,1,200.0,{new}.0", "{day},California,State,9,900.0,99.0"],
    ),
    "all ages": (
        "date,county,age,new cases",
        ["{day},Elm,0-17,2", "{day},Elm,18+,{most}", "{day},Elm,All ages,{new}"],
    ),
    "an export date": (
        "Date_of_report,Date_of_publication,Municipality_name,new cases",
        ["2021-03-01,{day},Ede,{new}"],
    ),
    "England by age": (
        "areaName,date,age,cases",
        ["Kent,{day},00_04,1", "Kent,{day},00_59,{most}", "Kent,{day},60+,2", "Kent,{day},90+,1"],
    ),
    "Wales": (
        "Local Authority,Specimen date,Cases (new),Cumulative cases",
        ["Powys,{day},{new},{total}", "Outside Wales,{day},1,1"],
    ),
    "Spain": (
        "provincia_iso,sexo,grupo_edad,fecha,num_casos,num_hosp",
        ["NA,H,0-9,{day},{most},0", "NA,M,0-9,{day},2,1"],
    ),
    "Europe": ("dateRep,day,month,year,cases,country", ["{day},{number},1,2021,{new},Malta"]),
    "a date in parts": ("year,month,day,site,cases", ["2021,1,{number},Elm,{new}"]),
    "a percentage": ("date,county,% Positive,Cases", ["{day},Elm,7,{new}"]),
    "one site by sex": ("date,sex,new cases", ["{day},F,{most}", "{day},M,2"]),
    "batches": ("date,site,kits,positives", ["{day},Elm,50,{most}", *["{day},Elm,9,1"] * 2]),
    "pasted twice": ("date,site,kits,positives", ["{day},Elm,50,{new}"] * 2),
    "no site": ("date,kits,positives", ["{day},50,{new}"]),
}


@pytest.mark.parametrize("style", STYLES)
def test_styles(load, style):
    header, rows = STYLES[style]
    cells = [
        {"day": f"2021-01-0{n}", "number": n, "new": new, "most": new - 2, "total": sum(NEW[:n])}
        for n, new in enumerate(NEW, 1)
    ]
    panel = load(header, *(row.format(**day) for day in cells for row in rows))
    assert panel.positives.T.tolist() == [NEW]


def test_a_column_a_day(load):
    header = "County,New cases 1/13/21,Tests 1/13/21,New cases 1/14/21,Tests 1/14/21"
    panel = load(header, "Elm,3,40,2,30", "Oak,1,20,5,10", "Counts are provisional")
    assert (panel.positives.tolist(), panel.tests.tolist()) == (
        [[3, 1], [2, 5]],
        [[40, 20], [30, 10]],
    )


def test_a_column_a_county(load):
    assert load("Date,Alachua,Broward", "2021-01-01,3,9", "2021-01-02,1,4").positives.sum() == 17
    with_total = load("Date,Total cases,Alachua,Broward", "2021-01-01,12,3,9")
    assert with_total.positives.tolist() == [[3, 9]]
    panel = load("Date,Elm,Oak", "2021-01-01,3,9", columns={"county": "*"})
    assert labels(panel.counties) == ["Elm", "Oak"]


@pytest.mark.parametrize(
    ("header", "cell", "first"),
    [
        ("year_week", "2021-01", "2021-01-04"),
        ("year,week", "2021,1", "2021-01-04"),
        ("week_start", "2021-01-04", "2021-01-04"),
        ("week_ending", "2021-01-09", "2021-01-03"),
    ],
)
def test_a_week_covers_the_days_its_header_says(load, header, cell, first):
    panel = load(f"country,{header},new_cases", f"Malta,{cell},70")
    assert panel.dates.equals(pd.date_range(first, periods=7))


@pytest.mark.parametrize(
    ("header", "first"), [("date", "2020-12-29"), ("start_date", "2021-01-04")]
)
def test_reports_a_day_late_still_cover_every_day(load, header, first):
    rows = ["2021-01-04,Elm,70", "2021-01-12,Elm,80", "2021-01-18,Elm,60"]
    panel = load(f"{header},site,new cases", *rows)
    assert panel.dates.equals(pd.date_range(first, periods=21))
    assert panel.positives.sum() == 210
    assert panel.positives.min() >= 8


def test_a_kit_log_with_gaps_and_a_late_site(load):
    panel = load(
        "date,site,kits,positives",
        "2021-01-01,Elm,9,1",
        "2021-01-03,Elm,10,2",
        "2021-01-03,Oak,5,0",
    )
    assert panel.tests.tolist() == [[9, 0], [0, 0], [10, 5]]


def test_running_totals_by_age_survive_a_missing_row(load):
    rows = ["01,0-17,10", "01,18+,50", "02,18+,55", "03,0-17,12", "03,18+,60"]
    panel = load("site,date,age,cumulative cases", *(f"Elm,2021-01-{row}" for row in rows))
    assert panel.positives.ravel().tolist() == [0, 5, 7]


def test_a_place_that_totals_the_others_is_left_out(load):
    parts = {"Ash": 1, "Elm": 2, "Oak": 4, "Woodland": 7}
    rows = (f"2021-01-0{day},{name},{n * day}" for day in (1, 2, 3) for name, n in parts.items())
    assert labels(load("date,area,new cases", *rows).counties) == ["Ash", "Elm", "Oak"]


def test_negatives_stand_in_for_tests(load):
    assert load("date,site,positive,negative", "2021-01-01,Elm,3,40").tests.tolist() == [[43]]


def test_the_numbers_show_their_kind(load_series):
    rising = list(range(100, 200, 10))
    judged = load_series(rising, counts=None)
    assert judged.positives.sum() == 90
    assert "--counts daily" in " ".join(judged.notes)
    assert load_series([5, 9, 4, 8, 3], counts=None).positives.sum() == 29
    mixed = load_series(rising, [500] * 10, counts="cumulative", test_counts="daily")
    assert (mixed.positives.sum(), mixed.tests.sum()) == (90, 5000)


@pytest.mark.parametrize(
    ("lines", "message", "settings", "total"),
    [
        (
            ["date,site,cases", "2021-01-01,Elm,5", "2021-01-02,Elm,7"],
            "new counts or running totals.*--counts",
            {"counts": "daily"},
            12,
        ),
        (
            ["date,site,hits", "2021-01-01,Elm,5"],
            "--column positives=",
            {"columns": {"positives": "HITS"}},
            5,
        ),
        (
            ["date,site,cases,confirmed", "2021-01-01,Elm,5,4"],
            "'cases' or 'confirmed'",
            {"columns": {"positives": "confirmed"}},
            4,
        ),
        (
            [
                "date,site,category,band,cases",
                *(
                    f"2021-01-01,Elm,{row}"
                    for row in ["Age,0-17,2", "Age,18+,8", "Sex,F,6", "Sex,M,4"]
                ),
            ],
            "--where category=Age",
            {"where": {"category": "age"}},
            10,
        ),
        (
            ["date,site,type,cases", "2021-01-01,Elm,Confirmed,9", "2021-01-01,Elm,Deaths,1"],
            "--where type=Confirmed",
            {"where": {"type": "confirmed"}},
            9,
        ),
        (
            ["date,site,version,cases", "2021-01-01,Elm,v1,8", "2021-01-01,Elm,v2,9"],
            "--where version=v2",
            {"where": {"version": "v2"}},
            9,
        ),
        (
            ["date,site,weekly cases,count", "2021-01-01,Elm,70,9", "2021-01-02,Elm,68,8"],
            "rows overlap",
            {"columns": {"positives": "count"}},
            17,
        ),
        (
            [
                "date,site,cases",
                *(f"2021-01-{d:02},{site},{d}" for d in (1, 8, 15, 22) for site in "ABC"),
            ],
            "new counts or running totals",
            {"counts": "daily"},
            138,
        ),
    ],
)
def test_a_doubt_names_the_setting_that_settles_it(load, lines, message, settings, total):
    with pytest.raises(InputError, match=message):
        load(*lines)
    assert load(*lines, **settings).positives.sum() == total


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["County,Date,Cases", "Elm,2021-01-01,3", ",2021-01-02,1", ",2021-01-03,2"], "merged"),
        (["Date,County,Cases", "2021-01-01,Elm,3", ",Oak,1", ",Ash,2"], "merged"),
        ([",Elm,Oak", "Date,Cases,Cases", "2021-01-01,3,4"], "header has two rows"),
        (["County,Cases 03-04,Cases 03-05", "Elm,1,2"], "need their year"),
        (["date,site,positive %,tests", "2021-01-01,Elm,5,200"], "no positives column"),
        (["Case,Date,Site", *(f"{n},2021-01-{n},Elm" for n in range(10, 20))], "single cases"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(load, lines, message):
    with pytest.raises(InputError, match=message):
        load(*lines)


def test_the_clean_table_reads_back_unchanged(load_series):
    panel = load_series(list(range(30)), [None, *range(100, 129)])
    assert load_data(panel.to_frame(), populations={"Elm": 58_000}).digest == panel.digest
