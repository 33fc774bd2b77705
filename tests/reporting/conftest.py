import datetime
import itertools

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from testalloc import County, Results, us_counties
from testalloc.datasets.provenance import Provenance
from testalloc.engine.tally import Tally
from testalloc.results import Case, ScoreInfo

SCORES = {"positives": ScoreInfo("positives", True), "delay": ScoreInfo("days", False)}
MEANS = {"naive": (100, 2), "thompson": (200, 4), "ucb1": (150, 5)}
SEES = {"clairvoyant": "true rates", "public-data": "public data"}
SOURCE = Provenance("Synthetic figures", ("Rates are modelled.",), ("Filled a gap.",))


def made_case(means=MEANS, counties=None, days=10, replications=4, scores=SCORES, **changes):
    """A case whose numbers are known.

    Agent a sends (a + 1)(d + 1)(c + 1) kits to county c on day d, and a tenth are positive.
    Replications of a score lie 1% to either side of its mean.
    """
    counties = tuple(counties or us_counties("Florida")[:3])
    pattern = np.outer(np.arange(1, days + 1), np.arange(1.0, len(counties) + 1))
    luck = 1 + 0.01 * np.resize([-1, 1], replications) * (replications > 1)
    tallies = {}
    for position, (agent, values) in enumerate(means.items()):
        each = np.outer(values[: len(scores)], luck)
        kits = (position + 1) * pattern * replications
        by_county = np.full((len(scores), len(counties)), np.nan)
        tallies[agent] = Tally(
            {"scores": each, "positives": each[0], "kits": np.full(replications, 1000.0)},
            {"kits": kits, "positives": kits / 10, "scores": by_county},
            replications,
        )
    usual = {
        "settings": {},
        "counties": counties,
        "start": datetime.date(2020, 6, 1),
        "supply": np.full(days, 100),
        "rates": pattern / pattern.max() / 2,
        "reported": 50 * pattern,
        "assumptions": {"result_delay": 2, "maximum": None},
        "provenance": SOURCE,
        "sees": {agent: SEES.get(agent, "own results") for agent in means},
        "scores": scores,
        "tallies": tallies,
    }
    return Case(**usual | changes)


@pytest.fixture(scope="session")
def made():
    return lambda *arguments, **options: Results([made_case(*arguments, **options)])


@pytest.fixture(scope="session")
def swept():
    """A sweep with a case for each table of means."""

    def sweep(*tables, key="kits_per_day"):
        return Results([made_case(means, settings={key: n}) for n, means in enumerate(tables)])

    return sweep


@pytest.fixture(scope="session")
def hostile_labels():
    return [
        "</script><script>document.title='run'</script>",
        '"><img src=x onerror=alert(1)>',
        r"_$\frac{x^$ {{ 7 * 7 }} 北京",
        "../" + "long" * 60,
    ]


@pytest.fixture(scope="session")
def hostile(hostile_labels):
    """Two cases with awkward text wherever a user can put text, in sites that have no outlines."""
    script, image, _, long = hostile_labels
    cases = [
        made_case(
            {label: (100 * (n + 1), n + 1) for n, label in enumerate(hostile_labels)},
            [County(label) for label in hostile_labels],
            scores={long: ScoreInfo(image, True), script: ScoreInfo("$", False)},
            provenance=Provenance(image, notes=(script,)),
            assumptions={"minimum": {script: 1}},
            settings={image: value},
        )
        for value in (script, 2)
    ]
    return Results(cases, title=image, command=f"testalloc run {script}")


def text_boxes(figure):
    """Each text that is really drawn, with its box in pixels."""
    canvas, boxes, draw = FigureCanvasAgg(figure), {}, Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            boxes[text] = Text.get_window_extent(text, renderer)

    Text.draw = noting
    try:
        canvas.draw()
    finally:
        Text.draw = draw
    return boxes


def text_faults(figure):
    """Every text that is clipped, overlaps another or is too small, and axes left too small."""
    boxes, page = text_boxes(figure), figure.bbox.padded(0.5)
    found = [
        f"clipped: {text.get_text()!r}"
        for text, box in boxes.items()
        if not (page.contains(*box.min) and page.contains(*box.max))
    ]
    found += [f"tiny: {text.get_text()!r}" for text in boxes if text.get_size() < 5]
    found += [
        f"overlap: {first.get_text()!r} and {second.get_text()!r}"
        for first, second in itertools.combinations(boxes, 2)
        if boxes[first].padded(-0.5).overlaps(boxes[second].padded(-0.5))
    ]
    return found + [f"squeezed: {ax}" for ax in figure.axes if min(ax.bbox.size) < figure.dpi / 2.5]


@pytest.fixture(scope="session")
def drawn_texts():
    return text_boxes


@pytest.fixture(scope="session")
def faults():
    return text_faults
