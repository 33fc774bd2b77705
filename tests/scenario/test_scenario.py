from pathlib import Path

import pytest

import testalloc as ta
from testalloc.scenario import BUILT_IN

SHORT = "end = 2020-06-10\nreplications = 4\n"
TWO = '[data]\ncounties = ["Lee", "Bay"]\n'


@pytest.fixture
def scenario(tmp_path):
    def write(text, encoding="utf-8", **files):
        for name, content in files.items():
            (tmp_path / name.replace("_dot_", ".")).write_text(content)
        (tmp_path / "plan.toml").write_text(text, encoding=encoding)
        return ta.Scenario(tmp_path / "plan.toml")

    return write


def test_it_runs_what_the_api_runs(scenario, synthetic):
    text = """kits_per_day = 300
seed = 3
[world]
result_delay = 1
[shipping]
box_size = 10
[[agents]]
name = "epsilon-greedy"
epsilon = [0.5, 0.2]
[[agents]]
name = "thompson"
discount = 0.9
label = "ts"
[[scores]]
name = "linear"
positive = 5
"""
    results = scenario(SHORT + text).run()
    agents = [ta.EpsilonGreedyAgent(0.5), ta.EpsilonGreedyAgent(0.2)]
    by_hand = ta.Simulation(
        synthetic, [*agents, ta.ThompsonAgent(discount=0.9, label="ts")], [ta.LinearScore(5)],
        end="2020-06-10", replications=4, kits_per_day=300, seed=3,
        world=ta.World(result_delay=1), shipping=ta.Shipping(10),
    )  # fmt: skip
    assert results.summary.equals(by_hand.run().summary)
    assert results.agents == ["epsilon-greedy(epsilon=0.5)", "epsilon-greedy(epsilon=0.2)", "ts"]
    assert results.scenario["world"]["saturation"] == 0.5
    assert results.scenario["agents"][2]["discount"] == 0.9


def test_any_list_makes_a_grid(scenario):
    text = 'seed = [0, 1]\n[data]\nseed = [0, 1]\ncounties = [["Lee"], ["Bay", "Lee"]]\n'
    results = scenario(SHORT + text + "[world]\nsaturation = [0, 0.5]\n[windows]\ndays = 5").run()
    assert results.swept == ["seed", "data.seed", "counties", "saturation", "window"]
    assert len(results.cases) == 32
    assert results.select(counties="Bay, Lee").cases[0].names == ["Bay", "Lee"]


def test_files_are_found_beside_the_scenario(scenario):
    text = """kits_per_day = "supply.csv"
end = 2020-06-02
agents = [{ name = "naive" }]
scores = [
  { name = "positives" },
  { name = "positives", weights = "weights.csv" },
  { name = "blend", parts = [{ name = "positives", weight = 3 }] },
]
[shipping]
minimum = "floors.csv"
"""
    results = scenario(
        text + TWO,
        supply_dot_csv="Date;Kits\n2020-06-01;100\n2020-06-02;200\n",
        weights_dot_csv="county,weight\nLEE,2\nBay County,2\n",
        floors_dot_csv="county,kits\nBay,80\n",
    ).run()
    assert results.case.kits("naive").tolist() == [[20, 80], [100, 100]]
    plain, weighted, blended = results.summary["mean"]
    assert (weighted, blended) == pytest.approx((2 * plain, 3 * plain))


def test_users_classes_come_by_import_path(scenario, capsys):
    code = """
import testalloc as ta
class Sure(ta.TestKitEvaluator):
    default_world = ta.World(saturation=0)
    def positive_rates(self, day): return [1, 0]
class Leaning(ta.Agent):
    def __init__(self, lean: float): self.lean = lean
    def distribute_test_kits(self, today): return [self.lean, 1 - self.lean]
class Negatives(ta.ScoringStrategy):
    def score_day(self, outcome): return outcome.result.negatives
class Shout(ta.ResultConsumer):
    def consume_result(self, result): print("day", result.day)
"""
    text = """start = 2020-06-10
evaluator = { name = "own_parts:Sure" }
agents = [{ name = "own_parts.Leaning", lean = [0.25, 1] }]
scores = [{ name = "own_parts.py:Negatives" }]
consumers = [{ name = "own_parts:Shout" }]
"""
    results = scenario(SHORT + text + TWO, own_parts_dot_py=code).run()
    assert results.summary.set_index("agent")["mean"].to_dict() == {
        "Leaning(lean=0.25)": 750,
        "Leaning(lean=1)": 0,
    }
    assert capsys.readouterr().out == "day 0\nday 0\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_it_reads_what_notepad_saves(scenario, encoding):
    assert scenario(SHORT + 'title = "Doña Ana"', encoding).run().title == "Doña Ana"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kits_per_dya = 5", "Did you mean 'kits_per_day'"),
        ("[world]\nsaturaton = 0", r"in \[world\]. Did you mean 'saturation'"),
        ("saturation = 0", r"belongs in \[world\]"),
        ("[world]\nreplications = 5", "belongs at the top"),
        ('[[agents]]\nname = "thomson"', "Did you mean 'thompson'"),
        ('[[agents]]\nname = "ucb1"\ndiscont = 1', "Did you mean 'discount'"),
        ('[[agents]]\nname = "naive"\nepsilon = 1', "takes no parameters"),
        ('[[agents]]\nname = "epsilon-greedy"\nepsilon = 1.5', "epsilon must be from 0 to 1"),
        ('[[agents]]\nname = "epsilon-greedy"\nepsilon = "a"', "epsilon should be a valid number"),
        ('[[agents]]\nlabel = "a"', "lacks agents.name"),
        ('[agents]\nname = "naive"', r"write \[\[agents\]\]"),
        ('[[agents]]\nname = "nowhere:Agent"', "Cannot load"),
        ('[[agents]]\nname = "pathlib:Path"', "not a subclass"),
        ('replications = "many"', "replications should be a valid integer"),
        ("seed = []", "empty"),
        ("seed = [1, 1]", "seed lists a value twice"),
        (f"seed = {list(range(3000))}", "at most 2,000 cases"),
        ('baseline = "niave"', "Did you mean 'naive'"),
        ("format_version = 2", "format_version"),
        ("start = ", "not valid TOML"),
        ('[data]\nsource = "gone.csv"', "gone.csv"),
    ],
)
def test_a_mistake_gets_one_message(scenario, text, message):
    with pytest.raises(ta.InputError, match=message):
        scenario(text)


@pytest.mark.parametrize("name", sorted(BUILT_IN.keys() - {"study"}))
def test_the_built_in_scenarios_run_on_synthetic_data(name):
    changes = {
        "data.source": "synthetic",
        "start": "2020-06-01",
        "end": "2020-06-10",
        "replications": 2,
    }
    results = ta.Scenario(name, changes).run(1)
    assert "population" in results.agents
    assert all(case.values(results.lead_score).all() for case in results.cases)
    assert results.cases[0].uncertainty == {"saturation": (0.25, 0.8)}


def test_a_missing_scenario_suggests_a_built_in():
    with pytest.raises(ta.InputError, match="Did you mean 'florida'"):
        ta.Scenario(Path("florda"))
