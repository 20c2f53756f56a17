"""Ranks candidate experiments as a Bayesian optimiser would, before and after calibration."""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtr

from reportgen import words
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.scores import normal_density
from reportgen.arrays import Floats, Ints
from reportgen.corrections.rescaling import Rescaling
from reportgen.data.dataset import Candidates
from reportgen.forecasts import Forecast, NormalForecast

RULES = {
    "ei": "expected improvement",
    "ucb": "upper confidence bound",
    "pi": "probability of improvement",
}
BOUND_SIGMAS = 2
GRID = (np.arange(400) + 0.5) / 400


@dataclass(frozen=True)
class Ranking:
    candidates: Candidates
    forecast: Forecast
    columns: dict[str, Floats | Ints]
    """Each rule's value and rank, raw and calibrated."""
    message: str


def rank_candidates(
    candidates: Candidates, forecast: Forecast, held_out: Evidence, best: float, sign: int
) -> Ranking:
    """`sign` is 1 to maximise and -1 to minimise; `best` is the best measurement so far."""
    rescaling = Rescaling.learn(held_out.observed, held_out.forecast, with_shift=False)
    calibrated = rescaling.apply(forecast, ())
    columns: dict[str, Floats | Ints] = {}
    if isinstance(calibrated, NormalForecast):
        columns["std_calibrated"] = calibrated.std
    picks = {}
    for suffix, version in (("", forecast), ("_calibrated", calibrated)):
        for rule, (values, merit) in acquisitions(version, best, sign).items():
            order = np.lexsort((-sign * version.centre, -merit))
            columns[rule + suffix] = values
            columns[f"{rule}{suffix}_rank"] = np.argsort(order) + 1
            picks[rule + suffix] = int(candidates.rows[order[0]])
    return Ranking(candidates, forecast, columns, _message(picks, rescaling.factor))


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


def _message(picks: dict[str, int], factor: float) -> str:
    calibration = f"Calibration (error bars × {words.number(factor)})"
    raw, calibrated = picks["ei"], picks["ei_calibrated"]
    if raw == calibrated:
        message = (
            f"{calibration} does not change the next experiment: expected improvement picks "
            f"candidate row {raw} either way."
        )
    else:
        message = (
            f"{calibration} changes the next experiment: expected improvement picks candidate "
            f"row {calibrated} instead of row {raw}."
        )
    if len(set(picks.values())) == 1:
        return f"{message} So do {RULES['ucb']} and {RULES['pi']}."
    for rule in ("ucb", "pi"):
        raw, calibrated = picks[rule], picks[f"{rule}_calibrated"]
        moved = "either way" if raw == calibrated else f"instead of row {raw}"
        message += f" {RULES[rule].capitalize()} picks row {calibrated} {moved}."
    return message
