"""Advice that cannot be tried on the data: slips in the input, keys to state and likely causes."""

import numpy as np

from reportgen import words
from reportgen.analysis.checks.result import CheckResult
from reportgen.analysis.cycles import CYCLES
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.evidence import Evidence
from reportgen.arrays import Floats
from reportgen.report.wording.places import subject_in_words
from reportgen.report.wording.verdict import pattern_in_words
from reportgen.rows.observations import Observations
from reportgen.rows.regions import value_in_words

PLENTY_OF_ROWS = 2000
MILD_KURTOSIS = 2
FEW_ROWS = 5
FEW_CROSSINGS = 0.02
# An offset of this many sigmas, and beyond the errors' spread, is most often a slip.
IMPLAUSIBLE_BIAS = 5
# Errors this many times too large are more often a forgotten noise term than too little data.
NOISE_LEFT_OUT = 2
# The Std(z) at which a column, read the other way, fits the errors.
PLAUSIBLE_SPREAD = (0.8, 1.25)
# Of rows whose intervals pass a limit that no measurement passes, or that lie right on it.
MANY_BEYOND, MANY_ON_LIMIT = 0.1, 0.05
NEAR_ZERO = 0.25
# As a share of the target's range.
ROUNDING_ERROR = 1e-9
MOST_ROWS_LOOKED_AT = 20_000


def suspected_slips(diagnosis: Diagnosis, sigma_key: str | None, is_explained: bool) -> list[str]:
    """Signs of a mistake in the input, which no correction should paper over.

    `sigma_key` is "std" or "variance" when sigma is a column that the user named. `is_explained`
    says that the best change tried, added noise or a refit, accounts for the errors as they are.
    """
    evidence = diagnosis.evidence
    bias, spread = diagnosis.finding("bias"), diagnosis.finding("spread")
    crossing = diagnosis.finding("crossing")
    slips = []
    if spread.fired and evidence.zero_sigma.all():
        slips.append("Sigma is 0 in every row. For intervals, use `recalibrate: conformal`.")
    elif spread.fired and spread.outliers:
        slips.append(f"Find out why sigma is 0 in {words.rows_named(spread.outliers, 5)}.")
    elif not is_explained:
        slips += _mixed_up_column(evidence, spread, sigma_key) or _few_wild_rows(diagnosis)
    if bias.fired and abs(bias.estimate or 0) > max(IMPLAUSIBLE_BIAS, spread.estimate or 0):
        slips.append("Check that predictions and measurements are in the same units.")
    if crossing.fired and (crossing.estimate or 0) > 0.9:
        slips.append("Nearly every row is out of order: check that no two columns are swapped.")
    return slips


def causes(diagnosis: Diagnosis, is_given: bool) -> list[str]:
    """For each finding that fired, most urgent first."""
    # Beside a worse fault, a moderately wrong spread is its symptom and has no cause of its own.
    told = diagnosis.fired[:1] + [
        f for f in diagnosis.fired[1:] if f.check != "spread" or (f.estimate or 0) > NOISE_LEFT_OUT
    ]
    found = [_cause(diagnosis, finding, is_given) for finding in told]
    if found and diagnosis.change is not None and (order := diagnosis.history.observations.order):
        since = value_in_words(order, diagnosis.change)
        found.insert(0, f"The errors changed when {order.name} was {since}: look for the cause.")
    return found


def keys_to_state(evidence: Evidence) -> list[str]:
    """Limits and rounding that the measurements show and the config does not state."""
    if evidence.why_unjudged:
        return []
    some = evidence.predictions.take(slice(None, None, 1 + evidence.rows // MOST_ROWS_LOOKED_AT))
    rows, forecast, found = some.observations, some.forecast, []
    if pair := forecast.main_interval:
        lower, upper = map(forecast.quantile, pair)
        slack = ROUNDING_ERROR * np.ptp(rows.observed)
        found += _bounds(evidence.observations, lower + slack, upper - slack)
    gaps = np.diff(np.unique(rows.observed))
    if len(gaps) > 1 and not rows.resolution and forecast.has_sigma:
        step = float(f"{gaps.min():.6g}")
        is_on_grid = np.allclose(gaps / step, np.round(gaps / step), rtol=0, atol=1e-3)
        if is_on_grid and step > np.median(forecast.scale) and len(gaps) < 0.8 * len(rows):
            found.append(
                f"The measurements come in steps of {step:g}, which is coarse beside the error "
                f"bars. If they were rounded, add `resolution: {step:g}` to the dataset."
            )
    return found


def _bounds(rows: Observations, lower: Floats, upper: Floats) -> list[str]:
    observed, (low, high) = rows.observed, rows.bounds
    least, most = float(observed.min()), float(observed.max())
    usual_top = (1.0 if most <= 1 else 100.0 if most <= 100 else np.inf) if least >= 0 else np.inf
    usual_top = usual_top if most > 0.9 * usual_top else np.inf
    usual_floor = 0.0 if 0 <= least <= NEAR_ZERO * observed.mean() else np.inf
    floor = _limit(-observed, -lower, usual_floor) if np.isinf(low) else None
    ceiling = _limit(observed, upper, usual_top) if np.isinf(high) else None
    if floor is None and ceiling is None:
        return []
    low, high = low if floor is None else 0 - floor, high if ceiling is None else ceiling
    sides = [f"below {low:g}"] if floor is not None else []
    sides += [f"above {high:g}"] if ceiling is not None else []
    ends = ", ".join(f"{end:g}" if np.isfinite(end) else "null" for end in (low, high))
    return [
        f"Intervals reach {' and '.join(sides)}, though no measurement does. If the target cannot "
        f"go there, add `bounds: [{ends}]` to the dataset."
    ]


def _limit(observed: Floats, ends: Floats, usual: float) -> float | None:
    """The usual ceiling if many intervals pass it. Without one, a top that many rows lie on."""
    top = float(observed.max())
    on_top, limit = np.sum(observed == top), usual if np.isfinite(usual) else top
    piles_up = on_top > max(3, MANY_ON_LIMIT * len(observed))
    if piles_up and on_top > 2 * len(observed) / len(np.unique(observed)) and (ends > limit).any():
        return limit
    return usual if np.mean(ends > usual) > MANY_BEYOND else None


def _cause(diagnosis: Diagnosis, finding: CheckResult, is_given: bool) -> str:
    evidence, order = diagnosis.evidence, diagnosis.evidence.observations.order
    inputs = [feature.name for feature in evidence.observations.features]
    match finding.verdict:
        case _ if finding.scatter and finding.scatter.is_proven:
            return "Let the model learn a level and a size of error for each series."
        case _ if finding.check == "series":
            return "Look at the series that are named: what sets them apart from the rest?"
        case _ if finding.check == "horizon":
            return "Check how the model lets its error bars grow with the horizon."
        case "over-confident" if evidence.forecast.draws is not None and is_given:
            return "Check that the members include measurement noise, not only doubt about the fit."
        case "over-confident" if evidence.forecast.draws is not None:
            return (
                "The spread of an ensemble can leave out measurement noise: compare it with a "
                "model that learns the noise, such as `kind: gp`."
            )
        case "over-confident" if is_given and (finding.estimate or 0) > NOISE_LEFT_OUT:
            return (
                "Check that the error bars include measurement noise. The posterior of a Gaussian "
                "process leaves it out unless asked (`observation_noise=True` in BoTorch, a "
                "`WhiteKernel` in scikit-learn), and so does a confidence interval of the mean."
            )
        case "over-confident" if is_given or evidence.rows >= PLENTY_OF_ROWS:
            return "Look for a source of error that the model leaves out."
        case "over-confident":
            return "Collect more data, above all where the model misses most."
        case "under-confident":
            return "Wide error bars are safe, so this may be acceptable."
        case "uneven" if order and finding.along == order.name:
            return f"The errors drift along {order.name}: look for what changed."
        # The verdict's own sentence has already said where.
        case "uneven" if finding.regions and finding is not diagnosis.fired[0]:
            return words.sentence(pattern_in_words(finding, evidence, "the"))
        case "uneven" if finding.along in CYCLES and finding.along not in inputs:
            return (
                f"Give the model the {finding.along} as an input, or add it to the table as a "
                "feature, so that a correction can follow it."
            )
        case "uneven":
            along = subject_in_words(finding.along or "")
            return f"Look for a cause of error that changes with {along}."
        case "non-normal":
            return _for_shape(finding)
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
    if not evidence.forecast.states_centre:
        return "Look for a constant offset, or for skewed errors that the intervals do not follow."
    return "Check units, preprocessing, transforms and data quality for a constant offset."


def _for_shape(finding: CheckResult) -> str:
    if finding.outliers:
        is_mild = finding.shape == "heavy-tails" and (finding.estimate or 0) < MILD_KURTOSIS
        mild = " Tails this mild are acceptable." if is_mild else ""
        return f"Inspect {words.rows_named(finding.outliers)}, where the model missed most.{mild}"
    if finding.shape == "clusters":
        return "Errors form clusters: look for a category that the model is not told about."
    return "Treat the levels that the shape check names with care."


def _few_wild_rows(diagnosis: Diagnosis) -> list[str]:
    """Notice that the errors would be fine but for a few, as after a typing error."""
    shape, evidence = diagnosis.finding("shape"), diagnosis.evidence
    if not (shape.fired and 0 < len(shape.outliers) <= max(FEW_ROWS, evidence.rows / 1000)):
        return []
    if diagnosis.finding("series").fired or diagnosis.verdict == "uneven":  # Their place is wrong.
        return []
    others = ~np.isin(evidence.judged.observations.rows, shape.outliers)
    z = evidence.errors.z[others]
    is_tame = z.std() < evidence.thresholds.narrow_fail and np.mean(z**4) < 6 * np.mean(z**2) ** 2
    return [_for_shape(shape)] if is_tame and (shape.estimate or 0) > 10 else []


def _mixed_up_column(evidence: Evidence, spread: CheckResult, key: str | None) -> list[str]:
    """Notice a variance given under the key `std`, or the reverse."""
    # A slight fault says nothing: near a sigma of 1, both readings fit.
    if not (key and spread.fired and spread.estimate) or 1 / 1.5 < spread.estimate < 1.5:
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
