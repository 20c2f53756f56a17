"""Figures of all rows together, against the band that a perfect model stays in."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from reportgen import words
from reportgen.analysis.stats import bands
from reportgen.arrays import Floats, Mask
from reportgen.forecasts.levels import central_pairs
from reportgen.report.figures.chart import (
    PALE,
    Axis,
    Chart,
    Layer,
    Panel,
)
from reportgen.report.figures.view import Z_LABEL, View, has_ties, off_scale

EXPECTED_Z = Axis("z expected of a perfect model", includes=(-1, 1))
ON_THE_EDGE = " A measurement on the edge counts in part."
COVERAGES = np.append(np.arange(1, 20) / 20, 0.99)
THINNEST_BAND = 0.005
FEW_INTERVALS = 2
POOLED_CHECKS = ("bias", "spread", "shape")
HISTOGRAM_READINGS = {
    "over-confident": " A U shape means that the members lie too close together.",
    "under-confident": " A hump means that the members lie too far apart.",
    "under-predicting": " A rise to the right means that the members run too low.",
    "over-predicting": " A rise to the left means that the members run too high.",
}


class Banded(NamedTuple):
    """Values, with bounds that hold all those of a perfect model 95% of the time."""

    value: Floats
    low: Floats
    high: Floats

    @classmethod
    def of_shares(cls, rows: int, levels: Floats, seen: Floats) -> Banded:
        return cls(seen, *bands.share_band(rows, tuple(levels.tolist())))

    @property
    def outside(self) -> Mask:
        return (self.value < self.low - 1e-9) | (self.value > self.high + 1e-9)


def qq_of_rows(view: View) -> Chart:
    count, ranks = view.count, bands.plotted_ranks(view.count)
    rows = view.rows[np.argsort(view.z[view.rows])[ranks - 1]]
    x, z = ndtri((ranks - 0.375) / (count + 0.25)), view.z[rows]
    independent = view.rows_for_share_below(ranks / (count + 1))
    points = Banded(z, *ndtri(bands.order_band(count, independent)))
    axis = view.z_axis
    layers = [
        Layer("band", x, points.low, points.high, PALE),
        Layer("points", x, z, colour=view.colour, tips=view.tips(rows)),
    ]
    caption = (
        _against_band(view, points, "point") + _qq_reading(view, x, z) + off_scale(z, axis.within)
    )
    if not view.evidence.errors.is_exact:
        caption += " Tied rows are spread over the z that they may have."
    return Chart(
        "Q-Q plot", caption, EXPECTED_Z, [Panel(axis, layers, "diagonal")], _heading(view), "square"
    )


def qq_of_levels(view: View) -> Chart:
    """Each level is a z. A perfect model has the share of rows below it at the same z."""
    levels, points = _shares_below(view)
    least = min(0.5 / view.count, levels[0] / 2, (1 - levels[-1]) / 2)
    x, low, high = (ndtri(np.clip(shares, least, 1 - least)) for shares in points)
    z, gaps = ndtri(levels), np.full(len(levels), np.nan)
    layers = [
        Layer("line", np.c_[low, high, gaps].ravel(), np.repeat(z, 3), colour=PALE, weight=4.5),
        Layer("points", x, z, colour=view.colour, weight=1.2, tips=_level_tips(levels, points)),
    ]
    caption = _against_band(view, points, "quantile") + _qq_reading(view, x, z)
    panel = Panel(Axis(Z_LABEL, includes=(-1, 1, *low, *high)), layers, "diagonal")
    return Chart("Q-Q plot", caption, EXPECTED_Z, [panel], _heading(view), "square")


def coverage_of_any_interval(view: View) -> Chart:
    return _coverage(view, (1 - COVERAGES) / 2, (1 + COVERAGES) / 2)


def coverage_of_stated_intervals(view: View) -> Chart | None:
    pairs = central_pairs(view.evidence.errors.levels)[::-1]
    is_needed = len(pairs) > FEW_INTERVALS or only_coverage_shows_spread(view.as_configured)
    return _coverage(view, *np.array(pairs).T) if pairs and is_needed else None


def only_coverage_shows_spread(view: View) -> bool:
    """Rows that share a shift widen the range of each quantile far more than an interval's."""
    levels = view.evidence.forecast.stated_levels
    if not (levels and central_pairs(levels) and view.diagnosis.finding("spread").fired):
        return False
    return not _shares_below(view)[1].outside.any()


def shares_below_levels(view: View) -> Chart:
    levels, points = _shares_below(view)
    gap, low, high = (shares - levels for shares in points)
    layers = [
        Layer("bars", levels, low, high, PALE, weight=min(6, 100 / len(levels))),
        Layer(
            "points", levels, gap, colour=view.colour, weight=1.2, tips=_level_tips(levels, points)
        ),
    ]
    caption = _against_band(view, points, "level")
    return Chart(
        "Share below each level",
        f"{caption} A point above zero is a quantile that is too high.",
        Axis("Quantile level", "percent", includes=(0, 1)),
        [Panel(Axis("Share below, minus the level", "percent"), layers, 0)],
    )


def rank_histogram(view: View) -> Chart:
    """Each slot's share of rows, relative to the share that it should have."""
    levels, below = _shares_below(view)
    chances, seen = (np.diff(shares, prepend=0, append=1) for shares in (levels, below.value))
    low, high = bands.histogram_band(view.rows_for_share_held(levels), chances)
    bars, edges = Banded(seen / chances, low / chances, high / chances), np.r_[0, levels, 1]
    steps = np.repeat(edges, 2)
    layers = [
        Layer("band", steps[1:-1], np.repeat(bars.low, 2), np.repeat(bars.high, 2), PALE),
        Layer("line", steps, np.r_[0, np.repeat(bars.value, 2), 0], colour=view.colour),
    ]
    reading = HISTOGRAM_READINGS.get(view.diagnosis.verdict, "")
    return Chart(
        "Rank histogram",
        _against_band(view, bars, "step") + reading,
        Axis("Share of the members below the measurement", "percent"),
        [Panel(Axis("Rows, relative to expected"), layers, 1)],
    )


def _coverage(view: View, lower: Floats, upper: Floats) -> Chart:
    errors, stated = view.evidence.errors, upper - lower
    held = errors.shares_below(upper) - errors.shares_below(lower)
    points = Banded.of_shares(view.rows_for_share_held(stated), stated, held)
    outside, shown = points.outside, (0.0, 1.0)
    layers = [
        Layer("band", stated, points.low, points.high, PALE),
        Layer("line", stated, held, colour=view.colour),
    ]
    if len(stated) <= FEW_INTERVALS:  # Too few for a curve, and too close for the whole scale.
        layers = [Layer("bars", stated, points.low, points.high, PALE, weight=6)]
        shown = max(stated.min() - 0.2, 0), 1
    layers.append(Layer("points", stated, held, colour=view.colour, weight=0.9))
    caption = _against_band(view, points, "point")
    if outside.any():
        at = np.argmax(abs(held - stated) * outside)
        caption += (
            f" At its furthest, {words.level(stated[at])} intervals hold {words.percent(held[at])}."
        )
    return Chart(
        "Coverage",
        caption + (ON_THE_EDGE if has_ties(view.evidence, (lower[0], upper[0])) else ""),
        Axis("Share that the interval should hold", "percent", includes=shown),
        [Panel(Axis("Share that it held", "percent", includes=shown), layers, "diagonal")],
        shape="square",
    )


def _shares_below(view: View) -> tuple[Floats, Banded]:
    levels = view.evidence.errors.levels
    below = view.evidence.errors.shares_below(levels)
    return levels, Banded.of_shares(view.rows_for_share_below(levels), levels, below)


def _level_tips(levels: Floats, points: Banded) -> dict[int, str]:
    return {
        at: f"{words.percent(share)} of rows lie below the {words.level(level)} quantile"
        for at, (level, share) in enumerate(zip(levels, points.value, strict=True))
    }


def _against_band(view: View, points: Banded, mark: str) -> str:
    """What the drawn points do, and where that seems at odds with the verdict, why it is not."""
    diagnosis, outside = view.diagnosis, int(points.outside.sum())
    pooled = any(finding.check in POOLED_CHECKS for finding in diagnosis.fired)
    band = "the grey range of a perfect model"
    if np.max(points.high - points.low) < THINNEST_BAND:
        band = "the range of a perfect model (too thin to see)"
    if not outside:
        inside = f"Every {mark} is inside {band}"
        if pooled:
            return f"{inside}: the fault shows only in their pattern."
        is_local = any(finding.regions for finding in diagnosis.fired)
        return f"{inside}, since this figure pools all rows." if is_local else f"{inside}."
    many = "Most" if points.outside.mean() > 0.5 else "Some"
    many = "All" if points.outside.all() else many
    subject = f"One {mark} is" if outside == 1 else f"{many} {mark}s are"
    leave = f"{subject} outside {band}"
    if diagnosis.fired:
        return f"{leave}."
    if diagnosis.status == "pass":
        return f"{leave}, by too little for a warning."
    return f"{leave}. That is a hint, and short of the proof that a warning needs."


def _qq_reading(view: View, x: Floats, z: Floats) -> str:
    """Names the verdict's sign, if the points do show it."""
    lift, steepness = np.mean(z - x), np.std(z) - np.std(x)
    readings = {
        "over-confident": (steepness > 0, "A steep rise means errors larger than stated."),
        "under-confident": (steepness < 0, "A flat rise means errors smaller than stated."),
        "under-predicting": (lift > 0, "Points above the line mean predictions that are too low."),
        "over-predicting": (lift < 0, "Points below the line mean predictions that are too high."),
        "non-normal": (True, "A bend means errors of another shape than stated."),
    }
    shows, reading = readings.get(view.diagnosis.verdict, (False, ""))
    return f" {reading}" if shows else ""


def _heading(view: View) -> str:
    errors = view.evidence.errors
    about = "" if errors.is_exact else "≈ "
    spread = f" · Std(z) {about}{words.fixed(errors.std)}" if len(errors.levels) > 1 else ""
    return f"Mean(z) {about}{words.fixed(errors.offset)}{spread} · {view.diagnosis.verdict}"
