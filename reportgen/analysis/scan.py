"""The places in which a local fault is sought, and how clearly each differs from the other rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.results.checks import Stretch
from reportgen.rows.observations import Feature

# Cuts lie closer together towards the ends of a feature, where faults are most often found.
CUTS = np.array([0.05, 0.1, 1 / 6, 0.25, 1 / 3, 5 / 12, 0.5, 7 / 12, 2 / 3, 0.75, 5 / 6, 0.9, 0.95])
INNER_WIDTHS = (1, 2, 4, 6)
FEWEST_IN_REGION = 8
# Pairs are formed from this many features, and from this many categories of each.
MOST_PAIRED, MOST_PAIRED_CATEGORIES = 10, 8


class Part(NamedTuple):
    """Some bins of one axis."""

    axis: "Axis"
    bins: Floats
    """1 for each bin that belongs, else 0."""

    def rows(self) -> Mask:
        return (self.bins > 0)[self.axis.codes]

    def stretch(self) -> Stretch:
        feature, (first, last) = self.axis.feature, np.flatnonzero(self.bins)[[0, -1]]
        if feature.categories is not None:
            return Stretch(along=feature.name, category=feature.categories[first])
        values = feature.values[self.rows()]
        low, high = float(values.min()), float(values.max())
        return Stretch(
            along=feature.name,
            low=low if first > 0 or low == high else None,
            high=high if last < len(self.bins) - 1 or low == high else None,
        )


@dataclass(frozen=True, eq=False)
class Axis:
    """A feature cut into bins: its categories, or narrow ranges."""

    feature: Feature
    codes: Ints
    sizes: Floats

    @classmethod
    def of(cls, feature: Feature) -> "Axis":
        if feature.categories is not None:
            codes, count = feature.values.astype(np.intp), len(feature.categories)
        else:
            ordered = np.sort(feature.values)
            edges = np.unique(ordered[np.maximum((CUTS * len(ordered)).astype(int) - 1, 0)])
            edges = edges[edges < ordered[-1]]
            codes, count = np.searchsorted(edges, feature.values), len(edges) + 1
        return cls(feature, codes, np.bincount(codes, minlength=count).astype(float))

    @property
    def is_ordered(self) -> bool:
        return self.feature.categories is None

    @property
    def windows(self) -> Floats:
        """Windows by bins: each category, or the ranges from either end and some between."""
        return _ranges(len(self.sizes)) if self.is_ordered else np.eye(len(self.sizes))

    @cached_property
    def ranks(self) -> Floats:
        """The middle of each bin, from -1/2 to 1/2 along the feature. Their mean over rows is 0."""
        return (np.cumsum(self.sizes) - self.sizes / 2) / len(self.codes) - 0.5

    @cached_property
    def coarse_parts(self) -> list[Part]:
        """For pairs: the largest categories, or the two halves and the two outer quarters."""
        if not self.is_ordered:
            largest = np.argsort(-self.sizes, kind="stable")[:MOST_PAIRED_CATEGORIES]
            return [Part(self, self.windows[at]) for at in largest]
        sides = (self.ranks < 0, self.ranks >= 0, self.ranks < -0.25, self.ranks > 0.25)
        distinct = {side.tobytes(): side for side in sides if 0 < side.sum() < len(side)}
        return [Part(self, side.astype(float)) for side in distinct.values()]

    def sums(self, columns: Floats) -> Floats:
        """Bins by columns."""
        return np.array([np.bincount(self.codes, c, len(self.sizes)) for c in columns]).T


@cache
def _ranges(count: int) -> Floats:
    spans = [(0, end) for end in range(1, count)] + [(start, count) for start in range(1, count)]
    for width in INNER_WIDTHS[count > 8 :]:
        spans += [(at, at + width) for at in range(1, count - width, 1 + (width > 2))]
    bins = np.arange(count)
    return np.array([(start <= bins) & (bins < end) for start, end in spans], float).reshape(
        -1, count
    )


class Cells(NamedTuple):
    """The rows that lie in a part of one axis and a part of another."""

    parts: list[Part]
    first: Ints
    second: Ints
    members: Floats
    """Parts by rows."""

    @classmethod
    def of(cls, axes: list[Axis]) -> "Cells":
        parts = [part for axis in axes for part in axis.coarse_parts]
        owners = np.array([axes.index(part.axis) for part in parts])
        first, second = np.nonzero(owners[:, None] < owners)
        members = np.array([part.bins.astype(np.float32)[part.axis.codes] for part in parts])
        return cls(parts, first, second, members)

    def sums(self, columns: Floats) -> Floats:
        """Cells by columns."""
        products = ((self.members * c.astype(np.float32)) @ self.members.T for c in columns)
        return np.array([product[self.first, self.second] for product in products], float).T


def crossed_halves(axes: list[Axis]) -> Iterator[tuple[Axis, Axis, Floats]]:
    """For each pair with two sides, weights that set the like corners against the unlike."""
    sided = [axis for axis in axes if axis.is_ordered or len(axis.sizes) == 2]
    sides = [np.where(axis.ranks < 0, -1.0, 1.0)[axis.codes] for axis in sided]
    sides = [side - side.mean() for side in sides]
    for at, first in enumerate(sided):
        for second, side in zip(sided[at + 1 :], sides[at + 1 :], strict=True):
            weights = sides[at] * side
            yield first, second, weights - weights.mean()
