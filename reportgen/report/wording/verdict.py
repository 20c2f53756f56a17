"""A diagnosis in plain words."""

import numpy as np

from reportgen import words
from reportgen.analysis.checks.result import CheckResult, Shape
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.skill import Skill
from reportgen.analysis.suspects import find_suspects
from reportgen.config.thresholds import Thresholds
from reportgen.report.wording.breakdowns import breakdown_of, change_of
from reportgen.report.wording.findings import (
    LARGEST_SEEN_OFFSET,
    MANY_TIES,
    MESSAGES,
    NOT_APPLICABLE,
    baseline_in_words,
    finding_of,
    has_no_floor,
    pattern_of,
)
from reportgen.report.wording.forward import forward_coverage
from reportgen.results.base import Interval, Verdict
from reportgen.results.checks import Check, Judgement
from reportgen.rows.regions import value_in_words

MEANING: dict[Verdict, str] = {
    "well-calibrated": "{its} error bars can be trusted",
    "inconclusive": "no fault was found, but {its} error bars are not yet proven right",
    "over-confident": "{its} error bars are too narrow",
    "under-confident": "{its} error bars are wider than they need be",
    "under-predicting": "{its} predictions run too low",
    "over-predicting": "{its} predictions run too high",
    "crossing": "{its} limits are out of order {pattern}: a lower one lies above a higher",
    "uninformative": "{its} score is no better than {baseline}",
}
# For a fault that comes with a pass on both bias and spread.
MEANING_IF_RIGHT_OVERALL: dict[Verdict, str] = {
    "crossing": "{its} error bars are the right size, but {pattern} a lower limit lies above a "
    "higher one",
    "uninformative": "{its} error bars hold, but it predicts no better than {baseline}",
}
MEANING_OF_SHAPE: dict[Shape | None, str] = {
    "heavy-tails": "a few misses are far larger than {its} error bars allow",
    "light-tails": "middling misses are commoner than {its} error bars say, and large ones rarer",
    "long-upper-tail": "a few measurements lie far above what {its} error bars allow",
    "long-lower-tail": "a few measurements lie far below what {its} error bars allow",
    "clusters": "{its} errors fall into separate clusters, which one error bar cannot describe",
    "level": "{its} error bars are wrong at some of their levels",
    "ends": "measurements fall beyond what it calls the least and the most possible",
}
SIDE_MISSED = {"under-predicting": "above", "over-predicting": "below"}
SUBJECT: dict[Check, str] = {
    "spread": "error bars",
    "bias": "predictions",
    "local-spread": "error bars are",
    "local-bias": "predictions run",
    "series": "forecasts are",
    "horizon": "intervals are",
}
# A bound above this says no more than that there is none.
FAR_TOO_LARGE = 10
# So does a range of shares that is this long.
ANY_SHARE = 0.7


def judgement(diagnosis: Diagnosis, stand_in: str | None) -> Judgement:
    """`stand_in` names the error bars, if reportgen made them itself."""
    evidence, predictions = diagnosis.evidence, diagnosis.evidence.predictions
    opening, change = headline(diagnosis, stand_in), change_of(diagnosis)
    grounds = " ".join([*_grounds(diagnosis), *([change.message] if change else [])])
    return Judgement(
        rows=evidence.rows,
        dropped_rows=sum(dropped.count for dropped in predictions.dropped),
        status=diagnosis.status,
        verdict=diagnosis.verdict,
        headline=opening,
        grounds=grounds,
        summary=f"{opening} {grounds}".strip(),
        form=evidence.forecast.form,
        independent_rows=evidence.independent_rows,
        metrics=diagnosis.metrics,
        coverage=diagnosis.coverage,
        levels=diagnosis.levels,
        findings=[finding_of(result, evidence) for result in diagnosis.findings],
        breakdowns=[breakdown_of(table) for table in diagnosis.breakdowns],
        change=change,
        rows_to_settle=diagnosis.rows_to_settle,
        rule_of_thumb=_rule_of_thumb(diagnosis.metrics),
        dropped=list(predictions.dropped),
        notes=[*predictions.notes, *_notes(evidence)],
    )


def headline(diagnosis: Diagnosis, stand_in: str | None = None) -> str:
    clauses = [f"for {stand_in}"] if stand_in else []
    if (order := diagnosis.history.observations.order) and diagnosis.change is not None:
        since = value_in_words(order, diagnosis.change)
        clauses.append(f"since {since}" if order.is_date else f"since {order.name} {since}")
    opening = ", ".join([*clauses, _meaning(diagnosis, "the" if stand_in else "its")])
    return " ".join([words.sentence(opening), *_lack_of_skill(diagnosis)])


def _lack_of_skill(diagnosis: Diagnosis) -> list[str]:
    """Right error bars around useless predictions must not read as praise."""
    skill, evidence = diagnosis.finding("skill"), diagnosis.evidence
    if diagnosis.verdict == "uninformative" or skill.estimate is None or skill.estimate > 0:
        return []
    # Repeating the last value is the best forecast of a random walk, so equalling it is no fault.
    if isinstance(evidence.skill, Skill) and evidence.skill.against == "naive":
        return []
    rows = "groups that it has not seen" if evidence.observations.groups is not None else "new rows"
    return [f"On {rows}, it has so far done no better than {baseline_in_words(evidence)}."]


def pattern_in_words(result: CheckResult, evidence: Evidence, its: str = "its") -> str:
    """A local fault as a clause, such as "its error bars are too narrow where x is 5 or more"."""
    return f"{its} {SUBJECT[result.check]} {pattern_of(result, evidence)}"


def near_miss(diagnosis: Diagnosis) -> CheckResult | None:
    """For a model without a fault, a local check that nearly found one."""
    return next((finding for finding in diagnosis.findings if finding.regions), None)


def _meaning(diagnosis: Diagnosis, its: str) -> str:
    verdict, evidence = diagnosis.verdict, diagnosis.evidence
    if verdict == "uneven":
        return pattern_in_words(diagnosis.fired[0], evidence, its)
    if verdict == "non-normal":
        return MEANING_OF_SHAPE[diagnosis.fired[0].shape].format(its=its)
    if verdict in SIDE_MISSED and evidence.keeps_its_one_promise:
        return f"{its} intervals hold, but most misses lie {SIDE_MISSED[verdict]} them"
    if verdict == "well-calibrated" and not evidence.errors.has_width:
        return f"{its} one quantile is in the right place"
    if verdict == "well-calibrated" and _unweighed_misses(evidence):
        return f"{its} error bars can be trusted on how often they miss, but do not say how far"
    if verdict == "well-calibrated" and near_miss(diagnosis):
        return f"{its} error bars can be trusted overall, but one region is in doubt"
    if verdict == "inconclusive" and evidence.why_unjudged:
        return f"{its} error bars cannot be judged"
    if verdict == "inconclusive" and diagnosis.is_worse_forward:
        return f"cross-validation finds no fault, but {its} error bars are wrong for later rows"
    if verdict == "inconclusive" and diagnosis.passes_overall:
        return f"{its} error bars hold overall, but are not yet proven right for each series"
    overall = diagnosis.finding("spread"), diagnosis.finding("bias")
    for result in overall if verdict == "inconclusive" else ():
        if look := pattern_of(result, evidence):
            return f"{its} {SUBJECT[result.check]} look {look}, but the data cannot yet prove it"
    is_right_overall = {result.status for result in overall} == {"pass"} and not diagnosis.fired[1:]
    phrases = MEANING | MEANING_IF_RIGHT_OVERALL if is_right_overall else MEANING
    pattern = pattern_of(diagnosis.fired[0], evidence) if diagnosis.fired else None
    return phrases[verdict].format(its=its, pattern=pattern, baseline=baseline_in_words(evidence))


def _grounds(diagnosis: Diagnosis) -> list[str]:
    evidence, main, fired = diagnosis.evidence, diagnosis.main_coverage, diagnosis.fired
    if evidence.why_unjudged and not fired:
        return [NOT_APPLICABLE[evidence.why_unjudged]]
    # One interval's coverage is weaker evidence than a check, and need not show the fault.
    is_narrow = main and main.interval[1] < main.level
    is_wide = main and main.interval[0] > main.level
    shown = "over-confident" if is_narrow else "under-confident" if is_wide else None
    told = [f for f in fired if f.verdict != shown and f.check != "crossing"]
    told = [f for f in told if f is fired[0] or f.status == "fail"]
    if diagnosis.verdict == "non-normal":  # A few wild rows also swell Std(z), which would mislead.
        told = [f for f in told if f.level_share or f.check not in ("shape", "spread")]
    sentences = [MESSAGES[result.check](result, evidence) for result in told]
    if diagnosis.is_worse_forward and (forward := forward_coverage(diagnosis)):
        return [*sentences, forward.message]
    if diagnosis.verdict == "inconclusive":
        if not diagnosis.passes_overall:
            sentences.append(_what_is_known(diagnosis))
        if (series := diagnosis.finding("series")).scatter:
            sentences.append(MESSAGES["series"](series, evidence))
    if main:
        held = f"Its {words.level(main.level)} intervals held {words.percent(main.held)}"
        sentences += [f"{held} of measurements{_true_share(main.interval)}.", *_ties(evidence)]
    if diagnosis.verdict == "well-calibrated":
        sentences += _unweighed_misses(evidence)
    if diagnosis.verdict == "well-calibrated" and (near := near_miss(diagnosis)):
        sentences.append(MESSAGES[near.check](near, evidence))
    return sentences


def _unweighed_misses(evidence: Evidence) -> list[str]:
    """Quantiles and members promise nothing beyond the last, so a gross miss is just one miss."""
    if (
        evidence.forecast.is_whole
        or not (found := find_suspects(evidence.predictions, False)).missed
    ):
        return []
    worst = found.misses[0]
    return [
        f"{words.count(found.missed, 'row')} lay far outside. In row {worst.row}, the forecast was "
        f"{words.number(worst.expected)} and the measurement {words.number(worst.measured)}."
    ]


def _true_share(likely: Interval) -> str:
    if likely[1] - likely[0] > ANY_SHARE:
        return ", but these rows tell little about the true share"
    if words.percent(likely[0]) == words.percent(likely[1]):
        return ""
    return f"; the true share is probably {words.percent_range(likely)}"


def _what_is_known(diagnosis: Diagnosis) -> str:
    bias, spread = (diagnosis.finding(check).not_ruled_out for check in ("bias", "spread"))
    assert bias is not None
    reach = max(map(abs, bias))
    offset = "could be offset by several sigma"
    if reach <= LARGEST_SEEN_OFFSET:
        offset = f"are offset by at most {np.ceil(10 * reach) / 10:g} sigma"
    if diagnosis.finding("series").scatter:
        offset += " overall"
    if spread is None:
        return f"Predictions {offset}."
    low, high = (words.fixed(bound) for bound in spread)
    size = f"at least {low}" if spread[1] > FAR_TOO_LARGE else f"{low} to {high}"
    if has_no_floor(diagnosis.finding("spread")) and spread[1] <= FAR_TOO_LARGE:
        size = f"at most {high}"
    if not spread[0] <= 1 <= spread[1]:  # Or it would read as the proof that is lacking.
        size = f"probably {size}"
    return f"Errors are {size} times their stated size, and predictions {offset}."


def _rule_of_thumb(numbers: dict[str, float]) -> str | None:
    """The reading by fixed thresholds, for those who are used to it."""
    if "std_z" not in numbers:
        return None
    usual, size, std = Thresholds(), abs(numbers["mean_z"]), numbers["std_z"]
    faults = {
        "biased": size > usual.bias_fail,
        "slightly biased": usual.bias_warn < size <= usual.bias_fail,
        "over-confident": std > usual.narrow_fail,
        "under-confident": std < 2 - usual.narrow_fail,
    }
    reading = words.listed([fault for fault, applies in faults.items() if applies])
    return (
        "The usual rule of thumb, which looks only at averages and not at the number of rows, "
        f"would read this as {reading or 'well calibrated'}."
    )


def _notes(evidence: Evidence) -> list[str]:
    if rows := np.unique(evidence.observations.rows[evidence.zero_sigma]).tolist():
        return [f"Sigma is exactly 0 in {words.rows_named(rows)}, which therefore have no z."]
    return []


def _ties(evidence: Evidence) -> list[str]:
    forecast, observed = evidence.forecast, evidence.observed
    if evidence.why_unjudged or evidence.errors.is_exact or not (pair := forecast.main_interval):
        return []
    lower, upper = (forecast.quantile(level) for level in pair)
    clear = (observed > lower + forecast.rounding) & (observed < upper - forecast.rounding)
    if (tied := float(np.mean(evidence.held & ~clear))) < MANY_TIES:
        return []
    return [f"That counts the {words.percent(tied)} that lie on an end."]
