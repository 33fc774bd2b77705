import pytest

from testalloc import InputError
from testalloc.places.census import us_counties
from testalloc.places.county import labels

HEADER = "date,county,state,fips,cases"
ORANGES = HEADER, "2021-01-01,Orange,Florida,,5", "2021-01-01,Orange,CA,,7", "2021-01-01,Lee,FL,,1"


def test_three_spellings_of_a_code_are_one_county(load):
    codes = enumerate(["1001", "01001", "1001.0"], 1)
    panel = load(HEADER, *(f"2021-01-0{day},,,{code},{day}" for day, code in codes))
    assert [(county.fips, county.name) for county in panel.counties] == [("01001", "Autauga")]


@pytest.mark.parametrize(
    ("name", "state", "fips"),
    [
        ("Dade", "Florida", "12086"),
        ("MIAMI-DADE", "FL", "12086"),
        ("Miami-Dade County", "florida", "12086"),
        ("De Soto", "Florida", "12027"),
        ("Saint Johns", "Florida", "12109"),
        ("Dade", "Georgia", "13083"),
        ("Baltimore", "MD", "24005"),
        ("Baltimore City", "MD", "24510"),
        ("Norfolk", "VA", "51710"),
        ("Dona Ana", "NM", "35013"),
        ('"Orange County, CA"', "", "06059"),
    ],
)
def test_spellings_of_a_county(load, name, state, fips):
    assert load(HEADER, f"2021-01-01,{name},{state},,5").counties[0].fips == fips


def test_new_york_city_stays_and_other_cities_are_left_out_by_name(load):
    panel = load(HEADER, "2021-01-01,New York City,New York,,9", "2021-01-01,Joplin,Missouri,,2")
    assert [(c.name, c.population) for c in panel.counties] == [("New York City", 8_336_817)]
    assert "Joplin" in " ".join(panel.notes)


@pytest.mark.parametrize(
    "name", ["Unknown", "Unassigned", "Out of FL", "Total", "STATEWIDE", "Florida"]
)
def test_rows_about_no_county_are_reported_and_left_out(load, name):
    panel = load(
        "date,county,positives,tests",
        "2021-01-01,Broward,1,9",
        f"2021-01-01,{name},2,9",
        state="FL",
    )
    assert labels(panel.counties) == ["Broward"]
    assert name in " ".join(panel.notes)


def test_a_shared_name_is_two_counties(load):
    assert labels(load(*ORANGES).counties) == ["Orange, California", "Lee", "Orange, Florida"]
    assert load(*ORANGES, counties=["orange, fl", "12071"]).positives.tolist() == [[5, 1]]
    assert load(*ORANGES, state="California", counties=["Orange"]).positives.tolist() == [[7]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"counties": ["Orange"]}, "'Orange, California', 'Orange, Florida'"),
        ({"counties": ["Leee"]}, "Did you mean 'Lee'"),
        ({"counties": ["Lee", "LEE County"]}, "more than once"),
        ({"state": "Florda"}, "Did you mean 'Florida'"),
    ],
)
def test_a_doubtful_choice_is_refused(load, settings, message):
    with pytest.raises(InputError, match=message):
        load(*ORANGES, **settings)


def test_the_state_is_inferred_and_regions_are_left_out_of_its_table(load):
    names = [county.name for county in us_counties("Maine")] + ["Downeast"]
    table = "date,county,cases", *(f"2021-01-01,{name},1" for name in names)
    assert load(*table).counties == us_counties("Maine")
    with pytest.raises(InputError, match="no rows for the state 'Florida'"):
        load(*table, state="Florida")


def test_states_are_regions_with_census_facts(load):
    panel = load("date,state,positives,tests", "2021-01-01,TX,1,9", "2021-01-01,Ohio,2,9")
    assert [(c.name, c.population) for c in panel.counties] == [
        ("Ohio", 11_689_100),
        ("Texas", 28_995_881),
    ]


def test_another_country_s_codes_are_not_us_states(load):
    panel = load("data,uf,casos", "2021-01-01,PA,1", "2021-01-01,SC,2")
    assert [(c.name, c.population) for c in panel.counties] == [("PA", None), ("SC", None)]


@pytest.mark.parametrize(
    ("header", "places", "names"),
    [
        ("province,region", ["Namur,South", "Liège,South"], ["Liège", "Namur"]),
        ("province,region", ["Ontario,York", "Ontario,Peel"], ["Peel", "York"]),
        ("CA,CAName", ["S1,Fife", "S2,Angus"], ["Angus", "Fife"]),
        ("code,town", ["1,Bergen", "2,Bergen", "3,Ede"], ["Bergen (1)", "Bergen (2)", "Ede"]),
        ("region,town", ["N,Hof", "S,Hof", "S,Ulm"], ["Hof (N)", "Hof (S)", "Ulm"]),
    ],
)
def test_two_columns_of_places(load, header, places, names):
    panel = load(f"date,{header},cases", *(f"2021-01-01,{place},1" for place in places))
    assert labels(panel.counties) == names


def test_other_regions_need_a_population_only_for_modelled_rates(load, save):
    table = "date,clinic,cases", "2021-01-01,Ward 1-1,1", "2021-01-01,Ward 11,2"
    with pytest.raises(InputError, match=r"needs populations.*Ward 1-1, Ward 11"):
        load(*table).rates()
    side = save('Clinic,Population\nWARD 11,"2,000"\nward 1-1,900\nElsewhere,5\n', "people.csv")
    assert [county.population for county in load(*table, populations=side).counties] == [900, 2000]
