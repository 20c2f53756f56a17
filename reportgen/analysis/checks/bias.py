"""Are the errors centred on 0?"""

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
from reportgen.analysis.stats.estimates import RULING_OUT_RATE, Estimate, anytime_rate, critical_t
from reportgen.config.thresholds import Thresholds

# A pass rules out a Mean(z) beyond this.
LARGE_BIAS = 0.45


def check(evidence: Evidence, rate: float) -> CheckResult:
    if evidence.why_unjudged:
        return CheckResult.skipped("bias", evidence.why_unjudged)
    estimate, limits = mean_z(evidence, rate), evidence.thresholds
    left_open = mean_z(evidence, RULING_OUT_RATE).interval
    # Against errors that are far larger than stated, an offset of one sigma is slight.
    size = abs(estimate.value) / max(1.0, evidence.errors.std)
    if estimate.excludes(0) and size > limits.bias_warn:
        lasting = mean_z(evidence, anytime_rate(evidence.rows, EVER_FAILS_RATE)).excludes(0)
        fails = size > limits.bias_fail and (lasting or evidence.has_changed)
        return CheckResult(
            "bias",
            "fail" if fails and not evidence.keeps_its_one_promise else "warn",
            estimate,
            "under-predicting" if estimate.value > 0 else "over-predicting",
            costs.of_bias(evidence.errors),
            not_ruled_out=left_open,
        )
    status = status_without_fault(evidence, max(map(abs, left_open)) < large_bias(limits))
    return CheckResult("bias", status, estimate, not_ruled_out=left_open)


def large_bias(limits: Thresholds) -> float:
    return max(LARGE_BIAS, limits.bias_warn + 0.15)


def mean_z(evidence: Evidence, rate: float) -> Estimate:
    """The t interval, or for ranges the likelihood-ratio interval, widened for dependence."""
    errors, normal = evidence.errors, float(-ndtri(rate / 2))
    factor, dof = evidence.inflation
    factor = max(factor, evidence.least_inflation * (normal / critical_t(dof, rate)) ** 2)
    if errors.is_exact:
        margin = critical_t(min(dof, len(errors) - 1), rate) * errors.std / len(errors) ** 0.5
        ends = [(errors.mean, -margin), (errors.mean, margin)]
    else:
        widening = critical_t(min(dof, 2 * len(errors)), rate) / normal
        widening *= sparse_tail_allowance(evidence, rate)
        ends = [
            (
                errors.offset + tie_allowance(rate) * (reading.fit[0] - errors.offset),
                widening * (reading.mean_bound(side * normal) - reading.fit[0]),
            )
            for side, reading in zip((-1, 1), errors.lowest_and_highest, strict=True)
        ]
    # However few the dates or groups, they vary no more than one row does.
    most = normal * max(1.0, errors.std) if dof < np.inf else np.inf
    low, high = (centre + min(max(margin * factor**0.5, -most), most) for centre, margin in ends)
    if errors.ties_explain("offset"):
        low, high = min(low, 0), max(high, 0)
    return Estimate(errors.offset, float(min(low, errors.offset)), float(max(high, errors.offset)))
