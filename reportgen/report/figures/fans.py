"""Figures of quantiles along a feature."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen import words
from reportgen.analysis.curves import confidence_band
from reportgen.analysis.evidence import Evidence
from reportgen.config.model_base import BY_PREDICTION
from reportgen.forecasts import QuantileForecast
from reportgen.forecasts.levels import LevelPair, central_pairs, main_pair
from reportgen.models.full_fit import QuantileCurves
from reportgen.report.figures import plotted
from reportgen.report.figures.chart import (
    GREY,
    INK,
    LIGHT_BLUE,
    ORANGE,
    PALE_BLUE,
    Axis,
    Chart,
    Layer,
    Panel,
)
from reportgen.report.figures.shared import MOST_POINTS, along_axis
from reportgen.report.judged import JudgedModel
from reportgen.results.fits import Coefficient, Curves
from reportgen.rows.observations import Feature

MOST_TERMS = 4
CONFIDENCE = "95% confidence in the fit"


def fan_charts(outcome: JudgedModel, evidence: Evidence) -> Iterator[Chart]:
    fan, forecast = _fitted_curves(outcome), evidence.forecast
    assert isinstance(forecast, QuantileForecast)
    if fan:
        along = next(f for f in evidence.observations.features if f.name == fan.grid.name)
        caption = "Shaded bands should hold new measurements."
        if fan.others_held:
            caption += (
                f" They follow {along.name}, the most influential feature, with the others held "
                "at typical values, so the points scatter more widely."
            )
    else:
        along = _natural_axis(evidence)
        if np.ptp(along.values) == 0:
            return
        x, means = plotted.quantiles_along(along, forecast)
        fan = QuantileCurves(replace(along, values=x), means, others_held=False)
        caption = "Shaded bands should hold the measurements."
        if len(x) != len(forecast):
            caption += " They are averaged over neighbouring rows."
    pair = main_pair(forecast.levels)
    yield _fan(outcome, evidence, fan, along, caption)
    if pair:
        yield _width(outcome, evidence, fan, pair)


def fit_charts(outcome: JudgedModel) -> Iterator[Chart]:
    """How well the fit itself is known: hatched and orange, unlike any band for measurements."""
    fan, curves = _fitted_curves(outcome), outcome.evaluation.curves
    if fan and curves and fan.replicates is not None:
        yield _curves(outcome, fan, curves, confidence_band(fan.replicates))
        yield from _coefficients(curves.coefficients)


def _natural_axis(evidence: Evidence) -> Feature:
    """Time for a single series, the one feature if there is one, or else the prediction."""
    order, features = evidence.observations.order, evidence.observations.features
    if order and len(np.unique(order.values)) == len(order.values):
        return order
    if len(features) == 1 and features[0].categories is None:
        return features[0]
    return Feature(BY_PREDICTION, evidence.forecast.centre)


def _fan(
    outcome: JudgedModel, evidence: Evidence, fan: QuantileCurves, along: Feature, caption: str
) -> Chart:
    x, forecast = fan.grid.values, fan.forecast
    outer, layers = main_pair(forecast.levels), []
    inner = min(central_pairs(forecast.levels), key=lambda p: abs(p.coverage - 0.5), default=None)
    for pair, colour in ((outer, PALE_BLUE), (inner if inner != outer else None, LIGHT_BLUE)):
        if pair:
            lower, upper = forecast.quantile(pair.lower), forecast.quantile(pair.upper)
            layers.append(Layer("band", x, lower, upper, colour, words.level(pair.coverage)))
    shown = plotted.thinned(MOST_POINTS, evidence.observed, along.values)
    measured = along.values[shown], evidence.observed[shown]
    layers.append(Layer("points", *measured, colour=INK, label="Measured", weight=0.7))
    if 0.5 in forecast.levels or outer is None:
        layers.append(Layer("line", x, forecast.centre, label="Median" if outer else "Quantile"))
    axis = along_axis(along, outcome.target)
    return Chart("fan", "Prediction bands", caption, axis, [Panel(Axis(outcome.target), layers)])


def _width(outcome: JudgedModel, evidence: Evidence, fan: QuantileCurves, pair: LevelPair) -> Chart:
    x, level = fan.grid.values, words.level(pair.coverage)
    width = fan.forecast.quantile(pair.upper) - fan.forecast.quantile(pair.lower)
    reference = plotted.least_squares_width(evidence, pair)
    layers = [
        Layer("line", x, width, label="This model", weight=1.3),
        Layer("dashes", x[[0, -1]], [reference] * 2, colour=GREY, label="Least squares"),
    ]
    ends = dict.fromkeys(words.number(end) for end in (width.min(), width.max()))
    return Chart(
        "width",
        "Band width",
        f"The {level} band is {' to '.join(ends)} wide. Least squares, which assumes the same "
        f"scatter everywhere, gives {words.number(reference)}.",
        along_axis(fan.grid, outcome.target),
        [Panel(Axis(f"Width of the {level} band", includes=(0,)), layers)],
    )


def _curves(
    outcome: JudgedModel, fan: QuantileCurves, curves: Curves, confidence: np.ndarray
) -> Chart:
    x, levels, layers = fan.grid.values, fan.forecast.levels, []
    shown = sorted({0, len(levels) // 2, len(levels) - 1})
    for at in shown:
        layers.append(Layer("hatch", x, confidence[0, at], confidence[1, at], ORANGE, CONFIDENCE))
        layers.append(Layer("line", x, fan.forecast.values[:, at], colour=INK, weight=0.8))
    for line in curves.line_crossings[:1]:
        if line.inside:
            layers.append(Layer("points", [line.x], [line.y], label="Crossing", weight=1.6))
    named = words.listed([words.level(levels[at]) for at in shown])
    return Chart(
        "curves",
        "How well the curves are known",
        f"Hatching shows where the {named} curves themselves may lie, from refits to resampled "
        "rows. It says nothing of where measurements will fall.",
        Axis.of(fan.grid),
        [Panel(Axis(outcome.target), layers)],
    )


def _coefficients(coefficients: list[Coefficient]) -> Iterator[Chart]:
    terms: dict[str, list[Coefficient]] = {}
    for coefficient in coefficients:
        terms.setdefault(coefficient.term, []).append(coefficient)

    def clearness(term: str) -> float:
        return sum(abs(c.value) / (np.ptp(c.interval or 0) or np.inf) for c in terms[term])

    slopes = sorted(list(terms)[1:], key=clearness, reverse=True)[:MOST_TERMS]
    shown = slopes + list(terms)[: len(slopes) % 2]
    for start in range(0, len(shown), 2):
        panels, changes = [], []
        for term in shown[start : start + 2]:
            levels, values = [c.level for c in terms[term]], [c.value for c in terms[term]]
            # What is left of an exact 0 is rounding.
            values = [0 if abs(v) < 1e-9 * max(map(abs, values)) else v for v in values]
            low, high = np.array([c.interval for c in terms[term]]).T
            layers = [
                Layer(
                    "hatch" if len(levels) > 1 else "bars", levels, low, high, ORANGE, CONFIDENCE
                ),
                Layer("line", levels, values, colour=INK, weight=0.8),
                Layer("points", levels, values, colour=INK, weight=0.8),
            ]
            panels.append(Panel(Axis(term if term == "Intercept" else f"Slope: {term}"), layers, 0))
            name = "the intercept" if term == "Intercept" else f"the slope of {term}"
            changes.append(
                f"{name} goes from {words.number(values[0])} to {words.number(values[-1])}"
            )
        caption = f"From the lowest level to the highest, {words.listed(changes)}."
        if start == 0 and len(terms) - 1 > MOST_TERMS:
            caption += f" The {MOST_TERMS} clearest of {len(terms) - 1} slopes are shown."
        yield Chart(
            f"coefficients-{start // 2 + 1}",
            "Coefficients by level",
            caption,
            Axis("Quantile level", "percent", includes=(0, 1)),
            panels,
        )


def _fitted_curves(outcome: JudgedModel) -> QuantileCurves | None:
    full_fit = outcome.predicted.full_fit if outcome.predicted else None
    return full_fit.fan if full_fit else None
