"""Draws the layers of one panel."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import date2num
from numpy.typing import ArrayLike

from reportgen.arrays import Floats
from reportgen.report.figures.chart import GREY, Axis, Layer, Panel, Target
from reportgen.report.figures.labels import plain

# More marks than this make a vector file slow to open, so they are embedded as a picture.
MOST_VECTOR_MARKS = 1000
MARGIN = 0.05
Limits = tuple[float, float]


def coordinates(axis: Axis, values: ArrayLike) -> Floats:
    """matplotlib counts dates in days, from an epoch that its user may have moved."""
    numbers = np.asarray(values, float)
    if axis.style != "date":
        return numbers
    return numbers / 86_400 + float(date2num(np.datetime64(0, "s")))  # type: ignore[no-untyped-call]


def limits(axis: Axis, columns: list[ArrayLike]) -> Limits:
    if axis.names:
        return len(axis.names) - 0.45, -0.55
    values = np.concatenate([np.ravel(column) for column in (*columns, axis.includes)])
    values = np.clip(values, *axis.within)
    values = values[np.isfinite(values)]
    low, high = coordinates(axis, [values.min(), values.max()] if len(values) else [0, 1])
    margin = MARGIN * (high - low) or (1.0 if axis.style == "date" else 0.1 * abs(high) or 1.0)
    if axis.style == "date":  # Labels go no finer than seconds.
        margin = max(margin, 2 / 86_400)
    return low - margin, high + margin


@dataclass(frozen=True)
class Plot:
    """A panel on its axes. Sideways, the chart's x runs down the side."""

    axes: Axes
    x: Axis
    panel: Panel
    sideways: bool

    def draw(self, x_limits: Limits) -> dict[str, Artist]:
        """Returns what the legend should show."""
        layers = self.panel.layers
        y_limits = limits(self.panel.y, [*(layer.y, layer.high) for layer in layers])
        across, upright = self._oriented(x_limits, y_limits)
        self.axes.set_xlim(across)
        self.axes.set_ylim(upright)
        handles = {}
        for layer in layers:
            if np.size(layer.x):
                handles[layer.label] = self._draw_layer(layer, x_limits)
        handles.pop("", None)
        self._draw_ideal(x_limits)
        return handles

    def targets(self) -> list[Target]:
        to_picture = self.axes.transData + self.axes.figure.transFigure.inverted()
        found = []
        for layer in (layer for layer in self.panel.layers if layer.tips):
            x, y = coordinates(self.x, layer.x), np.clip(layer.y, *self.panel.y.within)
            places = to_picture.transform(np.column_stack(self._oriented(x, y))[list(layer.tips)])
            found += [
                Target(round(float(across), 4), round(float(1 - up), 4), plain(text))
                for (across, up), text in zip(places, layer.tips.values(), strict=True)
            ]
        return found

    def _oriented(self, x: Any, y: Any) -> tuple[Any, Any]:
        return (y, x) if self.sideways else (x, y)

    def _draw_layer(self, layer: Layer, x_limits: Limits) -> Artist:
        axes, colour = self.axes, layer.colour
        x, y, high = coordinates(self.x, layer.x), np.asarray(layer.y), np.asarray(layer.high)
        line: dict[str, Any] = {"color": colour, "lw": 1.1 * layer.weight, "solid_capstyle": "butt"}
        fill = axes.fill_betweenx if self.sideways else axes.fill_between
        match layer.kind:
            case "points" | "flags":
                return self._draw_points(layer, x, y)
            case "band":
                return fill(x, y, high, color=colour, linewidth=0, zorder=1)
            case "hatch":
                hatch: dict[str, Any] = {"hatch": "||||||", "hatch_linewidth": 0.3}
                return fill(x, y, high, facecolor="none", edgecolor=colour, linewidth=0.3, **hatch)
            case "span":
                span = axes.axhspan if self.sideways else axes.axvspan
                return span(
                    *np.clip(x, min(x_limits), max(x_limits)), color=colour, linewidth=0, zorder=0.5
                )
            case "rule":
                return (axes.axhline if self.sideways else axes.axvline)(x[0], **line)
            case "text":
                for at in zip(*self._oriented(x, y), layer.texts, strict=True):
                    text = axes.text(*at, color=colour, ha="center", va="center_baseline")
                return text
            case "bars":
                # One broken line draws much faster than a line for each bar.
                x, y = np.repeat(x, 3), np.column_stack([y, high, np.full(len(y), np.nan)]).ravel()
            case "dashes":
                line["linestyle"] = "--"
        return axes.plot(*self._oriented(x, np.clip(y, *self.panel.y.within)), **line)[0]

    def _draw_points(self, layer: Layer, x: Floats, y: Floats) -> Artist:
        alike = (other for other in self.panel.layers if other.kind == layer.kind)
        crowding = np.log10(sum(np.size(other.x) for other in alike))
        style: dict[str, Any] = {
            "color": layer.colour,
            "linestyle": "",
            "mew": 0,
            "ms": layer.weight * np.interp(crowding, [2, 3, 4], [3.2, 2.1, 1.3]),
            "alpha": np.interp(crowding, [1.5, 2, 3, 4], [1, 0.9, 0.6, 0.35]),
            "rasterized": len(x) > MOST_VECTOR_MARKS,
        }
        low, high = self.panel.y.within
        for beyond, edge, arrows in ((y < low, low, "v<"), (y > high, high, "^>")):
            if beyond.any():
                at = self._oriented(x[beyond], np.full(beyond.sum(), edge))
                larger: dict[str, Any] = style | {"ms": 5, "alpha": 1}
                self.axes.plot(*at, marker=arrows[self.sideways], **larger)
        shown, marker = (y >= low) & (y <= high), "D" if layer.kind == "flags" else "o"
        return self.axes.plot(*self._oriented(x[shown], y[shown]), marker=marker, **style)[0]

    def _draw_ideal(self, x_limits: Limits) -> None:
        style: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "zorder": 2.1}
        rule = self.axes.axvline if self.sideways else self.axes.axhline
        if self.panel.ideal == "diagonal":
            self.axes.plot(x_limits, x_limits, linestyle="--", **style)
        elif self.panel.ideal is not None:
            rule(self.panel.ideal, linestyle="--", **style)
        for guide in self.panel.guides:
            rule(guide, linestyle=":", **style)
