"""What the values of columns show: whether they behave like predictions or error bars."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.readers.feature_values import rank_correlation, some_rows
from reportgen.readers.numbers import rough_numbers
from reportgen.readers.table import Table

# Limits on `distance`. The target's own mean is at 1, and its shuffled values at about 1.4.
CLOSE, FOLLOWS, NEAR = 0.65, 0.95, 2.5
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
        sample = table.take(np.isin(np.arange(len(table)), rows, kind="table"))
        columns = {one.name: rough_numbers(one) for one in sample.columns if one.name in wanted}
        return cls(observed[rows], {n: v for n, v in columns.items() if not np.isnan(v).all()})

    def centre(self, names: Sequence[str]) -> Floats:
        """The middle of some columns."""
        return np.asarray(np.median([self.columns[name] for name in names], axis=0))

    def typical_error(self, centre: Floats) -> float:
        errors = np.abs(self.observed - centre)
        return float(np.inf if np.isnan(errors).all() else np.nanmean(errors))

    def distance(self, centre: Floats) -> float:
        """The mean absolute error, over that of the target's own mean."""
        spread = self.typical_error(self.observed.mean()) if len(self.observed) > 2 else 0
        return self.typical_error(centre) / spread if spread else 0.0

    def correlation(self, centre: Floats) -> float:
        return rank_correlation(self.observed, centre)

    def is_unbiased(self, centre: Floats) -> bool:
        """Whether a line through it would do little better. An input needs a slope of its own."""
        known = ~np.isnan(centre)
        design = np.column_stack([np.ones(len(centre)), centre])
        line = design @ np.linalg.lstsq(design[known], self.observed[known])[0]
        is_level = (
            abs(np.mean(np.searchsorted(np.sort(self.observed), centre[known])) / len(centre) - 0.5)
            < 0.15
        )
        excess = self.typical_error(centre) - 1.3 * self.typical_error(line)
        return bool(is_level and excess <= 1e-9 * self.observed.std())

    def is_varied(self, name: str) -> bool:
        """Settings, counts and ratings repeat their values. What a model computes seldom does."""
        values = self.columns[name][~np.isnan(self.columns[name])]
        return len(np.unique(values)) > min(len(values) / 2, 50)

    def share_in_order(self, lower: str, upper: str) -> float:
        gaps = self.columns[upper] - self.columns[lower]
        return int(np.sum(gaps > 0)) / max(1, int(np.sum(np.abs(gaps) > 0)))

    def is_centred_on_target(self, names: Sequence[str]) -> bool:
        """Whether the target was computed from these, as from replicates, or they from it."""
        stacked = np.array([self.columns[name] for name in names])
        spread = np.nansum(np.ptp(stacked, axis=0)) / len(self.observed)
        return self.typical_error(stacked.mean(axis=0)) < 0.02 * spread

    def ends(self, names: Sequence[str], within: float) -> tuple[str, str] | None:
        """Two columns of which one is always below the other, with the target about between."""
        rising = [name for name in names if self.distance(self.columns[name]) < 20]
        rising.sort(key=lambda name: -self.correlation(self.columns[name]))
        for lower, upper in permutations(rising[:_MOST_ENDS], 2):
            low, high = self.columns[lower], self.columns[upper]
            holds = np.mean((low <= self.observed) & (self.observed <= high)) > 0.1
            is_pair = holds and self.share_in_order(lower, upper) > 0.98
            is_pair = is_pair and rank_correlation(low, high) > 0.5
            if is_pair and self.distance((low + high) / 2) < within:
                return lower, upper
        return None

    def could_be_width(self, name: str, centre: Floats) -> bool:
        """A column called error may just be the distance between target and prediction."""
        widths, error = self.columns[name], self.typical_error(centre)
        differences = np.abs(widths - np.abs(self.observed - centre))
        return bool(np.any(differences > 0.1 * error)) and not np.any(widths < 0)

    def is_sized_like_errors(self, name: str, centre: Floats) -> bool:
        """As a standard deviation or a variance, even a badly wrong one."""
        size, error = float(np.nanmean(self.columns[name])), self.typical_error(centre)
        return any(error / 15 < width < error * 6 for width in (size, size**0.5))

    def grows_with_errors(self, name: str, centre: Floats) -> bool:
        correlation = rank_correlation(self.columns[name], np.abs(self.observed - centre))
        return correlation > max(0.2, 3 / len(centre) ** 0.5)
