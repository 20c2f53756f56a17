"""The search for a Gaussian process's most probable hyperparameters."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.models.kernels import Kernel
from reportgen.models.likelihood import Observations, Posterior


class LogNormal(NamedTuple):
    median: float
    spread: float
    """Standard deviation of the logarithm."""


# For a standardised target and inputs. Distances grow with the square root of the number of
# inputs, so the length scale's median is multiplied by that.
SIGNAL_PRIOR = LogNormal(1.0, 1.0)
NOISE_PRIOR = LogNormal(0.1, 2.0)
LENGTH_SCALE_PRIOR = LogNormal(1.5, 1.0)
SHAPE_PRIOR = LogNormal(2.0, 1.5)

LEAST_NOISE = 1e-8
LEAST_VALUE, GREATEST_VALUE = 1e-5, 1e5

# The search starts from the best of these multiples of the prior's length scale.
STARTING_LENGTHS = (1.0, 1 / 3, 1 / 10, 1 / 30)
LONGEST_STEP = 2.0
MOST_STEPS = 200
# In log probability: far less than data can tell apart.
TOLERANCE = 1e-7


@dataclass(frozen=True)
class Prior:
    """Independent normal distributions on the log parameters, within bounds."""

    mean: Floats
    spread: Floats
    precision: Floats
    """Zero for maximum likelihood."""
    lower: Floats
    upper: Floats

    @classmethod
    def of(cls, inputs: int, kernel: Kernel, informative: bool, noise_floor: float) -> Self:
        length_scale = LENGTH_SCALE_PRIOR._replace(median=LENGTH_SCALE_PRIOR.median * inputs**0.5)
        shapes = [SHAPE_PRIOR] * kernel.shape_parameters
        median, spread = np.array([SIGNAL_PRIOR, NOISE_PRIOR, *[length_scale] * inputs, *shapes]).T
        lower = np.full(len(median), LEAST_VALUE)
        lower[1] = max(LEAST_NOISE, noise_floor**2)
        upper = np.full(len(median), GREATEST_VALUE)
        return cls(np.log(median), spread, informative / spread**2, np.log(lower), np.log(upper))

    def score(self, posterior: Posterior | None) -> float:
        """The log probability that the search maximises, up to a constant."""
        if posterior is None:
            return -np.inf
        penalty = self.precision @ (posterior.parameters - self.mean) ** 2 / 2
        return posterior.log_likelihood - float(penalty)


@dataclass(frozen=True)
class Search:
    data: Observations
    kernel: Kernel
    prior: Prior

    def best(self, restarts: int, seed: int) -> Posterior:
        found = self._climb(self._start())
        random = np.random.default_rng(seed)
        for _ in range(restarts):
            if start := self._at(random.normal(self.prior.mean, self.prior.spread)):
                found = max(found, self._climb(start), key=self.prior.score)
        return found

    def _start(self) -> Posterior:
        """From a length scale that is too long, a wiggly function looks like noise for good."""
        is_length = np.zeros(len(self.prior.mean))
        is_length[2 : 2 + self.data.points.terms.shape[1]] = 1
        starts = (self.prior.mean + is_length * np.log(length) for length in STARTING_LENGTHS)
        return max(filter(None, map(self._at, starts)), key=self.prior.score)

    def _at(self, parameters: Floats) -> Posterior | None:
        try:
            bounded = np.clip(parameters, self.prior.lower, self.prior.upper)
            return Posterior(self.data, self.kernel, bounded)
        except np.linalg.LinAlgError:
            return None

    def _derivatives(self, posterior: Posterior) -> tuple[Floats, Floats]:
        gradient, information = posterior.derivatives()
        gradient -= self.prior.precision * (posterior.parameters - self.prior.mean)
        return gradient, information + np.diag(self.prior.precision + 1e-9)

    def _climb(self, current: Posterior) -> Posterior:
        """Newton's method in a trust region."""
        prior, radius = self.prior, LONGEST_STEP / 2
        gradient, curvature = self._derivatives(current)
        for _ in range(MOST_STEPS):
            at = current.parameters
            lower, upper = (
                np.maximum(prior.lower - at, -radius),
                np.minimum(prior.upper - at, radius),
            )
            step = _best_step(gradient, curvature, lower, upper)
            promised = step @ (gradient - curvature @ step / 2)
            if promised < TOLERANCE:
                break
            trial = self._at(at + step)
            gained = prior.score(trial) - prior.score(current)
            if gained < promised / 4:
                radius = np.abs(step).max() / 3
            elif gained > promised / 2:
                radius = min(2 * radius, LONGEST_STEP)
            if trial and gained > 0:
                current, previous = trial, gradient
                gradient, information = self._derivatives(current)
                curvature = _secant_update(
                    information if gained > NEAR else curvature, step, previous - gradient
                )
        return current


NEAR = 0.1


def _best_step(gradient: Floats, curvature: Floats, lower: Floats, upper: Floats) -> Floats:
    """Maximise the quadratic model within a box, holding each parameter that meets a wall."""
    step = np.zeros(len(gradient))
    free = np.where(gradient > 0, upper > 0, lower < 0)
    while free.any():
        move = np.linalg.solve(curvature[free][:, free], (gradient - curvature @ step)[free])
        room = np.where(move > 0, upper[free], lower[free]) - step[free]
        reach = np.divide(room, move, out=np.ones(len(move)), where=np.abs(move) > np.abs(room))
        step[free] += reach.min() * move
        if reach.min() == 1:
            break
        free[np.flatnonzero(free)[reach.argmin()]] = False
    return step


def _secant_update(curvature: Floats, step: Floats, fall: Floats) -> Floats:
    """Powell's damped BFGS update: match the gradient's fall along the step just taken."""
    expected = curvature @ step
    modelled, seen = step @ expected, step @ fall
    if seen < modelled / 5:
        fall = expected + 0.8 * modelled / (modelled - seen) * (fall - expected)
    return (
        curvature + np.outer(fall, fall / (step @ fall)) - np.outer(expected, expected / modelled)
    )
