import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import testalloc as ta
from testalloc.datasets.provenance import Provenance
from testalloc.places.census import us_state
from testalloc.reporting import agent_colour, by_label, geography, style
from testalloc.reporting.figures.canvas import figure_of
from testalloc.reporting.figures.gallery import pictures
from testalloc.results.about import AgentInfo, ScoreInfo

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

PLAN = pd.DataFrame({"county": ["a", "b"], "kits": [10, 30], "rate": [0.1, 0.2]}).assign(
    rate_low=[0.05, 0.15], rate_high=[0.2, 0.4]
)


def rows(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def drawn(ax, gid):
    return next(artist for artist in ax.get_children() if artist.get_gid() == gid)


def marks_of_cases(ax):
    return np.array([line.get_xdata() for line in ax.lines if line.get_gid() == "case"])


def key(ax):
    return [" ".join(text.get_text().split()) for text in ax.get_legend().get_texts()]


def cells(ax):
    return {text.get_position(): text.get_text() for text in ax.texts}


def caption(ax):
    return " ".join(ax.figure.get_supxlabel().split())


def test_scores_are_best_first_with_intervals_in_each_agents_colour(made):
    results = made()
    ax = ta.plot_scores(results, "delay")
    assert rows(ax) == ["naive", "thompson", "ucb1"]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([2, 4, 5])
    assert [to_hex(bar.get_facecolor()) for bar in ax.patches] == [*map(agent_colour, rows(ax))]
    spans = np.array(ax.collections[0].get_segments())[:, :, 0]
    expected = results.summary.query("score == 'delay'")[["ci_low", "ci_high"]]
    assert spans == pytest.approx(expected.to_numpy())
    assert "days; lower is better" in ax.get_xlabel()
    assert "simulation error only" in caption(ax)


def test_published_values_go_with_the_first_score_only(made):
    results = replace(made(), published={"naive": 90, "absent": 1})
    assert drawn(ta.plot_scores(results), "published").get_xydata().tolist() == [[90, 2]]
    assert "published" not in caption(ta.plot_scores(results, "delay"))


def test_one_replication_claims_no_interval(made):
    ax = ta.plot_scores(made(replications=1))
    assert not ax.collections
    assert "no intervals" in caption(ax)


def test_ranks_show_ties_and_mark_agents_that_see_more(made):
    ax = ta.plot_ranks(made({"a": (100, 1), "b": (100.2, 2), "public-data": (300, 3)}))
    assert rows(ax) == ["public-data†", "b", "a"]
    assert "† Also sees public data." in caption(ax)
    assert [cells(ax)[0, row] for row in range(3)] == ["1", "2= (2–3)", "2= (2–3)"]
    assert [cells(ax)[1, row] for row in range(3)] == ["3", "2", "1"]


def test_the_frontier_leaves_out_the_dominated_and_the_clairvoyant(made):
    means = {"b": (200, 4), "a": (100, 2), "worse": (150, 5), "clairvoyant": (900, 1)}
    line = drawn(ta.plot_pareto(made(means)), "frontier")
    assert line.get_xydata() == pytest.approx(np.array([[100, 2], [200, 4]]))


def test_the_value_grid_agrees_with_the_table(made):
    results, values = made(), [0, 1, 5]
    shown = cells(ta.plot_value_grid(results, values, values))
    for cell in results.value_grid(values, values).itertuples():
        assert shown[values.index(cell.v_n), 2 - values.index(cell.v_p)] == cell.winner


def test_positives_are_on_a_log_axis_beside_the_reported(made):
    daily = 6 * np.arange(1, 11)
    ax = ta.plot_positives(made(), cumulative=True)
    assert ax.get_yscale() == "log"
    assert drawn(ax, "reported").get_ydata() == pytest.approx(50 * daily.cumsum())
    assert drawn(ax, "thompson").get_ydata() == pytest.approx(0.2 * daily.cumsum())
    weekly = drawn(ta.plot_positives(made()), "naive").get_ydata()
    assert weekly[-1] == pytest.approx(daily[-7:].mean() / 10)


def test_nothing_is_called_actual_without_reported_positives(made):
    assert "Actual" not in ta.plot_positives(made(reported=None)).get_title("left")


def test_kits_show_the_winners_busiest_counties_and_the_mean_of_the_rest(made):
    results = made(counties=ta.us_counties("Florida"))
    ax, kits = ta.plot_kits(results), results.case.kits("thompson")
    assert (rows(ax)[0], rows(ax)[-1]) == ("Washington", "mean of 43 others")
    shown = np.asarray(ax.collections[0].get_array())
    assert shown[0] == pytest.approx(kits[:, -1])
    assert shown[-1] == pytest.approx(kits[:, :43].mean(axis=1))


def test_maps_shade_kits_per_head_and_positivity(made):
    results = made()
    people = np.array([county.population for county in results.case.counties])
    kits, rates = (drawn(ax, "places").get_array().data for ax in ta.plot_maps(results, "naive"))
    assert kits == pytest.approx(5.5 * np.arange(1, 4) / people * 100_000)
    assert rates == pytest.approx(results.case.rates.mean(axis=0))


def test_other_regions_get_heat_maps_of_plain_kits(made):
    results = made(counties=[ta.County("Kent"), ta.County("Essex")])
    kits, rates = ta.plot_maps(results, "naive")
    assert rows(kits) == ["Essex", "Kent"]
    assert kits.collections[0].get_array().tolist() == results.case.kits("naive").T[::-1].tolist()
    assert rates.collections[0].get_array().tolist() == results.case.rates.T[::-1].tolist()


def test_a_county_with_no_reports_is_grey_and_named(made):
    silent = Provenance("Made up", unreported={"Baker": "2020-05-01", "Bay": "2020-06-03"})
    results = made(provenance=silent)
    _, ax = ta.plot_maps(results)
    rates = drawn(ax, "places").get_array()
    assert rates.mask.tolist() == [False, True, False]
    assert rates[2] == pytest.approx(results.case.rates[:2, 2].mean())
    assert "Grey: no reports from Baker." in caption(ax)


def test_places_agents_and_scores_go_by_their_plain_names(made):
    about = {label: AgentInfo(label, f"Rule {n}", colour="red") for n, label in enumerate("ab")}
    scores = {"positives": ScoreInfo("positives", True, "positives", "Cases found")}
    clinics = Provenance("Made up", place_noun="clinics")
    results = made({"a": (1,), "b": (2,)}, scores=scores, about=about, provenance=clinics)
    assert ta.plot_kits(results).get_title("left") == "Kits by clinic: Rule 1"
    ax = ta.plot_scores(results)
    assert (ax.get_title("left"), rows(ax)) == ("Cases found", ["Rule 1", "Rule 0"])
    assert to_hex(ax.patches[0].get_facecolor()) == "#ff0000"
    assert rows(ta.plot_scores(by_label(results))) == ["b", "a"]


def test_the_clairvoyant_takes_no_rank(made):
    ax = ta.plot_ranks(made({"clairvoyant": (900, 1), "a": (100, 2), "b": (200, 3)}))
    assert (rows(ax), cells(ax)[0, 0]) == (["b", "a"], "1")


def test_a_spread_tells_its_cases_apart(swept):
    ax = ta.plot_spread(swept(*[{"a": (1, 1), "b": (2, 2)}] * 3))
    cases = [line for line in ax.lines if line.get_gid() == "case"]
    assert len({line.get_marker() for line in cases}) == 3
    assert len({line.get_ydata()[0] for line in cases}) == 3
    assert key(ax) == ["kits per day 0", "kits per day 1", "kits per day 2"]
    shown = [handle.get_marker() for handle in ax.get_legend().legend_handles]
    assert shown == [line.get_marker() for line in cases]


def test_a_county_without_an_outline_is_named(made):
    results = made(counties=[*ta.us_counties("Florida"), ta.County("Cruise ship", 900)])
    assert "No outline for Cruise ship" in caption(ta.plot_maps(results)[0])


def test_alaska_and_hawaii_are_insets_below_the_other_states():
    names = ["Washington", "Maine", "Florida", "California", "Alaska", "Hawaii"]
    land = geography.atlas([us_state(name) for name in names])
    points = dict(zip(names, map(np.concatenate, land.places.values()), strict=True))
    assert points["Washington"][:, 0].max() < points["Maine"][:, 0].min()
    assert points["Alaska"][:, 1].max() < points["California"][:, 1].min()
    assert points["Alaska"][:, 0].max() < points["Hawaii"][:, 0].min()
    assert min(np.ptp(points[name][:, 0]) for name in ("Alaska", "Hawaii")) > 0.1


def test_sweeps_show_each_winner_and_the_spread_against_the_baseline(swept):
    results = swept({"a": (100, 1), "b": (150, 2)}, {"a": (100, 3), "b": (80, 3)})
    winners = {(0, 0): "b", (1, 0): "a", (0, 1): "a", (1, 1): "all tie"}
    assert cells(ta.plot_winners(results)) == winners
    ax = ta.plot_spread(results)
    assert rows(ax) == ["b", "a"]
    assert marks_of_cases(ax) == pytest.approx(np.array([[0.5, 0], [-0.2, 0]]))
    assert set(cells(ax).values()) == {"best in 1 of 2"}


def test_a_score_that_a_case_lacks_is_blank_and_not_a_tie(made):
    scores = made().case.scores
    cases = [made(scores={label: scores[label]}, settings={"k": label}).case for label in scores]
    assert cells(ta.plot_winners(ta.Results(cases))) == {(0, 0): "thompson", (1, 1): "naive"}


def test_a_key_too_long_for_its_figure_counts_the_rest(made):
    ax = ta.plot_value_grid(made({f"agent {n}": (100 + (n == 0) * 50, 1) for n in range(30)}))
    *shown, rest, _ = key(ax)
    assert rest == f"and {30 - len(shown)} more"
    ax.figure.draw_without_rendering()
    assert ax.get_legend().get_window_extent().y0 > 0


def test_a_baseline_of_zero_gives_plain_values(swept):
    results = swept({"a": (0, 1), "b": (5, 1)}, {"a": (0, 1), "b": (7, 1)})
    assert marks_of_cases(ta.plot_spread(results))[:, 0] == pytest.approx([5, 7])


def test_a_long_sweep_does_not_grow_its_figure(swept):
    short, long = (ta.plot_winners(swept(*[{"a": (1, 1), "b": (2, 2)}] * n)) for n in (20, 300))
    assert long.figure.get_figheight() <= short.figure.get_figheight()
    assert len(long.collections[0].get_paths()) == 600


def test_a_plan_shows_kits_beside_rates():
    ax = ta.plot_plan(PLAN, "Made up.")
    assert rows(ax) == ["b", "a"]
    assert [bar.get_width() for bar in ax.patches] == [30, 10]
    spans = np.array(ax.child_axes[0].collections[0].get_segments())[:, :, 0]
    assert spans.tolist() == [[0.15, 0.4], [0.05, 0.2]]
    assert caption(ax) == "Made up."


def test_a_long_plan_accounts_for_the_sites_left_out():
    ax = ta.plot_plan(pd.concat([PLAN] * 30), "")
    assert caption(ax) == "Not shown: 30 more sites, with 300 kits in all."


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda results: ta.plot_scores(results, "positive"), "Did you mean 'positives'"),
        (lambda results: ta.plot_kits(results, "tompson"), "Did you mean 'thompson'"),
        (lambda results: ta.plot_pareto(results, "delay", "delay"), "two different scores"),
        (lambda results: ta.plot_value_grid(results, []), "needs a value"),
        (lambda results: ta.plot_maps(results, ax=style.axes()), "pair of axes"),
        (ta.plot_winners, "sweep nothing"),
        (lambda _: ta.plot_plan(PLAN.drop(columns="rate"), ""), "no column rate"),
        (lambda _: ta.plot_plan(PLAN[:0], ""), "no rows"),
    ],
)
def test_bad_requests_name_the_cause(made, draw, message):
    with pytest.raises(ta.InputError, match=message):
        draw(made())


def test_a_sweep_must_be_narrowed_for_a_figure_of_one_case(swept):
    results = swept({"a": (1, 1)}, {"a": (2, 2)})
    with pytest.raises(ta.InputError, match="select"):
        ta.plot_scores(results)
    assert "kits per day 1" in caption(ta.plot_scores(results.select(kits_per_day=1)))


@pytest.mark.parametrize("extreme", ["empty", "crowded"])
def test_every_figure_fits_and_gives_its_source(made, faults, extreme):
    if extreme == "empty":
        agents = [ta.NaiveAgent(), ta.PopulationAgent()]
        one_day = {"start": "2020-06-01", "end": "2020-06-01", "replications": 1}
        results = ta.Simulation(ta.RandomTestKitEvaluator(), agents, kits_per_day=0, **one_day).run(
            1
        )
    else:
        results = made({f"agent {n}": (n, n) for n in range(20)}, ta.us_counties())
    for picture in pictures(results):
        figure = figure_of(picture.draw(width=3.5))
        assert not faults(figure), picture.name
        assert results.caption in caption(figure)


def test_users_text_stays_text_in_a_figure_that_the_user_saves(hostile, hostile_labels):
    ax = ta.plot_scores(replace(hostile, cases=hostile.cases[:1]))
    ax.figure.savefig(io.BytesIO())
    assert hostile_labels[2] in rows(ax)


def test_a_key_keeps_a_label_that_begins_with_an_underscore(made):
    ax = ta.plot_value_grid(made({"_a": (100, 1), "b": (900, 1)}))
    assert key(ax) == ["A: _a", "B: b", "all tie"]
