"""The manual's examples run, and its links lead somewhere.

A page's fenced blocks run in order, in a scratch folder that holds a copy of data/samples:

- `python` blocks share one namespace. One that begins with `# name.py` is also saved as that file.
- Of `sh` blocks, the `testalloc` commands run, and the `printf` commands that make their inputs.
- `toml` blocks are validated as scenarios. One that begins with `# name.toml` is saved and run.
- Any other block, such as `text`, is for what needs a network, real data or a long time.
"""

import re
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.parse import unquote

import pytest

from testalloc import Scenario
from testalloc.scenario import BUILT_IN, catalog, grid, schema

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SCRIPTS = sorted(ROOT.glob("notebooks/*.py"))

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"# (\S+\.(?:py|toml))\n")
LINK = re.compile(r"\]\((?!\w+:)([^)\s]+)\)")


def name_of(path):
    return path.name


def read(path):
    return path.read_text(encoding="utf-8")


def prose(path):
    return FENCED.sub("", read(path))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """A working folder with the samples, no network and no earlier download."""

    def refuse(host, *_, **__):
        pytest.fail(f"An example reached for {host}; put it in a text block.")

    shutil.copytree(ROOT / "data/samples", tmp_path / "data/samples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TESTALLOC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield tmp_path
    for module in tmp_path.glob("*.py"):
        sys.modules.pop(module.stem, None)


def run_shell(code, cli):
    for line in code.replace("\\\n", " ").splitlines():
        match shlex.split(line, comments=True):
            case ["testalloc", *arguments]:
                done = cli(*arguments)
                assert done.returncode == 0, f"{line}\n{done.stderr}"
            case ["printf", *_]:
                subprocess.run(line, shell=True, check=True)


def check_scenario(code, file):
    for _, case in grid.cases(tomllib.loads(code)):
        schema.validated(case)
    if file:
        assert Scenario(file).run(workers=1).summary["mean"].notna().all()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_examples_run(page, scratch, cli):
    text, namespace = read(page), {"__name__": "__main__"}
    blocks = list(FENCED.finditer(text))
    assert text.count("```") == 2 * len(blocks), "A block is indented or not closed."
    for block in blocks:
        language, code = block.groups()
        named = FILE_NAME.match(code)
        file = named and scratch / named[1]
        if file:
            file.write_text(code, encoding="utf-8")
        if language == "python":
            padding = "\n" * text.count("\n", 0, block.start(2))  # tracebacks give the page's lines
            exec(compile(padding + code, page, "exec"), namespace)
        elif language == "sh":
            run_shell(code, cli)
        elif language == "toml":
            check_scenario(code, file)


@pytest.mark.parametrize("script", SCRIPTS, ids=name_of)
def test_scripts_print_labelled_results_and_write_nothing(script, scratch, capsys):
    runpy.run_path(str(script), run_name="__main__")
    printed = capsys.readouterr().out
    assert "thompson" in printed and "Synthetic" in printed
    assert [path.name for path in scratch.iterdir()] == ["data"]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_resolve(page):
    broken = []
    for link in LINK.findall(prose(page)):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


SECTIONS = (
    schema.WorldSection,
    schema.ShippingSection,
    schema.StockSection,
    schema.FeedbackSection,
    schema.Windows,
)
SCENARIO_KEYS = [key for part in (schema.Settings, *SECTIONS) for key in part.model_fields]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("agents.md", catalog.AGENTS.classes),
        ("scores-and-worlds.md", catalog.SCORES.classes),
        ("scenarios.md", [*SCENARIO_KEYS, *BUILT_IN]),
    ],
)
def test_the_reference_leaves_nothing_out(page, names):
    documented = re.findall(r"`\[*([\w-]+)\]*`", prose(ROOT / "docs" / page))
    assert not set(names) - set(documented)
