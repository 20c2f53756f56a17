"""The names that other tools give to one model's prediction columns."""

import re
from collections.abc import Sequence
from typing import Any

from reportgen.config.names import folded
from reportgen.forecasts.levels import LevelPair, central_pairs, tidy

Entry = dict[str, Any]
"""The keys of a `predictions` model, apart from its kind. An interval's level may be None."""

_NIXTLA = re.compile(r"(?P<model>.+)-(?:(?P<end>lo|hi|q)-(?P<percent>\d\d?(?:\.\d+)?)|median)")
_QUANTILE = re.compile(
    r"(?i)(?P<prefix>.*?)(?P<letter>quantile|percentile|[pq])?[_ -]?"
    r"(?P<number>\d{1,3}(?:[._]\d+)?|\.\d+) ?(?P<sign>%)?"
)
# From 50%, since lower_5 and upper_5 are more likely to be the fifth of something.
_COVERAGE = re.compile(r"(?<!\d)(?:0\.[5-9]\d*|[5-9]\d(?:\.\d+)?)")
_MEMBER = re.compile(r"(?i)(member|sample|draw|ens|ensemble)[_ ]?\d+")
# Patterns for folded names, in order of preference. {y} stands for the target.
_PREDICTED = (
    r"{y}(pred|predicted|prediction|hat|forecast)|(pred|predicted){y}|\.?pred|predicted"
    r"|predictions?|(point\.?)?forecast"
)
_PREFIXES = ("obsci", "yhat", r"\.pred", f"({_PREDICTED}|pi)", "{y}", "")
_MEAN = f"({{y}}|pred|predicted|forecast)?(mean|mu)|{_PREDICTED}"
_STD = "(std|sd|sigma|stdev|stddev)"
_VARIANCE = "(var|variance)"
_LOWER, _UPPER = "(lower|lwr|lo|lowerbound)", "(upper|upr|hi|upperbound)"
_WIDTH = (
    rf"{_STD}|{_VARIANCE}|(std)?err(or)?s?(bars?)?|sem?(\.?fit)?|unc(ert(ainty)?)?|spread"
    r"|(half|interval)?width|margin|moe|(ci|pi)\d*|±|\+/"
)


def forecast_entry(names: Sequence[str], target: str) -> Entry | None:
    """The one forecast that these names describe, with error bars if it has any."""
    mean = _named(names, _MEAN, target)
    return (
        _quantiles(names, target)
        or _stated_intervals(names, target)
        or _interval(names, target)
        or (normal_entry(names, target, mean) if mean else None)
        or _samples(names)
        or point_entry(_named(names, _PREDICTED, target))
    )


def nixtla_entries(names: Sequence[str]) -> dict[str, Entry]:
    models: dict[str, dict[float, str]] = {}
    for match in filter(None, map(_NIXTLA.fullmatch, names)):
        share = float(match["percent"] or 50) / 100
        pair = LevelPair.central(share)
        level = {"lo": pair.lower, "hi": pair.upper}.get(match["end"], tidy(share))
        models.setdefault(match["model"], {})[level] = match[0]
    return {model: _by_level(columns) for model, columns in models.items() if len(columns) > 1}


def normal_entry(names: Sequence[str], target: str, mean: str) -> Entry | None:
    owners = [re.escape(folded(mean))]
    # A plain y_std belongs to the plain y_pred, if there is one.
    if is_mean([mean], target) or not is_mean(names, target):
        owners.append(f"({{y}}|{_PREDICTED})?")
    for owner in owners:
        for key, word in (("std", _STD), ("variance", _VARIANCE)):
            if spread := _named(names, owner + word, target):
                return {"mean": mean, key: spread}
    return None


def point_entry(mean: str | None) -> Entry | None:
    return {"mean": mean, "recalibrate": "conformal"} if mean else None


def is_mean(names: Sequence[str], target: str) -> bool:
    """Whether any of these is a usual name for predicted values."""
    return mean_name(names, target) is not None


def mean_name(names: Sequence[str], target: str) -> str | None:
    return _named(names, _MEAN, target)


def says_predicted(names: Sequence[str], target: str) -> bool:
    return _named(names, f"({_PREDICTED}).*", target) is not None


def width_names(names: Sequence[str], target: str, mean: str) -> list[str]:
    """The names that suggest the size of an error bar, of whatever kind."""
    own = f"({{y}}|{_PREDICTED}|{re.escape(folded(mean))}|model)?"
    pattern = rf"{own}({_WIDTH}){own}([(\[].*)?|.*uncertainty"
    return [name for name in names if _named([name], pattern, target)]


def end_names(names: Sequence[str], target: str) -> list[str]:
    """Two names that suggest the ends of an interval, of whatever kind."""
    own, level = rf"({{y}}|{_PREDICTED})?(ci|pi|conf)?\.?", r"[\d.%]*(ci|pi)?"
    ends = [
        _named(names, f"{own}{level}({word}){level}", target)
        for word in (f"{_LOWER}|low|lb|lcl", f"{_UPPER}|high|ub|ucl")
    ]
    return [end for end in ends if end] if all(ends) else []


def stated_noise(names: Sequence[str], target: str) -> str | None:
    """A column such as yield_std: without a predicted mean, it describes the measurements."""
    return _named(names, "{y}(std|sd|stdev|stddev)", target)


def _named(names: Sequence[str], pattern: str, target: str) -> str | None:
    pattern = pattern.replace("{y}", f"(?:y|{re.escape(folded(target))})")
    return next((name for name in names if re.fullmatch(pattern, folded(name))), None)


def _by_level(columns: dict[float, str]) -> Entry:
    return {"quantiles": dict(sorted(columns.items()))}


def _quantiles(names: Sequence[str], target: str) -> Entry | None:
    matches = [
        match
        for match in filter(None, map(_QUANTILE.fullmatch, names))
        if match["letter"] or match["sign"] or re.match(r"0?\.", match["number"])
    ]
    for prefix in _PREFIXES:
        shares, percents, digits = {}, {}, {}
        for match in matches:
            if _named([match["prefix"]], prefix, target) is None:
                continue
            value = float(match["number"].replace("_", "."))
            if value < 1 and not match["sign"]:
                shares[tidy(value)] = match[0]
            percents[tidy(value / 100)] = match[0]
            # q025 and q975 leave out "0.", but q025 and q075 are padded percentages.
            is_long = re.fullmatch(r"\d{3}", match["number"])
            digits[tidy(value / (1000 if is_long else 100))] = match[0]
        readings = [one for one in (shares, percents, digits) if max(one, default=0) <= 1]
        columns = max(readings, key=lambda levels: len(central_pairs(levels)))
        # p1, p2 and p3 are more likely to be parameters than percentiles.
        if central_pairs(columns) or len(shares) > 1:
            return _by_level(columns)
    return None


def _stated_intervals(names: Sequence[str], target: str) -> Entry | None:
    """Intervals with their level in their names, such as Lo 80 and Hi 80."""
    names = [name for name in names if re.search(f"{_LOWER}|{_UPPER}", folded(name))]
    levels = {level for name in names for level in _COVERAGE.findall(name)}
    for prefix in _PREFIXES:
        columns: dict[float, str] = {}
        for level in sorted(levels):
            percent = rf"{re.escape(level)}%?"
            lower, upper = (
                _named(names, rf"{prefix}({end}\.?{percent}|{percent}{end})", target)
                for end in (_LOWER, _UPPER)
            )
            if lower and upper:
                pair = LevelPair.central(float(level) / (100 if float(level) > 1 else 1))
                columns |= {pair.lower: lower, pair.upper: upper}
        if columns:
            return _by_level(columns)
    return None


def _interval(names: Sequence[str], target: str) -> Entry | None:
    for prefix in _PREFIXES:
        lower, upper = (_named(names, prefix + end, target) for end in (_LOWER, _UPPER))
        if lower and upper:
            return {"interval": {"lower": lower, "upper": upper, "level": None}}
    return None


def _samples(names: Sequence[str]) -> Entry | None:
    members = [name for name in names if _MEMBER.fullmatch(name)]
    return {"samples": members} if len(members) > 2 else None
