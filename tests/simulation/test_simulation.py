from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import testalloc as ta


@pytest.fixture
def month(synthetic):
    counties = ["Miami-Dade", "broward", "Lee County"]
    return ta.Simulation(synthetic, counties=counties, end="2020-06-30", replications=20)


def test_a_coin_flip_needs_no_settings():
    results = ta.Simulation(ta.RandomTestKitEvaluator(), [ta.NaiveAgent()]).run()
    mean, sd = results.summary.loc[0, ["mean", "sd"]]
    assert mean == pytest.approx(100 * 1000 / 2, abs=40)
    assert sd == pytest.approx(np.sqrt(100 * 1000 / 4), rel=0.15)
    assert "Synthetic" in results.caption


def test_the_seed_alone_decides_the_result(month):
    assert month.run().summary.equals(month.run().summary)
    assert not month.run().summary.equals(replace(month, seed=1).run().summary)


def test_other_agents_labels_and_order_change_nothing(month):
    alone = replace(month, agents=[ta.ThompsonAgent()]).run().case.values("positives")[0]
    agents = [ta.ThompsonAgent(label="one"), ta.UCBAgent(), ta.ThompsonAgent(label="two")]
    first, _, second = replace(month, agents=agents).run().case.values("positives")
    assert np.array_equal(alone, first)
    assert np.array_equal(alone, second)


def test_blocks_are_independent_and_more_of_them_leave_the_first_alone(month):
    few, many = (replace(month, replications=n).run().case.values("positives") for n in (250, 600))
    assert np.array_equal(few, many[:, :250])
    assert abs(np.corrcoef(many[0, :250], many[0, 250:500])[0, 1]) < 0.25


def test_supply_can_vary_by_day(month):
    supply = pd.Series(np.arange(40) * 7, pd.date_range("2020-05-25", periods=40))
    daily = replace(month, kits_per_day=supply).run().daily.query("agent == 'thompson'")
    assert daily.groupby("date")["kits"].sum().to_numpy() == pytest.approx(np.arange(7, 37) * 7)


def test_the_dates_asked_of_the_data_are_the_default():
    data = ta.load_data(start="2020-07-01", end="2020-07-10")
    dates = ta.Simulation(data, replications=1).run().case.dates
    assert dates.equals(pd.date_range("2020-07-01", "2020-07-10"))


def test_a_sweep_equals_its_separate_runs(month):
    swept = month.sweep(kits_per_day=[50, 500], saturation=[0, 0.5]).run()
    alone = replace(month, kits_per_day=500, world=ta.World(saturation=0)).run()
    assert len(swept.cases) == 4
    assert (
        swept.select(kits_per_day=500, saturation=0).summary["mean"].equals(alone.summary["mean"])
    )


def test_each_window_starts_afresh(month):
    rolled = month.windows(days=14, step=7).run()
    second = replace(month, start="2020-06-08", end="2020-06-21").run()
    assert [case.settings["window"][:10] for case in rolled.cases][-1] == "2020-06-15"
    assert np.array_equal(rolled.cases[1].values("positives"), second.case.values("positives"))
    spread = rolled.across("window").set_index("agent").loc["naive"]
    means = [case.values("positives")[0].mean() for case in rolled.cases]
    assert (spread["low"], spread["high"], spread["cases"]) == (min(means), max(means), 3)


def test_consumers_follow_one_replication_unless_asked(month, capsys):
    one, all_ = ta.PrintResultConsumer(), ta.PandasResultConsumer(replications=300)
    agents = [ta.UCBAgent()]
    results = replace(month, agents=agents, replications=300, consumers=[one, all_]).run()
    assert len(capsys.readouterr().out.splitlines()) == 30
    assert one.frame.equals(all_.frame.query("replication == 0"))
    found = all_.frame.groupby("replication")["positives"].sum()
    assert np.array_equal(found, results.case.values("positives")[0])


def test_users_own_parts_are_short_classes():
    class Rising(ta.TestKitEvaluator):
        def positive_rates(self, day):
            return [0.0, float(day >= 3)]

    class Second(ta.Agent):
        def distribute_test_kits(self, today):
            return [0, 1]

    class Negatives(ta.ScoringStrategy):
        def score_day(self, outcome):
            return outcome.result.negatives

    class Counter(ta.ResultConsumer):
        kits = 0

        def consume_result(self, result):
            self.kits += result.kits.sum()

    counter, counties = Counter(), [ta.County("A", 10**6), ta.County("B", 10**6)]
    results = ta.Simulation(
        Rising(), [Second()], [Negatives()], counties=counties, start="2021-01-01",
        end="2021-01-05", kits_per_day=10, replications=300,
        world=ta.World(saturation=0), consumers=[counter],
    ).run()  # fmt: skip
    assert results.counties["Negatives"].tolist() == [0, 30]
    assert counter.kits == 300 * 50


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"counties": ["Browerd"]}, "Did you mean 'Broward'"),
        ({"counties": ["Lee", "LEE"]}, "Lee, Florida twice"),
        ({"start": "2019-01-01"}, "2020-06-01 to 2021-05-31"),
        ({"start": "2020-07-01"}, "2020-06-01 to 2021-05-31"),
        ({"kits_per_day": -1}, "kits_per_day"),
        ({"kits_per_day": 2.5}, "whole"),
        ({"kits_per_day": 10**30}, "kits_per_day"),
        ({"kits_per_day": [1, 2]}, "2 values for 30 days"),
        ({"replications": 10**7}, "replications"),
        ({"agents": [ta.NaiveAgent]}, "not an object of class Agent"),
        ({"agents": [ta.NaiveAgent(), ta.NaiveAgent()]}, "give each a label"),
        ({"agents": []}, "needs an agent"),
    ],
)
def test_bad_settings_are_refused(month, change, message):
    with pytest.raises(ta.InputError, match=message):
        replace(month, **change).run()


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_values_that_name_their_counties_go_by_name(kind):
    class ByName(ta.Agent):
        def distribute_test_kits(self, today):
            return kind({"C": 1, "B": 9})

    results = ta.Simulation(
        ta.RandomTestKitEvaluator(kind({"B": 1.0, "C": 0.0, "A": 0.0})), [ByName()],
        counties=["A", "B", "C"], kits_per_day=12, shipping=ta.Shipping(minimum=kind({"A": 2})),
    ).run()  # fmt: skip
    assert results.counties["kits"].tolist() == [200, 900, 100]
    assert results.counties["positives"].tolist() == [0, 900, 0]
