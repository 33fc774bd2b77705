import json
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from testalloc.base import csv_files, files, folders
from testalloc.base.errors import InputError

NAMES = ("run.json", "summary.csv", "figures/a.png")
HEADER = "county,kits"
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals and file-size limits")


def save(folder, text, names=NAMES, **options):
    with folders.replacing_outputs(folder, () if options else names, **options) as scratch:
        for name in names:
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_text(text)


def visible(folder):
    paths = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
    named = {path.relative_to(folder).as_posix(): path for path in paths}
    return {name: path.read_text() for name, path in named.items() if not name.startswith(".")}


def save_numbered(folder, number):
    save(folder, str(number), (*NAMES, f"only-{number}.csv"))


def whole_run(folder):
    """The number of the run in a folder, which must hold all its files and no other run's."""
    with folders.reading_outputs(folder):
        found = visible(folder)
    assert found.pop("notes.txt") == "mine"
    number = found["run.json"]
    assert found == dict.fromkeys([*NAMES, f"only-{number}.csv"], number)
    return int(number)


@pytest.fixture
def forked():
    """Start a function in a real process, without the cost of importing again."""
    started = []

    def start(function, *arguments):
        started.append(multiprocessing.get_context("fork").Process(target=function, args=arguments))
        started[-1].start()
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.join()


def save_until_killed(folder, number, steps):
    """Die just before the given step, counting every time that the disk is touched."""
    taken = count()

    def watch(event, _):
        if event.startswith(("open", "os.", "shutil.")) and next(taken) == steps:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    save_numbered(folder, number)


@posix
def test_a_kill_at_any_step_leaves_the_old_run_or_the_new(tmp_path, forked):
    (tmp_path / "notes.txt").write_text("mine")
    survivors = []
    for steps in count():
        save_numbered(tmp_path, 0)
        writer = forked(save_until_killed, tmp_path, 1, steps)
        writer.join()
        survivors.append(whole_run(tmp_path))
        if writer.exitcode != -signal.SIGKILL:
            break
    assert writer.exitcode == 0
    assert survivors == sorted(survivors)
    assert min(survivors.count(0), survivors.count(1)) > 5


@posix
def test_writers_that_overlap_and_die_at_random_leave_one_whole_run(tmp_path, forked):
    rng, numbers, ends = random.Random(0), count(1), set()
    (tmp_path / "notes.txt").write_text("mine")
    save_numbered(tmp_path, 0)
    for _ in range(15):
        steps = [rng.randrange(120) for _ in range(3)]
        writers = [forked(save_until_killed, tmp_path, next(numbers), n) for n in steps]
        while any(writer.is_alive() for writer in writers):
            whole_run(tmp_path)
            time.sleep(rng.uniform(0, 0.02))
        whole_run(tmp_path)
        ends |= {writer.exitcode for writer in writers}
    assert ends == {0, -signal.SIGKILL}
    save_numbered(tmp_path, 0)
    assert all(path.suffix == ".lock" for path in (tmp_path / ".testalloc").iterdir())


def test_a_claimed_folder_refuses_another_claim_and_can_still_be_read(tmp_path):
    other = (
        "import sys; from testalloc.base.folders import *\n"
        "with reading_outputs(sys.argv[1]) as folder: print((folder / 'run.json').read_text())\n"
        "with claiming_folder(folder, ['run.json']): pass"
    )
    with folders.claiming_folder(tmp_path, NAMES):
        save(tmp_path, "first")
        done = subprocess.run([sys.executable, "-c", other, tmp_path], capture_output=True)
    assert done.stdout.strip() == b"first"
    assert b"Another testalloc is writing" in done.stderr


def test_a_folder_of_the_first_release_is_replaced_and_hidden_folders_are_kept(tmp_path):
    for name in ("run.json", "stale.csv", ".staging/mine", ".ready/mine"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("old")
    (tmp_path / ".written.json").write_text(json.dumps(["run.json", "stale.csv"]))
    save(tmp_path, "new")
    assert visible(tmp_path) == dict.fromkeys(NAMES, "new")
    assert (tmp_path / ".staging/mine").exists()
    assert (tmp_path / ".ready/mine").exists()


@pytest.mark.parametrize("record", ["", "{", "3", "[3]", '["../outside.txt"]'])
def test_a_damaged_record_gives_up_no_file(tmp_path, record):
    save(tmp_path / "out", "old")
    (tmp_path / "out/.written.json").write_text(record)
    with pytest.raises(InputError, match=r"\.written\.json is damaged"):
        save(tmp_path / "out", "new")
    assert visible(tmp_path / "out") == dict.fromkeys(NAMES, "old")


def test_another_command_is_refused_even_if_it_shares_a_name(tmp_path):
    save(tmp_path, "run")
    with pytest.raises(InputError, match="another command"):
        save(tmp_path, "backtest", ("backtest.csv", "summary.csv"))


@pytest.mark.parametrize("mine", ["report.html", "more"])
def test_adding_to_a_run_replaces_only_our_own_files(tmp_path, mine):
    save(tmp_path, "run")
    save(tmp_path, "redrawn", ["figures/a.png"], keep=True)
    (tmp_path / mine).write_text("mine")
    with pytest.raises(InputError, match=f"holds {mine}, which testalloc did not write"):
        save(tmp_path, "page", ["report.html", "more/b.png"], keep=True)
    assert visible(tmp_path) == dict(zip(NAMES, ["run", "run", "redrawn"], strict=True)) | {
        mine: "mine"
    }


def test_an_input_is_known_under_any_of_its_names(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(HEADER)
    Path("link.csv").symlink_to("in.csv")
    for out, source in [("in.csv", "~/in.csv"), ("~/in.csv", "in.csv"), ("link.csv", "in.csv")]:
        with pytest.raises(InputError, match="also an input"):
            files.protect_files({Path(out): HEADER}, None, "https://x/" + "y" * 999, source)
    with pytest.raises(InputError, match="in the folder being read"):
        files.protect_files({Path("in.csv"): HEADER}, "~")


def test_single_files_replace_only_their_own_kind(tmp_path):
    save(tmp_path / "run", HEADER)
    (tmp_path / "mine.csv").write_text("my,table")
    (tmp_path / "plan.csv").write_text(HEADER)
    (tmp_path / "empty.csv").touch()
    for name, creator in [("plan.xlsx", HEADER), ("mine.xlsx", "me")]:
        with pd.ExcelWriter(tmp_path / name, engine="xlsxwriter") as writer:
            writer.book.set_properties({"author": creator})
    for name in ("plan.csv", "plan.xlsx", "empty.csv", "new.csv", "run/new.csv"):
        files.protect_files({tmp_path / name: HEADER})
    for name in ("mine.csv", "mine.xlsx", "run/summary.csv", "run/figures/a.png"):
        with pytest.raises(InputError, match=r"did not write|belongs to the results"):
            files.protect_files({tmp_path / name: HEADER})


def test_a_set_of_files_is_replaced_together_or_not_at_all(tmp_path):
    marks = {tmp_path / "plan.csv": "old", tmp_path / "plan.html": "old"}
    with files.replacing_files(marks) as scratch:
        for path in scratch.values():
            path.write_text("old")
    with pytest.raises(ZeroDivisionError), files.replacing_files(marks) as scratch:
        scratch[tmp_path / "plan.csv"].write_text("new")
        scratch[tmp_path / "plan.html"].write_text(1 / 0)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == marks


@posix
def test_a_failed_write_names_the_file(tmp_path, monkeypatch):
    import resource

    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # the limit would cut a .pyc short too
    save(tmp_path, "old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        with pytest.raises(OSError) as caught, folders.replacing_outputs(tmp_path) as scratch:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
            csv_files.write_csv(pd.DataFrame({"kits": range(1000)}), scratch / "daily.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert str(caught.value) == f"Cannot write {tmp_path / 'daily.csv'}: File too large."
    assert visible(tmp_path) == dict.fromkeys(NAMES, "old")


TEXTS = st.text('ab ,"\né', max_size=4) | st.none()
COLUMNS = {
    "str": TEXTS,
    "category": TEXTS,
    "object": TEXTS | st.integers(2, 9) | st.just((1, 2)),
    "float64": st.floats().map(lambda number: number + 0.0),  # pandas tells -0.0 from 0.0
    "Int64": st.integers(-9, 9) | st.none(),
    "bool": st.booleans(),
    "datetime64[s]": st.sampled_from(["2020-06-01", "2021-05-31", None]),
}


@given(st.data(), st.integers(0, 4), st.lists(st.sampled_from(list(COLUMNS)), min_size=1))
def test_a_table_is_written_as_pandas_would_write_it(tmp_path_factory, data, rows, kinds):
    cells = {k: data.draw(st.lists(COLUMNS[k], min_size=rows, max_size=rows)) for k in kinds}
    table = pd.DataFrame({f"a, {k}": pd.Series(values, dtype=k) for k, values in cells.items()})
    path = tmp_path_factory.getbasetemp() / "table.csv"
    csv_files.write_csv(table, path)
    assert path.read_bytes().decode() == table.to_csv(index=False, lineterminator="\n")


def test_text_is_never_a_formula_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame({"=a": ["-1", " @b,c", "d\re"], "n": [-1, -2, -3]})
    csv_files.write_csv(table, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == b"""'=a,n\n'-1,-1\n"' @b,c",-2\n"d\re",-3\n"""
