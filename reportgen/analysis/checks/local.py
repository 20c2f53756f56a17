"""Checks for a fault in one place, which the other rows could dilute or cancel."""

from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.analysis import costs
from reportgen.analysis.checks.result import CheckResult, RegionEstimate, status_without_fault
from reportgen.analysis.contrasts import Contrast, Contrasts
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.scan import FEWEST_IN_REGION
from reportgen.analysis.scan_budget import Aspect
from reportgen.analysis.stats.estimates import Estimate, critical_t
from reportgen.results.base import Verdict

# Allowing for dependence takes a pass over the rows, so only the clearest contrasts get it.
MOST_CONFIRMED = 5
# A gap that would be real on this many times the false-alarm budget is worth watching.
LENIENCE = 5
# A second place is named only if it differs from the rest by this many standard errors.
CLEAR_SCORE = 2
TINY = 1e-6
# For errors that are lower or smaller than elsewhere, and for the opposite.
FAULTS: dict[Aspect, tuple[Verdict, Verdict]] = {
    "offset": ("over-predicting", "under-predicting"),
    "size": ("under-confident", "over-confident"),
}


def check_spread(evidence: Evidence, rate: float) -> CheckResult:
    if not evidence.why_unjudged and not evidence.errors.has_width:
        return CheckResult.skipped("local-spread", "no-width")
    tolerance = float(np.log(evidence.thresholds.local_spread))
    result = _check("local-spread", "size", evidence, tolerance, rate)
    if result.measured is None:
        return result
    return replace(result, measured=Estimate(*np.exp(np.clip(result.measured, -30, 30)).tolist()))


def check_bias(evidence: Evidence, rate: float) -> CheckResult:
    return _check("local-bias", "offset", evidence, evidence.thresholds.local_bias, rate)


def _check(
    name: Literal["local-spread", "local-bias"],
    aspect: Aspect,
    whole: Evidence,
    tolerance: float,
    rate: float,
) -> CheckResult:
    if whole.why_unjudged:
        return CheckResult.skipped(name, whole.why_unjudged)
    evidence = whole.for_scans
    if not evidence.features:
        return CheckResult.skipped(name, "no-regions")
    contrasts = Contrasts(evidence, aspect, tolerance)
    if not (ranked := contrasts.clearest_first()):
        return CheckResult.skipped(name, "too-few-for-regions")
    if not (whole.wants_estimates or any(c.log_chance < np.log(rate) for c in ranked)):
        return CheckResult(name, "inconclusive")
    likely = [
        c
        for c in ranked[:MOST_CONFIRMED]
        if c.log_chance < np.log(rate) and contrasts.looks_large(c)
    ]
    judged = []
    for contrast in likely or ranked[:1]:
        judged.append(_judge(name, contrasts, contrast, rate))
        if judged[-1].fired:
            return judged[-1]
    # Only now, since a strong drift itself makes the rows look few.
    if whole.independent_rows < FEWEST_IN_REGION:
        return CheckResult.skipped(name, "too-few-for-regions")
    return replace(judged[0], status=status_without_fault(whole, not judged[0].regions))


def _judge(
    name: Literal["local-spread", "local-bias"],
    contrasts: Contrasts,
    contrast: Contrast,
    rate: float,
) -> CheckResult:
    """The effect in the place that is named, or else the clearest.

    Its interval excludes 0 just when the test fires.
    """
    evidence, aspect = contrasts.evidence, contrasts.aspect
    places = contrasts.places_of(contrast)
    region = _estimate(contrasts, *places[0])
    effect, score, dof = _effect(aspect, region), *contrasts.allowing_for_dependence(contrast)
    if effect * places[0][1] <= 0:
        score = 0.0
    rate *= contrast.share
    least_error = np.sqrt(1 / region.rows + 1 / max(len(evidence.errors) - region.rows, 1))
    error = abs(effect) / score if score > 1 else max(abs(effect), least_error)
    margin = critical_t(dof, rate) * error
    estimate = Estimate(effect, float(effect - margin), float(effect + margin))
    result = CheckResult(name, "pass", estimate, along=region.where[0].along)
    if abs(effect) <= contrasts.tolerance or score < critical_t(dof, LENIENCE * rate):
        return result
    # The place that stands out may be the right one, so also try the one most unlike it.
    unlike = [_estimate(contrasts, *place) for place in places[1:] if abs(place[1]) > CLEAR_SCORE]
    named = [r for r in [region, *unlike] if _is_wrong(contrasts, r)] or [region]
    # The figure is that of the first place named, and as sure as the test is.
    value, *ends = (_effect(aspect, named[0]) / effect * one for one in estimate)
    result = replace(result, measured=Estimate(value, min(ends), max(ends)), regions=named)
    if not estimate.excludes(0):
        return result
    sizes = np.array([region.rows, len(evidence.errors) - region.rows], float)
    fits = (
        np.array([region.mean_z, region.rest_mean_z]),
        np.array([region.std_z, region.rest_std_z]),
    )
    mends = aspect == "offset", aspect == "size"
    cost = costs.of_parts(evidence.errors, sizes, fits, np.arange(2), mends)
    return replace(result, status="warn", verdict="uneven", cost=cost)


def _is_wrong(contrasts: Contrasts, region: RegionEstimate) -> bool:
    limits = contrasts.evidence.thresholds
    sign = 1 if region.fault == FAULTS[contrasts.aspect][1] else -1
    if contrasts.aspect == "offset":
        return sign * region.mean_z > limits.bias_warn
    return bool(sign * np.log(max(region.std_z, TINY)) > np.log(limits.narrow_fail))


def _estimate(contrasts: Contrasts, place: int, score: float) -> RegionEstimate:
    evidence, inside = contrasts.evidence, contrasts.rows_of(place)
    (rest_mean, mean), (rest_std, std) = evidence.errors.fit_parts(inside.astype(np.intp), 2)
    return RegionEstimate(
        [part.stretch() for part in contrasts.scan.parts(place)],
        int(inside.sum()),
        float(mean),
        float(std),
        float(rest_mean),
        float(rest_std),
        FAULTS[contrasts.aspect][score > 0],
    )


def _effect(aspect: Aspect, region: RegionEstimate) -> float:
    if aspect == "size":
        return float(np.log(max(region.std_z, TINY) / max(region.rest_std_z, TINY)))
    # Against errors that are far larger than stated, an offset of one sigma is slight.
    return (region.mean_z - region.rest_mean_z) / max(1.0, min(region.std_z, region.rest_std_z))
