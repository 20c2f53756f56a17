"""How a local check shares its false-alarm budget among its tests (a weighted Bonferroni rule)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.analysis.evidence import WIDTH, Evidence
from reportgen.analysis.scan import Scan
from reportgen.arrays import Floats, Mask, quantiles
from reportgen.caching import cached_property
from reportgen.config.model_base import BY_PREDICTION

Aspect = Literal["offset", "size"]

# Shares of the budget. The first goes to the commonest fault of each aspect: an offset in the
# highest or lowest predictions, which an optimiser picks, and a sigma that runs against the error.
FOR_THE_COMMONEST, FOR_PAIRS = 0.55, 0.12
# Of a feature's share, for a steady trend along it, or for many categories that differ a little.
FOR_THE_WHOLE = 0.5
END_OF_PREDICTIONS = (0.07, 0.22)
FEWEST_CATEGORIES = 4


@dataclass(frozen=True)
class ScanBudget:
    evidence: Evidence
    aspect: Aspect

    def of_places(self, are_usable: Mask) -> Floats:
        scan = self._scan
        (owners, starts, _), windows = scan.windows, len(scan.at_an_end)
        usable, usable_cells = are_usable[:windows], are_usable[windows:]
        # A range from one end and the range that completes it are one test, as are two categories.
        is_twin = scan.at_an_end & (starts > 0) & self._has_two_sides[owners]
        tests = np.maximum(np.bincount(owners, usable & ~is_twin, len(scan.axes)), 1)
        shares = (self._axis_share * (1 - FOR_THE_WHOLE * self.has_whole) / tests)[owners]
        if self.aspect == "offset" and self._commonest is not None:
            size = scan.sizes[:windows] / len(self.evidence.errors)
            ends = usable & scan.at_an_end & (owners == self._commonest)
            ends &= (END_OF_PREDICTIONS[0] < size) & (size < END_OF_PREDICTIONS[1])
            shares += ends * FOR_THE_COMMONEST / max(ends.sum(), 1)
        of_cell = self.of_pair_test(max(int(usable_cells.sum()), 1))
        return np.append(shares, np.full(len(usable_cells), of_cell))

    def of_trend(self, axis: int, is_falling: bool) -> float:
        runs_against = self.aspect == "size" and axis == self._commonest and is_falling
        extra = 2 * FOR_THE_COMMONEST if runs_against else 0  # Twice, since one side is tested.
        return self._axis_share * FOR_THE_WHOLE + extra

    def of_categories(self, has_usable_places: bool) -> float:
        return self._axis_share * (FOR_THE_WHOLE if has_usable_places else 1)

    def of_pair_test(self, tests: int) -> float:
        """The cells of all pairs take one half, and their diagonals the other."""
        return FOR_PAIRS / 2 / tests

    @property
    def _scan(self) -> Scan:
        return self.evidence.scan

    @cached_property
    def _has_two_sides(self) -> Mask:
        return np.array([axis.is_ordered or len(axis.sizes) == 2 for axis in self._scan.axes])

    @cached_property
    def has_whole(self) -> Mask:
        """Whether each axis is also tested as a whole, for a trend or between its categories."""
        return np.array(
            [
                len(axis.sizes) >= 3
                if axis.is_ordered
                else (axis.sizes > 1).sum() >= FEWEST_CATEGORIES
                for axis in self._scan.axes
            ]
        )

    @cached_property
    def _commonest(self) -> int | None:
        names = [axis.feature.name for axis in self._scan.axes]
        name = BY_PREDICTION if self.aspect == "offset" else WIDTH
        if name not in names:
            return None
        if name == WIDTH:  # One that hardly varies cannot run against the error by much.
            low, high = quantiles(self._scan.axes[names.index(name)].feature.values, 0.1, 0.9)
            if high < self.evidence.thresholds.local_spread * low:
                return None
        return names.index(name)

    @cached_property
    def _axis_share(self) -> float:
        taken = 0.0 if self._commonest is None else FOR_THE_COMMONEST
        taken += FOR_PAIRS if len(self._scan.paired) > 1 else 0.0
        return (1 - taken) / len(self._scan.axes)
