"""Are the errors of the size that the forecast states?"""

import numpy as np
from scipy.special import ndtri

from reportgen.analysis import costs
from reportgen.analysis.checks.result import (
    EVER_FAILS_RATE,
    CheckResult,
    sparse_tail_allowance,
    status_without_fault,
    tie_allowance,
)
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats.estimates import RULING_OUT_RATE, Estimate, anytime_rate, std_bounds
from reportgen.arrays import variance
from reportgen.results.base import Interval
from reportgen.rows.dependence import VariancePart

# A pass rules out a Std(z) beyond these.
LARGE_SPREAD = (0.7, 1.3)
# Small normal samples often show this much excess kurtosis.
CHANCE_KURTOSIS = 0.5
MOST_NAMED = 1000


def check(evidence: Evidence, rate: float) -> CheckResult:
    can_measure = not evidence.why_unjudged and evidence.errors.has_width
    estimate = std_z(evidence, rate) if can_measure else None
    if missed := _missed_with_no_sigma(evidence):
        named = missed[:MOST_NAMED]
        return CheckResult("spread", "fail", estimate, "over-confident", 1.0, outliers=named)
    if estimate is None:
        return CheckResult.skipped("spread", evidence.why_unjudged or "no-width")
    limits, left_open = evidence.thresholds, std_z(evidence, RULING_OUT_RATE).interval
    if estimate.excludes(1) and not limits.wide_warn <= estimate.value <= limits.narrow_warn:
        lasting = std_z(evidence, anytime_rate(evidence.rows, 2 * EVER_FAILS_RATE)).low > 1
        fails = estimate.value > limits.narrow_fail and (lasting or evidence.has_changed)
        return CheckResult(
            "spread",
            "fail" if fails else "warn",
            estimate,
            "over-confident" if estimate.value > 1 else "under-confident",
            costs.of_spread(evidence.errors),
            not_ruled_out=left_open,
        )
    low, high = large_spread(evidence)
    is_ruled_out = low < left_open[0] and left_open[1] < high and not evidence.holds_too_little
    status = status_without_fault(evidence, is_ruled_out)
    return CheckResult("spread", status, estimate, not_ruled_out=left_open)


def large_spread(evidence: Evidence) -> Interval:
    """As this forecast's errors would show it. Ranks among few members understate a fault."""
    (low, high), limits, draws = LARGE_SPREAD, evidence.thresholds, evidence.forecast.draws
    seen = 1.0 if draws is None else draws.shape[1] / (draws.shape[1] + 3)
    return min(low, limits.wide_warn / 1.15) ** seen, max(high, limits.narrow_warn * 1.15) ** seen


def std_z(evidence: Evidence, rate: float) -> Estimate:
    """Chi-square bounds, or for ranges likelihood-ratio bounds, widened for dependence."""
    errors, parts = evidence.errors, evidence.variance_parts
    # Slow errors hide part of their variance in their mean, which the parts allow for.
    allowed = sum(part.variance for part in parts)
    if errors.is_exact:
        low, high = std_bounds(parts, rate, heaviness(evidence, rate))
        seen = errors.mean**2 + errors.std**2  # No alarm may rest on more than this.
        low *= np.sqrt(seen / allowed) if allowed > seen else 1
    else:
        normal, (down, up) = float(-ndtri(rate / 2)), _widening(evidence, rate)
        up *= sparse_tail_allowance(evidence, rate)
        widening = np.sqrt(heaviness(evidence, rate)) * (down, up)
        low, high = (
            errors.std
            * (reading.fit[1] / errors.std) ** tie_allowance(rate)
            * (reading.std_bound(side * normal) / reading.fit[1]) ** power
            for side, reading, power in zip(
                (-1, 1), errors.narrowest_and_widest, widening, strict=True
            )
        )
        if (seen := variance(errors.z, ddof=1)) > 0:
            # Ranges also hide how slow the errors are, so an alarm allows for it twice over.
            high *= max(allowed / seen, 1) ** (0.5 if rate >= RULING_OUT_RATE else 1)
    if errors.ties_explain("size"):
        low, high = min(low, 1), max(high, 1)
    return Estimate(errors.std, min(low, errors.std), float(min(max(high, errors.std), 1e150)))


def heaviness(evidence: Evidence, rate: float) -> tuple[float, float]:
    """How many rows tell as much about the spread as one with normal tails, for each bound."""
    if not evidence.shows_tails:
        return 1.0, 1.0
    kurtosis, rows = max(evidence.moments.kurtosis, 0.0), len(evidence.errors)
    usual = 1 + max(kurtosis - CHANCE_KURTOSIS, 0) / 2
    # A sample that lacks the rare large errors understates its variance and its tails together,
    # which matters far out on the upper side.
    upper = usual if rate >= RULING_OUT_RATE else max(usual, 1.1 + min(kurtosis, rows / 20))
    return usual * evidence.neighbour_factor, upper * evidence.neighbour_factor


def _widening(evidence: Evidence, rate: float) -> tuple[float, float]:
    """How many times dependence widens each margin of log Std(z)."""
    parts, errors = evidence.variance_parts, evidence.errors
    total = sum(part.variance for part in parts)
    if evidence.judged.dependence.is_independent or total == 0:
        return 1.0, 1.0
    # Coarse ranges hide some of what the rows share, and show it as scatter within clusters.
    *shared, last = parts
    if shared and (seen := sum(part.variance for part in shared)):
        gain = min(1 / errors.information[0], total / seen)
        parts = [part._replace(variance=part.variance * gain) for part in shared]
        parts.append(last._replace(variance=total - seen * gain))
    dependent, alone = (
        np.log(np.maximum(std_bounds(version, rate), 1e-12) / np.sqrt(total))
        for version in (parts, [VariancePart(total, len(errors) - 1)])
    )
    down, up = np.clip(dependent / alone, 1, 60).tolist()
    return down, up


def _missed_with_no_sigma(evidence: Evidence) -> list[int]:
    if evidence.judged is evidence:
        return []
    rows = evidence.observations.take(np.flatnonzero(evidence.zero_sigma))
    predicted, (low, high) = evidence.forecast.centre[evidence.zero_sigma], rows.spans()
    missed = ~np.isclose(np.clip(predicted, low, high), predicted, rtol=1e-12, atol=0)
    return np.unique(rows.rows[missed]).tolist()
