"""What was judged: which columns, read as what, or which model reportgen made itself."""

from collections.abc import Callable
from typing import Any

from reportgen import words
from reportgen.models.predicting import Predicted
from reportgen.report.wording.fits import describe, fitted_kind

MOST_COLUMNS = 4

ROLES: dict[str, Callable[[Any], str]] = {
    "mean": lambda column: f"{column} as the prediction",
    "std": lambda column: f"{column} as its standard deviation",
    "variance": lambda column: f"{column} as its variance",
    "quantiles": lambda columns: _quantiles(list(columns.items())),
    "interval": lambda interval: _interval(interval),
    "samples": lambda columns: f"{words.listed(columns, 3)} as the members of an ensemble",
    "distribution": lambda keys: (
        f"a {keys['family']} distribution with "
        + words.listed([f"{column} as {name}" for name, column in keys.items() if name != "family"])
    ),
}


def stand_in(predicted: Predicted) -> str | None:
    """The name of error bars that are not the user's own."""
    config = predicted.case.config
    roles = _roles(predicted)
    if list(roles) == ["mean"] and config.recalibrate:
        return f"intervals that reportgen made around {roles['mean']}"
    return kind.stand_in if (kind := fitted_kind(config)) else None


def what_was_judged(predicted: Predicted) -> str:
    case, made = predicted.case, stand_in(predicted)
    target, config = case.dataset.target, case.config
    if predicted.fitting:
        names = [feature.name for feature in predicted.predictions.observations.features]
        model = made or f"{describe(config)}, which was refitted here"
        inputs = words.listed(names) if len(names) <= MOST_COLUMNS else f"{len(names)} features"
        return f"Judged: {model}, predicting {target} from {inputs}."
    if config.files():
        levels = predicted.predictions.forecast.stated_levels
        form = words.count(len(levels), "quantile") if levels else "samples"
        return f"Judged: the hub’s forecasts of {target}, as {form}."
    read = [ROLES[role](value) for role, value in _roles(predicted).items()]
    if not read:
        return ""
    each = "".join(f" for each {column}" for column in config.label_columns())
    return f"Judged: forecasts of {target}{each}, with {made or words.listed(read)}."


def _roles(predicted: Predicted) -> dict[str, Any]:
    config = predicted.case.config
    roles = {role: value for role in ROLES if (value := getattr(config, role, None)) is not None}
    has_ends = "interval" in roles and roles["interval"].half_width is None
    if has_ends or roles.keys() & {"quantiles", "samples", "distribution"}:
        roles.pop("mean", None)  # These make a whole forecast without it.
    return roles


def _interval(keys: Any) -> str:
    interval = f"{words.with_article(words.level(keys.level))} interval"
    if keys.half_width is None:
        return f"{keys.lower} to {keys.upper} as {interval}"
    return f"{keys.half_width} as half the width of {interval}"


def _quantiles(columns: list[tuple[float, str]]) -> str:
    named = [f"{column} ({words.level(level)})" for level, column in columns]
    if len(named) <= 3:
        return f"the {'quantiles' if named[1:] else 'quantile'} {words.listed(named)}"
    return f"{len(named)} quantiles from {named[0]} to {named[-1]}"
