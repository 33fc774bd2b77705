import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from testalloc.bandit.results import FILES

QUICK = ("bandit", "run", "--pulls", 20, "--trials", 2, "--workers", 1, "--out", "out")
ROUND_ROBIN = (*QUICK, "--algorithm", "rr", "--no-figures")


def written():
    names = (p.relative_to("out").as_posix() for p in Path("out").rglob("*") if p.is_file())
    return {name for name in names if not name.startswith(".")}


def test_run_writes_its_set_and_a_rerun_replaces_only_that(cli):
    done = cli(*QUICK)
    assert done.returncode == 0 and "Synthetic" in done.stdout
    assert re.search(r"round-robin +2\.0 \(0\.0\) +4\.0 \(0\.0\)", done.stdout)
    regret = pd.read_csv("out/regret.csv")
    assert list(regret) == ["agent", "pulls", "mean", "sd", "data"] and len(regret) == 10
    record = json.loads(Path("out/bandit.json").read_text())
    assert record["agents"]["epsilon-greedy"]["epsilon"] == 0.2
    assert written() == set(FILES)
    Path("out/notes.txt").write_text("mine")
    assert cli(*ROUND_ROBIN).returncode == 0
    assert written() == {"regret.csv", "curves.csv", "bandit.json", "notes.txt"}


@pytest.mark.parametrize(
    "content",
    [b"0.25\n0.75\n", b"\xef\xbb\xbf# arms\r\n0.25\r\n\r\n.75", "0,25\n0,75".encode("utf-16")],
)
def test_means_come_from_a_file(cli, content):
    Path("means.txt").write_bytes(content)
    assert cli(*ROUND_ROBIN, "--means", "means.txt").returncode == 0
    assert pd.read_csv("out/regret.csv")["mean"].tolist() == [2.5, 5.0]


def test_a_users_agent_plays_by_import_path(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("last_arm.py").write_text(
        "import testalloc\n"
        "class Last(testalloc.Agent):\n"
        "    def distribute_test_kits(self, today): return [0, 0, 0, 0, 1]\n"
    )
    assert cli(*QUICK, "--algorithm", "last_arm:Last", "--no-figures").returncode == 0
    del sys.modules["last_arm"]
    assert Path("out/regret.csv").read_text().split()[-1] == "last_arm:Last,20,0.0,0.0,synthetic"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((*QUICK, "--means", "missing.txt"), "missing.txt"),
        ((*QUICK, "--means", "words.txt"), "'high' is not a number"),
        ((*QUICK, "--out", "."), "regret.csv, which testalloc did not write"),
        (("bandit", "serve", "--port", 0, "--numArms", 4), "--numArms is 4, but '5' has 5"),
        (
            ("bandit", "serve", "--port", 0, "--log", "words.txt"),
            "words.txt exists, and this command did not write it",
        ),
        (("bandit", "serve", "--port", 0, "--horizon", 0), "number of pulls"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, arguments, cause):
    files = {"words.txt": "0.1\nhigh\n", "regret.csv": "mine"}
    for name, text in files.items():
        Path(name).write_text(text)
    done = cli(*arguments)
    assert done.returncode == 2 and cause in done.stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_serve_and_play_take_the_benchmarks_flags(cli):
    Path("instance.txt").write_text("0\n1\n")
    shared = ["--numArms", "2", "--randomSeed", "7", "--horizon", "5"]
    serve = [sys.executable, "-m", "testalloc", "bandit", "serve", *shared, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*serve, "--banditFile", "instance.txt"], **pipes) as server:
        try:
            port = re.search(r"127\.0\.0\.1, port (\d+)", server.stderr.readline())[1]
            agent = ["--hostname", "127.0.0.1", "--algorithm", "rr", "--epsilon", "0.0"]
            played = cli("bandit", "play", *shared, *agent, "--port", port)
            printed = server.communicate(timeout=60)[0].splitlines()
        finally:
            server.kill()
    assert played.returncode == server.returncode == 0
    assert "Pulls: 5; total reward: 2" in played.stdout
    assert len(printed) == 7 and printed[-2:] == ["5,0,0,3.0,3.0", "Regret = 3.0"]


def test_the_commands_load_without_the_engine():
    check = "import sys, testalloc.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
