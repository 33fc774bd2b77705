"""The user's matplotlib fonts, backed by any installed font that has the letters they lack."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache

import matplotlib as mpl
from matplotlib.font_manager import (
    FontEntry,
    FontProperties,
    findfont,
    findSystemFonts,
    fontManager,
    get_font,
)
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

LINE = 1.25  # the height of a line of text, as a multiple of its size
NARROW = 5.0  # inches; a figure below this is one column of a paper
_USUAL_SIZE, _NARROW_SIZE = 9.0, 7.5  # points; matplotlib's own 10 crowds a column
_SLACK = 1.05  # letters snapped to whole pixels run up to this much wider
_BOXES = "Last Resort High-Efficiency"  # matplotlib's own; named, it draws without warnings
_SEARCH = threading.Lock()  # a search may add to matplotlib's list of fonts


def text_size(inches: float) -> float:
    """The size of text in a figure this wide: the user's `font.size`, if they have set one."""
    chosen = mpl.rcParams["font.size"]
    usual = _NARROW_SIZE if inches < NARROW else _USUAL_SIZE
    return usual if chosen == mpl.rcParamsDefault["font.size"] else chosen


@dataclass(frozen=True)
class Font:
    """The user's font at one size, for measuring text before it is drawn.

    Args:
        size: In points.
        weight: "normal" or "bold".
    """

    size: float
    weight: str = "normal"
    _files: tuple[str, ...] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_files", _files(mpl.rcParams["font.family"], self.weight))

    def width(self, text: str) -> float:
        """The points that the longest line of this text needs."""
        return _SLACK * self.size * max(_ems(line, self._files) for line in text.split("\n"))

    def height(self, text: str) -> float:
        """The points that this text's lines need."""
        return LINE * self.size * (text.count("\n") + 1) if text else 0.0


def make_literal(text: Text) -> None:
    """Have a label drawn as it is written: not as mathtext or TeX, and in fonts that cover it."""
    text.set_parse_math(False)
    text.set_usetex(False)
    if not text.get_text().isascii():
        families = text.get_fontfamily()
        files = _files(families, "normal")
        spare = [_letter(letter, files)[0] for letter in text.get_text() if letter != "\n"]
        # The font of boxes has every letter, so it must come last.
        spare.sort(key=lambda family: family == _BOXES)
        text.set_fontfamily(list(dict.fromkeys([*families, *filter(None, spare)])))


def files_of(font: FontProperties) -> tuple[str, ...]:
    """The font files that matplotlib would try in turn, one for each family."""
    single, files = font.copy(), []
    for family in font.get_family():
        single.set_family(family)
        files.append(findfont(single))
    return tuple(files)


def _files(families: list[str], weight: str) -> tuple[str, ...]:
    return files_of(FontProperties(family=families, weight=weight))


@lru_cache(8192)
def _ems(line: str, files: tuple[str, ...]) -> float:
    return sum(_letter(letter, files)[1] for letter in line)


@lru_cache(8192)
def _letter(letter: str, files: tuple[str, ...]) -> tuple[str, float]:
    """The further family that a letter needs, if these fonts lack it, and its width in ems."""
    for file in files:
        if (font := get_font(file)).get_char_index(ord(letter)):
            return "", _advance(font, letter)
    with _SEARCH:
        for entry, letters in map(_with_letters, _installed()):
            if ord(letter) in letters:
                return entry.name, _advance(get_font(entry.fname), letter)
    return _BOXES * any(entry.name == _BOXES for entry in fontManager.ttflist), 1.2


def _advance(font: FT2Font, letter: str) -> float:
    font.set_size(100, 72)  # an em is 100 pixels, and FreeType counts in 65,536ths of one
    return font.load_char(ord(letter)).linearHoriAdvance / 65_536 / 100


@cache
def _installed() -> list[FontEntry]:
    """One upright font from each file, plain sans-serif ones first."""
    # Matplotlib lists the machine's fonts once, and so misses any that were installed since.
    for file in set(findSystemFonts()) - {entry.fname for entry in fontManager.ttflist}:
        with suppress(OSError, RuntimeError):  # damaged, or bitmaps that it cannot draw
            fontManager.addfont(file)
    first = {entry.fname: entry for entry in reversed(fontManager.ttflist)}.values()
    usable = [entry for entry in first if entry.style == "normal" and entry.name != _BOXES]
    return sorted(usable, key=lambda e: (e.weight != 400, "Sans" not in e.name, e.name, e.fname))


@cache
def _with_letters(entry: FontEntry) -> tuple[FontEntry, frozenset[int]]:
    try:
        return entry, frozenset(FT2Font(entry.fname).get_charmap())
    except (OSError, RuntimeError):  # removed since matplotlib listed it
        return entry, frozenset()
