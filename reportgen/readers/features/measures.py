"""Rough measures of how columns relate, for telling what a column is."""

from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats, Ints, Mask, random_rows

_ROWS_TO_COMPARE = 2000


def some_rows(usable: Mask) -> Ints:
    """The same sample each time, in file order. Every nth row might all be of one series."""
    rows = np.flatnonzero(usable)
    return rows[random_rows(len(rows), _ROWS_TO_COMPARE)]


def ranks(values: Floats) -> Floats:
    """From -1 to 1, so that neither units, skew nor a stray value matters."""
    _, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((2 * np.cumsum(counts) - counts)[positions] / len(values) - 1)


def rank_correlation(first: Floats, second: Floats) -> float:
    """Spearman's, over the rows that have both. It is 0 for a constant."""
    both = ~np.isnan(first + second)
    a, b = ranks(first[both]), ranks(second[both])
    return float(a @ b / np.sqrt((a @ a) * (b @ b))) if a.any() and b.any() else 0.0


def unexplained(values: Floats, terms: Sequence[Floats]) -> float:
    """1 - adjusted R² of least squares. It is 1 if too few rows are left to tell."""
    design = np.column_stack([np.ones(len(values)), *terms])
    coefficients, _, rank, _ = np.linalg.lstsq(design, values)
    if len(values) - rank < 5 or not np.ptp(values):
        return 1.0
    residuals = values - design @ coefficients
    # The floor keeps rounding errors from being compared.
    return max(1e-9, float(residuals @ residuals / (len(values) - rank) / np.var(values, ddof=1)))
