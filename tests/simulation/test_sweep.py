import numpy as np
import pytest

import testalloc as ta


@pytest.fixture
def simulation(table_of):
    data = table_of(np.tile([0.4, 0.0], (20, 1)), tests=100)
    return ta.Simulation(data, [ta.NaiveAgent(), ta.EpsilonGreedyAgent()], kits_per_day=600)


def test_a_setting_swept_beside_its_whole_part_changes_that_part(simulation):
    sweep = simulation.sweep(world=[ta.World(result_delay=5)], saturation=[0, 0.8])
    worlds = [case.world for _, case in sweep.cases]
    assert [(world.result_delay, world.saturation) for world in worlds] == [(5, 0), (5, 0.8)]


def test_an_agents_parameter_becomes_a_column_and_a_curve(simulation):
    results = simulation.sweep(epsilon=[0.2, 1], saturation=[0]).run(workers=1)
    curve = results.curve("epsilon").set_index(["agent", "epsilon"])["mean"]
    assert curve["epsilon-greedy", 1] == pytest.approx(20 * 0.4 * 300, rel=0.01)
    # It knows nothing for three days, and then sends nine kits in ten to the right county.
    assert curve["epsilon-greedy", 0.2] == pytest.approx(0.4 * (3 * 300 + 17 * 540), rel=0.02)
    assert simulation.agents[1].epsilon == 0.4


def test_one_agents_parameter_is_swept_by_its_label(simulation):
    simulation.agents = [ta.UCBAgent(), ta.ThompsonAgent(label="ts")]
    [(shown, case)] = simulation.sweep(**{"ts.window": [7]}).cases
    assert shown == {"ts.window": 7}
    assert [(a.label, a.window) for a in case.agents] == [(None, None), ("ts", 7)]
    with pytest.raises(ta.InputError, match="Did you mean 'discount'"):
        simulation.sweep(discont=[0.9])


def test_a_subclass_does_not_pass_for_its_parent(simulation):
    class Mine(ta.NaiveAgent):
        pass

    simulation.agents = [ta.NaiveAgent(), Mine()]
    about = simulation.run(workers=1).case.about
    assert list(about) == ["naive", "Mine"]
    assert about["Mine"].description == "A rule written for this run."


def test_twins_parameters_are_columns_too(simulation):
    simulation.agents = [ta.NaiveAgent(), ta.EpsilonGreedyAgent(0.1), ta.EpsilonGreedyAgent(0.5)]
    results = simulation.run(workers=1)
    assert results.summary["epsilon"].tolist()[1:] == [0.1, 0.5]
    assert results.curve("epsilon")["agent"].tolist() == ["epsilon-greedy"] * 2


def test_the_supply_curve_says_what_more_kits_find_and_cost(simulation):
    curve = simulation.sweep(kits_per_day=[1600, 600]).run(workers=1).supply_curve(price=5)
    naive = curve[curve["agent"] == "naive"]
    # Half go to the county with cases: 40 × (√4 − 1) a day, and then 40 × (√9 − 1).
    assert naive["kits"].tolist() == [12_000, 32_000]
    assert naive["found"].tolist() == pytest.approx([800, 1600], rel=0.01)
    assert naive["per_10000_more"].iloc[0] == pytest.approx(400, rel=0.02)
    assert naive["cost_per_further_case"].iloc[0] == pytest.approx(125, rel=0.02)


def test_named_windows_are_not_a_grid(simulation):
    named = {"early": ("2021-01-01", "2021-01-05"), "late": ("2021-01-11", "2021-01-20")}
    results = simulation.windows(**named).run(workers=1)
    assert [(c.settings["window"], len(c.dates)) for c in results.cases] == [
        ("early", 5),
        ("late", 10),
    ]
    with pytest.raises(ta.InputError, match="The window spring"):
        simulation.windows(spring=("2021-03-01", "2021-05-31"))


def test_an_agents_window_and_windows_of_dates_keep_their_own_columns(synthetic):
    simulation = ta.Simulation(synthetic, [ta.UCBAgent()], end="2020-06-04", replications=2)
    summary = simulation.sweep(window=[3, 5]).windows(days=2).run(1).summary
    assert summary["agent.window"].tolist() == [3, 3, 5, 5]
    assert summary["window"].nunique() == 2


def test_a_sweep_does_not_leave_a_label_naming_another_value(synthetic):
    twins = [ta.EpsilonGreedyAgent(0.1), ta.EpsilonGreedyAgent(0.2)]
    with pytest.raises(ta.InputError, match="with another epsilon"):
        ta.Simulation(synthetic, twins).sweep(epsilon=[0.3, 0.4])
