"""Recognising what a column holds from its header. The words are in `base/vocabulary.toml`."""

import re
from collections.abc import Iterable

import pandas as pd

from testalloc.base.errors import InputError, listing
from testalloc.base.spelling import header_key, phrase, simplify
from testalloc.base.vocabulary import pattern, section

COUNT_ROLES = ("positives", "tests", "negatives")
COLUMN_ROLES = ("date", "county", "state", "fips", *COUNT_ROLES, "population")
DAILY, CUMULATIVE = "daily", "cumulative"

_LONGEST_HEADER = 80  # characters; anything longer is a title or a note


def matching_headers(headers: Iterable[object], name: str) -> list[str]:
    """The headers that best fit a name.

    Args:
        headers: Those to choose among.
        name: A kind of column that the vocabulary knows, or else a header, however it is spelled.

    >>> matching_headers(["Test % Positive", "Cumulative Positives", "New Positives"], "positives")
    ['New Positives']
    """
    keys = {str(h): header_key(h) for h in headers if len(str(h)) < _LONGEST_HEADER}
    for expression in _expressions(name):
        ranks = {h: _rank(key) for h, key in keys.items() if pattern(expression).fullmatch(key)}
        if ranks:
            return [header for header in ranks if ranks[header] == min(ranks.values())]
    return []


def expected(*names: str) -> list[list[re.Pattern[str]]]:
    """What marks a table's header row, for `read_table`.

    Args:
        names: As for `matching_headers`.
    """
    return [list(map(pattern, _expressions(name))) for name in names]


def find_column(table: pd.DataFrame, *names: str) -> str | None:
    """The header for the first of these names that the table has.

    Args:
        table: The table.
        names: As for `matching_headers`.
    """
    return next((h for name in names for h in matching_headers(table.columns, name)), None)


def require_column(table: pd.DataFrame, *names: str) -> str:
    """Like `find_column`, with an error that lists the headers found.

    Args:
        table: The table.
        names: As for `matching_headers`.
    """
    if header := find_column(table, *names):
        return header
    raise InputError(f"There is no {names[0]!r} column among {listing(table.columns, most=12)}.")


def is_grouping(header: object) -> bool:
    """Whether a header names a breakdown of a place's counts, such as by age.

    Args:
        header: The header.
    """
    grouping = pattern("<part>|<category>").search(phrase(header))
    return bool(grouping) and not re.search("percent|average", header_key(header))


def stated_kind(header: str) -> str | None:
    """Whether a header says that its counts are "cumulative" or "daily".

    Args:
        header: The header.
    """
    if pattern("<cumulative>").search(simplify(header)):
        return CUMULATIVE
    return DAILY if pattern("<new>").search(simplify(header)) else None


def _expressions(name: str) -> list[str]:
    return section("headers").get(name) or [re.escape(header_key(name))]


def _rank(key: str) -> tuple[int, bool, bool]:
    """Prefer new counts to totals, the day of testing to that of reporting, and names to codes."""
    kind = [DAILY, None, CUMULATIVE].index(stated_kind(key))
    return kind, bool(re.search("reported|publish", key)), not re.search("name$|^lib|^nom", key)
