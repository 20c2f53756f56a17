"""Figures of change: as data accumulates, and from run to run."""

from collections.abc import Iterator
from datetime import datetime

from reportgen import words
from reportgen.report.figures.chart import BLUE, SERIES, Axis, Chart, Layer, Panel
from reportgen.results.evaluation import Evaluation
from reportgen.results.fits import Learning

History = dict[str, list[tuple[datetime, Evaluation]]]
"""Each model's evaluations, oldest first."""


def learning_charts(learning: Learning) -> Iterator[Chart]:
    points = learning.points
    rows = [point.rows for point in points]
    x = Axis(f"Training rows, added {'in order' if learning.ordered else 'at random'}", "count")
    panels = [Panel(Axis("RMSE", includes=(0,)), _series(rows, [point.rmse for point in points]))]
    spreads = [point.std_z for point in points if point.std_z is not None]
    if len(spreads) == len(points):
        panels.append(Panel(Axis("Std(z)", includes=(0, 1.2)), _series(rows, spreads), 1))
    crossed = [point.crossed_share for point in points if point.crossed_share is not None]
    caption = learning.message
    if crossed and not any(crossed):
        caption += " No quantiles crossed at any size."
    yield Chart("learning", "As data accumulates", caption, x, panels)
    if any(crossed):
        yield Chart(
            "crossings-by-size",
            "Crossings by training size",
            f"Of the held-out rows, {words.percent(crossed[0])} crossed with "
            f"{rows[0]:,} training rows, and {words.percent(crossed[-1])} with {rows[-1]:,}.",
            x,
            [Panel(Axis("Rows out of order", "percent", includes=(0,)), _series(rows, crossed))],
        )


def history_charts(history: History) -> Iterator[Chart]:
    history = dict(list(history.items())[: len(SERIES)])
    moments = sorted(moment for moment, _ in max(history.values(), key=len))
    if len(moments) < 2:
        return
    span = f"over {len(moments):,} runs since {words.day(moments[0])}"
    latest = [runs[-1][1] for runs in history.values()]
    level = min(
        (interval.level for evaluation in latest for interval in evaluation.coverage),
        key=lambda level: abs(level - 0.9),
        default=0.9,
    )
    error = _panel(history, Axis("RMSE", includes=(0,)), ["rmse"], None)
    error = error or _panel(history, Axis("WIS", includes=(0,)), ["wis"], None)
    held = Axis(f"Held by {words.level(level)}", "percent", includes=(level,))
    calibration = [
        _panel(history, Axis("Std(z)", includes=(1,)), ["std_z", "equivalent_std_z"], 1),
        _panel(history, held, [f"coverage_{round(100 * level, 1):g}"], level),
    ]
    x = Axis("Time of run (UTC)", "date")
    if error:
        yield Chart("history-error", "Error from run to run", f"Held-out error {span}.", x, [error])
    if panels := [panel for panel in calibration if panel]:
        caption = "Honest error bars keep both measures near their dashed lines."
        yield Chart("history-calibration", "Calibration from run to run", caption, x, panels)


def _panel(history: History, axis: Axis, keys: list[str], ideal: float | None) -> Panel | None:
    layers = []
    for colour, (model, runs) in zip(SERIES, history.items(), strict=False):
        found = [(at.timestamp(), e.metrics[k]) for at, e in runs for k in keys if k in e.metrics]
        if found:
            x, y = zip(*found, strict=True)
            layers += _series(list(x), list(y), colour, model)
    return Panel(axis, layers, ideal) if layers else None


def _series(
    x: list[int] | list[float], y: list[float], colour: str = BLUE, label: str = ""
) -> list[Layer]:
    line = Layer("line", x, y, colour=colour, label=label)
    return [line, Layer("points", x, y, colour=colour)] if len(x) <= 40 else [line]
