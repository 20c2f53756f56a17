"""Is the forecast wrong at some horizons?

Each is judged by itself, since the errors of near horizons hardly overlap and so tell the most.
"""

from dataclasses import replace

import numpy as np

from reportgen.analysis import costs
from reportgen.analysis.checks.bias import mean_z
from reportgen.analysis.checks.result import CheckResult, RegionEstimate, status_without_fault
from reportgen.analysis.checks.spread import std_z
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats.estimates import Estimate
from reportgen.arrays import Mask
from reportgen.results.base import Verdict
from reportgen.results.checks import Stretch
from reportgen.rows.dependence import step_codes

# Of more horizons, the first and last few and some between are judged.
MOST_JUDGED = 12
# A wrong horizon must also differ from all of them together, at this rate.
DIFFERS_RATE = 0.1


def check(whole: Evidence, rate: float) -> CheckResult:
    if whole.why_unjudged:
        return CheckResult.skipped("horizon", whole.why_unjudged)
    evidence = whole.for_scans
    if (horizon := evidence.observations.horizon) is None or horizon.span == 0:
        return CheckResult.skipped("horizon", "no-horizons")
    errors, (values, codes) = evidence.errors, step_codes(horizon)
    (means, stds), sizes = errors.fit_parts(codes, len(values)), np.bincount(codes)
    chosen = np.unique(np.rint((len(values) - 1) * np.linspace(0, 1, MOST_JUDGED) ** 1.5)).astype(
        int
    )
    if len(values) <= MOST_JUDGED:
        chosen = np.arange(len(values))
    faults = {
        at: fault
        for at in chosen.tolist()
        if (fault := _fault(evidence, codes == at, means[at], stds[at], rate / 2 / len(chosen)))
    }
    share = len(faults) / len(chosen)
    result = CheckResult(
        "horizon", status_without_fault(whole), Estimate(share, share, share), along=horizon.name
    )
    if not faults:
        return result
    wrong = np.array(list(faults))
    wrong = wrong[np.argsort(-costs.excess(means[wrong], stds[wrong]), kind="stable")]
    regions = [
        RegionEstimate(
            [Stretch(along=horizon.name, low=values[at], high=values[at])],
            int(sizes[at]),
            float(means[at]),
            float(stds[at]),
            errors.mean,
            errors.std,
            faults[at],
        )
        for at in wrong.tolist()
    ]
    cost = costs.of_parts(errors, sizes.astype(float), (means, stds), wrong)
    return replace(result, status="warn", verdict="uneven", cost=cost, regions=regions)


def _fault(evidence: Evidence, rows: Mask, mean: float, std: float, rate: float) -> Verdict | None:
    errors, limits = evidence.errors, evidence.thresholds
    is_offset = abs(mean - errors.mean) > limits.local_bias * max(1.0, errors.std)
    is_offset &= abs(mean) > limits.bias_warn
    is_sized = (
        errors.has_width
        and not 1 / limits.local_spread < std / (errors.std or 1) < limits.local_spread
    )
    is_sized &= not 1 / limits.narrow_fail < std < limits.narrow_fail
    if not (is_offset or is_sized):
        return None
    part = evidence.predictions.take(rows)
    own = Evidence(replace(part, observations=replace(part.observations, features=())), limits)
    if own.why_unjudged:
        return None
    if is_sized and std_z(own, rate).excludes(1) and std_z(own, DIFFERS_RATE).excludes(errors.std):
        return "over-confident" if std > 1 else "under-confident"
    if (
        is_offset
        and mean_z(own, rate).excludes(0)
        and mean_z(own, DIFFERS_RATE).excludes(errors.offset)
    ):
        return "under-predicting" if mean > 0 else "over-predicting"
    return None
