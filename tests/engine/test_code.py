"""Telling the user's code from libraries, and noticing when it changes."""

import importlib
import os
import subprocess
import sys
import sysconfig
import venv
from dataclasses import replace
from pathlib import Path

import pytest

import testalloc as ta
from testalloc.engine.execution import code


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def write(name, text=""):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        importlib.invalidate_caches()

    yield write
    for name in [name for name in sys.modules if name.startswith("mine")]:
        del sys.modules[name]


def test_imports_inside_functions_are_followed_without_running_them(write, tmp_path):
    write("mine.py", "import mine_early\ndef f():\n import json, absent\n from mine_kit import a")
    write("mine_early.py")
    write("mine_kit/__init__.py", "raise SystemExit")
    write("mine_kit/a.py", "from .b import NUMBER")
    write("mine_kit/b.py")
    write("mine_kit/unused.py")
    found = code.imported_later({"mine": tmp_path / "mine.py"})
    assert found == {"mine_kit", "mine_kit.a", "mine_kit.b"}


def test_a_library_installed_beside_the_users_module_is_not_the_users(write):
    write("mine.py", "import mine_library")
    write("mine_library/__init__.py")
    write("mine_library-1.0.dist-info/RECORD", "mine_library/__init__.py,,")
    importlib.import_module("mine")
    assert [name for name in code.users_modules() if name.startswith("mine")] == ["mine"]


def test_a_worker_is_judged_by_the_module_that_it_imported(write):
    write("mine.py", "RATE = 1")
    sent = code.digests(["mine"])
    assert code.differences(code.library_versions(), sent) == []
    importlib.import_module("mine")
    write("mine.py", "RATE = 2")
    assert code.differences(code.library_versions(), code.digests(["mine"])) == ["mine"]


@pytest.mark.parametrize("edited", [None, "mine.py", "mine_found_by_name.py"])
def test_work_is_reused_until_a_module_that_it_used_is_edited(write, tmp_path, synthetic, edited):
    write("mine_found_by_name.py")
    write(
        "mine.py",
        "import importlib, testalloc as ta\n"
        "class Mine(ta.NaiveAgent):\n"
        "    def start(self):\n"
        "        super().start()\n"
        "        if self.briefing.agent: importlib.import_module('mine_found_by_name')\n",
    )
    agents, steps = [importlib.import_module("mine").Mine()], []
    simulation = ta.Simulation(synthetic, agents, end="2020-06-03", replications=2)
    simulation.run(1, checkpoints=tmp_path / "work")
    if edited:
        write(edited, (tmp_path / edited).read_text() + "# edited")
    del sys.modules["mine_found_by_name"]  # as in a new process
    simulation = replace(simulation, agents=[importlib.reload(sys.modules["mine"]).Mine()])
    simulation.run(1, checkpoints=tmp_path / "work", progress=lambda *step: steps.append(step))
    assert bool(steps) == bool(edited)


def test_a_run_between_an_edit_and_a_reload_is_not_taken_for_the_new_codes(write, tmp_path):
    source = (
        "import testalloc as ta\n"
        "class Mine(ta.Agent):\n"
        "    def distribute_test_kits(self, today): return {}\n"
    )

    def positives(module):
        rates = ta.RandomTestKitEvaluator([0.0, 1.0])
        simulation = ta.Simulation(rates, [module.Mine()], kits_per_day=1, replications=2)
        return simulation.run(1, checkpoints=tmp_path / "work").summary["mean"].item()

    write("mine.py", source.format([1, 0]))
    module = importlib.import_module("mine")
    assert positives(module) == 0
    write("mine.py", source.format([0.0, 1.0]))
    assert positives(module) == 0
    assert positives(importlib.reload(module)) == 100


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_run_with_its_libraries_on_pythonpath(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    (tmp_path / "libraries").symlink_to(sysconfig.get_path("purelib"))
    path = os.pathsep.join([str(tmp_path / "libraries"), str(Path(ta.__file__).parents[1])])
    program = (
        "import testalloc as ta\n"
        "from testalloc.engine.execution import code, packing\n"
        "simulation = ta.Simulation(agents=[ta.NaiveAgent()], end='2020-06-03', replications=2)\n"
        "packing.unpack(packing.pack(simulation)).run(1, checkpoints='work')\n"
        "print(list(code.users_modules()))"
    )
    command, environment = [tmp_path / "bare/bin/python", "-c", program], {"PYTHONPATH": path}
    assert subprocess.check_output(command, env=os.environ | environment, cwd=tmp_path) == b"[]\n"
