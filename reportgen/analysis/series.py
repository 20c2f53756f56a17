"""Each series against the rest. Time replicates a series, as far as its errors forget."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri

from reportgen.analysis.errors import Errors
from reportgen.analysis.stats.estimates import drawn_together, ratio_score
from reportgen.analysis.stats.panel import Lags, Panel
from reportgen.analysis.ties import Scores
from reportgen.arrays import Floats, Ints, Mask, by_blocks, variance
from reportgen.caching import cached_property
from reportgen.config.thresholds import Thresholds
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
# A long history would dilute a series that has just broken, so its latest steps are tested too.
LATEST_STEPS = (7, 18)
# The share of the budget for the most harmful of the four faults.
FOR_TOO_NARROW = 0.6
# A right series stands out from wrong ones too. So it must be this many standard errors from ideal.
OFF_IDEAL = 2.5
# A series' own mean square is steadied by this many rows like the rest, to measure the scatter.
STEADYING_ROWS = 10


@dataclass(frozen=True)
class SeriesTests:
    panel: Panel
    errors: Errors
    history: SeriesTests | None = None
    """For the latest steps: the tests of all steps, which show how long errors last."""
    latest_steps: int = 0
    """And how many those are."""

    @property
    def feature(self) -> Feature:
        return self.panel.series

    @property
    def codes(self) -> Ints:
        return self.panel.clusters.codes

    @property
    def sizes(self) -> Floats:
        return self.panel.clusters.sizes

    @property
    def counts_of_latest_steps(self) -> list[int]:
        steps = self.panel.dependence.steps
        return [count for count in LATEST_STEPS if steps and len(steps.sizes) >= 2 * count]

    @cached_property
    def fits(self) -> tuple[Floats, Floats]:
        """Mean(z) and Std(z) of each series."""
        return self.errors.fit_parts(self.codes, len(self.sizes))

    def faults(self, limits: Thresholds, rate: float) -> Ints:
        """For each series its place in FAULTS: wrong in itself, and surely unlike the rest."""
        (offset, size), each = self.scores, rate / np.count_nonzero(self.sizes)
        for_narrow, critical = -ndtri(each * np.array([FOR_TOO_NARROW, (1 - FOR_TOO_NARROW) / 3]))
        is_off, is_sized = np.abs(offset) > critical, (size > for_narrow) | (size < -critical)
        if not (is_off | is_sized).any():
            return np.zeros(len(self.sizes), int)
        means, stds = self.fits
        is_off &= self._offset_matters(limits)
        is_sized &= self._size_matters(limits)
        low, high = is_off & (offset > 0) & (means > 0), is_off & (offset < 0) & (means < 0)
        narrow, wide = is_sized & (size > 0) & (stds > 1), is_sized & (size < 0) & (stds < 1)
        # A series with both faults is known by the one that puts its errors further off.
        is_offset = (low | high) & (np.abs(means) > np.abs(stds - 1))
        choices = [is_offset & low, is_offset & high, narrow, wide, low, high]
        return np.select(choices, [3, 4, 1, 2, 3, 4], 0) * (self.sizes >= FEWEST_ROWS)

    def _offset_matters(self, limits: Thresholds) -> Mask:
        means, apart = self.fits[0], np.abs(self.fits[0] - self.errors.mean)
        others = np.maximum(1 - self.sizes / len(self.codes), 1e-9)
        return (
            (apart / others / max(1.0, self.errors.std) > limits.local_bias)
            & (np.abs(means) > limits.bias_warn)
            & (np.abs(self.scores[0] * means) > OFF_IDEAL * apart)
        )

    def _size_matters(self, limits: Thresholds) -> Mask:
        stds, overall = np.maximum(self.fits[1], 1e-12), self.errors.std
        typical = np.median(stds[self.sizes > 0]) if np.count_nonzero(self.sizes) > 2 else overall
        least = max(limits.narrow_fail, limits.local_spread * min(typical, 1.0))
        most = min(1 / limits.narrow_fail, max(typical, 1.0) / limits.local_spread)
        is_real = np.abs(np.log(stds)) > OFF_IDEAL * np.sqrt(self._size_inflation / 2 / self._rows)
        return ((stds > least) | (stds < most)) & is_real & self.errors.has_width

    @cached_property
    def scores(self) -> tuple[Floats, Floats]:
        """Standard normal scores for each series' offset, and for the size of its errors."""
        gap, of_gap = self._offset_gaps()
        offset = gap / np.sqrt(np.maximum(of_gap * self._memories[0], 1e-300))
        inside, outside = self._mean_squares
        return offset, ratio_score(inside, self._rows, outside, self._others, self._size_inflation)

    def _offset_gaps(self) -> tuple[Floats, Floats]:
        """Each series' mean less that of the rest, and its variance if rows were independent."""
        rows, others, offsets = self._rows, self._others, self.errors.offsets
        inside, outside = self._mean_offsets
        own = self.panel.clusters.sums(offsets.values**2) / rows
        of_a_row = np.maximum(variance(offsets.values), own - inside**2)
        return inside - outside, of_a_row * (1 / rows + 1 / others)

    @cached_property
    def _rows(self) -> Floats:
        return np.maximum(self.sizes, 1)

    @cached_property
    def _others(self) -> Floats:
        return np.maximum(len(self.codes) - self.sizes, 1)

    @property
    def apparent_scatter(self) -> tuple[float, float]:
        """Among series, chance included: of the mean of offsets, and of the log of their size."""
        means, squares = self._mean_offsets[0], np.maximum(self._mean_squares[0], 1e-12)
        offset, size = (np.cov(one, aweights=self.sizes) for one in (means, np.log(squares) / 2))
        return float(np.sqrt(offset)), float(np.sqrt(size))

    @cached_property
    def _mean_offsets(self) -> tuple[Floats, Floats]:
        return self._means(self.errors.offsets)

    @cached_property
    def _mean_squares(self) -> tuple[Floats, Floats]:
        return self._means(self.errors.squares)

    @cached_property
    def _size_inflation(self) -> Floats:
        """How many of each series' rows tell as much about its spread as one normal row."""
        rows, (inside, outside) = self._rows, self._mean_squares
        steadied = (rows * inside + STEADYING_ROWS * outside) / (rows + STEADYING_ROWS)
        usual, squares = np.maximum(steadied, 1e-12), self.errors.squares.values
        relative = by_blocks(lambda own, codes: own / usual[codes], squares, self.codes)
        dispersion = variance(relative) / 2 * (1 + 3 / (np.median(rows) + STEADYING_ROWS))
        return max(dispersion, 0.1 if self.errors.is_in_slots else 1.0) * self._memories[1]

    @cached_property
    def _memories(self) -> Floats:
        """Of offsets and of squares, which are correlated where errors are, if less so."""
        source = self.history or self
        memory, of_squares = (lags.inflation(self.latest_steps) for lags in source._lags_of_errors)
        of_squares = np.maximum(of_squares, (memory + 1 / memory) / 2)
        return np.minimum([memory, of_squares], self._rows)

    def _means(self, scores: Scores) -> tuple[Floats, Floats]:
        rows, others = self._rows, self._others
        doubts = (
            np.zeros(len(rows)) if scores.doubt is None else self.panel.clusters.sums(scores.doubt)
        )
        sums = self.panel.clusters.sums(scores.values)
        means = sums / rows, (sums.sum() - sums) / others
        return drawn_together(*means, doubts / rows + (doubts.sum() - doubts) / others)

    def memory(self, values: Floats | Mask) -> Floats:
        """Each series' inflation of the mean of these values."""
        return Lags(values, self.panel).inflation()

    @cached_property
    def _lags_of_errors(self) -> list[Lags]:
        lags = partial(Lags, panel=self.panel, unseen=self.counts_of_latest_steps)
        return [lags(self.errors.offsets.values), lags(self.errors.squares.values)]
