"""Each check's numbers as a finding, in words."""

from collections.abc import Callable

import numpy as np

from reportgen import words
from reportgen.analysis.checks.result import (
    CheckResult,
    LevelShare,
    NotApplicable,
    Shape,
)
from reportgen.analysis.evidence import FEWEST_ROWS, Evidence
from reportgen.analysis.skill import Skill
from reportgen.report.wording import local_findings
from reportgen.results.checks import Check, Finding, Region

NOT_APPLICABLE: dict[NotApplicable, str] = {
    "too-few-rows": f"Calibration cannot be judged from fewer than {FEWEST_ROWS} rows.",
    "constant-target": "The target is constant: every measurement has the same value.",
    "no-sigma": "Sigma is exactly 0 in nearly every row, so there are no error bars to judge.",
    "no-level": "Calibration needs a level between 0 and 1.",
    "no-width": "A single quantile has no width.",
    "no-regions": "There is no feature, order or varying prediction to compare regions along.",
    "too-few-for-regions": "There are too few independent rows to compare regions.",
    "too-few-for-shape": "Shape needs at least 10 independent rows whose errors differ.",
    "too-few-levels": "Shape needs at least three levels.",
    "cannot-cross": "Only separately stated quantiles can cross.",
    "no-series": "There are no series to compare.",
    "no-horizons": "There are no horizons to compare.",
    "found-as-region": "Horizons differ: the check by region names the stretch.",
    "no-baseline": "Skill needs 8 rows in 3 groups, and predictions and a target that vary.",
}
SHAPES: dict[Shape, str] = {
    "heavy-tails": "Errors have heavy tails: a few are far larger than the rest",
    "light-tails": "Errors have lighter tails than forecast",
    "long-upper-tail": "Errors are skewed, with a long tail of measurements above the prediction",
    "long-lower-tail": "Errors are skewed, with a long tail of measurements below the prediction",
    "clusters": "Errors fall into separate clusters",
    "level": "One level is out of line with the others",
}
BASELINES = {"featureless": "ignoring the features", "naive": "repeating the last known value"}
# An estimate this far off, though not proven, is said to look wrong.
LOOKS_BIASED, LOOKS_WIDE, LOOKS_NARROW = 0.3, 0.8, 1.2
# Quantiles cannot show how large an offset beyond this is.
LARGEST_SEEN_OFFSET = 3
# Beyond this share of rows, what ties do to a figure needs saying.
MANY_TIES = 0.02
NEAR_ITS_SHARE = 0.03


def finding_of(result: CheckResult, evidence: Evidence) -> Finding:
    reason = result.not_applicable
    return Finding(
        check=result.check,
        status=result.status,
        estimate=result.estimate,
        interval=result.interval,
        message=NOT_APPLICABLE[reason] if reason else MESSAGES[result.check](result, evidence),
        applies=result.applies,
        verdict=result.verdict,
        along=result.along,
        pattern=pattern_of(result, evidence),
        regions=[
            Region(
                where=region.where,
                place=local_findings.place(region, evidence),
                rows=region.rows // evidence.predictions.repeats,
                mean_z=region.mean_z,
                std_z=region.std_z,
                verdict=region.fault,
            )
            for region in result.regions
        ],
        cost=max(result.cost, 0.0) if result.fired else None,
        outliers=[] if result.check == "crossing" else list(result.outliers),
    )


def pattern_of(result: CheckResult, evidence: Evidence) -> str | None:
    """The fault, found or suspected, in a few words."""
    estimate, is_open = result.estimate, result.status == "inconclusive"
    low, high = result.not_ruled_out or (-np.inf, np.inf)
    match result.check:
        case _ if estimate is None:
            return None
        case "bias" if is_open and evidence.errors.ties_explain("offset"):
            return None
        case "spread" if is_open and evidence.errors.ties_explain("size"):
            return None
        case "bias" if is_open and (abs(estimate) > LOOKS_BIASED or not low < 0 < high):
            return "too low" if estimate > 0 else "too high"
        case "spread" if is_open and not (
            LOOKS_WIDE <= estimate <= LOOKS_NARROW and low < 1 < high
        ):
            return "too narrow" if estimate > 1 else "too wide"
        case "crossing" if result.fired:
            return _extent(result)
        case "series" if result.regions or result.scatter:
            return local_findings.wrong_series(result, evidence)
        case "horizon" if result.regions:
            return local_findings.wrong_horizons(result, evidence)
    return local_findings.wrong_regions(result, evidence) or None


def _bias(result: CheckResult, evidence: Evidence) -> str:
    mean = evidence.errors.offset
    if not evidence.forecast.states_centre:
        fact = _sides_missed(evidence)
    elif not evidence.errors.is_exact and abs(mean) > LARGEST_SEEN_OFFSET:
        fact = f"Measurements lie far {'above' if mean > 0 else 'below'} the predictions"
    elif abs(mean) < 0.005:
        fact = "Measurements are centred on the predictions"
    else:
        fact = f"Measurements average {local_findings.offset(mean)} the predictions"
    return _with_doubt(fact, result, evidence, ideal=0)


def _sides_missed(evidence: Evidence) -> str:
    """Without a median, only the ends can show where a forecast sits."""
    errors, pair = evidence.errors, evidence.forecast.main_interval
    if pair is None:
        level, share = errors.levels[0], errors.shares_below(errors.levels)[0]
        return words.sentence(_level_fact(LevelShare(0, level, share), evidence))[:-1]
    below, not_above = errors.shares_below(np.array(pair))
    return (
        f"{words.percent(below)} of measurements lie below the {words.level(pair.coverage)} "
        f"interval and {words.percent(1 - not_above)} above"
    )


def _spread(result: CheckResult, evidence: Evidence) -> str:
    if result.outliers:
        rows = words.rows_named(result.outliers)
        return f"Sigma is exactly 0, yet the prediction missed, in {rows}."
    about, size = "" if evidence.errors.is_exact else "about ", evidence.errors.std
    if about and result.not_ruled_out and has_no_floor(result):
        about, size = "at most ", result.not_ruled_out[1]
    fact = f"Errors are {about}{words.fixed(size)} times as large as the model states"
    sorting = ", with the quantiles sorted" if evidence.crossings.any() else ""
    return _with_doubt(fact + sorting, result, evidence, ideal=1)


def has_no_floor(spread: CheckResult) -> bool:
    """Intervals that are never missed cannot show how small the errors are."""
    return bool(spread.not_ruled_out and spread.not_ruled_out[0] < (spread.estimate or 0) / 4)


def _with_doubt(fact: str, result: CheckResult, evidence: Evidence, ideal: float) -> str:
    if result.status != "inconclusive":
        is_slight = not result.fired and result.measured and result.measured.excludes(ideal)
        return f"{fact}: too small a departure to matter." if is_slight else f"{fact}."
    if pattern_of(result, evidence):
        return f"{fact}, but chance could explain that."
    return f"{fact}; a large fault is not yet ruled out."


def _shape(result: CheckResult, evidence: Evidence) -> str:
    if result.shape == "ends":
        share = words.percent(result.estimate or 0)
        return f"{share} of measurements lie beyond its 0% or 100% quantile."
    if result.level_share:
        fact = _level_fact(result.level_share, evidence)
        if result.shape:
            return f"{SHAPES[result.shape].partition(':')[0]}: {fact}."
        seen = result.level_share
        is_near = abs(seen.share - (seen.upper - seen.lower)) < NEAR_ITS_SHARE
        return f"No clear fault of shape.{'' if is_near else f' Furthest off: {fact}.'}"
    skew = f"skew {words.fixed(evidence.moments.skew)}"
    if result.shape == "heavy-tails":
        skew = f"excess kurtosis {words.fixed(result.estimate or 0)}"
    if result.shape is None:
        return f"No clear departure from the stated shape ({skew})."
    far = f" Furthest out: {words.rows_named(result.outliers)}." if result.outliers else ""
    return f"{SHAPES[result.shape]} ({skew}).{far}"


def _level_fact(seen: LevelShare, evidence: Evidence) -> str:
    share = f"{words.percent(seen.share)} of measurements"
    opening = "with ties shared out, " if evidence.errors.tied_share > MANY_TIES else ""
    opening = "with the quantiles sorted, " if evidence.crossings.any() else opening
    if seen.lower == 0:
        return f"{opening}{share} lie below the {words.level(seen.upper)} quantile"
    return f"{opening}the {words.level(seen.upper - seen.lower)} intervals hold {share}"


def _crossing(result: CheckResult, evidence: Evidence) -> str:
    if (pair := result.level_share) is None:
        return "Quantiles are in order in every row."
    crossed = int(evidence.crossings.any(axis=1).sum()) // evidence.predictions.repeats
    rows = words.rows_named(result.outliers, 5, max(crossed, len(result.outliers)))
    return (
        f"Quantiles are out of order {_extent(result)} ({rows}), "
        f"{'most often' if evidence.crossings.sum() > 1 else 'with'} the "
        f"{words.level(pair.lower)} above the {words.level(pair.upper)}."
    )


def _extent(result: CheckResult) -> str:
    return (
        f"in {words.percent(result.estimate or 0)} of rows" if result.outliers[1:] else "in one row"
    )


def _skill(result: CheckResult, evidence: Evidence) -> str:
    skill = result.estimate or 0
    side = "better" if skill >= 0 else "worse"
    fact = f"It scores {words.percent(abs(skill))} {side} than {baseline_in_words(evidence)}"
    return (
        f"{fact}, but chance could explain that." if result.status == "inconclusive" else f"{fact}."
    )


def baseline_in_words(evidence: Evidence) -> str:
    return BASELINES[evidence.skill.against if isinstance(evidence.skill, Skill) else "featureless"]


MESSAGES: dict[Check, Callable[[CheckResult, Evidence], str]] = {
    "bias": _bias,
    "spread": _spread,
    "local-spread": local_findings.spread,
    "local-bias": local_findings.bias,
    "shape": _shape,
    "crossing": _crossing,
    "skill": _skill,
    "series": local_findings.series,
    "horizon": local_findings.horizon,
}
