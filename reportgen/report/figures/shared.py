"""Figures and parts of figures that several forms of forecast use."""

import numpy as np

from reportgen import words
from reportgen.analysis.evidence import WIDTH, Evidence
from reportgen.config.model_base import BY_PREDICTION
from reportgen.report.figures import plotted
from reportgen.report.figures.chart import LIGHT_BLUE, PALE, Axis, Chart, Layer, Panel
from reportgen.report.judged import JudgedModel
from reportgen.results.evaluation import Evaluation
from reportgen.rows.observations import Feature

MOST_POINTS = 1500
MOST_ERROR_BARS = 250
CHANGING = {"local-spread": "size", "local-bias": "offset"}


def band(points: plotted.Banded) -> Layer:
    return Layer("band", points.band_x, points.low, points.high, PALE)


def along_axis(feature: Feature, target: str) -> Axis:
    labels = {BY_PREDICTION: f"Predicted {target}", WIDTH: "Stated sigma"}
    return Axis(labels[feature.name]) if feature.name in labels else Axis.of(feature)


def local_reading(evaluation: Evaluation, summary: plotted.ByRegion) -> str:
    """What the local checks say about this feature, and what the figure leaves out."""
    local = [finding for finding in evaluation.findings if finding.along]
    here = [finding for finding in local if finding.along == summary.regions.feature.name]
    reading = ""
    if fired := [CHANGING[finding.check] for finding in here if finding.fired]:
        reading = f" Errors change in {words.listed(fired)} by more than chance allows."
    elif suspected := [CHANGING[finding.check] for finding in here if finding.pattern]:
        reading = f" Errors may change in {words.listed(suspected)}, but that is not proven."
    elif local and not any(finding.fired for finding in local):
        reading = " No difference is clear enough for a warning."
    if (filled := np.count_nonzero(summary.regions.sizes)) > len(summary.shown):
        reading += f" The {len(summary.shown)} oddest of {filled:,} are shown."
    return reading


def coverage_chart(points: plotted.Banded, colour: str) -> Chart:
    worst = int(abs(points.y - points.x).argmax())
    gap = f"the {words.level(points.x[worst])} intervals hold {words.percent(points.y[worst])}"
    caption = "The curve stays inside the grey band of a perfect model."
    if points.leaves_band:
        caption = f"The curve leaves the band. At its furthest, {gap}."
    layers = [
        band(points),
        Layer("line", points.x, points.y, colour=colour),
        Layer("points", points.x, points.y, colour=colour, weight=0.8),
    ]
    return Chart(
        "coverage",
        "Coverage",
        caption,
        Axis("Share that the interval should hold", "percent", includes=(0, 1)),
        [Panel(Axis("Share that it held", "percent", includes=(0, 1)), layers, "diagonal")],
    )


def parity(outcome: JudgedModel, evidence: Evidence) -> Chart:
    observed, pair = evidence.observed, evidence.forecast.main_interval
    assert pair is not None
    shown = plotted.thinned(MOST_ERROR_BARS, observed, evidence.forecast.centre)
    forecast, observed = evidence.forecast.take(shown), observed[shown]
    lower, upper = forecast.quantile(pair.lower), forecast.quantile(pair.upper)
    label = f"{words.level(pair.coverage)} interval"
    layers = [
        Layer("bars", observed, lower, upper, LIGHT_BLUE, label, 0.5),
        Layer("points", observed, forecast.centre, label="Prediction", weight=0.9),
    ]
    caption = "A bar that misses the line missed its measurement."
    if (explained := outcome.evaluation.metrics.get("r2", 0)) > 0:
        caption = f"Predictions explain {words.percent(explained)} of the variation. {caption}"
    if len(shown) < evidence.rows:
        caption += f" {len(shown)} rows are shown, the extremes among them."
    return Chart(
        "parity",
        "Predicted against measured",
        caption,
        Axis(f"Measured {outcome.target}"),
        [
            Panel(
                Axis(f"Predicted {outcome.target}", includes=observed.tolist()), layers, "diagonal"
            )
        ],
    )
