"""Drawing our own figures as PNG, with less repeated work than `savefig` does."""

import io
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, get_font
from matplotlib.ft2font import LoadFlags
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from testalloc.reporting.figures.fonts import files_of

MAKER = "testalloc"  # named in every figure's file, which marks it as ours to replace
_PER_PIXEL = 64  # FreeType's units


def png(figure: Figure, dpi: float) -> bytes:
    """A figure as a PNG file, drawn once where `savefig` would draw it twice.

    Args:
        figure: One with a white background.
        dpi: Pixels an inch.
    """
    usual_canvas, usual_dpi = figure.canvas, figure.dpi
    try:
        canvas, figure.dpi = _Canvas(figure), dpi
        canvas.draw()
    finally:
        figure.set_canvas(usual_canvas)
        figure.dpi = usual_dpi
    file, info = io.BytesIO(), PngInfo()
    info.add_text("Software", MAKER)
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    picture.save(file, "png", dpi=(dpi, dpi), pnginfo=info)
    return file.getvalue()


class _Canvas(FigureCanvasAgg):
    def get_renderer(self) -> RendererAgg:
        if not hasattr(self, "renderer"):
            self.renderer = _Renderer(*self.get_width_height(physical=True), self.figure.dpi)
        return self.renderer


class _Renderer(RendererAgg):
    """Sets each line of text once, for measuring and drawing alike, and keeps it for later figures.

    Matplotlib sets a line twice in each figure, and draws it letter by letter. This saves a third
    of the time that the demo's figures take.
    """

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        if ismath:
            return super().get_text_width_height_descent(s, prop, ismath)
        line = self._line(s, prop)
        return line.width, line.height, line.descent

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        if ismath or angle not in (0, 90):
            super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
            return
        line, y = self._line(s, prop), self.height - y  # text counts from the top, and images up
        below = line.descent + 1  # FreeType leaves a blank row under the ink
        if angle:
            ink, corner = np.rot90(line.ink), (x + below - len(line.ink), y + line.indent)
        else:
            ink, corner = line.ink, (x + line.indent, y - below)
        if ink.size:
            image = np.empty((*ink.shape, 4), np.uint8)
            image[...] = np.rint(255 * np.array(gc.get_rgb()))
            image[..., 3] = ink[::-1] if gc.get_forced_alpha() else gc.get_rgb()[3] * ink[::-1]
            self.draw_image(gc, round(corner[0]), round(corner[1]), image)

    def _line(self, text: str, font: FontProperties) -> "_Line":
        return set_line(text, files_of(font), font.get_size_in_points(), self.dpi)


@dataclass(frozen=True)
class _Line:
    """Lengths are in pixels."""

    ink: np.ndarray  # from 0 to 255, by row and column
    width: float
    height: float
    descent: float  # below the baseline
    indent: float  # before the first ink


@lru_cache(1024)  # several runs' worth, and a few megabytes
def set_line(text: str, files: tuple[str, ...], size: float, dpi: float) -> _Line:
    """A line of text as ink, in the first of these fonts that has each letter."""
    font = get_font(files)
    font.clear()
    font.set_size(size, dpi)
    # Hinting is slow, and meant for coarse screens.
    font.set_text(text, 0, flags=LoadFlags.NO_HINTING)
    font.draw_glyphs_to_bitmap()
    lengths = *font.get_width_height(), font.get_descent(), font.get_bitmap_offset()[0]
    return _Line(np.array(font.get_image()), *(length / _PER_PIXEL for length in lengths))
