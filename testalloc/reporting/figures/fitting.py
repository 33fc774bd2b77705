"""Breaking and cutting text to fit a width, without making two names the same."""

import os
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

from testalloc.reporting.figures.fonts import Font

_MOST_LETTERS = 200  # more than any label has room for
# A word, with its space. Lines may also break after a hyphen between letters, or before a bracket.
_WORD = re.compile(r".+?(?: |(?<=[a-z]-)(?=[a-z])|(?=\()|$)")


def one_line(text: str) -> str:
    """Text without line breaks, control codes or runs of spaces."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())


def shorten(text: str, most: int = 36) -> str:
    """One line that keeps both ends, as variants differ at the end.

    Args:
        text: Any text.
        most: The most letters to return.

    >>> shorten("epsilon-greedy(epsilon=0.25)", 16)
    'epsilon…on=0.25)'
    """
    return _cut(one_line(text), most)


def shorten_all(texts: Sequence[str], most: int = 36) -> list[str]:
    """Like `shorten`, but texts that differ still differ afterwards.

    Args:
        texts: Any texts.
        most: The most letters to return for each.

    >>> shorten_all([f"Clinic of the {side} district, main site" for side in ("east", "west")], 20)
    ['Clinic…east distric…', 'Clinic…west distric…']
    """
    return _distinct(texts, lambda text, focus: _cut(text, most, focus))


def wrap(text: str, font: Font, room: float) -> str:
    """Text broken into lines, between words where possible.

    Args:
        text: Any text. Its own line breaks are kept.
        font: What it will be drawn in.
        room: The longest line allowed, in points.
    """
    lines = []
    for paragraph in text.split("\n"):
        line = ""
        for word in words_of(paragraph):
            for part in [word] if font.width(word.rstrip()) <= room else word:
                if line and font.width(line + part.rstrip()) > room and not _is_accent(part[0]):
                    lines.append(line)
                    line = ""
                line += part
        lines.append(line)
    return "\n".join(line.strip() for line in lines)


def words_of(text: str) -> list[str]:
    """The pieces of a text that lines are not broken within."""
    return _WORD.findall(one_line(text))


def fit(texts: Sequence[str], font: Font, room: float, lines: int = 2) -> list[str]:
    """Labels wrapped, and cut if they need more lines. Those that differ still differ.

    Args:
        texts: Any texts.
        font: What they will be drawn in.
        room: The longest line allowed, in points.
        lines: The most lines for each.
    """
    return _distinct(texts, partial(_fit_one, font=font, room=room, lines=lines))


def _fit_one(text: str, focus: int | None, font: Font, room: float, lines: int) -> str:
    def wrapped(most: int) -> str:
        return wrap(_cut(text, most, focus), font, room)

    def too_long(most: int) -> bool:
        return wrapped(most).count("\n") >= lines

    most = min(len(text), _MOST_LETTERS)
    if too_long(most):
        most = max(bisect_left(range(most), True, 1, key=too_long) - 1, 1)
    return wrapped(most)


def _distinct(texts: Sequence[str], cut: Callable[[str, int | None], str]) -> list[str]:
    """Cut in the middle; failing that, around where names differ; failing that, number them."""
    short = {text: cut(one_line(text), None) for text in texts}
    for group in _clashes(short):
        shared = len(os.path.commonprefix([one_line(text) for text in group]))  # noqa: RUF071
        short |= {text: cut(one_line(text), shared) for text in group}
    for number, text in enumerate(chain.from_iterable(_clashes(short)), 1):
        short[text] = cut(f"{one_line(text)} #{number}", None)
    return [short[text] for text in texts]


def _clashes(short: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for text, cut in short.items():
        groups["".join(cut.split())].append(text)
    return [group for group in groups.values() if len(group) > 1]


def _cut(text: str, most: int, focus: int | None = None) -> str:
    """The start of a text, and then its end or the part around the letter at `focus`."""
    if len(text) <= most:
        return text
    if focus is None:
        head, start = (most - 1) // 2, len(text) - most // 2
    else:
        head = most // 3
        start = max(text.rfind(" ", 0, focus) + 1, focus - most // 4, head)
    tail = text[start:]
    if len(tail) > most - head - 1:
        tail = f"{tail[: max(most - head - 2, 0)]}…"
    while tail and _is_accent(tail[0]):
        tail = tail[1:]
    return f"{text[:head].rstrip()}…{tail.lstrip()}" if start > head else text[:head] + tail


def _is_accent(letter: str) -> bool:
    """Whether this joins the letter before it, as Hindi's vowel signs do."""
    return unicodedata.category(letter).startswith("M")
