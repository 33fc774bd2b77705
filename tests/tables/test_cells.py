import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from testalloc import InputError
from testalloc.tables.dates import parse_dates
from testalloc.tables.numbers import parse_numbers


def column(*cells, name="x"):
    return pd.Series(cells, range(2, len(cells) + 2), name=name)


@pytest.mark.parametrize(
    ("cells", "settings", "expected"),
    [
        (["1,234", "5"], {"whole": True}, [1234, 5]),
        (["1.234.567", "1.234"], {"whole": True}, [1234567, 1234]),
        (["1.234"], {"whole": True, "decimal": ","}, [1234]),
        (["1\u00a0234,0", "1'000"], {"whole": True}, [1234, 1000]),
        (["1.234", "2"], {}, [1.234, 2]),
        (["0,125", "1,250"], {}, [0.125, 1.25]),
        (["1e3", "−2", ".5", "１２"], {}, [1000, -2, 0.5, 12]),
    ],
)
def test_spellings_of_numbers(cells, settings, expected):
    assert parse_numbers(column(*cells), **settings).tolist() == expected


@pytest.mark.parametrize(
    ("cells", "settings", "message"),
    [
        (["5", "1.234"], {"whole": True}, "Line 3.*--decimal"),
        (["1,234"], {}, "--decimal"),
        (["1.5", "2.5", "3,5"], {}, "Line 4.*'3,5' is not a number"),
        (["1", "about 5"], {}, "Line 3.*not a number"),
        (["1", None], {}, "Line 3.*blank"),
        (["1e999"], {}, "not a number"),
        (["2.5"], {"whole": True}, "not a whole number"),
    ],
)
def test_doubtful_numbers_are_refused(cells, settings, message):
    with pytest.raises(InputError, match=message):
        parse_numbers(column(*cells), **settings)


def test_suppressed_counts_are_blank():
    numbers = parse_numbers(column("<5", "*", "N/A", "7"), blanks=True)
    assert numbers.isna().tolist() == [True, True, True, False]


@given(
    st.dates(datetime.date(2000, 1, 1), datetime.date(2040, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%Y-%m-%dT23:30:00-05:00"])
    | st.sampled_from(["%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a %d %b %Y", "%d%b%Y"]),
)
def test_plain_spellings_of_a_date(day, spelling):
    assert parse_dates(column(day.strftime(spelling))).dt.date.tolist() == [day]


@pytest.mark.parametrize(
    ("cells", "order", "first"),
    [
        (["3/4/21", "3/14/21"], None, "2021-03-04"),
        (["3/4/2021", "14/4/2021"], None, "2021-04-03"),
        (["3/4/2021 1:00 PM"], "mdy", "2021-03-04"),
        (["2021-03-04"], "dmy", "2021-03-04"),
        ([44197], None, "2021-01-01"),
        ([1609459200000], None, "2021-01-01"),
        (["2020-W53"], None, "2021-01-03"),
    ],
)
def test_dates_that_need_context(cells, order, first):
    assert parse_dates(column(*cells), order).iloc[0] == pd.Timestamp(first)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["3/4/2021", "3/5/2021"], "day first or month first.*--date-order"),
        (["2021-05"], "a week or a month.*--periods"),
        (["13/1/2021", "14/1/2021", "1/15/2021"], "Line 4.*another order"),
        *[([cell], "not a date") for cell in ("2021-02-30", "March 4", "today", "7")],
    ],
)
def test_doubtful_dates_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        parse_dates(column(*cells))
