"""Moving and stretching a forecast, everywhere alike or region by region."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.model_base import BY_PREDICTION
from reportgen.config.names import matches, suggestion
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, NormalForecast, SampleForecast
from reportgen.forecasts.levels import main_pair
from reportgen.forecasts.quantiles import QuantileForecast
from reportgen.rows.observations import Feature, Features, Observations
from reportgen.rows.regions import Regions

# A region's own correction counts fully only when it has many more rows than this.
SHRINKAGE_ROWS = 5


@dataclass(frozen=True)
class Rescaling:
    shift: float
    factor: float

    @classmethod
    def learn(cls, observed: Floats, forecast: Forecast, with_shift: bool) -> "Rescaling":
        if isinstance(forecast, NormalForecast):
            shift, factor = _match_z(observed, forecast, with_shift)
        else:
            shift, factor = _match_coverage(observed, forecast, with_shift)
        return cls(shift, factor if 0 < factor < np.inf else 1.0)

    def apply(self, forecast: Forecast, features: Features) -> Forecast:
        return forecast.adjusted(self.shift, self.factor)


@dataclass(frozen=True)
class LocalRescaling:
    """One rescaling for each category, or one that changes smoothly along a number."""

    by: str
    knots: Floats
    shifts: Floats
    log_factors: Floats

    @classmethod
    def learn(
        cls, observations: Observations, forecast: Forecast, with_shift: bool, by: str
    ) -> "LocalRescaling":
        observed = observations.observed
        overall = Rescaling.learn(observed, forecast, with_shift)
        regions = Regions.along(_feature(by, forecast, observations.features))
        table = np.tile([overall.shift, np.log(overall.factor)], (len(regions), 1))
        for region in np.flatnonzero(regions.sizes >= SHRINKAGE_ROWS):
            inside = regions.codes == region
            own = Rescaling.learn(observed[inside], forecast.take(inside), with_shift)
            weight = regions.sizes[region] / (regions.sizes[region] + SHRINKAGE_ROWS)
            table[region] += weight * ([own.shift, np.log(own.factor)] - table[region])
        is_category = regions.feature.categories is not None
        knots = np.arange(len(regions)) if is_category else regions.means(regions.feature.values)
        rough = cls(by, knots.astype(float), table[:, 0], table[:, 1])
        # Shrinking and smoothing leave a little overall error, which a second pass removes.
        rest = Rescaling.learn(observed, rough.apply(forecast, observations.features), with_shift)
        return cls(by, rough.knots, table[:, 0] + rest.shift, table[:, 1] + np.log(rest.factor))

    def apply(self, forecast: Forecast, features: Features) -> Forecast:
        values = _feature(self.by, forecast, features).values
        factor = np.exp(np.interp(values, self.knots, self.log_factors))
        return forecast.adjusted(np.interp(values, self.knots, self.shifts), factor)


def _feature(name: str, forecast: Forecast, features: Features) -> Feature:
    by_name = {BY_PREDICTION: Feature(BY_PREDICTION, forecast.centre)}
    by_name |= {feature.name: feature for feature in features}
    if not (found := matches(name, by_name)):
        raise InputError(f"recalibrate_by: {name!r} is not a feature. {suggestion(name, by_name)}")
    return by_name[found[0]]


def _match_z(observed: Floats, forecast: NormalForecast, with_shift: bool) -> tuple[float, float]:
    """The shift that makes Mean(z) 0, and the factor that then makes Std(z) 1."""
    errors, std = observed - forecast.mean, forecast.std
    if not std.all():
        errors, std = errors[std > 0], std[std > 0]
    if len(std) < 2:
        return 0.0, 1.0
    shift = float(np.average(errors, weights=1 / std)) if with_shift else 0.0
    return shift, float(np.std((errors - shift) / std, ddof=1))


def _match_coverage(observed: Floats, forecast: Forecast, with_shift: bool) -> tuple[float, float]:
    """The shift that puts the middle quantile right, and the factor for the main interval."""
    ranked = forecast.by_rank() if isinstance(forecast, SampleForecast) else forecast
    assert isinstance(ranked, QuantileForecast)
    pair = main_pair(ranked.levels)
    middle = 0.5 if pair else float(ranked.levels[np.abs(ranked.levels - 0.5).argmin()])
    shift = float(np.quantile(observed - ranked.quantile(middle), middle)) if with_shift else 0.0
    if pair is None:
        return shift, 1.0
    errors = observed - shift - forecast.centre
    end = np.where(errors > 0, ranked.quantile(pair.upper), ranked.quantile(pair.lower))
    reach = (end - forecast.centre) * np.sign(errors)
    unreachable = np.where(errors == 0, 0.0, np.inf)
    needed = np.divide(np.abs(errors), reach, out=unreachable, where=reach > 0)
    return shift, float(np.quantile(needed, pair.coverage, method="higher"))
