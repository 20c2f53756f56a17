"""Figures of quantiles along a feature, and of their order."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from reportgen import words
from reportgen.analysis.evidence import Evidence
from reportgen.config.model_base import BY_PREDICTION
from reportgen.forecasts import QuantileForecast, scores
from reportgen.forecasts.levels import LevelPair, central_pairs
from reportgen.models.full_fit import QuantileCurves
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
from reportgen.report.figures.places import axis_along, features_of
from reportgen.report.figures.view import View
from reportgen.rows.encoding import Encoder
from reportgen.rows.observations import Feature
from reportgen.rows.regions import Regions

MOST_LEVEL_PAIRS = 12
# Enough rows to place a summary line to within its own thickness.
ROWS_FOR_A_LINE = 100_000


def fan(view: View) -> Chart | None:
    if (curves := fitted_curves(view) or _given_curves(view)) is None:
        return None
    x, forecast, along = curves.grid.values, curves.forecast, features_of(view)[curves.grid.name]
    outer, layers = forecast.main_interval, []
    inner = min(central_pairs(forecast.levels), key=lambda p: abs(p.coverage - 0.5), default=None)
    for pair, colour in ((outer, PALE_BLUE), (inner if inner != outer else None, LIGHT_BLUE)):
        if pair:
            lower, upper = map(forecast.quantile, pair)
            layers.append(Layer("band", x, lower, upper, colour, words.level(pair.coverage)))
    rows = view.sample
    measured = along.values[rows], view.evidence.observed[rows]
    layers.append(Layer("points", *measured, (), INK, "Measured", 0.7, tips=view.tips(rows)))
    if forecast.states_centre or outer is None:
        layers.append(Layer("line", x, forecast.centre, label="Median" if outer else "Quantile"))
    caption = "Each band should hold its share of the measurements."
    if outer is None:
        caption = (
            f"{words.level(forecast.levels[0])} of the measurements should lie below the line."
        )
    if curves.others_held:
        caption += (
            f" The forecasts follow {along.name}, the most influential feature, with the others "
            "held at typical values, so the points scatter more widely."
        )
    elif curves is not fitted_curves(view) and len(x) != view.count:
        caption += " The forecasts are averaged over neighbouring rows."
    axis, target = axis_along(along, view.model.target), Axis(view.model.target)
    return Chart("Prediction bands", caption + view.sample_in_words, axis, [Panel(target, layers)])


def width(view: View) -> Chart | None:
    curves = fitted_curves(view) or _given_curves(view)
    if curves is None or (pair := curves.forecast.main_interval) is None:
        return None
    x, level = curves.grid.values, words.level(pair.coverage)
    widths = curves.forecast.quantile(pair.upper) - curves.forecast.quantile(pair.lower)
    reference = _least_squares_width(view.evidence, pair)
    layers = [
        Layer("line", x, widths, label="This model", weight=1.3),
        Layer("dashes", x[[0, -1]], [reference] * 2, colour=GREY, label="Least squares"),
    ]
    ends = dict.fromkeys(words.number(end) for end in (widths.min(), widths.max()))
    return Chart(
        "Band width",
        f"The {level} band is {' to '.join(ends)} wide. Least squares, which assumes the same "
        f"scatter everywhere, gives {words.number(reference)}.",
        axis_along(curves.grid, view.model.target),
        [Panel(Axis(f"Width of the {level} band", includes=(0,)), layers)],
    )


def crossings(view: View) -> Chart | None:
    forecast = view.evidence.forecast
    if not (crossed := view.evidence.crossings[view.rows]).any():
        return None
    counts, levels = crossed.sum(axis=0), list(map(words.level, scores.levels_of(forecast)))
    pairs = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVEL_PAIRS])
    bars = Layer("bars", np.arange(len(pairs)), 0 * pairs, counts[pairs], ORANGE, weight=5)
    caption = f"Sorting takes {words.count(int(crossed.any(axis=1).sum()), 'crossed row')} to 0."
    if "wis_sorted" in (numbers := view.diagnosis.metrics):
        gain = 1 - numbers["wis_sorted"] / numbers["wis"]
        caption += (
            f" It improves the score by {words.percent(gain) if gain >= 0.001 else 'under 0.1%'}."
        )
    return Chart(
        "Crossings",
        caption,
        Axis("Adjacent levels", names=[f"{levels[at]} and {levels[at + 1]}" for at in pairs]),
        [Panel(Axis("Held-out rows out of order", "count"), [bars])],
    )


def fitted_curves(view: View) -> QuantileCurves | None:
    full_fit = view.model.predicted.full_fit if view.model.predicted else None
    return full_fit.curves if full_fit else None


def _given_curves(view: View) -> QuantileCurves | None:
    """Means of the quantiles over narrow ranges of the only feature, or else of the prediction."""
    observations, forecast = view.evidence.observations, view.evidence.forecast
    features, rows = observations.features, len(observations)
    if observations.series:
        return None  # Series of all sizes make no fan. They are shown over time.
    if len(features) == 1 and features[0].categories is None:
        along, parts = features[0], 120 if rows <= 120 else 40
    else:
        # Rows with nearly the same prediction can differ in everything else, and would make a saw.
        along, parts = Feature(BY_PREDICTION, forecast.centre), int(np.clip(rows // 10, 4, 30))
    if np.ptp(along.values) == 0:
        return None
    regions, levels = Regions.along(along, parts), scores.levels_of(forecast)
    x = regions.means(along.values)
    means = np.array([regions.means(forecast.quantile(level)) for level in levels]).T
    if along.name == BY_PREDICTION:
        # Out to the last rows, at the width of the outermost ranges.
        ends = np.array([along.values.min(), along.values.max()])
        outer = means[[0, -1]] + (ends - x[[0, -1]])[:, None]
        x, means = np.r_[ends[0], x, ends[1]], np.vstack([outer[0], means, outer[1]])
    curves = QuantileForecast(np.array(levels), means)
    return QuantileCurves(replace(along, values=x), curves, others_held=False)


def _least_squares_width(evidence: Evidence, pair: LevelPair) -> float:
    """The interval's width under a straight-line fit with one variance for all rows."""
    some = slice(None, None, len(evidence.observed) // ROWS_FOR_A_LINE + 1)
    rows = evidence.observations.take(some)
    features = rows.features or (Feature(BY_PREDICTION, evidence.forecast.centre[some]),)
    matrix = Encoder.learn(features).matrix(features)
    matrix = (matrix - matrix.mean(axis=0)) / np.maximum(matrix.std(axis=0), 1e-300)
    centred = rows.observed - rows.observed.mean()
    solution, _, rank, _ = np.linalg.lstsq(matrix, centred, rcond=1e-9)
    variance = np.sum((centred - matrix @ solution) ** 2) / max(len(centred) - rank - 1, 1)
    return float(np.sqrt(variance) * (ndtri(pair.upper) - ndtri(pair.lower)))
