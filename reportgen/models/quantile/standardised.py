"""A regression without units or correlated columns, which is the form that the solver takes."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.models.quantile.designs import row_blocks
from reportgen.models.scaling import Scaling

# Directions with less spread than this, relative to the widest, count as collinear.
COLLINEAR = 1e-10
ROWS_FOR_A_MEDIAN = 5000


@dataclass(frozen=True)
class Standardised:
    """An intercept, then columns with a mean square of 1, and a target of unit scale."""

    design: Floats
    target: Floats
    to_columns: Floats
    """Takes coefficients of `design` to the least-norm ones for an intercept and the columns."""
    collinear: Floats
    """Rows of coefficients, for an intercept and the columns, that are zero on all the data."""
    centre: float
    scale: float

    @classmethod
    def of(cls, table: Floats, target: Floats) -> Self:
        rows, columns = table.shape
        scaling = Scaling.of(table)
        varying = np.flatnonzero(scaling.factor)
        scaled = scaling.apply(table)
        stacked = np.vstack([np.linalg.qr(scaled[block], "r") for block in row_blocks(rows)])
        triangle = np.asarray(np.linalg.qr(stacked, "r"))
        _, spreads, directions = np.linalg.svd(triangle[:, varying] / np.sqrt(rows))
        # Columns far from zero, such as epoch seconds, carry larger rounding errors.
        rounding = 4 * np.linalg.norm(np.spacing(scaling.mean) * scaling.factor)
        rank = np.count_nonzero(spreads > max(COLLINEAR, float(rounding)))
        directions[:rank] /= spreads[:rank, None]
        directions = directions @ np.eye(columns)[varying]
        design = np.ones((rows, 1 + rank), order="F")
        np.matmul(directions[:rank], scaled.T, out=design.T[1:])

        slopes = directions * scaling.factor
        lines = np.column_stack([-slopes @ scaling.mean, slopes])
        to_columns = np.vstack([np.eye(1, 1 + columns), lines[:rank]])

        # Medians, so that outliers do not cost the other rows their precision.
        centre = _rough_median(target)
        distances = np.abs(target - centre)
        scale = _rough_median(distances[distances > 0])
        return cls(design, (target - centre) / scale, to_columns, lines[rank:], centre, scale)

    def in_units(self, solution: Floats) -> Floats:
        """Coefficients for an intercept and the columns, in the target's units."""
        coefficients = self.scale * solution @ self.to_columns
        coefficients[..., 0] += self.centre
        return coefficients


def _rough_median(values: Floats) -> float:
    return float(np.median(values[:: len(values) // ROWS_FOR_A_MEDIAN + 1]))
