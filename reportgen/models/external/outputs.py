"""The ways in which an estimator states a forecast: each is one function in `WAYS`."""

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Any, NamedTuple

import numpy as np

from reportgen.errors import InputError
from reportgen.forecasts import Forecast, NormalForecast, SampleForecast
from reportgen.readers.arrays import float_vector, forecast_from_keywords

KEYWORDS_EXAMPLE = '{"mean": mean, "std": std} or {"quantiles": {0.05: low, 0.95: high}}'
BAGGED = {"RandomForestRegressor", "ExtraTreesRegressor", "BaggingRegressor"}


class Way(NamedTuple):
    applies: Callable[[Any], bool]
    predict: Callable[[Any, Any, list[float]], Any]
    """From the fitted estimator, new rows and levels, to anything that `as_forecast` reads."""
    wants_own_units: bool = False
    """Whether the estimator's parameters and distribution are about the target as it is."""


def _takes(estimator: Any, keyword: str) -> bool:
    return keyword in signature(estimator.predict).parameters


def _distribution(estimator: Any, X: Any, levels: list[float]) -> Any:
    """As in NGBoost."""
    predicted = estimator.pred_dist(X)
    if hasattr(frozen := getattr(predicted, "dist", None), "kwds"):
        return {"distribution": frozen}
    return {"quantiles": {level: predicted.ppf(level) for level in levels}}


def _quantiles(estimator: Any, X: Any, levels: list[float]) -> Any:
    """As in quantile-forest."""
    return _by_level(estimator.predict(X, quantiles=levels), levels)


def _by_level(values: Any, levels: list[float]) -> Any:
    if isinstance(values, Mapping | Forecast):
        return values
    return {"quantiles": dict(zip(levels, np.reshape(values, (len(values), -1)).T, strict=True))}


def _mean_and_std(estimator: Any, X: Any, levels: list[float]) -> Any:
    mean, std = estimator.predict(X, return_std=True)
    return {"mean": mean, "std": std}


def _is_bagged(estimator: Any) -> bool:
    return any(kind.__name__ in BAGGED for kind in type(estimator).__mro__)


def _members(bagged: Any, X: Any, levels: list[float]) -> Any:
    matrix = X.tocsr() if hasattr(X, "tocsr") else np.asarray(X)
    subsets = getattr(bagged, "estimators_features_", [slice(None)] * len(bagged.estimators_))
    pairs = zip(bagged.estimators_, subsets, strict=True)
    return SampleForecast(np.column_stack([one.predict(matrix[:, some]) for one, some in pairs]))


WAYS = [
    Way(lambda estimator: hasattr(estimator, "pred_dist"), _distribution, wants_own_units=True),
    Way(lambda estimator: _takes(estimator, "quantiles"), _quantiles, wants_own_units=True),
    Way(lambda estimator: _takes(estimator, "return_std"), _mean_and_std),
    Way(_is_bagged, _members),
]


def way_of(estimator: Any) -> Way | None:
    return next((way for way in WAYS if way.applies(estimator)), None)


def forecast_of(fitted: Any, X: Any, levels: list[float]) -> Forecast:
    """A pipeline or a search is asked through the estimator that it ends in."""
    if hasattr(fitted, "best_estimator_"):
        return forecast_of(fitted.best_estimator_, X, levels)
    if hasattr(fitted, "named_steps"):
        inputs = fitted[:-1].transform(X) if len(fitted) > 1 else X
        return forecast_of(fitted[-1], inputs, levels)
    way = way_of(fitted)
    return as_forecast(way.predict(fitted, X, levels) if way else fitted.predict(X), X.shape[0])


def as_forecast(returned: Any, rows: int) -> Forecast:
    """A bare column is a point forecast: one whose sigma is 0."""
    if hasattr(returned, "kwds"):
        returned = {"distribution": returned}
    if isinstance(returned, Mapping) and set(returned) == {"mean"}:
        returned = returned["mean"]
    if isinstance(returned, Mapping):
        return forecast_from_keywords({key: _plain(one) for key, one in returned.items()}, rows)
    if not isinstance(returned, Forecast):
        returned = _point(_plain(returned))
    if len(returned) != rows:
        raise InputError(f"It predicted {len(returned):,} rows when it was asked for {rows:,}.")
    return returned


def _point(values: Any) -> Forecast:
    # A pair may be a mean with a sigma or with a variance, or the ends of an interval.
    if isinstance(values, tuple) or np.ndim(values) == 0 or np.shape(values)[1:] not in ((), (1,)):
        raise InputError(
            f"It returned a {type(values).__name__}, which does not say what its numbers are. "
            f"Return the forecast keywords of `assess`, such as {KEYWORDS_EXAMPLE}."
        )
    mean = float_vector("the prediction", values)
    return NormalForecast(mean, np.zeros(len(mean)))


def _plain(values: Any) -> Any:
    """A torch tensor as an array, whether or not it tracks gradients."""
    if isinstance(values, Mapping):
        return {key: _plain(one) for key, one in values.items()}
    return values.detach().cpu().numpy() if hasattr(values, "detach") else values
