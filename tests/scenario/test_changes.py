"""Scenarios under changes from the command line, and the keys of a programme."""

import pytest

import testalloc as ta

SHORT = {"end": "2020-06-20", "replications": 4}


def first(scenario):
    return scenario.sweep.cases[0][1]


def written(tmp_path, text):
    (tmp_path / "s.toml").write_text(text)
    return ta.Scenario(tmp_path / "s.toml", SHORT)


@pytest.fixture
def clinics(tmp_path):
    rows = [
        f"2020-06-{day:02},{site},{day},100" for day in range(1, 21) for site in ("East", "West")
    ]
    (tmp_path / "clinics.csv").write_text("\n".join(["date,site,positives,tests", *rows]))
    return {"data.source": str(tmp_path / "clinics.csv"), "data.counts": "daily"}


@pytest.mark.parametrize(
    ("score", "has_feedback"),
    [
        ('{ name = "positives", label = "not infections-averted" }', False),
        ('{ name = "blend", parts = [{ name = "infections-averted" }] }', True),
    ],
)
def test_feedback_follows_what_a_score_needs(tmp_path, score, has_feedback):
    assert first(written(tmp_path, f"scores = [{score}]")).evaluator.has_feedback == has_feedback


def test_windows_count_toward_the_limit_of_cases():
    with pytest.raises(ta.InputError, match="at most 2,000 cases"):
        ta.Scenario("demo", {"windows.days": 1, "seed": [1, 2, 3, 4, 5, 6]})


def test_named_windows(tmp_path):
    text = "[windows]\nearly = [2020-06-01, 2020-06-05]\nlate = [2020-06-08, 2020-06-20]"
    cases = written(tmp_path, text).sweep.cases
    assert [(shown["window"], str(case.start)) for shown, case in cases] == [
        ("early", "2020-06-01"),
        ("late", "2020-06-08"),
    ]


def test_one_agents_parameter_can_be_set_or_swept():
    changes = {"agents.thompson.window": 7, "agents.epsilon-greedy.epsilon": [0.1, 0.3]}
    agents = first(ta.Scenario("demo", SHORT | changes)).agents
    assert [agent.window for agent in agents if agent.name == "thompson"] == [7]
    assert [agent.epsilon for agent in agents if agent.name == "epsilon-greedy"] == [0.1, 0.3]
    with pytest.raises(ta.InputError, match="Did you mean 'thompson'"):
        ta.Scenario("demo", {"agents.thomson.window": 7})


def test_a_value_that_is_set_takes_the_place_of_its_range():
    assert first(ta.Scenario("demo", SHORT)).uncertainty == {"saturation": [0.25, 0.8]}
    for value in (0, [0, 0.5]):
        assert not first(ta.Scenario("demo", SHORT | {"world.saturation": value})).uncertainty
    assert not first(ta.Scenario("demo", SHORT | {"evaluator.name": "replay"})).uncertainty


def test_a_built_in_scenario_with_other_agents_still_leaves_out_scores(clinics):
    results = ta.Scenario("demo", SHORT | clinics | {"agents": [{"name": "ucb1"}]}).run(1)
    assert results.scores == ["positives", "detection-delay"]
    assert results.title == "Test kit allocation: clinics.csv"


def test_the_programme_runs_on_any_table_and_counts_kits_by_shipment(clinics):
    results = ta.Scenario("programme", SHORT | clinics | {"kits": 400}).run(1)
    assert results.case.supply.tolist()[:8] == [400, 0, 0, 0, 0, 0, 0, 400]
    assert (results.lead_score, results.baseline) == ("true-positives", "test-volume")


def test_a_programmes_side_files(tmp_path):
    (tmp_path / "sites.csv").write_text("county;capacity;weight\nBay;10;3\nLee;20;1\n")
    text = 'weights = "sites.csv"\ndata.counties = ["Lee", "Bay"]\nstock.capacity = "sites.csv"'
    briefing = first(written(tmp_path, text)).setup().briefing
    assert (briefing.capacity.tolist(), briefing.weights.tolist()) == ([20, 10], [0.5, 1.5])


def test_a_run_says_what_its_weights_file_was_taken_to_mean(save):
    weights = save("FIPS,RPL_THEMES\n12011,0.5\n12087,0.25\n")
    changes = {"weights": str(weights), "data.counties": ["Broward", "Monroe"]}
    notes = ta.Scenario("demo", SHORT | changes).run(1).case.provenance.notes
    assert "0.5 plus its percentile" in notes[0]
