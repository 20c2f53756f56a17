"""Checks beyond calibration: are the quantiles in order, and do the features help at all?"""

import numpy as np

from reportgen import words
from reportgen.analysis.checks.outcome import Outcome
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats.estimates import share_estimate, t_estimate
from reportgen.forecasts import QuantileForecast

# A model is called uninformative only when this much skill is ruled out.
USEFUL_SKILL = 0.1


def crossing(evidence: Evidence, rate: float) -> Outcome | str:
    """A crossed row is a fact and not an estimate, so this check spends no false alarms."""
    forecast = evidence.forecast
    if not isinstance(forecast, QuantileForecast) or len(forecast.levels) < 2:
        return "Only separately stated quantiles can cross."
    crossings = forecast.crossings()
    crossed = crossings.any(axis=1)
    estimate = share_estimate(float(crossed.mean()), evidence.independent_rows, 0.05)
    if not crossed.any():
        return Outcome("pass", estimate, "Quantiles are in order in every row.")
    rows = np.unique(evidence.observations.rows[crossed]).tolist()
    pair = int(crossings.sum(axis=0).argmax())
    lower, upper = (words.level(level) for level in forecast.levels[pair : pair + 2])
    extent = f"in {words.percent(estimate.value)} of rows" if len(rows) > 1 else "in one row"
    message = (
        f"Quantiles are out of order {extent} ({words.rows_named(rows, 5)}), "
        f"{'most often' if crossings.sum() > 1 else 'with'} the {lower} above the {upper}."
    )
    if estimate.value > evidence.thresholds.crossing:
        return Outcome("warn", estimate, message, "crossing", pattern=extent)
    return Outcome("pass", estimate, message)


def skill(evidence: Evidence, rate: float) -> Outcome | str:
    if isinstance(evidence.skill, str):
        return evidence.skill
    estimate = t_estimate(evidence.skill.value, evidence.skill.error, evidence.skill.dof, rate)
    estimate = estimate._replace(high=min(estimate.high, 1.0))
    side = "better" if estimate.value >= 0 else "worse"
    fact = f"It scores {words.percent(abs(estimate.value))} {side} than ignoring the features"
    if estimate.value <= evidence.thresholds.skill and estimate.high < USEFUL_SKILL:
        return Outcome("warn", estimate, f"{fact}.", "uninformative")
    if estimate.low <= 0:
        return Outcome("inconclusive", estimate, f"{fact}, but chance could explain that.")
    return Outcome("pass", estimate, f"{fact}.")
