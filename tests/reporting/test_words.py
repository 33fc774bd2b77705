import numpy as np
import pytest

from testalloc.reporting import glossary, tables, words
from testalloc.scenario.catalog import AGENTS, SCORES

A_WINS, B_WINS, LEVEL = ({"a": (a, 1), "b": (b, 1)} for a, b in [(9, 5), (5, 9), (5, 5)])


@pytest.mark.parametrize(
    ("means", "sentence"),
    [
        (
            {"naive": 100, "eva": 150},
            "eva did best, with 150 positives, 50% more than sharing evenly.",
        ),
        ({"a": 100, "b": 200, "c": 199}, "b and c tied for best, at about 200 positives"),
        ({"a": 100, "b": 100.5}, "all the agents tied"),
        ({"a": 100}, "a scored 100 positives. It had no rival."),
        ({"a": 100, "b": 110, "clairvoyant": 900}, "b did best"),
        ({"a": 100, "b": 110, "public-data": 200}, "only their own results, b did best"),
    ],
)
def test_the_finding(made, means, sentence):
    results = made({agent: (mean, 1) for agent, mean in means.items()})
    assert sentence in words.headline(results, "positives")


def test_lower_can_be_better(made):
    results = made({"a": (1, 1000), "b": (1, 1)})
    assert "b did best, with 1 days, 99.9% less than a." in words.headline(results, "delay")


def test_a_modelled_score_comes_with_its_range(made):
    results = made()
    for end, value in (("low", 120), ("high", 340)):
        results.case.tallies["thompson"].each[f"detail.range_{end}"] = np.array([[value], [np.nan]])
    assert "(120 to 340 under other assumptions)" in words.headline(results, "positives")
    assert "assumptions" not in words.headline(results, "delay")


@pytest.mark.parametrize(
    ("cases", "sentence"),
    [
        ([A_WINS, A_WINS], "a did best in each of 2 settings."),
        ([A_WINS, LEVEL], "a did best or tied in each of 2 settings."),
        ([A_WINS, B_WINS, B_WINS], "no agent always won: b did best in 2 of 3 settings."),
        ([A_WINS, B_WINS], "no agent always won: a and b each did best in 1 of 2 settings."),
        ([LEVEL, LEVEL], "all the agents tied in each of 2 settings."),
    ],
)
def test_the_finding_of_a_sweep(swept, cases, sentence):
    assert words.headline(swept(*cases), "positives") == f"For finding positives, {sentence}"


def test_trade_offs_name_the_choice_or_say_there_is_none(made):
    assert words.trade_off(made(), "delay").endswith("between naive and thompson.")
    assert words.trade_off(made(A_WINS), "delay").endswith("no rival clearly beats a.")


def test_rankings_share_places(made):
    results = made({"a": (100, 1), "b": (200, 1), "c": (199, 1)})
    table = tables.rankings(results, results.case)["positives"]
    assert table["rank"].to_dict() == {"b": "1=", "c": "1=", "a": "3"}
    assert table.loc["b", "vs a"] == "+100 ± 2 (+100.0%)"


def test_value_winners_keep_labels_with_commas_whole(made):
    results = made({"x(a=1, b=2)": (100, 1), "y": (100, 1), "z": (300, 1)})
    assert [row[1] for row in tables.value_winners(results)] == ["z", "all tie", "x(a=1, b=2) = y"]


def test_every_built_in_is_explained(made):
    results = made()
    assert glossary.agent(results, "mine") not in {
        glossary.agent(results, a) for a in AGENTS.classes
    }
    unknown = glossary.score(results, "mine").text
    assert unknown not in {glossary.score(results, score).text for score in SCORES.classes}


def test_a_label_is_explained_by_the_agent_behind_it(made):
    results = made()
    results.scenario = {"agents": [{"name": "thompson", "label": "naive"}]}
    assert glossary.agent(results, "naive") == glossary.agent(results, "thompson(discount=1)")
