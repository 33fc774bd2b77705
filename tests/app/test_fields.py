"""Only a number, a date or a choice that was offered gets from the browser to the library."""

import datetime
import math

import pytest

from testalloc import InputError

pytest.importorskip("shiny", reason="the app extra is not installed")
from testalloc.app.fields import Choice, Day, Number, Percent, Ticks

FIELDS = [
    Number("kits", "Kits"),
    Number("cap", "Cap", whole=False, optional=True),
    Percent("share", "Share"),
    Day("end", "Last day"),
    Choice("agent", "Policy", choices={"naive": "Share evenly"}),
    Ticks("agents", "Policies", choices={"naive": "Share evenly"}),
]


@pytest.mark.parametrize("field", FIELDS, ids=lambda field: field.key)
@pytest.mark.parametrize(
    "sent",
    ["/a/b.csv", "https://a.invalid/", "mine:Agent", ["mine:Agent"], [1, 2], {"Bay": 1}, True, -1],
    ids=repr,
)
def test_anything_else_is_refused(field, sent):
    with pytest.raises(InputError):
        field.checked(sent)


def test_values_arrive_as_the_library_takes_them():
    sent = [12, None, 99.7, "2021-01-05", "naive", ("naive",)]
    taken = [12, None, 0.997, datetime.date(2021, 1, 5), "naive", ["naive"]]
    assert [field.checked(value) for field, value in zip(FIELDS, sent, strict=True)] == taken


@pytest.mark.parametrize("sent", [None, False, 2.5, math.nan, math.inf])
def test_a_message_names_the_control(sent):
    with pytest.raises(InputError, match="“Kits”"):
        FIELDS[0].checked(sent)
