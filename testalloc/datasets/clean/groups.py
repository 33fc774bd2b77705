"""Several rows for one place and day: parts that add up, totals of those parts, or repeats."""

import math
import re
from collections.abc import Sequence

import pandas as pd

from testalloc.base.errors import listing
from testalloc.base.questions import Question, as_choices, asking
from testalloc.base.spelling import header_key, phrase
from testalloc.base.vocabulary import pattern, section
from testalloc.datasets.clean import sums
from testalloc.datasets.recognise.headers import COUNT_ROLES, is_grouping, matching_headers
from testalloc.datasets.recognise.kinds import is_kit_log
from testalloc.datasets.recognise.layout import Layout
from testalloc.datasets.recognise.place_columns import say_the_same
from testalloc.datasets.recognise.reading import EVERY, Reading
from testalloc.places.county import County
from testalloc.tables.dates import looks_like_dates, parse_dates

_DAY = ["place", "date"]
_BAND = re.compile(r"\D*?(\d+)\D*?(?:[-–_]|to)\D*(\d+)\D*|\D*(\d+) ?\+\D*")
_MOST_LABELS = 200  # a column with more is no breakdown that anyone would choose among
_PARTS_OF_TOTAL = (0.8, 1.02)  # parts may lack cases of unknown age, say, but never exceed it
_SAME_FIGURE = 0.1  # a revision moves a count by less than this share
_FEWEST_RESTATED = 3  # place-days; one or two like rows may be batches


def assign_groups(
    rows: pd.DataFrame, layout: Layout, how: Reading, notes: list[str]
) -> pd.DataFrame:
    """Number each row's group (its age band, say), and keep either a total or its parts.

    Args:
        rows: Place, date and counts, indexed by position in the table.
        layout: The table.
        how: What the user says about it.
        notes: Gains a sentence on what is added up or left out.
    """
    rows = _finest_level(rows, layout, how, notes).assign(group=0, rest=0)
    if not rows.duplicated(_DAY).any():
        return rows
    others = layout.table[layout.others].iloc[rows.index].set_axis(rows.index)
    if not others.empty:
        rows["rest"] = pd.util.hash_pandas_object(others, index=False)
    labels = pd.DataFrame(
        {h: others[h].astype("str").fillna("") for h in others if _is_label(others[h], rows)},
        rows.index,
    )
    undecided = [header for header in _splitting(rows, labels) if not _is_chosen(header, how)]
    for header in undecided:
        keep = _needed(rows, labels, header, how, notes)
        rows, labels = rows[keep], labels[keep]
    if not (headers := _splitting(rows, labels)):
        return rows
    additive = [h for h in headers if h not in undecided or _adds_up(labels[h], rows)]
    if doubtful := _splitting(rows, labels, within=additive):
        coarsest = labels[min(doubtful, key=lambda header: labels[header].nunique())]
        raise asking(_which_rows(rows, coarsest, likely_parts=is_kit_log(layout)))
    shown = (f"{header!r} ({listing(labels[header].unique(), most=3)})" for header in additive)
    notes.append(f"Added up rows that differ in {listing(shown, most=3)}.")
    return rows.assign(group=labels.groupby(additive).ngroup())


def drop_repeats(
    rows: pd.DataFrame,
    cumulative: bool,
    places: Sequence[County],
    repeats: str | None,
    notes: list[str],
) -> pd.DataFrame:
    """Settle rows for one place, day and group. One that was pasted twice counts once.

    Args:
        rows: Place, date, group and counts.
        cumulative: Whether any count is a running total.
        places: The places, by position.
        repeats: The user's word: "add" them up, or keep the "last". In a log of kits, "batches".
        notes: Gains a sentence on what was done.
    """
    key = [*_DAY, "group"]
    if not (later := rows.duplicated(key)).any():
        return rows
    content = [*key, *rows.columns.intersection(COUNT_ROLES), *([] if cumulative else ["rest"])]
    copies = rows.duplicated(content)
    rivals = rows[~copies][lambda kept: kept.duplicated(key, keep=False)].sort_values(key)
    # Where a day has many rows, as in a list of batches, two may well be alike.
    only_copies = rivals.empty and (cumulative or not rows[copies].duplicated(key).any())
    if only_copies and repeats != "add":
        notes.append(f"Left out rows that repeat an earlier one: line {_lines(rows[copies])}.")
        return rows[~copies]
    if repeats == "last":
        earlier = rows.duplicated(key, keep="last")
        notes.append(f"Left out rows that a later one replaces: line {_lines(rows[earlier])}.")
        return rows[~earlier]
    if repeats != "add" and (cumulative or (not repeats and _is_stacked(rows, key))):
        raise asking(_last_or_added(rows[later] if rivals.empty else rivals, cumulative, places))
    notes.append(
        f"Added rows to earlier ones for the same county and day: line {_lines(rows[later])}."
    )
    return rows.assign(
        group=rows.groupby(key).cumcount() * (rows["group"].max() + 1) + rows["group"]
    )


def _lines(rows: pd.DataFrame) -> str:
    return listing(map(str, rows["line"].unique()))


def _last_or_added(rivals: pd.DataFrame, cumulative: bool, places: Sequence[County]) -> Question:
    first, second = rivals.iloc[0], rivals.iloc[min(1, len(rivals) - 1)]
    wording = (
        f"Lines {first['line']} and {second['line']} both give "
        f"{'running totals' if cumulative else 'counts'} for {places[first['place']].name} on "
        f"{first['date'].date()} ({first['positives']:,.0f} and {second['positives']:,.0f} "
        "positives). Which should count?"
    )
    choices = {"last": "a later row replaces an earlier one", "add": "they add up"}
    return Question(wording, "repeats", choices)


def _is_stacked(rows: pd.DataFrame, key: list[str]) -> bool:
    """Whether rows give the same figures again, or the table goes back to repeat whole days."""
    later, earlier = rows.duplicated(key), rows.duplicated(key, keep="last")
    of_those_days = rows["date"].isin(rows["date"][later])
    whole_days = (later | earlier)[of_those_days].all() and rows["date"][later].nunique() > 1
    goes_back = rows["line"][later].min() > rows["line"][earlier & ~later].max()
    return bool(whole_days and goes_back) or _is_restated(rows, key)


def _is_restated(rows: pd.DataFrame, key: list[str]) -> bool:
    """Whether rows that share a key mostly give the same figures again, as stacked extracts do."""
    counts = rows[rows.duplicated(key, keep=False)].groupby(key)[
        rows.columns.intersection(COUNT_ROLES)
    ]
    least, most = counts.min().fillna(0), counts.max().fillna(0)
    alike = (most - least <= _SAME_FIGURE * most).all(axis=1)[most["positives"] > 0]
    return len(alike) >= _FEWEST_RESTATED and alike.mean() > 0.5


def _finest_level(
    rows: pd.DataFrame, layout: Layout, how: Reading, notes: list[str]
) -> pd.DataFrame:
    """A column may say which rows are of regions, or of the whole state, among their counties."""
    header = next(iter(matching_headers(layout.others, "level")), None)
    if not header or "county" not in layout or _is_chosen(header, how):
        return rows
    levels = layout.table[header].iloc[rows.index].set_axis(rows.index).astype("str").fillna("")
    if levels.nunique() < 2 or levels.groupby(rows["place"]).nunique().median() > 1:
        return rows  # places move between these levels, so they are not geography but, say, alerts
    sizes = rows["place"].groupby(levels).nunique().sort_values(ascending=False, kind="stable")
    county = [level for level in sizes.index if level.lower() == "county"]
    finest, totals = (county or sizes.index)[0], rows["positives"].groupby(levels).sum()
    low, _ = _PARTS_OF_TOTAL
    if not county and not totals.between(low * totals[finest], totals[finest] / low).all():
        raise asking(_which_rows(rows, levels, sizes.index))
    others = layout["county"].iloc[rows.index[levels != finest]].dropna().astype("str").unique()
    notes.append(f"Left out rows whose {header!r} is not {finest.lower()!r}: {listing(others)}.")
    return rows[levels == finest]


def _is_chosen(header: str, how: Reading) -> bool:
    """Whether the user has said which of a column's values to add up."""
    return header_key(header) in map(header_key, how.where)


def _is_label(column: pd.Series, rows: pd.DataFrame) -> bool:
    """Text, or numbers that name a day's rows: not a measurement such as deaths."""
    if is_grouping(column.name) or pattern("<version>").search(phrase(column.name)):
        return True
    cells = column.dropna().astype("str")
    is_serial = cells.nunique() > max(5, len(cells) / 2)  # an identifier, or a remark
    is_text = cells.str.contains(r"\pL|\d[-+/]").mean() > 0.5 or looks_like_dates(column)
    by_day = column.groupby([rows[key] for key in _DAY]).nunique()
    on_most_days = len(by_day) > _FEWEST_RESTATED and (by_day == cells.nunique()).mean() > 0.9
    return bool((is_text and not is_serial) or on_most_days)


def _splitting(rows: pd.DataFrame, labels: pd.DataFrame, within: Sequence[str] = ()) -> list[str]:
    """The columns that tell apart rows of one place and day, and of one value in some columns."""
    cells = rows.groupby([*_DAY, *(labels[header] for header in within)]).ngroup()
    return [header for header in labels if labels[header].groupby(cells).nunique().max() > 1]


def _needed(
    rows: pd.DataFrame, labels: pd.DataFrame, header: str, how: Reading, notes: list[str]
) -> pd.Series:
    """The rows that no other row holds, going by one column."""
    own = labels[header]
    # Compare rows that are alike in every other way, or else all those of the day.
    rest = [other for other in labels if not say_the_same(labels[list({header, other})])]
    cells = rows.groupby([*_DAY, *(labels[other] for other in rest)]).ngroup()
    if own.groupby(cells).nunique().max() < 2:
        cells = rows.groupby(_DAY).ngroup()
    if looks_like_dates(own) and _is_restated(rows.assign(cell=cells), ["cell"]):
        notes.append(f"Kept the latest of the figures that each {header!r} gives again.")
        days = parse_dates(own.set_axis(rows["line"]), how.date_order).set_axis(own.index)
        return days == days.groupby(cells).transform("max")
    keep = ~own.isin(inner := _inner_bands(own))
    if (whole := _total_label(rows[keep], own[keep], cells[keep])) is not None:
        notes.append(f"Kept the rows whose {header!r} is {whole!r}, which total the others.")
        return (own == whole) | (keep & ~(own == whole).groupby(cells).transform("any"))
    if inner:
        notes.append(f"Left out bands of {header!r} that lie within others: {listing(inner)}.")
    return keep


def _total_label(rows: pd.DataFrame, labels: pd.Series, cells: pd.Series) -> str | None:
    """A label that says "total" must come near the sum of the rest. Any other must match it."""
    totals = rows["positives"].groupby(labels).sum()
    named = [label for label in totals.index if pattern("<all_parts>").fullmatch(phrase(label))]
    label = str(totals[named or totals.index].idxmax())
    whole, parts = (
        rows["positives"][side].groupby(cells[side]).sum()
        for side in (labels == label, labels != label)
    )
    whole, parts = (side.to_numpy() for side in whole.align(parts, join="inner"))
    low, high = _PARTS_OF_TOTAL
    near = len(whole) > 0 and low * whole.sum() <= parts.sum() <= high * whole.sum()
    if named:
        return label if near else None
    coded = pattern("<all_parts_code>").fullmatch(phrase(label))
    matches = near and (coded or (sums.agrees(whole, parts) and sums.varies(whole)))
    return label if len(totals) > 2 and matches else None


def _inner_bands(labels: pd.Series) -> list[str]:
    """Ages 0 to 59 may be listed beside their five-year bands."""
    if not pattern("<age>").search(phrase(labels.name)):
        return []
    found = {
        cell: band for cell in labels.unique()[:_MOST_LABELS] if (band := _BAND.fullmatch(cell))
    }
    bands = {label: (int(b[1] or b[3]), float(b[2] or math.inf)) for label, b in found.items()}
    return [
        label
        for label, (low, high) in bands.items()
        if any(o != (low, high) and o[0] <= low and high <= o[1] for o in bands.values())
    ]


def _adds_up(labels: pd.Series, rows: pd.DataFrame) -> bool:
    """Whether a column's header or values show parts that do not overlap, and no total of them."""
    header, values = phrase(labels.name), list(map(phrase, labels.unique()[:_MOST_LABELS]))
    apart = pattern("<version>").search(header) or pattern("<pathogen>").search(" ".join(values))
    apart = apart or pattern("<pathogen>").search(header)
    restated = pattern("<batch>").search(header) and _is_restated(rows, _DAY)
    if apart or restated or any(map(pattern("<all_parts>").fullmatch, values)):
        return False
    # Ages beside sexes, in one column, would count each case twice.
    kinds = (pattern(f"{kind}|<unknown>|other|") for kind in section("words")["part_values"])
    return bool(pattern("<part>").search(header)) or any(
        all(map(k.fullmatch, values)) for k in kinds
    )


def _which_rows(
    rows: pd.DataFrame, labels: pd.Series, order: Sequence[str] = (), likely_parts: bool = False
) -> Question:
    """The latest extract or the largest group is offered first."""
    header = str(labels.name)
    totals = rows["positives"].groupby(labels).sum().sort_values(ascending=False, kind="stable")
    is_version = pattern("<version>").search(phrase(header))
    latest_first = sorted(totals.index, key=_numbers_in, reverse=True)
    values = list(order) or (latest_first if is_version else list(totals.index))
    every = {EVERY: "all of them, added up"}
    choices = as_choices(values[:_MOST_LABELS])
    wording = f"The table has rows for each {header!r} ({listing(values)}). Which should count?"
    in_parts = (likely_parts or looks_like_dates(labels)) and not is_version  # dates of onset, say
    return Question(
        wording, "where", every | choices if in_parts else choices | every, header, True
    )


def _numbers_in(label: str) -> list[int]:
    """So that version 10 sorts after version 9."""
    return [int(digits) for digits in re.findall(r"\d{1,18}", label)]
