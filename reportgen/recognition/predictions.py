"""Which models a table holds predictions of. Names propose, values decide, and a doubt is asked."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.values import constant
from reportgen.errors import InputError
from reportgen.readers.feature_choice import features_option
from reportgen.readers.headings import QUANTITY, unit_of
from reportgen.recognition import conventions
from reportgen.recognition.behaviour import CLOSE, FOLLOWS, NEAR, Values
from reportgen.recognition.conventions import Entry, Heading, Proposal, columns_of, point
from reportgen.words import listed

MODEL_NAME = "predictions"

_WIDTHS = ("std", "variance", "scale", "width")
_FEWEST_SAMPLES = 8
"""Sample 1 to Sample 3 are more likely to be replicates than draws."""


@dataclass(frozen=True)
class Recogniser:
    target: str
    headings: Sequence[Heading]
    """Of the columns of numbers that may hold predictions."""
    values: Values
    inputs: Sequence[str]
    """What a fitted model might use."""
    is_backtest: bool
    """Whether the layout is one in which every column of numbers is a model's."""

    def models(self, may_fit: bool) -> tuple[dict[str, Entry], list[str]]:
        """Each model's keys, and columns that may be one more's. `may_fit` settles such doubts."""
        proposals = conventions.proposals(self.headings)
        readings = [(one, self._reading(one, proposals)) for one in proposals]
        models = {one.label or MODEL_NAME: one.entry for one, how in readings if how == "judge"}
        doubtful = [one.entry for one, how in readings if how == "ask"]
        unread = [h for h in self._unread(models) if not h.role and h.name not in models]
        if self.is_backtest:
            near = (h.name for h in unread if self.values.distance(self._centre(h.name)) < 2 * NEAR)
            models |= {name: point(name) for name in near}
        elif not (doubtful or may_fit):
            doubtful = self._unnamed(self._unread(models) if not models else unread)
        has_bars = any("recalibrate" not in entry for entry in models.values())
        if doubtful and not (has_bars or may_fit):
            with_bars = [entry for entry in doubtful if "recalibrate" not in entry]
            if with_bars or not models:
                raise self._question(with_bars or doubtful)
        self._ask_about_error_bars(models)
        return models, [name for entry in doubtful for name in columns_of(entry)]

    def with_mean(self, mean: str) -> dict[str, Entry]:
        """A named mean settles the model. Other columns may belong to another one."""
        heading = next((one for one in self.headings if one.name == mean), None)
        proposals = [
            p for p in conventions.proposals(self.headings) if "recalibrate" not in p.entry
        ]
        label = heading.label if heading and heading.role else mean
        own = [one for one in proposals if mean in columns_of(one.entry) or one.label == label]
        plain = [h for h in self.headings if not h.label and h.role]
        spreads = [{"mean": mean, str(h.role): h.name} for h in plain if h.role in _WIDTHS[:2]]
        # A plain y_std belongs to the plain y_pred, if there is one.
        others = [] if any(h.role == "mean" for h in plain) else spreads
        entry = next(iter([*(one.entry for one in own), *others]), point(mean))
        models = {mean if own and own[0].label == mean else MODEL_NAME: entry}
        self._ask_about_error_bars(models)
        return models

    def mean_for(self, spread: str) -> str:
        """The predicted values that go with a column of error bars."""
        beside = conventions.mean_beside(conventions.parsed(spread, self.target), self.headings)
        means = [h.name for h in self.headings if h.role == "mean" and h.name != spread]
        for mean in filter(None, [beside, *(means if len(means) == 1 else [])]):
            return mean
        raise InputError(
            f"Name the predicted values that go with {spread}, using --mean. If {self.target} "
            "holds the errors themselves, add --mean 0."
        )

    def _centre(self, *names: str) -> Floats:
        if names[0] not in self.values.columns:
            return np.full(len(self.values.observed), constant(names[0]) or 0.0)
        return self.values.centre(names)

    def _unread(self, models: dict[str, Entry]) -> list[Heading]:
        """The columns that no model uses, or has left over as its mean beside its quantiles."""
        used = set(columns_of(list(models.values())))
        labels = {h.label for h in self.headings if h.name in used and h.role}
        spare = {h.name for h in self.headings if h.label in labels and h.role == "mean"}
        return [heading for heading in self.headings if heading.name not in used | spare]

    def _reading(self, one: Proposal, every: list[Proposal]) -> Literal["judge", "ask", "input"]:
        entry, names = one.entry, columns_of(one.entry)
        mean = entry.get("mean") or entry.get("distribution", {}).get("loc")
        centre = self._centre(*([mean] if mean else names))
        distance, correlation = self.values.distance(centre), self.values.correlation(centre)
        has_bars = "recalibrate" not in entry
        is_alone = not one.label and set(self.values.columns) <= set(names)
        if one.says_predicted and (one.is_of_target or (has_bars and self.is_backtest)):
            is_plausible = distance < NEAR or is_alone or (has_bars and correlation > 0.5)
            return "judge" if is_plausible else "ask"
        # Beside a column called purity, purity_pred is of that column.
        is_of_another = one.label in self.inputs and mean not in (None, one.label)
        is_ordered = mean or "samples" in entry or self._is_ordered(names[0], names[-1])
        if is_of_another or not is_ordered:
            return "input"
        if distance > (NEAR if is_alone else FOLLOWS):
            # It may lack skill, be biased, or be in other units.
            is_possible = distance < 1.1 or correlation > (0.4 if distance < NEAR else 0.7)
            is_named = one.says_predicted or not one.label
            return "ask" if has_bars and is_named and is_possible else "input"
        is_few = len(names) < _FEWEST_SAMPLES and "sample" in names[0].lower()
        if not mean and (is_few or self.values.is_centred_on_target(names)):
            return "ask"
        is_one_of_several = sum(other.entry.keys() == entry.keys() for other in every) > 1
        is_clear = one.says_predicted or "quantiles" in entry or not one.label
        return "judge" if is_clear or (is_one_of_several and self._follow(every) > 1) else "ask"

    def _follow(self, proposals: list[Proposal]) -> int:
        means = [one.entry["mean"] for one in proposals if one.entry.keys() == {"mean", "std"}]
        return sum(self.values.distance(self._centre(mean)) < FOLLOWS for mean in means)

    def _is_ordered(self, first: str, last: str) -> bool:
        """Quantiles may cross now and then. The answers to questions Q1 to Q60 have no order."""
        shares = self.values.share_in_order(first, last), self.values.share_in_order(last, first)
        return max(shares) > 0.75

    def _unnamed(self, headings: list[Heading]) -> list[Entry]:
        """Forecasts that only their values show."""
        unit, found = unit_of(self.target), []
        varied = [h for h in headings if self.values.is_varied(h.name) and not h.is_other_outcome]
        plain = [h.name for h in varied if not QUANTITY.search(h.name.removesuffix(unit))]
        if interval := self._interval([h for h in varied if h.name in plain], FOLLOWS):
            return [interval]
        for name in (h.name for h in varied if h.role not in _WIDTHS):
            centre = self.values.columns[name]
            distance = self.values.distance(centre)
            if distance > FOLLOWS or self.values.correlation(centre) < 0.4:
                continue
            widths = self._widths(headings, name)
            named = [h.name for h in widths if h.role in _WIDTHS and h.role != "scale"]
            is_named = any(self.values.is_sized_like_errors(width, centre) for width in named)
            is_like = name in plain and distance < CLOSE and self.values.is_unbiased(centre)
            if is_like or (is_named and name in plain):
                found.append({"mean": name, "std": widths[0].name} if widths else point(name))
        return found

    def _interval(self, headings: list[Heading], within: float) -> Entry | None:
        """Two columns that enclose the target. Without fitting names they must do so closely."""
        named = [h.name for h in headings if h.role in ("end", "lower", "upper", "quantile")]
        others = [heading.name for heading in headings]
        ends = self.values.ends(named, within) or self.values.ends(others, min(1, CLOSE * within))
        return ends and {"interval": {"lower": ends[0], "upper": ends[1]}}

    def _widths(self, headings: list[Heading], mean: str) -> list[Heading]:
        """The columns that may be error bars of `mean`, those with such a name first."""
        centre, named, unnamed = self._centre(mean), [], []
        names = [heading.name for heading in self.headings]
        later = names[names.index(mean) :] if mean in names else names
        for heading in headings:
            name = heading.name
            if name == mean or not self.values.could_be_width(name, centre):
                continue
            if heading.role in _WIDTHS:
                # Temp_sd is about Temp.
                if not heading.label or conventions.mean_beside(heading, self.headings) in (
                    None,
                    mean,
                ):
                    named.append(heading)
            elif self.values.is_sized_like_errors(name, centre) and name in self.inputs:
                is_whole = not np.any(self.values.columns[name] % 1 > 0)
                is_input = is_whole or QUANTITY.search(name.removesuffix(unit_of(self.target)))
                is_prediction = self.values.distance(self.values.columns[name]) < FOLLOWS
                is_tied = name in later or self.values.grows_with_errors(name, centre)
                if is_tied and not (is_input or is_prediction):
                    unnamed.append(heading)
        return named + unnamed

    def _ask_about_error_bars(self, models: dict[str, Entry]) -> None:
        """Refuse to make intervals of our own, or to guess a scale's family, beside the user's."""
        unread = [heading for heading in self._unread(models) if heading.name not in models]
        for entry in models.values():
            if "scale" in entry:
                raise self._question([entry])
            if "recalibrate" not in entry:
                continue
            if interval := self._interval(unread, NEAR):
                raise self._question([interval], True)
            for width in self._widths(unread, entry["mean"]):
                raise self._question([{"mean": entry["mean"], "std": width.name}], True)

    def _question(self, entries: list[Entry], has_point: bool = False) -> InputError:
        names = list(dict.fromkeys(columns_of(entries)))
        if has_point:
            names = [name for name in names if name != entries[0].get("mean")]
            claim = f"may be error bars of the predictions of {self.target}"
            otherwise = f"If not, add {features_option(names)}."
        else:
            inputs = features_option([name for name in self.inputs if name not in names] or names)
            claim = f"may hold predictions of {self.target}"
            otherwise = (
                "To have a model fitted instead, list the inputs that are known before the "
                f"measurement, as in {inputs}."
            )
        return InputError(f"{listed(names)} {claim}. {_options(entries[0])} {otherwise}")


def _options(entry: Entry) -> str:
    """The sentences that tell how to have this forecast judged."""
    names = [shlex.quote(name) for name in columns_of(entry)]
    if "interval" in entry:
        caveat = (
            " In least squares, mean_ci bounds the fitted mean: export obs_ci_lower and "
            "obs_ci_upper for a new measurement."
        )
        return (
            f"If they are a prediction interval, add --lower {names[0]} --upper {names[1]} and "
            f"its level, such as --level 0.9.{caveat if names[0] == 'mean_ci_lower' else ''}"
        )
    if "recalibrate" in entry:
        return f"To judge it, add --mean {names[0]}."
    if "mean" in entry:
        mean, width = names
        family = f"--distribution family=laplace,loc={mean},scale={width}"
        last = family if "scale" in entry else f"--half-width {width} and its --level"
        return (
            f"A file cannot tell what kind of error bar {width} is. Add --mean {mean} with "
            f"--variance {width} or --std {width}, or else {last}."
        )
    [(form, keys)] = entry.items()
    items = [f"{key}={name}" for key, name in keys.items()] if isinstance(keys, dict) else keys
    return f"To judge them, add --{form} {shlex.quote(','.join(items))}."
