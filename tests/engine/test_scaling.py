"""The same figures from one worker, two, a cluster, and runs that lose a worker or are killed."""

import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

import testalloc as ta
from testalloc.engine.execution import local, map_in_order

# The agent notes each block that it starts, and dawdles while a file asks it to.
AGENT = """
import contextlib, os, pathlib, time
import testalloc as ta

class Noting(ta.ThompsonAgent):
    def start(self):
        super().start()
        with contextlib.suppress(ImportError):  # a cluster's workers do not have it
            import MODULE_helper
        folder = pathlib.Path(FOLDER)
        if self.briefing.agent:
            with open(folder / "blocks.log", "a") as log:
                print(os.getpid(), self.briefing.first_replication, file=log)
            time.sleep(0.3 * (folder / "dawdle").exists())
"""
SCENARIO = """
end = 2020-06-20
replications = 3000
kits_per_day = [50, 400]
agents = [{ name = "MODULE:Noting" }]
scores = [{ name = "positives" }, { name = "regret" }, { name = "estimation-error" }]
data = { counties = ["Lee", "Bay", "Polk"] }
uncertainty = { saturation = [0.25, 0.8] }
"""
# A job started in the background inherits a shell that ignores Ctrl-C.
LAUNCH = """
import signal, testalloc.cli
signal.signal(signal.SIGINT, signal.default_int_handler)
testalloc.cli.main()
"""
WORKER = ("worker", "--no-nanny", "--nthreads", "1")
TABLES = ("summary.csv", "daily.csv", "counties.csv", "robustness.csv")
needs_dask = pytest.mark.skipif(
    not importlib.util.find_spec("distributed"), reason="needs the cluster extra"
)


class Project:
    def __init__(self, folder):
        self.folder, self.module = folder, folder / f"agent_{folder.name}.py"
        self.helper = folder / f"{self.module.stem}_helper.py"
        self.helper.write_text("")
        agent = AGENT.replace("FOLDER", repr(str(folder)))
        self.module.write_text(agent.replace("MODULE", self.module.stem))
        (folder / "plan.toml").write_text(SCENARIO.replace("MODULE", self.module.stem))
        ta.save_results(ta.Scenario(folder / "plan.toml").run(1), folder / "expected")
        self.blocks_in_all = len(self.blocks())
        self.forget()
        (folder / "dawdle").touch()

    def start(self, *flags):
        command = [sys.executable, "-c", LAUNCH, "run", "plan.toml", "--no-figures"]
        return subprocess.Popen(
            [*command, "--out", "out", *flags], cwd=self.folder, stdout=subprocess.DEVNULL
        )

    def blocks(self):
        return [line.split() for line in (self.folder / "blocks.log").read_text().splitlines()]

    def forget(self):
        (self.folder / "blocks.log").write_text("")

    def matches(self):
        expected, out = (
            [(self.folder / run / name).read_bytes() for name in TABLES]
            for run in ("expected", "out")
        )
        return expected == out

    def stop_midway(self, how):
        running = self.start("--workers", "1")
        wait_for(
            lambda: (
                len(self.blocks()) >= self.blocks_in_all / 3
                and list(self.folder.glob("out/.unfinished/[!.]*"))
            )
        )
        running.send_signal(how)
        assert running.wait(60) != 0
        self.forget()
        (self.folder / "dawdle").unlink()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def dask(tmp_path_factory):
    """Start a scheduler or a worker on loopback, in a folder without the user's module."""
    folder, processes = tmp_path_factory.mktemp("cluster"), []

    def start(*arguments, **environment):
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *shared, "--scheduler-file", "s.json"]
        options = {"env": os.environ | environment, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen(command, cwd=folder, **options))
        return processes[-1]

    start.scheduler_file = str(folder / "s.json")
    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(dask):
    from distributed import Client

    dask("scheduler", "--port", "0")
    workers = [dask(*WORKER) for _ in range(2)]
    with Client(scheduler_file=dask.scheduler_file, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        yield client, workers


def test_two_workers(project, monkeypatch):
    monkeypatch.setattr(local, "_PATIENCE", 0)
    monkeypatch.setattr(local, "_WORTHWHILE", 0)

    def hold_until_both_work(done, total):
        if len({pid for pid, _ in project.blocks()}) == 2:
            (project.folder / "dawdle").unlink(missing_ok=True)
        elif done:
            time.sleep(0.5)

    scenario = ta.Scenario(project.folder / "plan.toml")
    ta.save_results(scenario.run(2, progress=hold_until_both_work), project.folder / "out")
    assert len({pid for pid, _ in project.blocks()}) == 2
    assert project.matches()


@needs_dask
def test_a_cluster_whole_and_losing_a_worker(project, cluster):
    client, workers = cluster
    results = ta.Scenario(project.folder / "plan.toml").run(client=client)
    ta.save_results(results, project.folder / "out")
    assert {int(pid) for pid, _ in project.blocks()} == {worker.pid for worker in workers}
    assert project.matches()

    project.forget()
    (project.folder / "out/summary.csv").unlink()
    running = project.start("--scheduler", client.scheduler.address)
    wait_for(lambda: [int(pid) for pid, _ in project.blocks()].count(workers[0].pid) >= 2)
    workers[0].kill()
    assert len(project.blocks()) < project.blocks_in_all
    assert running.wait(120) == 0
    assert project.matches()


@needs_dask
def test_a_worker_that_joins_late_with_other_code_is_refused_by_name(dask, tmp_path):
    from distributed import Client

    shutil.copytree(Path(ta.__file__).parent, tmp_path / "testalloc")
    with (tmp_path / "testalloc/model/world.py").open("a") as file:
        file.write("CHANGED = True\n")
    dask("scheduler", "--port", "0")
    dask(*WORKER)
    with Client(scheduler_file=dask.scheduler_file, set_as_default=False) as client:
        tasks = map_in_order(time.sleep, [0.2] * 1000, client=client)
        next(tasks)
        dask(*WORKER, "--name", "stale", PYTHONPATH=str(tmp_path))
        with pytest.raises(ta.InputError, match=r"worker stale at tcp://127.* the same testalloc"):
            list(tasks)


@needs_dask
def test_an_adaptive_cluster_with_no_workers_yet_is_given_work():
    from distributed import LocalCluster

    places = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, processes=False, **places) as adaptive:
        adaptive.adapt(minimum=0, maximum=1, interval="100ms")
        assert list(map_in_order(abs, [-1, -2], client=adaptive.scheduler_address)) == [1, 2]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_resumes(project, how):
    project.stop_midway(getattr(signal, how))
    assert project.start("--workers", "1").wait(120) == 0
    assert 0 < len(project.blocks()) < project.blocks_in_all
    assert project.matches()
    assert not (project.folder / "out/.unfinished").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_an_edit_to_a_module_that_a_method_imports_never_reuses_work(project):
    project.stop_midway(signal.SIGKILL)
    project.helper.write_text("DISCOUNT = 0.5")
    assert project.start("--workers", "1").wait(120) == 0
    assert len(project.blocks()) == project.blocks_in_all


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"kits_per_day": 999},
        {"evaluator": ta.load_data(seed=1)},
        {"agents": [ta.UCBAgent(discount=0.5)]},
        {"scores": [ta.LinearScore(3)]},
        {"world": ta.World(result_delay=0)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_scenario_or_dataset_never_reuses_work(synthetic, tmp_path, change):
    simulation = ta.Simulation(synthetic, [ta.UCBAgent()], [ta.LinearScore()], end="2020-06-10")
    simulation.run(1, checkpoints=tmp_path)
    changed, steps = replace(simulation, **change), []
    assert changed.run(1, checkpoints=tmp_path).summary.equals(changed.run(1).summary)
    changed.run(1, checkpoints=tmp_path, progress=lambda *step: steps.append(step))
    assert not steps


def test_a_damaged_checkpoint_is_redone(synthetic, tmp_path):
    simulation = ta.Simulation(synthetic, end="2020-06-10", replications=3)
    expected = simulation.run(1, checkpoints=tmp_path).summary
    for file in Path(tmp_path).iterdir():
        file.write_bytes(file.read_bytes()[:200])
    assert simulation.run(1, checkpoints=tmp_path).summary.equals(expected)
