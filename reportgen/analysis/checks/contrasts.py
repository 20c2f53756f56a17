"""Sets each region against the rest, and finds the one that differs most clearly."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.analysis.evidence import Evidence
from reportgen.analysis.gauge import Regional
from reportgen.analysis.stats.dependence import Dependence
from reportgen.analysis.stats.estimates import Estimate, critical_t, t_estimate
from reportgen.analysis.stats.normality import Moments
from reportgen.arrays import Ints
from reportgen.rows.regions import Regions

Measure = Callable[[Regions], Regional]
Effect = Callable[[float, float], float]

FEWEST_IN_REGION = 8
# Allowing for dependence takes a pass over the rows, so only the clearest regions get it.
MOST_CONFIRMED = 5
# A gap that would be real on this many times the false-alarm budget is worth watching.
LENIENCE = 10
TOO_FEW = "There are too few independent rows to compare regions."


@dataclass(frozen=True)
class Contrast:
    """One region against the rest."""

    regions: Regions
    region: int
    inside: float
    outside: float
    effect: float
    score: float
    """The gap in standard errors, as if rows were independent."""


class Clearest(NamedTuple):
    contrast: Contrast
    estimate: Estimate
    siblings: list[Contrast]
    """All contrasts along the same feature."""
    fired: bool
    suspect: bool
    """Large enough to matter, and nearly beyond chance."""


def search(
    evidence: Evidence, measure: Measure, effect: Effect, tolerance: float, rate: float
) -> Clearest | str:
    """The clearest region that is both real and large, or else the clearest of all."""
    if evidence.why_unjudged:
        return evidence.why_unjudged
    if not evidence.regions:
        return "There is no feature, order or varying prediction to compare regions along."
    contrasts = [
        contrast
        for regions in evidence.regions
        for contrast in _contrasts(regions, measure(regions), effect)
    ]
    if not contrasts:
        return TOO_FEW
    # Of two regions, each is the other's rest: that is one test, told from the smaller's side.
    tests = [c for c in contrasts if len(c.regions) > 2 or c.region == c.regions.sizes.argmin()]
    tests.sort(key=lambda contrast: -contrast.score)
    rate /= len(tests)

    def judged(contrast: Contrast) -> Clearest:
        error, dof = _standard_error(contrast, measure, evidence.judged.dependence)
        estimate = t_estimate(contrast.effect, error, dof, rate)
        large = abs(contrast.effect) > tolerance
        nearly = t_estimate(contrast.effect, error, dof, LENIENCE * rate).excludes(0)
        siblings = [other for other in contrasts if other.regions is contrast.regions]
        return Clearest(
            contrast, estimate, siblings, large and estimate.excludes(0), large and nearly
        )

    least = critical_t(np.inf, rate)
    likely = [test for test in tests if test.score > least and abs(test.effect) > tolerance]
    for found in map(judged, likely[:MOST_CONFIRMED]):
        if found.fired:
            return found
    # Only now, since a strong drift itself makes the rows look few.
    return TOO_FEW if evidence.independent_rows < FEWEST_IN_REGION else judged(tests[0])


def _contrasts(regions: Regions, regional: Regional, effect: Effect) -> Iterator[Contrast]:
    sizes, rest = regions.sides
    usable = (np.minimum(sizes, rest) >= FEWEST_IN_REGION) & (regional.gap_variance > 0)
    skew = Moments.of(regional.scores[:: len(regional.scores) // 20_000 + 1]).skew
    for region in np.flatnonzero(usable) if len(regions) > 2 or usable.all() else ():
        inside, outside = float(regional.inside[region]), float(regional.outside[region])
        score = regional.gap[region] / np.sqrt(regional.gap_variance[region])
        size = effect(inside, outside)
        score = _unskewed(score, skew, sizes[region], rest[region]) if score * size > 0 else 0.0
        yield Contrast(regions, int(region), inside, outside, size, score)


def _unskewed(score: float, skew: float, inside: Ints, outside: Ints) -> float:
    """Shrink a score on the side where skewed rows give it a long tail (Wilson-Hilferty)."""
    lean = np.sign(score) * skew * (outside - inside)
    lean /= np.sqrt(float(inside) * float(outside) * float(inside + outside))
    if lean < 1e-6:
        return abs(score)
    return float(6 / lean * (np.cbrt(1 + lean * abs(score) / 2) - 1))


def _standard_error(
    contrast: Contrast, measure: Measure, dependence: Dependence
) -> tuple[float, float]:
    """Of the effect, such that its interval excludes 0 exactly when the gap in scores is real."""
    regions = contrast.regions
    inside, outside = (side[contrast.region] for side in regions.sides)
    factor, dof = 1.0, np.inf
    if dependence.groups or dependence.steps:
        scores = measure(regions).scores
        weights = np.where(regions.codes == contrast.region, 1 / inside, -1 / outside)
        detrended = weights * (scores - regions.means(scores)[regions.codes])
        factor, dof = dependence.inflation(weights * (scores - scores.mean()), detrended)
    if contrast.score > 1:
        error = abs(contrast.effect) / contrast.score
    else:
        error = max(abs(contrast.effect), np.sqrt(1 / inside + 1 / outside))
    return float(error * np.sqrt(factor)), dof
