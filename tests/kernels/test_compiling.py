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


MODULES = {
    "scales": "FACTOR = 2.0\nOFFSET = 0.0",
    "unrelated": "NAME = 'a'",
    "helpers": """
from collections import namedtuple
import scales
from scales import FACTOR
from testalloc.kernels import inlined
Pair = namedtuple("Pair", "first second")
@inlined
def scaled(x):
    return FACTOR * x + scales.OFFSET
""",
    "program": """
import unrelated
from helpers import Pair, scaled
from testalloc.kernels import kernel
@kernel
def answer(pair):
    return later(pair.first)
later = scaled
print(answer(Pair(10.0, 20.0)), len(answer.stats.cache_misses))
""",
}


def write_program(folder, **environment):
    """Returns a function that runs it, and gives its answer and whether it had to compile."""
    for name, text in MODULES.items():
        (folder / f"{name}.py").write_text(text)

    def run():
        command = [sys.executable, "-B", folder / "program.py"]
        answer, compiled = subprocess.check_output(command, env=os.environ | environment).split()
        return float(answer), compiled == b"1"

    return run


def test_a_kernel_is_compiled_again_just_when_code_that_it_holds_changes(tmp_path):
    run = write_program(tmp_path)
    assert run() == (20, True)
    for name, old, new, expected in [
        ("unrelated", "'a'", "'b'", (20, False)),
        ("scales", "2.0", "3.0", (30, True)),
        ("scales", "0.0", "1.0", (31, True)),
        ("helpers", "x +", "x -", (29, True)),
        ("helpers", "first second", "second first", (59, True)),
    ]:
        file = tmp_path / f"{name}.py"
        file.write_text(file.read_text().replace(old, new))
        assert run() == expected


def test_a_kernel_runs_with_nowhere_to_keep_it(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # even an administrator cannot make a folder inside a file
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert write_program(tmp_path, **places)() == (20, True)
