import itertools
import subprocess
import sys

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from testalloc import InputError, plot_scores, save_figure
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
