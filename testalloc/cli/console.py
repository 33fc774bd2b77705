"""Printing to the terminal. Users' text is never read as markup or as control codes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

out = Console(highlight=False)
err = Console(highlight=False, stderr=True)

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_NUMBER = re.compile(r"[-+−<>]?\d|–$|$")  # a cell that starts with a number, or stands for none


def plain(text: object, style: str = "") -> Text:
    """Text that a terminal will show as it is, with control codes replaced.

    Args:
        text: Anything printable.
        style: A Rich style, such as "bold".
    """
    return Text(_CONTROL.sub("\ufffd", str(text)), style=style)


def say(text: object = "", style: str = "", console: Console = out) -> None:
    """Print a line.

    Args:
        text: Anything printable.
        style: A Rich style, such as "bold".
        console: `out` or `err`.
    """
    console.print(plain(text, style), soft_wrap=True)


def show_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print cells that are already text. Columns of numbers align right, and nothing is cut.

    Args:
        title: Goes above the table.
        headers: One for each column.
        rows: Each has a cell for each column.
    """
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, header in enumerate(headers):
        numeric = all(_NUMBER.match(row[column]) for row in rows)
        table.add_column(plain(header), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    say()
    say(title, "bold")
    # A pipe has no width, so there each row stays on one line.
    (out if out.is_terminal else Console(highlight=False, width=1000)).print(table)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with the steps done and the steps in all.

    Args:
        title: Shown beside the bar, which appears only in a terminal.
    """
    from rich.progress import Progress

    with Progress(console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
