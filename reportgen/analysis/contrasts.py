"""Tests of whether errors differ from place to place, in their offset or in their size.

Each test gets a share of the check's false-alarm budget (a weighted Bonferroni rule), so no
random numbers are drawn and the order of the rows does not matter.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import fdtrc, ndtr, ndtri

from reportgen.analysis.errors import Scores
from reportgen.analysis.evidence import WIDTH, Evidence
from reportgen.analysis.scan import FEWEST_IN_REGION, MOST_PAIRED, Axis, Cells, Part, crossed_halves
from reportgen.analysis.stats.estimates import drawn_together, ratio_score
from reportgen.arrays import Floats, Mask
from reportgen.config.model_base import BY_PREDICTION

Aspect = Literal["offset", "size"]

# Shares of the budget. The first goes to the commonest fault of each aspect: an offset in the
# highest or lowest predictions, which an optimiser picks, and a sigma that runs against the error.
FOR_THE_COMMONEST, FOR_PAIRS = 0.4, 0.15
# Of a feature's share, for a steady trend along it, or for many categories that differ a little.
FOR_THE_WHOLE = 0.35
END_OF_PREDICTIONS = (0.07, 0.22)
FEWEST_CATEGORIES = 4
# Effects are first estimated roughly, and this share of the tolerance is enough to look closer.
NEARLY = 0.7


class Place(NamedTuple):
    parts: tuple[Part, ...]
    score: float
    """Its gap to the other rows in standard errors, as if rows were independent."""
    effect: float

    def rows(self) -> Mask:
        return np.logical_and.reduce([part.rows() for part in self.parts])


class Contrast(NamedTuple):
    score: float
    share: float
    """Of the check's budget."""
    place: Place
    """Where the difference is clearest."""
    opposite: Place | None
    looks_large: bool
    weights: Callable[[], Floats] | None
    """On the rows, for a test that is a weighted sum."""

    @property
    def chance(self) -> float:
        """The least budget on which the test would fire."""
        return float(2 * ndtr(-self.score) / self.share)


class Places(NamedTuple):
    """The places along one feature or one pair, with a score and a rough effect for each."""

    parts: Callable[[int], tuple[Part, ...]]
    scores: Floats
    effects: Floats

    def best(self, among: Mask) -> Place | None:
        at = int(np.argmax(np.abs(self.scores) * among))
        if not among[at] or self.scores[at] == 0:
            return None
        return Place(self.parts(at), float(self.scores[at]), float(self.effects[at]))


@dataclass(frozen=True)
class Contrasts:
    evidence: Evidence
    aspect: Aspect
    tolerance: float

    def clearest_first(self) -> list[Contrast]:
        axes = self.evidence.axes
        found = [contrast for axis in axes for contrast in self._along(axis)]
        found += self._in_pairs(found)
        return sorted(found, key=lambda c: (not c.looks_large, c.chance, -c.score))

    def allowing_for_dependence(self, contrast: Contrast) -> tuple[float, float]:
        """The score, and its degrees of freedom."""
        dependence, values = self.evidence.dependence, self._steady.values
        if dependence.is_independent:
            return contrast.score, np.inf
        if contrast.weights is None:
            factor, dof = dependence.inflation(values)
            return self._between_categories(contrast.place.parts[0].axis, factor, dof), np.inf
        weights, centred = contrast.weights(), values - values.mean()
        detrended = centred - weights * (weights @ centred) / (weights @ weights)
        factor, dof = dependence.inflation(weights * centred, weights * detrended)
        dof = min(dof, dependence.inflation(centred, detrended).dof)
        return contrast.score / float(np.sqrt(factor)), dof

    @cached_property
    def _scores(self) -> Scores:
        errors = self.evidence.errors
        return errors.offsets if self.aspect == "offset" else errors.squares

    @cached_property
    def _steady(self) -> Scores:
        """Scores with mild tails, for the tests that add up many places."""
        values, doubt = self._scores
        if self.aspect == "offset":
            return self._scores
        roots = np.sqrt(values)
        return Scores(roots, None if doubt is None else np.sqrt(values + doubt) - roots)

    @cached_property
    def _columns(self) -> Floats:
        values, doubt = self._scores
        doubts = [] if doubt is None else [doubt]
        return np.array([np.ones(len(values)), values, values**2, *doubts])

    @cached_property
    def _totals(self) -> Floats:
        return self._columns.sum(axis=1)

    @cached_property
    def _neighbour_factor(self) -> float:
        return self.evidence.neighbour_factor if self.aspect == "size" else 1.0

    @cached_property
    def _axis_share(self) -> float:
        axes = self.evidence.axes
        commonest = BY_PREDICTION if self.aspect == "offset" else WIDTH
        left = 1 - FOR_THE_COMMONEST * any(axis.feature.name == commonest for axis in axes)
        return (left - FOR_PAIRS * (len(self._pairable) > 1)) / len(axes)

    @cached_property
    def _pairable(self) -> list[Axis]:
        axes = self.evidence.axes
        return [axis for axis in axes if axis.feature.name not in (BY_PREDICTION, WIDTH)]

    def _along(self, axis: Axis) -> Iterator[Contrast]:
        windows = axis.windows
        places = Places(
            lambda at: (Part(axis, windows[at]),),
            *self._compared(windows @ axis.sums(self._columns)),
        )
        usable, name, share = places.scores != 0, axis.feature.name, self._axis_share
        if not usable.any():
            yield from self._many_small_categories(axis, share)
            return
        has_whole = len(axis.sizes) >= (3 if axis.is_ordered else FEWEST_CATEGORIES)
        # A range from one end and the range from the other that completes it are one test.
        twins = usable[: len(axis.sizes) - 1].sum() if axis.is_ordered else len(axis.sizes) == 2
        tests = max(int(usable.sum() - twins), 1)
        yield from self._clearest(places, usable, share * (1 - FOR_THE_WHOLE * has_whole) / tests)
        if has_whole and axis.is_ordered:
            weights = axis.ranks[axis.codes]
            runs_against = (
                name == WIDTH and self.aspect == "size" and weights @ self._steady.values < 0
            )
            extra = 2 * FOR_THE_COMMONEST * runs_against  # Twice, since only one side is tested.
            at_an_end = usable & (windows[:, 0] + windows[:, -1] > 0)
            yield from self._weighted(places, at_an_end, weights, share * FOR_THE_WHOLE + extra)
        elif has_whole:
            yield from self._many_small_categories(axis, share * FOR_THE_WHOLE)
        if name == BY_PREDICTION and self.aspect == "offset":
            size = windows @ axis.sizes / len(axis.codes)
            ends = usable & (windows[:, 0] + windows[:, -1] > 0)
            ends &= (END_OF_PREDICTIONS[0] < size) & (size < END_OF_PREDICTIONS[1])
            yield from self._clearest(places, ends, FOR_THE_COMMONEST / max(int(ends.sum()), 1))

    def _in_pairs(self, found: list[Contrast]) -> Iterator[Contrast]:
        count = len(self._pairable)
        if count < 2 or len(self._scores.values) < 4 * FEWEST_IN_REGION:
            return
        axes = self._pairable
        if count > MOST_PAIRED:
            by_chance = sorted(found, key=lambda contrast: contrast.chance)
            telling = dict.fromkeys([*(c.place.parts[0].axis for c in by_chance), *axes])
            axes = [axis for axis in telling if axis in axes][:MOST_PAIRED]
        # The pairs that were passed over count too, since the errors chose among them.
        share = FOR_PAIRS / 2 * len(axes) * (len(axes) - 1) / (count * (count - 1))
        cells = Cells.of(axes)
        if not len(cells.first):
            return
        places = Places(
            lambda at: (cells.parts[cells.first[at]], cells.parts[cells.second[at]]),
            *self._compared(cells.sums(self._columns)),
        )
        owners = np.array([axes.index(part.axis) for part in cells.parts])
        pairs = owners[cells.first] * len(axes) + owners[cells.second]
        usable = places.scores != 0
        clearest = pairs[np.abs(places.scores).argmax()]
        yield from self._clearest(
            places, usable & (pairs == clearest), share / max(usable.sum(), 1)
        )
        crossed = list(crossed_halves(axes))
        if crossed:
            first, second, weights = max(crossed, key=lambda cross: self._sum_score(cross[2]))
            among = usable & (pairs == axes.index(first) * len(axes) + axes.index(second))
            yield from self._weighted(places, among, weights, share / len(crossed))

    def _compared(self, sums: Floats) -> tuple[Floats, Floats]:
        """Scores and rough effects of places against the other rows. Small places score 0."""
        rest = self._totals - sums
        usable = (
            np.minimum(sums[:, 0], rest[:, 0])
            >= self.evidence.predictions.repeats * FEWEST_IN_REGION
        )
        rows, others = np.maximum(sums[:, 0], 1), np.maximum(rest[:, 0], 1)
        doubt = sums[:, 3] / rows + rest[:, 3] / others if len(self._totals) > 3 else 0.0
        inside, outside = drawn_together(sums[:, 1] / rows, rest[:, 1] / others, doubt)
        mean = self._totals[1] / self._totals[0]
        pooled = max(self._totals[2] / self._totals[0] - mean**2, 1e-12)
        about_mean, about_spread = self.evidence.errors.information
        if self.aspect == "size":
            dispersion = self._neighbour_factor * pooled / max(mean**2, 1e-12) / 2
            dispersion = max(dispersion, 0.9 if self.evidence.errors.is_exact else 0.1)
            scores = ratio_score(inside, rows, outside, others, dispersion)
            effects = np.log(np.maximum(inside, 1e-12) / np.maximum(outside, 1e-12)) / 2
            return usable * scores * (scores * effects > 0), effects / about_spread
        # A small, noisy place would fool the pooled variance.
        own = [s[:, 2] / n - (s[:, 1] / n) ** 2 for s, n in ((sums, rows), (rest, others))]
        variance = np.maximum(pooled * (1 / rows + 1 / others), own[0] / rows + own[1] / others)
        scores = _unskewed((inside - outside) / np.sqrt(variance), self._skew, rows, others)
        return usable * scores, (inside - outside) * self.evidence.errors.std / about_mean

    @cached_property
    def _skew(self) -> float:
        centred = self._scores.values - self._scores.values.mean()
        squares = centred * centred
        return float(squares @ centred / len(centred) / max(squares.mean(), 1e-12) ** 1.5)

    def _clearest(self, places: Places, among: Mask, share: float) -> Iterator[Contrast]:
        large = among & (np.abs(places.effects) > NEARLY * self.tolerance)
        if place := places.best(large) or places.best(among):
            opposite = places.best(among & (places.scores * place.score < 0))
            weights = partial(_against_the_rest, place)
            yield Contrast(abs(place.score), share, place, opposite, bool(large.any()), weights)

    def _weighted(
        self, places: Places, among: Mask, weights: Floats, share: float
    ) -> Iterator[Contrast]:
        for contrast in self._clearest(places, among, share):
            yield contrast._replace(score=self._sum_score(weights), weights=lambda: weights)

    def _sum_score(self, weights: Floats) -> float:
        values, doubt = self._steady
        centred, squares = values - values.mean(), weights * weights
        total = abs(weights @ centred) - (0.0 if doubt is None else np.abs(weights) @ doubt)
        variance = squares.sum() * centred.var(ddof=1) * self._neighbour_factor
        if self.aspect == "offset":
            variance = max(variance, squares @ centred**2)
        return float(max(total, 0) / np.sqrt(max(variance, 1e-300)))

    def _many_small_categories(self, axis: Axis, share: float) -> Iterator[Contrast]:
        if axis.is_ordered or np.count_nonzero(axis.sizes > 1) < FEWEST_CATEGORIES:
            return
        values = self._steady.values
        gaps = axis.sums(values[None] - values.mean())[:, 0] / np.maximum(axis.sizes, 1)
        scores = gaps * np.sqrt(axis.sizes) / (values.std() or 1.0) * (axis.sizes > 1)
        places = Places(lambda at: (Part(axis, axis.windows[at]),), scores, np.abs(gaps) * 2)
        for contrast in self._clearest(places, scores != 0, share):
            yield contrast._replace(score=self._between_categories(axis), weights=None)

    def _between_categories(self, axis: Axis, factor: float = 1, dof: float = np.inf) -> float:
        """The analysis of variance, as the normal score with the same two-sided chance."""
        values, doubt = self._steady
        centred, sizes = values - values.mean(), np.maximum(axis.sizes, 1)
        sums = np.abs(axis.sums(centred[None])[:, 0])
        within = centred @ centred - sums**2 @ (1 / sizes)
        if doubt is not None:
            sums = np.maximum(sums - axis.sums(doubt[None])[:, 0] - sizes * doubt.mean(), 0)
        count = int(np.count_nonzero(axis.sizes))
        left = min(len(values) - count, dof)
        if left < 2:
            return 0.0
        scatter = max(within / (len(values) - count), 1e-12) * factor * self._neighbour_factor
        # Scores that are not normal give the ratio a longer tail than the F distribution has.
        ratio = (
            sums**2 @ (1 / sizes) / (count - 1) / scatter / (1.15 if self.aspect == "size" else 1)
        )
        return float(-ndtri(max(fdtrc(count - 1, left, ratio), 1e-300) / 2))


def _against_the_rest(place: Place) -> Floats:
    inside = place.rows()
    return inside - inside.mean()


def _unskewed(scores: Floats, skew: float, rows: Floats, others: Floats) -> Floats:
    """Shrink scores on the side where skewed rows give them a long tail (Wilson-Hilferty)."""
    lean = np.sign(scores) * skew * (others - rows) / np.sqrt(rows * others * (rows + others))
    lean = np.maximum(lean, 1e-6)
    return np.sign(scores) * 6 / lean * (np.cbrt(1 + lean * np.abs(scores) / 2) - 1)
