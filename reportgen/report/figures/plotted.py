"""The statistics that figures draw, cut down to what a small picture can show."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from reportgen.analysis import metrics
from reportgen.analysis.evidence import WIDTH, Evidence
from reportgen.analysis.rank_gauge import RankGauge
from reportgen.analysis.stats import bands
from reportgen.analysis.stats.estimates import share_estimate
from reportgen.arrays import Floats, Ints, generator
from reportgen.config.model_base import BY_PREDICTION
from reportgen.forecasts import QuantileForecast, scores
from reportgen.forecasts.levels import LevelPair, central_pairs
from reportgen.results.checks import Finding
from reportgen.rows.encoding import Encoder
from reportgen.rows.observations import Feature
from reportgen.rows.regions import Regions

COVERAGE_LEVELS = np.append(np.arange(1, 20) / 20, 0.99)
MOST_REGIONS = 12
# Enough rows to place a summary line to within its own thickness.
ROWS_FOR_A_LINE = 100_000


class Banded(NamedTuple):
    """Points, and the band that holds all those of a perfect forecast 95% of the time."""

    x: Floats
    y: Floats
    band_x: Floats
    low: Floats
    high: Floats

    @property
    def leaves_band(self) -> bool:
        low = np.interp(self.x, self.band_x, self.low, left=-np.inf, right=-np.inf)
        high = np.interp(self.x, self.band_x, self.high, left=np.inf, right=np.inf)
        return bool(np.any((self.y < low - 1e-9) | (self.y > high + 1e-9)))


class ByRegion(NamedTuple):
    regions: Regions
    shown: Ints
    x: Floats
    value: Floats
    low: Floats
    high: Floats

    @property
    def labels(self) -> list[str]:
        return [self.regions.label(region, region) for region in self.shown]


def effective_rows(evidence: Evidence) -> int:
    """The independent rows that would vary as much as these do, for sizing a band."""
    dependence, errors = evidence.judged.dependence, evidence.gauge.errors
    return int(np.clip(round(len(errors) / dependence.inflation(errors).factor), 3, evidence.rows))


def quantile_quantile(z: Floats, band_rows: int) -> Banded:
    def expected(rows: int) -> Floats:
        return ndtri((bands.plotted_ranks(rows) - 0.375) / (rows + 0.25))

    low, high = ndtri(bands.order_band(band_rows))
    seen = np.sort(z)[bands.plotted_ranks(len(z)) - 1]
    return Banded(expected(len(z)), seen, expected(band_rows), low, high)


def normal_coverage(z: Floats, band_rows: int) -> Banded:
    return _shares(COVERAGE_LEVELS, metrics.central_coverage(z, COVERAGE_LEVELS), band_rows)


def shares_below(gauge: RankGauge, band_rows: int) -> Banded:
    return _shares(gauge.levels, gauge.shares, band_rows)


def rank_coverage(gauge: RankGauge, band_rows: int) -> Banded:
    below = dict(zip(gauge.levels.tolist(), gauge.shares, strict=True))
    pairs = central_pairs(gauge.levels)[::-1]
    held = [below[pair.upper] - below[pair.lower] for pair in pairs]
    return _shares(np.array([pair.coverage for pair in pairs]), np.array(held), band_rows)


def rank_histogram(gauge: RankGauge, band_rows: int) -> Banded:
    """Each slot's share of rows, relative to the share that it should have."""
    chances, seen = (
        np.diff(shares, prepend=0, append=1) for shares in (gauge.levels, gauge.shares)
    )
    low, high = bands.histogram_band(band_rows, chances)
    slots = np.arange(1.0, len(chances) + 1)
    return Banded(slots, seen / chances, slots, low / chances, high / chances)


def thinned(most: int, *columns: Floats) -> Ints:
    """About `most` rows at random, and the extremes of each column."""
    rows = len(columns[0])
    if rows <= most:
        return np.arange(rows)
    kept = [generator().choice(rows, most, replace=False, shuffle=False)]
    for column in columns:
        low, high = np.sort(column[kept[0]])[[0, -1]]
        for beyond, sign in (
            (np.flatnonzero(column < low), 1),
            (np.flatnonzero(column > high), -1),
        ):
            kept.append(beyond[np.argsort(sign * column[beyond])[:5]])
    return np.unique(np.concatenate(kept))


def most_telling(evidence: Evidence, findings: list[Finding]) -> Feature | None:
    """The feature that a local check points to, or else the first."""
    features = {regions.feature.name: regions.feature for regions in evidence.regions}
    local = sorted((f for f in findings if f.along), key=lambda finding: not finding.fired)
    # The two derived from the forecast are worth a figure only when they show a fault.
    names = [f.along for f in local if f.fired or f.along not in (BY_PREDICTION, WIDTH)]
    return next((features[name] for name in [*names, *features] if name in features), None)


def most_uneven_input(evidence: Evidence) -> Feature | None:
    """The user's own feature along which the size of the errors changes most clearly."""

    def clearness(regions: Regions) -> float:
        regional = evidence.gauge.local_spread(regions)
        return float(np.max(regional.gap**2 / np.maximum(regional.gap_variance, 1e-300)))

    inputs = [r for r in evidence.regions if r.feature.name not in (BY_PREDICTION, WIDTH)]
    return max(inputs, key=clearness).feature if inputs else None


def z_by_region(z: Floats, along: Feature) -> ByRegion:
    """Mean(z), give or take Std(z)."""
    regions = Regions.along(along)
    means = regions.means(z)
    squares = regions.sums((z - means[regions.codes]) ** 2)
    stds = np.sqrt(squares / np.maximum(regions.sizes - 1, 1))
    return _by_region(regions, np.abs(means) + np.abs(stds - 1), means, means - stds, means + stds)


def coverage_by_region(evidence: Evidence, along: Feature, pair: LevelPair) -> ByRegion:
    regions = Regions.along(along)
    inside = scores.covered(evidence.observed, evidence.forecast, pair).astype(float)
    held = regions.means(inside)
    factor = evidence.dependence.inflation(inside - held[regions.codes]).factor
    pairs = zip(held, regions.sides[0], strict=True)
    _, low, high = np.array([share_estimate(share, n / factor, 0.05) for share, n in pairs]).T
    return _by_region(
        regions, np.maximum(low - pair.coverage, pair.coverage - high), held, low, high
    )


def quantiles_along(along: Feature, forecast: QuantileForecast) -> tuple[Floats, QuantileForecast]:
    """Each row's quantiles in order along a feature; for many rows, means over narrow ranges."""
    rows, is_prediction = len(forecast), along.name == BY_PREDICTION
    parts = 120 if rows <= 120 else 40
    # Rows with nearly the same prediction can differ in everything else, and would make a saw.
    regions = Regions.along(along, int(np.clip(rows // 5, 4, 40)) if is_prediction else parts)
    x = regions.means(along.values)
    means = np.array([regions.means(column) for column in forecast.values.T]).T
    if is_prediction:
        # Out to the last rows, at the width of the outermost ranges.
        ends = np.array([along.values.min(), along.values.max()])
        outer = means[[0, -1]] + (ends - x[[0, -1]])[:, None]
        x, means = np.r_[ends[0], x, ends[1]], np.vstack([outer[0], means, outer[1]])
    return x, QuantileForecast(forecast.levels, means)


def least_squares_width(evidence: Evidence, pair: LevelPair) -> float:
    """The interval's width under a straight-line fit with one variance for all rows."""
    rows = evidence.observations.take(
        slice(None, None, len(evidence.observed) // ROWS_FOR_A_LINE + 1)
    )
    features = rows.features
    if not features:
        step = len(evidence.observed) // ROWS_FOR_A_LINE + 1
        features = (Feature(BY_PREDICTION, evidence.forecast.centre[::step]),)
    matrix = Encoder.learn(features).matrix(features)
    matrix = (matrix - matrix.mean(axis=0)) / np.maximum(matrix.std(axis=0), 1e-300)
    centred = rows.observed - rows.observed.mean()
    solution, _, rank, _ = np.linalg.lstsq(matrix, centred, rcond=1e-9)
    variance = np.sum((centred - matrix @ solution) ** 2) / max(len(centred) - rank - 1, 1)
    return float(np.sqrt(variance) * (ndtri(pair.upper) - ndtri(pair.lower)))


def _shares(levels: Floats, seen: Floats, band_rows: int) -> Banded:
    return Banded(levels, seen, levels, *bands.share_band(band_rows, tuple(levels.tolist())))


def _by_region(regions: Regions, oddness: Floats, *columns: Floats) -> ByRegion:
    """Of many categories, keep those that stand out most."""
    filled = np.flatnonzero(regions.sizes)
    shown = np.sort(filled[np.argsort(-oddness[filled], kind="stable")[:MOST_REGIONS]])
    x = regions.means(regions.feature.values)[shown]
    return ByRegion(regions, shown, x, *(column[shown] for column in columns))
