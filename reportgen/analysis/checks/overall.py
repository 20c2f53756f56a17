"""Checks on all rows together: are errors centred, of the stated size, and of the stated shape?"""

import numpy as np

from reportgen import words
from reportgen.analysis.checks.outcome import Outcome
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats.estimates import Estimate, share_estimate
from reportgen.forecasts import QuantileForecast
from reportgen.results.base import Status, Verdict

# A pass needs this many independent rows, and estimates that do not look bad themselves.
ROWS_TO_PASS = 30
PLAUSIBLE_SPREAD = (0.8, 1.2)
# Levels 0 and 1 promise that nothing lies beyond them. This share is forgiven.
SHARE_BEYOND_THE_ENDS = 0.01
MOST_NAMED = 1000


def bias(evidence: Evidence, rate: float) -> Outcome | str:
    if evidence.why_unjudged:
        return evidence.why_unjudged
    estimate, limits = evidence.gauge.bias(rate), evidence.thresholds
    size, fact = abs(estimate.value), evidence.gauge.bias_in_words()
    if estimate.excludes(0) and size > limits.bias_warn:
        verdict: Verdict = "under-predicting" if estimate.value > 0 else "over-predicting"
        return Outcome("fail" if size > limits.bias_fail else "warn", estimate, f"{fact}.", verdict)
    look = "too low" if estimate.value > 0 else "too high"
    return _unfired(evidence, estimate, 0, fact, look if size > limits.bias_fail else None)


def spread(evidence: Evidence, rate: float) -> Outcome | str:
    estimate = None if evidence.why_unjudged else evidence.gauge.spread(rate)
    if missed := _certain_misses(evidence):
        message = f"Sigma is exactly 0, yet the prediction missed, in {words.rows_named(missed)}."
        return Outcome("fail", estimate, message, "over-confident", outliers=missed[:MOST_NAMED])
    if estimate is None:
        return evidence.why_unjudged or "A single quantile has no width."
    limits, fact = evidence.thresholds, evidence.gauge.spread_in_words()
    if estimate.excludes(1) and estimate.value > limits.narrow_warn:
        status: Status = "fail" if estimate.value > limits.narrow_fail else "warn"
        return Outcome(status, estimate, f"{fact}.", "over-confident")
    if estimate.excludes(1) and estimate.value < limits.wide_warn:
        return Outcome("warn", estimate, f"{fact}.", "under-confident")
    low = min(PLAUSIBLE_SPREAD[0], limits.wide_warn)
    high = max(PLAUSIBLE_SPREAD[1], limits.narrow_warn)
    look = "too wide" if estimate.value < low else "too narrow" if estimate.value > high else None
    return _unfired(evidence, estimate, 1, fact, look)


def shape(evidence: Evidence, rate: float) -> Outcome | str:
    if not evidence.why_unjudged and (beyond := _beyond_the_ends(evidence)) > SHARE_BEYOND_THE_ENDS:
        message = f"{words.percent(beyond)} of measurements lie beyond its 0% or 100% quantile."
        estimate = share_estimate(beyond, evidence.independent_rows, rate)
        return Outcome("warn", estimate, message, "non-normal")
    result = evidence.why_unjudged or evidence.gauge.shape(rate, evidence.thresholds)
    if isinstance(result, str):
        return result
    if result.fired:
        return Outcome(
            "warn", result.estimate, result.message, "non-normal", outliers=result.outliers
        )
    return Outcome(status_without_fault(evidence), result.estimate, result.message)


def status_without_fault(evidence: Evidence) -> Status:
    return "pass" if evidence.independent_rows >= ROWS_TO_PASS else "inconclusive"


def _unfired(
    evidence: Evidence, estimate: Estimate, ideal: float, fact: str, look: str | None
) -> Outcome:
    """`look` is the fault that the estimate itself suggests, if it is that far off."""
    if look:
        message = f"{fact}, but chance could explain that."
        return Outcome("inconclusive", estimate, message, pattern=look)
    if status_without_fault(evidence) != "pass":
        return Outcome("inconclusive", estimate, f"{fact}; the rows are too few to be sure.")
    remark = ": too small a departure to matter" if estimate.excludes(ideal) else ""
    return Outcome("pass", estimate, f"{fact}{remark}.")


def _beyond_the_ends(evidence: Evidence) -> float:
    forecast, beyond = evidence.forecast, 0.0
    if isinstance(forecast, QuantileForecast):
        for level in {0.0, 1.0}.intersection(forecast.levels):
            excess = (2 * level - 1) * (evidence.observed - forecast.quantile(level))
            beyond += float(np.mean(excess > forecast.rounding))
    return beyond


def _certain_misses(evidence: Evidence) -> list[int]:
    certain = np.flatnonzero(evidence.zero_sigma)
    observed, predicted = evidence.observed[certain], evidence.forecast.centre[certain]
    missed = ~np.isclose(observed, predicted, rtol=1e-12, atol=0)
    return np.unique(evidence.observations.rows[certain[missed]]).tolist()
