"""A figure as an image for a page, made without touching matplotlib's settings or pyplot.

Those settings and the warning filters belong to the whole process, so what they would arrange is
done here by renderers of our own.
"""

import codecs
import hashlib
import io
from typing import Any

from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

_POINTS_PER_INCH, _PNG_DPI = 72, 150
# It is about as wide as a Chinese or Japanese letter.
_MISSING_LETTER = "\N{WHITE SQUARE}"


def svg(figure: Figure, *, tight: bool = False) -> str:
    """Text stays text, so that the browser supplies any letters that matplotlib's font lacks."""
    image = io.BytesIO()
    _SvgCanvas(figure).print_figure(image, format="svg", **_options(figure, tight))
    return image.getvalue().decode()


def png(figure: Figure, *, tight: bool = False) -> bytes:
    image = io.BytesIO()
    _PngCanvas(figure).print_figure(image, _PNG_DPI, format="png", **_options(figure, tight))
    return image.getvalue()


def drawable(text: str, font: FontProperties) -> str:
    """The text with a box for each letter that the font lacks, of which matplotlib would warn."""
    if text.isascii():
        return text
    faces = []
    for family in font.get_family():
        single = font.copy()
        single.set_family(family)
        faces.append(get_font(findfont(single)))

    def has(letter: str) -> bool:
        return any(face.get_char_index(ord(letter)) for face in faces)

    box = _MISSING_LETTER if has(_MISSING_LETTER) else "?"
    return "".join(letter if has(letter) else box for letter in text)


def _options(figure: Figure, tight: bool) -> dict[str, Any]:
    box = "tight" if tight else figure.bbox_inches.frozen()
    return {"bbox_inches": box, "facecolor": "white", "edgecolor": "white"}


class _SvgRenderer(RendererSVG):
    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        return super().get_text_width_height_descent(drawable(s, prop), prop, ismath)

    def _draw_text_as_path(self, *arguments: Any, **options: Any) -> None:
        self._draw_text_as_text(*arguments, **options)

    def _make_id(self, type: str, content: object) -> str:
        """matplotlib's own are random, so that no two reports would be the same."""
        return type + hashlib.sha256(str(content).encode()).hexdigest()[:10]


class _SvgCanvas(FigureCanvasSVG):
    def print_svg(self, filename: Any, **_: Any) -> None:
        self.figure.dpi = _POINTS_PER_INCH
        width, height = self.figure.get_size_inches() * _POINTS_PER_INCH
        text = codecs.getwriter("utf-8")(filename)
        renderer = _SvgRenderer(width, height, text, metadata={"Date": None})
        self.figure.draw(renderer)
        renderer.finalize()


class _PngRenderer(RendererAgg):
    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        return super().get_text_width_height_descent(drawable(s, prop), prop, ismath)

    def draw_text(
        self, gc: Any, x: float, y: float, s: str, prop: Any, *rest: Any, **options: Any
    ) -> None:
        super().draw_text(gc, x, y, drawable(s, prop), prop, *rest, **options)


class _PngCanvas(FigureCanvasAgg):
    def get_renderer(self) -> RendererAgg:
        size = (*self.get_width_height(physical=True), self.figure.dpi)
        old = getattr(self, "renderer", None)
        if old is None or (old.width, old.height, old.dpi) != size:
            self.renderer = _PngRenderer(*size)
        return self.renderer
