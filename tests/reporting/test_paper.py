"""Every figure, measured at the widths of a paper."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import testalloc as ta
from testalloc.audit.figures import plot_choices, plot_rationality
from testalloc.reporting import style
from testalloc.reporting.figures.canvas import figure_of
from testalloc.reporting.figures.gallery import pictures

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SITES = [f"Community Health Center of District {n}, Walk-in Testing Site" for n in range(40)]


@pytest.fixture(scope="module")
def plots(made):
    """One of each kind, with long names and seven agents."""
    agents = [ta.PopulationAgent(), ta.ThompsonAgent(), ta.UCBAgent(), ta.ClairvoyantAgent()]
    agents += [ta.EpsilonGreedyAgent(epsilon=epsilon) for epsilon in (0, 0.1, 0.5)]
    scores = [ta.PositivesScore(), ta.EquityScore(), ta.DetectionDelayScore()]
    unsure = {"uncertainty": {"saturation": (0.25, 0.8)}, "replications": 10}
    simulation = ta.Simulation(agents=agents, scores=scores, end="2020-06-20", **unsure)
    runs = simulation.sweep(kits_per_day=[1000, 5000, 50_000]).run(1)
    found = {}
    for results in (runs.select(kits_per_day=5000), runs):
        for picture in pictures(results):
            found.setdefault(picture.name.partition("-")[0], picture.draw)
    sites = made(counties=[ta.County(name) for name in SITES], days=400)
    plan = pd.DataFrame({"county": SITES, "kits": 900 * np.arange(40), "rate": 0.1})
    plan = plan.assign(rate_low=0.05, rate_high=0.2)
    return found | {
        "heat maps": partial(ta.plot_maps, sites),
        "plan": partial(ta.plot_plan, plan, caption="Made up."),
    }


@pytest.mark.parametrize("width", [3.5, 7])
def test_nothing_is_clipped_or_overlaps(plots, faults, width):
    assert len(plots) == 15
    for name, plot in plots.items():
        figure = figure_of(plot(width=width))
        assert (name, figure.get_figwidth(), faults(figure)) == (name, width, [])


@pytest.mark.parametrize(("size", "layout"), [((3.5, 3), None), ((7, 4), "constrained")])
def test_nor_on_a_callers_axes(plots, faults, size, layout):
    for name, plot in plots.items():
        figure = Figure(size, layout=layout)
        plot(ax=figure.subplots(1, 1 + ("maps" in name)))
        assert (name, faults(figure)) == (name, [])


@pytest.mark.parametrize("name", ["scores", "pareto", "winners", "maps"])
def test_nor_after_a_figure_is_resized(plots, faults, name):
    figure = figure_of(plots[name]())
    figure.set_size_inches(3.5, 3.2)
    assert not faults(figure)


def test_nor_in_the_bandits_or_the_audits(faults):
    bandit = ta.run_bandit([0.2, 0.8], pulls=1000, trials=1, sweep=[0, 1], workers=1)
    audit = ta.audit_escape(ta.simulate_escape([1, 2, 5000], 10), draws=10)
    drawn = [plot(bandit, width=3.5) for plot in (ta.plot_bandit_regret, ta.plot_bandit_epsilon)]
    drawn += [plot(audit, width=3.5) for plot in (plot_choices, plot_rationality)]
    assert [faults(figure_of(drawing)) for drawing in drawn] == [[]] * 4


def test_every_title_and_caption_can_be_left_out(plots):
    for name, plot in plots.items():
        figure = figure_of(plot(title=False, caption=False))
        assert not any(ax.get_title("left") for ax in figure.axes), name
        assert not figure.get_supxlabel() or figure.get_supxlabel().startswith("Not shown")


def test_a_title_and_caption_can_be_replaced_and_a_later_title_outlasts_resizing(made):
    ax = ta.plot_scores(made(), title="Mine", caption="Also mine.")
    assert (ax.get_title("left"), ax.figure.get_supxlabel()) == ("Mine", "Also mine.")
    ax.set(title="Later", xlabel="Later too")
    ax.figure.set_size_inches(4, 3)
    assert (ax.get_title("left"), ax.get_xlabel()) == ("Later", "Later too")


def test_a_callers_own_margins_are_kept(made):
    figure = Figure()
    figure.subplots_adjust(left=0.4)
    ax = ta.plot_scores(made(), ax=figure.subplots())
    style.render(ax, "png")
    assert ax.get_position().x0 == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": 350}, "from 2 to 50 inches"),
        ({"width": "wide"}, "from 2 to 50 inches"),
        ({"width": 4, "ax": Figure().subplots()}, "not both"),
        ({"ax": Figure()}, "ax"),
    ],
)
def test_a_bad_size_or_axes_is_refused(made, options, message):
    with pytest.raises(ta.InputError, match=message):
        ta.plot_scores(made(), **options)
