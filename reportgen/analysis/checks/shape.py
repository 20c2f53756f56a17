"""Do the errors have the shape that the forecast states, at every one of its levels?"""

from dataclasses import replace

import numpy as np
from scipy.special import bdtr, ndtr, ndtri

from reportgen.analysis import costs
from reportgen.analysis.checks.result import CheckResult, LevelShare, Shape, status_without_fault
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats import normality
from reportgen.analysis.stats.estimates import Estimate, critical_t, share_estimate
from reportgen.arrays import Floats
from reportgen.forecasts.levels import central_pairs

FEWEST_ROWS = 10
# Levels 0 and 1 promise that nothing lies beyond them. This share is forgiven.
SHARE_BEYOND_THE_ENDS = 0.01
# Exact errors show their shape best in their skew and kurtosis, which get the rest of the budget.
BUDGET_FOR_LEVELS = 0.1
# Beyond this many standard errors, an offset or a wrong spread may be what moved a level.
OVERALL_FAULT = 2.5
OUTLIER_SIGMAS, OUTLIERS_NAMED = 3, 5


def check(evidence: Evidence, rate: float) -> CheckResult:
    if evidence.why_unjudged:
        return CheckResult.skipped("shape", evidence.why_unjudged)
    if (beyond := _beyond_the_ends(evidence)) > SHARE_BEYOND_THE_ENDS:
        estimate = share_estimate(beyond, evidence.independent_rows, rate)
        return CheckResult("shape", "warn", estimate, "non-normal", beyond, shape="ends")
    errors = evidence.errors
    if len(errors.levels) < 3:
        return CheckResult.skipped("shape", "too-few-levels")
    if evidence.rows_for_spread < FEWEST_ROWS or errors.std == 0:
        return CheckResult.skipped("shape", "too-few-for-shape")
    if not evidence.shows_tails:
        return _by_levels(evidence, rate)
    result = _by_moments(evidence, (1 - BUDGET_FOR_LEVELS) * rate)
    if result.fired or not (levels := _by_levels(evidence, BUDGET_FOR_LEVELS * rate)).fired:
        return result
    return replace(levels, measured=result.measured)


def _by_moments(evidence: Evidence, rate: float) -> CheckResult:
    moments, rows, limits = evidence.moments, evidence.rows_for_spread, evidence.thresholds
    skew, kurtosis = moments.skew, moments.kurtosis
    # Heavy tails are the common fault, so they get half of the budget.
    tails_score, critical = normality.kurtosis_score(kurtosis, rows), -ndtri(rate / 2)
    heavy = tails_score > critical and kurtosis > limits.kurtosis
    skewed = abs(normality.skew_score(skew, rows)) > -ndtri(rate / 6) and abs(skew) > limits.skew
    flat = tails_score < ndtri(rate / 6)

    margin = critical * np.sqrt(24 / rows) * max(1.0, 1 + kurtosis / 3) ** 2
    low = max(-2.0, kurtosis - margin, kurtosis * (1 - critical / tails_score) if heavy else -2.0)
    estimate = Estimate(kurtosis, float(low), float(kurtosis + margin))
    unfired = CheckResult("shape", status_without_fault(evidence), estimate)
    if not (heavy or skewed or flat):
        return unfired
    standard = (evidence.errors.z - moments.mean) / moments.std
    fired = CheckResult("shape", "warn", estimate, "non-normal", costs.of_shape(evidence.errors))
    if (flat or skewed) and normality.has_valley(standard):
        return replace(fired, shape="clusters")
    if not (heavy or skewed):
        return unfired
    shape: Shape = "heavy-tails"
    # One-sided outliers raise the kurtosis too, but by no more than a skewed bell does.
    if skewed and kurtosis < 3 * skew**2:
        shape = "long-upper-tail" if skew > 0 else "long-lower-tail"
    return replace(fired, shape=shape, outliers=_furthest_out(evidence, np.abs(standard)))


def _by_levels(evidence: Evidence, rate: float) -> CheckResult:
    """Find a level or an interval that is wrong, and would be after any shift and stretch."""
    errors, (factor, dof) = evidence.errors, evidence.inflation
    levels, cuts = errors.levels, ndtri(errors.levels)
    pairs = [(0.0, level) for level in levels.tolist()] + central_pairs(levels)
    lower, upper = np.searchsorted([0, *levels], np.array(pairs).T - 1e-7)
    rate /= len(pairs)
    rows = min(len(errors) / factor, evidence.rows_for_spread)
    rows *= (ndtri(rate / 2) / critical_t(dof, rate)) ** 2 if dof < np.inf else 1

    def against(mean: float, std: float) -> tuple[Floats, Floats, Floats]:
        """Each share as near to this normal's as ties allow, its chance, and its gap in z."""
        least, most, below = shares = np.zeros((3, 1 + len(cuts)))
        shares[:, 1:] = *errors.share_range(cuts, mean, std), ndtr((cuts - mean) / std)
        expected = np.clip(below[upper] - below[lower], 1e-12, 1 - 1e-12)
        seen = np.clip(expected, least[upper] - most[lower], most[upper] - least[lower])
        seen = np.clip(seen, 0, 1)
        gaps = _cut(seen, expected, lower > 0, len(errors)) - _cut(expected, expected, lower > 0, 1)
        return seen, _binomial_chance(seen, expected, rows), gaps

    seen, chance, gaps = against(0, 1)
    fitted_chance, fitted_gaps = chance, gaps
    if chance.min() < rate:  # Otherwise nothing is wrong, whatever a fit would show.
        _, fitted_chance, fitted_gaps = against(errors.mean, errors.std)
    sizes = np.minimum(np.abs(gaps), np.abs(fitted_gaps))
    wrong = (chance < rate) & (sizes > evidence.thresholds.level_error)
    scores = errors.mean * np.sqrt(rows), np.log(errors.std) * np.sqrt(2 * rows)
    if max(np.abs(scores) * np.sqrt(errors.information)) > OVERALL_FAULT:
        wrong &= fitted_chance < rate
    at = int(np.argmin(np.where(wrong, fitted_chance, 1) if wrong.any() else chance))
    estimate = share_estimate(seen[at], rows, rate)
    result = CheckResult(
        "shape",
        status_without_fault(evidence),
        estimate,
        level_share=LevelShare(pairs[at][0], pairs[at][1], estimate.value),
    )
    if not wrong.any():
        return result
    shape = _name(cuts, fitted_gaps[: len(cuts)])
    return replace(
        result, status="warn", verdict="non-normal", cost=costs.of_shape(errors), shape=shape
    )


def _cut(share: Floats, expected: Floats, is_interval: Floats, rows: int) -> Floats:
    """The normal score that cuts this share off. None or all is moved in by part of a row."""
    margin = np.minimum(0.25 / rows, np.minimum(expected, 1 - expected) / 2)
    share = np.clip(share, margin, 1 - margin)
    return ndtri(np.where(is_interval, (1 + share) / 2, share))


def _binomial_chance(seen: Floats, expected: Floats, rows: float) -> Floats:
    """Twice the exact tail beyond the share seen."""
    whole = max(int(rows), 1)
    few, chance = np.where(seen < expected, [seen, expected], [1 - seen, 1 - expected])
    return 2 * bdtr(np.ceil(few * whole - 1e-6), whole, chance)


def _name(cuts: Floats, gaps: Floats) -> Shape:
    """The curve that is left on the normal scale after the best shift and stretch."""
    if len(cuts) < 5:
        return "level"
    curve = np.polyfit(cuts, gaps, 3)
    if np.var(gaps - np.polyval(curve, cuts)) > np.var(gaps) / 2:
        return "level"
    if abs(curve[1]) > abs(curve[0]) * np.abs(cuts).max() / 2:
        return "long-upper-tail" if curve[1] < 0 else "long-lower-tail"
    return "heavy-tails" if curve[0] < 0 else "light-tails"


def _furthest_out(evidence: Evidence, sizes: Floats) -> list[int]:
    far = np.flatnonzero(sizes > min(OUTLIER_SIGMAS, 0.99 * sizes.max()))
    worst = far[np.argsort(-sizes[far])][: 100 * OUTLIERS_NAMED]
    return list(dict.fromkeys(evidence.judged.observations.rows[worst].tolist()))[:OUTLIERS_NAMED]


def _beyond_the_ends(evidence: Evidence) -> float:
    forecast, beyond = evidence.forecast, 0.0
    for level in {0.0, 1.0}.intersection(forecast.stated_levels or ()):
        low, high = evidence.observations.spans()
        excess = low - forecast.quantile(1) if level else forecast.quantile(0) - high
        beyond += float(np.mean(excess > forecast.rounding))
    return beyond
