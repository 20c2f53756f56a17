"""Sizes, titles and the legend of a figure. Lengths are in points.

Margins come from measured text, since matplotlib's layout engines add 40% to a figure's time.
"""

from dataclasses import dataclass
from typing import NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reportgen.report.figures.chart import Axis, Chart
from reportgen.report.figures.labels import SIZE, Typeface
from reportgen.report.figures.layers import Plot, limits
from reportgen.report.figures.ticks import fit_ticks, set_ticks

# On paper a figure fills half the width of the text, or all of it, at its true size.
WIDTH, FULL_WIDTH = 244.0, 503.0
# Heights of the plot itself: in the report, in a paper, and the least for one of a stack.
HEIGHT, PAPER_HEIGHT, STACKED_HEIGHT = 108.0, 135.0, 50.0
LINE, EDGE, RIGHT, GAP, TICK = SIZE + 2, 2.0, 11.0, 8.0, 5.0
TICKS_APART, UPRIGHT_TICKS_APART, SQUARE_SIDE, SQUARE_TICKS = 26, 17, 190, 7
NAMES_SHARE, WIDEST_NAME, MOST_WRAPPED_NAMES = 0.44, 170.0, 8
# Room for a legend's symbol, and the space on each side of it.
LEGEND_KEY = 2.8 * SIZE
ROW_LINES = "#eef0f2"


class Frame(NamedTuple):
    """The box around all plots."""

    left: float
    bottom: float
    height: float


@dataclass(frozen=True)
class Layout:
    chart: Chart
    face: Typeface
    for_paper: bool

    @property
    def width(self) -> float:
        return FULL_WIDTH if self.chart.wide else WIDTH

    @property
    def is_square(self) -> bool:
        return self.for_paper and self.chart.shape == "square"

    def compose(self, figure: Figure) -> list[Plot]:
        chart, count = self.chart, len(self.chart.panels)
        grid = figure.subplots(*((1, count) if chart.sideways else (count, 1)), squeeze=False)
        plots = [
            Plot(axes, chart.x, panel, chart.sideways)
            for axes, panel in zip(grid.flat, chart.panels, strict=True)
        ]
        x_limits = limits(chart.x, [layer.x for panel in chart.panels for layer in panel.layers])
        handles = {label: key for plot in plots for label, key in plot.draw(x_limits).items()}
        lines_above = self._legend(figure, handles)
        if not self.for_paper:  # Side by side in the report, plots start at the same height.
            lines_above = max(lines_above + bool(chart.heading), 1)
        top = EDGE + 3 + LINE * (lines_above + bool(chart.panels[0].title))

        frame = self._in_a_row(figure, plots) if chart.sideways else self._stacked(figure, plots)
        width, height = self.width, top + frame.height + frame.bottom
        figure.set_size_inches(width / 72, height / 72)
        figure.subplots_adjust(
            frame.left / width, frame.bottom / height, 1 - RIGHT / width, 1 - top / height
        )
        if chart.heading and not self.for_paper:
            heading = self.face.fitted(chart.heading, width - frame.left)
            figure.text(frame.left / width, 1 - (top - 5) / height, heading)
        return plots

    def _stacked(self, figure: Figure, plots: list[Plot]) -> Frame:
        count, face = len(plots), self.face
        gap = GAP + LINE / 2 if any(plot.panel.title for plot in plots) else GAP
        total = SQUARE_SIDE if self.is_square else PAPER_HEIGHT if self.for_paper else HEIGHT
        height = max((total + gap) / count - gap, STACKED_HEIGHT)
        most = SQUARE_TICKS if self.is_square else max(3, int(height / UPRIGHT_TICKS_APART))
        numbers = max(set_ticks(p.axes.yaxis, p.panel.y, most, face).widest for p in plots)
        titles = [face.fitted(plot.panel.y.label, height + GAP, lines=2) for plot in plots]
        left = EDGE + LINE * max(map(_lines, titles)) + 2 + numbers + TICK
        width = self.width - left - RIGHT
        if self.is_square:
            height = width
            plots[0].axes.set_box_aspect(1)
        for plot, title in zip(plots, titles, strict=True):
            _title_beside(plot.axes, title, numbers, width)
            self._ticks_below(plot.axes, self.chart.x, width)
            if plot.panel.title:
                plot.axes.set_title(face.fitted(plot.panel.title, width), loc="left")
            if plot is not plots[-1]:
                plot.axes.tick_params(labelbottom=False)
                plot.axes.xaxis.get_offset_text().set_visible(False)
        figure.subplots_adjust(hspace=gap / height)
        bottom = self._title_below(plots[-1].axes, self.chart.x, width, height)
        return Frame(left, bottom, count * (height + gap) - gap)

    def _in_a_row(self, figure: Figure, plots: list[Plot]) -> Frame:
        axis, count, gap = self.chart.x, len(plots), 2 * RIGHT
        rows, title = range(len(axis.names)), self.face.fitted(axis.label, HEIGHT)
        left = EDGE + (LINE + 3 if title else 0)
        room = min(NAMES_SHARE * self.width, WIDEST_NAME) - left
        names = self.face.told_apart(axis.names, room, 2 if len(rows) <= MOST_WRAPPED_NAMES else 1)
        least = HEIGHT if self.chart.shape == "usual" else min(HEIGHT, 2.2 * LINE * len(rows))
        height = max(len(rows) * (LINE * max(map(_lines, names)) + 1), least)
        longest = max(map(self.face.width, names))
        left += longest + TICK
        width = (self.width - left - RIGHT + gap) / count - gap
        for plot in plots:
            plot.axes.set_yticks([])
            plot.axes.spines["left"].set_visible(False)
            if count > 1:
                plot.axes.hlines(rows, *plot.axes.get_xlim(), ROW_LINES, linewidth=0.5, zorder=0)
            self._ticks_below(plot.axes, plot.panel.y, width)
        plots[0].axes.tick_params(axis="y", length=0, pad=TICK - 1)
        plots[0].axes.set_yticks(rows, names)
        _title_beside(plots[0].axes, title, longest, width)
        figure.subplots_adjust(wspace=gap / width)
        bottom = max(self._title_below(p.axes, p.panel.y, width, height) for p in plots)
        return Frame(left, bottom, height)

    def _ticks_below(self, axes: Axes, axis: Axis, width: float) -> None:
        most = SQUARE_TICKS if self.is_square else max(3, int(width / TICKS_APART))
        fit_ticks(axes.xaxis, axis, most, self.face, width, spare=RIGHT - 1)

    def _title_below(self, axes: Axes, axis: Axis, width: float, height: float) -> float:
        """Returns the margin that the axis needs."""
        if axis.style == "hidden":
            axes.xaxis.set_visible(False)
            axes.spines["bottom"].set_visible(False)
            return EDGE
        # The right-hand end of a date axis holds the year.
        room = width / 2 if axis.style == "date" else width + RIGHT
        title = self.face.fitted(axis.label, room, lines=2)
        axes.set_xlabel(title)
        axes.xaxis.set_label_coords(0.5, -(TICK + LINE + 0.5) / height)
        return TICK + LINE * (1 + _lines(title)) + EDGE

    def _legend(self, figure: Figure, handles: dict[str, Artist]) -> int:
        """Put the legend above the plot, where it can cover no data. Returns its rows."""
        if not handles:
            return 0
        labels, columns = self._legend_columns(list(handles))
        legend = figure.legend(handles.values(), ["label"] * len(labels), ncols=columns)
        # Set afterwards, since a legend skips labels that start with an underscore.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
        for key in legend.get_lines():
            key.set(alpha=1, markersize=3.5, linewidth=min(key.get_linewidth(), 6))
        return -(-len(labels) // columns)

    def _legend_columns(self, names: list[str]) -> tuple[list[str], int]:
        """As many columns as hold the labels whole, or else two with the labels cut to fit."""
        labels = self.face.told_apart(names, self.width - LEGEND_KEY - EDGE)
        widths = sorted((self.face.width(label) + LEGEND_KEY for label in labels), reverse=True)
        for columns in range(len(labels), 0 if len(labels) <= 2 else 1, -1):
            if sum(widths[:columns]) <= self.width + SIZE:
                return labels, columns
        return self.face.told_apart(names, self.width / 2 - LEGEND_KEY), 2


def _title_beside(axes: Axes, title: str, labels_width: float, width: float) -> None:
    axes.set_ylabel(title)
    axes.yaxis.set_label_coords(-(labels_width + TICK + 3) / width, 0.5)


def _lines(text: str) -> int:
    return text.count("\n") + 1
