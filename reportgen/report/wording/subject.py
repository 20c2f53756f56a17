"""What was judged: which columns, read as what, or which model reportgen made itself."""

from collections.abc import Callable
from typing import Any

from reportgen import words
from reportgen.models.predicting import Predicted

# The kinds of model that are reportgen's own, so that a verdict on one could be mistaken for a
# verdict on the user's.
STAND_INS = {
    "gp": "a Gaussian process that reportgen fitted",
    "quantile": "a quantile regression that reportgen fitted",
}
MOST_COLUMNS = 4

ROLES: dict[str, Callable[[Any], str]] = {
    "mean": lambda column: f"{column} as the prediction",
    "std": lambda column: f"{column} as its standard deviation",
    "variance": lambda column: f"{column} as its variance",
    "quantiles": lambda columns: _quantiles(list(columns.items())),
    "interval": lambda keys: (
        f"{keys['half_width']} as half the width of a {words.level(keys['level'])} interval"
        if "half_width" in keys
        else f"{keys['lower']} to {keys['upper']} as a {words.level(keys['level'])} interval"
    ),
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
    return STAND_INS.get(config.kind)


def what_was_judged(predicted: Predicted) -> str:
    case, made = predicted.case, stand_in(predicted)
    target, config = case.dataset.target, case.config
    if predicted.fitting:
        names = [feature.name for feature in predicted.predictions.observations.features]
        model = made or "the model that you named, refitted without the rows that it predicts"
        inputs = words.listed(names) if len(names) <= MOST_COLUMNS else f"{len(names)} features"
        return f"Judged: {model}, for {target} from {inputs}."
    if config.files():
        levels = predicted.predictions.forecast.stated_levels
        form = words.count(len(levels), "quantile") if levels else "samples"
        return f"Judged against {target}: the hub's forecasts, as {form}."
    read = [ROLES[role](value) for role, value in _roles(predicted).items()]
    if not read:
        return ""
    each = "".join(f", for each {column}" for column in config.label_columns())
    return f"Judged against {target}{each}: {made or words.listed(read)}."


def _roles(predicted: Predicted) -> dict[str, Any]:
    config = predicted.case.config
    roles = {role: value for role in ROLES if (value := getattr(config, role, None)) is not None}
    if "interval" in roles:
        roles["interval"] = roles["interval"].model_dump(exclude_none=True)
    beside = roles.keys() & {"quantiles", "samples", "distribution"} or "lower" in roles.get(
        "interval", ()
    )
    return {role: value for role, value in roles.items() if role != "mean" or not beside}


def _quantiles(columns: list[tuple[float, str]]) -> str:
    named = [f"{column} as the {words.level(level)} quantile" for level, column in columns]
    if len(named) <= 3:
        return words.listed(named)
    return f"{len(named)} columns, from {named[0]} to {named[-1]}"
