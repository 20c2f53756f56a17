"""Figures of where measurements fell among quantiles or ensemble members."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen import words
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.rank_gauge import RankGauge
from reportgen.forecasts import QuantileForecast, SampleForecast
from reportgen.report.figures import plotted
from reportgen.report.figures.chart import (
    BLUE,
    GREEN,
    LIGHT_BLUE,
    ORANGE,
    PALE,
    Axis,
    Chart,
    Layer,
    Panel,
)
from reportgen.report.figures.shared import along_axis, coverage_chart, local_reading, parity
from reportgen.report.judged import JudgedModel

HISTOGRAM_READINGS = {
    "over-confident": "A U shape means that the members lie too close together.",
    "under-confident": "A hump means that the members lie too far apart.",
    "under-predicting": "A rise to the right means that the members run too low.",
    "over-predicting": "A rise to the left means that the members run too high.",
}


def rank_charts(outcome: JudgedModel, evidence: Evidence) -> Iterator[Chart]:
    gauge, rows, forecast = evidence.gauge, plotted.effective_rows(evidence), evidence.forecast
    assert isinstance(gauge, RankGauge)
    if isinstance(forecast, SampleForecast):
        yield _rank_histogram(outcome, plotted.rank_histogram(gauge, rows))
        yield coverage_chart(plotted.rank_coverage(gauge, rows), BLUE)
        yield parity(outcome, evidence)
    else:
        yield _shares_below(plotted.shares_below(gauge, rows))
    yield from _coverage_by_region(outcome, evidence)
    if isinstance(forecast, QuantileForecast) and "wis_sorted" in outcome.evaluation.metrics:
        yield _crossings(outcome, forecast)


def _rank_histogram(outcome: JudgedModel, bars: plotted.Banded) -> Chart:
    edges = np.column_stack([bars.x - 0.5, bars.x + 0.5]).ravel()
    layers = [
        Layer("band", edges, np.repeat(bars.low, 2), np.repeat(bars.high, 2), PALE),
        Layer("bars", bars.x, 0 * bars.y, bars.y, LIGHT_BLUE, weight=110 / len(bars.x)),
    ]
    stays = "Some bars end outside" if bars.leaves_band else "Every bar ends inside"
    reading = HISTOGRAM_READINGS.get(outcome.evaluation.verdict or "", "")
    return Chart(
        "ranks",
        "Rank histogram",
        f"{stays} the grey band of a perfect ensemble. {reading}".strip(),
        Axis("Place among the members, low to high", "count"),
        [Panel(Axis("Rows, relative to expected", includes=(0,)), layers, 1)],
    )


def _shares_below(points: plotted.Banded) -> Chart:
    levels = points.x
    layers = [
        Layer("bars", levels, points.low - levels, points.high - levels, PALE, weight=6),
        Layer("points", levels, points.y - levels, weight=1.2),
    ]
    caption = "Every level is inside its grey bar, as for a perfect forecast."
    if points.leaves_band:
        outside = levels[(points.y < points.low - 1e-9) | (points.y > points.high + 1e-9)]
        named = words.listed([words.level(level) for level in outside], 4)
        caption = (
            f"A perfect forecast stays inside the grey bars; this one leaves them at {named}. "
            "A point above zero is a quantile that is too high."
        )
    return Chart(
        "levels",
        "Share below each level",
        caption,
        Axis("Quantile level", "percent", includes=(0, 1)),
        [Panel(Axis("Share below, minus the level", "percent"), layers, 0)],
    )


def _coverage_by_region(outcome: JudgedModel, evidence: Evidence) -> Iterator[Chart]:
    pair = evidence.forecast.main_interval
    along = plotted.most_telling(evidence, outcome.evaluation.findings)
    if pair is None or along is None:
        return
    held = plotted.coverage_by_region(evidence, along, pair)
    places, level = np.arange(len(held.x)), words.level(pair.coverage)
    layers = [
        Layer("bars", places, held.low, held.high, LIGHT_BLUE, weight=1.6),
        Layer("points", places, held.value, weight=1.3),
    ]
    span = f"{words.percent(held.value.min())} to {words.percent(held.value.max())}"
    reading = local_reading(outcome.evaluation, held)
    yield Chart(
        "regions",
        f"Coverage by {along.name}",
        f"The {level} intervals held {span}; bars show 95% confidence.{reading}",
        replace(along_axis(along, outcome.target), names=held.labels),
        [
            Panel(
                Axis(f"Held by the {level} interval", "percent", includes=(pair.coverage,)),
                layers,
                pair.coverage,
            )
        ],
    )


def _crossings(outcome: JudgedModel, forecast: QuantileForecast) -> Chart:
    numbers = outcome.evaluation.metrics
    before, after = (version.crossings().sum(axis=0) for version in (forecast, forecast.sorted()))
    pairs = np.sort(np.argsort(-before, kind="stable")[: plotted.MOST_REGIONS])
    levels, places = [words.level(level) for level in forecast.levels], np.arange(len(pairs))
    layers = [
        Layer("bars", places, after[pairs], before[pairs], ORANGE, "As given", weight=5),
        Layer("points", places, after[pairs], colour=GREEN, label="Sorted", weight=1.4),
    ]
    gain = 1 - numbers["wis_sorted"] / numbers["wis"]
    caption = (
        f"Sorting takes {words.count(int(numbers['crossed_rows']), 'crossed row')} to 0. It moves "
        f"quantiles by {words.number(numbers['sorting_change'], 2)} on average and improves the "
        f"score by {words.percent(gain) if gain >= 0.001 else 'under 0.1%'}."
    )
    return Chart(
        "crossings",
        "Crossings",
        caption,
        Axis("Adjacent levels", names=[f"{levels[at]} and {levels[at + 1]}" for at in pairs]),
        [Panel(Axis("Held-out rows out of order", "count"), layers)],
    )
