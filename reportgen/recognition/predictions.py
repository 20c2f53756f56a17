"""Which models a table holds predictions of. What its names cannot tell is asked for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.names import folded
from reportgen.errors import InputError
from reportgen.readers.numbers import rough_numbers
from reportgen.readers.table import Table
from reportgen.recognition import conventions
from reportgen.recognition.conventions import Entry
from reportgen.words import listed

MODEL_NAME = "predictions"

_MODEL = re.compile(
    r"(gpr?|rf|qrf|(random)?forest|xgb(oost)?|l(ight)?gbm?|gbm|ngb(oost)?|catboost|[bcd]?nn|mlp|svr"
    r"|knn|ridge|lasso|ols|bart|ensemble|arima|ets|prophet|lstm|baseline|model[a-z]?)\d*"
)


@dataclass(frozen=True)
class Recogniser:
    table: Table
    target: str
    names: Sequence[str]
    """The columns that may hold predictions."""

    def models(self, mean: str | None) -> tuple[dict[str, Entry], list[str]]:
        """Each model's keys, and any columns that may be the predictions of one more."""
        models = conventions.nixtla_entries(self.names)
        if mean in models:
            return {mean: models[mean]}, []
        doubtful: list[str] = []
        if mean:
            models = {MODEL_NAME: self._with_mean(self.table.column(mean).name)}
        elif not models:
            models, doubtful = self._all_models()
        if not models or any("recalibrate" in entry for entry in models.values()):
            used = {name for entry in models.values() for name in _columns(entry)}
            means = [entry["mean"] for entry in models.values() if "recalibrate" in entry]
            self._ask_about_error_bars([name for name in self.names if name not in used], means)
        return models, doubtful

    def mean_for(self, spread: str) -> str | None:
        """The predicted values that go with a column of standard deviations or variances."""
        for _, entry, _ in self._labelled():
            if "mean" in entry and spread in _columns(entry):
                return str(entry["mean"])
        stem = re.sub(r"_[a-z]+$", "", spread)
        others = [name for name in self.names if name != spread]
        beside = [name for name in others if name in (stem, f"{stem}_mean")]
        return beside[-1] if beside else conventions.mean_name(others, self.target)

    def _with_mean(self, mean: str) -> Entry:
        """A named mean settles the model. Other columns may belong to another one."""
        own = (entry for _, entry, _ in self._labelled() if entry.get("mean") == mean)
        entry = conventions.normal_entry(self.names, self.target, mean) or next(own, None)
        if (entry is None or "recalibrate" in entry) and conventions.is_mean([mean], self.target):
            entry = conventions.forecast_entry(self.names, self.target)
            entry = None if entry and "mean" in entry else entry
        return entry or conventions.point_entry(mean) or {}

    def _all_models(self) -> tuple[dict[str, Entry], list[str]]:
        plain = conventions.forecast_entry(self.names, self.target)
        models, doubtful = {MODEL_NAME: plain} if plain else {}, []
        used = set(_columns(plain))
        used |= {name for name in self.names if conventions.is_mean([name], self.target)}
        for label, entry, says_predicted in self._labelled():
            columns = _columns(entry)
            # temp_mean and temp_std are inputs, and only their values can show it.
            is_model = _MODEL.fullmatch(folded(label))
            if used & set(columns) or not (is_model or self._follows_target(entry)):
                continue
            used |= set(columns)
            # y_pred_max is no model, and purity_pred is of another column.
            is_whole = "recalibrate" not in entry and not self.table.find(label)
            if is_model or (says_predicted and is_whole):
                models[label] = entry
            else:
                doubtful += columns
        return models, doubtful

    def _labelled(self) -> Iterator[tuple[str, Entry, bool]]:
        """Forecasts whose names start or end with a label, such as rf_mean or y_pred_rf."""
        by_label: dict[str, dict[str, str]] = {}
        for name in self.names:
            for cut in re.finditer(r"[_ :-]+|\.(?!\d)", name):
                before, after = name[: cut.start()], name[cut.end() :]
                by_label.setdefault(before, {})[after] = name
                by_label.setdefault(after, {})[before] = name
        for label, columns in by_label.items():
            plain = folded(label) in ("", "y", "pred", "obsci", "meanci", folded(self.target))
            if not plain and (entry := conventions.forecast_entry(list(columns), self.target)):
                predicted = conventions.says_predicted(list(columns), self.target)
                yield label, _renamed(entry, columns), predicted

    def _values(self, name: str) -> Floats:
        return rough_numbers(self.table.column(name))

    def _follows_target(self, entry: Entry) -> bool:
        """Whether the forecast's centre is nearer to the target than the target's own mean is."""
        names = [entry["mean"]] if "mean" in entry else _columns(entry)
        observed = self._values(self.target)
        errors = observed - np.mean([self._values(name) for name in names], axis=0)
        known = ~np.isnan(errors)
        return bool(known.any() and np.mean(errors[known] ** 2) < np.var(observed[known]))

    def _could_be_a_width(self, name: str, mean: str) -> bool:
        """A column called error may just be the distance between target and prediction."""
        widths = self._values(name)
        errors = np.abs(self._values(self.target) - self._values(mean))
        known = ~np.isnan(widths + errors)
        widths, errors = widths[known], errors[known]
        if not known.any() or widths.min() < 0:
            return False
        return not np.allclose(widths, errors, rtol=0, atol=0.1 * errors.mean())

    def _ask_about_error_bars(self, names: list[str], means: list[str]) -> None:
        """Refuse to pass over columns that look like error bars of an unknown kind."""
        if "mean_ci_lower" in names:
            raise InputError(
                "For least squares, mean_ci_lower and mean_ci_upper bound the fitted mean and not "
                "a new measurement: export obs_ci_lower and obs_ci_upper too. For a time-series "
                "forecast they are the prediction interval: name them with --lower, --upper and "
                "--level."
            )
        if ends := conventions.end_names(names, self.target):
            raise InputError(
                f"A file cannot tell what {listed(ends)} are. If they are a prediction interval, "
                "give --lower, --upper and --level. If they are no error bars, leave them out of "
                "the file or list them with --features."
            )
        widths = [name for name in names if name.endswith("_unc")]
        for mean in means or filter(None, [conventions.mean_name(names, self.target)]):
            alike = conventions.width_names(names, self.target, mean)
            widths += [name for name in alike if self._could_be_a_width(name, mean)]
        if widths:
            name = widths[0]
            chemprop = " In chemprop it is a variance, or with conformal methods a half-width."
            raise InputError(
                f"A file cannot tell what {name} is. Give --variance {name} or --std {name}. For "
                "an interval's half-width, add a column for each end, and give --lower, --upper "
                f"and --level.{chemprop * name.endswith('_unc')} If it is the uncertainty of the "
                "measurements, name it under `noise` in a config. If it is no error bar, list it "
                "with --features."
            )


def _columns(keys: Any) -> list[str]:
    if isinstance(keys, dict):
        keys = [value for key, value in keys.items() if key != "recalibrate"]
    if isinstance(keys, list):
        return [name for value in keys for name in _columns(value)]
    return [keys] if isinstance(keys, str) else []


def _renamed(keys: Any, names: dict[str, str]) -> Any:
    if isinstance(keys, dict):
        return {key: _renamed(value, names) for key, value in keys.items()}
    return [names[name] for name in keys] if isinstance(keys, list) else names.get(keys, keys)
