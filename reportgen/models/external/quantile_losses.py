"""Estimators that fit the pinball loss of one level, and so are fitted once for each."""

from typing import Any, NamedTuple

import numpy as np


class QuantileLoss(NamedTuple):
    name: str | None
    """The value of a parameter that chooses this loss. None where the class has no other."""
    level_key: str


# By class, with its subclasses.
LOSSES = {
    "GradientBoostingRegressor": QuantileLoss("quantile", "alpha"),
    "HistGradientBoostingRegressor": QuantileLoss("quantile", "quantile"),
    "QuantileRegressor": QuantileLoss(None, "quantile"),
    "LGBMModel": QuantileLoss("quantile", "alpha"),
    "XGBModel": QuantileLoss("reg:quantileerror", "quantile_alpha"),
}


def level_key(estimator: Any) -> str | None:
    """The parameter that sets the level, as `set_params` names it, if the loss is the pinball."""
    if hasattr(estimator, "named_steps"):
        name, last = estimator.steps[-1]
        return (key := level_key(last)) and f"{name}__{key}"
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):  # A search.
        return (key := level_key(estimator.estimator)) and f"estimator__{key}"
    for kind in type(estimator).__mro__:
        if loss := LOSSES.get(kind.__name__):
            chosen = [value for value in estimator.get_params().values() if isinstance(value, str)]
            return loss.level_key if loss.name in (None, *chosen) else None
    return None


def levels_with_own(estimator: Any, defaults: list[float]) -> list[float]:
    """The estimator's own list of levels. One level makes no interval, so it joins the defaults."""
    key = level_key(estimator)
    own = estimator.get_params().get(key) if key else getattr(estimator, "default_quantiles", None)
    if own is None or isinstance(own, str):
        return defaults
    levels = np.ravel(own).astype(float).round(6).tolist()
    return sorted({*levels} if len(levels) > 1 else {*levels, *defaults})
