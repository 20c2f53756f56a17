"""Each series against the rest. Time replicates a series, as far as its errors forget."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from reportgen.analysis.errors import Errors, Scores
from reportgen.analysis.stats.dependence import Clusters, Dependence
from reportgen.analysis.stats.estimates import drawn_together, ratio_score
from reportgen.arrays import Floats, Ints
from reportgen.config.thresholds import Thresholds
from reportgen.forecasts.placement import compact
from reportgen.results.base import Verdict
from reportgen.rows.observations import Feature

FAULTS: tuple[Verdict | None, ...] = (
    None,
    "over-confident",
    "under-confident",
    "under-predicting",
    "over-predicting",
)
FEWEST_ROWS = 3
# A series' own mean square is steadied by this many rows like the rest, to measure the scatter.
STEADYING_ROWS = 10


@dataclass(frozen=True)
class SeriesTests:
    feature: Feature
    errors: Errors
    dependence: Dependence
    history: "SeriesTests | None" = None
    """For the latest steps: the tests of all steps, which show how long errors last."""

    @cached_property
    def codes(self) -> Ints:
        return self.feature.values.astype(np.intp)

    @cached_property
    def sizes(self) -> Floats:
        return np.bincount(self.codes, minlength=len(self.feature.categories or ())).astype(float)

    @cached_property
    def fits(self) -> tuple[Floats, Floats]:
        """Mean(z) and Std(z) of each series."""
        return self.errors.fit_parts(self.codes, len(self.sizes))

    def faults(self, limits: Thresholds, rate: float) -> Ints:
        """For each series its place in FAULTS: wrong in itself, and surely unlike the rest."""
        errors, (means, stds) = self.errors, self.fits
        critical = -ndtri(rate / 4 / np.count_nonzero(self.sizes))
        offset, size = self.scores
        share = self.sizes / len(self.codes)
        gap = (means - errors.mean) / np.maximum(1 - share, 1e-9) / max(1.0, errors.std)
        typical = (
            np.median(stds[self.sizes > 0]) if np.count_nonzero(self.sizes) > 2 else errors.std
        )
        has_width = errors.has_width
        narrow = has_width & (size > critical) & (stds > limits.narrow_fail)
        wide = has_width & (size < -critical) & (stds < 1 / limits.narrow_fail)
        low = (offset > critical) & (gap > limits.local_bias) & (means > limits.bias_warn)
        high = (offset < -critical) & (gap < -limits.local_bias) & (means < -limits.bias_warn)
        narrow &= stds > limits.local_spread * min(typical, 1.0)
        wide &= stds < max(typical, 1.0) / limits.local_spread
        # A series with both faults is known by the one that puts its errors further off.
        is_offset = (low | high) & (np.abs(means) > np.abs(stds - 1))
        choices = [is_offset & low, is_offset & high, narrow, wide, low, high]
        return np.select(choices, [3, 4, 1, 2, 3, 4], 0) * (self.sizes >= FEWEST_ROWS)

    @cached_property
    def scores(self) -> tuple[Floats, Floats]:
        """Standard normal scores for each series' offset, and for the size of its errors."""
        rows = np.maximum(self.sizes, 1)
        others = np.maximum(len(self.codes) - self.sizes, 1)
        offsets, squares = self.errors.offsets, self.errors.squares
        memory, square_memory = np.minimum(self._memories, rows)

        inside, outside = self._means(offsets, rows, others)
        own = self._sums(offsets.values**2) / rows
        variance = np.maximum(offsets.values.var(), own - inside**2) * (1 / rows + 1 / others)
        offset = (inside - outside) / np.sqrt(np.maximum(variance * memory, 1e-300))

        inside, outside = self._means(squares, rows, others)
        steadied = (rows * inside + STEADYING_ROWS * outside) / (rows + STEADYING_ROWS)
        relative = squares.values / np.maximum(steadied, 1e-12)[self.codes]
        dispersion = relative.var() / 2 * (1 + 3 / (np.median(rows) + STEADYING_ROWS))
        dispersion = max(dispersion, 0.1 if self.errors.is_in_slots else 1.0)
        return offset, ratio_score(inside, rows, outside, others, dispersion * square_memory)

    @cached_property
    def _memories(self) -> Floats:
        """Of offsets and of squares, which are correlated where errors are, if less so."""
        source, steps = self.history or self, self.dependence.steps
        unseen = len(steps.sizes) if self.history and steps else 0
        offsets, squares = source.errors.offsets.values, source.errors.squares.values
        memory = source.memory(offsets, unseen)
        return np.array(
            [memory, np.maximum(source.memory(squares, unseen), (memory + 1 / memory) / 2)]
        )

    def _sums(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.codes, values, len(self.sizes)), float)

    def _means(self, scores: Scores, rows: Floats, others: Floats) -> tuple[Floats, Floats]:
        doubts = np.zeros(len(rows)) if scores.doubt is None else self._sums(scores.doubt)
        sums = self._sums(scores.values)
        means = sums / rows, (sums.sum() - sums) / others
        return drawn_together(*means, doubts / rows + (doubts.sum() - doubts) / others)

    @cached_property
    def _cells(self) -> tuple[Clusters, Ints, Ints] | None:
        """The rows of one series at one step, sorted by both, with each cell's series and age."""
        if (steps := self.dependence.steps) is None:
            return None
        distinct, cells = compact(self.codes * len(steps.sizes) + steps.codes)
        series, step = np.divmod(distinct, len(steps.sizes))
        return Clusters(cells), series, len(steps.sizes) - 1 - step

    def memory(self, values: Floats, unseen: int = 0) -> Floats:
        """Each series' inflation, from its own first-order correlation or that of all series.

        The `unseen` latest steps are left out, so that a break there cannot pass for memory.
        """
        centred = values - values.mean()
        if self._cells is None or not centred.any():
            return np.full(len(self.sizes), self.dependence.inflation(values).factor)
        cells, series, age = self._cells
        sums, count = cells.sums(centred), len(self.sizes)
        within = max(1.0, float(sums @ sums / (centred @ centred)))
        if unseen:
            sums, series = sums[age >= unseen], series[age >= unseen]
        products = sums[1:] * sums[:-1] * (series[1:] == series[:-1])
        steps = np.maximum(np.bincount(series, minlength=count), 1)
        squares = np.bincount(series, sums**2, count)
        lagged = np.bincount(series[1:], products, count)
        pooled = lagged.sum() / max(squares @ (1 - 1 / steps), 1e-300)
        # A steady offset is the very fault that is sought, so it must not pass for memory either.
        level = np.bincount(series, sums, count) ** 2 / steps
        own = (lagged - level * (1 - 1 / steps)) / np.maximum(squares - level, 1e-300)
        own = np.where((steps > 2) & (level < 0.99 * squares), own - 1 / np.sqrt(steps), 0)
        correlation = np.clip(np.maximum(pooled, own), 0, 0.99)
        return within * np.minimum((1 + correlation) / (1 - correlation), steps + unseen)
