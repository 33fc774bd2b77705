"""`testalloc audit`: choices against an ideal Bayesian player's."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from testalloc.base.errors import InputError
from testalloc.cli.bandit import Decimal
from testalloc.cli.console import say, show_table
from testalloc.cli.data import pairs
from testalloc.cli.table_flags import reads_table

if TYPE_CHECKING:
    from testalloc.audit.outcome import Audit

audit = Typer(help="Compare choices with an ideal Bayesian player's.", no_args_is_help=True)

Out = Annotated[Path, Option(metavar="DIR", help="Where to write.")]
Figures = Annotated[bool, Option(help="Draw the figures.")]
Draws = Annotated[int, Option(metavar="N", help="Draws for the win probability.")]
Seed = Annotated[int, Option(metavar="S", help="The same seed, the same result.")]

_SUBJECTS_SHOWN = 30  # about a screen; audit.csv has them all


def _number(help: str) -> Any:
    return Option(metavar="X", help=help)


def _colored(help: str, default: int) -> Any:
    return Option(metavar="[COLOR=]X", help=f"{help} Repeatable.  [default: {default}]")


@audit.command()
def escape(
    trials: Annotated[str, Argument(help="A table of subject,trial,color,fid,ad.")],
    fid_min: Annotated[float, _number("The lowest FID on offer.")] = 0,
    fid_max: Annotated[float, _number("The highest FID on offer.")] = 100,
    fid_step: Annotated[float, _number("The step between FIDs.")] = 1,
    margin: Annotated[float, _number("The subject escapes if FID ≥ AD + X.")] = 0,
    money: Annotated[
        str, Option(metavar="FID:AMOUNT,…", help="Money on escaping, as points joined by lines.")
    ] = "0:1,100:0",
    pain: Annotated[float, _number("The cost of being caught.")] = 1,
    sigma: Annotated[list[str] | None, _colored("The known spread of AD.", 10)] = None,
    prior_mean: Annotated[list[str] | None, _colored("The prior's mean.", 50)] = None,
    prior_sd: Annotated[list[str] | None, _colored("The prior's spread.", 30)] = None,
    reveal_every: Annotated[
        int, Option(metavar="N", help="AD is shown after every Nth trial; 0 for never.")
    ] = 1,
    draws: Draws = 5_000,
    seed: Seed = 0,
    decimal: Decimal = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    out: Out = Path("results/audit-escape"),
    figures: Figures = True,
) -> None:
    """Audit subjects who chose when to flee (FID) from a predator's attack (AD)."""
    from testalloc.audit.escape import audit_escape
    from testalloc.audit.outcome import FILES
    from testalloc.audit.task import EscapeTask
    from testalloc.base.folders import protect_folder

    protect_folder(out, FILES, trials)
    task = EscapeTask(
        fid_min=fid_min,
        fid_max=fid_max,
        fid_step=fid_step,
        margin=margin,
        money=_points(money),
        pain=pain,
        sigma=_by_color(sigma, "--sigma") or EscapeTask.sigma,
        prior_mean=_by_color(prior_mean, "--prior-mean") or EscapeTask.prior_mean,
        prior_sd=_by_color(prior_sd, "--prior-sd") or EscapeTask.prior_sd,
        reveal_every=reveal_every,
    )
    found = audit_escape(trials, task, draws=draws, seed=seed, decimal=decimal, sheet=sheet)
    _finish(found, out, figures)


@audit.command()
@reads_table
def allocation(
    reading: dict[str, Any],
    results: Annotated[
        str, Argument(help="A table of tests and positives, an agents' log or a run's folder.")
    ],
    start: Annotated[str | None, Option(metavar="DATE", help="The first day to audit.")] = None,
    end: Annotated[str | None, Option(metavar="DATE", help="The last day to audit.")] = None,
    discount: Annotated[float, _number("What a result is worth after each further day.")] = 0.95,
    prior_tests: Annotated[float, _number("The prior's weight, in tests.")] = 100,
    baseline: Annotated[
        str, Option(metavar="population|even", help="How tests are shared at β = 0.")
    ] = "population",
    delay: Annotated[
        int | None,
        Option(metavar="DAYS", help="Days before a result is known.  [default: a run's, or 0]"),
    ] = None,
    block_days: Annotated[
        int | None,
        Option(metavar="DAYS", help="Days resampled together.  [default: 7; 1 under 8 weeks]"),
    ] = None,
    draws: Draws = 2_000,
    seed: Seed = 0,
    out: Out = Path("results/audit-allocation"),
    figures: Figures = True,
) -> None:
    """Audit where tests went, given the results known each day."""
    from testalloc.audit.allocation import audit_allocation
    from testalloc.audit.outcome import FILES
    from testalloc.base.folders import protect_folder
    from testalloc.datasets.recognise.reading import Reading

    places = {key: reading.pop(key, None) for key in ("state", "counties", "populations")}
    protect_folder(out, FILES, results, places["populations"])
    found = audit_allocation(
        results,
        start=start,
        end=end,
        discount=discount,
        prior_tests=prior_tests,
        baseline=baseline,
        delay=delay,
        block_days=block_days,
        draws=draws,
        seed=seed,
        reading=Reading(**reading),
        **places,
    )
    _finish(found, out, figures)


def _points(text: str) -> list[tuple[float, float]]:
    """The points that --money gives.

    >>> _points("0:1, 100:0")
    [(0.0, 1.0), (100.0, 0.0)]
    """
    try:
        return [(float(x), float(y)) for x, y in (part.split(":") for part in text.split(","))]
    except ValueError:
        raise InputError(f"--money takes points such as 0:1,100:0, not {text!r}.") from None


def _by_color(settings: Sequence[str] | None, flag: str) -> dict[str, float]:
    """A repeatable flag's value for each colour; "*" stands for the rest.

    >>> _by_color(["12", "red=5"], "--sigma")
    {'*': 12.0, 'red': 5.0}
    """
    named = pairs([text if "=" in text else f"*={text}" for text in settings or ()], flag)
    try:
        return {color: float(value) for color, value in named.items()}
    except ValueError as error:
        raise InputError(f"{flag} takes a number or COLOR=number: {error}.") from None


def _finish(found: "Audit", out: Path, figures: bool) -> None:
    from testalloc.reporting.words import decimals, number

    found.save(out, figures)  # first, as a closed pipe ends the command at its next line
    shown = found.summary.head(_SUBJECTS_SHOWN)
    places = decimals([shown["regret"].median()])
    rows = [
        [
            row.subject,
            f"{row.trials:,}",
            number(row.regret, places),
            f"{row.win_probability:.1%}",
            _beta(row.beta),
            "" if math.isnan(row.beta_low) else f"{_beta(row.beta_low)} to {_beta(row.beta_high)}",
        ]
        for row in shown.itertuples()
    ]
    unit = "trials" if found.kind == "escape" else "days"
    part = f" (the first {len(shown)} of {len(found.summary):,} subjects)"
    say(found.caption, "bold")
    show_table(
        "Against the ideal player" + part * (len(shown) < len(found.summary)),
        ["subject", unit, "regret", "win probability", "β", "95% interval"],
        rows,
    )
    say(f"\n{found.caveat}".rstrip(), "bold")
    for note in found.notes:
        say(f"- {note}")
    say(f"\nWrote {out}.")


def _beta(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:+z,.2f}"
