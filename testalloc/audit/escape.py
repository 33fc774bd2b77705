"""Auditing subjects of the escape task."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pandas as pd

from testalloc.audit.findings import summary_row
from testalloc.audit.measures import MOST_DRAWS, Choices, win_probability
from testalloc.audit.outcome import Audit
from testalloc.audit.task import EscapeTask
from testalloc.audit.trials import read_trials
from testalloc.base.arrays import Floats
from testalloc.base.errors import listing, require_whole
from testalloc.tables.reader import Source

_DRAWS_AT_ONCE = 250_000  # 2 MB, so that the noise can be kept and used for every subject
_NOTES = (
    "Regret is the expected reward given up against an ideal Bayesian player who saw the same "
    "trials. The win probability is the chance that the subject's actual total beats that "
    "player's.",
    "β is 0 for random choices, +inf for always the best and -inf for always the worst. Its "
    "interval is 95%, by likelihood ratio.",
)


def audit_escape(
    trials: Source,
    task: EscapeTask | None = None,
    *,
    draws: int = 5_000,
    seed: int = 0,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Audit:
    """Compare each subject with an ideal Bayesian player who has seen the same trials.

    Args:
        trials: A file or DataFrame of subject, trial, color, fid, ad.
        task: The rules and the player's prior.
        draws, seed: For the ideal player's totals, from which the win probability comes.
        decimal, sheet: As for `load_data`.

    >>> from testalloc import simulate_escape
    >>> ideal_player = simulate_escape(math.inf, trials=20)
    >>> audit_escape(ideal_player).summary[["regret", "beta"]].to_numpy().tolist()
    [[0.0, inf]]
    """
    task = task or EscapeTask()
    require_whole("draws", draws, 1, MOST_DRAWS)
    require_whole("seed", seed, 0, math.inf)
    table, credit = read_trials(trials, task, decimal, sheet)
    beliefs = task.beliefs(table)
    known = np.array([table["fid"], table["ad"], beliefs["mean"], beliefs["predictive_sd"]])
    firsts = table["subject"].drop_duplicates()
    noise = _shared_noise(draws, seed)
    rows, details = [], []
    for subject, (fid, ad, mean, sd) in zip(
        firsts, np.hsplit(known, firsts.index[1:]), strict=True
    ):
        choices, ideal = _choices(task, fid, mean, sd)
        totals = _ideal_totals(task, ideal, mean, sd, noise)
        winning = win_probability(task.reward(fid, ad).sum(), totals)
        row = summary_row(subject, choices.regret, winning, choices.beta, choices.interval())
        rows.append({**row, "trials": len(fid)})
        details.append(np.column_stack([ideal, choices.regrets]))
    table[["predicted_ad", "predictive_sd"]] = beliefs[["mean", "predictive_sd"]]
    table[["ideal_fid", "regret"]] = np.vstack(details)
    notes = _colors(table["color"]), _rules(task), *_NOTES
    return Audit("escape", pd.DataFrame(rows), table, credit, notes)


def _choices(task: EscapeTask, fid: Floats, mean: Floats, sd: Floats) -> tuple[Choices, Floats]:
    """A subject's choices, and the FIDs that the ideal player would choose."""
    utilities = task.utilities(mean, sd)
    chosen = task.positions(fid)[:, None] == np.arange(len(task.options))
    return Choices(utilities, chosen), task.options[utilities.argmax(axis=1)]


def _shared_noise(draws: int, seed: int) -> Callable[[int], Floats]:
    """Normal draws shaped (some trials, draws), from a given trial on.

    Every subject gets the same, so one's result does not depend on who else is in the table.
    """

    @lru_cache(maxsize=32)
    def noise(first: int) -> Floats:
        shape = _DRAWS_AT_ONCE // draws, draws
        return np.random.default_rng([seed, first]).standard_normal(shape)

    return noise


def _ideal_totals(
    task: EscapeTask, fid: Floats, mean: Floats, sd: Floats, noise: Callable[[int], Floats]
) -> Floats:
    """The ideal player's total reward, with each trial's AD drawn from its predictive."""
    step, draws = noise(0).shape
    totals = np.zeros(draws)
    for first in range(0, len(fid), step):
        part = slice(first, first + step)
        normal = noise(first)[: len(fid[part])]
        if task.utility:
            attacks = mean[part, None] + sd[part, None] * normal
            totals += task.reward(fid[part, None], attacks).sum(axis=0)
        else:  # all that matters is whether the player escapes, which is several times quicker
            escapes = normal <= ((fid[part] - task.margin - mean[part]) / sd[part])[:, None]
            totals += np.einsum("t,td->d", task.stakes(fid[part]), escapes)
            totals -= task.pain * len(normal)
    return totals


def _colors(colors: pd.Series) -> str:
    """A count of trials by colour, rarest first, so that a mistyped colour stands out."""
    counts = colors.value_counts(ascending=True)
    return f"Trials by colour: {listing((f'{c!r} {n:,}' for c, n in counts.items()), most=8)}."


def _rules(task: EscapeTask) -> str:
    unlisted = ("utility", "utility_draws") if not task.utility else ("money", "pain", "margin")
    names = [name for name in task.__dataclass_fields__ if name not in unlisted]
    values = [getattr(task, name) for name in names]
    shown = [getattr(value, "__name__", value) for value in values]
    return f"Task: {', '.join(f'{n}={v}' for n, v in zip(names, shown, strict=True))}."
