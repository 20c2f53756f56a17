"""What the names of columns propose: which of them make up a forecast, and of what form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.config.names import folded
from reportgen.forecasts.levels import LevelPair, central_pairs, tidy
from reportgen.readers.headings import stem_of, unit_of, word

Entry = dict[str, Any]
"""The keys of a `predictions` model, apart from its kind. An interval's level may be None."""

_NUMBER = r"(?<![\d.])(\d{1,3}(?:\.\d+)?|\.\d+)(?![\d.])"
_ROLES = {
    "end": word(
        r"(?<!obs_)(ci|conf)[_ .]?(lo|low|lower|hi|high|upper)|low|high|min|max|[lu](b|cl)"
    ),
    "lower": word("lower|lwr|lo"),
    "upper": word("upper|upr|hi"),
    "quantile": re.compile(
        word("quantile|percentile|ql|q|p").pattern + r"[_ \[(=-]*(0_\d+|\d*\.?\d+%?)"
        rf"|{_NUMBER} ?(?:%|th\b)(?! ?(?i:ci|pi))|(?:^|(?<=[_ ]))(0?\.\d+)$"
    ),
    "member": re.compile(word("member|sample|draw|ens|ensemble").pattern + r"[_ ]?\d+$"),
    "width": word(
        r"(std.?)?err(or)?s?|sem?|unc|uncert|uncertainty|spread|(half)?width|half|interval|margin"
        r"|moe|ci|pi|pm|±|\+/-|rmse"
    ),
    "std": word("std([_ .]?dev)?|sd|sdlog|sigma|stdev|standard.deviation"),
    "variance": word("var|variance"),
    "scale": word("scale"),
    "skew": word("skew"),
    "df": word("df|dof|nu"),
    "median": word("median"),
    "mean": word("mean|meanlog|mu|loc"),
}
_PREDICTED = word("preds?|predicted|predictions?|predictive|forecasts?|fcst|hat|posterior|oof")
_FILLER = word("y|point|bound|values?|obs_ci|[cp]i|confidence|interval|percentile")
_NIXTLA = re.compile(r".+-((lo|hi|q)-\d\d?(\.\d+)?|median)")
_MODEL = word(
    "gpr?|rf|qrf|forest|xgb(oost)?|l(ight)?gbm?|gbm|ngb(oost)?|catboost|[bcd]?nn|mlp|svr|knn|ridge"
    "|lasso|ols|bart|ensemble|arima|ets|prophet|lstm|baseline|model|surrogate"
)


@dataclass(frozen=True)
class Heading:
    """A name taken apart. In rf_pred_lower_90 the label is rf, and the number is 90."""

    name: str
    role: str | None
    label: str
    number: str | None
    says_predicted: bool
    """Whether it claims outright to be a model's, which mu and Q1 do not."""


@dataclass(frozen=True)
class Proposal:
    label: str
    entry: Entry
    says_predicted: bool

    @property
    def name(self) -> str:
        """A bare number would not tell the reader that the model is pred_0."""
        return columns_of(self.entry)[0] if self.label.isdigit() else self.label

    @property
    def is_of_target(self) -> bool:
        """Whether the label leaves no room for another quantity, as jan or wind would."""
        return not self.label or bool(_MODEL.search(self.label))


def parsed(name: str, target: str) -> Heading:
    rest, of_target = stem_of(target).subn(" ", name.removesuffix(unit_of(target)))
    rest, predicted = _PREDICTED.subn(" ", rest)
    role, number = "mean" if predicted else None, None
    for candidate, pattern in _ROLES.items():
        if matches := list(pattern.finditer(rest)):
            role, last = candidate, matches[-1]
            rest = f"{rest[: last.start()]} {rest[last.end() :]}"
            number = last[0] if role == "quantile" else None
            break
    if role in ("lower", "upper") and (numbers := list(re.finditer(_NUMBER, rest))):
        number, rest = numbers[-1][0], rest[: numbers[-1].start()] + rest[numbers[-1].end() :]
    label = re.sub(r"^[\W_]+|[\W_]+$", "", _FILLER.sub(" ", rest))
    is_claimed = predicted or of_target or _NIXTLA.fullmatch(name) or _MODEL.search(label)
    return Heading(name, role, label, number, bool(role and is_claimed))


def proposals(headings: Sequence[Heading]) -> list[Proposal]:
    """One for each label that has the columns of a forecast."""
    by_label: dict[str, list[Heading]] = {}
    for heading in (heading for heading in headings if heading.role):
        by_label.setdefault(folded(heading.label), []).append(heading)
    return [
        Proposal(group[0].label, entry, any(heading.says_predicted for heading in group))
        for group in by_label.values()
        if (entry := _entry(group, headings))
    ]


def mean_beside(spread: Heading, headings: Sequence[Heading]) -> str | None:
    """The mean with the same label, or else the column whose name this one's extends."""
    same = [h for h in headings if h.role == "mean" and folded(h.label) == folded(spread.label)]
    stems = [h for h in headings if re.match(rf"{re.escape(h.name)}[\W_]", spread.name)]
    same.sort(key=lambda heading: not heading.says_predicted)
    stems.sort(key=lambda heading: -len(heading.name))
    return next((heading.name for heading in [*same, *stems] if heading != spread), None)


def columns_of(keys: Any) -> list[str]:
    if isinstance(keys, dict):
        keys = [value for key, value in keys.items() if key not in ("recalibrate", "family")]
    if isinstance(keys, list):
        return [*columns_of(value) for value in keys]
    return [keys] if isinstance(keys, str) else []


def point(mean: str) -> Entry:
    return {"mean": mean, "recalibrate": "conformal"}


def is_point(entry: Entry) -> bool:
    return "recalibrate" in entry


def _entry(group: list[Heading], headings: Sequence[Heading]) -> Entry | None:
    first = {heading.role: heading for heading in reversed(group)}
    if quantiles := _quantiles(group) or _stated_intervals(group):
        median = {0.5: first["median"].name} if "median" in first else {}
        return {"quantiles": dict(sorted((median | quantiles).items()))}
    ends = {h.role: h.name for h in group if h.role in ("lower", "upper") and h.number is None}
    if len(ends) == 2:
        return {"interval": {**ends, "level": None}}
    for role in ("std", "variance", "scale"):
        if role in first and (mean := mean_beside(first[role], headings)):
            if "df" in first and role != "variance":
                parameters = {"df": first["df"].name, "loc": mean, "scale": first[role].name}
                return {"distribution": {"family": "t", **parameters}}
            return {"mean": mean, role: first[role].name}
    if len(members := [heading.name for heading in group if heading.role == "member"]) > 2:
        return {"samples": members}
    points = [h.name for h in group if h.role in ("mean", "median") and h.says_predicted]
    return point(points[0]) if points else None


def _quantiles(group: list[Heading]) -> dict[float, str]:
    shares, percents, digits = {}, {}, {}
    for heading in (heading for heading in group if heading.role == "quantile"):
        text = re.findall(r"0_\d+|\d*\.?\d+%?", heading.number or "")[0].replace("_", ".")
        value = float(text.rstrip("%"))
        if value < 1 and "%" not in text:
            shares[tidy(value)] = heading.name
        percents[tidy(value / 100)] = heading.name
        # q025 and q975 leave out "0.", but q025 and q075 are padded percentages.
        digits[tidy(value / (1000 if re.fullmatch(r"\d{3}", text) else 100))] = heading.name
    readings = [one for one in (shares, percents, digits) if max(one, default=0) <= 1]
    columns = max(readings, key=lambda levels: len(central_pairs(levels)))
    # p1, p2 and p3 are more likely to be parameters than percentiles.
    return columns if central_pairs(columns) or len(shares) > 1 else {}


def _stated_intervals(group: list[Heading]) -> dict[float, str]:
    """Intervals with their level in their names, such as Lo 80 and Hi 80."""
    ends = {(h.role, h.number): h.name for h in group}
    columns: dict[float, str] = {}
    for (role, number), lower in ends.items():
        if role == "lower" and number and (upper := ends.get(("upper", number))):
            share = float(number) / (100 if float(number) >= 1 else 1)
            if 0 < share < 1:
                pair = LevelPair.central(share)
                columns |= {pair.lower: lower, pair.upper: upper}
    # Alone, the 0.1 of lower_0.1 may be the share that is missed, and lower_5 a fifth something.
    return columns if min(columns, default=1) <= 0.25 else {}
