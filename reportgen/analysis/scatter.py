"""Do many series each keep an offset or a size of their own, though none stands out?

Memory makes the means of short series differ too. But it fades with the lag, and a fault does not.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import fdtrc

from reportgen.analysis.series import SeriesTests
from reportgen.analysis.stats.estimates import RULING_OUT_RATE, critical_t
from reportgen.analysis.stats.panel import Panel
from reportgen.analysis.ties import Scores
from reportgen.arrays import Floats, Mask, random_rows, variance
from reportgen.caching import cached_property
from reportgen.config.thresholds import Thresholds

# Errors of a right forecast may keep this much of their covariance with each further step.
SLOWEST_FADING = 0.9
# A pass rules out this many times the scatter that matters, unless chance could give all that is
# seen at this rate.
LARGE, CHANCE = 1.5, 0.005
# More series, or more of their latest steps beyond those that overlap, add little.
MOST_SERIES, MOST_LAGS = 1000, 30
# The mean of fewer series at one step is mostly their own errors, not a shock.
FEWEST_FOR_A_SHOCK = 5


class Scatter(NamedTuple):
    aspect: Literal["offset", "size"]
    amount: float
    """The standard deviation among series: of their Mean(z), or of the log of their Std(z)."""
    is_proven: bool
    """If not, memory could explain it, but a large fault could as well."""


def find_scatter(
    tests: SeriesTests, among: Mask, overlap: int, limits: Thresholds, rate: float
) -> Scatter | None:
    """`overlap` is the longest lag at which two errors may come from one forecast."""
    found = (_judge(one, tests, among, overlap, rate / 2) for one in _aspects(tests, limits))
    return max(filter(None, found), key=lambda one: one.is_proven, default=None)


class _Aspect(NamedTuple):
    name: Literal["offset", "size"]
    scores: Scores
    slope: float
    """How far a fault of 1 moves the scores."""
    tolerance: float


def _aspects(tests: SeriesTests, limits: Thresholds) -> Iterator[_Aspect]:
    """Those that seem to scatter enough to matter. Long series seldom do, which spares the work."""
    errors, (of_offsets, of_sizes) = tests.errors, tests.apparent_scatter
    about_mean, about_spread = errors.information
    slope, tolerance = about_mean / (errors.std or 1), limits.local_bias * max(1.0, errors.std)
    if of_offsets > slope * tolerance:
        yield _Aspect("offset", errors.offsets, slope, tolerance)
    if errors.has_width and of_sizes > about_spread * (tolerance := np.log(limits.local_spread)):
        sizes = errors.sizes
        yield _Aspect("size", sizes, about_spread * sizes.values.mean(), tolerance)


def _judge(
    aspect: _Aspect, tests: SeriesTests, among: Mask, overlap: int, rate: float
) -> Scatter | None:
    panel, (values, doubt) = tests.panel, aspect.scores
    least = (aspect.slope * aspect.tolerance) ** 2
    if doubt is not None:  # Ties may lean one way all through a series.
        room = panel.clusters.means(doubt)
        lean = np.clip(panel.clusters.means(values) - values.mean(), -room, room)
        values = values - lean[panel.clusters.codes]
    between, chance = _between_series(values, panel, among)
    if between <= least or chance > CHANCE:
        return None
    lasting, is_proven = between, False
    if panel.cells:
        table = _latest_cells(values, panel, among, overlap + 1 + MOST_LAGS)
        # From one origin, each series has a single draw of luck, and nothing can be seen to last.
        if table.shape[1] <= overlap + 1:
            return None
        lags = Covariances(table, overlap)
        is_proven = lags.outlast_memory(least, rate, tests.errors.information[0])
        if is_proven:
            lasting = min(between, lags.mean(lags.far))
        elif lags.rule_out(LARGE**2 * least):
            return None
    return Scatter(aspect.name, float(np.sqrt(lasting) / aspect.slope), is_proven)


def _between_series(values: Floats, panel: Panel, among: Mask) -> tuple[float, float]:
    """The analysis of variance: the series' own variance, and its chance if rows have no memory."""
    sizes, means = panel.clusters.sizes, panel.clusters.means(values)
    left = len(values) - np.count_nonzero(sizes)
    within = (variance(values) * len(values) - sizes @ (means - values.mean()) ** 2) / max(left, 1)
    if panel.cells is None:
        within *= panel.dependence.inflation(values).factor
    sizes, means = sizes[among], means[among]
    between = sizes @ (means - np.average(means, weights=sizes)) ** 2 / (len(sizes) - 1)
    chance = fdtrc(len(sizes) - 1, left, between / max(within, 1e-12)) if left else 1.0
    return (between - within) / sizes.mean(), chance


def _latest_cells(values: Floats, panel: Panel, among: Mask, count: int) -> Floats:
    """Series by their latest steps, less each step's shock. NaN where a series had not begun."""
    assert panel.cells
    of_row, series, steps = panel.cells
    cells = of_row.means(values) if of_row else values
    cells = cells - cells.mean()
    sharing = np.bincount(steps)
    shocks = np.bincount(steps, cells) / np.maximum(sharing, 1) * (sharing >= FEWEST_FOR_A_SHOCK)
    kept = np.flatnonzero(among[series.codes[series.starts]])
    first = series.starts[kept[random_rows(len(kept), MOST_SERIES)]]
    lengths = series.sizes[series.codes[first]].astype(int)
    places = lengths[:, None] + np.arange(-min(count, int(np.quantile(lengths, 0.75))), 0)
    at = first[:, None] + np.maximum(places, 0)
    return np.where(places >= 0, cells[at] - shocks[steps[at]], np.nan)


@dataclass(frozen=True)
class Covariances:
    """Of steps within a series, at the nearest lag beyond the overlap and at the farthest lags."""

    table: Floats
    overlap: int

    @property
    def near(self) -> range:
        first = min(self.overlap + 1, self.table.shape[1] - 1)
        return range(first, first + 1)

    @property
    def far(self) -> range:
        steps = self.table.shape[1]
        return range(steps - max((steps - self.near.start + 1) // 3, 1), steps)

    def mean(self, lags: range) -> float:
        return self._estimate(lags)[0]

    def outlast_memory(self, least: float, rate: float, information: float) -> bool:
        """Whether a variance over `least` stays, when all that could be memory has faded."""
        correlation = self.mean(range(1, 2)) / max(self.mean(range(1)), 1e-12)
        fading = max(SLOWEST_FADING, correlation / information)  # Ranges understate it.
        if self.near == self.far or fading >= 1:
            return False
        kept = self._over_far(fading ** (self._far_lags - self.near.start))
        (near, near_parts), (far, far_parts) = map(self._estimate, (self.near, self.far))
        excess = far - kept * near
        return (
            min(near, excess / (1 - kept)) > least
            and near > self._margin(near_parts, 2 * rate)
            and excess > self._margin(far_parts - kept * near_parts, 2 * rate)
        )

    def rule_out(self, large: float) -> bool:
        """Whether the far lags are surely below what this lasting variance would give them."""
        (whole, whole_parts), (first, first_parts), (far, parts) = map(
            self._estimate, (range(1), range(1, 2), self.far)
        )
        # Overlapping errors forget all at once, so their first lag says nothing of later ones.
        if not self.overlap and self.near != self.far and large < first < whole:
            fading = (first - large) / (whole - large)
            left = self._over_far(fading**self._far_lags)
            slope = self._over_far(self._far_lags * fading ** (self._far_lags - 1))
            far -= left * (whole - large)
            parts = parts - left * whole_parts - slope * (first_parts - fading * whole_parts)
        return far + self._margin(parts, RULING_OUT_RATE) < large

    @property
    def _far_lags(self) -> Floats:
        return np.array(self.far, float)

    def _over_far(self, by_lag: Floats) -> float:
        return float(np.average(by_lag, weights=[self._products[k][1].sum() for k in self.far]))

    def _estimate(self, lags: range) -> tuple[float, Floats]:
        """The covariance, and each series' part in its error."""
        sums, pairs = np.sum([self._products[lag].sum(axis=2) for lag in lags], axis=0)
        mean = sums.sum() / pairs.sum()
        return float(mean), (sums - mean * pairs) / pairs.sum()

    def _margin(self, parts: Floats, rate: float) -> float:
        return critical_t(len(parts) - 1, rate) * float(np.sqrt(parts @ parts * self._inflation))

    @cached_property
    def _products(self) -> dict[int, Floats]:
        """For each lag, the products by series and step, and whether each is known."""
        steps, known = self.table.shape[1], ~np.isnan(self.table)
        both = np.array([np.where(known, self.table, 0), known])
        lags = {0, 1, *self.far, *range(self.near.start, min(self.near.start + 3, steps))}
        return {lag: both[..., lag:] * both[..., : steps - lag] for lag in lags}

    @cached_property
    def _inflation(self) -> float:
        """Series that move together, as in a region, make a covariance vary more between steps."""
        seen = expected = 0.0
        for products, known in (one for k, one in self._products.items() if k >= self.near.start):
            own = products.sum(axis=1) / np.maximum(known.sum(axis=1), 1)
            rest = products - own[:, None] * known
            seen, expected = seen + np.sum(rest.sum(axis=0) ** 2), expected + np.sum(rest**2)
        return max(1.0, seen / max(expected, 1e-12))
