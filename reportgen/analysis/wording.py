"""A diagnosis in plain words."""

import numpy as np

from reportgen import words
from reportgen.analysis.checks.overall import PLAUSIBLE_SPREAD
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.rank_gauge import MANY_TIES
from reportgen.analysis.verdict import Diagnosis
from reportgen.config.schema import Thresholds
from reportgen.forecasts import NormalForecast, QuantileForecast, SampleForecast
from reportgen.forecasts.levels import main_pair
from reportgen.results import Coverage, Finding, Verdict

MEANING: dict[Verdict, str] = {
    "well-calibrated": "{its} error bars can be trusted",
    "inconclusive": "the data cannot yet show whether {its} error bars can be trusted",
    "over-confident": "{its} error bars are too narrow",
    "under-confident": "{its} error bars are wider than they need be",
    "under-predicting": "{its} predictions run too low",
    "over-predicting": "{its} predictions run too high",
    "uneven": "{its} error bars fit some regions and not others",
    "non-normal": "{its} errors do not have the shape that it assumes",
    "crossing": "some of {its} quantiles are out of order",
    "uninformative": "{its} predictions are no better than ignoring the features",
}
# For a fault that comes with a pass on both bias and spread.
MEANING_IF_RIGHT_OVERALL: dict[Verdict, str] = {
    "uneven": "{its} error bars are right on average, but not in every region",
    "non-normal": "{its} error bars are right on average, but its errors have another shape than "
    "it assumes",
    "crossing": "{its} error bars hold, but some of its quantiles are out of order",
    "uninformative": "{its} error bars hold, but it predicts no better than ignoring the features",
}
_CHECK_THE_DATA = "Check units, preprocessing, transforms and data quality for a constant offset."
ADVICE: dict[Verdict, str] = {
    "over-confident": "Collect more data, above all where the model misses most.",
    "under-confident": "Wide error bars are safe, so this may be acceptable.",
    "under-predicting": _CHECK_THE_DATA,
    "over-predicting": _CHECK_THE_DATA,
    "crossing": "Crossing marks thin data or a poor model form.",
    "uninformative": "Look for features that bear on the target, or for a more flexible model.",
}
_OFF_TARGET = "Chances of beating the best result are misjudged, so it may stop at the wrong time."
OPTIMISATION: dict[Verdict, str] = {
    "well-calibrated": "An optimiser can weigh exploring against exploiting on these error bars.",
    "inconclusive": "Until there is more data, keep some exploring beside an optimiser’s picks.",
    "over-confident": "An optimiser will exploit too much, explore too little and converge early.",
    "under-confident": "An optimiser will explore too much and spend experiments on it.",
    "under-predicting": f"An optimiser will expect too little. {_OFF_TARGET}",
    "over-predicting": f"An optimiser will expect too much. {_OFF_TARGET}",
    "uneven": "An optimiser will explore too little where error bars are too narrow, and too "
    "much where they are too wide.",
    "non-normal": "An optimiser will misjudge the chance of rare large gains, and so how much to "
    "explore.",
    "crossing": "Sort the quantiles before an optimiser uses them to explore.",
    "uninformative": "An optimiser has nothing to exploit: its picks are no better than exploring "
    "at random.",
}
# Independent rows at which the checks' intervals fit inside the limits of a plausible estimate.
ROWS_TO_SETTLE = 85
# Quantiles say less about each row than z does.
RANK_EFFICIENCY = 0.5
MILD_KURTOSIS = 2
PLENTY_OF_ROWS = 2000


def meaning(verdict: Verdict, findings: list[Finding], its: str = "its") -> str:
    passed = {finding.check for finding in findings if finding.status == "pass"}
    phrases = MEANING | MEANING_IF_RIGHT_OVERALL if {"bias", "spread"} <= passed else MEANING
    return words.sentence(phrases[verdict].format(its=its))


def summary(evidence: Evidence, diagnosis: Diagnosis, main: Coverage | None) -> str:
    parts = [meaning(diagnosis.verdict, diagnosis.findings)]
    if evidence.obstacle and not diagnosis.fired:
        return f"{parts[0]} {evidence.obstacle}"
    if main:
        held = f"Its {words.level(main.level)} intervals held {words.percent(main.held)}"
        likely = words.percent_range(main.interval)
        doubt = f"; the true share is probably {likely}" if " to " in likely else ""
        parts.append(f"{held} of measurements{doubt}.")
        parts += _ties(evidence)
    if diagnosis.verdict == "inconclusive":
        parts.append(_what_could_hide(diagnosis))
    return " ".join(parts)


def next_step_without_fault(evidence: Evidence, diagnosis: Diagnosis) -> str:
    if diagnosis.verdict == "well-calibrated":
        return "Nothing needs changing."
    if evidence.obstacle:
        return "Check the data, or add rows."
    is_normal = isinstance(evidence.forecast, NormalForecast)
    needed = max(
        ROWS_TO_SETTLE / (1 if is_normal else RANK_EFFICIENCY), 2 * evidence.independent_rows
    )
    if evidence.independent_rows < evidence.rows:
        return (
            f"Collect data from new groups or times: about {needed:.0f} independent rows would "
            f"settle it, and these count as {evidence.independent_rows}."
        )
    return f"Collect more data: about {needed:,.0f} rows in all would settle it."


def advice(evidence: Evidence, diagnosis: Diagnosis) -> list[str]:
    """What cannot be tried on the data, most urgent first."""
    lines = []
    for finding in diagnosis.fired:
        assert finding.verdict is not None
        if finding.place:
            lines.append(f"Treat the error bars with care {finding.place}.")
        elif finding.verdict == "over-confident" and evidence.rows >= PLENTY_OF_ROWS:
            lines.append("Look for a source of error that the model leaves out.")
        elif finding.check == "shape":
            lines.append(_shape_advice(evidence, finding))
        else:
            lines.append(ADVICE[finding.verdict])
    if isinstance(evidence.forecast, SampleForecast) and diagnosis.verdict == "over-confident":
        lines.append("Members that differ only in the fit leave out measurement noise.")
    return list(dict.fromkeys(lines))


def _shape_advice(evidence: Evidence, finding: Finding) -> str:
    if not isinstance(evidence.forecast, NormalForecast):
        return "Treat the quantile that the shape check names with care."
    if not finding.outliers:
        return "Errors form clusters: look for a category that the model is not told about."
    mild = " A case as mild as this is acceptable." * ((finding.estimate or 0) < MILD_KURTOSIS)
    return f"Inspect {words.rows_named(finding.outliers)}, where the model missed most.{mild}"


def rule_of_thumb(metrics: dict[str, float]) -> str | None:
    """The reading by fixed thresholds, for those who are used to it."""
    if "std_z" not in metrics:
        return None
    usual, size, std = Thresholds(), abs(metrics["mean_z"]), metrics["std_z"]
    faults = ["biased"] * (size > usual.bias_fail)
    faults += ["slightly biased"] * (usual.bias_warn < size <= usual.bias_fail)
    faults += ["over-confident"] * (std > 1.1) + ["under-confident"] * (std < 0.9)
    return (
        "The usual rule of thumb, which ignores the number of rows, would read this as "
        f"{words.listed(faults) or 'well calibrated'}."
    )


def notes(evidence: Evidence) -> list[str]:
    found = []
    if rows := np.unique(evidence.observations.rows[evidence.certain]).tolist():
        found.append(f"Sigma is exactly 0 in {words.rows_named(rows)}, which therefore have no z.")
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
    offset = f"offset by up to {max(map(abs, bias)):.1f} sigma"
    if spread is None:
        return f"Predictions could still be {offset}."
    low, high = (words.number(bound, 2) for bound in spread)
    return f"Errors could still be {low} to {high} times their stated size, or {offset}."


def mixed_up_column(evidence: Evidence, diagnosis: Diagnosis, key: str) -> str | None:
    """Notice a variance given under the key `std`, or the reverse."""
    spread, judged = diagnosis.finding("spread"), evidence.judged
    # A slight fault says nothing: near a sigma of 1, both readings fit.
    if not spread.fired or spread.estimate is None or 1 / 1.5 < spread.estimate < 1.5:
        return None
    power, kind, other = (
        (0.5, "variance", "variance") if key == "std" else (2, "standard deviation", "std")
    )
    z = (judged.observed - judged.forecast.centre) / judged.forecast.scale**power
    if not PLAUSIBLE_SPREAD[0] < z.std() < PLAUSIBLE_SPREAD[1]:
        return None
    return (
        f"The column given as `{key}` looks like a {kind}: read that way, it fits the errors. "
        f"If it is one, change the key to `{other}`."
    )
