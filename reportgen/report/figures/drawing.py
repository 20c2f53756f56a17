"""Draws charts with matplotlib, whose settings are left as the caller had them."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams, rcParamsDefault
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from reportgen import words
from reportgen.process_settings import SWAPPING
from reportgen.report.figures.chart import GREY, INK, Chart, Drawing, Target
from reportgen.report.figures.labels import FACES, SIZE, Typeface
from reportgen.report.figures.layout import Layout
from reportgen.report.figures.ticks import flatten_ticks

REPORT_DPI, EXPORT_DPI = 200, 300
# Without dates and versions, the same chart gives the same bytes.
EXPORTS = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {"Software": None}}
TEXT_AS_TEXT: Any = {
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "font.sans-serif": FACES,
}
STYLE = {
    "font.size": SIZE,
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # Faster, and as wide in pixels as in a vector file.
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": SIZE,
    "axes.titlepad": 2,
    "axes.titley": 1.0,
    "axes.formatter.limits": (-9, 9),
    "legend.loc": "upper right",
    "legend.frameon": False,
    "legend.borderaxespad": 0.1,
    "legend.borderpad": 0.2,
    "legend.labelspacing": 0.25,
    "legend.handlelength": 1.3,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.0,
    "svg.hashsalt": "reportgen",
} | {
    f"{ticks}.{key}": value
    for ticks in ("xtick", "ytick")
    for key, value in {
        "color": GREY,
        "labelcolor": INK,
        "major.size": 2.5,
        "major.width": 0.6,
        "major.pad": 2,
    }.items()
}


class PaperFigure(Figure):
    """Keeps its text editable when its user saves it, and shows itself in a notebook."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with SWAPPING, rc_context(TEXT_AS_TEXT):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        return _exported(self, "png", REPORT_DPI)


def draw(chart: Chart, for_paper: bool) -> Drawing:
    png, targets, exports = b"", list[Target](), {}
    with _styled(chart) as face:
        if for_paper:
            figure = _for_paper(chart, face)
            exports = {suffix: _exported(figure, suffix, EXPORT_DPI) for suffix in EXPORTS}
        else:
            figure = Figure(dpi=REPORT_DPI)
            plots = Layout(chart, face, for_paper=False).compose(figure)
            for plot in plots:
                flatten_ticks(plot.axes)
            png = _compact_png(figure)
            targets = [*plot.targets() for plot in plots]
    return Drawing(png, targets, exports, _missing_font(face.missing) if face.missing else None)


def paper_figure(chart: Chart) -> Figure:
    with _styled(chart) as face:
        figure = _for_paper(chart, face)
    if face.missing:
        warnings.warn(_missing_font(face.missing), stacklevel=2)
    return figure


def _for_paper(chart: Chart, face: Typeface) -> Figure:
    figure = PaperFigure(dpi=EXPORT_DPI)
    Layout(chart, face, for_paper=True).compose(figure)
    return figure


@contextmanager
def _styled(chart: Chart) -> Iterator[Typeface]:
    axes = [chart.x, *(panel.y for panel in chart.panels)]
    layers = [*panel.layers for panel in chart.panels]
    texts = ["−…", chart.heading, *(panel.title for panel in chart.panels)]
    texts += [*(axis.label, *axis.names) for axis in axes]
    texts += [*(layer.label, *layer.texts) for layer in layers]
    defaults: Any = {key: value for key, value in rcParamsDefault.items() if key != "backend"}
    with SWAPPING, rc_context(defaults | STYLE):
        face = Typeface.for_text("".join(texts))
        # An SVG file names all of `FACES`, for a computer that lacks the one found here.
        rcParams["font.family"] = [*face.families, "sans-serif"]
        yield face


def _missing_font(characters: str) -> str:
    named = words.listed([f"{c} (U+{ord(c):04X})" for c in characters], 3)
    return (
        f"No installed font has {named}, so figures show boxes there. Install a font for that "
        "script, such as Noto Sans, and delete matplotlib's font cache."
    )


def _exported(figure: Figure, suffix: str, dpi: int) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=suffix, dpi=dpi, metadata=EXPORTS[suffix])
    return buffer.getvalue()


def _compact_png(figure: Figure) -> bytes:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]
    buffer = io.BytesIO()
    picture.save(buffer, "png", compress_level=3)
    return buffer.getvalue()
