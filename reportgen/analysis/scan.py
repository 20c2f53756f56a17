"""The places in which a local fault is sought: ranges and categories of features, and pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.arrays import Floats, Ints, Mask
from reportgen.caching import cached_property
from reportgen.results.checks import Stretch
from reportgen.rows.observations import Feature, once_per_table

# Cuts lie closer together towards the ends of a feature, where faults are most often found.
CUTS = np.array([3, 6, 10, 15, 20, 25, 30, 35, 40, 45, 50, 54, 57]) / 60
INNER_WIDTHS = (1, 2, 4, 6)
FEWEST_IN_REGION = 8
# Pairs are formed from the first so many features, and from the largest categories of each.
MOST_PAIRED, MOST_PAIRED_CATEGORIES = 20, 8


@dataclass(frozen=True, eq=False)
class Axis:
    """A feature cut into bins: its categories, or narrow ranges."""

    feature: Feature
    codes: Ints
    sizes: Ints

    @staticmethod
    @once_per_table
    def of(feature: Feature) -> Axis:
        if feature.categories is not None:
            codes, count = feature.values.astype(np.intp), len(feature.categories)
        else:
            ordered = np.sort(feature.values)
            edges = ordered[np.maximum((CUTS * len(ordered)).astype(int) - 1, 0)]
            edges = edges[edges < np.append(edges[1:], ordered[-1])]
            codes, count = np.searchsorted(edges, feature.values), len(edges) + 1
        return Axis(feature, codes, np.bincount(codes, minlength=count))

    @property
    def is_ordered(self) -> bool:
        return self.feature.categories is None

    @cached_property
    def ranks(self) -> Floats:
        """The middle of each bin, from -1/2 to 1/2 along the feature. Their mean over rows is 0."""
        return (self.sizes.cumsum() - self.sizes / 2) / len(self.codes) - 0.5

    @cached_property
    def coarse_parts(self) -> list[Part]:
        """For pairs: the largest categories, or the two halves and the two outer quarters."""
        if not self.is_ordered:
            largest = np.argsort(-self.sizes, kind="stable")[:MOST_PAIRED_CATEGORIES]
            return [Part(self, at, at + 1) for at in largest.tolist()]
        low, middle, high = self.ranks.searchsorted([-0.25, 0, 0.25]).tolist()
        end = len(self.sizes)
        spans = dict.fromkeys([(0, middle), (middle, end), (0, low), (high, end)])
        return [Part(self, first, last) for first, last in spans if 0 < last - first < end]


class Part(NamedTuple):
    """The bins of one axis from `start` up to, but not with, `end`."""

    axis: Axis
    start: int
    end: int

    def rows(self) -> Mask:
        return (self.axis.codes >= self.start) & (self.axis.codes < self.end)

    def stretch(self) -> Stretch:
        feature = self.axis.feature
        if feature.categories is not None:
            return Stretch(along=feature.name, category=feature.categories[self.start])
        values = feature.values[self.rows()]
        low, high = float(values.min()), float(values.max())
        return Stretch(
            along=feature.name,
            low=low if self.start > 0 or low == high else None,
            high=high if self.end < len(self.axis.sizes) or low == high else None,
        )


@dataclass(frozen=True)
class Scan:
    """Places are numbered: first the windows of each axis, then the cells of each pair."""

    axes: Sequence[Axis]
    paired: Sequence[Axis]

    @cached_property
    def windows(self) -> Ints:
        """The axis, first bin and end of each."""
        return _all_windows(tuple((len(axis.sizes), axis.is_ordered) for axis in self.axes))

    @cached_property
    def families(self) -> Ints:
        """For each place its axis, or after those its pair."""
        if not self.paired:
            return self.windows[0]
        owners, (first, second) = self._owners, self._cells
        return np.append(self.windows[0], self.pair_family(owners[first], owners[second]))

    def pair_family(self, first: Ints, second: Ints) -> Ints:
        return len(self.axes) + first * len(self.paired) + second

    @cached_property
    def at_an_end(self) -> Mask:
        """For each window."""
        owners, starts, ends = self.windows
        return (starts == 0) | (ends == np.diff(self.first_bins)[owners])

    @cached_property
    def first_bins(self) -> Ints:
        """Where each axis starts among the bins of all, and last where they end."""
        return np.cumsum([0, *(len(axis.sizes) for axis in self.axes)])

    def parts(self, place: int) -> tuple[Part, ...]:
        if (cell := place - self.windows.shape[1]) >= 0:
            return tuple(self._coarse[side[cell]] for side in self._cells)
        owner, start, end = self.windows[:, place].tolist()
        return (Part(self.axes[owner], start, end),)

    def bin_sums(self, values: Floats) -> Floats:
        return np.concatenate([np.bincount(a.codes, values, len(a.sizes)) for a in self.axes])

    def sums(self, values: Floats) -> Floats:
        """Over the rows of each place."""
        before, up_to = self.bin_sums(values).cumsum()[self._last_bins]
        in_windows = up_to - before * (self._last_bins[0] >= 0)
        if not self.paired:
            return in_windows
        in_cells = (self._members * values.astype(np.float32)) @ self._members.T
        return np.concatenate([in_windows, in_cells[self._cells]])

    @cached_property
    def _last_bins(self) -> Ints:
        """Among the bins of all axes, the last before each window and the last within it."""
        return self.windows[1:] + self.first_bins[self.windows[0]] - 1

    @cached_property
    def sizes(self) -> Floats:
        return self.sums(np.ones(len(self.axes[0].codes)))

    @cached_property
    def sides(self) -> Floats:
        """Paired axes by rows: -1 in the lower half and 1 in the upper, less the mean.

        The product of two sets the like corners against the unlike. Many categories have no halves.
        """
        halves = [
            np.where(axis.ranks < 0, -1.0, 1.0)[axis.codes]
            * (axis.is_ordered or len(axis.sizes) == 2)
            for axis in self.paired
        ]
        sides = np.array(halves).reshape(-1, len(self.axes[0].codes))
        return sides - sides.mean(axis=1, keepdims=True)

    @cached_property
    def _coarse(self) -> list[Part]:
        return [*axis.coarse_parts for axis in self.paired]

    @cached_property
    def _owners(self) -> Ints:
        return np.repeat(range(len(self.paired)), [len(a.coarse_parts) for a in self.paired])

    @cached_property
    def _cells(self) -> tuple[Ints, Ints]:
        first, second = np.nonzero(self._owners[:, None] < self._owners)
        return first, second

    @cached_property
    def _members(self) -> NDArray[np.float32]:
        members = np.array([part.rows() for part in self._coarse], np.float32)
        return members.reshape(-1, len(self.axes[0].codes))


@lru_cache(maxsize=64)
def _all_windows(shapes: tuple[tuple[int, bool], ...]) -> Ints:
    spans = [_windows(*shape) for shape in shapes]
    owners = np.repeat(np.arange(len(spans)), [span.shape[1] for span in spans])
    return np.vstack([owners, np.hstack(spans)])


@cache
def _windows(bins: int, is_ordered: bool) -> Ints:
    """Starts and ends: each category, or the ranges from either end and some between."""
    if not is_ordered:
        return np.array([np.arange(bins), np.arange(bins) + 1])
    spans = [(0, end) for end in range(1, bins)] + [(start, bins) for start in range(1, bins)]
    for width in INNER_WIDTHS[bins > 8 :]:
        spans += [(at, at + width) for at in range(1, bins - width, 1 + (width > 2))]
    return np.array(spans, np.intp).reshape(-1, 2).T
