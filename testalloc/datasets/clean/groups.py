"""Several rows for one county and day: parts that add up, totals of those parts, or repeats."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from testalloc.base.errors import InputError, listing, require
from testalloc.base.spelling import simplify, words
from testalloc.datasets.recognise.headers import is_grouping
from testalloc.datasets.recognise.layout import COUNTS, Layout
from testalloc.places.county import County

_DAY = ["place", "date"]
_NOT_PARTS = re.compile(  # headers whose values are different things, or one thing told again
    "(metric|measure|variable|indicator|outcome|result|status|source)(name|type)?|"
    "(data)?(version|vintage|snapshot|revision|release|issue|asof|(last)?updated?)(date)?|datenstand"
)
_NOT_CASES = re.compile(
    r"\b(deaths?|deceased|recovered|active|hospitali\w+|negatives?|cumulative)\b|^test(s|ed)$"
)
_BAND = re.compile(r"\D*?(\d+)\D*?(?:[-–_]|to)\D*(\d+)\D*|\D*(\d+) ?\+\D*")
_WHOLE = re.compile(
    r"(all|total|overall|both|alle|gesamt|tous|todos|tutti)(ages?|sexes|groups|persons|people|e|s)?"
)


def assign_groups(rows: pd.DataFrame, layout: Layout, notes: list[str]) -> pd.DataFrame:
    """Number each row's group (its age band, say), and keep either a total or its parts."""
    rows = rows.assign(group=0, rest=0)
    if not rows.duplicated(_DAY).any():
        return rows
    others = layout.table[layout.others].iloc[rows.index].set_axis(rows.index)
    if not others.empty:
        rows["rest"] = pd.util.hash_pandas_object(others, index=False)
    labels = pd.DataFrame(
        {h: others[h].astype("str").fillna("") for h in others if _is_label(others[h])}, rows.index
    )
    for header in _splitting(rows, labels):
        if (whole := _total_label(rows, labels[header])) is not None:
            notes.append(f"Kept the rows whose {header!r} is {whole!r}, which total the others.")
            is_whole = labels[header] == whole
            keep = is_whole | ~is_whole.groupby([rows[key] for key in _DAY]).transform("any")
            rows, labels = rows[keep], labels[keep]
        elif inner := _inner_bands(labels[header]):
            notes.append(f"Left out bands of {header!r} that lie within others: {listing(inner)}.")
            keep = ~labels[header].isin(inner)
            rows, labels = rows[keep], labels[keep]
    if not (headers := _splitting(rows, labels)):
        return rows
    for header in headers:
        _check_additive(rows, labels[header], labels[headers])
    shown = (f"{header!r} ({listing(labels[header].unique(), most=3)})" for header in headers)
    notes.append(f"Added up rows that differ in {listing(shown, most=3)}.")
    return rows.assign(group=labels.groupby(headers).ngroup())


def drop_repeats(
    rows: pd.DataFrame, cumulative: bool, places: Sequence[County], notes: list[str]
) -> pd.DataFrame:
    """A row that was pasted twice counts once. Other rows add up, which running totals cannot."""
    key = [*_DAY, "group"]
    if not rows.duplicated(key).any():
        return rows
    content = [*key, *rows.columns.intersection(COUNTS), *([] if cumulative else ["rest"])]
    repeats = rows.duplicated(content)
    rivals = rows[~repeats][lambda kept: kept.duplicated(key, keep=False)].sort_values(key)
    if cumulative and not rivals.empty:
        raise _conflict(rivals, places)
    # Where a day has many rows, as in a list of batches, two may well be alike.
    if rivals.empty and (cumulative or not rows[repeats].duplicated(key).any()):
        lines = listing(map(str, rows["line"][repeats].unique()))
        notes.append(f"Left out rows that repeat an earlier one: line {lines}.")
        return rows[~repeats]
    lines = listing(map(str, rows["line"][rows.duplicated(key)].unique()))
    notes.append(f"Added rows to earlier ones for the same county and day: line {lines}.")
    return rows


def _conflict(rivals: pd.DataFrame, places: Sequence[County]) -> InputError:
    first, second = rivals.iloc[0], rivals.iloc[1]
    return InputError(
        f"Lines {first['line']} and {second['line']} give different running totals for "
        f"{places[first['place']].name} on {first['date'].date()} ({first['positives']:,.0f} and "
        f"{second['positives']:,.0f} positives). Remove one of them."
    )


def totalling_place(rows: pd.DataFrame, places: Sequence[County]) -> int | None:
    """A place that is just the sum of all the others, such as a nation among its regions."""
    largest = int(rows.groupby("place")["positives"].sum().idxmax())
    if len(places) < 4 or (places[largest].fips and places[largest].state):
        return None
    own = rows["place"] == largest
    varies = rows["positives"][own].nunique() >= 3
    return largest if varies and _totals_the_rest(rows, own, ["date"], tolerance=0.01) else None


def _is_label(column: pd.Series) -> bool:
    """Text, or numbers under a header like "age": not a measurement such as deaths."""
    if is_grouping(column.name):
        return True
    return bool(column.dropna().astype("str").str.contains(r"\pL|\d[-+]").mean() > 0.5)


def _splitting(rows: pd.DataFrame, labels: pd.DataFrame) -> list[str]:
    """The columns that tell apart rows of one county and day."""
    days = rows.groupby(_DAY).ngroup()
    return [header for header in labels if labels[header].groupby(days).nunique().max() > 1]


def _total_label(rows: pd.DataFrame, labels: pd.Series) -> str | None:
    sums = rows["positives"].groupby(labels).sum()
    if named := [label for label in sums.index if _WHOLE.fullmatch(simplify(label))]:
        return str(sums[named].idxmax())
    # Some publishers give the total a code: France's all-ages class is 0.
    largest = str(sums.idxmax())
    coded = len(sums) > 2 and re.fullmatch(r"|0+\+?|9{2,}|-1|T", largest)
    return (
        largest
        if coded and _totals_the_rest(rows, labels == largest, _DAY, tolerance=0.1)
        else None
    )


def _inner_bands(labels: pd.Series) -> list[str]:
    """England lists ages 0 to 59 beside its five-year bands."""
    if not re.search(r"\bage|alter|edad", " ".join(words(labels.name))):
        return []
    found = {label: band for label in labels.unique()[:200] if (band := _BAND.fullmatch(label))}
    bands = {label: (int(b[1] or b[3]), float(b[2] or math.inf)) for label, b in found.items()}
    return [
        label
        for label, (low, high) in bands.items()
        if any(o != (low, high) and o[0] <= low and high <= o[1] for o in bands.values())
    ]


def _totals_the_rest(rows: pd.DataFrame, whole: pd.Series, by: list[str], tolerance: float) -> bool:
    signed = rows.assign(whole=rows["positives"] * whole, rest=rows["positives"] * ~whole)
    sums = signed.groupby(by)[["whole", "rest"]].sum()
    return bool((sums["whole"] - sums["rest"]).abs().sum() <= tolerance * sums["whole"].sum())


def _check_additive(rows: pd.DataFrame, labels: pd.Series, all_labels: pd.DataFrame) -> None:
    """Cases and deaths do not add up, and a table by age and again by sex holds each case twice."""
    sums = rows["positives"].groupby(labels).sum()
    # Under each breakdown, another column has labels of its own.
    breakdowns = np.allclose(sums, sums.max(), rtol=0.05) and any(
        other.nunique() > len(sums) and labels.groupby(other).nunique().mean() < 1.5
        for _, other in all_labels.items()
    )
    unlike = any(_NOT_CASES.search(" ".join(words(label))) for label in sums.index[:20])
    require(
        not (breakdowns or unlike or _NOT_PARTS.fullmatch(simplify(labels.name))),
        f"The rows for each {labels.name!r} ({listing(sums.index)}) cannot be added up. Keep one "
        f"with --where '{labels.name}={sums.index[0]}' (where in a scenario), or remove the "
        "column if they can.",
    )
