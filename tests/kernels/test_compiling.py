import os
import subprocess
import sys

RUN = """
import testalloc as ta
from testalloc.scenario.catalog import SCORES
data = ta.FeedbackTestKitEvaluator(ta.load_data(end="2020-06-20"))
agents = [ta.ThompsonAgent(), ta.KLUCBAgent(), ta.ForecastAgent()]
scores = [SCORES.find(name)() for name in SCORES.classes if name != "blend"]
shipping = ta.Shipping(minimum=2, maximum=300)
simulation = ta.Simulation(data, agents, scores, replications=50, shipping=shipping)
print(simulation.run(1).summary.to_csv())
"""


def test_a_second_run_compiles_nothing_and_gives_the_same_digits(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        printed = subprocess.check_output([sys.executable, "-c", RUN], env=environment)
        return printed, {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*.nb?")}

    first, second = run(), run()
    assert first[1]
    assert first == second
