"""What the values of columns show: whether they behave like predictions or error bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.values import constant
from reportgen.readers.cells.numbers import rough_numbers
from reportgen.readers.features.measures import rank_correlation, some_rows
from reportgen.readers.table import Table

# Limits on `distance`. The target's own mean is at 1, and its shuffled values at about 1.4.
VERY_CLOSE, CLOSE, FOLLOWS, NEAR = 0.45, 0.65, 0.95, 2.5
_MOST_ENDS = 20


@dataclass(frozen=True)
class Values:
    """A sample of the measured rows, for each column that holds numbers."""

    observed: Floats
    columns: dict[str, Floats]

    @classmethod
    def of(cls, table: Table, target: str, names: Sequence[str]) -> Self:
        observed = rough_numbers(table.column(target))
        rows, wanted = some_rows(~np.isnan(observed)), set(names)
        if len(rows):
            # Beside a code such as -999, any column would seem close to the other values.
            low, high = np.quantile(observed[rows], [0.25, 0.75])
            rows = rows[np.abs(observed[rows] - low) <= (20 * (high - low) or np.inf)]
        sample = (one.with_cells(one.cells[rows]) for one in table.columns if one.name in wanted)
        columns = {column.name: rough_numbers(column) for column in sample}
        return cls(observed[rows], {n: v for n, v in columns.items() if not np.isnan(v).all()})

    def distance(self, *names: str) -> float:
        """The mean absolute error of these columns' middle, over that of the target's own mean."""
        spread = self._error(self.observed.mean()) if len(self.observed) > 2 else 0
        return self._error(self._middle(*names)) / spread if spread else 0.0

    def correlation(self, *names: str) -> float:
        return rank_correlation(self.observed, self._middle(*names))

    def is_unbiased(self, name: str) -> bool:
        """Whether a line through it would do little better. An input needs a slope of its own."""
        values = self.columns[name]
        known, design = ~np.isnan(values), np.column_stack([np.ones(len(values)), values])
        line = design @ np.linalg.lstsq(design[known], self.observed[known])[0]
        # A few large rows decide the errors, so see where it stands among all of them too.
        standing = np.searchsorted(np.sort(self.observed), values[known]).mean() / len(values)
        excess = self._error(values) - 1.3 * self._error(line)
        return bool(abs(standing - 0.5) < 0.15 and excess <= 1e-9 * self.observed.std())

    def is_of_logarithm(self, name: str) -> bool:
        values = self.columns[name]
        return self._error(np.exp(values.clip(max=200))) < self._error(values)

    def is_varied(self, name: str) -> bool:
        """Settings and ratings repeat their values. What a model computes seldom does."""
        values = self.columns[name][~np.isnan(self.columns[name])]
        return len(np.unique(values)) > min(len(values) / 2, 50)

    def is_whole(self, name: str) -> bool:
        return not np.any(self.columns[name] % 1 > 0)

    def is_code(self, name: str) -> bool:
        """Such as the number of a fold, or a year."""
        codes = np.unique(self.columns[name])
        return self.is_whole(name) and len(codes) <= 24 and bool(codes[0] <= 1 or codes[0] > 1900)

    def share_rising(self, lower: str, upper: str) -> float:
        """Among the rows in which the two differ."""
        gaps = self.columns[upper] - self.columns[lower]
        return float(np.mean(gaps[np.abs(gaps) > 0] > 0)) if np.any(np.abs(gaps) > 0) else 0.5

    def is_centred_on_target(self, names: Sequence[str]) -> bool:
        """Whether the target was computed from these, as from replicates, or they from it."""
        stacked = np.array([self.columns[name] for name in names])
        spread = np.nansum(np.ptp(stacked, axis=0)) / len(self.observed)
        return bool(self._error(stacked.mean(axis=0)) < 0.02 * spread)

    def ends(self, names: Sequence[str], within: float) -> list[tuple[str, str]]:
        """Pairs that are always in order and about the target, from the one that holds it most."""
        near = [name for name in names if self.distance(name) < 20]
        near.sort(key=lambda name: -self.correlation(name))
        held = {}
        for pair in permutations(near[:_MOST_ENDS], 2):
            low, high = (self.columns[name] for name in pair)
            is_about = self.share_rising(*pair) > 0.98 and self.distance(*pair) < within
            if is_about and rank_correlation(low, high) > 0.5:
                held[pair] = float(np.mean((low <= self.observed) & (self.observed <= high)))
        return sorted((pair for pair in held if held[pair] > 0.1), key=lambda pair: -held[pair])

    def is_the_error(self, name: str, mean: str) -> bool:
        """A column called error may just be the miss itself: absolute, squared or relative."""
        misses = np.abs(self.observed - self._middle(mean))
        relative = misses / np.where(self.observed == 0, np.nan, np.abs(self.observed))
        return any(rank_correlation(self.columns[name], one) > 0.985 for one in (misses, relative))

    def is_sized_like_errors(self, name: str, mean: str) -> bool:
        """As a standard deviation, a variance or a share, even a badly wrong one."""
        size, error = abs(float(np.nanmean(self.columns[name]))), self._error(self._middle(mean))
        widths = (size, size**0.5, size * np.abs(self.observed).mean())
        return any(error / 15 < width < error * 6 for width in widths)

    def grows_with_errors(self, name: str, mean: str) -> bool:
        misses = np.abs(self.observed - self._middle(mean))
        return bool(rank_correlation(self.columns[name], misses) > max(0.2, 3 / len(misses) ** 0.5))

    def _middle(self, *names: str) -> Floats:
        """A name that is no column stands for a number, as in --mean 0."""
        if names[0] not in self.columns:
            return np.full(len(self.observed), constant(names[0]) or 0.0)
        columns = [self.columns[name] for name in names]
        return np.asarray(np.median(columns, axis=0)) if columns[1:] else columns[0]

    def _error(self, centre: Floats | float) -> float:
        errors = np.abs(self.observed - centre)
        return float(np.inf if np.isnan(errors).all() else np.nanmean(errors))
