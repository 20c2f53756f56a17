"""What an estimator's loss asks for: a fit for each level, or a target with its own zero."""

from typing import Any, NamedTuple

import numpy as np


class QuantileLoss(NamedTuple):
    name: str | None
    """The value of a parameter that chooses this loss. None where the class has no other."""
    level_key: str


# By class, with its subclasses.
PINBALL_LOSSES = {
    "GradientBoostingRegressor": QuantileLoss("quantile", "alpha"),
    "HistGradientBoostingRegressor": QuantileLoss("quantile", "quantile"),
    "QuantileRegressor": QuantileLoss(None, "quantile"),
    "LGBMModel": QuantileLoss("quantile", "alpha"),
    "XGBModel": QuantileLoss("reg:quantileerror", "quantile_alpha"),
}
LOSS_KEYS = ("loss", "objective", "criterion", "link")
# Losses of the residual alone. Any other may need the target's own zero, as a Poisson loss does.
RESIDUAL_LOSSES = {
    *("squared_error", "absolute_error", "huber", "friedman_mse", "aic", "bic", "identity"),
    *("epsilon_insensitive", "squared_epsilon_insensitive", "linear", "square", "exponential"),
    *("regression", "regression_l1", "l1", "l2", "mse", "mae", "rmse", "fair", "auto", "None"),
    *("reg:squarederror", "reg:absoluteerror", "reg:pseudohubererror"),
    *(loss.name for loss in PINBALL_LOSSES.values()),
}


def level_key(estimator: Any) -> str | None:
    """The parameter that sets the level, as `set_params` names it, if the loss is the pinball."""
    if hasattr(estimator, "named_steps"):
        name, last = estimator.steps[-1]
        return (key := level_key(last)) and f"{name}__{key}"
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):  # A search.
        return (key := level_key(estimator.estimator)) and f"estimator__{key}"
    for kind in type(estimator).__mro__:
        if loss := PINBALL_LOSSES.get(kind.__name__):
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


def needs_own_zero(estimator: Any) -> bool:
    """Whether the target must stay on its side of zero, for this estimator or one inside it."""
    if not hasattr(estimator, "get_params"):
        return False
    params = estimator.get_params()
    losses = {str(value) for key, value in params.items() if key.rpartition("__")[2] in LOSS_KEYS}
    # The tag does not follow a loss or a link that is chosen by a parameter.
    tagged = (part for part in (estimator, *params.values()) if hasattr(part, "__sklearn_tags__"))
    return not losses <= RESIDUAL_LOSSES or any(map(_is_tagged_positive, tagged))


def _is_tagged_positive(estimator: Any) -> bool:
    try:
        return bool(estimator.__sklearn_tags__().target_tags.positive_only)
    except AttributeError, TypeError:  # It has only a mixin of scikit-learn, or is a class.
        return False
