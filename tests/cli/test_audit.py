import math
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.image import imread

import testalloc as ta
from testalloc.audit.figures import plot_choices, plot_rationality
from testalloc.audit.outcome import FILES

SAMPLES = Path(__file__).parents[2] / "data" / "samples"
TRIALS, DAILY = SAMPLES / "synthetic-escape.csv", SAMPLES / "made-up-daily.csv"
HEADER = "subject,regret,win_probability,beta,beta_low,beta_high"


def assert_saved(folder, audit):
    saved = pd.read_csv(Path(folder, "audit.csv")).drop(columns="data")
    pd.testing.assert_frame_equal(saved, audit.summary)


def test_escape_writes_the_audit_and_labels_synthetic_trials(cli):
    done = cli("audit", "escape", TRIALS, "--out", "out")
    assert Path("out/audit.csv").read_text().startswith(HEADER)
    assert_saved("out", ta.audit_escape(TRIALS))
    assert "+inf" in done.stdout
    texts = [Path("out", name).read_text("utf-8") for name in FILES if not name.endswith("png")]
    assert all("synthetic" in text.lower() for text in [done.stdout, *texts])
    assert all(imread(f"out/{name}.png").std() > 0 for name in ("choices", "rationality"))


def test_every_task_setting_has_a_flag(cli):
    flags = (
        "--fid-min -1 --fid-max 120 --fid-step 0.5 --margin 2 --money 0:5,50:1,120:0 --pain 3 "
        "--sigma 8 --sigma RED=4 --prior-mean 45 --prior-sd blue=9 --reveal-every 2 --no-figures"
    )
    cli("audit", "escape", TRIALS, *flags.split())
    rules = {"fid_min": -1, "fid_max": 120, "fid_step": 0.5, "margin": 2, "reveal_every": 2}
    beliefs = {"sigma": {"*": 8, "red": 4}, "prior_mean": 45, "prior_sd": {"blue": 9}}
    task = ta.EscapeTask(money=[(0, 5), (50, 1), (120, 0)], pain=3, **rules, **beliefs)
    assert_saved("results/audit-escape", ta.audit_escape(TRIALS, task))


def test_allocation_writes_the_audit_with_its_caveats(cli):
    done = cli("audit", "allocation", DAILY, "--out", "out")
    assert Path("out/audit.csv").read_text().startswith(HEADER)
    assert_saved("out", ta.audit_allocation(DAILY))
    for text in (done.stdout, Path("out/notes.txt").read_text("utf-8")):
        assert "follow demand as well as policy" in text
        assert "biases β downward" in text


def test_an_audit_never_replaces_the_run_that_it_reads(cli):
    cli("run", "--replications", 2, "--end", "2020-06-20", "--no-figures", "--out", "run")
    before = {path: path.read_bytes() for path in Path("run").glob("[!.]*")}
    assert "another command" in cli("audit", "allocation", "run", "--out", "run").stderr
    done = cli("audit", "allocation", "run", "--out", "run/audit", "--no-figures")
    assert "Synthetic" in done.stdout
    assert "thompson" in pd.read_csv("run/audit/audit.csv")["subject"].tolist()
    assert all(path.read_bytes() == content for path, content in before.items())


def test_a_users_own_file_in_the_folder_is_kept(cli):
    Path("trials.csv").write_bytes(TRIALS.read_bytes())
    assert cli("audit", "escape", "trials.csv", "--out", ".").returncode == 2
    assert Path("trials.csv").read_bytes() == TRIALS.read_bytes()


def test_a_spreadsheets_table_is_read_and_its_text_stays_text(cli):
    rows = "Pilot\n\nSubject;Trial;Colour;FID;AD\n=[red]$x^$;1;$\\a$;60;41,5\n007;1;Rot;70;38,25\n"
    Path("in.csv").write_text(rows, encoding="utf-16")
    assert "=[red]$x^$" in cli("audit", "escape", "in.csv", "--out", "out").stdout
    saved = pd.read_csv("out/trials.csv")
    assert saved[["subject", "ad"]].to_numpy().tolist() == [["'=[red]$x^$", 41.5], ["007", 38.25]]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("subject,trial,color,ad\na,1,red,3", "", "The header row: There is no 'fid' column"),
        ("{}\na,1,red,50,3\n\na,2,red,120,3", "", "Line 4, column 'fid': '120' is not an option"),
        ("{}\na,1,red,50,3\n,2,red,50,3", "", "Line 3, column 'subject': a blank"),
        ("{}\na,1,red,50,3\nb,,,,", "", "Line 3, column 'color': a blank"),
        ("{}", "", "no rows"),
        ("{}\na,1,red,50,3", "--money 1", "--money takes points"),
        ("{}\na,1,red,50,3", "--sigma red=wide", "--sigma takes a number"),
        ("{}\na,1,red,50,3", "--pain nan", "pain must be"),
        ("{}\na,1,red,50,3", "--draws 0", "draws must be"),
    ],
)
def test_bad_input_exits_2_with_the_cause_and_writes_nothing(cli, text, flags, message):
    Path("in.csv").write_text(text.format("subject,trial,color,fid,ad"))
    done = cli("audit", "escape", "in.csv", *flags.split())
    assert done.returncode == 2
    assert message in done.stderr
    assert not Path("results").exists()


def test_the_figures_hold_the_choices_and_keep_an_extreme_beta_off_the_scale():
    audit = ta.audit_escape(ta.simulate_escape([2] * 40 + [5_000, math.inf], 30), draws=10)
    choices, rationality = plot_choices(audit), plot_rationality(audit)
    ideal = audit.trials[audit.trials["subject"] == "synthetic-42"]
    drawn = choices.axes[0].collections[0].get_offsets()
    assert drawn.tolist() == ideal[["trial", "fid"]].to_numpy().tolist()
    assert "6 of 42 subjects" in choices.get_supxlabel()
    assert rationality.axes[0].get_xlim()[1] < 20
    assert all("Synthetic" in figure.get_supxlabel() for figure in (choices, rationality))
