import io
import itertools
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from PIL import Image, ImageFilter

from testalloc import (
    County,
    InputError,
    plot_kits,
    plot_maps,
    plot_pareto,
    plot_scores,
    save_figure,
)
from testalloc.reporting import style
from testalloc.scenario.catalog import AGENTS


def printed_by(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout


def test_built_in_agents_have_colours_of_their_own():
    assert len({style.agent_colour(name) for name in AGENTS.classes}) == len(AGENTS.classes)


@pytest.mark.parametrize(
    "variants",
    [
        [f"epsilon-greedy(epsilon={value})" for value in (0, 0.05, 0.1, 0.2, 0.5, 1)],
        [f"thompson(discount={value})" for value in (0.9, 0.97, 0.99, 1)],
    ],
)
def test_usual_variants_are_told_apart(variants):
    labels = [variants[0].partition("(")[0], *variants]
    colours = [np.array(to_rgb(style.agent_colour(label))) for label in labels]
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(colours, 2)) > 0.1


def test_a_colour_is_the_same_in_another_process():
    code = "from testalloc.reporting import agent_colour; print(agent_colour('mine'))"
    assert printed_by(code).strip() == style.agent_colour("mine")


def test_the_terminal_needs_no_matplotlib():
    code = "import sys, testalloc.cli.results; print('matplotlib' in sys.modules)"
    assert printed_by(code).strip() == "False"


@pytest.mark.parametrize(
    ("suffix", "start"), [("PNG", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_the_suffix_sets_the_format_and_files_repeat(made, tmp_path, suffix, start):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        save_figure(plot_scores(made()), path)
    assert paths[0].read_bytes().startswith(start)
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match="figure format 'bmp'"):
        save_figure(style.axes(), tmp_path / "a.bmp")
    assert not list(tmp_path.iterdir())


def test_figures_show_in_notebooks_and_leave_settings_alone(made):
    with mpl.rc_context({"text.usetex": True, "font.size": 31}):
        assert plot_scores(made())._repr_png_().startswith(b"\x89PNG")
        assert (mpl.rcParams["text.usetex"], mpl.rcParams["font.size"]) == (True, 31)


def test_a_callers_axes_are_used_and_captioned(made):
    mine, other = Figure().subplots(1, 2)
    assert plot_scores(made(), ax=mine) is mine
    assert "Synthetic figures" in " ".join(mine.texts[-1].get_text().split())
    assert not other.has_data()


def test_a_png_matches_matplotlibs_own_drawing(made):
    """Our quicker way of setting text must put the same ink in the same places."""
    ax, file = plot_pareto(made(), width=4), io.BytesIO()
    ax.figure.savefig(file, format="png")
    ours, theirs = (
        np.array(Image.open(each).convert("L").filter(ImageFilter.BoxBlur(5)), float)
        for each in (io.BytesIO(style.render(ax, "png")), file)
    )
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.97


def test_the_resolution_can_be_chosen_and_is_put_back(made):
    ax = plot_scores(made(), width=3.5)
    usual = style.render(ax, "png")
    assert Image.open(io.BytesIO(style.render(ax, "png", dpi=600))).width == 2100
    assert (
        Image.open(io.BytesIO(style.render(ax, "png"))).size == Image.open(io.BytesIO(usual)).size
    )


def test_drawing_changes_no_setting_even_for_a_moment(made, monkeypatch):
    results, changed = made(), []
    style.axes()  # the first figure may make matplotlib choose its backend
    for method in ("__setitem__", "_set", "_update_raw"):
        monkeypatch.setattr(mpl.RcParams, method, lambda *call: changed.append(call[1:]))
    style.render(plot_scores(results), "png")
    assert not changed


def test_threads_draw_what_they_would_have_drawn_alone(made):
    results, before = made(), dict(dict.items(mpl.rcParams))
    jobs = [(3.5, "png"), (7, "svg"), (3.5, "pdf"), (7, "png"), (3.5, "svg")]

    def draw(job):
        return style.render(plot_scores(results, title=f"${job}$", width=job[0]), job[1])

    with ThreadPoolExecutor(len(jobs)) as threads:
        assert list(threads.map(draw, jobs)) == [draw(job) for job in jobs]
    assert dict(dict.items(mpl.rcParams)) == before


def test_the_users_font_and_size_are_used(made, drawn_texts):
    with mpl.rc_context({"font.family": "DejaVu Serif", "font.size": 8}):
        ax = plot_scores(made(), width=3.5)
    assert {text.get_fontname() for text in drawn_texts(ax.figure)} == {"DejaVu Serif"}
    assert ax.get_yticklabels()[0].get_size() == ax.xaxis.label.get_size() == 8
    assert b"DejaVuSans" not in style.render(ax, "pdf")


def test_text_is_literal_within_styled_and_free_to_be_mathtext_after():
    with style.styled():
        ax = style.axes()
        inside = ax.text(0, 0, r"$\frac{$")
    assert (inside.get_parse_math(), ax.text(0, 0, r"$\beta$").get_parse_math()) == (False, True)
    assert style.render(ax, "png").startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "language"), [("北京市", "zh-cn"), ("서울", "ko"), ("दिल्ली", "hi")]
)
def test_other_scripts_are_drawn_with_a_font_that_has_them(made, name, language):
    command = ["fc-list", f":lang={language}"]
    if not (shutil.which("fc-list") and subprocess.run(command, capture_output=True).stdout):
        pytest.skip("needs fonts-noto-core and fonts-noto-cjk")
    ax = plot_kits(made(counties=[County(name)]))
    families = ax.get_yticklabels()[0].get_fontfamily()
    spare = get_font(findfont(FontProperties(family=[families[-1]])))
    assert "Last Resort" not in spare.family_name
    assert all(spare.get_char_index(ord(letter)) for letter in name)
    assert all(style.render(ax, format) for format in style.FORMATS)


@pytest.mark.filterwarnings("error")
def test_a_letter_that_no_font_has_is_a_box_and_no_warning(made):
    ax = plot_kits(made(counties=[County("a\U000e0fffb")]))
    assert "Last Resort" in ax.get_yticklabels()[0].get_fontfamily()[-1]
    assert style.render(ax, "png")


def test_a_notebook_shows_a_pair_of_maps_as_a_picture(made):
    assert plot_maps(made())._repr_png_().startswith(b"\x89PNG")
