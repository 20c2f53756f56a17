"""Scores tried remedies on held-out rows, and keeps those that helped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import yaml

from reportgen.advice.remedies import Remedy
from reportgen.analysis import metrics
from reportgen.analysis.diagnosis import Diagnosis, evaluate
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats.estimates import t_estimate
from reportgen.arrays import Floats
from reportgen.config.model_base import ModelBase
from reportgen.forecasts import scores
from reportgen.results.actions import Action
from reportgen.results.base import severity
from reportgen.rows.observations import Predictions

# Shares of the score. A gain this large, and beyond chance, is worth having if the fault remains.
CLEAR_GAIN = 0.02
# What honest error bars may cost, and what they are worth when ranking.
SMALL_LOSS = 0.01
WORTH_OF_A_CURE = 0.03
# Shares of rows held by the main interval.
NEARER, WIDE_OF_THE_MARK = 0.02, 0.15


class Actions(NamedTuple):
    helped: Sequence[Action] = ()
    """Best first."""
    rejected: Sequence[Action] = ()
    notes: Sequence[str] = ()
    rescaling: ModelBase | None = None
    """The best of those that helped and only move or stretch the predictions."""


@dataclass(frozen=True)
class Trial:
    remedy: Remedy
    action: Action
    rows: int
    helped: bool
    merit: tuple[bool, float]


def score_trial(remedy: Remedy, before: Evidence, fault: Diagnosis, tried: Predictions) -> Trial:
    """Compare predictions for the same rows. The score decides, and the checks must agree."""
    outcome = evaluate(tried, before.thresholds)
    after = outcome.evidence
    levels = scores.levels_of(before.forecast, after.forecast)
    old, new = (scores.wis(side.observed, side.forecast, levels) for side in (before, after))
    figures = _figures(before, old), _figures(after, new)
    gains = (old - new) / (old.mean() or 1.0)
    gain, main_fault = float(gains.mean()), fault.fired[0].check
    cured = not outcome.finding(main_fault).fired
    approach = _coverage_error(figures[0]) - _coverage_error(figures[1])
    honest = cured and (main_fault == "crossing" or approach >= NEARER)
    least_gain = -SMALL_LOSS if honest else remedy.handicap
    helped = _burden(outcome) < _burden(fault) and gain > least_gain
    if not helped and gain >= CLEAR_GAIN and before.rows > 1:
        helped = t_estimate(gain, *before.dependence.mean_error(gains), 0.1).low > 0
    helped &= severity(outcome.status) <= severity(fault.status)
    helped &= cured or _coverage_error(figures[1]) < WIDE_OF_THE_MARK
    helped &= cured or main_fault != "spread" or approach > -NEARER
    action = Action(
        id=remedy.id,
        text=remedy.text,
        config=yaml.safe_dump(remedy.changes, sort_keys=False, allow_unicode=True).strip(),
        before=figures[0],
        after=figures[1],
        verdict_after=outcome.verdict,
    )
    merit = gain - remedy.handicap + WORTH_OF_A_CURE * (cured + (not outcome.fired))
    return Trial(remedy, action, after.rows, helped, (gain > 0, merit))


def rank(trials: Sequence[Trial]) -> Actions:
    best_first = sorted(trials, key=lambda trial: trial.merit, reverse=True)
    helped = [trial for trial in best_first if trial.helped]
    rescalings = (
        ModelBase(**trial.remedy.changes)
        for trial in helped
        if trial.remedy.changes.get("recalibrate") in ("scale", "shift-scale")
    )
    return Actions(
        [trial.action for trial in helped],
        [trial.action for trial in best_first if not trial.helped],
        rescaling=next(rescalings, None),
    )


def _figures(evidence: Evidence, losses: Floats) -> dict[str, float]:
    observed, forecast = evidence.observed, evidence.forecast
    figures = metrics.calibration(evidence)
    figures["wis"] = losses.mean()
    if pair := forecast.main_interval:
        figures[metrics.coverage_key(pair.coverage)] = scores.covered(
            observed, forecast, pair
        ).mean()
    return metrics.finite(figures)


def _burden(diagnosis: Diagnosis) -> int:
    return sum(2 if finding.status == "fail" else 1 for finding in diagnosis.fired)


def _coverage_error(figures: dict[str, float]) -> float:
    """How far the main interval is from holding its stated share."""
    for key, held in figures.items():
        if key.startswith("coverage_"):
            return abs(held - float(key.removeprefix("coverage_")) / 100)
    return 0.0
