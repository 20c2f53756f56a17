"""Recognising the prediction columns that other tools write."""

import re
from collections.abc import Sequence
from typing import Any

from reportgen.config.names import folded
from reportgen.errors import InputError
from reportgen.forecasts.levels import Pair, central_pairs, tidy

Entry = dict[str, Any]
"""The keys of a `predictions` model, apart from its kind."""

MODEL_NAME = "predictions"

_NIXTLA = re.compile(r"(?P<model>.+)-(?:(?P<end>lo|hi|q)-(?P<percent>\d\d?(?:\.\d+)?)|median)")
_QUANTILE = re.compile(
    r"(?i)(?:(?:q|quantile)[_ ]?)?(?P<share>0?\.\d+)|[pq][_ ]?(?P<percent>\d\d?(?:\.\d+)?)"
)
_MEMBER = re.compile(r"(?i)(member|sample|draw|ens|ensemble)[_ ]?\d+")
# Patterns for folded names, in order of preference. {y} stands for the target.
_PREDICTED = (
    "{y}(pred|predicted|prediction|hat)|(pred|predicted){y}|\\.?pred|predicted|predictions?"
)
_MEAN = f"({{y}}|pred|predicted)?(mean|mu)|{_PREDICTED}"
_STD = "({y}|{y}?pred|predicted)?(std|sd|sigma|stdev|stddev)"
_VARIANCE = "({y}|{y}?pred|predicted)?(var|variance)"
_INTERVAL_PREFIXES = ("obsci", "yhat", "\\.pred", "({y}|{y}?pred|pi)?")


def recognise(
    names: Sequence[str], target: str, mean: str | None, level: float | None
) -> dict[str, Entry]:
    """The models whose predictions these columns hold. Asks for what names cannot tell."""
    names = [name for name in names if name != target]
    if models := _nixtla(names):
        return {mean: models[mean]} if mean in models else models
    # A named mean settles the model. Other columns may belong to another one.
    entry = (
        (_normal(names, target, mean) or _point(names, target, mean))
        if mean
        else (
            _quantiles(names)
            or _interval(names, target, level)
            or _normal(names, target, mean)
            or _samples(names)
            or _point(names, target, mean)
        )
    )
    return {MODEL_NAME: entry} if entry else {}


def mean_column(names: Sequence[str], target: str, spread: str) -> str | None:
    """The predicted values that go with a column of standard deviations or variances."""
    stem = re.sub(r"_[a-z]+$", "", spread)
    beside = [
        name for name in names if name in (stem, f"{stem}_mean") and name not in (target, spread)
    ]
    return beside[-1] if beside else _named(names, _MEAN, target)


def stated_noise(names: Sequence[str], target: str) -> str | None:
    """A column such as yield_std: without a predicted mean, it describes the measurements."""
    return _named(names, "{y}(std|sd|stdev|stddev)", target)


def interval_entry(lower: str, upper: str, level: float | None) -> Entry:
    if level is None:
        raise InputError(
            f"{lower} and {upper} are an interval, but a file cannot tell its level. Give it with "
            "--level, such as --level 0.9. Prophet's default is 0.8; that of statsmodels and "
            "tidymodels is 0.95."
        )
    return {"interval": {"lower": lower, "upper": upper, "level": level}}


def _named(names: Sequence[str], pattern: str, target: str) -> str | None:
    pattern = pattern.replace("{y}", f"(?:y|{re.escape(folded(target))})")
    return next((name for name in names if re.fullmatch(pattern, folded(name))), None)


def _nixtla(names: Sequence[str]) -> dict[str, Entry]:
    models: dict[str, dict[float, str]] = {}
    for match in filter(None, map(_NIXTLA.fullmatch, names)):
        share = float(match["percent"] or 50) / 100
        pair = Pair.central(share)
        level = {"lo": pair.lower, "hi": pair.upper}.get(match["end"], tidy(share))
        models.setdefault(match["model"], {})[level] = match[0]
    return {
        model: {"quantiles": dict(sorted(columns.items()))}
        for model, columns in models.items()
        if len(columns) > 1
    }


def _quantiles(names: Sequence[str]) -> Entry | None:
    found = list(filter(None, map(_QUANTILE.fullmatch, names)))
    columns = {
        tidy(float(match["share"] or float(match["percent"]) / 100)): match[0] for match in found
    }
    shares = sum(match["share"] is not None for match in found)
    # p1, p2 and p3 are more likely to be parameters than percentiles.
    if shares > 1 or central_pairs(columns):
        return {"quantiles": dict(sorted(columns.items()))}
    return None


def _interval(names: Sequence[str], target: str, level: float | None) -> Entry | None:
    for prefix in _INTERVAL_PREFIXES:
        lower = _named(names, f"{prefix}(lower|lwr|lo|lowerbound)", target)
        upper = _named(names, f"{prefix}(upper|upr|hi|upperbound)", target)
        if lower and upper:
            return interval_entry(lower, upper, level)
    if "mean_ci_lower" in names:
        raise InputError(
            "For least squares, mean_ci_lower and mean_ci_upper bound the fitted mean and not a "
            "new measurement: export obs_ci_lower and obs_ci_upper too. For a time-series forecast "
            "they are the prediction interval: name them with --lower, --upper and --level."
        )
    return None


def _normal(names: Sequence[str], target: str, mean: str | None) -> Entry | None:
    centre = mean or _named(names, _MEAN, target)
    for key, pattern in (("std", _STD), ("variance", _VARIANCE)):
        if centre and (spread := _named(names, pattern, target)):
            return {"mean": centre, key: spread}
    for name in names:
        if name.endswith("_unc") or (centre and folded(name).endswith("uncertainty")):
            raise InputError(
                f"A file cannot tell what {name} is. Give --variance {name} or --std {name}. In "
                "chemprop it is a variance, except that conformal methods give a half-width: then "
                "add a column for each end, and give --lower, --upper and --level. If it is the "
                "uncertainty of the measurements, name it under `noise` in a config."
            )
    return None


def _samples(names: Sequence[str]) -> Entry | None:
    members = [name for name in names if _MEMBER.fullmatch(name)]
    return {"samples": members} if len(members) > 2 else None


def _point(names: Sequence[str], target: str, mean: str | None) -> Entry | None:
    centre = mean or _named(names, _PREDICTED, target)
    return {"mean": centre, "recalibrate": "conformal"} if centre else None
