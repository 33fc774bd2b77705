"""Estimates of the saturation n, in: positivity ∝ prevalence × (tests per head) ^ −n."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.sparse.linalg import spsolve

import testalloc as ta
from testalloc.base.arrays import Floats

from .estimate import Estimate

REACT_ROUNDS = {
    "7": ("2020-11-13", "2020-12-03"),
    "8": ("2021-01-06", "2021-01-22"),
    "9": ("2021-02-04", "2021-02-23"),
    "10": ("2021-03-11", "2021-03-30"),
    "11": ("2021-04-15", "2021-05-03"),
}
SURGE = pd.Timestamp("2021-01-18")  # Slovakia's first day of mass antigen testing that year
_Z = stats.norm.ppf(0.975)


def poisson_slope(
    counts: pd.Series, exposure: pd.Series, x: pd.Series, effects: list[pd.Series], place: pd.Series
) -> Estimate:
    """The b in log E[counts / exposure] = b·x + effects. Errors may be correlated in a place."""
    # The first factor's effects stand in for a constant, so each later one loses a level.
    indicators = [_indicators(factor)[:, min(n, 1) :] for n, factor in enumerate(effects)]
    design = sparse.hstack([sparse.csc_array(x.to_numpy()[:, None]), *indicators], format="csc")
    observed, offset = counts.to_numpy(float), np.log(exposure.to_numpy(float))
    expected, slope = observed + 0.5, np.inf
    for _ in range(100):  # Newton's method, as repeated weighted least squares
        working = np.log(expected) - offset + observed / expected - 1
        information = (design.T @ sparse.diags_array(expected) @ design).tocsc()
        fitted = spsolve(information, design.T @ (expected * working))
        expected, step, slope = np.exp(design @ fitted + offset), fitted[0] - slope, fitted[0]
        if abs(step) < 1e-8:
            break
    pull = design @ spsolve(information, np.eye(1, design.shape[1])[0]) * (observed - expected)
    (rows, fitted_values), places = design.shape, place.nunique()
    few_rows = places / (places - 1) * (rows - 1) / (rows - fitted_values)  # the usual correction
    error = np.linalg.norm(_indicators(place).T @ pull) * np.sqrt(few_rows)
    return Estimate(slope, slope - _Z * error, slope + _Z * error)


def _indicators(factor: pd.Series) -> sparse.csc_array:
    codes = pd.factorize(factor)[0]
    return sparse.csc_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))


def england_by_round(data: Path) -> pd.DataFrame:
    """REACT's random samples beside the routine tests of the same weeks, by district and round."""
    folder = data / "evidence/england"
    routine = pd.read_csv(folder / "routine-tests.csv").dropna()
    rounds = []
    for name, (first, last) in REACT_ROUNDS.items():
        samples = pd.concat(map(pd.read_csv, sorted(folder.glob(f"react-round-{name}*.csv"))))
        sampled = samples.groupby("ltla")[["positive", "number_samples"]].sum()
        weeks = routine[routine["mid_week"].between(first, last)].groupby("ltla")
        tested = weeks.agg(tests=("Nt", "sum"), positives=("nt", "sum"), people=("M", "sum"))
        rounds.append(sampled.join(tested, how="inner").assign(round=name))
    return pd.concat(rounds).rename_axis("district").reset_index()


def england(table: pd.DataFrame, effects: list[str]) -> Estimate:
    """Prevalence ∝ positivity × (tests per head) ^ n, with an effect for each of `effects`."""
    positivity = (table["positives"] + 0.5) / table["tests"]  # one district found none in a round
    return poisson_slope(
        table["positive"],
        table["number_samples"] * positivity,
        np.log(table["tests"] / table["people"]),
        [table[name] for name in effects],
        table["district"],
    )


def slovakia_by_district(data: Path, file: str = "antigen") -> pd.DataFrame:
    """Tests and positives in the week before the surge (0) and in its first week (1)."""
    rows = pd.read_csv(data / f"evidence/slovakia/{file}-tests.csv", sep=";", parse_dates=["Date"])
    names = {"Ag_Pos": "positives", "PCR_Pos": "positives", "Total": "tests", "PCR_Total": "tests"}
    rows = rows.rename(columns=names).assign(week=(rows["Date"] - SURGE).dt.days // 7 + 1)
    rows = rows[rows["week"].isin([0, 1])]
    return rows.pivot_table(["tests", "positives"], "District_code", "week", aggfunc="sum")


def log_changes(weeks: pd.DataFrame | pd.Series) -> tuple[Floats, Floats]:
    """From the first week to the second: the rise in log tests, and the fall in log positivity."""
    tests, positivity = weeks["tests"], weeks["positives"] / weeks["tests"]
    return np.log(tests[1] / tests[0]), np.log(positivity[0] / positivity[1])


def slovakia_nationally(weeks: pd.DataFrame, trend: pd.DataFrame | None = None) -> float:
    """Puts the fall in positivity down to the rise in tests, less its fall in `trend`."""
    rise, fall = log_changes(weeks.sum())
    return float((fall - (0 if trend is None else log_changes(trend.sum())[1])) / rise)


def slovakia_across_districts(weeks: pd.DataFrame) -> Estimate:
    """The slope of fall on rise, with errors that may differ in size between districts."""
    rise, fall = log_changes(weeks[(weeks["positives"] > 0).all(axis=1)])
    line, centred = stats.linregress(rise, fall), rise - rise.mean()
    pull = centred * (fall - line.intercept - line.slope * rise) / (centred**2).sum()
    margin = _Z * np.linalg.norm(pull) * np.sqrt(len(rise) / (len(rise) - 2))
    return Estimate(line.slope, line.slope - margin, line.slope + margin)


def tested_days(panel: ta.Panel) -> pd.DataFrame:
    """A row for each county and day with tests, and its week."""
    days = panel.to_frame().dropna(subset=["tests", "positives"])
    days = days[(days["tests"] > 0) & (days["date"] >= panel.dates[panel.lead_in])]
    return days.assign(week=days["date"].dt.to_period("W"))


def swings(rows: pd.DataFrame, *effects: list[str]) -> Estimate:
    """How positivity falls with tests, with an effect for each group that `effects` names."""
    for keys in effects:  # a group with no positives has no finite effect, and tells nothing
        rows = rows[rows.groupby(keys)["positives"].transform("sum") > 0]
    tests, groups = rows["tests"].astype(float), [rows.groupby(keys).ngroup() for keys in effects]
    return poisson_slope(rows["positives"], tests, -np.log(tests), groups, rows["county"])


def weekday_swings(panel: ta.Panel) -> Estimate:
    """Compares the days of one week in one county, over which prevalence barely moves."""
    return swings(tested_days(panel), ["county", "week"])


def weekly_swings(panel: ta.Panel) -> list[Estimate]:
    """Compares a county's weeks. This is the wrong way, as outbreaks raise tests and positivity."""
    weeks = tested_days(panel).groupby(["county", "week"], as_index=False)
    totals = weeks[["tests", "positives"]].sum()
    return [swings(totals, ["county"]), swings(totals, ["county"], ["week"])]
