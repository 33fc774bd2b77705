"""Measure a drawn figure's text, as a reader would judge it."""

import itertools

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text


def drawn_texts(figure):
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


def faults(figure):
    """Every text that is clipped, overlaps another or is too small, and axes left too small."""
    boxes, page = drawn_texts(figure), figure.bbox.padded(0.5)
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
