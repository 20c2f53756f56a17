"""Draws charts with matplotlib. Margins are worked out here, as its layout engines are slow."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKLEFT
from PIL import Image

from reportgen.report.figures.chart import GREY, INK, Axis, Chart, Layer, Panel
from reportgen.report.figures.labels import fitted, fonts_for, ticks, width_of

# Sizes are in points. On paper a figure fills half the width of the text, at this size.
WIDTH, HEIGHT, TEXT = 244.0, 146.0, 7.5
BOTTOM, TOP, RIGHT, GAP, TICK = 25.0, 14.0, 9.0, 7.0, 2.5
REPORT_DPI, EXPORT_DPI = 200, 300
STYLE = {
    "font.size": TEXT,
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.xmargin": 0.04,
    "axes.ymargin": 0.06,
    "axes.titley": 1.0,
    "svg.hashsalt": "reportgen",
}


def draw(chart: Chart, for_report: bool, for_export: bool) -> dict[str, bytes]:
    """The small PNG for the report under "report", and "svg" and "png" for papers."""
    defaults = {key: value for key, value in rcParamsDefault.items() if key != "backend"}
    style: Any = defaults | STYLE | {"font.family": fonts_for(_texts(chart))}
    pictures = {}
    with rc_context(style), warnings.catch_warnings():
        # No installed font has the character. The caption still shows it.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = _figure(chart)
        if for_report:
            pictures["report"] = _compact_png(figure)
        for kind, metadata in (("svg", "Date"), ("png", "Software")) if for_export else ():
            buffer = io.BytesIO()
            figure.savefig(buffer, format=kind, dpi=EXPORT_DPI, metadata={metadata: None})
            pictures[kind] = buffer.getvalue()
    return pictures


def _texts(chart: Chart) -> str:
    axes = [chart.x, *(panel.y for panel in chart.panels)]
    labels = [layer.label for panel in chart.panels for layer in panel.layers]
    return "".join([chart.heading, *labels, *(t for a in axes for t in (a.label, *a.names))])


def _figure(chart: Chart) -> Figure:
    figure = Figure(figsize=(WIDTH / 72, HEIGHT / 72), dpi=REPORT_DPI)
    plots = [figure.add_axes((0, 0, 1, 1)) for _ in chart.panels]
    handles = {}
    for plot, panel in zip(plots, chart.panels, strict=True):
        for layer in panel.layers:
            handles[layer.label] = _draw_layer(plot, layer, chart.sideways)
    handles.pop("", None)
    legend_rows = _legend(figure, handles) if handles else 1
    top = TOP + (legend_rows - 1) * (TEXT + 2)
    height = (HEIGHT - top - BOTTOM - GAP * (len(plots) - 1)) / len(plots)

    upright = [chart.x if chart.sideways else panel.y for panel in chart.panels]
    across = chart.panels[0].y if chart.sideways else chart.x
    labels = [_scale(plot, "y", axis, height) for plot, axis in zip(plots, upright, strict=True)]
    side_titles = [fitted(axis.label, height + GAP, TEXT, lines=2) for axis in upright]
    left = 9 + max(width_of(text, TEXT) for texts in labels for text in texts or [""])
    left += (TEXT + 2) * max(len(title.splitlines()) for title in side_titles)
    width = WIDTH - left - RIGHT

    for row, (plot, panel) in enumerate(zip(plots, chart.panels, strict=True)):
        bottom = BOTTOM + (len(plots) - 1 - row) * (height + GAP)
        plot.set_position((left / WIDTH, bottom / HEIGHT, width / WIDTH, height / HEIGHT))
        _scale(plot, "x", across, width, labelled=plot is plots[-1])
        _draw_ideal(plot, panel, chart.sideways)
        middle = (bottom + height / 2) / HEIGHT
        figure.text(1 / WIDTH, middle, side_titles[row], rotation=90, va="center", ma="center")
    title = fitted(across.label, width, TEXT)
    figure.text((left + width / 2) / WIDTH, 3.5 / HEIGHT, title, ha="center")
    figure.text(left / WIDTH, 1 - 9 / HEIGHT, fitted(chart.heading, WIDTH - left, TEXT))
    return figure


def _draw_layer(plot: Axes, layer: Layer, sideways: bool) -> Any:
    x, y, high = (np.asarray(values, float) for values in (layer.x, layer.y, layer.high))
    colour, weight = layer.colour, layer.weight
    if layer.kind == "band":
        return plot.fill_between(x, y, high, color=colour, linewidth=0, zorder=1)
    if layer.kind == "hatch":
        return plot.fill_between(
            x,
            y,
            high,
            facecolor="none",
            edgecolor=colour,
            hatch="||||||",
            linewidth=0.3,
            hatch_linewidth=0.3,
        )
    if layer.kind == "columns":
        return plot.bar(x, y, width=0.8 * weight, color=colour, zorder=1.5)
    style: dict[str, Any] = {"linewidth": 1.1 * weight, "solid_capstyle": "butt"}
    if layer.kind == "bars":
        # One broken line draws much faster than a line for each bar.
        x, y = np.repeat(x, 3), np.column_stack([y, high, np.full(len(y), np.nan)]).ravel()
    elif layer.kind == "dashes":
        style["linestyle"] = "--"
    elif layer.kind == "points":
        size, alpha = (3.2, 0.9) if len(x) <= 150 else (2.4, 0.6) if len(x) <= 600 else (1.8, 0.45)
        style = {"linestyle": "", "marker": "o", "ms": size * weight, "mew": 0, "alpha": alpha}
    if sideways:
        x, y = y, x
    for text, point in zip(layer.texts, zip(x, y, strict=True), strict=False):
        plot.annotate(text, point, (3, 3), textcoords="offset points")
    return plot.plot(x, y, color=colour, **style)[0]


def _draw_ideal(plot: Axes, panel: Panel, sideways: bool) -> None:
    style: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": "--", "zorder": 1.8}
    rule = plot.axvline if sideways else plot.axhline
    if panel.ideal == "diagonal":
        plot.plot(plot.get_xlim(), plot.get_xlim(), **style)
    elif panel.ideal is not None:
        rule(panel.ideal, **style)
    style["linestyle"] = ":"
    for guide in panel.guides:
        rule(guide, **style)


def _scale(plot: Axes, which: str, axis: Axis, room: float, labelled: bool = True) -> Sequence[str]:
    """Set an axis's range and ticks, and return the tick labels."""
    low, high = getattr(plot.dataLim, f"interval{which}")
    low, high = min([low, *axis.includes]), max([high, *axis.includes])
    margin = 0.05 * (high - low) or 0.1 * abs(high) or 1.0
    limits = (-0.6, len(axis.names) - 0.4) if axis.names else (low - margin, high + margin)
    places, labels = ticks(axis, *limits, room, TEXT, upright=which == "y")
    if which == "x" and places:
        to_edge = RIGHT + room * (limits[1] - places[-1]) / (limits[1] - limits[0])
        labels[-1] = labels[-1] if width_of(labels[-1], TEXT) <= 2.2 * to_edge else ""
    _draw_ticks(plot, which, places, labels if labelled else [])
    getattr(plot, f"set_{which}lim")(limits[::-1] if axis.names and which == "y" else limits)
    return labels


def _draw_ticks(plot: Axes, which: str, places: list[float], labels: list[str]) -> None:
    """As one line and plain texts, since matplotlib's own ticks take a third of a figure's time."""
    getattr(plot, f"{which}axis").set_visible(False)
    along, edge = getattr(plot, f"get_{which}axis_transform")(), [0.0] * len(places)
    x, y = (places, edge) if which == "x" else (edge, places)
    marker = TICKDOWN if which == "x" else TICKLEFT
    style: dict[str, Any] = {"marker": marker, "ms": TICK, "mew": 0.6, "ls": "", "color": GREY}
    plot.add_artist(Line2D(x, y, transform=along, clip_on=False, **style))
    beside, va, ha = getattr(plot, f"get_{which}axis_text1_transform")(TICK + 2)
    for point, label in zip(zip(x, y, strict=True), labels, strict=False):
        plot.text(*point, label, transform=beside, va=va, ha=ha)


def _legend(figure: Figure, handles: dict[str, Any]) -> int:
    """Put the legend above the plot, where it can cover no data. Returns its rows."""
    labels = [
        fitted(label, WIDTH / 3 - 18 if len(handles) > 2 else WIDTH / 2 - 20, TEXT)
        for label in handles
    ]
    one_row = sum(width_of(label, TEXT) + 22 for label in labels) <= WIDTH
    columns = len(labels) if one_row else 3
    legend = figure.legend(
        handles.values(),
        ["label"] * len(labels),
        loc="upper right",
        ncols=columns,
        frameon=False,
        borderaxespad=0.1,
        labelspacing=0.2,
        handlelength=1.3,
        handletextpad=0.4,
        columnspacing=1.1,
    )
    # Set afterwards, since a legend skips labels that start with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    return -(-len(labels) // columns)


def _compact_png(figure: Figure) -> bytes:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]
    buffer = io.BytesIO()
    picture.save(buffer, "png", compress_level=3)
    return buffer.getvalue()
