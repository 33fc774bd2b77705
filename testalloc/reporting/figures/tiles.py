"""Grids whose cells show who won."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from testalloc.reporting import standings, style, words
from testalloc.reporting.figures import fitting, labels, marks
from testalloc.reporting.figures.fonts import Font
from testalloc.reporting.figures.frame import Frame
from testalloc.results import Results

Cell = Sequence[str] | None  # the winners; empty if all tie, and None if nothing was scored
Place = tuple[int, int]  # a cell's column and row

_MOST_IN_KEY = 12  # the most frequent winners; more colours could not be told apart
_BEHIND_TEXT = 0.45  # the opacity of colours that carry names


def draw(frame: Frame, results: Results, rows: Sequence[Sequence[Cell]], named: bool) -> None:
    """A tile for each cell, striped with its winners' colours, and a key to them.

    Args:
        frame: Where to draw.
        results: Gives the agents' names and colours.
        rows: The cells, from the top down.
        named: Whether to name the winners in each tile, or by their letters in the key if names
            do not fit.
    """
    level = "no winner" if all(map(standings.no_winner, results.cases)) else "all tie"
    names, looks = marks.names(results), marks.looks(results)
    cells = {
        (x, y): [agent for agent in names if agent in cell]
        for y, row in enumerate(rows)
        for x, cell in enumerate(row)
        if cell is not None
    }
    stripes, colours = [], []
    half, alpha = (0.46, _BEHIND_TEXT) if named else (0.5, 1)
    for (x, y), agents in cells.items():
        shades = [looks[agent]["color"] for agent in agents] or [style.FAINT]
        for left, right in pairwise(np.linspace(x - 0.48, x + 0.48, len(shades) + 1)):
            stripes.append(
                [(left, y - half), (right, y - half), (right, y + half), (left, y + half)]
            )
        colours += shades
    tiles = PolyCollection(stripes, fc=colours, lw=0, alpha=alpha, antialiased=named)
    frame.ax.add_collection(tiles, autolim=False)

    wins = Counter(agent for agents in cells.values() for agent in agents)
    common = dict(wins.most_common(_MOST_IN_KEY))
    letters = dict(zip((a for a in names if a in common), ascii_uppercase, strict=False))
    entries = {f"{f'{letters[a]}: ' * named}{names[a]}": looks[a]["color"] for a in letters}
    if len(wins) > len(letters):
        entries[f"and {len(wins) - len(letters)} more"] = "white"
    if not all(cells.values()):
        entries[level] = style.FAINT
    labels.key(frame, [(text, Patch(fc=c, alpha=alpha, lw=0)) for text, c in entries.items()])
    if named:
        texts = {
            place: _versions(agents, names, letters) if agents else [level, "="]
            for place, agents in cells.items()
        }
        write(frame, (len(rows), len(rows[0])), texts, alike=False)


def caption(wanted: str | bool, results: Results, rows: Sequence[Sequence[Cell]]) -> str:
    """The caption of a grid of winners. `wanted` is as in `marks.caption`."""
    named = {agent for row in rows for cell in row for agent in cell or ()}
    return marks.caption(wanted, results, "Stripes are ties.", words.ties(results), named=named)


def _versions(agents: list[str], names: Mapping[str, str], letters: Mapping[str, str]) -> list[str]:
    """What a tile might say, from the fullest version to the shortest."""
    lettered = [", ".join(letters[a] for a in agents)] if set(agents) <= set(letters) else []
    tied = [f"{len(agents)} tie", "tie"] * (len(agents) > 1)
    return ["\n".join(names[agent] for agent in agents), *lettered, *tied]


def write(
    frame: Frame,
    shape: tuple[int, ...],
    cells: Mapping[Place, Sequence[str]],
    bold: Collection[Place] = (),
    alike: bool = True,
) -> None:
    """Write in each cell of a grid the first version of its text that fits there.

    Args:
        frame: Where to draw.
        shape: The grid's rows and columns.
        cells: The versions of each cell's text, from the fullest to the shortest.
        bold: The cells to stress.
        alike: Whether every cell must use the same version.
    """

    def step() -> None:
        font = Font(max(0.9 * frame.font.size, min(frame.font.size, 6)))
        across, down = 0.9 * frame.across / shape[1], 0.98 * frame.down / shape[0]

        def first_fitting(versions: Sequence[str]) -> int:
            for number, text in enumerate(versions):
                whole = all(font.width(word.strip()) <= across for word in fitting.words_of(text))
                if whole and font.height(fitting.wrap(text, font, across)) <= down:
                    return number
            return len(versions)

        chosen = {texts: first_fitting(texts) for texts in set(map(tuple, cells.values()))}
        for place, versions in cells.items():
            number = max(chosen.values()) if alike else chosen[tuple(versions)]
            if number < len(versions):
                look: dict[str, Any] = {
                    "size": font.size,
                    "weight": "bold" if place in bold else "normal",
                }
                text = fitting.wrap(versions[number], font, across)
                frame.text(*place, text, ha="center", linespacing=1.05, in_layout=False, **look)

    frame.inner.append(step)
