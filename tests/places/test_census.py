import numpy as np
import pytest
from matplotlib.path import Path

from testalloc import InputError
from testalloc.places.census import outlines, us_counties
from testalloc.places.county import labels
from testalloc.places.names import match_counties


def test_counties_add_up_to_the_published_populations():
    assert sum(county.population for county in us_counties("Florida")) == 21_477_737
    assert sum(county.population or 0 for county in us_counties()) == 328_239_523


def test_every_label_is_unique_and_finds_its_own_county():
    counties = us_counties()
    assert match_counties(labels(counties), counties) == list(range(len(counties)))


def test_a_misspelled_state_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'Florida'"):
        us_counties("Florda")


@pytest.mark.parametrize(
    ("fips", "inside"),
    [("12095", (-81.38, 28.54)), ("36998", (-73.95, 40.65)), ("48", (-97.74, 30.27))],
    ids=["Orlando", "Brooklyn", "Austin"],
)
def test_outlines_surround_their_cities(fips, inside):
    assert any(Path(ring).contains_point(inside) for ring in outlines([fips])[fips])


def test_every_county_has_closed_rings_and_unknown_codes_have_none():
    found = outlines([county.fips for county in us_counties()] + ["99999"])
    assert len(found) == len(us_counties())
    assert all(rings and np.array_equal(rings[0][0], rings[0][-1]) for rings in found.values())
