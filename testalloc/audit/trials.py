"""Tables of escape trials: reading a real one, or simulating subjects with a given β."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np
import pandas as pd

from testalloc.audit.names import plain_names
from testalloc.audit.task import LARGEST, EscapeTask
from testalloc.base.arrays import Floats
from testalloc.base.errors import naming, require, require_between, require_whole
from testalloc.datasets.recognise.headers import find_column, require_column
from testalloc.tables.cells import refuse
from testalloc.tables.documents import source_name
from testalloc.tables.limits import check_count
from testalloc.tables.numbers import parse_numbers
from testalloc.tables.reader import Source, read_table

MOST_SUBJECTS = 20_000  # about a minute of fitting
MOST_UTILITIES = 202_000_000  # trials × options: 2 million trials of the default task
MOST_UTILITIES_EACH = 10_100_000  # one subject's are in memory together
MOST_UTILITY_CALLS = 25_000_000_000  # trials × options × draws, for a user's function

_HEADERS = {
    "subject": ("subject", "subject id", "participant", "participant id"),
    "trial": ("trial", "trial number"),
    "color": ("color", "colour"),
    "fid": ("fid",),
    "ad": ("ad",),
}
_TRUE_MEANS = {"blue": 30.0, "orange": 50.0, "red": 65.0}
_SYNTHETIC = "synthetic"


def read_trials(
    source: Source, task: EscapeTask, decimal: str | None = None, sheet: str | None = None
) -> tuple[pd.DataFrame, str]:
    """The checked trials, each subject's together and in order, and the credit for them.

    Args:
        source: A file or DataFrame of subject, trial, color, fid, ad.
        task: Says which FIDs were on offer.
        decimal, sheet: As for `load_data`.
    """
    table = read_table(source, [name for names in _HEADERS.values() for name in names], sheet)
    with naming("The header row"):
        cells = {role: table[require_column(table, *names)] for role, names in _HEADERS.items()}
    for role in ("subject", "color"):
        refuse(cells[role], cells[role].isna(), f"is not a {role}")
    subjects = cells["subject"].astype("str").str.normalize("NFC")
    trials = pd.DataFrame({"subject": subjects, "color": plain_names(cells["color"])})
    sizes = trials["subject"].value_counts()
    _check_size(len(sizes), sizes.max(), len(trials), task)
    trials.insert(1, "trial", parse_numbers(cells["trial"], decimal, whole=True).astype(int))
    repeated = trials.duplicated(["subject", "trial"])
    refuse(cells["trial"], repeated, "is a trial that this subject already has")
    trials["fid"] = _choices(cells["fid"], task, decimal)
    trials["ad"] = parse_numbers(cells["ad"], decimal)
    refuse(cells["ad"], trials["ad"].abs() > LARGEST, "is too large to be a distance")
    order = np.lexsort((trials["trial"], pd.factorize(trials["subject"])[0]))
    return trials.iloc[order].reset_index(drop=True), _credit(table, source_name(source))


def simulate_escape(
    beta: float | Sequence[float] | Mapping[str, float],
    trials: int = 200,
    task: EscapeTask | None = None,
    *,
    means: Mapping[str, float] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Synthetic subjects who pick each FID with probability ∝ exp(β · the ideal player's utility).

    Args:
        beta: One subject's β, or each one's in a list or by name. `math.inf` is the ideal player.
        trials: For each subject. Colours come at random.
        task: The rules and the ideal player's prior.
        means: The true mean AD of each colour.
        seed: The same seed gives the same table.

    >>> list(simulate_escape([0, 20], trials=5))
    ['subject', 'trial', 'color', 'fid', 'ad', 'source']
    """
    task, betas = task or EscapeTask(), _named(beta)
    require_whole("trials", trials, 1, math.inf)
    require_whole("seed", seed, 0, math.inf)
    _check_size(len(betas), trials, len(betas) * trials, task)
    rng = np.random.default_rng(seed)
    table = _attacks(list(betas), trials, task, means or _TRUE_MEANS, rng)
    beliefs = task.beliefs(table)[["mean", "predictive_sd"]].to_numpy().reshape(-1, trials, 2)
    chosen = [
        _pick(task.utilities(*own.T), rationality, rng)
        for own, rationality in zip(beliefs, betas.values(), strict=True)
    ]
    fids = task.options[np.concatenate(chosen)]
    table.insert(3, "fid", fids if (task.options % 1).any() else fids.astype(int))
    return table.assign(source=_SYNTHETIC)


def _check_size(subjects: int, longest: int, trials: int, task: EscapeTask) -> None:
    options = len(task.options)
    cost = max(options, 101)  # with fewer options than the default task's, rows set the cost
    check_count(subjects, MOST_SUBJECTS, "subjects", "The table")
    check_count(longest, MOST_UTILITIES_EACH // cost, "trials a subject", "The table")
    check_count(trials, MOST_UTILITIES // cost, "trials", "The table")
    if task.utility:
        most = MOST_UTILITY_CALLS // (options * task.utility_draws)
        check_count(trials, most, "trials at this many utility_draws", "The table")


def _choices(cells: pd.Series, task: EscapeTask, decimal: str | None) -> Floats:
    fids, options = parse_numbers(cells, decimal), task.options
    nearest = options[task.positions(fids)]
    span = f"{options[0]:g} to {options[-1]:g} in steps of {task.fid_step:g}"
    refuse(cells, (fids - nearest).abs() > 1e-6 * task.fid_step, f"is not an option ({span})")
    return nearest


def _credit(table: pd.DataFrame, name: str) -> str:
    header = find_column(table, "source")
    made_up = table[header].astype("str").str.casefold().eq(_SYNTHETIC) if header else pd.Series()
    if not made_up.any():
        return f"Trials from {name}."
    return f"{'Synthetic' if made_up.all() else 'Partly synthetic'} trials, not real ({name})."


def _named(beta: object) -> dict[str, float]:
    if not isinstance(beta, Mapping):
        values = np.ravel(np.array(beta, dtype=object))
        beta = {f"synthetic-{number}": value for number, value in enumerate(values, 1)}
    require(beta, "beta names no subject.")
    for value in beta.values():
        require(isinstance(value, Real) and value == value, f"beta must be a number, not {value}.")
    return {str(name): float(value) for name, value in beta.items()}


def _attacks(
    subjects: list[str],
    trials: int,
    task: EscapeTask,
    means: Mapping[str, float],
    rng: np.random.Generator,
) -> pd.DataFrame:
    for color, mean in means.items():
        require_between(f"The mean of {color}", mean, -LARGEST, LARGEST)
    index = pd.MultiIndex.from_product([subjects, range(1, trials + 1)], names=["subject", "trial"])
    picks = rng.integers(len(means), size=len(index))
    colors = pd.Series(list(means), dtype="str")
    centres, spreads = np.array(list(means.values())), task.per_trial("sigma", colors)
    # Rounded before anyone learns from it, so that a saved table is audited the same.
    places = 3 - math.floor(math.log10(spreads.min()))
    attacks = rng.normal(centres[picks], spreads[picks]).round(places)
    return index.to_frame(index=False).assign(color=colors.array[picks], ad=attacks)


def _pick(utilities: Floats, beta: float, rng: np.random.Generator) -> np.ndarray:
    """Adding Gumbel noise and taking the largest is a draw from the logit."""
    if math.isinf(beta):
        return (np.sign(beta) * utilities).argmax(axis=1)
    return (beta * utilities + rng.gumbel(size=utilities.shape)).argmax(axis=1)
