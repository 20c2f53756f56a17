"""Which models a table holds predictions of. Names propose, values decide, and a doubt is asked."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.config.names import matches
from reportgen.errors import InputError
from reportgen.readers.headings import QUANTITY, is_other_measurement, unit_of
from reportgen.recognition import conventions, questions
from reportgen.recognition.behaviour import CLOSE, FOLLOWS, NEAR, VERY_CLOSE, Values
from reportgen.recognition.conventions import Entry, Heading, Proposal, columns_of, is_point, point

MODEL_NAME = "predictions"

_NORMAL_WIDTHS = ("std", "variance")
_WIDTHS = (*_NORMAL_WIDTHS, "scale", "width")
_ENDS = ("end", "lower", "upper", "quantile")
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
    order: Mapping[str, int]
    """Where each column stands in the file."""
    is_backtest: bool
    """Whether the layout is one in which every column of numbers is a model's."""

    def models(self, may_fit: bool) -> tuple[dict[str, Entry], list[str]]:
        """Each model's keys, and columns that may be one more's. `may_fit` settles such doubts."""
        proposals = conventions.proposals(self.headings)
        readings = [(one, self._reading(one, proposals)) for one in proposals]
        models = {one.name or MODEL_NAME: one.entry for one, how in readings if how == "judge"}
        doubtful = [self._likeliest(one.entry) for one, how in readings if how == "ask"]
        unread = [h for h in self._unread(models) if not (models and h.role)]
        if self.is_backtest:
            bare = (heading.name for heading in unread if not heading.role)
            models |= {name: point(name) for name in bare if self.values.distance(name) < 2 * NEAR}
        elif not (doubtful or may_fit):
            doubtful = self._unnamed(unread)
        if all(map(is_point, models.values())) and not may_fit:
            members = columns_of([one for one in (*models.values(), *doubtful) if is_point(one)])
            is_ensemble = len(members) > 4 and len({re.sub(r"\d", "", n) for n in members}) == 1
            asked = [entry for entry in doubtful if not (models and is_point(entry))]
            if asked := [{"samples": members}] if is_ensemble else asked:
                raise questions.about_predictions(asked, self.target, self.inputs)
        self._ask_about_error_bars(models)
        return models, columns_of(doubtful)

    def with_mean(self, mean: str) -> dict[str, Entry]:
        """A named mean settles the model. Other columns may belong to another one."""
        label = next((h.label for h in self.headings if h.name == mean and h.role), mean)
        with_bars = [one for one in conventions.proposals(self.headings) if not is_point(one.entry)]
        own = [one for one in with_bars if mean in columns_of(one.entry) or one.label == label]
        # A plain y_std belongs to the plain y_pred, if there is one.
        plain = {h.role: h.name for h in self.headings if not h.label}
        spreads = [] if "mean" in plain else [role for role in _NORMAL_WIDTHS if role in plain]
        entries = [one.entry for one in own] + [{"mean": mean, r: plain[r]} for r in spreads]
        name = mean if own and own[0].label == mean else MODEL_NAME
        models = {name: entries[0] if entries else point(mean)}
        self._ask_about_error_bars(models)
        return models

    def mean_for(self, spread: str) -> str:
        """The predicted values that go with a column of error bars."""
        beside = conventions.mean_beside(conventions.parsed(spread, self.target), self.headings)
        means = [h.name for h in self.headings if h.role == "mean" and h.name != spread]
        if not beside and len(means) != 1:
            raise InputError(
                f"Name the predicted values that go with {spread}, using --mean. If {self.target} "
                "holds the errors themselves, add --mean 0."
            )
        return beside or means[0]

    def _unread(self, models: dict[str, Entry]) -> list[Heading]:
        """The columns that no model uses, or has left over as its mean beside its quantiles."""
        used = set(columns_of(list(models.values())))
        labels = {h.label for h in self.headings if h.name in used and h.role}
        spare = {h.name for h in self.headings if h.label in labels and h.role == "mean"}
        read = {*models, *used, *spare}
        return [heading for heading in self.headings if heading.name not in read]

    def _reading(self, one: Proposal, every: list[Proposal]) -> Literal["judge", "ask", "input"]:
        values, entry, names = self.values, one.entry, columns_of(one.entry)
        mean = entry.get("mean") or entry.get("distribution", {}).get("loc")
        centre = [mean] if mean else names
        distance, correlation = values.distance(*centre), values.correlation(*centre)
        is_alone = not one.label and set(values.columns) <= set(names)
        if one.says_predicted and (one.is_of_target or (self.is_backtest and not is_point(entry))):
            rises_with_bars = correlation > 0.5 and not is_point(entry)
            return "judge" if distance < NEAR or is_alone or rises_with_bars else "ask"
        # Beside a column called purity, purity_pred is of that column.
        others = (name.removesuffix(unit_of(name)) for name in self.order if name != mean)
        if mean and matches(one.label, others):
            return "input"
        # Quantiles may cross now and then. The answers to questions Q1 to Q60 have no order.
        rising = 1 if mean or "samples" in entry else values.share_rising(names[0], names[-1])
        if 0.25 < rising < 0.75:
            return "input"
        if distance > (NEAR if is_alone else FOLLOWS):
            # It may lack skill, be biased, or be in other units.
            is_possible = distance < 1.1 or correlation > (0.4 if distance < NEAR else 0.7)
            is_named = one.says_predicted or (not one.label and self._span(names) == len(names))
            return "ask" if is_named and is_possible and not is_point(entry) else "input"
        is_few = len(names) < _FEWEST_SAMPLES and "sample" in names[0].lower()
        if not mean and (rising < 0.5 or is_few or values.is_centred_on_target(names)):
            return "ask"
        means = [other.entry["mean"] for other in every if other.entry.keys() == {"mean", "std"}]
        has_rivals = mean in means and sum(values.distance(name) < FOLLOWS for name in means) > 1
        is_clear = one.says_predicted or "quantiles" in entry or not one.label or has_rivals
        return "judge" if is_clear else "ask"

    def _likeliest(self, entry: Entry) -> Entry:
        """The reading to offer: mu may be of the logarithm, and P90 the value that 90% exceed."""
        names = columns_of(entry)
        if "std" in entry and self.values.is_of_logarithm(names[0]):
            return {"distribution": {"family": "lognormal", "mu": names[0], "sigma": names[1]}}
        if "quantiles" in entry and self.values.share_rising(names[0], names[-1]) < 0.5:
            return {"quantiles": {round(1 - at, 6): n for at, n in entry["quantiles"].items()}}
        return entry

    def _unnamed(self, headings: list[Heading]) -> list[Entry]:
        """Forecasts that only their values show."""
        values, found = self.values, []
        plain = [h for h in headings if self._could_be_computed(h) and values.is_varied(h.name)]
        # A model's output is added after the target, or else has decimals.
        after = {name for name, at in self.order.items() if at > self.order[self.target]}
        plain = [h for h in plain if h.name in after or not values.is_whole(h.name)]
        if interval := self._interval(plain, CLOSE):
            return [interval]
        for name in (heading.name for heading in plain if heading.role not in _WIDTHS):
            if values.distance(name) > FOLLOWS or values.correlation(name) < 0.4:
                continue
            # Inputs are called width and scale too, but a model's stand together.
            widths = [h for h in self._widths(headings, name) if self._span([name, h.name]) <= 3]
            named = [h.name for h in widths if h.role in _WIDTHS and h.role != "scale"]
            has_bar = any(values.is_sized_like_errors(width, name) for width in named)
            within = CLOSE if widths or name in after else VERY_CLOSE
            if has_bar or (values.distance(name) < within and values.is_unbiased(name)):
                found.append({"mean": name, "std": widths[0].name} if widths else point(name))
        return found

    def _could_be_computed(self, heading: Heading) -> bool:
        is_quantity = QUANTITY.search(heading.name.removesuffix(unit_of(self.target)))
        return not (is_quantity or is_other_measurement(heading.name, self.target))

    def _interval(self, headings: list[Heading], within: float) -> Entry | None:
        """Two columns that enclose the target. Without fitting names, only if `within` it."""
        named = [heading.name for heading in headings if heading.role in _ENDS]
        others = [heading.name for heading in headings]
        close = (pair for pair in self.values.ends(others, within) if self._span(pair) <= 3)
        ends = next(iter(self.values.ends(named, NEAR) or close), None)
        return ends and {"interval": {"lower": ends[0], "upper": ends[1]}}

    def _span(self, names: Sequence[str]) -> int:
        """The columns of one forecast stand together."""
        return 1 + int(np.ptp([self.order[name] for name in names]))

    def _widths(self, headings: list[Heading], mean: str) -> list[Heading]:
        """The columns that may be error bars of `mean`, those with such a name first."""
        values, named, unnamed = self.values, [], []
        for heading in headings:
            name = heading.name
            # log_var may be negative.
            is_signed = np.any(values.columns[name] < 0) and heading.role not in _NORMAL_WIDTHS
            if name == mean or is_signed or values.is_the_error(name, mean):
                continue
            is_after = self.order[name] > self.order.get(mean, -1)
            is_tied = is_after or values.grows_with_errors(name, mean)
            if heading.role in _WIDTHS:
                # Temp_sd is about Temp, and Sepal.Width about a sepal.
                owner = conventions.mean_beside(heading, self.headings)
                is_free = owner is None and (is_tied or heading.says_predicted)
                if is_free or owner == mean or not heading.label:
                    named.append(heading)
            elif is_tied and self._could_be_width(heading, mean):
                unnamed.append(heading)
        return named + unnamed

    def _could_be_width(self, heading: Heading, mean: str) -> bool:
        values, name = self.values, heading.name
        if not self._could_be_computed(heading) or values.is_code(name):
            return False
        return values.is_sized_like_errors(name, mean) and values.distance(name) > FOLLOWS

    def _ask_about_error_bars(self, models: dict[str, Entry]) -> None:
        """Refuse to make intervals of our own, or to guess a family, beside the user's."""
        unread = self._unread(models)
        points = [entry["mean"] for entry in models.values() if is_point(entry)]
        skew = next((h.name for h in unread if h.role == "skew" and not h.label), None)
        for entry in models.values():
            if "scale" in entry:
                raise questions.about_predictions([entry], self.target, self.inputs)
            if skew and entry.keys() & {"std", "distribution"}:
                *_, loc, scale = columns_of(entry)
                family = {"family": "skewnorm", "a": skew, "loc": loc, "scale": scale}
                raise questions.about_predictions([{"distribution": family}], self.target, [])
        if not points:
            return
        # Two models cross now and then. If pred_up is always above pred_down, they are one.
        rivals = [h for h in self.headings if h.name in points and h.label and not self.is_backtest]
        doubts = [self._interval([*unread, *rivals], 1.2 * self.values.distance(*points))]
        doubts += [{"mean": m, "std": h.name} for m in points for h in self._widths(unread, m)[:1]]
        lone = [h.name for h in unread if h.role in _ENDS and self.values.correlation(h.name) > 0.5]
        doubts += [{"quantiles": {0.9: n}} for n in lone if self.values.distance(n) < NEAR]
        if doubt := next(filter(None, doubts), None):
            raise questions.about_error_bars(doubt, self.target)
