import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

from testalloc.reporting.figures import fitting
from testalloc.reporting.figures.fonts import Font

CLINICS = [
    f"Community Health Center of the {part} District, Walk-in Testing Site"
    for part in ("Northern", "Southern", "Eastern", "Western")
]


@pytest.mark.parametrize("text", ["Miami-Dade", "WWW 1,000", "illicit fill", "ε = 0.25"])
def test_a_measured_width_is_a_little_over_matplotlibs_own(text):
    true, _, _ = TextToPath().get_text_width_height_descent(text, FontProperties(size=9), False)
    assert true <= Font(9).width(text) <= 1.15 * true


def test_names_that_differ_in_the_middle_keep_the_part_that_differs():
    for short in (fitting.shorten_all(CLINICS, 26), fitting.fit(CLINICS, Font(9), 120, 1)):
        parts = ("North", "South", "East", "West")
        assert all(part in text for part, text in zip(parts, short, strict=True))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.text("ab -", max_size=4), min_size=2, max_size=8), st.integers(8, 30))
def test_names_that_differ_are_never_cut_alike(middles, most):
    names = [f"{'x' * 30}{middle}{'y' * 30}{middle[::-1]}{'z' * 30}" for middle in middles]
    short, fitted = fitting.shorten_all(names, most), fitting.fit(names, Font(9), 7 * most, 1)
    assert len(set(short)) == len(set(fitted)) == len(set(names))
    assert max(map(len, short)) <= most
    assert max(map(Font(9).width, fitted)) <= 7 * most


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text("abW -(", max_size=80), st.integers(15, 200))
def test_wrapping_loses_no_letter_and_passes_no_edge(text, room):
    lines = fitting.wrap(text, Font(9), room)
    assert "".join(lines.split()) == "".join(text.split())
    assert Font(9).width(lines) <= room


def test_a_date_is_not_broken_at_its_hyphens():
    assert fitting.wrap("from 2020-06-01", Font(9), 65) == "from\n2020-06-01"


def test_a_cut_leaves_no_vowel_sign_without_its_letter():
    assert fitting.shorten("कि" * 20, 11) == "किकिक…किकि"
