"""A forecast beside its observations, with what several checks need worked out once."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen.analysis.baselines import losses_of
from reportgen.analysis.cycles import cycle_of, cycles_shown_by
from reportgen.analysis.errors import Errors
from reportgen.analysis.scan import MOST_PAIRED, Axis, Scan
from reportgen.analysis.series import SeriesTests
from reportgen.analysis.skill import Skill, measure_skill
from reportgen.analysis.stats.estimates import share_estimate
from reportgen.analysis.stats.neighbours import neighbour_factor
from reportgen.analysis.stats.normality import Moments
from reportgen.analysis.stats.panel import Panel
from reportgen.arrays import Floats, Mask, random_rows, variance
from reportgen.caching import cached_property, once
from reportgen.config.model_base import BY_PREDICTION
from reportgen.config.thresholds import Thresholds
from reportgen.forecasts import Forecast, scores
from reportgen.forecasts.levels import LevelPair
from reportgen.results.checks import Coverage
from reportgen.rows.clusters import Inflation
from reportgen.rows.dependence import Dependence, VariancePart
from reportgen.rows.observations import Feature, Observations, Predictions
from reportgen.rows.regions import Regions

Unjudged = Literal["too-few-rows", "constant-target", "no-sigma", "no-level"]

WIDTH = "stated sigma"
FEWEST_ROWS = 3
# Held-out predictions of a flat model mirror the rows left out. Variation this slight, against
# the size of the errors or of the width itself, is that mirror and no property of the model.
FLAT_CENTRE = 0.25
FLAT_WIDTH = 0.1
# An inflation with fewer degrees of freedom can come out at half its size.
LOOSELY_MEASURED = 30
# Of what exact errors would tell about their spread.
NEARLY_EXACT = 0.8
# This many rows show every local fault that is large enough to matter.
MOST_ROWS_SCANNED = 50_000


@dataclass(frozen=True)
class Evidence:
    predictions: Predictions
    thresholds: Thresholds
    past_inflation: Inflation | None = None
    """For the rows since a change: how much all steps show that their errors share."""
    wants_estimates: bool = True
    """Without them, a check that cannot fire may stop early."""

    @property
    def observations(self) -> Observations:
        return self.predictions.observations

    @property
    def observed(self) -> Floats:
        return self.observations.observed

    @property
    def forecast(self) -> Forecast:
        return self.predictions.forecast

    @property
    def rows(self) -> int:
        return len(self.observed) // self.predictions.repeats

    @property
    def has_changed(self) -> bool:
        return self.past_inflation is not None

    @cached_property
    def dependence(self) -> Dependence:
        return Dependence.of(self.observations)

    @cached_property
    def zero_sigma(self) -> Mask:
        return self.forecast.zero_sigma

    @property
    def judged(self) -> Evidence:
        """The rows that have a z."""
        return self._with_sigma or self

    @cached_property
    def why_unjudged(self) -> Unjudged | None:
        if self.rows < FEWEST_ROWS:
            return "too-few-rows"
        if np.ptp(self.observed) == 0:
            return "constant-target"
        if self.judged.rows < FEWEST_ROWS:
            return "no-sigma"
        return None if self.forecast.checked_levels else "no-level"

    @cached_property
    def errors(self) -> Errors:
        """Of the judged rows."""
        if self._with_sigma:
            return self._with_sigma.errors
        placement = self.forecast.place(*self.observations.spans())
        return Errors(placement, np.array(self.forecast.checked_levels))

    @property
    def row_z(self) -> Floats:
        """For every row, with NaN where there is none."""
        if self.forecast.checked_levels and self.judged is self:
            return self.errors.z
        z = np.full(len(self.observed), np.nan)
        if self.forecast.checked_levels:
            z[~self.zero_sigma] = self.errors.z
        return z

    @cached_property
    def moments(self) -> Moments:
        return Moments.of(self.errors.z)

    @cached_property
    def inflation(self) -> Inflation:
        """Of the variance of Mean(z)."""
        own, past = self.judged.dependence.inflation(self.errors.z), self.past_inflation
        return past if past and past.dof > own.dof else own

    @cached_property
    def least_inflation(self) -> float:
        """What overlapping forecasts show within each series. Shared shocks can only add to it."""
        panel = Panel.of(self.judged.observations)
        if panel and panel.dependence.overlap and self.inflation.dof < LOOSELY_MEASURED:
            return panel.overlap_inflation(self.errors.z)
        return 0.0

    @cached_property
    def variance_parts(self) -> list[VariancePart]:
        return self.judged.dependence.variance_parts(self.errors.z, self.errors.information[0])

    @cached_property
    def rows_for_spread(self) -> float:
        """The independent rows that would tell as much about the size and shape of the errors."""
        variances, dofs = np.array(self.variance_parts).T
        if not variances.any():
            return self.independent_rows
        shares = variances / variances.sum()
        return min(float(1 + 1 / np.sum(shares**2 / dofs)), len(self.errors))

    @cached_property
    def neighbour_factor(self) -> float:
        judged, errors = self.judged, self.errors
        return (
            neighbour_factor(judged.observations, judged.forecast, errors.z)
            if errors.is_exact
            else 1
        )

    @cached_property
    def independent_rows(self) -> int:
        if self.why_unjudged:
            return self.rows
        if self.inflation is self.past_inflation:
            return int(np.clip(round(len(self.errors) / self.inflation.factor), 1, self.rows))
        return min(self.judged.dependence.independent_rows(self.errors.z), self.rows)

    @cached_property
    def for_scans(self) -> Evidence:
        """The judged rows, or a sample of very many."""
        judged = self.judged
        if (rows := len(judged.observed)) <= 4 * MOST_ROWS_SCANNED:
            return judged
        sample = random_rows(rows, MOST_ROWS_SCANNED)
        return replace(self, predictions=judged.predictions.take(sample))

    @cached_property
    def features(self) -> list[Feature]:
        """Of the judged rows: everything that calibration should not depend on."""
        rows, forecast = self.judged.observations, self.judged.forecast
        along = {feature.name: feature for feature in rows.features}
        along |= {feature.name: feature for feature in (rows.order, rows.horizon) if feature}
        if order := rows.order:
            along |= {n: cycle_of(order, n) for n in cycles_shown_by(order) if n not in along}
        if rows.series:  # Each has a test of its own.
            along.pop(rows.series.name, None)
        centre, scale = forecast.centre_and_scale_beside(rows.observed)
        if variance(scale) ** 0.5 > FLAT_WIDTH * scale.mean():
            along[WIDTH] = Feature(WIDTH, scale)
        if variance(centre) > FLAT_CENTRE**2 * variance(rows.observed - forecast.centre):
            along[BY_PREDICTION] = Feature(BY_PREDICTION, centre)
        return [feature for feature in along.values() if feature.span > 0]

    @cached_property
    def scan(self) -> Scan:
        axes = [Axis.of(feature) for feature in self.features]
        inputs = [axis for axis in axes if axis.feature.name not in (BY_PREDICTION, WIDTH)]
        return Scan(axes, inputs[:MOST_PAIRED] if len(inputs) > 1 else [])

    @cached_property
    def regions(self) -> list[Regions]:
        """The judged rows in a few parts along each of those."""
        return [regions for regions in map(Regions.along, self.features) if len(regions) > 1]

    @cached_property
    def series_tests(self) -> SeriesTests | None:
        panel = Panel.of(self.judged.observations)
        return SeriesTests(panel, self.errors) if panel else None

    @cached_property
    def crossings(self) -> Mask:
        return self.forecast.crossings()

    @cached_property
    def held(self) -> Mask:
        """Whether each row is inside the main interval."""
        assert self.forecast.main_interval
        return self.inside(self.forecast.main_interval)

    def coverage(self, pair: LevelPair) -> Coverage:
        return once(self._measured, pair, self._measure_coverage, pair)

    def balance(self, level: float) -> scores.Balance:
        return once(self._measured, level, scores.Balance.of, self.observed, self.forecast, level)

    @property
    def holds_too_little(self) -> bool:
        """Whether the main interval, as the report shows it, would contradict a pass."""
        if (pair := self.forecast.main_interval) is None:
            return False
        coverage = self.coverage(pair)
        tolerated = 2 * ndtr(ndtri((1 + coverage.level) / 2) / self.thresholds.narrow_warn) - 1
        return coverage.held < tolerated and coverage.interval[1] < coverage.level

    @property
    def keeps_its_one_promise(self) -> bool:
        """Whether it is a lone interval, which need not have equal tails, and that holds enough."""
        if (pair := self.forecast.main_interval) is None or len(self.errors.levels) > 2:
            return False
        return self.coverage(pair).interval[1] >= pair.coverage

    @cached_property
    def shows_tails(self) -> bool:
        """Whether each row's z is known closely, however far out it lies."""
        errors = self.errors
        return errors.is_exact or (self.forecast.is_whole and errors.information[1] > NEARLY_EXACT)

    @property
    def losses(self) -> Floats:
        """Each row's WIS."""
        return losses_of(self.predictions, scores.levels_of(self.forecast))

    @cached_property
    def skill(self) -> Skill | None:
        return measure_skill(self.predictions, self.losses, self.dependence)

    @property
    def centre_has_skill(self) -> bool:
        """Whether the predictions alone, without their error bars, explain much of the target."""
        return bool(np.mean((self.observed - self.forecast.centre) ** 2) < self.observed.var() / 2)

    @cached_property
    def _measured(self) -> dict[LevelPair | float, Coverage | scores.Balance]:
        return {}

    def inside(self, pair: LevelPair) -> Mask:
        """A rounded or censored row is held if the interval reaches any value it stands for."""
        return scores.reaches(*self.observations.spans(), self.forecast, pair)

    def _measure_coverage(self, pair: LevelPair) -> Coverage:
        inside = self.held if pair == self.forecast.main_interval else self.inside(pair)
        held = np.count_nonzero(inside) / len(inside)
        # When all rows agree, they cannot show how alike they are.
        factor, dof = self.dependence.inflation(inside)
        rows = 0 if held in (0, 1) else len(inside) / factor
        rows = max(min(rows, self.rows), self.independent_rows)
        lower, upper = (self.forecast.quantile(level) for level in pair)
        width = float(upper.mean() - lower.mean())
        return Coverage(
            level=pair.coverage,
            held=held,
            interval=share_estimate(held, rows, 0.05, dof).interval,
            mean_width=width,
            interval_score=scores.interval_score(
                width, self.balance(pair.lower), self.balance(pair.upper), pair
            ),
        )

    @cached_property
    def _with_sigma(self) -> Evidence | None:
        if not self.zero_sigma.any():
            return None
        return replace(self, predictions=self.predictions.take(~self.zero_sigma))
