import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data files, which the project may not redistribute."""
    folder = os.environ.get("TESTALLOC_DATA")
    if not folder:
        pytest.skip("set TESTALLOC_DATA to the folder of real data (see data/README.md)")
    return Path(folder).resolve()


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a scratch file, and return its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run the command line in a scratch folder; returns a CompletedProcess."""
    from testalloc.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["testalloc", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return subprocess.CompletedProcess(arguments, stop.value.code, printed.out, printed.err)

    return run


@pytest.fixture(scope="session")
def synthetic():
    """The embedded year, as an evaluator."""
    import testalloc

    return testalloc.PandasTestKitEvaluator(testalloc.load_data())


@pytest.fixture(scope="session")
def table_of():
    """An evaluator of a days × counties array of rates, over counties of 100,000 people."""
    import numpy as np
    import pandas as pd

    import testalloc

    def make(rates, tests=None):
        frame = pd.DataFrame(rates, pd.date_range("2021-01-01", periods=len(rates)))
        frame.columns = [chr(ord("A") + n) for n in frame.columns]
        routine = None if tests is None else frame * 0 + np.broadcast_to(tests, frame.shape)
        evaluator = testalloc.PandasTestKitEvaluator(frame, routine)
        evaluator.counties = tuple(testalloc.County(name, 100_000) for name in frame)
        return evaluator

    return make


@pytest.fixture(scope="session")
def outcomes():
    """Every day's outcome for a simulation's first agent, in one block."""
    from testalloc.engine.loop import play

    def run(simulation):
        setup = simulation.setup()
        return list(play(*setup.begin(simulation.agents[0], setup.briefing)))

    return run
