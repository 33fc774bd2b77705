"""The real regions on which agents are tuned, and those on which they are reported.

The split was made before any agent was run on the regions outside the US. The two sets share no
county-day. New York is in both, on different dates; every other region is in one set only.
"""

import os
from functools import cache
from pathlib import Path

import pandas as pd

import testalloc as ta

STATES = "other/covid-tracking-states.csv"
NEW_YORK = "other/new-york-testing.csv"
FLORIDA = "fdoh/archive.tar.gz"
NYT = "nyt/us-counties-stitched.csv.gz"
YEAR = {"start": "2020-06-01", "end": "2021-05-31"}
FLORIDA_DAYS = {"start": "2020-09-01", "end": "2021-05-28"}  # with the state's own counts of tests
STATES_YEAR = {"start": "2020-03-08", "end": "2021-03-07"}
NYT_MONTHS = {"start": "2020-06-01", "end": "2021-03-06"}
NO_PLACE = {"NA", "neznáme", "60666"}  # unknown addresses, and Chicago's airport


def real_data() -> Path:
    if "TESTALLOC_DATA" not in os.environ:
        raise SystemExit("Set TESTALLOC_DATA to the folder of real data; see data/README.md.")
    return Path(os.environ["TESTALLOC_DATA"]).resolve()


@cache
def state_names() -> list[str]:
    """The 50 states, the District of Columbia and Puerto Rico, which have Census populations."""
    return [c.name for c in ta.load_data(real_data() / STATES).counties if c.population]


def load(file: str, **settings: object) -> ta.Panel:
    return ta.load_data(real_data() / file, **settings)


def england() -> ta.Panel:
    """Every fourth district, which keeps a run as cheap as in the other regions."""
    file = "evidence/england/routine-tests.csv"
    people = pd.read_csv(real_data() / file).groupby("ltla")["M"].first()[::4]
    roles = {"date": "mid_week", "county": "ltla", "positives": "nt", "tests": "Nt"}
    return load(file, columns=roles, counties=list(people.index), populations=people.to_dict())


def named_places(file: str, **settings: object) -> ta.Panel:
    """Without the rows that belong to no place."""
    names = [county.name for county in load(file).counties]
    return load(file, counties=[name for name in names if name not in NO_PLACE], **settings)


def tuning_sets() -> dict[str, ta.Panel]:
    return {
        "New York from June 2021": load(NEW_YORK, start="2021-06-01"),
        "Every other state": load(STATES, counties=state_names()[::2], **STATES_YEAR),
        "Belgium": named_places("other/belgium-provinces.csv", **YEAR),
        "Chicago": named_places("other/chicago-zip-codes.csv", start="2020-04-01"),
        "England": england(),
        "Ohio (modelled rates)": load(NYT, state="Ohio", **NYT_MONTHS),
    }


def held_out_sets() -> dict[str, ta.Panel]:
    """The reporting regions. Greece's border tests, which are only replayed, belong here too."""
    return {
        "Florida": load(FLORIDA, **FLORIDA_DAYS),
        "New York": load(NEW_YORK, **YEAR),
        "The remaining states": load(STATES, counties=state_names()[1::2], **STATES_YEAR),
        "Japan": load("other/japan-prefectures.csv", start="2020-06-01"),
        "Wales": load("other/wales-authorities.csv", start="2020-04-01", end="2020-12-06"),
        "Slovakia": named_places("evidence/slovakia/pcr-tests.csv", start="2020-11-17"),
    }
