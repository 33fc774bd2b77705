"""`testalloc bandit run`, `serve` and `play`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from testalloc.bandit.protocol import LOOPBACK, USUAL_PORT, USUAL_TIMEOUT, listen
from testalloc.base.errors import require
from testalloc.cli.console import err, progress_bar, say, show_table
from testalloc.cli.run import Workers

if TYPE_CHECKING:
    from testalloc.bandit.results import BanditResults

bandit = Typer(
    help="The textbook bandit: the same agents on Bernoulli arms, here or over TCP.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_MEANS = "A file of one mean a line, or a built-in instance: 5 or 25."
_ALGORITHM = (
    "round-robin (rr), epsilon-greedy, ucb1 (UCB), kl-ucb (KL-UCB), thompson (Thompson-Sampling), "
    "another agent, or module:Class. Settings go in brackets: 'softmax(temperature=0.1)'."
)

Epsilon = Annotated[
    float | None, Option(metavar="E", help="For algorithms with an ε.  [ε-greedy: 0.2]")
]
Seed = Annotated[
    int, Option("--seed", "--randomSeed", metavar="S", help="The same seed, the same result.")
]
Decimal = Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")]
Timeout = Annotated[float, Option(metavar="SECONDS", help="How long the other end may be silent.")]


@bandit.command()
def run(
    means: Annotated[str, Option(metavar="FILE", help=_MEANS)] = "5",
    algorithm: Annotated[
        list[str] | None,
        Option(metavar="A", help=f"{_ALGORITHM} Repeatable.  [default: the first five]"),
    ] = None,
    epsilon: Epsilon = None,
    pulls: Annotated[int, Option(metavar="T", help="Pulls in each trial.")] = 10_000,
    trials: Annotated[int, Option(metavar="R", help="Runs of each algorithm.")] = 200,
    seed: Seed = 0,
    sweep: Annotated[bool, Option(help="If ε-greedy plays, also try ten values of ε.")] = True,
    sweep_pulls: Annotated[int, Option(metavar="T", help="The most pulls for those.")] = 10_000,
    decimal: Decimal = None,
    workers: Workers = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where to write.")] = Path("results/bandit"),
    figures: Annotated[bool, Option(help="Draw the figures.")] = True,
) -> None:
    """Compare algorithms' regret, and write tables and figures."""
    from testalloc.bandit.algorithms import USUAL_ALGORITHMS
    from testalloc.bandit.arms import read_means
    from testalloc.bandit.experiment import USUAL_SWEEP, run_bandit
    from testalloc.bandit.results import FILES
    from testalloc.base.folders import protect_folder

    protect_folder(out, FILES, means)
    names = algorithm or USUAL_ALGORITHMS
    sweep = sweep and any(name.startswith("epsilon-greedy") for name in names)
    with progress_bar("Pulling") as progress:
        results = run_bandit(
            read_means(means, decimal),
            names,
            pulls=pulls,
            trials=trials,
            epsilon=epsilon,
            seed=seed,
            sweep=USUAL_SWEEP if sweep else (),
            sweep_pulls=sweep_pulls,
            workers=workers,
            progress=progress,
        )
    results.save(out, figures)  # first, as a closed pipe ends the command at its next line
    _show_regret(results)
    say(f"\nWrote {out}.")


@bandit.command()
def serve(
    means: Annotated[str, Option("--banditFile", "--means", metavar="FILE", help=_MEANS)] = "5",
    arms: Annotated[
        int | None, Option("--numArms", "--arms", metavar="N", help="Checked against the file.")
    ] = None,
    horizon: Annotated[
        int, Option("--horizon", "--pulls", metavar="T", help="Pulls in the game.")
    ] = 1000,
    seed: Seed = 0,
    port: Annotated[int, Option(metavar="P", help="0 takes any free port.")] = USUAL_PORT,
    host: Annotated[
        str, Option("--host", "--hostname", metavar="ADDRESS", help="Where to listen.")
    ] = LOOPBACK,
    log: Annotated[
        Path | None, Option(metavar="FILE", help="Each pull, as CSV.  [default: printed]")
    ] = None,
    timeout: Timeout = USUAL_TIMEOUT,
    decimal: Decimal = None,
) -> None:
    """Hold the arms for one agent that connects over TCP, and print its regret."""
    # The port comes first: a client launched alongside can then connect while the engine loads.
    with listen(host, port) as listener:
        from testalloc.bandit.arms import read_means
        from testalloc.bandit.server import BanditServer, open_log

        server = BanditServer(read_means(means, decimal), horizon, seed, timeout)
        found = len(server.means)
        require(arms in (None, found), f"--numArms is {arms}, but {means!r} has {found} arms.")
        with open_log(log) if log else nullcontext(sys.stdout) as lines:
            address = f"{host}, port {listener.getsockname()[1]}"
            say(f"Serving {found} synthetic Bernoulli arms on {address}.", console=err)
            server.serve(listener, lines, summary=sys.stdout)


@bandit.command()
def play(
    arms: Annotated[int, Option("--numArms", "--arms", metavar="N", help="The server's arms.")] = 5,
    algorithm: Annotated[str, Option(metavar="A", help=_ALGORITHM)] = "thompson",
    epsilon: Epsilon = None,
    horizon: Annotated[
        int | None,
        Option("--horizon", "--pulls", metavar="T", help="[default: until the server hangs up]"),
    ] = None,
    seed: Seed = 0,
    port: Annotated[int, Option(metavar="P", help="The server's port.")] = USUAL_PORT,
    host: Annotated[
        str, Option("--hostname", "--host", metavar="ADDRESS", help="The server's address.")
    ] = LOOPBACK,
    timeout: Timeout = USUAL_TIMEOUT,
) -> None:
    """Pull the arms of a server over TCP."""
    from testalloc.bandit.client import play_bandit

    tally = play_bandit(
        algorithm, arms, horizon, epsilon=epsilon, seed=seed, host=host, port=port, timeout=timeout
    )
    title = f"Pulls: {tally['pulls'].sum():,}; total reward: {tally['rewards'].sum():,}"
    show_table(title, list(tally), ([f"{n:,}" for n in row] for row in tally.to_numpy()))


def _show_regret(results: "BanditResults") -> None:
    table = results.regret
    cells = table["mean"].map("{:,.1f}".format)
    if results.trials > 1:
        cells += table["sd"].map(" ({:,.1f})".format)
    rows = ([str(label), *row] for label, row in cells.groupby(table["agent"], sort=False))
    headers = ["algorithm", *(f"{pulls:,}" for pulls in table["pulls"].unique())]
    show_table("Expected regret after so many pulls: mean (sd) over trials", headers, rows)
    say(results.caption, "dim")
