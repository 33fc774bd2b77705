import pandas as pd
import pytest

from testalloc import County, InputError
from testalloc.datasets import load_data
from testalloc.datasets.side_tables import read_by_county
from testalloc.places.census import places

SVI = """\ufeffST,STATE,ST_ABBR,COUNTY,FIPS,RPL_THEME1,RPL_THEMES
01,Alabama,AL,Lee,01081,0.9,0.1
12,Florida,FL,Lee,12071,0.9,0.6
12,Florida,FL,Bay,12005,0.9,-999
36,New York,NY,Bronx,36005,0.9,1
36,New York,NY,Richmond,36085,0.9,0.5
"""
SITES = [County("Elm"), County("Oak"), County("Ash")]


def test_the_vulnerability_index_as_cdc_publishes_it(save):
    counties = [places()[code] for code in ("12005", "12071", "36998")]
    weights = read_by_county(save(SVI), "weight", counties=counties)
    city = (1_418_207 + 0.5 * 476_143) / (1_418_207 + 476_143)
    assert weights.to_dict() == pytest.approx({"Lee": 0.6, "New York City": city})
    assert weights.name == "RPL_THEMES"


def test_one_file_holds_several_limits(save):
    path = save(
        "Site,Floor,Max kits,Daily capacity,On hand\nELM,5,50,9,0\nOak,,70,8,3\nTotal,5,120,17,3\n"
    )
    read = {
        name: read_by_county(path, name, counties=SITES).to_dict()
        for name in ("minimum", "maximum", "capacity", "stock")
    }
    assert read == {
        "minimum": {"Elm": 5},
        "maximum": {"Elm": 50, "Oak": 70},
        "capacity": {"Elm": 9, "Oak": 8},
        "stock": {"Elm": 0, "Oak": 3},
    }


def test_a_mistyped_site_is_refused_with_the_nearest():
    table = pd.DataFrame({"site": ["Elm", "Oka"], "stock": [1, 2]})
    with pytest.raises(InputError, match=r"'Oka' is none.*Did you mean 'Oak'"):
        read_by_county(table, "stock", counties=SITES)
    assert read_by_county(table, "stock", counties=SITES, others=True).to_dict() == {"Elm": 1}


def test_a_bad_population_names_its_file(save, sites):
    people = save("site,population\nElm,lots\n", "people.csv")
    with pytest.raises(InputError, match=r"people\.csv: Line 2.*'lots'"):
        load_data(sites(Elm=0.1), populations=people)
