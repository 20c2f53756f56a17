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
from reportgen.models.inputs import Columns, count_rows, read_target
from reportgen.models.parameters import Parameters
from reportgen.models.quantile.noncrossing import Box, uncrossed
from reportgen.models.quantile.solver import solve, solve_by_category
from reportgen.models.quantile.standardised import Standardised
from reportgen.models.scaling import require_variation
from reportgen.readers.arrays import check_indexes
from reportgen.rows.encoding import Encoder
from reportgen.rows.observations import Features

# From this many on, it pays to solve for a feature's categories apart.
MANY_CATEGORIES = 25


class LinearQuantiles(Parameters):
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
        check_indexes({"X": X, "y": y})
        columns, rows = Columns.learn(X), count_rows(X)
        features, target = columns.features(X), read_target(y, rows)
        encoder = Encoder.learn(features)
        design, reach = _design(encoder, features, rows), None
        if self.noncrossing:
            reach = design
            if bounds is not None:
                corners = columns.features([np.atleast_1d(row) for row in bounds])
                reach = np.vstack([design, _design(encoder, corners, 2)])
        self.coefficients = fit_lines(design, target, self.levels, reach, features)
        self._columns, self._encoder = columns, encoder
        return self

    def predict(self, X: Any) -> QuantileForecast:
        features = self._features_to_predict(X)
        design = _design(self._encoder, features, count_rows(X))
        return lines_at(design, self.levels, self.coefficients)


def fit_lines(
    matrix: Floats, target: Floats, levels: Floats, reach: Floats | None, features: Features
) -> Floats:
    """Levels by (intercept, columns). The lines do not cross in the box that `reach` spans."""
    require_variation(target)
    data = Standardised.of(np.asfortranarray(matrix), target)
    largest = max(features, key=lambda feature: len(feature.categories or ()), default=None)
    if largest and len(largest.categories or ()) >= MANY_CATEGORIES:
        solution = solve_by_category(data.design, data.target, levels, largest.values)
    else:
        solution = solve(data.design, data.target, levels)
    if reach is None:
        return data.in_units(solution)
    return uncrossed(data, levels, solution, Box(reach.min(axis=0), reach.max(axis=0)))


def lines_at(matrix: Floats, levels: Floats, coefficients: Floats) -> QuantileForecast:
    return QuantileForecast(levels, (coefficients[:, 1:] @ matrix.T + coefficients[:, :1]).T)


def _design(encoder: Encoder, features: Features, rows: int) -> Floats:
    """Categories become one-hot columns, and an unseen one the mix of the training rows."""
    if not features:
        return np.empty((rows, 0))
    return encoder.matrix(features) + np.concatenate(encoder.shares)


def _read_levels(levels: Iterable[float]) -> Floats:
    try:
        ordered = sorted({tidy(level) for level in levels})
    except TypeError, ValueError:
        ordered = []
    if not ordered:
        raise InputError(f"levels must be a list of numbers like [0.1, 0.5, 0.9], not {levels!r}.")
    for level in ordered:
        if checked_level(level) in (0, 1):
            raise InputError(f"A fitted level must be strictly between 0 and 1, not {level:g}.")
    # scikit-learn's `clone` wants back the very array that it passed.
    return (
        levels
        if isinstance(levels, np.ndarray) and levels.tolist() == ordered
        else np.array(ordered)
    )
