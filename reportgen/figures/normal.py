"""Figures for a normal forecast."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen import words
from reportgen.analysis import profiles
from reportgen.analysis.evidence import Evidence
from reportgen.arrays import generator
from reportgen.config.schema import BY_PREDICTION
from reportgen.data.dataset import Feature
from reportgen.figures.chart import BLUE, GREEN, GREY, ORANGE, Axis, Chart, Layer, Panel
from reportgen.figures.shared import (
    MOST_POINTS,
    along_axis,
    band,
    coverage_chart,
    local_reading,
    parity,
)
from reportgen.results import Evaluation
from reportgen.study.outcomes import ModelOutcome

FEWEST_FOR_A_BAR = 6
Z_AXIS = "Error in sigmas, z"
QQ_READINGS = {
    "over-confident": "Points steeper than the line mean errors larger than stated.",
    "under-confident": "Points flatter than the line mean errors smaller than stated.",
    "under-predicting": "Points above the line mean predictions that are too low.",
    "over-predicting": "Points below the line mean predictions that are too high.",
    "non-normal": "A bend means errors that are not bell-shaped.",
}


def normal_charts(outcome: ModelOutcome, evidence: Evidence) -> Iterator[Chart]:
    evaluation, z = outcome.evaluation, evidence.gauge.errors
    rows = profiles.effective_rows(evidence)
    reach = float(z.min()), float(z.max())
    raw_qq = _quantile_quantile(z, rows, evaluation, "raw", reach)
    raw_coverage = coverage_chart(profiles.normal_coverage(z, rows), BLUE)
    if outcome.calibrated is None:
        yield from (replace(raw_qq, view=None), raw_coverage)
    else:
        scaled = outcome.calibrated.gauge.errors
        yield raw_qq
        yield _quantile_quantile(scaled, rows, evaluation, "calibrated", reach)
        yield replace(raw_coverage, view="raw")
        coverage = coverage_chart(profiles.normal_coverage(scaled, rows), GREEN)
        yield replace(
            coverage, name="coverage-calibrated", title="Coverage, calibrated", view="calibrated"
        )
    yield parity(outcome, evidence)

    judged = evidence.judged
    along = {BY_PREDICTION: Feature(BY_PREDICTION, judged.forecast.centre)}
    order, telling = judged.observations.order, profiles.most_telling(evidence, evaluation.findings)
    if telling is None or telling.name == BY_PREDICTION:
        telling = profiles.most_uneven_input(evidence)
    along |= {feature.name: feature for feature in (telling, order) if feature}
    for place, feature in enumerate(f for f in along.values() if np.ptp(f.values) > 0):
        yield _z_along(outcome, z, feature, f"errors-{place + 1}")


def _quantile_quantile(
    z: np.ndarray,
    rows: int,
    evaluation: Evaluation,
    view: Literal["raw", "calibrated"],
    reach: tuple[float, float],
) -> Chart:
    points, numbers = profiles.quantile_quantile(z, rows), evaluation.metrics
    # Both views share a scale, unless that would flatten the calibrated one to a line.
    axis = Axis(Z_AXIS, includes=reach if np.ptp(reach) < 4 * np.ptp(z) else ())
    stays = "leave" if points.leaves_band else "stay inside"
    if view == "raw":
        mean, std = words.fixed(numbers["mean_z"]), words.fixed(numbers["std_z"])
        heading = f"Mean(z) {mean} · Std(z) {std} · {evaluation.verdict}"
        reading = QQ_READINGS.get(evaluation.verdict or "", "")
        caption = f"Sorted errors {stays} the grey band of a perfect model. {reading}".strip()
    else:
        heading = f"Std(z) {words.fixed(numbers['std_z_calibrated'])}"
        caption = (
            f"With sigma multiplied by about {words.number(numbers['scale_factor'])}, a factor "
            f"learnt on other rows, they {stays} the band."
        )
    layers = [
        band(points),
        Layer("points", points.x, points.y, colour=BLUE if view == "raw" else GREEN),
    ]
    return Chart(
        "qq" if view == "raw" else "qq-calibrated",
        "Q-Q plot" if view == "raw" else "Q-Q plot, calibrated",
        caption,
        Axis("z expected of a perfect model"),
        [Panel(axis, layers, "diagonal")],
        heading,
        view=view,
    )


def _z_along(outcome: ModelOutcome, z: np.ndarray, along: Feature, name: str) -> Chart:
    summary = profiles.z_by_region(z, along)
    shown = profiles.thinned(MOST_POINTS, z, along.values)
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
        caption = "Each bar should reach from −1 to 1."
    return Chart(
        name,
        f"Errors by {along.name}",
        f"{caption} {local_reading(outcome.evaluation, along)}".strip(),
        axis,
        [Panel(Axis(Z_AXIS, includes=(-2, 2)), layers, 0)],
        sideways=bool(along.categories),
    )
