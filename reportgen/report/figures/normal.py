"""Figures for a normal forecast."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen import words
from reportgen.advice.calibrated import Calibration
from reportgen.analysis.evidence import Evidence, place_in_words
from reportgen.arrays import generator
from reportgen.config.model_base import BY_PREDICTION
from reportgen.report.figures import plotted
from reportgen.report.figures.chart import BLUE, GREEN, GREY, ORANGE, Axis, Chart, Layer, Panel
from reportgen.report.figures.shared import (
    MOST_POINTS,
    along_axis,
    band,
    coverage_chart,
    local_reading,
    parity,
)
from reportgen.report.judged import JudgedModel
from reportgen.results.evaluation import Evaluation
from reportgen.rows.observations import Feature

FEWEST_FOR_A_BAR = 6
SLIGHT_SCALING = 0.1
Z_AXIS = "Error in sigmas, z"
QQ_READINGS = {
    "over-confident": "Points steeper than the line mean errors larger than stated.",
    "under-confident": "Points flatter than the line mean errors smaller than stated.",
    "under-predicting": "Points above the line mean predictions that are too low.",
    "over-predicting": "Points below the line mean predictions that are too high.",
    "non-normal": "A bend means errors that are not bell-shaped.",
}


def normal_charts(outcome: JudgedModel, evidence: Evidence) -> Iterator[Chart]:
    evaluation, z = outcome.evaluation, evidence.gauge.errors
    rows = plotted.effective_rows(evidence)
    reach = float(z.min()), float(z.max())
    raw_qq = _quantile_quantile(z, rows, evaluation, None, reach)
    raw_coverage = coverage_chart(plotted.normal_coverage(z, rows), BLUE)
    calibration = outcome.advice.calibration if outcome.advice else None
    if calibration is None or calibration.held_out is None:
        yield from (raw_qq, raw_coverage)
    else:
        scaled = calibration.held_out.gauge.errors
        qq = _quantile_quantile(scaled, rows, evaluation, calibration, reach)
        coverage = coverage_chart(plotted.normal_coverage(scaled, rows), GREEN)
        matters = bool(calibration.recommended) or abs(calibration.factor - 1) > SLIGHT_SCALING
        for raw, calibrated in ((raw_qq, qq), (raw_coverage, coverage)):
            yield replace(raw, view="raw")
            name, title = f"{raw.name}-calibrated", f"{raw.title}, calibrated"
            yield replace(calibrated, name=name, title=title, view="calibrated", on_paper=matters)
    yield parity(outcome, evidence)

    judged = evidence.judged
    along = {BY_PREDICTION: Feature(BY_PREDICTION, judged.forecast.centre)}
    order, telling = judged.observations.order, plotted.most_telling(evidence, evaluation.findings)
    if telling is None or telling.name == BY_PREDICTION:
        telling = plotted.most_uneven_input(evidence)
    along |= {feature.name: feature for feature in (telling, order) if feature}
    for place, feature in enumerate(f for f in along.values() if np.ptp(f.values) > 0):
        yield _z_along(outcome, z, feature, f"errors-{place + 1}")


def _quantile_quantile(
    z: np.ndarray,
    rows: int,
    evaluation: Evaluation,
    calibration: Calibration | None,
    reach: tuple[float, float],
) -> Chart:
    points, numbers = plotted.quantile_quantile(z, rows), evaluation.metrics
    # Both views share a scale, unless that would flatten the calibrated one to a line.
    axis = Axis(Z_AXIS, includes=reach if np.ptp(reach) < 4 * np.ptp(z) else ())
    stays = "leave" if points.leaves_band else "stay inside"
    if calibration is None:
        mean, std = words.fixed(numbers["mean_z"]), words.fixed(numbers["std_z"])
        heading = f"Mean(z) {mean} · Std(z) {std} · {evaluation.verdict}"
        reading = QQ_READINGS.get(evaluation.verdict or "", "")
        caption = f"Sorted errors {stays} the grey band of a perfect model. {reading}".strip()
    else:
        heading = f"Std(z) {words.fixed(numbers['std_z_calibrated'])}"
        caption = f"With {calibration.in_words()}, as learnt on other rows, they {stays} the band."
    layers = [
        band(points),
        Layer("points", points.x, points.y, colour=GREEN if calibration else BLUE),
    ]
    return Chart(
        "qq",
        "Q-Q plot",
        caption,
        Axis("z expected of a perfect model"),
        [Panel(axis, layers, "diagonal")],
        heading,
    )


def _z_along(outcome: JudgedModel, z: np.ndarray, along: Feature, name: str) -> Chart:
    summary = plotted.z_by_region(z, along)
    shown = plotted.thinned(MOST_POINTS, z, along.values)
    x, places, axis = along.values[shown], summary.x, along_axis(along, outcome.target)
    if along.categories:
        shown = shown[np.isin(x, summary.x)]
        jitter = generator().uniform(-0.3, 0.3, len(shown))
        x = np.searchsorted(summary.x, along.values[shown]) + jitter
        places, axis = np.arange(len(summary.x), dtype=float), replace(axis, names=summary.labels)
    layers = [Layer("points", x, z[shown], colour=GREY)]
    caption = "Most points should lie between −2 and 2, with no trend."
    if (full := summary.regions.sizes[summary.shown] >= FEWEST_FOR_A_BAR).any():
        low, high = summary.low[full], summary.high[full]
        layers += [
            Layer("bars", places[full], low, high, ORANGE, "Mean(z) ± Std(z)", 1.4),
            Layer("points", places[full], summary.value[full], colour=ORANGE, weight=1.4),
        ]
        widest = int(summary.shown[full][np.argmax(high - low)])
        place = place_in_words(summary.regions, widest, widest)
        caption = (
            "Each bar should span the dotted lines. Std(z) is largest, at "
            f"{words.fixed(np.max(high - low) / 2)}, {words.shortened(place)}."
        )
    return Chart(
        name,
        f"Errors by {along.name}",
        caption + local_reading(outcome.evaluation, summary),
        axis,
        [Panel(Axis(Z_AXIS, includes=(-2, 2)), layers, 0, guides=(-1, 1))],
    )
