"""Where measurements fell in their forecasts."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats, Ints, by_blocks


@dataclass(frozen=True)
class Placement:
    """The probability integral transform (PIT) of each row, as a normal score z = Φ⁻¹(PIT).

    Under a right forecast of any form, z is standard normal. Ties, rounding, limits and the gaps
    between quantiles leave only a range for it, from `low` to `high`. Rows with the same range may
    share one entry, which `cases` then gives for each row.
    """

    low: Floats
    high: Floats
    cases: Ints | None = None
    inner: tuple[Floats, Floats] | None = None
    """A tie with a quantile leaves the ends themselves in doubt: they may lie as far in as this."""

    @classmethod
    def among(cls, levels: Floats, lowest: Ints, highest: Ints) -> Placement:
        """From the first and last slot between `levels` that each row reaches, counted from 0."""
        cuts = ndtri(np.r_[0, levels, 1])
        if np.array_equal(lowest, highest):
            return cls(cuts[:-1], cuts[1:], lowest)
        distinct, cases = compact(lowest.astype(np.intp) * len(cuts) + highest)
        first, last = np.divmod(distinct, len(cuts))
        return cls(cuts[first], cuts[last + 1], cases)

    @property
    def is_exact(self) -> bool:
        return self.low is self.high

    def by_row(self, by_case: Floats) -> Floats:
        return by_case if self.cases is None else by_blocks(by_case.take, self.cases)


def tally(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct codes, and how often each occurs."""
    if not _are_small(codes):
        return np.unique(codes, return_counts=True)
    counts = np.bincount(codes)
    return np.flatnonzero(counts), counts[counts > 0]


def compact(codes: Ints) -> tuple[Ints, Ints]:
    """The distinct codes, and each row's place among them."""
    if not _are_small(codes):
        return np.unique(codes, return_inverse=True)
    is_used = np.zeros(int(codes.max()) + 1, bool)
    is_used[codes] = True
    places = codes.astype(np.intp, copy=False) if is_used.all() else (np.cumsum(is_used) - 1)[codes]
    return np.flatnonzero(is_used), places


def _are_small(codes: Ints) -> bool:
    """Whether a table of all codes up to the largest is cheaper than a sort."""
    return bool(len(codes) and codes.max() <= 8 * len(codes) + 10_000)
