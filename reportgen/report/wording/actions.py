"""What to do: the tried changes as actions, and the one next step."""

import yaml

from reportgen import words
from reportgen.advice.advising import Advice
from reportgen.advice.choosing import CLEAR_GAIN, costly_cure, held
from reportgen.advice.trials import Trial
from reportgen.analysis import metrics
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.corrections.noise import noise_to_add
from reportgen.models.predicting import Predicted
from reportgen.report.wording import causes
from reportgen.report.wording.corrections import Found, correction_as_step, correction_in_words
from reportgen.report.wording.forward import JUDGE_FORWARD
from reportgen.report.wording.without_fault import next_step_without_fault
from reportgen.results.actions import Action, Recommendation

RECALIBRATION_NOTES = {
    "sort": "Each row's quantiles were sorted, as the config asks.",
    "conformal": "Split conformal calibration guarantees coverage only on average over "
    "independent rows like these (marginally), not in every region. Its quantiles are sorted.",
}
LARGE_GAIN = 0.1
NOISE_REMEDIES = ("add-noise", "add-stated-noise")


def recommendation(
    predicted: Predicted, diagnosis: Diagnosis, advice: Advice, has_misses: bool
) -> Recommendation:
    """`has_misses` says that some rows are listed to be looked at again."""
    model, correction = predicted.case.config, advice.correction
    helped, rejected = (
        [_action(trial, predicted, diagnosis, advice) for trial in trials]
        for trials in (advice.helped, advice.rejected)
    )
    slips = _slips(predicted, diagnosis, advice)
    likely = causes.causes(diagnosis, is_given=predicted.fitting is None)
    if slips:  # Further faults most likely follow from it.
        likely = likely[:1]
    keys = causes.keys_to_state(diagnosis.all_evidence)
    own_note = RECALIBRATION_NOTES.get(model.recalibrate or "")
    forward = [JUDGE_FORWARD] if diagnosis.is_worse_forward else []
    if slips:
        next_step = slips[0]
    elif forward and not diagnosis.fired:
        next_step = JUDGE_FORWARD
    elif diagnosis.fired and not helped:
        next_step = _step_without_fix(advice.rejected, rejected, likely[0])
    else:
        next_step = _next_step(diagnosis, helped, has_misses)
    return Recommendation(
        next_step=next_step,
        actions=helped,
        rejected_actions=rejected,
        advice=list(dict.fromkeys([*slips, *forward, *keys, *likely])),
        correction_summary="" if correction.changes_nothing else correction_in_words(correction),
        metrics=_scale_metrics(diagnosis, advice),
        notes=[*advice.notes, *filter(None, [own_note, _noise_note(predicted)])],
    )


def is_worth_leading(action: Action) -> bool:
    """An optional change with a slight promise is left to the model's own section."""
    return not action.optional or (action.gain or 0) >= CLEAR_GAIN


def _slips(predicted: Predicted, diagnosis: Diagnosis, advice: Advice) -> list[str]:
    model = predicted.case.config
    named = advice.correction.columns.model if model.columns() and not model.recalibrate else {}
    sigma_key = next((key for key in ("std", "variance") if key in named), None)
    is_explained = any(
        best.remedy.id in NOISE_REMEDIES or (best.remedy.refit and best.gain.share > LARGE_GAIN)
        for best in advice.helped[:1]
    )
    return causes.suspected_slips(diagnosis, sigma_key, is_explained)


def _step_without_fix(trials: list[Trial], actions: list[Action], cause: str) -> str:
    if (cure := costly_cure(trials)) is None:
        return f"No change that was tried can be recommended. {cause}" if trials else cause
    action = next(action for action in actions if action.id == cure.remedy.id)
    keys = words.listed([f"`{line}`" for line in action.config.splitlines()])
    return (
        "No change that was tried improves the score. If honest error bars matter more, set "
        f"{keys} in the model’s entry. In a trial, that removed the fault at a cost of "
        f"{words.percent(-cure.gain.share)} of the score."
    )


def _next_step(diagnosis: Diagnosis, helped: list[Action], has_misses: bool) -> str:
    """With no promise of a cure that the trials did not bear out."""
    if not diagnosis.fired:
        has_option = bool(helped) and is_worth_leading(helped[0])
        step = next_step_without_fault(diagnosis, has_option, has_misses)
        if not has_option:
            return step
        gain = words.percent(helped[0].gain or 0)
        return f"{step} Optional, for a score about {gain} better: {words.lowered(helped[0].text)}"
    if helped[0].verdict_after == diagnosis.verdict:
        return f"{helped[0].text} That helps, but is no cure."
    return helped[0].text


def _action(trial: Trial, predicted: Predicted, diagnosis: Diagnosis, advice: Advice) -> Action:
    """`before` is the model's own figures, so that the report has one number for each."""
    evidence, remedy, main = diagnosis.evidence, trial.remedy, diagnosis.main_coverage
    before = metrics.calibration(evidence) | {"wis": float(evidence.losses.mean())}
    credit = trial.gain.credit(advice.tried)
    after = metrics.calibration(trial.diagnosis.evidence)
    after["wis"] = before["wis"] * (1 - credit * trial.gain.share_of_total)
    held_after = held(trial, evidence.forecast.main_interval)
    if main and held_after is not None:
        key = metrics.coverage_key(main.level)
        before[key], after[key] = main.held, held_after
    return Action(
        id=remedy.id,
        text=_text(trial, predicted, diagnosis),
        config=yaml.safe_dump(remedy.changes, sort_keys=False, allow_unicode=True).strip(),
        before=metrics.finite(before),
        after=metrics.finite(after),
        verdict_after=trial.diagnosis.verdict,
        changes=remedy.changes,
        replaces_entry="kind" in remedy.changes,
        gain=credit * trial.gain.share,
        level=main.level if main else None,
        held_before=main.held if main else None,
        held_after=held_after,
        optional=not diagnosis.fired,
        saved=trial is advice.saved,
    )


def _text(trial: Trial, predicted: Predicted, diagnosis: Diagnosis) -> str:
    if refit := trial.remedy.refit:
        if trial.remedy.changes == refit.changes:
            return refit.text
        return f"{refit.text} Then set the error bars from past errors."
    # The verdict on a recalibrated model says nothing of its raw spread and bias.
    is_raw, bias = not predicted.case.config.recalibrate, diagnosis.finding("bias")
    found = Found(
        target=predicted.case.dataset.target,
        std_z=(diagnosis.finding("spread").estimate or 0) if is_raw else 0,
        bias=(bias.estimate or 0) if is_raw and bias.fired else 0,
        independent_rows=diagnosis.evidence.independent_rows,
        is_biased=any(fault.is_about_offsets for fault in diagnosis.fired),
        has_wild_rows=bool(diagnosis.finding("shape").outliers),
    )
    step = correction_as_step(trial.correction, trial.raw, found)
    if not is_raw and "recalibrate" in trial.remedy.changes:
        return f"In place of the present recalibration, {words.lowered(step)}"
    return step


def _scale_metrics(diagnosis: Diagnosis, advice: Advice) -> dict[str, float]:
    """The one factor that makes Std(z) 1, and Std(z) under the saved correction."""
    evidence = diagnosis.evidence
    if not evidence.forecast.has_sigma or evidence.why_unjudged:
        return {}
    corrected = (advice.corrected_diagnosis or diagnosis).evidence
    numbers = {"scale_factor": evidence.errors.std}
    if not corrected.why_unjudged and corrected.errors.has_width:
        numbers["std_z_calibrated"] = corrected.errors.std
    return metrics.finite(numbers)


def _noise_note(predicted: Predicted) -> str | None:
    model = predicted.case.config
    if predicted.predictions.observations.noise_variance is None or model.add_noise is not None:
        return None
    if predicted.fitting or predicted.uncorrected.forecast.zero_sigma.all():
        return None
    raw = predicted.uncorrected
    if noise_to_add(model, raw.observations, raw.forecast) is not None:
        return (
            "The stated noise was added to the error bars, which are too narrow to hold it "
            "already. To judge them as they are, set `add_noise: false`."
        )
    return (
        "Do the error bars include the stated noise? They were judged as if they do. If not, set "
        "`add_noise: true` in the model's entry."
    )
