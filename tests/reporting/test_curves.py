"""Figures along a number, on a world whose yields are known."""

import numpy as np
import pytest
from matplotlib.text import Text

import testalloc as ta
from testalloc.reporting import by_label, write_figures
from testalloc.reporting.across import SupplyCurve

DAYS = 10


def simulation(agents=None, **options):
    """Every kit in Lee is positive and none in Bay, so an even split finds half."""
    world = ta.RandomTestKitEvaluator({"Bay": 0.0, "Lee": 1.0})
    agents = agents or [ta.NaiveAgent(), ta.ClairvoyantAgent()]
    usual = {"start": "2020-06-01", "end": "2020-06-10", "replications": 2, "kits_per_day": 100}
    return ta.Simulation(world, agents, world=ta.World(saturation=0), **usual | options)


def line(ax, name):
    return next(line for line in ax.lines if line.get_gid() == name).get_xydata()


def marks(ax, gid):
    return np.array([line.get_xdata() for line in ax.lines if line.get_gid() == gid], float)


@pytest.fixture(scope="module")
def supplies():
    return by_label(simulation().sweep(kits_per_day=[400, 100, 200]).run(1))


@pytest.fixture(scope="module")
def unsure():
    """Positives are in proportion to sensitivity, and the clairvoyant doubles them."""
    ranges = {"sensitivity": (0.5, 1.0)}
    return by_label(simulation(uncertainty=ranges, replications=40, kits_per_day=100_000).run(1))


def test_a_supply_curve_shows_what_is_found_what_more_would_find_and_its_cost(supplies):
    found = line(ta.plot_supply_curve(supplies), "naive")
    assert found.tolist() == [[kits, DAYS * kits / 2] for kits in (100, 200, 400)]
    further = line(ta.plot_supply_curve(supplies, "further"), "naive")
    assert further == pytest.approx(np.array([[150, 5000], [300, 5000]]))
    assert line(ta.plot_supply_curve(supplies, "cost", 3), "naive")[:, 1] == pytest.approx([6, 6])


def test_a_curve_follows_a_swept_number_in_order(supplies):
    points = line(ta.plot_curve(supplies), "clairvoyant‡")
    assert points.tolist() == [[kits, DAYS * kits] for kits in (100, 200, 400)]


def test_a_curve_follows_an_agents_parameter():
    results = simulation([ta.EpsilonGreedyAgent(epsilon=e) for e in (0, 1, 0.2, 0.6)]).run(1)
    ax = ta.plot_curve(results)
    x, y = line(ax, ta.EpsilonGreedyAgent.title).T
    assert (ax.get_xlabel(), x.tolist()) == ("epsilon", [0, 0.2, 0.6, 1])
    assert y[1] > y[2] > y[3] == 500


def test_a_second_swept_key_gives_further_lines():
    results = by_label(simulation().sweep(kits_per_day=[10, 20], seed=[1, 2]).run(1))
    assert line(ta.plot_curve(results), "naive, seed 2").tolist() == [[10, 50], [20, 100]]


def test_robustness_shows_the_range_and_each_end_of_the_assumption(unsure):
    ax, even = ta.plot_robustness(unsure, gain=False), DAYS * 100_000 / 2
    spans = np.array(ax.collections[0].get_segments())[:, :, 0]
    assert spans == pytest.approx(even * np.outer([2, 1], [0.525, 0.975]), rel=0.01)
    assert marks(ax, "ends") == pytest.approx(even * np.outer([0.55, 0.95], [2, 1]), rel=0.01)
    assert [text.get_text() for text in ax.texts][1] == "260,000 to 490,000; best: >95%"
    assert "sensitivity from 0.5 to 1" in " ".join(ax.figure.get_supxlabel().split())


def test_robustness_shows_gains_by_default(unsure):
    assert marks(ta.plot_robustness(unsure), "means")[0] == pytest.approx([1, 0], abs=0.01)


def test_a_result_is_drawn_along_an_assumption(unsure):
    x, y = line(ta.plot_assumption(unsure, gain=False), "naive").T
    assert x == pytest.approx([0.55, 0.65, 0.75, 0.85, 0.95])
    assert y == pytest.approx(x * DAYS * 100_000 / 2, rel=0.01)


def test_scores_show_no_more_digits_than_their_range_supports(unsure):
    texts = [text.get_text() for text in ta.plot_scores(unsure).texts]
    assert texts[0].startswith("750,000 (5")


def test_one_replication_names_no_winner_in_a_figure(drawn_texts):
    agents = [ta.NaiveAgent(), ta.ThompsonAgent()]
    results = simulation(agents, replications=1).sweep(kits_per_day=[10, 20]).run(1)
    for plot in (ta.plot_winners, ta.plot_spread):
        said = " ".join(text.get_text() for text in drawn_texts(plot(results).figure))
        assert "best in" not in said and "all tie" not in said
    assert [text.get_text() for text in ta.plot_winners(results).texts] == ["no winner"] * 2


def test_a_run_writes_the_figures_that_apply(supplies, unsure, tmp_path):
    def written(results, folder, **options):
        write_figures(results, tmp_path / folder, **options)
        return {path.stem for path in (tmp_path / folder).iterdir()}

    assert written(supplies, "a") == {"winners", "spread-positives", "supply", "supply-further"}
    main = {"scores-positives", "robustness", "positives", "maps"}
    assert written(unsure, "b") == main
    assert written(unsure, "c", every=True) == main | {"assumption", "value-grid", "kits"}


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda swept, _: ta.plot_supply_curve(swept, "cost"), "price of a kit"),
        (lambda swept, _: ta.plot_supply_curve(swept, "costs"), "Did you mean 'cost'"),
        (lambda swept, _: ta.plot_curve(swept, "kits"), "kits_per_day"),
        (lambda swept, _: ta.plot_robustness(swept.select(kits_per_day=100)), "uncertain"),
        (lambda _, lone: ta.plot_supply_curve(lone), "needs a sweep"),
        (lambda _, lone: ta.plot_curve(lone), "needs a swept number"),
        (lambda _, lone: ta.plot_assumption(lone, assumption="sensitivty"), "Did you mean"),
    ],
)
def test_bad_requests_name_the_cause(supplies, unsure, draw, message):
    with pytest.raises(ta.InputError, match=message):
        draw(supplies, unsure)


def test_a_wide_supply_curve_keeps_the_shape_of_its_returns():
    wide = simulation().sweep(kits_per_day=[10, 100, 1000]).run(1)
    assert ta.plot_supply_curve(wide).get_xscale() == "linear"


def test_advice_on_how_many_kits_names_the_window_that_it_is_for():
    spans = {"early": ("2020-06-01", "2020-06-05"), "late": ("2020-06-06", "2020-06-10")}
    results = simulation().sweep(kits_per_day=[100, 200]).windows(**spans).run(1)
    assert "(early), going from 100 to 200" in SupplyCurve(results).sentence()


def test_large_assumptions_are_written_out_in_full():
    results = simulation(uncertainty={"capacity": (1, 2000)}, kits_per_day=4000, replications=20)
    figure = ta.plot_robustness(results.run(1)).figure
    texts = [text.get_text() for text in figure.findobj(Text)]
    assert "capacity 1,700 to 1,900" in texts
