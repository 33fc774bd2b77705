"""The figures that a run writes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from testalloc.base.errors import require_choice
from testalloc.base.files import require_ours, user_path
from testalloc.reporting import standings, style
from testalloc.reporting.figures import (
    curves,
    maps,
    robustness,
    scores,
    sweeps,
    timelines,
    trade_offs,
)
from testalloc.reporting.figures.raster import MAKER
from testalloc.results import Results
from testalloc.results.curves import SUPPLY_KEYS

_MOST_SCORES = 6  # that get figures of their own; the tables hold them all
_LONGEST_NAME = 40  # letters of a label in a file's name


@dataclass(frozen=True)
class Picture:
    """A figure that has yet to be drawn.

    Args:
        name: Its file's, without the suffix.
        draw: A plot function with its results. It still takes `ax`, `width` and the like.
        main: Whether every run writes it, or only one that is asked for all its figures.
    """

    name: str
    draw: Callable[..., Any]
    main: bool = True


def write_figures(
    results: Results, folder: str | Path, formats: Sequence[str] = ("png",), every: bool = False
) -> None:
    """Write a run's figures.

    Args:
        results: One case or a sweep.
        folder: Where the files go. One there that testalloc did not draw is never replaced.
        formats: Any of "png", "svg" and "pdf".
        every: Whether to write all the figures that apply, or only the main ones.
    """
    formats = [formats] if isinstance(formats, str) else formats
    for format in formats:
        require_choice("figure format", format, style.FORMATS)
    files = {
        picture: [user_path(folder) / f"{picture.name}.{format}" for format in formats]
        for picture in pictures(results)
        if formats and (every or picture.main)
    }
    for path in chain(*files.values()):
        require_ours(path, MAKER)
    for picture, paths in files.items():
        drawing = picture.draw()
        for path in paths:
            style.save_figure(drawing, path)


def pictures(results: Results) -> Iterator[Picture]:
    """Every figure that applies: those of a sweep, if this is one, and those of its first case."""
    first, lone = replace(results, cases=results.cases[:1]), len(results.cases) == 1
    if lone:
        yield from _by_score("scores", scores.plot_scores, results)
    else:
        yield Picture("winners", partial(sweeps.plot_winners, results))
        yield from _by_score("spread", sweeps.plot_spread, results)
    yield from _of_curves(results)
    for picture in _of_case(first):
        yield replace(picture, main=picture.main and lone)


def _by_score(kind: str, plot: Callable[..., Any], results: Results) -> Iterator[Picture]:
    for score, slug in _slugs(results).items():
        yield Picture(f"{kind}-{slug}", partial(plot, results, score), score == results.lead_score)


def _of_curves(results: Results) -> Iterator[Picture]:
    """With a second swept key, each agent would have several lines, so that is left to the user."""
    if len(results.swept) > 1:
        return
    lone = len(results.cases) == 1
    for key in curves.curve_keys(results):
        if key in SUPPLY_KEYS:
            yield Picture("supply", partial(curves.plot_supply_curve, results))
            step = "further" if results.price_per_kit is None else "cost"
            yield Picture(f"supply-{step}", partial(curves.plot_supply_curve, results, step))
        elif len(results.agents) <= curves.MOST_LINES and (lone or key in results.swept):
            yield Picture(f"curve-{_slug(key)}", partial(curves.plot_curve, results, key))


def _of_case(results: Results) -> Iterator[Picture]:
    case, slugs = results.case, _slugs(results)
    lead, *others = slugs
    ranked = not standings.no_winner(case)
    if case.uncertainty:
        yield Picture("robustness", partial(robustness.plot_robustness, results, lead))
        yield Picture("assumption", partial(robustness.plot_assumption, results, lead), main=False)
    if len(case.agents) > 1:
        if others:
            yield Picture("ranks", partial(scores.plot_ranks, results), main=ranked)
        for other in others:
            draw = partial(trade_offs.plot_pareto, results, lead, other)
            yield Picture(f"pareto-{slugs[other]}", draw, main=False)
        linear = any(info.name == "linear" for info in case.scores.values())
        yield Picture("value-grid", partial(trade_offs.plot_value_grid, results), linear and ranked)
    yield Picture("positives", partial(timelines.plot_positives, results))
    yield Picture("kits", partial(timelines.plot_kits, results), main=False)
    yield Picture("maps", partial(maps.plot_maps, results))


def _slugs(results: Results) -> dict[str, str]:
    """Scores' labels, the lead one first, as file names that are safe and differ."""
    slugs: dict[str, str] = {}
    for score in standings.scores_in_order(results)[:_MOST_SCORES]:
        slug = _slug(score)
        slugs[score] = f"{slug}_{len(slugs) + 1}" if slug in slugs.values() else slug
    return slugs


def _slug(label: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", label.lower()))[:_LONGEST_NAME] or "score"
