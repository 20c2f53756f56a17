"""How far rows lie from forecasts that say nothing beyond their last quantile or member."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from reportgen.arrays import Floats, by_blocks, random_rows
from reportgen.forecasts import Forecast
from reportgen.forecasts.levels import LevelPair

# More rows than this do not move a median.
ROWS_FOR_A_MEDIAN = 100_000


class Sides(NamedTuple):
    """A forecast's median, and the main interval that lies around it."""

    pair: LevelPair
    lower: Floats
    median: Floats
    upper: Floats
    scale: Floats

    @classmethod
    def of(cls, forecast: Forecast) -> Sides | None:
        pair = forecast.main_interval
        if pair is None or not pair.lower < 0.5 < pair.upper:
            return None
        lower, median, upper = map(forecast.quantile, (pair.lower, 0.5, pair.upper))
        return cls(pair, lower, median, upper, forecast.scale)

    def plain_z(self, observed: Floats) -> Floats:
        """Each error in the sigmas of its own side. NaN for a row without any width."""

        def z(
            observed: Floats, lower: Floats, median: Floats, upper: Floats, scale: Floats
        ) -> Floats:
            below, above = self._sigmas(lower, median, upper)
            # A side that is nearly shut, as by crossing, would make a small error look vast.
            side = np.maximum(np.where(observed > median, above, below), scale / 2)
            return (observed - median) / np.where(side > 0, side, np.nan)

        return by_blocks(z, observed, *self[1:])

    def z_in_tails(self, low: Floats, high: Floats, least_sigma: float) -> Floats:
        """The z of the nearest value from `low` to `high`, if each tail goes on as a shifted
        log-normal through the median and the ends. That is a normal where the sides are equal."""
        reach, some = ndtri((1 + self.pair.coverage) / 2), random_rows(len(low), ROWS_FOR_A_MEDIAN)
        below, above = self._sigmas(
            self.lower[some], self.median[some], self.upper[some], least_sigma
        )
        usual_lean = np.median(np.log(above / below))

        def z(
            low: Floats, high: Floats, lower: Floats, median: Floats, upper: Floats, scale: Floats
        ) -> Floats:
            below, above = self._sigmas(lower, median, upper, least_sigma)
            errors = np.clip(median, low, high) - median
            # Half of a row's lean is taken from all rows, since an ensemble's own is partly chance.
            skew = np.maximum(np.sign(errors) * (np.log(above / below) + usual_lean) / 2, 1e-9)
            widths = np.abs(errors) / (
                np.maximum(np.where(errors > 0, above, below), scale) * reach
            )
            return np.sign(errors) * reach * np.log1p(widths * np.expm1(skew)) / skew

        return by_blocks(z, low, high, *self[1:])

    def _sigmas(
        self, lower: Floats, median: Floats, upper: Floats, least: float = 0
    ) -> tuple[Floats, Floats]:
        """Of the normals that would reach each end from the median."""
        below, above = (
            (lower - median) / ndtri(self.pair.lower),
            (upper - median) / ndtri(self.pair.upper),
        )
        return np.maximum(below, least), np.maximum(above, least)
