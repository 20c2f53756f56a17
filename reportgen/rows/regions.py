"""Dividing rows into regions along one feature."""

from dataclasses import dataclass

import numpy as np

from reportgen import words
from reportgen.arrays import Floats, Ints, Mask, generator
from reportgen.caching import cached_property
from reportgen.rows.observations import Feature

# Thirds find a trend in few rows; with more rows, fifths also find a fault at one end.
ROWS_FOR_FIFTHS = 1000
ROWS_TO_PLACE_EDGES = 50_000
DAY = 86_400
LATEST_DATE = 2.5e11


@dataclass(frozen=True)
class Regions:
    """A feature's categories, or ranges of it that hold about equal numbers of rows."""

    feature: Feature
    edges: Floats
    """The top of each range but the last. Empty for categories."""

    @classmethod
    def along(cls, feature: Feature, parts: int | None = None) -> Regions:
        if feature.categories is not None:
            return cls(feature, np.empty(0))
        values = feature.values
        parts = parts or (5 if len(values) >= ROWS_FOR_FIFTHS else 3)
        if len(values) > ROWS_TO_PLACE_EDGES:
            values = generator().choice(values, ROWS_TO_PLACE_EDGES)
        distinct = np.unique(values)
        if len(distinct) <= parts:
            return cls(feature, distinct[:-1])
        # Edges are values of the data, so that no change of units moves a row across one.
        edges = np.quantile(values, np.arange(1, parts) / parts, method="lower")
        return cls(feature, np.unique(np.minimum(edges, distinct[-2])))

    def __len__(self) -> int:
        return len(self.feature.categories or ()) or len(self.edges) + 1

    @cached_property
    def codes(self) -> Ints:
        """Each row's region."""
        if self.feature.categories is not None:
            return self.feature.values.astype(np.int32)
        codes = np.zeros(len(self.feature.values), np.int8)
        for edge in self.edges:
            codes += self.feature.values > edge
        return codes

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self))

    @property
    def sides(self) -> tuple[Ints, Ints]:
        """Rows inside and outside each region, as divisors: never 0."""
        return np.maximum(self.sizes, 1), np.maximum(self.sizes.sum() - self.sizes, 1)

    def sums(self, values: Floats | Mask) -> Floats:
        return np.asarray(np.bincount(self.codes, values, minlength=len(self)), float)

    def means(self, values: Floats | Mask) -> Floats:
        return self.sums(values) / self.sides[0]

    def label(self, first: int, last: int) -> str:
        """The category, or the ranges from the first to the last as "20 to 35"."""
        if self.feature.categories is not None:
            return self.feature.categories[first]
        inside = np.compress((self.codes >= first) & (self.codes <= last), self.feature.values)
        ends = (value_in_words(self.feature, value) for value in (inside.min(), inside.max()))
        return " to ".join(dict.fromkeys(ends))

    def condition(self, first: int, last: int) -> str:
        """The label, but open-ended at either end of the feature: "20 or less"."""
        _, _, high = (label := self.label(first, last)).partition(" to ")
        in_the_middle = first > 0 and last < len(self) - 1
        if self.feature.categories is not None or not high or in_the_middle:
            return label
        less, above = ("earlier", "after") if self.feature.is_date else ("less", "above")
        if first == 0:
            return f"{high} or {less}"
        return f"{above} {value_in_words(self.feature, self.edges[first - 1])}"


def value_in_words(feature: Feature, value: float) -> str:
    """A category, date or number, with the digits needed to tell it from the feature's others."""
    if feature.categories is not None:
        return feature.categories[int(value)]
    span = feature.span
    if feature.is_date and abs(value) < LATEST_DATE:
        moment = np.datetime64(int(value), "s")
        return np.datetime_as_string(moment, "m" if span < 3 * DAY else "D").replace("T", " ")
    if value == round(value) and abs(value) < 1e15:
        return f"{value:z.0f}".replace("-", "−")
    return words.number(value, 3 + max(0, int(np.log10(abs(value) / span))) if span else 3)
