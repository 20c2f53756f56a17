"""Which of the tried changes to recommend. The score decides, and the checks must agree."""

from typing import NamedTuple

import numpy as np

from reportgen.advice.gains import on_same_rows
from reportgen.advice.trials import Trial
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats.estimates import critical_t
from reportgen.corrections.rescaling import Rescaling
from reportgen.forecasts.levels import LevelPair
from reportgen.models.predicting import Predicted
from reportgen.results.base import severity
from reportgen.rows.dependence import step_codes
from reportgen.rows.observations import Predictions

# Shares of the score: a gain that is worth a change by itself, what honest error bars may cost,
# and what they are worth when ranking.
CLEAR_GAIN, SMALL_LOSS, WORTH_OF_A_CURE = 0.02, 0.01, 0.005
# A cure that costs more than this is not even mentioned.
LARGE_LOSS = 0.2
# A refit often gains most and still leaves a fault. A cure with this part of its merit goes first.
ENOUGH_FOR_A_CURE = 0.5
# A gain is beyond chance at this two-sided rate. Less will do for a stock model that
# reportgen fitted, which on real tables is seldom the best that can be had.
BEYOND_CHANCE, BEYOND_CHANCE_IF_FITTED = 0.1, 0.42
# Along fewer steps of an order, or rows worth fewer, one shock or one run passes for a fault.
FEWEST_STEPS = 8
# Shares of rows held by the main interval.
NEARER, WIDE_OF_THE_MARK = 0.02, 0.15
MOST_REFITS_SHOWN = 4
# Faults whose cure need not show in the share that the main interval holds overall.
UNSEEN_IN_COVERAGE = ("crossing", "series", "horizon")


class Choice(NamedTuple):
    helped: list[Trial]
    """Best first."""
    rejected: list[Trial]


def choose(trials: list[Trial], diagnosis: Diagnosis, predicted: Predicted) -> Choice:
    """Without a fault, only a clear gain is offered, and the rest goes unmentioned."""
    helped, rejected = list[Trial](), list[Trial]()
    for trial in sorted(trials, key=lambda trial: -trial.merit):
        if _is_needless(trial, helped, rejected):
            continue
        if diagnosis.fired:
            helps = _helps(trial, diagnosis, predicted)
        else:
            is_offered = _is_clear(trial, predicted) and _has_enough_steps(trial, diagnosis)
            helps = is_offered and not trial.diagnosis.fired
        if helps:
            helped.append(trial)
        elif diagnosis.fired:
            rejected.append(trial)
    if diagnosis.fired and helped:
        enough = ENOUGH_FOR_A_CURE * helped[0].merit if helped[0].remedy.refit else np.inf
        helped.sort(key=lambda trial: _precedence(trial, diagnosis, enough), reverse=True)
    return Choice(helped, rejected)


def costly_cure(rejected: list[Trial]) -> Trial | None:
    """The best of those that would make the error bars honest, and were refused for their score."""

    def is_honest(trial: Trial) -> bool:
        off_before, off_after = _coverage_errors(trial)
        return not trial.diagnosis.fired and off_before - off_after >= NEARER

    affordable = (trial for trial in rejected if -LARGE_LOSS < trial.gain.share < -SMALL_LOSS)
    return next(filter(is_honest, affordable), None)


def held(trial: Trial, pair: LevelPair | None) -> float | None:
    """The share of the trial's rows that its interval holds."""
    return _held(trial.held_out, pair, trial) if pair else None


def _held(predictions: Predictions, pair: LevelPair, trial: Trial) -> float:
    return float(Evidence(predictions, trial.thresholds).inside(pair).mean())


def _is_needless(trial: Trial, helped: list[Trial], rejected: list[Trial]) -> bool:
    """Behind a cure that needs no refit, only plain corrections are still worth a verdict.

    Of refits a few are, and of each the second version only if the first leaves a fault.
    """
    if any(not (one.remedy.refit or one.diagnosis.fired) for one in helped):
        return not trial.remedy.is_plain
    if (refit := trial.remedy.refit) is None:
        return False
    judged = sum(one.remedy.refit is not None for one in (*helped, *rejected))
    if twin := next((one for one in helped if one.remedy.refit is refit), None):
        return not twin.diagnosis.fired or bool(trial.diagnosis.fired)
    return judged >= MOST_REFITS_SHOWN


def _is_clear(trial: Trial, predicted: Predicted) -> bool:
    gain, remedy = trial.gain, trial.remedy
    errors = critical_t(gain.dof, BEYOND_CHANCE_IF_FITTED if predicted.fitting else BEYOND_CHANCE)
    is_large = gain.share >= CLEAR_GAIN and gain.share_of_total > 0
    return is_large and gain.share - (remedy.handicap if remedy.refit else 0) > errors * gain.error


def _has_enough_steps(trial: Trial, diagnosis: Diagnosis) -> bool:
    order = trial.raw.observations.order
    if order is None or trial.correction.method is None:
        return True
    steps = len(step_codes(order)[0])
    return min(steps, diagnosis.evidence.independent_rows) >= FEWEST_STEPS


def _helps(trial: Trial, fault: Diagnosis, predicted: Predicted) -> bool:
    gain, after, main = trial.gain, trial.diagnosis, fault.fired[0]
    cured = not after.finding(main.check).fired
    off_before, off_after = _coverage_errors(trial)
    if _contradicts(trial, fault) or min(gain.share, gain.share_of_total) < -SMALL_LOSS:
        return False
    is_clear = _is_clear(trial, predicted)
    is_further = off_after > off_before + NEARER and not (is_clear and _errs_safely(trial, fault))
    if not cured and (off_after > WIDE_OF_THE_MARK or is_further):
        return False
    if is_clear:
        return severity(after.status) <= max(severity(fault.status), severity("warn"))
    if main.check == "skill":  # Nudging a useless model just past the baseline cures nothing.
        return False
    # A plain cure gains little, and chance may hide that. Any other has more ways to go wrong.
    is_safe = trial.remedy.is_plain or gain.share > 0
    if cured and is_safe and (main.check in UNSEEN_IN_COVERAGE or off_before - off_after >= NEARER):
        return _burden(after) < _burden(fault)
    # Swapping one correction for another as good would only send the user round in circles.
    least = CLEAR_GAIN if predicted.case.config.recalibrate and not trial.remedy.refit else 0.0
    return gain.share > least + max(trial.remedy.handicap, 0) and _burden(after) <= _burden(fault)


def _errs_safely(trial: Trial, fault: Diagnosis) -> bool:
    """Whether the main interval holds more than it states, and that was not the complaint."""
    pair = trial.before.forecast.main_interval
    if pair is None or any(finding.verdict == "under-confident" for finding in fault.fired):
        return False
    return _held(trial.held_out, pair, trial) > pair.coverage


def _contradicts(trial: Trial, fault: Diagnosis) -> bool:
    """Whether one plain amount goes against what the checks found."""
    rescaling, verdicts = trial.correction.parameters, {one.verdict for one in fault.fired}
    if trial.remedy.refit or not isinstance(rescaling, Rescaling) or rescaling.effects:
        return False
    shift, log_factor = rescaling.shift.overall, rescaling.log_factor.overall
    if trial.correction.method == "shift-scale":
        return not shift or ("under-predicting" if shift < 0 else "over-predicting") in verdicts
    return ("over-confident" if log_factor < 0 else "under-confident") in verdicts


def _precedence(trial: Trial, fault: Diagnosis, enough_merit: float) -> tuple[bool, bool, float]:
    after = trial.diagnosis
    cures = (not after.finding(fault.fired[0].check).fired) + (not after.fired)
    is_full_cure = not after.fired and trial.merit >= enough_merit
    return trial.gain.share > 0, is_full_cure, trial.merit + WORTH_OF_A_CURE * cures


def _burden(diagnosis: Diagnosis) -> int:
    return sum(2 if finding.status == "fail" else 1 for finding in diagnosis.fired)


def _coverage_errors(trial: Trial) -> tuple[float, float]:
    """How far the main interval is from holding its stated share, before and after."""
    if (pair := trial.before.forecast.main_interval) is None:
        return 0.0, 0.0
    before = _held(on_same_rows(trial.before, trial.held_out), pair, trial)
    return abs(before - pair.coverage), abs(_held(trial.held_out, pair, trial) - pair.coverage)
