"""The command line: it parses and prints. Commands import the library only when they run."""

import atexit
import gc
import io
import sys

import typer

from testalloc.base.errors import InputError
from testalloc.cli.app import open_app
from testalloc.cli.audit import audit
from testalloc.cli.backtest import backtest
from testalloc.cli.bandit import bandit
from testalloc.cli.catalog import agents, scores
from testalloc.cli.console import err, say
from testalloc.cli.data import data
from testalloc.cli.recommend import recommend
from testalloc.cli.run import report, run

app = typer.Typer(
    help="Simulate and plan the allocation of scarce test kits among counties.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (run, recommend, backtest, data, report, agents, scores):
    app.command()(command)
app.command("app")(open_app)
app.add_typer(bandit, name="bandit")
app.add_typer(audit, name="audit")


def main() -> None:
    # Libraries load many objects that never die. Searching them for garbage, as they load and
    # again at exit, would take a quarter of a short command's time.
    """Run the command line. Bad input gets one message, and exit status 2."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack a county's letters
    try:
        app(prog_name="testalloc")
    except (InputError, OSError) as error:
        say(f"Error: {error}", "red", err)
        sys.exit(2)
