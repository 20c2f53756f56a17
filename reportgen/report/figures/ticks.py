"""Ticks that have room for their labels. Lengths are in points."""

from datetime import UTC
from typing import NamedTuple

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Scale
from matplotlib.lines import Line2D

from reportgen.report.figures.chart import Axis
from reportgen.report.figures.labels import Typeface

# For ticks that are years, months, days, hours, minutes and seconds apart.
DATE_FORMATS = {
    "formats": ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"],
    "zero_formats": ["%Y", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"],
    "offset_formats": ["", "%Y", "%Y", "%Y", "%d %b %Y", "%d %b %Y"],
}
BETWEEN_LABELS, YEAR_BELOW = 7.0, 20.7


class Ticks(NamedTuple):
    places: list[float]
    widest: float
    """The width of the widest label."""


def set_ticks(scale: Scale, axis: Axis, most: int, face: Typeface) -> Ticks:
    low, high = scale.get_view_interval()
    locator, formatter = _tickers(axis, most, max(abs(low), abs(high)))
    scale.set_major_locator(locator)
    scale.set_major_formatter(formatter)
    places = [at for at in locator() if low <= at <= high]
    return Ticks(places, max(map(face.width, formatter.format_ticks(places)), default=0.0))


def fit_ticks(
    scale: Scale, axis: Axis, most: int, face: Typeface, room: float, spare: float
) -> None:
    """For an axis that runs across, is `room` long, and has `spare` room beyond its end."""
    low, high = scale.get_view_interval()
    for count in range(most, 0, -1):
        places, widest = set_ticks(scale, axis, count, face)
        step = places[1] - places[0] if len(places) > 1 else high - low
        if widest + BETWEEN_LABELS <= room * step / (high - low):
            break
    if places and widest / 2 > spare + room * (high - places[-1]) / (high - low):
        scale.set_ticks(places[:-1])


def flatten_ticks(axes: Axes) -> None:
    """Swap ticks for one line and plain texts, which look the same and draw a quarter faster.

    Only for a picture that nobody will edit.
    """
    for scale in (axes.xaxis, axes.yaxis):
        if not scale.get_visible():
            continue
        low, high = sorted(scale.get_view_interval())
        places = [at for at in scale.get_major_locator()() if low <= at <= high]
        formatter, [tick] = scale.get_major_formatter(), scale.get_major_ticks(1)
        labels, mark, text = formatter.format_ticks(places), tick.tick1line, tick.label1
        points = np.zeros((len(places), 2))
        points[:, int(scale is axes.yaxis)] = places
        axes.add_artist(Line2D(*points.T)).update_from(mark)
        for (x, y), label in zip(points, labels if text.get_visible() else (), strict=False):
            axes.text(
                x,
                y,
                label,
                transform=text.get_transform(),
                ha=text.get_horizontalalignment(),
                va=text.get_verticalalignment(),
            )
        if text.get_visible() and (year := formatter.get_offset()):
            axes.annotate(
                year, (1, 0), (0, -YEAR_BELOW), "axes fraction", "offset points", ha="right"
            )
        scale.set(major_locator=ticker.NullLocator(), major_formatter=ticker.NullFormatter())


def _tickers(axis: Axis, most: int, largest: float) -> tuple[ticker.Locator, ticker.Formatter]:
    if axis.style == "date":
        days = dates.AutoDateLocator(UTC, min(most // 2 + 1, 3), max(most + 1, 8))  # type: ignore[no-untyped-call]
        return days, dates.ConciseDateFormatter(days, UTC, **DATE_FORMATS)  # type: ignore[no-untyped-call]
    locator = ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=axis.style == "count")
    if axis.style == "percent":
        return locator, ticker.FuncFormatter(lambda at, _: f"{100 * at:z,.6g}%".replace("-", "−"))
    if 1e-3 <= largest < 1e4:
        return locator, ticker.ScalarFormatter(useOffset=False)
    return locator, ticker.StrMethodFormatter("{x:z,.14g}")
