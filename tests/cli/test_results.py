"""What `testalloc run` prints."""

import re

import pandas as pd
import pytest

QUICK = ("--end", "2020-06-20", "--replications", 4, "--workers", 1, "--no-figures", "--out", "o")
AGENTS = (
    "agents=[{name='population'}, {name='epsilon-greedy', epsilon=0.125}, {name='public-data'}]"
)


@pytest.mark.parametrize("values", [[0, 1], [0, 1, 2, 3, 4, 5], [0, 1, 2, 3, 4, 5, 6]])
def test_a_sweep_shows_quantities_within_120_columns(cli, values):
    sweeps = ("--set", f"world.result_delay={values}", "--set", "uncertainty={}")
    printed = cli("run", *QUICK, "--set", AGENTS, *sweeps).stdout
    assert max(map(len, printed.splitlines())) <= 120
    found = pd.read_csv("o/summary.csv").query("score == 'positives'").groupby("result_delay")
    for delay, best in found["mean"].max().items():
        assert re.search(rf"result delay {delay} .* {best:,.0f} \(", printed)


def test_a_sweep_of_supply_gives_what_more_kits_find_and_cost(cli):
    lone = ("--set", "agents=[{name='population'}]", "--set", "price_per_kit=5")
    printed = " ".join(cli("run", *QUICK, *lone, "--kits", "[500, 1000, 4000]").stdout.split())
    step = r"500 to 1,000 kits per day takes 10,000 more kits in all and finds about ([\d,]+) "
    found = re.search(step + r".*? cost of ([\d,.]+) \(", printed)
    more, cost = (float(figure.replace(",", "")) for figure in found.groups())
    assert more * cost == pytest.approx(5 * 10_000, rel=0.1)
    assert "cost per further case" in printed
