"""Sentences and tables, as the terminal and the page share them."""

from dataclasses import replace

import numpy as np
import pytest

import testalloc as ta
from testalloc.datasets.provenance import Provenance
from testalloc.model.uncertainty import Draws
from testalloc.reporting import across, findings, glossary, tables, words
from testalloc.reporting.scoreboard import Scoreboard

A_WINS, B_WINS, LEVEL = ({"a": (a, 1), "b": (b, 1)} for a, b in [(9, 5), (5, 9), (5, 5)])


def cells(table):
    """Each row's texts by heading, under the row's name."""
    return {
        str(row[0]): dict(zip(table.headings, map(str, row), strict=True)) for row in table.rows
    }


def all_said(results, score=None):
    board, score = Scoreboard(results), score or results.scores[0]
    return " ".join([findings.finding(board, score), *findings.qualifications(board, score)])


@pytest.fixture
def uncertain(made):
    """Results in which each agent's positives are a function of saturation, over 20 draws."""

    def make(**curves):
        draws = Draws.spread({"saturation": (0.2, 0.8)}, 80, 0)
        results = made(dict.fromkeys(curves, (1, 1)), replications=80, draws=draws)
        for agent, curve in curves.items():
            drawn = draws.values["saturation"][draws.of_replication]
            results.case.tallies[agent].each["scores"][0] = curve(drawn)
        return results

    return make


@pytest.mark.parametrize(
    ("means", "sentence"),
    [
        ({"a": 100, "b": 150}, "“b” did best, with 150 positives, 50% more than “a”."),
        ({"a": 100, "b": 200, "c": 199}, "“b” and “c” tied for best, at about 200 positives"),
        ({"a": 1, "b": 9, "c": 9, "d": 9, "e": 9}, "“b”, “c” and 2 others tied"),
        ({"a": 100, "b": 100.5}, "all the policies tied"),
        ({"a": 100}, "“a” scored 100 positives. It had no rival."),
        ({"a": 100, "b": 110, "clairvoyant": 900}, "“b” did best"),
        ({"a": 100, "b": 110, "public-data": 200}, "own kits' results, “b” did best"),
    ],
)
def test_the_finding(made, means, sentence):
    assert sentence in all_said(made({agent: (mean, 1) for agent, mean in means.items()}))


def test_lower_can_be_better(made):
    results = made({"a": (1, 1000), "b": (1, 2)})
    assert "“b” did best, with 2 days, 99.8% less than “a”." in findings.headline(results, "delay")


def test_the_cost_comes_with_the_gain(made):
    (cost,) = findings.costs(Scoreboard(made({"a": (1, 10), "b": (2, 40), "c": (1, 20)})))["b"]
    assert cost.startswith("last of 3 for") and cost.endswith("40.0 days, against 10.0 for “a”")
    assert findings.costs(Scoreboard(made(A_WINS))) == {"a": []}


def test_a_modelled_score_comes_with_its_range(made):
    results = made()
    for end, value in (("low", 120), ("high", 340)):
        results.case.tallies["thompson"].each[f"detail.range_{end}"] = np.array([[value], [np.nan]])
    assert "(120 to 340 on other assumptions)" in findings.headline(results, "positives")
    assert "assumptions" not in findings.headline(results, "delay")


@pytest.mark.parametrize(
    ("detail", "value", "sentence", "heading", "cell"),
    [
        ("false_positives", 441, "about 440 false positives", "false positives", "441"),
        ("share_at_cap", 0.35, "35% of its kits", "kits at a cap", "35%"),
    ],
)
def test_what_changes_the_winners_meaning_is_beside_it(
    made, detail, value, sentence, heading, cell
):
    results = made(A_WINS)
    for tally in results.case.tallies.values():
        tally.each[f"detail.{detail}"] = np.array([[value], [np.nan]])
    assert sentence in all_said(results)
    assert (
        cells(tables.ranking(Scoreboard(results), "positives", words.marked))["a"][heading] == cell
    )


def test_a_range_sets_the_digits_and_a_steady_winner_is_called_so(uncertain):
    results = uncertain(a=lambda n: 301_234 * (1 - n), b=lambda n: 1.25 * 301_234 * (1 - n))
    # The middle 90% of saturation is 0.23 to 0.77.
    assert "about 190,000 positives (90% range 90,000 to 290,000), 25% more" in all_said(results)
    assert "“b” is best across the assumptions" in all_said(results)
    assert "matters most is saturation, tried from 0.2 to 0.8" in all_said(results)
    shown = cells(tables.ranking(Scoreboard(results), "positives", words.marked))
    assert (shown["b"]["chance best"], shown["a"]["chance best"]) == (">95%", "<5%")


def test_a_winner_that_depends_on_an_assumption_is_called_so(uncertain):
    said = all_said(uncertain(a=lambda n: 1000 + 0 * n, b=lambda n: 1000 + 2000 * (0.62 - n)))
    assert "The winner depends on the assumptions" in said
    assert "70% for “b”, and 30% for “a”, which gains when saturation is high" in said


def test_a_sweeps_headline_says_where_the_winner_depends_on_an_assumption(uncertain):
    cases = [
        replace(
            uncertain(a=lambda n: 1000, b=lambda n, at=at: 1000 + 2000 * (at - n)).case,
            settings={"seed": seed},
        )
        for seed, at in enumerate([0.9, 0.62])
    ]
    said = findings.headline(ta.Results(cases), "positives")
    assert said.endswith("The winner depends on the assumptions in one (seed 1).")


def test_a_change_is_that_of_the_means_beside_it(uncertain):
    """In most draws b is behind, but its mean is 1,000 × (0.7 × 0.9 + 0.3 × 1.6) = 1,110."""
    results = uncertain(a=lambda n: 1000, b=lambda n: np.where(n < 0.62, 900, 1600))
    shown = cells(tables.ranking(Scoreboard(results), "positives", words.marked))["b"]
    assert (shown["rank"], shown["change"]) == ("1", "+11% (-10% to +60%)")
    assert results.robustness.query("score == 'positives'")["gain"].tolist() == pytest.approx(
        [0, 0.11]
    )


@pytest.mark.parametrize(
    ("cases", "sentence"),
    [
        ([A_WINS, A_WINS], "“a” did best in each of 2 settings."),
        ([A_WINS, LEVEL], "“a” did best or tied in each of 2 settings."),
        ([A_WINS, B_WINS, B_WINS], "no policy always won: “b” did best in 2 of 3 settings."),
        ([A_WINS, B_WINS], "no policy always won: “a” and “b” each did best in 1 of 2 settings."),
        ([LEVEL, LEVEL], "all the policies tied in each of 2 settings."),
    ],
)
def test_the_finding_of_a_sweep(swept, cases, sentence):
    assert findings.headline(swept(*cases), "positives").endswith(f", {sentence}")


def test_a_sweeps_example_is_a_clear_win_if_there_is_one(swept):
    assert findings.example(swept(LEVEL, B_WINS, B_WINS)).case.settings == {"kits_per_day": 1}


def test_a_long_sweep_names_where_each_agent_did_worst_and_best(swept):
    results = swept(A_WINS, B_WINS, LEVEL, key="result_delay")
    row = cells(across.extremes(results, "positives", words.marked))["b"]
    assert (row["lowest"], row["highest"]) == ("5.00 (result delay 0)", "9.00 (result delay 1)")
    assert row["times best"] == "2"


def test_trade_offs_name_the_choice_or_say_there_is_none(made):
    apart = made({"a": (1, 1), "b": (3, 2), "c": (2, 3)})
    assert findings.trade_off(Scoreboard(apart), "delay").endswith("between “a” and “b”.")
    assert findings.trade_off(Scoreboard(made(A_WINS)), "delay").endswith("clearly beats “a”.")


def test_rankings_share_places_and_give_a_yardstick_none(made):
    results = made({"a": (100, 1), "b": (200, 1), "c": (199, 1), "clairvoyant": (300, 1)})
    shown = cells(tables.ranking(Scoreboard(results), "positives", words.marked))
    assert [row["rank"] for row in shown.values()] == ["–", "1=", "1=", "3"]
    # The gaps are 99 and 101, twice each: t(3) = 3.182 standard errors of 0.577.
    assert shown["b"]["change"] == "+100% (+98% to +102%)"


def test_the_values_of_results_are_shown_only_with_a_linear_score(made):
    means = {"x(a=1, b=2)": (100, 1), "y": (100, 1), "z": (300, 1)}
    assert tables.values_of_results(Scoreboard(made(means)), words.marked) is None
    linear = ta.results.ScoreInfo.of(ta.LinearScore(), {"positive": 7, "negative": 1})
    board = Scoreboard(made(means, scores={"points": linear}))
    shown = cells(tables.values_of_results(board, words.marked))
    best = [shown[values]["best"] for values in ("7 and 1", "1 and 1", "0 and 1")]
    assert best == ["z", "all tie", "x(a=1, b=2) = y"]


def test_titles_tell_variants_apart_and_keep_a_users_label(synthetic):
    agents = [ta.EpsilonGreedyAgent(epsilon=e) for e in (0.5, 0.2)] + [ta.NaiveAgent(label="ours")]
    case = ta.Simulation(synthetic, agents, end="2020-06-02", replications=2).run(1).case
    titles = [words.title(case, agent) for agent in case.agents]
    assert titles == ["Back the leader (epsilon=0.5)", "Back the leader (epsilon=0.2)", "ours"]


def test_places_go_by_their_own_noun(made):
    case = made(provenance=Provenance("Synthetic", place_noun="areas")).case
    assert words.with_place_noun(case, "A county's kits; counties.") == "An area's kits; areas."


def test_a_weekly_programme_in_plain_words(synthetic):
    results = ta.Simulation(
        synthetic,
        [ta.NaiveAgent()],
        end="2020-06-21",
        replications=2,
        kits_per_day=3000,
        shipping=ta.Shipping(box_size=40, every=7, transit=2, population_share=0.25, share_cap=5),
        stock=ta.Stock(uptake=0.8, reported=0.6, shelf_life=30),
        world=ta.World(specificity=0.995),
    ).run(1)
    said = " ".join(glossary.programme(results.case))
    for words_said in (
        "Every week, the policy shares out 21,000 kits in boxes of 40, which take 2 days",
        "at least 25% of its usual share and at most 5 times",
        "expire 30 days after",
        "80% are used; the rest are wasted",
        "wrongly reads positive for 0.5%",
        "Only 60% of results come back to the planner after 2 days.",
    ):
        assert words_said in said
