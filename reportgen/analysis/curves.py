"""What quantile curves fitted to all rows show: where they cross, and how well they are known."""

from itertools import pairwise

import numpy as np

from reportgen.arrays import Floats
from reportgen.models.full_fit import Lines, QuantileCurves
from reportgen.results.fits import Coefficient, LineCrossing


def confidence_band(replicates: Floats) -> Floats:
    """Pointwise 95% bootstrap percentiles, low then high."""
    return np.quantile(replicates, [0.025, 0.975], axis=0, method="weibull")


def line_crossings(curves: QuantileCurves) -> list[LineCrossing]:
    """Where each adjacent pair of straight lines meets, nearest to the data first."""
    (start, end), forecast = curves.grid.values[[0, -1]], curves.forecast
    first, last = forecast.values[[0, -1]]
    found = []
    for lower, upper in pairwise(range(len(forecast.levels))):
        gap_at_start, gap_at_end = first[upper] - first[lower], last[upper] - last[lower]
        if abs(gap_at_start - gap_at_end) <= forecast.rounding:
            continue
        way = gap_at_start / (gap_at_start - gap_at_end)
        found.append(
            LineCrossing(
                lower=forecast.levels[lower],
                upper=forecast.levels[upper],
                x=start + way * (end - start),
                y=first[lower] + way * (last[lower] - first[lower]),
                inside=bool(
                    way > 0 and way < 1 and min(gap_at_start, gap_at_end) < -forecast.rounding
                ),
            )
        )
    return sorted(found, key=lambda line: (not line.inside, abs(line.x - (start + end) / 2)))


def coefficients(lines: Lines, levels: Floats) -> list[Coefficient]:
    band = None if lines.replicates is None else confidence_band(lines.replicates)
    return [
        Coefficient(
            term=term,
            level=level,
            value=lines.coefficients[row, column],
            interval=None if band is None else (band[0, row, column], band[1, row, column]),
        )
        for column, term in enumerate(lines.terms)
        for row, level in enumerate(levels)
    ]
