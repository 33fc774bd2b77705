"""A column's cells as text, and refusing the first that is wrong."""

from collections.abc import Callable

import pandas as pd

from testalloc.base.errors import InputError


def refuse(column: pd.Series, wrong: pd.Series, reason: str) -> None:
    """Raise an error that names the first wrong cell, if there is one.

    Args:
        column: Cells indexed by line, and named by their header.
        wrong: True for each cell at fault.
        reason: What follows the cell in the message, such as "is not a date".
    """
    if wrong.any():
        line, cell = next(iter(column[wrong.to_numpy()].items()))
        shown = "a blank" if pd.isna(cell) else repr(str(cell)[:60])
        raise InputError(f"Line {line}, column {column.name!r}: {shown} {reason}.")


def by_spelling(column: pd.Series, parse: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Parse each distinct cell once: a long table repeats a few of them.

    Args:
        column: Any column.
        parse: Takes its distinct cells as text.
    """
    codes, _ = pd.factorize(column, use_na_sentinel=False)
    parsed = parse(_as_text(column[~pd.Series(codes).duplicated().to_numpy()]))
    return pd.Series(parsed.to_numpy()[codes], column.index, name=column.name)


def distinct_text(column: pd.Series) -> pd.Series:
    """Each different cell once, as plain text.

    Args:
        column: Any column.
    """
    return _as_text(column.drop_duplicates()).reset_index(drop=True)


def _as_text(column: pd.Series) -> pd.Series:
    text = column.astype("str").fillna("")
    return (text if text.str.isascii().all() else text.str.normalize("NFKC")).str.strip()
