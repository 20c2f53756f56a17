"""Figures of change: as data accumulates, and from run to run."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import reduce
from operator import or_

import numpy as np

from reportgen import words
from reportgen.arrays import Floats
from reportgen.report.figures.chart import BLUE, LIGHT_GREY, SERIES, Axis, Chart, Layer, Panel
from reportgen.report.figures.view import View, off_scale
from reportgen.results.evaluation import Evaluation
from reportgen.results.fits import Learning

Runs = list[tuple[datetime, Evaluation]]
History = dict[str, Runs]
"""Each model's evaluations, oldest first."""
Tracks = dict[str, Floats]
"""For each model, the times and the values of one measure."""

# A measure that never moved by this share of itself would be a flat line.
VISIBLE_CHANGE = 0.02


def learning(view: View) -> Chart | None:
    if (curve := view.model.evaluation.learning) is None:
        return None
    rows, caption = [point.rows for point in curve.points], curve.message
    measures: list[tuple[Axis, Sequence[float | None], float | None]] = [
        (Axis("RMSE", includes=(0,)), [point.rmse for point in curve.points], None),
        (Axis("Std(z)", includes=(0, 1.2)), [point.std_z for point in curve.points], 1),
    ]
    panels = []
    for axis, found, ideal in measures:
        if None not in found:
            values = np.array(found, float)
            within = _without_wild(values)
            panels.append(Panel(replace(axis, within=within), _series(rows, values), ideal))
            caption += off_scale(values, within)
    return Chart("As data accumulates", caption, _training_rows(curve), panels)


def crossings_by_size(view: View) -> Chart | None:
    curve = view.model.evaluation.learning
    if curve is None or not any(point.crossed_share for point in curve.points):
        return None
    rows, crossed = zip(*((p.rows, p.crossed_share or 0) for p in curve.points), strict=True)
    return Chart(
        "Crossings by training size",
        f"Of the held-out rows, {words.percent(crossed[0])} crossed with "
        f"{rows[0]:,} training rows, and {words.percent(crossed[-1])} with {rows[-1]:,}.",
        _training_rows(curve),
        [
            Panel(
                Axis("Rows out of order", "percent", includes=(0,)),
                _series(rows, np.array(crossed)),
            )
        ],
    )


def history_charts(history: History) -> Iterator[Chart]:
    """Only of measures that moved."""
    # A set would merge runs that were stamped with the same second.
    stamps = (Counter(moment for moment, _ in runs) for runs in history.values())
    moments = sorted(reduce(or_, stamps, Counter[datetime]()).elements())
    if len(moments) < 2:
        return
    # Runs within a day are somebody's attempts, and only their order means anything.
    is_dated = moments[-1] - moments[0] >= timedelta(days=1)
    x = Axis("Time of run (UTC)", "date") if is_dated else Axis("Run", "count")
    places = {
        name: [at.timestamp() for at, _ in runs] if is_dated else _run_numbers(runs, moments)
        for name, runs in history.items()
    }
    levels = [interval.level for runs in history.values() for interval in runs[-1][1].coverage]
    level = min(levels, key=lambda level: abs(level - 0.9), default=0.9)
    error = _tracks(history, places, lambda e: e.metrics.get("wis"))
    spread = _tracks(
        history, places, lambda e: e.metrics.get("std_z", e.metrics.get("equivalent_std_z"))
    )
    held = _tracks(
        history, places, lambda e: next((c.held for c in e.coverage if c.level == level), None)
    )

    moved = {
        name: max(_movement(tracks.get(name)) for tracks in (error, spread, held))
        for name in history
    }
    most = len(SERIES) - (len(history) > len(SERIES))
    named = [name for name in history if name in sorted(moved, key=moved.__getitem__)[-most:]]
    others = " The models that moved most are named." if len(named) < len(history) else ""
    if _has_moved(error):
        caption = f"Over {len(moments):,} runs since {words.day(moments[0])}. Lower is better."
        panels = [_panel(error, named, Axis("Score (WIS)", includes=(0,)), None)]
        yield Chart(
            "Error from run to run",
            caption + others + _wild_in_words(error),
            x,
            panels,
            name="history-error",
        )
    if _has_moved(spread) or _has_moved(held):
        held_axis = Axis(f"Held by {words.level(level)}", "percent", includes=(level,))
        measures = ((spread, Axis("Std(z)", includes=(1,)), 1), (held, held_axis, level))
        panels = [_panel(tracks, named, axis, ideal) for tracks, axis, ideal in measures if tracks]
        caption = f"Honest error bars stay near the dashed line.{others}{_wild_in_words(spread)}"
        yield Chart("Calibration from run to run", caption, x, panels, name="history-calibration")


def _run_numbers(runs: Runs, moments: list[datetime]) -> list[float]:
    numbers = [0.0]
    for moment, _ in runs:
        numbers.append(max(numbers[-1], bisect_left(moments, moment)) + 1)
    return numbers[1:]


def _tracks(
    history: History, places: dict[str, list[float]], measure: Callable[[Evaluation], float | None]
) -> Tracks:
    found = {
        name: [
            (place, value)
            for place, (_, evaluation) in zip(places[name], runs, strict=True)
            if (value := measure(evaluation)) is not None
        ]
        for name, runs in history.items()
    }
    return {name: np.array(points).T for name, points in found.items() if points}


def _movement(track: Floats | None) -> float:
    return 0.0 if track is None else float(np.ptp(track[1]) / (abs(track[1]).max() or 1))


def _has_moved(tracks: Tracks) -> bool:
    return any(_movement(track) > VISIBLE_CHANGE for track in tracks.values())


def _panel(tracks: Tracks, named: list[str], axis: Axis, ideal: float | None) -> Panel:
    layers = [
        Layer("line", track[0], track[1], colour=LIGHT_GREY, label="Others", weight=0.6)
        for name, track in tracks.items()
        if name not in named
    ]
    for name, colour in zip(named, SERIES, strict=False):
        if name in tracks:
            layers += _series(tracks[name][0], tracks[name][1], colour, name)
    return Panel(
        replace(axis, within=_without_wild(*(y for _, y in tracks.values()))), layers, ideal
    )


def _wild_in_words(tracks: Tracks) -> str:
    lines = [values for _, values in tracks.values()]
    return off_scale(np.concatenate(lines), _without_wild(*lines)) if lines else ""


def _training_rows(curve: Learning) -> Axis:
    return Axis(f"Training rows, added {'in order' if curve.ordered else 'at random'}", "count")


def _without_wild(*lines: Floats) -> tuple[float, float]:
    """The range of an axis on which the usual values of each line keep their shape."""
    usual = max(line[line <= 4 * np.median(line)].max() for line in lines)
    has_wild = usual > 0 and any(line.max() > usual for line in lines)
    return 0.0, 1.25 * float(usual) if has_wild else np.inf


def _series(
    x: Sequence[float] | Floats, y: Floats, colour: str = BLUE, label: str = ""
) -> list[Layer]:
    line = Layer("line", x, y, colour=colour, label=label)
    return [line, Layer("points", x, y, colour=colour)]
