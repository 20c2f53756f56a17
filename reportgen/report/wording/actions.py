"""Advice that cannot be tried on the data."""

import numpy as np

from reportgen import words
from reportgen.advice.actions import Actions
from reportgen.advice.advising import Advice
from reportgen.analysis.checks.overall import PLAUSIBLE_SPREAD
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.evidence import Evidence, subject_in_words
from reportgen.analysis.metrics import finite
from reportgen.config.given import PredictionsConfig
from reportgen.forecasts import NormalForecast, SampleForecast
from reportgen.models.predicting import Predicted
from reportgen.report.wording.verdict import next_step_without_fault, pattern_in_words
from reportgen.results.actions import Recommendation
from reportgen.results.checks import Finding

PLENTY_OF_ROWS = 2000
MILD_KURTOSIS = 2
FEW_CROSSINGS = 0.02
# An offset of this many sigmas is a slip in the data more often than a fault of the model.
IMPLAUSIBLE_BIAS = 5


RECALIBRATION_NOTES = {
    "sort": "Each row's quantiles were sorted, as the config asks.",
    "conformal": "Split conformal calibration guarantees coverage only on average over "
    "independent rows like these (marginally), not in every region. Its quantiles are sorted.",
}


def recommendation(predicted: Predicted, diagnosis: Diagnosis, tried: Advice) -> Recommendation:
    evidence, actions, model = diagnosis.evidence, tried.actions, predicted.case.config
    sigma_key, numbers = None, {}
    if isinstance(model, PredictionsConfig) and not model.recalibrate:
        sigma_key = "std" if model.std else "variance" if model.variance else None
    if calibrated := tried.calibration.held_out:
        numbers["scale_factor"] = tried.calibration.factor
        numbers["std_z_calibrated"] = float(calibrated.gauge.errors.std(ddof=1))
    slips = suspected_slips(evidence, diagnosis, sigma_key)
    in_words = list(dict.fromkeys([*slips, *advice(evidence, diagnosis)]))
    steps = [*slips, *tried_steps(diagnosis, actions, in_words)]
    note = RECALIBRATION_NOTES.get(model.recalibrate or "")
    return Recommendation(
        next_step=steps[0] if steps else next_step_without_fault(evidence, diagnosis),
        actions=list(actions.helped),
        rejected_actions=list(actions.rejected),
        advice=in_words,
        metrics=finite(numbers),
        notes=[*actions.notes, *filter(None, [note])],
    )


def suspected_slips(evidence: Evidence, diagnosis: Diagnosis, sigma_key: str | None) -> list[str]:
    """Signs of a mistake in the input, which no correction should paper over.

    `sigma_key` is "std" or "variance" when sigma is a column that the user named.
    """
    bias, spread = diagnosis.finding("bias"), diagnosis.finding("spread")
    crossing = diagnosis.finding("crossing")
    slips = []
    if spread.fired and evidence.zero_sigma.all():
        slips.append("Sigma is 0 in every row. For intervals, use `recalibrate: conformal`.")
    elif spread.fired and spread.outliers:
        slips.append(f"Find out why sigma is 0 in {words.rows_named(spread.outliers, 5)}.")
    elif spread.fired:
        slips += _mixed_up_column(evidence, spread, sigma_key) or _few_wild_rows(
            evidence, diagnosis
        )
    if bias.fired and abs(bias.estimate or 0) > IMPLAUSIBLE_BIAS:
        slips.append("Check that predictions and measurements are in the same units.")
    if crossing.fired and (crossing.estimate or 0) > 0.9:
        slips.append("Nearly every row is out of order: check that no two columns are swapped.")
    return slips


def advice(evidence: Evidence, diagnosis: Diagnosis) -> list[str]:
    """For each finding that fired, most urgent first."""
    return [_for_finding(evidence, finding, diagnosis.fired[0]) for finding in diagnosis.fired]


def tried_steps(diagnosis: Diagnosis, actions: Actions, in_words: list[str]) -> list[str]:
    """What to do, best first, with no promise of a cure that the trials did not bear out."""
    if not actions.helped:
        opening = "No change that was tried helps. " * bool(actions.rejected)
        return [opening + step for step in in_words]
    return [
        action.text + " That helps, but is no cure." * (action.verdict_after == diagnosis.verdict)
        for action in actions.helped
    ]


def _for_finding(evidence: Evidence, finding: Finding, main: Finding) -> str:
    order = evidence.observations.order
    match finding.verdict:
        case "over-confident" if isinstance(evidence.forecast, SampleForecast):
            return "Check that the members include measurement noise, not only doubt about the fit."
        case "over-confident" if evidence.rows >= PLENTY_OF_ROWS:
            return "Look for a source of error that the model leaves out."
        case "over-confident":
            return "Collect more data, above all where the model misses most."
        case "under-confident":
            return "Wide error bars are safe, so this may be acceptable."
        case "uneven" if order and finding.along == order.name:
            return f"The errors drift along {order.name}: look for what changed."
        # The verdict's own sentence has already said where.
        case "uneven" if finding.pattern and finding is not main:
            return words.sentence(pattern_in_words(finding, "the"))
        case "uneven":
            along = subject_in_words(finding.along or "")
            return f"Look for a cause of error that changes with {along}."
        case "non-normal":
            return _for_shape(evidence, finding)
        case "crossing" if (finding.estimate or 0) < FEW_CROSSINGS:
            return "So few crossings are harmless once sorted."
        case "crossing":
            return "Crossing marks thin data or a poor model form."
        case "uninformative" if evidence.centre_has_skill:
            return (
                "The predictions do follow the target. It is the error bars that spoil the score."
            )
        case "uninformative":
            return "Look for features that bear on the target, or for a more flexible model."
    return "Check units, preprocessing, transforms and data quality for a constant offset."


def _for_shape(evidence: Evidence, finding: Finding) -> str:
    if not isinstance(evidence.forecast, NormalForecast):
        return "Treat the levels that the shape check names with care."
    if not finding.outliers:
        return "Errors form clusters: look for a category that the model is not told about."
    mild = " Tails this mild are acceptable." * ((finding.estimate or 0) < MILD_KURTOSIS)
    return f"Inspect {words.rows_named(finding.outliers)}, where the model missed most.{mild}"


def _few_wild_rows(evidence: Evidence, diagnosis: Diagnosis) -> list[str]:
    """Notice that Std(z) would be fine but for the outliers, as after a typing error."""
    shape = diagnosis.finding("shape")
    if not shape.outliers or diagnosis.finding("spread").verdict != "over-confident":
        return []
    others = ~np.isin(evidence.judged.observations.rows, shape.outliers)
    tame = evidence.gauge.errors[others].std() < evidence.thresholds.narrow_fail
    return [_for_shape(evidence, shape)] * bool(tame and (shape.estimate or 0) > 10)


def _mixed_up_column(evidence: Evidence, spread: Finding, key: str | None) -> list[str]:
    """Notice a variance given under the key `std`, or the reverse."""
    # A slight fault says nothing: near a sigma of 1, both readings fit.
    if key is None or spread.estimate is None or 1 / 1.5 < spread.estimate < 1.5:
        return []
    power, other = (0.5, "variance") if key == "std" else (2, "std")
    forecast = evidence.judged.forecast
    z = (evidence.judged.observed - forecast.centre) / forecast.scale**power
    if not PLAUSIBLE_SPREAD[0] < z.std() < PLAUSIBLE_SPREAD[1]:
        return []
    kind = "standard deviation" if other == "std" else other
    return [
        f"The column given as `{key}` looks like a {kind}: read that way, it fits the errors. "
        f"If it is one, change the key to `{other}`."
    ]
