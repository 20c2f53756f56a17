"""Sizes, ticks, titles and the legend of a figure. Lengths are in points.

Margins come from measured text, since matplotlib's layout engines add 40% to a figure's time.
"""

from dataclasses import dataclass
from datetime import UTC

from matplotlib import dates, ticker
from matplotlib.artist import Artist
from matplotlib.axis import Axis as Scale
from matplotlib.figure import Figure

from reportgen.report.figures.chart import Axis, Chart
from reportgen.report.figures.labels import SIZE, Typeface
from reportgen.report.figures.layers import Plot, limits

# On paper a figure fills half the width of the text, or all of it, at its true size.
WIDTH, FULL_WIDTH = 244.0, 503.0
HEIGHT, PAPER_HEIGHT, STACKED_HEIGHT = 108.0, 135.0, 52.0
LINE, EDGE, RIGHT, GAP, TICK = SIZE + 2, 2.0, 11.0, 8.0, 5.0
NAMES_WIDTH, MOST_WRAPPED_NAMES = {False: 106.0, True: 170.0}, 8
# Room for a legend's symbol, and the space on each side of it.
LEGEND_KEY = 2.8 * SIZE
# For ticks that are years, months, days, hours, minutes and seconds apart.
DATE_FORMATS = {
    "formats": ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"],
    "zero_formats": ["%Y", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"],
    "offset_formats": ["", "%Y", "%Y", "%Y", "%d %b %Y", "%d %b %Y"],
}


@dataclass(frozen=True)
class Layout:
    chart: Chart
    face: Typeface
    for_paper: bool

    @property
    def width(self) -> float:
        return FULL_WIDTH if self.chart.wide else WIDTH

    def compose(self, figure: Figure) -> list[Plot]:
        chart, count = self.chart, len(self.chart.panels)
        grid = figure.add_gridspec(*((1, count) if chart.sideways else (count, 1)))
        plots = [
            Plot(figure.add_subplot(cell), chart.x, panel, chart.sideways)
            for cell, panel in zip(grid, chart.panels, strict=True)  # type: ignore[call-overload]
        ]
        x_limits = limits(chart.x, [layer.x for panel in chart.panels for layer in panel.layers])
        handles = {label: key for plot in plots for label, key in plot.draw(x_limits).items()}
        heading = "" if self.for_paper else chart.heading
        top = (
            EDGE + 3 + LINE * max(self._legend(figure, handles) + bool(heading), not self.for_paper)
        )
        left, bottom, height = (self._in_a_row if chart.sideways else self._stacked)(plots)
        top += LINE * bool(chart.panels[0].title)
        height += top + bottom
        figure.set_size_inches(self.width / 72, height / 72)
        figure.subplots_adjust(
            left / self.width, bottom / height, 1 - RIGHT / self.width, 1 - top / height
        )
        if heading:
            text = self.face.fitted(heading, self.width - left)
            figure.text(left / self.width, 1 - (top - 5) / height, text)
        return plots

    def _stacked(self, plots: list[Plot]) -> tuple[float, float, float]:
        """Returns the left and bottom margins, and the height of the plots."""
        count, gap = len(plots), GAP + LINE * any(plot.panel.title for plot in plots) / 2
        total = PAPER_HEIGHT if self.for_paper else HEIGHT
        height = max((total - gap * (count - 1)) / count, STACKED_HEIGHT - 2)
        square = self.for_paper and self.chart.shape == "square"
        numbers = max(
            self._ticks(p.axes.yaxis, p.panel.y, 190 if square else height) for p in plots
        )
        titles = [
            self.face.fitted(p.panel.y.label, 190 if square else height + gap, 2) for p in plots
        ]
        left = EDGE + LINE * max(len(title.splitlines()) for title in titles) + 2 + numbers + TICK
        width = self.width - left - RIGHT
        height = width if square else height
        for plot, title in zip(plots, titles, strict=True):
            plot.axes.set_ylabel(title)
            plot.axes.yaxis.set_label_coords(-(numbers + TICK + 3) / width, 0.5)
            self._ticks(plot.axes.xaxis, self.chart.x, width)
            if plot.panel.title:
                plot.axes.set_title(self.face.fitted(plot.panel.title, width), loc="left")
            if plot is not plots[-1]:
                plot.axes.tick_params(labelbottom=False)
                plot.axes.xaxis.get_offset_text().set_visible(False)
        if square:
            plots[0].axes.set_box_aspect(1)
        plots[0].axes.figure.subplots_adjust(hspace=gap / height)
        bottom = self._title_below(plots[-1], self.chart.x, width, height)
        return left, bottom, count * height + (count - 1) * gap

    def _in_a_row(self, plots: list[Plot]) -> tuple[float, float, float]:
        axis, count, gap = self.chart.x, len(plots), 2 * RIGHT
        rows, title = len(axis.names), self.face.fitted(axis.label, HEIGHT)
        left = EDGE + (LINE + 3 if title else 0)
        lines = 2 if rows <= MOST_WRAPPED_NAMES else 1
        names = self.face.told_apart(axis.names, NAMES_WIDTH[self.chart.wide] - left, lines)
        height = rows * (2 * LINE if any("\n" in name for name in names) else LINE + 1)
        least = HEIGHT if self.chart.shape == "usual" else min(HEIGHT, 2.2 * LINE * rows)
        height = max(height, least)
        longest = max(map(self.face.width, names))
        left += longest + TICK
        width = (self.width - left - RIGHT - gap * (count - 1)) / count
        for plot in plots:
            plot.axes.set_yticks(range(rows), names) if plot is plots[0] else plot.axes.set_yticks(
                []
            )
            plot.axes.tick_params(axis="y", length=0, pad=TICK - 1)
            plot.axes.spines["left"].set_visible(False)
            if count > 1:
                plot.axes.hlines(
                    range(rows), *plot.axes.get_xlim(), "#eef0f2", linewidth=0.5, zorder=0
                )
            self._ticks(plot.axes.xaxis, plot.panel.y, width)
        plots[0].axes.set_ylabel(title)
        plots[0].axes.yaxis.set_label_coords(-(longest + TICK + 3) / width, 0.5)
        plots[0].axes.figure.subplots_adjust(wspace=gap / width)
        return left, max(self._title_below(p, p.panel.y, width, height) for p in plots), height

    def _title_below(self, plot: Plot, axis: Axis, width: float, height: float) -> float:
        """Returns the margin that the axis needs."""
        if axis.style == "hidden":
            plot.axes.xaxis.set_visible(False)
            plot.axes.spines["bottom"].set_visible(False)
            return EDGE
        # The right-hand end of a date axis holds the year.
        title = self.face.fitted(
            axis.label, 0.5 * width if axis.style == "date" else width + RIGHT, 2
        )
        plot.axes.set_xlabel(title)
        plot.axes.xaxis.set_label_coords(0.5, -(TICK + LINE + 0.5) / height)
        return TICK + LINE + EDGE + LINE * max(len(title.splitlines()), 1)

    def _ticks(self, scale: Scale, axis: Axis, room: float) -> float:
        """As many ticks as have room for their labels. Returns the widest label's width."""
        low, high = scale.get_view_interval()
        upright = scale.axis_name == "y"  # type: ignore[attr-defined]
        for most in range(max(3, int(room / (17 if upright else 26))), 0, -1):
            locator, formatter = _tickers(axis, most, max(abs(low), abs(high)))
            scale.set_major_locator(locator)
            scale.set_major_formatter(formatter)
            places = [at for at in locator() if low <= at <= high]
            widest = max(map(self.face.width, formatter.format_ticks(places)), default=0.0)
            if upright or len(places) < 2:
                break
            if widest + 4 <= room * (places[1] - places[0]) / (high - low):
                break
        if (
            not upright
            and places
            and widest / 2 > RIGHT + room * (high - places[-1]) / (high - low)
        ):
            scale.set_ticks(places[:-1])  # The last label would run off the picture.
        return widest

    def _legend(self, figure: Figure, handles: dict[str, Artist]) -> int:
        """Put the legend above the plot, where it can cover no data. Returns its rows."""
        if not handles:
            return 0
        labels = self.face.told_apart(list(handles), self.width - LEGEND_KEY - EDGE)
        for columns in range(len(labels), 0, -1):
            rows = -(-len(labels) // columns)
            if rows > 2:
                room = self.width / max(columns, 2) - LEGEND_KEY
                labels, columns = self.face.told_apart(list(handles), room), max(columns, 2)
            widths = sorted(map(self.face.width, labels), reverse=True)
            if rows > 2 or sum(widths[:columns]) + columns * LEGEND_KEY <= self.width + SIZE:
                break
        legend = figure.legend(handles.values(), ["label"] * len(labels), ncols=columns)
        # Set afterwards, since a legend skips labels that start with an underscore.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)
        for key in legend.get_lines():
            key.set(alpha=1, markersize=3.5, linewidth=min(key.get_linewidth(), 6))
        return -(-len(labels) // columns)


def _tickers(axis: Axis, most: int, largest: float) -> tuple[ticker.Locator, ticker.Formatter]:
    if axis.style == "date":
        days = dates.AutoDateLocator(UTC, min(most // 2 + 1, 3), max(most + 1, 8))  # type: ignore[no-untyped-call]
        return days, dates.ConciseDateFormatter(days, UTC, **DATE_FORMATS)  # type: ignore[no-untyped-call]
    locator = ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=axis.style == "count")
    if axis.style == "percent":
        return locator, ticker.FuncFormatter(lambda at, _: f"{100 * at:z,.6g}%".replace("-", "−"))
    if 1e-3 <= largest < 1e4:
        return locator, ticker.ScalarFormatter(useOffset=False)
    return locator, ticker.StrMethodFormatter("{x:z,.10g}")
