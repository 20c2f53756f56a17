"""A forecast beside its observations, with what several checks need worked out once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.analysis.gauge import Gauge
from reportgen.analysis.rank_gauge import RankGauge
from reportgen.analysis.skill import Skill, measure_skill
from reportgen.analysis.stats.dependence import Dependence
from reportgen.analysis.z_gauge import ZGauge
from reportgen.arrays import Floats, Mask
from reportgen.config.model_base import BY_PREDICTION
from reportgen.config.thresholds import Thresholds
from reportgen.forecasts import Forecast, NormalForecast, QuantileForecast, SampleForecast, scores
from reportgen.forecasts.levels import inner
from reportgen.rows.observations import Feature, Observations, Predictions
from reportgen.rows.regions import Regions

WIDTH = "stated sigma"
FEWEST_ROWS = 3
# Held-out predictions of a flat model mirror the rows left out. Variation this slight, against
# the size of the errors or of the width itself, is that echo and no property of the model.
FLAT_CENTRE = 0.25
FLAT_WIDTH = 0.1


def subject_in_words(name: str) -> str:
    """A column by its name, and what is derived from the forecast with an article."""
    return f"the {name}" if name in (BY_PREDICTION, WIDTH) else name


def place_in_words(regions: Regions, first: int, last: int, again: bool = False) -> str:
    """Such as "where x is above 5". `again` is for a feature that the sentence has named."""
    subject = "it" if again else subject_in_words(regions.feature.name)
    return f"where {subject} is {regions.condition(first, last)}"


@dataclass(frozen=True)
class Evidence:
    predictions: Predictions
    thresholds: Thresholds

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

    @cached_property
    def dependence(self) -> Dependence:
        return Dependence.of(self.observations)

    @cached_property
    def zero_sigma(self) -> Mask:
        """Rows with a sigma of exactly 0, which have no z."""
        return self.forecast.zero_sigma

    @property
    def judged(self) -> "Evidence":
        """The rows that have a z."""
        return self._without_certain or self

    @cached_property
    def why_unjudged(self) -> str | None:
        """Why calibration cannot be judged, if it cannot."""
        if self.rows < FEWEST_ROWS:
            return f"Calibration cannot be judged from fewer than {FEWEST_ROWS} rows."
        if np.ptp(self.observed) == 0:
            return "The target is constant: every measurement has the same value."
        if self.judged.rows < FEWEST_ROWS:
            return "Sigma is exactly 0 in nearly every row, so there are no error bars to judge."
        if isinstance(self.forecast, QuantileForecast) and not inner(self.forecast.levels):
            return "Calibration needs a level between 0 and 1."
        return None

    @cached_property
    def gauge(self) -> Gauge:
        judged = self.judged
        forecast = judged.forecast
        if isinstance(forecast, NormalForecast):
            z = (judged.observed - forecast.mean) / forecast.std
            return ZGauge(z, forecast, judged.observations, judged.dependence)
        ranked = forecast.by_rank() if isinstance(forecast, SampleForecast) else forecast
        if not isinstance(ranked, QuantileForecast):
            ranked = QuantileForecast.of(
                ranked, [0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975]
            )
        return RankGauge(judged.observed, ranked, judged.dependence)

    @cached_property
    def independent_rows(self) -> int:
        if self.why_unjudged:
            return self.rows
        return self.judged.dependence.independent_rows(self.gauge.errors)

    @cached_property
    def regions(self) -> list[Regions]:
        """The judged rows, divided along everything that calibration should not depend on."""
        observations, forecast = self.judged.observations, self.judged.forecast
        along = list(observations.features)
        if observations.order and observations.order.name not in [f.name for f in along]:
            along.append(observations.order)
        centre, errors = forecast.centre, observations.observed - forecast.centre
        varies = centre.std() > FLAT_CENTRE * errors.std()
        if isinstance(forecast, SampleForecast):
            # Choosing rows by the members' own mean or spread upsets the ranks of even a perfect
            # ensemble. A mean that counts the measurement as one more member does not.
            centre = centre + errors / (forecast.members + 1)
            varies = centre.std() > 2 * errors.std() / np.sqrt(forecast.members + 1)
        elif forecast.scale.std() > FLAT_WIDTH * forecast.scale.mean():
            along.append(Feature(WIDTH, forecast.scale))
        if varies:
            along.append(Feature(BY_PREDICTION, centre))
        return [regions for regions in map(Regions.along, along) if len(regions) > 1]

    @cached_property
    def losses(self) -> Floats:
        """Each row's WIS."""
        return scores.wis(self.observed, self.forecast, scores.levels_of(self.forecast))

    @cached_property
    def skill(self) -> Skill | str:
        return measure_skill(self.predictions, self.losses, self.dependence)

    @property
    def centre_has_skill(self) -> bool:
        """Whether the predictions alone, without their error bars, explain much of the target."""
        return bool(np.mean((self.observed - self.forecast.centre) ** 2) < self.observed.var() / 2)

    @cached_property
    def _without_certain(self) -> "Evidence | None":
        if not self.zero_sigma.any():
            return None
        return Evidence(self.predictions.take(~self.zero_sigma), self.thresholds)
