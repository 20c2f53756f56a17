"""The rules by which a Bayesian optimiser values an experiment."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr

from reportgen.arrays import Floats
from reportgen.forecasts import Forecast
from reportgen.forecasts.distribution import Distribution

Rule = Literal["ei", "ucb", "pi"]

BOUND_SIGMAS = 2
NODES = 32
# Normal scores: nothing lies this far beyond the start of a tail, and none starts further out.
REACH, FARTHEST = 7.5, 1e4
LEVELS = (np.arange(400) + 0.5) / 400


class Acquisition(NamedTuple):
    value: Floats
    merit: Floats
    """Ranks alike, largest first, but does not underflow to a tie."""


def acquisitions(
    forecast: Forecast, best: float, sign: int, limit: float | None = None
) -> dict[Rule, Acquisition]:
    """`sign` is 1 to maximise and -1 to minimise. No result can pass `limit`."""
    bound = forecast.quantile(float(ndtr(sign * BOUND_SIGMAS)))
    if isinstance(forecast, Distribution):
        log_gain, log_chance = _from_tail(forecast, best, sign, limit)
    else:
        log_gain, log_chance = _from_quantiles(forecast, best, sign)
    return {
        "ei": Acquisition(np.exp(log_gain), log_gain),
        "ucb": Acquisition(bound, sign * bound),
        "pi": Acquisition(np.exp(log_chance), log_chance),
    }


def _from_tail(
    forecast: Distribution, best: float, sign: int, limit: float | None
) -> tuple[Floats, Floats]:
    """The logs of E[max(y - best, 0)] and P(y > best), by quadrature over normal scores."""

    def scores_at(value: float) -> list[Floats]:
        """The least and the most, counted towards the goal."""
        values = np.full(len(forecast), value)
        placement = forecast.place(values, values)
        ends = (placement.low, placement.high)[::sign]
        return [np.clip(sign * placement.by_row(end), -FARTHEST, FARTHEST) for end in ends]

    if limit is not None and sign * best >= sign * limit:
        never = np.full(len(forecast), -np.inf)
        return never, never
    start = scores_at(best)[1]
    log_chance = log_ndtr(-start)
    start, end = np.maximum(start, -REACH), np.hypot(np.maximum(start, 0), REACH)
    gain = np.zeros(len(forecast))  # Given that there is one.
    if limit is not None:
        end = np.clip(scores_at(limit)[0], start, end)
        gain += sign * (limit - best) * np.exp(log_ndtr(-end) - log_chance)
    for node, weight in zip(*np.polynomial.legendre.leggauss(NODES), strict=True):
        z = start + (end - start) * (node + 1) / 2
        density = np.exp(-z * z / 2 - log_chance) / np.sqrt(2 * np.pi)
        # So far out that the level rounds to 1, some distributions have no finite quantile.
        with np.errstate(over="ignore", invalid="ignore"):
            improvement = np.nan_to_num(sign * (forecast.value_at(sign * z) - best), posinf=0)
        gain += weight * (end - start) / 2 * density * np.maximum(improvement, 0)
    with np.errstate(divide="ignore"):
        return np.log(gain) + log_chance, log_chance


def _from_quantiles(forecast: Forecast, best: float, sign: int) -> tuple[Floats, Floats]:
    gain, wins = np.zeros((2, len(forecast)))
    for level in LEVELS:
        improvement = np.maximum(sign * (forecast.quantile(level) - best), 0)
        gain += improvement
        wins += improvement > 0
    with np.errstate(divide="ignore"):
        return np.log(gain / len(LEVELS)), np.log(wins / len(LEVELS))
