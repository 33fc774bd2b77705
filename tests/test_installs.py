"""The program runs, with the same answer, however it is installed.

These fetch packages and take a few minutes, so they run only with TESTALLOC_INSTALLS=1. They need
uv, and the one that installs from git tries the last commit.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(
    not os.environ.get("TESTALLOC_INSTALLS"), reason="set TESTALLOC_INSTALLS=1 to try real installs"
)

ROOT = Path(__file__).parents[1]
RUN = ("run", "--replications", "2", "--end", "2020-06-20")


def uv(*arguments):
    subprocess.run([shutil.which("uv") or "uv", "--quiet", *arguments], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("way", ["uv run --with", "uvx from a wheel", "uvx from git"])
def test_a_run_without_a_checkout_gives_the_same_answer(cli, wheel, way):
    launcher = {
        "uv run --with": ("run", "--no-project", "--isolated", "--with", wheel),
        "uvx from a wheel": ("tool", "run", "--from", wheel),
        "uvx from git": ("tool", "run", "--from", f"git+{ROOT.as_uri()}"),
    }
    uv(*launcher[way], "testalloc", *RUN, "--out", "there")
    cli(*RUN, "--out", "here", "--no-figures")
    here, there = (pd.read_csv(f"{out}/summary.csv")["mean"] for out in ("here", "there"))
    assert there.tolist() == pytest.approx(here.tolist())


def test_the_lowest_versions_run_read_a_table_and_plan(tmp_path, monkeypatch, wheel):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "lowest"))
    uv("venv", "lowest")
    uv("pip", "install", "--resolution", "lowest-direct", "-r", ROOT / "pyproject.toml")
    uv("pip", "install", "--no-deps", wheel)
    command = ("run", "--no-project", "--active", "testalloc")
    uv(*command, *RUN)
    table = ROOT / "data/samples/made-up-daily.csv"
    uv(*command, "recommend", table, "--kits", "500", "--out", "plan.xlsx")
    assert Path("results/demo/report.html").exists() and Path("plan.xlsx").exists()
