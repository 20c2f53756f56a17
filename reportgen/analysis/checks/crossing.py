"""Are the quantiles in order? That is a fact and not an estimate, so it spends no false alarms."""

import numpy as np

from reportgen.analysis.checks.result import CheckResult, LevelShare
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats.estimates import share_estimate
from reportgen.forecasts import scores


def check(evidence: Evidence, rate: float) -> CheckResult:
    crossings, levels = evidence.crossings, evidence.forecast.stated_levels
    if levels is None or len(levels) < 2:
        return CheckResult.skipped("crossing", "cannot-cross")
    crossed = np.asarray(crossings.any(axis=1))
    estimate = share_estimate(float(crossed.mean()), evidence.independent_rows, 0.05)
    if not crossed.any():
        return CheckResult("crossing", "pass", estimate)
    fires, pair = estimate.value > evidence.thresholds.crossing, crossings.sum(axis=0).argmax()
    in_order = scores.wis(
        evidence.observed[crossed], evidence.forecast.take(crossed).sorted(), levels
    )
    saved = evidence.losses[crossed].sum() - in_order.sum()
    return CheckResult(
        "crossing",
        "warn" if fires else "pass",
        estimate,
        "crossing" if fires else None,
        float(saved / (evidence.losses.sum() or 1.0)),
        level_share=LevelShare(levels[pair], levels[pair + 1], float(crossings[:, pair].mean())),
        outliers=np.unique(evidence.observations.rows[crossed])[:1000].tolist(),
    )
