import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

SAMPLES = Path(__file__).parents[2] / "data" / "samples"


def test_it_reports_repairs_and_writes_the_clean_table(cli):
    source = SAMPLES / "made-up-cumulative.csv"
    done = cli("data", source, "--out", "clean.csv")
    clean, published = pd.read_csv("clean.csv"), pd.read_csv(source).groupby("county")["cases"]
    assert list(clean) == ["date", "fips", "county", "state", "positives", "tests"]
    assert clean["positives"].sum() == (published.last() - published.first()).sum()
    assert clean["tests"].isna().all()
    for expected in ("Unknown", "glitches", "Miami-Dade on 2021-01-10", "modelled"):
        assert expected in done.stdout


@pytest.mark.parametrize(
    "sample", sorted(SAMPLES.glob("made-up-*.csv")), ids=lambda path: path.name
)
def test_its_output_is_a_source_that_needs_no_repair(cli, sample):
    assert cli("data", sample, "--out", "once.csv").returncode == 0
    cli("data", "once.csv", "--out", "twice.csv")
    assert Path("once.csv").read_bytes() == Path("twice.csv").read_bytes()


def test_flags_settle_a_doubtful_file(cli):
    Path("in.csv").write_text("Tag;Ort;Zahl\n1/2/21;Ulm;1.000\n2/2/21;Ulm;1.250\n2/2/21;Hof;9\n")
    columns = "--column date=Tag --column county=Ort --column positives=Zahl"
    flags = "--date-order dmy --decimal , --counts cumulative --county ulm --start 2021-02-02"
    cli("data", "in.csv", *columns.split(), *flags.split(), "--out", "out.csv")
    assert Path("out.csv").read_text().splitlines()[1:] == ["2021-02-02,,Ulm,,250,"]


def test_every_question_comes_at_once_with_the_command_to_paste(cli):
    rows = (
        f"3/{day}/2021,{county},{virus},{n * day}"
        for day in (1, 2)
        for county in ("Alachua", "Okaloosa", "Browerd")
        for n, virus in enumerate(("RSV", "Flu A"), 1)
    )
    Path("my file.csv").write_text("\n".join(["date,county,virus,hits", *rows]))
    done = cli("data", "my file.csv", "--out", "out.csv")
    assert done.returncode == 2
    command = shlex.split(done.stderr.splitlines()[-1])
    assert command[5:] == [
        *("--column", "positives=hits", "--date-order", "mdy", "--place", "Browerd=Broward"),
        *("--where", "virus=Flu A", "--counts", "daily"),
    ]
    assert cli(*command[1:]).returncode == 0
    assert pd.read_csv("out.csv")["positives"].tolist() == [2, 2, 2, 4, 4, 4]


@pytest.mark.parametrize(
    ("flags", "positives"),
    [
        ("--column positives=a --where site!=Elm", 6),
        ("--column positives=a --where site=Elm --where site==Oak", 3),
        ("--column positives=a --column positives=b", 77),
    ],
)
def test_repeated_and_negated_flags(cli, flags, positives):
    rows = "2021-01-01,Elm,1,10", "2021-01-01,Oak,2,20", "2021-01-01,Ash,4,40"
    Path("in.csv").write_text("\n".join(["date,site,a,b", *rows]))
    assert f"Positives: {positives} " in cli("data", "in.csv", *flags.split()).stdout


def test_the_file_is_written_even_if_no_one_reads_the_output(tmp_path):
    command = [sys.executable, "-m", "testalloc", "data", "synthetic", "--out", "clean.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert len(pd.read_csv(tmp_path / "clean.csv")) == 365 * 67


def test_synthetic_data_stays_labelled_when_saved_and_read_again(cli):
    cli("data", "synthetic", "--state", "DE", "--out", "saved.csv")
    assert "Synthetic" in cli("data", "saved.csv").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "no file or folder 'absent.csv'"),
        (["in.csv", "--out", "in.csv"], "also an input"),
        ([".", "--out", "in.csv"], "folder being read"),
        (["in.csv", "--column", "date"], "NAME=VALUE"),
        (["in.csv", "--column", "postives=x"], "Did you mean 'positives'"),
        (["in.csv", "--column", "tests=kitz"], "Did you mean 'kits'"),
        (["in.csv", "--counts", "weekly"], "'daily' or 'cumulative'"),
        (["in.csv", "--start", "soon"], "must be a date"),
    ],
)
def test_bad_input_exits_2_with_the_cause(cli, arguments, message):
    Path("in.csv").write_text(log := "date,site,kits,positives\n2021-01-01,Elm,9,1\n")
    done = cli("data", *arguments)
    assert done.returncode == 2
    assert message in done.stderr
    assert Path("in.csv").read_text() == log
