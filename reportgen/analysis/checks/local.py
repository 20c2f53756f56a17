"""Checks for a fault in one region, which a fault the other way elsewhere could cancel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen import words
from reportgen.analysis.checks.outcome import Outcome
from reportgen.analysis.checks.overall import status_without_fault
from reportgen.analysis.dependence import Dependence
from reportgen.analysis.estimates import Estimate, critical_t
from reportgen.analysis.evidence import WIDTH, Evidence
from reportgen.analysis.gauge import Regional
from reportgen.analysis.normality import Moments
from reportgen.arrays import Ints
from reportgen.config.schema import BY_PREDICTION
from reportgen.data.regions import Regions

FEWEST_IN_REGION = 8
# Allowing for dependence takes a pass over the rows, so only the clearest regions get it.
MOST_CONFIRMED = 5
TINY = 1e-6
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

    @cached_property
    def place(self) -> str:
        name = self.regions.feature.name
        subject = f"the {name}" if name in (BY_PREDICTION, WIDTH) else name
        return f"where {subject} is {self.regions.condition(self.region)}"


def local_spread(evidence: Evidence, rate: float) -> Outcome | str:
    if not evidence.obstacle and evidence.gauge.spread(rate) is None:
        return "A single quantile has no width."
    found = _search(
        evidence,
        lambda regions: evidence.gauge.local_spread(regions),
        lambda inside, outside: float(np.log(max(inside, TINY) / max(outside, TINY))),
        float(np.log(evidence.thresholds.local_spread)),
        rate,
    )
    if isinstance(found, str):
        return found
    contrast, log_ratio, fired = found
    fact = (
        f"errors are {words.fixed(contrast.inside)} times their stated size {contrast.place}, "
        f"against {words.fixed(contrast.outside)} elsewhere"
    )
    ratio = Estimate(*np.exp(np.clip(log_ratio, -30, 30)).tolist())
    return _outcome(evidence, contrast, ratio, 1, fired, fact)


def local_bias(evidence: Evidence, rate: float) -> Outcome | str:
    found = _search(
        evidence,
        lambda regions: evidence.gauge.local_bias(regions),
        lambda inside, outside: inside - outside,
        evidence.thresholds.local_bias,
        rate,
    )
    if isinstance(found, str):
        return found
    contrast, gap, fired = found
    fact = (
        f"measurements run {_offset(contrast.inside)} the predictions {contrast.place}, "
        f"against {_offset(contrast.outside)} elsewhere"
    )
    return _outcome(evidence, contrast, gap, 0, fired, fact)


def _offset(mean_z: float) -> str:
    return f"{words.fixed(abs(mean_z))} sigma {'above' if mean_z >= 0 else 'below'}"


def _outcome(
    evidence: Evidence, contrast: Contrast, estimate: Estimate, ideal: float, fired: bool, fact: str
) -> Outcome:
    along = contrast.regions.feature.name
    if fired:
        return Outcome("warn", estimate, words.sentence(fact), "uneven", along, contrast.place)
    reason = f"No region stands out; the nearest is {contrast.place}."
    if estimate.excludes(ideal):
        reason = f"No region stands out by enough to matter; the nearest is {contrast.place}."
    return Outcome(status_without_fault(evidence), estimate, reason, along=along)


def _search(
    evidence: Evidence,
    measure: Callable[[Regions], Regional],
    effect: Callable[[float, float], float],
    tolerance: float,
    rate: float,
) -> tuple[Contrast, Estimate, bool] | str:
    """The clearest region that is both real and large, or else the clearest of all."""
    if evidence.obstacle:
        return evidence.obstacle
    if not evidence.regions:
        return "There is no feature, order or varying prediction to compare regions along."
    contrasts = [
        contrast
        for regions in evidence.regions
        for contrast in _contrasts(regions, measure(regions), effect)
    ]
    if not contrasts:
        return TOO_FEW
    rate /= len(contrasts)
    contrasts.sort(key=lambda contrast: -contrast.score)
    dependence, least = evidence.judged.dependence, critical_t(np.inf, rate)
    suspects = [c for c in contrasts if c.score > least and abs(c.effect) > tolerance]
    # Where errors are too large is more use to know than where they are too small.
    larger = [
        contrast
        for contrast in suspects
        if contrast.regions is suspects[0].regions and abs(contrast.inside) > abs(contrast.outside)
    ]
    for contrast in larger[:1] + suspects[:MOST_CONFIRMED]:
        estimate = _estimate(contrast, measure, dependence, rate)
        if estimate.excludes(0):
            return contrast, estimate, True
    # Only now, since a strong drift itself makes the rows look few.
    if evidence.independent_rows < FEWEST_IN_REGION:
        return TOO_FEW
    return contrasts[0], _estimate(contrasts[0], measure, dependence, rate), False


def _contrasts(
    regions: Regions, regional: Regional, effect: Callable[[float, float], float]
) -> Iterator[Contrast]:
    sizes, rest = regions.sides
    usable = np.flatnonzero(
        (np.minimum(sizes, rest) >= FEWEST_IN_REGION) & (regional.gap_variance > 0)
    )
    skew = Moments.of(regional.scores[:: len(regional.scores) // 20_000 + 1]).skew
    # Of two regions, each is the other's rest: one test, told from the side of the smaller.
    for region in usable[[sizes[usable].argmin()]] if len(usable) == len(regions) == 2 else usable:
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


def _estimate(
    contrast: Contrast, measure: Callable[[Regions], Regional], dependence: Dependence, rate: float
) -> Estimate:
    """The effect with the interval that excludes 0 exactly when the gap in scores is real."""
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
    margin = float(critical_t(dof, rate) * error * np.sqrt(factor))
    return Estimate(contrast.effect, contrast.effect - margin, contrast.effect + margin)
