"""What quantile curves fitted to all rows show: where they cross, and how well they are known."""

from itertools import pairwise

import numpy as np

from reportgen import words
from reportgen.arrays import Floats
from reportgen.models.full_fit import Lines, QuantileCurves
from reportgen.results.fits import Coefficient, Curves, LineCrossing
from reportgen.rows.regions import value_in_words


def confidence_band(replicates: Floats) -> Floats:
    """Pointwise 95% bootstrap percentiles, low then high."""
    return np.quantile(replicates, [0.025, 0.975], axis=0, method="weibull")


def line_crossings(fan: QuantileCurves) -> list[LineCrossing]:
    """Where each adjacent pair of straight lines meets, nearest to the data first."""
    (start, end), forecast = fan.grid.values[[0, -1]], fan.forecast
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


def describe_curves(fan: QuantileCurves) -> Curves:
    crossed = int(fan.forecast.crossings().any(axis=1).sum())
    lines = line_crossings(fan) if fan.lines else []
    held = ", with the other features at typical values" if fan.others_held else ""
    message = (
        f"Fitted to all rows, the quantiles are out of order at {crossed or 'none'} of "
        f"{len(fan.forecast)} points along {fan.grid.name}{held}."
    )
    if lines:
        line = lines[0]
        message += (
            f" The {words.level(line.lower)} and {words.level(line.upper)} lines meet where "
            f"{fan.grid.name} is {value_in_words(fan.grid, line.x)}, "
            f"{'inside' if line.inside else 'at or beyond the edge of'} the data."
        )
    return Curves(
        along=fan.grid.name,
        grid_points=len(fan.forecast),
        crossed_points=crossed,
        line_crossings=lines,
        coefficients=_coefficients(fan.lines, fan.forecast.levels) if fan.lines else [],
        message=message,
    )


def _coefficients(lines: Lines, levels: Floats) -> list[Coefficient]:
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
