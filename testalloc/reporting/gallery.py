"""The figures that a run's report holds."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes

from testalloc.reporting import maps, scores, standings, style, sweeps, timelines, trade_offs, words
from testalloc.results import Results

_MOST_SCORES = 6  # that get figures of their own; the page's tables hold them all


@dataclass(frozen=True)
class Picture:
    kind: str
    name: str  # of its file
    description: str  # for readers who cannot see it
    draw: Callable[[], Axes]


def write_figures(results: Results, folder: Path, formats: Sequence[str] = ("png",)) -> None:
    """Write a run's figures into this folder, in each of these formats."""
    for picture in pictures(results):
        ax = picture.draw()
        for format in formats:
            style.save_figure(ax, folder / f"{picture.name}.{format}")


def pictures(results: Results) -> Iterator[Picture]:
    """Those of a sweep, if this is one, and those of the first case."""
    first = replace(results, cases=results.cases[:1])
    if len(results.cases) > 1:
        yield from _of_sweep(results)
    else:
        yield from _of_scores(results)
    yield from _of_trade_offs(first)
    yield from _of_days(first)


def _of_sweep(results: Results) -> Iterator[Picture]:
    text = f"The winner under each score in each {words.case_noun(results)}."
    yield Picture("winners", "winners", text, partial(sweeps.plot_winners, results))
    for score, slug in _slugs(results).items():
        text = f"Each agent's {score} in every {words.case_noun(results)}."
        yield Picture("spread", f"spread-{slug}", text, partial(sweeps.plot_spread, results, score))


def _of_scores(results: Results) -> Iterator[Picture]:
    for score, slug in _slugs(results).items():
        text = "Bars of each agent's score."
        yield Picture("scores", f"scores-{slug}", text, partial(scores.plot_scores, results, score))


def _of_trade_offs(results: Results) -> Iterator[Picture]:
    if len(results.agents) == 1:
        return
    slugs = _slugs(results)
    first, *others = slugs
    if others:
        text = "Each agent's rank under each score."
        yield Picture("ranks", "ranks", text, partial(scores.plot_ranks, results))
    for other in others:
        draw = partial(trade_offs.plot_pareto, results, first, other)
        yield Picture("pareto", f"pareto-{slugs[other]}", f"{first} against {other}.", draw)
    text = "The winner for each value put on a positive result and on a negative one."
    yield Picture("values", "value-grid", text, partial(trade_offs.plot_value_grid, results))


def _of_days(results: Results) -> Iterator[Picture]:
    agent = standings.chosen_agent(results, None)
    text = "Lines of the positives that each agent's kits found each day, on a log scale."
    yield Picture("positives", "positives", text, partial(timelines.plot_positives, results))
    text = f"The kits that {agent} sent to each county, day by day."
    yield Picture("kits", "kits", text, partial(timelines.plot_kits, results))
    text = f"Where {agent} sent kits over the whole run, beside true positivity."
    yield Picture("maps", "maps", text, lambda: maps.plot_maps(results)[0])


def _slugs(results: Results) -> dict[str, str]:
    """Scores' labels as file names that are safe and differ, whatever the labels hold."""
    slugs: dict[str, str] = {}
    for score in results.scores[:_MOST_SCORES]:
        slug = "-".join(re.findall(r"[a-z0-9]+", score.lower()))[:40] or "score"
        slugs[score] = f"{slug}_{len(slugs) + 1}" if slug in slugs.values() else slug
    return slugs
