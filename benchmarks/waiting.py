"""What users wait for, each as a ratio of CPU times on one core that are measured side by side.

    python benchmarks/waiting.py [FIRST_RELEASE_PYTHON]

The `florida` rows need TESTALLOC_DATA, and the Python of an environment that has release 0.1.0.
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from measuring import command, python, seconds, show

import testalloc as ta

PROGRAMME = {
    "kits_per_day": None,
    "kits_per_shipment": 21_000,
    "shipping": ta.Shipping(40, population_share=0.25, share_cap=5, every=7, transit=2),
    "stock": ta.Stock(uptake=0.8, reported=0.7, capacity=500, shelf_life=30),
    "world": ta.World(sensitivity=0.8, specificity=0.995),
}
REPEATS = 5


def cost(simulation: ta.Simulation, **changes: object) -> float:
    return seconds(lambda: replace(simulation, **changes).run(workers=1), REPEATS)


def in_the_loop() -> None:
    plain = ta.Simulation(ta.load_data(state="New York"), kits_per_day=3000, replications=250)
    greedy, forecast = [ta.EpsilonGreedyAgent()], [ta.ForecastAgent()]
    ratio = cost(plain, agents=forecast) / cost(plain, agents=greedy)
    show("forecast ÷ ε-greedy, 62 counties × 365 days", ratio, "×", under=10)
    for label, agents in (("the four default agents", plain.agents), ("ε-greedy", greedy)):
        usual = cost(plain, agents=agents)
        weekly = cost(plain, agents=agents, **PROGRAMME)
        show(f"A programme ÷ the plain run: {label}", weekly / usual, "×", under=1.5)
        unsure = cost(plain, agents=agents, uncertainty={"saturation": (0.25, 0.8)})
        show(f"An uncertain saturation ÷ the plain run: {label}", unsure / usual, "×")


def commands(folder: str, first_release: str | None) -> None:
    command("run", "--workers=1", cwd=folder)  # compiles
    imports = python("-c", "import pandas, numba, matplotlib", repeats=REPEATS).cpu
    demo = command("run", "--workers=1", cwd=folder, repeats=REPEATS).cpu
    show("The demo", demo, "s")
    show("The demo ÷ importing pandas, numba and matplotlib", demo / imports, "×", under=4)
    if first_release:
        data = Path(os.environ["TESTALLOC_DATA"], "fdoh/archive.tar.gz").resolve()
        flags = ["run", "florida", f"--data={data}", "--workers=1"]
        flags += ["--start=2020-09-01", "--end=2021-05-28"]
        now = command(*flags, "--out=now", cwd=folder, repeats=REPEATS).cpu
        then = command(*flags, "--out=then", cwd=folder, repeats=REPEATS, program=first_release).cpu
        show("florida", now, "s")
        show("florida ÷ the first release's, on the same days", now / then, "×", under=0.5)


if __name__ == "__main__":
    in_the_loop()
    with tempfile.TemporaryDirectory() as scratch:
        commands(scratch, next(iter(sys.argv[1:]), None))
