"""Ranks candidate experiments as a Bayesian optimiser would, before and after calibration."""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtr

from reportgen import words
from reportgen.advice.advising import Advice
from reportgen.advice.calibrated import Calibration
from reportgen.arrays import Floats, Ints
from reportgen.forecasts import Forecast, NormalForecast
from reportgen.forecasts.scores import normal_density
from reportgen.models.predicting import Predicted
from reportgen.rows.dataset import Candidates
from reportgen.rows.observations import Feature, Features
from reportgen.rows.regions import value_in_words

RULES = {
    "ei": "expected improvement",
    "ucb": "upper confidence bound",
    "pi": "probability of improvement",
}
BOUND_SIGMAS = 2
SETTINGS_NAMED = 5
# A share of the measured range.
JUST_BEYOND = 0.1
GRID = (np.arange(400) + 0.5) / 400


@dataclass(frozen=True)
class Ranking:
    candidates: Candidates
    forecast: Forecast
    calibrated: Forecast
    columns: dict[str, Floats | Ints]
    """Each rule's value and rank, raw and calibrated."""
    message: str


def choose_experiments(predicted: Predicted, advice: Advice) -> Ranking | None:
    forecast = predicted.full_fit.candidates if predicted.full_fit else None
    if predicted.fitting is None or forecast is None or not forecast.scale.any():
        return None
    training = predicted.fitting.training
    sign = -1 if predicted.case.dataset.config.goal == "minimize" else 1
    assert training.candidates is not None
    best = sign * float((sign * training.observations.observed).max())
    return rank_candidates(training.candidates, forecast, advice.calibration, best, sign)


def rank_candidates(
    candidates: Candidates, forecast: Forecast, calibration: Calibration, best: float, sign: int
) -> Ranking:
    """`sign` is 1 to maximise and -1 to minimise; `best` is the best measurement so far."""
    calibrated = calibration.apply(forecast, candidates.features)
    columns: dict[str, Floats | Ints] = {**calibration.columns(calibrated)}
    picks = {}
    for suffix, version in (("", forecast), ("_calibrated", calibrated)):
        for rule, (values, merit) in acquisitions(version, best, sign).items():
            order = np.lexsort((-sign * version.centre, -merit))
            columns[rule + suffix] = values
            columns[f"{rule}{suffix}_rank"] = np.argsort(order) + 1
            picks[rule + suffix] = int(candidates.rows[order[0]])
    return Ranking(candidates, forecast, calibrated, columns, _message(picks, calibration))


def next_experiment(ranking: Ranking, measured: Features) -> str:
    """The best candidate, with a warning if the verdict does not reach that far."""
    at = int(ranking.columns["ei_calibrated_rank"].argmin())
    pick = [(f, f.values[at]) for f in ranking.candidates.features]
    settings = [f"{feature.name} = {value_in_words(feature, value)}" for feature, value in pick]
    step = (
        f"Next experiment: {words.listed(settings, SETTINGS_NAMED)} "
        f"(candidate row {ranking.candidates.rows[at]})."
    )
    if new := [f.name for f, (_, value) in zip(measured, pick, strict=True) if _beyond(value, f)]:
        step += f" It lies beyond the data in {words.listed(new, 3)}, where nothing was checked."
    return step


def _beyond(value: float, measured: Feature) -> bool:
    seen = measured.values
    if measured.categories is not None:
        return value not in seen
    margin = JUST_BEYOND * np.ptp(seen)
    return not seen.min() - margin <= value <= seen.max() + margin


def acquisitions(forecast: Forecast, best: float, sign: int) -> dict[str, tuple[Floats, Floats]]:
    """Each rule's value, and a merit that ranks alike but does not underflow to a tie."""
    bound = forecast.quantile(float(ndtr(sign * BOUND_SIGMAS)))
    if isinstance(forecast, NormalForecast):
        std = np.maximum(forecast.std, 1e-12 * np.abs(forecast.mean - best) + 1e-300)
        z = sign * (forecast.mean - best) / std
        log_gain, log_chance = np.log(std) + _log_unit_improvement(z), log_ndtr(z)
        gain, chance = (np.exp(log_gain), log_gain), (np.exp(log_chance), log_chance)
    else:
        total, wins = np.zeros((2, len(forecast)))
        for level in GRID:
            improvement = np.maximum(sign * (forecast.quantile(level) - best), 0)
            total += improvement / len(GRID)
            wins += (improvement > 0) / len(GRID)
        gain, chance = (total, total), (wins, wins)
    return {"ei": gain, "ucb": (bound, sign * bound), "pi": chance}


def _log_unit_improvement(z: Floats) -> Floats:
    """log(z Phi(z) + phi(z)), through the Mills ratio where the two terms would cancel."""
    near, far = np.maximum(z, -1), np.clip(z, -1e6, -1)
    mills = np.sqrt(np.pi / 2) * erfcx(-far / np.sqrt(2))
    tail = np.log1p(far * mills) - (far**2 + np.log(2 * np.pi)) / 2
    return np.where(z > -1, np.log(near * ndtr(near) + normal_density(near)), tail)


def _message(picks: dict[str, int], calibration: Calibration) -> str:
    subject = f"Calibration ({calibration.in_words()})"
    raw, calibrated = picks["ei"], picks["ei_calibrated"]
    if raw == calibrated:
        message = (
            f"{subject} does not change the next experiment: expected improvement picks "
            f"candidate row {raw} either way."
        )
    else:
        message = (
            f"{subject} changes the next experiment: expected improvement picks candidate "
            f"row {calibrated} instead of row {raw}."
        )
    if len(set(picks.values())) == 1:
        return f"{message} So do {RULES['ucb']} and {RULES['pi']}."
    for rule in ("ucb", "pi"):
        raw, calibrated = picks[rule], picks[f"{rule}_calibrated"]
        moved = "either way" if raw == calibrated else f"instead of row {raw}"
        message += f" {RULES[rule].capitalize()} picks row {calibrated} {moved}."
    return message
