"""A diagnosis in plain words."""

import numpy as np

from reportgen import words
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.evidence import WIDTH, Evidence
from reportgen.analysis.rank_gauge import MANY_TIES
from reportgen.config.thresholds import Thresholds
from reportgen.forecasts import NormalForecast, QuantileForecast
from reportgen.forecasts.levels import main_pair
from reportgen.results.base import Verdict
from reportgen.results.checks import Check, Coverage, Finding, Judgement

MEANING: dict[Verdict, str] = {
    "well-calibrated": "{its} error bars can be trusted",
    "inconclusive": "the data cannot yet show whether {its} error bars can be trusted",
    "over-confident": "{its} error bars are too narrow",
    "under-confident": "{its} error bars are wider than they need be",
    "under-predicting": "{its} predictions run too low",
    "over-predicting": "{its} predictions run too high",
    "uneven": "{its} error bars fit some regions and not others",
    "non-normal": "{its} errors do not have the shape that it assumes",
    "crossing": "{its} quantiles are out of order {pattern}",
    "uninformative": "{its} score is no better than ignoring the features",
}
# For a fault that comes with a pass on both bias and spread.
MEANING_IF_RIGHT_OVERALL: dict[Verdict, str] = {
    "uneven": "{its} error bars are right on average, but not in every region",
    "non-normal": "{its} error bars are right on average, but its errors have another shape than "
    "it assumes",
    "crossing": "{its} error bars hold, but its quantiles are out of order {pattern}",
    "uninformative": "{its} error bars hold, but it predicts no better than ignoring the features",
}
SUBJECT_OF_LOOK: dict[Check, str] = {"spread": "error bars", "bias": "predictions"}
SUBJECT_OF_PATTERN = {"local-spread": "error bars are", "local-bias": "predictions run"}
# Quantiles cannot show how large an offset beyond this is.
LARGEST_SEEN_OFFSET = 3
OFTEN_IMPOSSIBLE, NEGLIGIBLE_DIP = 0.2, 1e-6

# Independent rows at which the checks' intervals fit inside the limits of a plausible estimate.
ROWS_TO_SETTLE = 85
# Quantiles say less about each row than z does.
RANK_EFFICIENCY = 0.5


def judgement(diagnosis: Diagnosis) -> Judgement:
    evidence, predictions = diagnosis.evidence, diagnosis.evidence.predictions
    headline = meaning(diagnosis.verdict, diagnosis.findings)
    whole = summary(evidence, diagnosis, diagnosis.main_coverage)
    return Judgement(
        rows=evidence.rows,
        dropped_rows=sum(dropped.count for dropped in predictions.dropped),
        status=diagnosis.status,
        verdict=diagnosis.verdict,
        headline=headline,
        grounds=whole.removeprefix(headline).strip(),
        summary=whole,
        form=evidence.forecast.form,
        independent_rows=evidence.independent_rows,
        metrics=diagnosis.metrics,
        coverage=diagnosis.coverage,
        levels=diagnosis.levels,
        findings=diagnosis.findings,
        rule_of_thumb=rule_of_thumb(diagnosis.metrics),
        dropped=list(predictions.dropped),
        notes=[*predictions.notes, *notes(evidence)],
    )


def next_step_without_fault(evidence: Evidence, diagnosis: Diagnosis) -> str:
    if diagnosis.verdict == "well-calibrated":
        # A range of the stated sigma is no place that anybody could watch.
        near_misses = (f for f in diagnosis.findings if f.pattern and f.along != WIDTH)
        doubts = [pattern_in_words(finding, "the") for finding in near_misses]
        watch = f" Watch whether {doubts[0]}." if doubts else ""
        return f"Nothing needs changing.{watch}"
    if evidence.why_unjudged:
        return "Check the data, or add rows."
    efficiency = 1 if isinstance(evidence.forecast, NormalForecast) else RANK_EFFICIENCY
    needed = max(ROWS_TO_SETTLE / efficiency, 2 * evidence.independent_rows)
    if evidence.independent_rows < evidence.rows:
        return (
            f"Collect data from new groups or times: about {needed:,.0f} independent rows would "
            f"settle it, and these {evidence.rows:,} are worth {evidence.independent_rows:,}."
        )
    return f"Collect more data: about {needed:,.0f} rows in all would settle it."


def meaning(verdict: Verdict, findings: list[Finding], its: str = "its") -> str:
    passed = {finding.check for finding in findings if finding.status == "pass"}
    phrases = MEANING | MEANING_IF_RIGHT_OVERALL if {"bias", "spread"} <= passed else MEANING
    cause = next((finding for finding in findings if finding.verdict == verdict), None)
    if verdict == "well-calibrated" and "spread" not in passed:
        return words.sentence(f"{its} one quantile is in the right place")
    if verdict == "uneven" and cause and cause.pattern:
        return words.sentence(pattern_in_words(cause, its))
    looks = {finding.check: finding.pattern for finding in findings}
    for check, subject in SUBJECT_OF_LOOK.items() if verdict == "inconclusive" else ():
        if look := looks[check]:
            return words.sentence(f"{its} {subject} look {look}, but the data cannot yet prove it")
    return words.sentence(phrases[verdict].format(its=its, pattern=cause and cause.pattern))


def pattern_in_words(finding: Finding, its: str = "its") -> str:
    return f"{its} {SUBJECT_OF_PATTERN[finding.check]} {finding.pattern}"


def summary(evidence: Evidence, diagnosis: Diagnosis, main: Coverage | None) -> str:
    parts = [meaning(diagnosis.verdict, diagnosis.findings)]
    if evidence.why_unjudged and not diagnosis.fired:
        return f"{parts[0]} {evidence.why_unjudged}"
    cause = diagnosis.fired[0] if diagnosis.fired else None
    # One interval's coverage is weaker evidence than the check, and may not show the fault.
    unseen = main and main.interval[0] <= main.level <= main.interval[1]
    if cause and (cause.check == "bias" or (cause.check == "spread" and unseen)):
        parts.append(cause.message)
    if main:
        held = f"Its {words.level(main.level)} intervals held {words.percent(main.held)}"
        likely = words.percent_range(main.interval)
        doubt = f"; the true share is probably {likely}" if " to " in likely else ""
        parts.append(f"{held} of measurements{doubt}.")
        parts += _ties(evidence)
    if diagnosis.verdict == "inconclusive":
        parts.append(_what_could_hide(diagnosis))
    return " ".join(parts)


def rule_of_thumb(numbers: dict[str, float]) -> str | None:
    """The reading by fixed thresholds, for those who are used to it."""
    if "std_z" not in numbers:
        return None
    usual, size, std = Thresholds(), abs(numbers["mean_z"]), numbers["std_z"]
    faults = ["biased"] * (size > usual.bias_fail)
    faults += ["slightly biased"] * (usual.bias_warn < size <= usual.bias_fail)
    faults += ["over-confident"] * (std > usual.narrow_fail)
    faults += ["under-confident"] * (std < 2 - usual.narrow_fail)
    return (
        "The usual rule of thumb, which looks only at averages and not at the number of rows, "
        f"would read this as {words.listed(faults) or 'well calibrated'}."
    )


def notes(evidence: Evidence) -> list[str]:
    found = []
    if rows := np.unique(evidence.observations.rows[evidence.zero_sigma]).tolist():
        found.append(f"Sigma is exactly 0 in {words.rows_named(rows)}, which therefore have no z.")
    if (pair := evidence.forecast.main_interval) and evidence.observed.min() >= 0:
        # A quantile fitted to a floor of zeros is 0 only up to rounding.
        floor = -NEGLIGIBLE_DIP * float(evidence.observed.max())
        impossible = float(np.mean(evidence.forecast.quantile(pair.lower) < floor))
        if impossible > OFTEN_IMPOSSIBLE:
            found.append(
                f"No measurement is below 0, yet {words.percent(impossible)} of the "
                f"{words.level(pair.coverage)} intervals reach there."
            )
    return found


def _ties(evidence: Evidence) -> list[str]:
    forecast = evidence.forecast
    if not isinstance(forecast, QuantileForecast) or not (pair := main_pair(forecast.levels)):
        return []
    lower, upper = (np.abs(evidence.observed - forecast.quantile(level)) for level in pair)
    tied = float(np.mean(np.minimum(lower, upper) <= forecast.rounding))
    if tied < MANY_TIES:
        return []
    return [f"That counts the {words.percent(tied)} that lie exactly on an end."]


def _what_could_hide(diagnosis: Diagnosis) -> str:
    bias, spread = diagnosis.finding("bias").interval, diagnosis.finding("spread").interval
    assert bias is not None
    reach = max(map(abs, bias))
    offset = f"offset by {'several' if reach > LARGEST_SEEN_OFFSET else f'up to {reach:.1f}'} sigma"
    if spread is None:
        return f"Predictions could still be {offset}."
    low, high = (words.number(bound, 2) for bound in spread)
    return f"Errors could still be {low} to {high} times their stated size, or {offset}."
