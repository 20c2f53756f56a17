"""The errors of a normal forecast, measured in its own sigmas."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen import words
from reportgen.analysis.gauge import Regional, Shape
from reportgen.analysis.stats.dependence import Dependence
from reportgen.analysis.stats.estimates import Estimate, std_bound, t_estimate
from reportgen.analysis.stats.neighbours import echo_factor
from reportgen.analysis.stats.normality import Moments, judge_normality
from reportgen.arrays import Floats
from reportgen.config.thresholds import Thresholds
from reportgen.forecasts import NormalForecast
from reportgen.rows.observations import Observations
from reportgen.rows.regions import Regions

# Small normal samples often show this much excess kurtosis.
CHANCE_KURTOSIS = 0.5


@dataclass(frozen=True)
class ZGauge:
    errors: Floats
    forecast: NormalForecast
    observations: Observations
    dependence: Dependence

    @cached_property
    def _echo(self) -> float:
        return echo_factor(self.observations, self.forecast, self.errors)

    @cached_property
    def moments(self) -> Moments:
        return Moments.of(self.errors)

    def bias(self, rate: float) -> Estimate:
        return t_estimate(self.moments.mean, *self.dependence.mean_error(self.errors), rate)

    def spread(self, rate: float) -> Estimate:
        """The chi-square interval, on fewer degrees of freedom for heavy tails and dependence."""
        rows, std = len(self.errors), self.moments.std
        spent_on_mean = min(self.dependence.inflation(self.errors).factor, rows / 2)
        factor = max(
            self.dependence.squares_factor(self.errors, 1.0),
            self.dependence.inflation(np.abs(self.errors - self.moments.mean)).factor,
        )
        dof = (rows - spent_on_mean) / (factor * self._echo)
        unbiased = std * np.sqrt((rows - 1) / (rows - spent_on_mean))
        heaviness = max(self.moments.kurtosis, 0.0)
        low = std_bound(unbiased, dof / (1 + max(heaviness - CHANCE_KURTOSIS, 0) / 2), rate / 2)
        # A sample that lacks the rare large errors understates its variance and its tails together.
        high = std_bound(unbiased, dof / (1.1 + min(heaviness, rows / 20)), 1 - rate / 2)
        return Estimate(std, min(low, std), high)

    def shape(self, rate: float, thresholds: Thresholds) -> Shape | str:
        return judge_normality(
            self.errors, self.moments, self.observations.rows, self.dependence, rate, thresholds
        )

    def local_bias(self, regions: Regions) -> Regional:
        inside, outside = _means(regions, self.errors)
        sizes, rest = regions.sides
        own, others = self._variances(regions, self.errors - inside[regions.codes])
        pooled = self.moments.std**2 * (1 / sizes + 1 / rest)
        # A small, noisy region would fool the pooled variance.
        variance = np.maximum(pooled, own / sizes + others / rest)
        return Regional(inside, outside, inside - outside, variance, self.errors)

    def local_spread(self, regions: Regions) -> Regional:
        sizes, rest = regions.sides
        deviations = self.errors - regions.means(self.errors)[regions.codes]
        own, others = self._variances(regions, deviations)
        # The root of a normal error's size is itself nearly normal, and outliers barely move it.
        deviations *= np.sqrt(sizes / np.maximum(sizes - 1, 1))[regions.codes]
        scores = np.sqrt(np.abs(deviations, out=deviations), out=deviations)
        inside, outside = _means(regions, scores)
        variance = self._echo * scores.var(ddof=1) * (1 / sizes + 1 / rest)
        return Regional(np.sqrt(own), np.sqrt(others), inside - outside, variance, scores)

    def bias_in_words(self) -> str:
        mean = self.moments.mean
        if abs(mean) < 0.005:
            return "Measurements are centred on the predictions"
        side = "above" if mean >= 0 else "below"
        return f"Measurements average {words.fixed(abs(mean))} sigma {side} the predictions"

    def spread_in_words(self) -> str:
        return f"Errors are {words.fixed(self.moments.std)} times as large as the model states"

    @staticmethod
    def _variances(regions: Regions, deviations: Floats) -> tuple[Floats, Floats]:
        squares, dof = regions.sums(deviations**2), np.maximum(regions.sizes - 1, 0)
        others = np.maximum(squares.sum() - squares, 0) / np.maximum(dof.sum() - dof, 1)
        return squares / np.maximum(dof, 1), others


def _means(regions: Regions, values: Floats) -> tuple[Floats, Floats]:
    sums = regions.sums(values)
    sizes, rest = regions.sides
    return sums / sizes, (sums.sum() - sums) / rest
