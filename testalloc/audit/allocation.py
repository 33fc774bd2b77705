"""Auditing where tests went: a trial is a day, an option is a county, and a kit is a choice."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from testalloc.agents.base import Evidence
from testalloc.audit.findings import summary_row
from testalloc.audit.logs import Log, Logs
from testalloc.audit.measures import FEWEST_BLOCKS, MOST_DRAWS, Choices, win_probability
from testalloc.audit.outcome import Audit
from testalloc.audit.sources import open_logs
from testalloc.base.arrays import Floats
from testalloc.base.errors import listing, require, require_between, require_choice, require_whole
from testalloc.datasets import Panel
from testalloc.datasets.clean.cleaning import Wanted
from testalloc.datasets.clean.selection import Sizes
from testalloc.datasets.load import Day, parse_day
from testalloc.datasets.rates import PRIOR_TESTS
from testalloc.datasets.recognise.reading import Reading
from testalloc.datasets.sources.publishers import check_range
from testalloc.model.consumers import Result
from testalloc.places.county import populations as populations_of
from testalloc.results import Results
from testalloc.tables.limits import check_count
from testalloc.tables.reader import Source

MOST_DRAWN_DAYS = 1_000_000_000  # days × draws, over all subjects
CAVEAT = (
    "Real tests follow demand as well as policy, so β describes where tests went, not what a "
    "planner chose. More testing lowers positivity (saturation), which biases β downward."
)

_WEEK = 7  # resampling whole weeks keeps the weekly rhythm of testing within each block
_FEWEST_WEEKS = 8  # fewer blocks than this give too narrow an interval, so days are resampled
_DRAWS_AT_ONCE = 1_000_000  # 8 MB, so that a long log needs no more memory than a short one
_LEAST_SHAPE = 1e-9  # a Beta distribution needs both its parameters above 0


@dataclass(frozen=True)
class _Settings:
    discount: float
    prior_tests: float
    baseline: str
    delay: int | None
    block_days: int | None
    draws: int
    seed: int

    def __post_init__(self) -> None:
        require_between("discount", self.discount, 0.01, 1)
        require_between("prior_tests", self.prior_tests, 0.01, 1_000_000_000)
        require_choice("baseline", self.baseline, ("population", "even"))
        require_whole("delay", self.delay or 0, 0, 365)
        require_whole("block_days", _WEEK if self.block_days is None else self.block_days, 1, 365)
        require_whole("draws", self.draws, 1, MOST_DRAWS)
        require_whole("seed", self.seed, 0, math.inf)


def audit_allocation(
    source: Source | Panel | Results,
    *,
    start: Day | None = None,
    end: Day | None = None,
    discount: float = 0.95,
    prior_tests: float = PRIOR_TESTS,
    baseline: str = "population",
    delay: int | None = None,
    block_days: int | None = None,
    draws: int = 2_000,
    seed: int = 0,
    state: str | None = None,
    counties: Sequence[str] | None = None,
    populations: Sizes | None = None,
    reading: Reading | None = None,
) -> Audit:
    """Compare where tests went with an ideal Bayesian allocator who knew the same results.

    Args:
        source: Tests and positives as `load_data` reads or returns them; a table with an `agent`
            column, such as `PandasResultConsumer.frame`; or a run's `Results` or folder.
        start, end: The days to audit. Earlier days still inform the allocator.
        discount: What a result is worth after each further day.
        prior_tests: The prior's weight, in tests at the pooled rate.
        baseline: How tests are shared at β = 0: by "population", or "even".
        delay: Days before a result is known; 0 informs tomorrow. A saved run's own, or else 0.
        block_days: Days resampled together: 7, or 1 when there are fewer than 8 weeks.
        draws, seed: For the ideal allocator's totals; the seed also picks the resamples.
        state, counties, populations: As for `load_data`.
        reading: What a doubtful table leaves open, such as its date order.

    >>> audit_allocation("synthetic", end="2020-06-30", draws=100).summary["subject"].tolist()
    ['Florida']
    """
    settings = _Settings(discount, prior_tests, baseline, delay, block_days, draws, seed)
    wanted = Wanted(state, [counties] if isinstance(counties, str) else counties, populations)
    first, last = parse_day(start, "start"), parse_day(end, "end")
    found = open_logs(source, reading or Reading(), wanted, (first, last))
    if isinstance(source, Panel):
        first = first or source.dates[source.lead_in]
    span = min(log.dates[0] for log in found.logs), max(log.dates[-1] for log in found.logs)
    first, last = first or span[0], last or span[1]
    check_range(first, last, *span)
    days = sum(len(log.dates) for log in found.logs)
    check_count(days * draws, MOST_DRAWN_DAYS, "days × draws over all subjects", "The audit")
    audited = [one for log in found.logs if (one := _audit(log, first, last, settings))]
    require(
        audited,
        f"Nothing to audit from {first.date()} to {last.date()}: no day has both tests and "
        "results known from an earlier day.",
    )
    rows, daily = zip(*audited, strict=True)
    summary = pd.DataFrame(rows)
    notes = _notes(found, summary, settings)
    trials = pd.concat(daily, ignore_index=True)
    return Audit("allocation", summary, trials, found.caption, notes, CAVEAT)


def _audit(
    log: Log, first: pd.Timestamp, last: pd.Timestamp, settings: _Settings
) -> tuple[Mapping[str, object], pd.DataFrame] | None:
    """A subject's row and its days, or None if it has no day to audit."""
    shares = _baseline(log, settings) * np.isfinite(log.tests)
    delay = log.delay if settings.delay is None else settings.delay
    tests, positives = np.nan_to_num(log.tests), np.nan_to_num(log.positives * (shares > 0))
    rates, seen = _beliefs(tests, positives, delay, settings)
    within = (log.dates >= first) & (log.dates <= last)
    trials = day, replication = np.nonzero(within[:, None] & tests.any(axis=2) & seen.any(axis=2))
    if not len(day):
        return None
    rates, shares, found = rates[trials], shares[trials], positives[trials].sum(axis=1)
    choices = Choices(rates, tests[trials], shares)
    tests_behind_best = (
        seen[*trials, np.where(shares > 0, rates, -1).argmax(axis=1)] + settings.prior_tests
    )
    winning = _winning(choices, tests_behind_best, found, replication, settings)
    block = settings.block_days or (_WEEK if np.ptp(day) + 1 >= _FEWEST_WEEKS * _WEEK else 1)
    interval = choices.resampled_interval((day - day[0]) // block, settings.seed)
    daily = _daily(log.dates[day], choices, found, tests.shape[1])
    daily.insert(0, "subject", log.subject)
    row = summary_row(log.subject, daily["regret"].sum(), winning, choices.beta, interval)
    totals = {"trials": len(daily), **daily[["tests", "positives"]].sum()}
    return {**row, **totals, "delay": delay, "block_days": block}, daily


def _baseline(log: Log, settings: _Settings) -> Floats:
    """Each county's weight at β = 0."""
    require(len(log.counties) > 1, "An allocation needs two or more counties to choose among.")
    if not _by_population(log, settings):
        return np.ones(len(log.counties))
    return populations_of(log.counties, "The allocation audit")


def _by_population(log: Log, settings: _Settings) -> bool:
    return settings.baseline == "population" and any(c.population for c in log.counties)


def _beliefs(tests: Any, positives: Any, delay: int, settings: _Settings) -> tuple[Floats, Floats]:
    """Each morning's posterior mean rates, and the discounted tests behind them."""
    evidence = Evidence(tests.shape[1:], settings.discount)
    rates, seen = np.zeros(tests.shape), np.zeros(tests.shape)
    for known, today in enumerate(range(delay + 1, len(tests))):
        evidence.add(Result(known, tests[known], positives[known]))
        # Real positives can be reported ahead of their tests.
        rates[today], seen[today] = evidence.mean(settings.prior_tests).clip(0, 1), evidence.tests
    return rates, seen


def _winning(
    choices: Choices,
    tests_behind_best: Floats,
    found: Floats,
    replication: np.ndarray,
    settings: _Settings,
) -> float:
    """The chance of beating an allocator who sends all of each day's kits to its best county.

    That county's rate is uncertain, so its positives are drawn from a beta-binomial.
    """
    rng, kits = np.random.default_rng(settings.seed), np.rint(choices.sizes).astype(np.int64)
    shapes = np.maximum(
        tests_behind_best * np.array([choices.best, 1 - choices.best]), _LEAST_SHAPE
    )
    runs = pd.Series(replication).groupby(replication).indices.values()
    draws, chances = -(-settings.draws // len(runs)), []
    for run in runs:
        totals = np.zeros(draws)
        for days in np.array_split(run, -(-len(run) * draws // _DRAWS_AT_ONCE)):
            drawn = rng.beta(shapes[0, days], shapes[1, days], (draws, len(days)))
            totals += rng.binomial(kits[days], drawn).sum(axis=1)
        chances.append(win_probability(found[run].sum(), totals))
    return float(np.mean(chances))


def _daily(
    dates: pd.DatetimeIndex, choices: Choices, found: Floats, replications: int
) -> pd.DataFrame:
    """Each day's counts, as means over replications, and three allocations' expected rates."""
    ideal = choices.best * choices.sizes
    each = {"tests": choices.sizes, "positives": found, "regret": choices.regrets}
    expected = {
        "expected_rate": ideal - choices.regrets,
        "ideal_rate": ideal,
        "baseline_rate": ideal - choices.expected_regrets(0),
    }
    daily = pd.DataFrame(each | expected).groupby(dates.rename("date")).sum() / replications
    daily[list(expected)] = daily[list(expected)].div(daily["tests"], axis=0)
    return daily.reset_index()


def _notes(found: Logs, summary: pd.DataFrame, settings: _Settings) -> list[str]:
    even = "evenly" if settings.baseline == "even" else "evenly, as no population is known"
    baseline = "by population" if _by_population(found.logs[0], settings) else even
    blocks, delays = (listing(map(str, summary[key].unique())) for key in ("block_days", "delay"))
    notes = [
        f"β is 0 for tests shared {baseline}. A county whose rate is 1 point above another's "
        "gets about β% more than it, relative to those shares.",
        "The ideal allocator sends each day's tests to the county with the highest posterior "
        f"rate (discount {settings.discount:g}, result delay {delays}) and ignores saturation, so "
        "regret, in expected positives, overstates what could have been gained.",
        f"Intervals are 95% and resample {blocks}-day blocks.",
    ]
    if summary["beta_low"].isna().any():
        notes.append(
            f"An interval needs {FEWEST_BLOCKS} blocks in which the counties' rates differ."
        )
    audited = set(summary["subject"])
    if idle := [log.subject for log in found.logs if log.subject not in audited]:
        notes.append(f"Left out subjects with no day to audit: {listing(idle)}.")
    return [*notes, *found.notes]
