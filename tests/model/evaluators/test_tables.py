import numpy as np
import pandas as pd
import pytest

import testalloc as ta

PLAIN = ta.World(saturation=0)


def test_a_table_of_rates_is_replayed_by_date():
    rates = pd.DataFrame(
        {"A": [1, 0, 1], "B": [0, 0, 1]}, ["2021-01-03", "2021-01-01", "2021-01-02"]
    )
    simulation = ta.Simulation(rates, [ta.NaiveAgent()], kits_per_day=10, world=PLAIN)
    assert simulation.run().case.positives("naive").tolist() == [[0, 0], [5, 5], [5, 0]]


@pytest.mark.parametrize(
    ("rates", "dates", "message"),
    [
        ([0.1, 12], ["2021-01-01", "2021-01-02"], "A on 2021-01-02 must be from 0 to 1"),
        ([0.1, 0.1], ["2021-01-01", "2021-01-03"], "A on 2021-01-02"),
        ([0.1, 0.1], [0, 1], "one row for each date"),
    ],
)
def test_a_bad_table_names_the_cell(rates, dates, message):
    with pytest.raises(ta.InputError, match=message):
        ta.PandasTestKitEvaluator(pd.DataFrame({"A": rates}, dates))


def test_given_rates_go_by_name():
    coin = ta.RandomTestKitEvaluator({"Lee": 1.0, "Bay": 0.0})
    results = ta.Simulation(coin, [ta.NaiveAgent()], kits_per_day=2, replications=2).run()
    assert results.counties.set_index("county")["positives"].to_dict() == {"Lee": 100, "Bay": 0}


def test_the_synthetic_year_is_seeded_labelled_and_has_waves():
    panel = ta.load_data()
    assert (len(panel.dates), len(panel.counties)) == (365, 67)
    assert "Synthetic" in panel.source
    assert panel.digest == ta.load_data().digest != ta.load_data(seed=1).digest
    rates = panel.rates()
    assert (rates.max() > 2 * rates.min()).all()
    assert np.ptp(rates.to_numpy().argmax(axis=0)) > 100
