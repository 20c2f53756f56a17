"""Figures of the errors in the target's own units."""

import numpy as np

from reportgen import words
from reportgen.report.figures.chart import (
    GREY,
    LIGHT_BLUE,
    LIGHT_GREEN,
    LIGHT_ORANGE,
    ORANGE,
    PALE,
    Axis,
    Chart,
    Layer,
    Panel,
)
from reportgen.report.figures.view import View

# More error bars than this of one colour would hide the points.
MOST_ERROR_BARS = 120
CONCLUSIONS = {
    "helps": "Sigma tells the large errors from the small.",
    "unclear": "These rows cannot tell whether sigma does better than one constant.",
    "constant-as-good": "One constant sigma does as well.",
    "constant-better": "One constant sigma does better.",
}


def parity(view: View) -> Chart:
    rows, target, pair = view.sample, view.model.target, view.evidence.forecast.main_interval
    forecast, observed = view.evidence.forecast.take(rows), view.evidence.observed[rows]
    centre, layers, caption = forecast.centre, [], ""
    if (explained := view.diagnosis.metrics.get("r2")) is not None:
        caption = f"Predictions explain {words.percent(explained)} of the variation."
        caption = caption if explained > 0 else "Predictions are no closer than the plain average."
    missed = ~view.evidence.held[rows] if pair else np.zeros(len(rows), bool)
    level = words.level(pair.coverage) if pair else ""
    if pair:
        caption += f" Of the {len(rows):,} points, {missed.sum():,} missed their {level} interval."
    parts = (
        (
            ~missed,
            view.colour,
            LIGHT_GREEN if view.raw else LIGHT_BLUE,
            f"Inside the {level} interval",
        ),
        (missed, ORANGE, LIGHT_ORANGE, "Outside"),
    )
    for part, colour, bar_colour, label in parts:
        x, tips = observed[part], view.tips(rows[part])
        if pair and len(x) <= MOST_ERROR_BARS and len(rows) <= 4 * MOST_ERROR_BARS:
            lower, upper = (forecast.quantile(end)[part] for end in pair)
            layers.append(Layer("bars", x, lower, upper, bar_colour, weight=0.5))
        layers.append(
            Layer("points", x, centre[part], (), colour, label if pair else "", tips=tips)
        )
    # One range for both axes, so that the ideal is the true diagonal. Long bars may run off it.
    low, high = min(observed.min(), centre.min()), max(observed.max(), centre.max())
    reach = low - 0.05 * (high - low), high + 0.05 * (high - low)
    return Chart(
        "Predicted against measured",
        caption.strip() + view.sample_in_words,
        Axis(f"Measured {target}", includes=reach),
        [Panel(Axis(f"Predicted {target}", includes=reach, within=reach), layers, "diagonal")],
        shape="square",
    )


def sigma_bins(view: View) -> Chart | None:
    if (ranking := view.model.evaluation.sigma_ranking) is None:
        return None
    sigma = np.array([part.sigma for part in ranking.bins])
    error, low, high = np.array(
        [(part.error.value, *part.error.perfect) for part in ranking.bins]
    ).T
    layers = [
        Layer("band", sigma, low, high, PALE, "A perfect model"),
        Layer("line", sigma, error),
        Layer("points", sigma, error, label="This model"),
    ]
    above, below = int(np.sum(error > high)), int(np.sum(error < low))
    where = words.listed([f"{n} {side}" for n, side in ((above, "above"), (below, "below")) if n])
    # Each bin has a range of its own, so a perfect model leaves one of ten fairly often.
    chance = "Chance may do that. " if above + below == 1 else ""
    return Chart(
        "Error against sigma",
        f"Rows in {len(sigma)} bins by sigma, with {where or 'none outside'} the grey range. "
        + chance
        + CONCLUSIONS[ranking.conclusion],
        Axis("Stated sigma (root mean square)"),
        [Panel(Axis("Error (root mean square)", includes=(0,)), layers, "diagonal")],
        shape="square",
    )


def confidence_curve(view: View) -> Chart | None:
    if (ranking := view.model.evaluation.sigma_ranking) is None:
        return None
    columns = [(1 - p.kept, p.error.value, *p.error.perfect, p.oracle) for p in ranking.curve]
    aside, error, low, high, oracle = np.array(columns).T
    layers = [
        Layer("band", aside, low, high, PALE, "A perfect model"),
        Layer("line", aside, error, label="This model", weight=1.3),
        Layer("dashes", aside, oracle, colour=GREY, label="With hindsight", weight=0.7),
    ]
    half = int(np.argmin(abs(aside - 0.5)))
    return Chart(
        "Confidence curve",
        f"Setting aside the {words.percent(aside[half])} of rows with the largest sigma takes the "
        f"mean error from {words.number(error[0])} to {words.number(error[half])}. A perfect model "
        f"would reach {words.number(low[half])} to {words.number(high[half])}.",
        Axis("Rows set aside, largest sigma first", "percent"),
        [Panel(Axis("Mean absolute error of the rest", includes=(0,)), layers)],
    )
