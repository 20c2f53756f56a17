"""Tests of whether errors differ from place to place, in their offset or in their size.

Each test gets a fixed share of the check's false-alarm budget, so no random numbers are drawn and
the order of the rows does not matter.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import fdtrc, log_ndtr, ndtri

from reportgen.analysis.evidence import Evidence
from reportgen.analysis.scan import FEWEST_IN_REGION, Axis, Scan
from reportgen.analysis.scan_budget import Aspect, ScanBudget
from reportgen.analysis.stats.estimates import drawn_together, ratio_score, unskewed
from reportgen.analysis.ties import Scores
from reportgen.arrays import Floats, Mask, variance
from reportgen.caching import cached_property

# Effects are first estimated roughly, and this share of the tolerance is enough to look closer.
NEARLY = 0.7
# Sizes are not normal, which gives their analysis of variance a longer tail than F has.
SIZE_ALLOWANCE = 1.15


class Contrast(NamedTuple):
    test: Literal["place", "trend", "corners", "categories"]
    score: float
    """In standard errors, as if rows were independent."""
    share: float
    """Of the check's budget."""
    family: int
    """Its axis or pair in the scan."""
    place: int | None = None
    """For a test of one place."""

    @property
    def log_chance(self) -> float:
        """Of the least budget on which the test would fire."""
        return float(log_ndtr(-self.score) + np.log(2 / self.share))


@dataclass(frozen=True)
class Contrasts:
    evidence: Evidence
    aspect: Aspect
    tolerance: float

    @property
    def scan(self) -> Scan:
        return self.evidence.scan

    def clearest_first(self) -> list[Contrast]:
        """The clearest test of each kind along each axis. Those with no large effect come last."""
        found = [*self._places(), *self._trends(), *self._corners(), *self._categories()]
        return sorted(
            found, key=lambda contrast: (not self.looks_large(contrast), contrast.log_chance)
        )

    def looks_large(self, contrast: Contrast) -> bool:
        if contrast.place is not None:
            return bool(self._is_large[contrast.place])
        return contrast.test == "categories" or contrast.family in self._large_families

    def places_of(self, contrast: Contrast) -> tuple[tuple[int, float], ...]:
        """Where the difference is clearest, and the place most unlike it, each with its score."""
        among, scores = self.scan.families == contrast.family, self._scores * self._usable
        if contrast.test == "trend":
            among[: len(self.scan.at_an_end)] &= self.scan.at_an_end
        if contrast.test == "categories":
            scores = np.where(self.scan.sizes > 1, self._scores, 0)
        scores = scores * among
        merit = np.abs(scores) * (1 + self._is_large)
        first = int(merit.argmax()) if contrast.place is None else contrast.place
        second = int(np.argmax(-np.sign(scores[first]) * scores))
        return tuple((at, float(scores[at])) for at in dict.fromkeys([first, second]))

    def rows_of(self, place: int) -> Mask:
        return np.logical_and.reduce([part.rows() for part in self.scan.parts(place)])

    def allowing_for_dependence(self, contrast: Contrast) -> tuple[float, float]:
        """The score, and its degrees of freedom."""
        dependence, centred = self.evidence.dependence, self._steady.values
        if dependence.is_independent:
            return contrast.score, np.inf
        if contrast.test == "categories":
            axis = self.scan.axes[contrast.family]
            return self._between_categories(axis, *dependence.inflation(centred)), np.inf
        weights = self._weights(contrast)
        detrended = centred - weights * (weights @ centred) / (weights @ weights)
        factor, dof = dependence.inflation(weights * centred, weights * detrended)
        if self.aspect == "offset":  # Predictions made from the last values follow their errors.
            dof = min(dof, dependence.inflation(centred, detrended).dof)
        return contrast.score / float(np.sqrt(factor)), dof

    def _weights(self, contrast: Contrast) -> Floats:
        scan = self.scan
        if contrast.place is not None:
            weights = self.rows_of(contrast.place).astype(float)
        elif contrast.test == "trend":
            weights = scan.axes[contrast.family].ranks[scan.axes[contrast.family].codes]
        else:
            first, second = divmod(contrast.family - len(scan.axes), len(scan.paired))
            weights = scan.sides[first] * scan.sides[second]
        return weights - weights.mean()

    def _places(self) -> Iterator[Contrast]:
        scan, scores, axes = self.scan, np.abs(self._scores * self._usable), len(self.scan.axes)
        shares = self._budget.of_places(self._usable)
        order = np.lexsort((log_ndtr(-scores) - np.log(shares), ~self._is_large))
        order = order[self._usable[order]]
        best = np.unique(np.minimum(scan.families[order], axes), return_index=True)[1]
        for at in order[best].tolist():
            yield Contrast(
                "place", float(scores[at]), float(shares[at]), int(scan.families[at]), at
            )

    def _trends(self) -> Iterator[Contrast]:
        scan, (centred, doubt) = self.scan, self._steady
        ranks = np.concatenate([axis.ranks for axis in scan.axes])

        def summed(weights: Floats, values: Floats) -> Floats:
            return np.add.reduceat(weights * scan.bin_sums(values), scan.first_bins[:-1])

        totals = summed(ranks, centred)
        doubts = 0.0 if doubt is None else summed(np.abs(ranks), doubt)
        weight = summed(ranks**2, np.ones(len(centred)))
        scores = self._sum_scores(totals, doubts, weight, summed(ranks**2, centred**2))
        for at, axis in enumerate(scan.axes):
            if axis.is_ordered and self._budget.has_whole[at] and at in self._usable_families:
                yield Contrast("trend", scores[at], self._budget.of_trend(at, totals[at] < 0), at)

    def _corners(self) -> Iterator[Contrast]:
        if not self.scan.paired:
            return
        sides, (centred, doubt) = self.scan.sides, self._steady
        has_sides = np.count_nonzero(sides, axis=1)
        first, second = np.nonzero(np.triu(np.outer(has_sides, has_sides), 1))
        if not len(first):
            return
        squares, sizes = sides**2, np.abs(sides)
        shared = (sides @ sides.T) ** 2 / len(centred)
        scores = self._sum_scores(
            (sides * centred) @ sides.T,
            0.0 if doubt is None else (sizes * doubt) @ sizes.T,
            squares @ squares.T - shared,
            (squares * centred**2) @ squares.T - shared * variance(centred),
        )[first, second]
        at = int(scores.argmax())
        if (family := int(self.scan.pair_family(first, second)[at])) in self._usable_families:
            yield Contrast("corners", scores[at], self._budget.of_pair_test(len(scores)), family)

    def _categories(self) -> Iterator[Contrast]:
        for at, axis in enumerate(self.scan.axes):
            if not axis.is_ordered and self._budget.has_whole[at]:
                share = self._budget.of_categories(at in self._usable_families)
                yield Contrast("categories", self._between_categories(axis), share, at)

    def _sum_scores(
        self, totals: Floats, doubts: Floats | float, weight: Floats, own: Floats
    ) -> Floats:
        """Of weighted sums. `weight` sums the squared weights, and `own` the squared terms."""
        scatter = weight * (variance(self._steady.values, ddof=1) * self._neighbour_factor)
        if self.aspect == "offset":
            scatter = np.maximum(scatter, own)
        return np.maximum(np.abs(totals) - doubts, 0) / np.sqrt(np.maximum(scatter, 1e-9))

    def _between_categories(self, axis: Axis, factor: float = 1, dof: float = np.inf) -> float:
        """The analysis of variance, as the normal score with the same two-sided chance."""
        (centred, doubt), sizes = self._steady, np.maximum(axis.sizes, 1)
        sums = np.abs(np.bincount(axis.codes, centred, len(sizes)))
        within = centred @ centred - sums**2 @ (1 / sizes)
        if doubt is not None:
            doubts = np.bincount(axis.codes, doubt, len(sizes)) + sizes * doubt.mean()
            sums = np.maximum(sums - doubts, 0)
        count = int(np.count_nonzero(axis.sizes))
        if (left := min(len(centred) - count, dof)) < 2:
            return 0.0
        factor *= self._neighbour_factor * (SIZE_ALLOWANCE if self.aspect == "size" else 1)
        scatter = max(within / (len(centred) - count), 1e-12) * factor
        chance = fdtrc(count - 1, left, sums**2 @ (1 / sizes) / (count - 1) / scatter)
        return float(-ndtri(max(chance, 1e-300) / 2))

    @cached_property
    def _budget(self) -> ScanBudget:
        return ScanBudget(self.evidence, self.aspect)

    @cached_property
    def _scores(self) -> Floats:
        """A place and its complement tie. The smaller, or else the higher, is made to win."""
        scores, share = self._gaps[0], self.scan.sizes / len(self._steady.values)
        return scores * (1 - 1e-5 * share - 1e-9 * (scores < 0))

    @cached_property
    def _gaps(self) -> tuple[Floats, Floats]:
        """Each place's score against the other rows, and roughly its effect."""
        errors, scan = self.evidence.errors, self.scan
        values, doubt = errors.offsets if self.aspect == "offset" else errors.squares
        rows, others = np.maximum(scan.sizes, 1), np.maximum(len(values) - scan.sizes, 1)

        def means(column: Floats) -> tuple[Floats, Floats]:
            sums = scan.sums(column)
            return sums / rows, (column.sum() - sums) / others

        plain, pooled = means(values), max(variance(values), 1e-12)
        inside, outside = plain if doubt is None else drawn_together(*plain, np.add(*means(doubt)))
        about_mean, about_spread = errors.information
        if self.aspect == "size":
            dispersion = self._neighbour_factor * pooled / max(values.mean() ** 2, 1e-12) / 2
            dispersion = max(dispersion, 0.1 if errors.is_in_slots else 0.9)
            scores = ratio_score(inside, rows, outside, others, dispersion)
            effects = np.log(np.maximum(inside, 1e-12) / np.maximum(outside, 1e-12)) / 2
            return scores * (scores * effects > 0), effects / about_spread
        # A small, noisy place would fool the pooled variance.
        own, rest = (square - mean**2 for square, mean in zip(means(values**2), plain, strict=True))
        scatter = np.maximum(pooled * (1 / rows + 1 / others), own / rows + rest / others)
        centred = self._steady.values
        skew = float(centred**2 @ centred) / len(values) / pooled**1.5
        scores = unskewed((inside - outside) / np.sqrt(scatter), skew, rows, others)
        return scores, (inside - outside) * errors.std / about_mean

    @cached_property
    def _steady(self) -> Scores:
        """Centred scores with mild tails, for the tests that add up many places."""
        errors = self.evidence.errors
        values, doubt = errors.offsets if self.aspect == "offset" else errors.sizes
        return Scores(values - values.mean(), doubt)

    @cached_property
    def _usable(self) -> Mask:
        sizes, least = self.scan.sizes, FEWEST_IN_REGION * self.evidence.predictions.repeats
        return np.minimum(sizes, len(self._steady.values) - sizes) >= least

    @cached_property
    def _is_large(self) -> Mask:
        return self._usable & (np.abs(self._gaps[1]) > NEARLY * self.tolerance)

    @cached_property
    def _usable_families(self) -> set[int]:
        return set(self.scan.families[self._usable].tolist())

    @cached_property
    def _large_families(self) -> set[int]:
        return set(self.scan.families[self._is_large].tolist())

    @cached_property
    def _neighbour_factor(self) -> float:
        """Mirrored errors sway their capped sizes less than they do Std(z)."""
        return self.evidence.neighbour_factor**0.5 if self.aspect == "size" else 1.0
