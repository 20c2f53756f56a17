"""Linear quantile regression: exact, and without a penalty."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.model_base import DEFAULT_LEVELS
from reportgen.config.values import checked_level
from reportgen.errors import InputError
from reportgen.forecasts import QuantileForecast
from reportgen.forecasts.levels import tidy
from reportgen.models.inputs import Columns, read_target
from reportgen.models.quantile.noncrossing import Box, uncrossed
from reportgen.models.quantile.solver import Standardised, solve


class LinearQuantiles:
    """For each level, the line with the least pinball loss.

    With `noncrossing`, the lines are fitted jointly, so that they cannot cross anywhere in the box
    that the training columns span.

    >>> model = LinearQuantiles(levels=[0.5]).fit([0, 1, 2, 3, 4], [1, 3, 5, 7, 90])
    >>> print(model.coefficients.round(6))
    [[1. 2.]]
    """

    coefficients: Floats
    """Levels by columns, after the intercept. A text column has one for each of its categories."""

    def __init__(self, levels: Iterable[float] = DEFAULT_LEVELS, noncrossing: bool = False) -> None:
        self.levels = _read_levels(levels)
        self.noncrossing = noncrossing

    def fit(self, X: Any, y: Any, bounds: tuple[Any, Any] | None = None) -> Self:
        """Fit to rows X with targets y. `bounds`, a low and a high row, widen the box."""
        columns, table = Columns.read(X)
        target = read_target(y, len(table))
        self._columns = columns
        self._shares = {at: columns.one_hot(table, at).mean(axis=0) for at in columns.categories}
        design = self._design(table)
        data = Standardised.of(design, target)
        coefficients = data.in_units(solve(data.design, data.target, self.levels))
        if self.noncrossing:
            box = Box(design.min(axis=0), design.max(axis=0))
            if bounds is not None:
                corners = self._design(columns.encode([np.atleast_1d(row) for row in bounds]))
                box = Box(np.minimum(box.low, corners.min(0)), np.maximum(box.high, corners.max(0)))
            coefficients = uncrossed(data, self.levels, coefficients, box)
        self.coefficients = coefficients
        return self

    def predict(self, X: Any) -> QuantileForecast:
        if not hasattr(self, "coefficients"):
            raise InputError("Call fit before predict.")
        design = self._design(self._columns.encode(X))
        values = self.coefficients[:, 1:] @ design.T + self.coefficients[:, :1]
        return QuantileForecast(self.levels, values.T)

    def _design(self, table: Floats) -> Floats:
        """Categories become one-hot columns, and an unseen one the mix of the training rows."""
        if not self._shares:
            return table
        parts = [table[:, [at]] for at in range(table.shape[1])]
        for at, shares in self._shares.items():
            parts[at] = self._columns.one_hot(table, at)
            parts[at][~parts[at].any(axis=1)] = shares
        return np.hstack(parts)


def _read_levels(levels: Iterable[float]) -> Floats:
    try:
        ordered = sorted({tidy(level) for level in levels})
    except (TypeError, ValueError):
        ordered = []
    if not ordered:
        raise InputError(f"levels must be a list of numbers like [0.1, 0.5, 0.9], not {levels!r}.")
    for level in ordered:
        if checked_level(level) in (0, 1):
            raise InputError(f"A fitted level must be strictly between 0 and 1, not {level:g}.")
    return np.array(ordered)
