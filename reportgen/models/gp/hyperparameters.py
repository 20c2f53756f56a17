"""The search for a Gaussian process's most probable hyperparameters."""

from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from reportgen.arrays import Floats
from reportgen.models.gp.kernels import Kernel
from reportgen.models.gp.likelihood import Posterior, TrainingSet


class LogNormal(NamedTuple):
    median: float
    spread: float
    """Standard deviation of the logarithm."""


# For a standardised target and inputs. Distances grow with the square root of the number of
# inputs, so the length scale's median is multiplied by that. benchmarks/core_calibration.py
# measures their effect.
SIGNAL_PRIOR = LogNormal(1.0, 1.5)
NOISE_PRIOR = LogNormal(0.3, 1.75)
NOISE_BEYOND_STATED_PRIOR = LogNormal(0.02, 2.0)
LENGTH_SCALE_PRIOR = LogNormal(1.2, 0.8)
SHAPE_PRIOR = LogNormal(2.0, 1.5)

# The bounds are scikit-learn's. With a prior to hold it up, the noise may go lower.
LEAST_VALUE, GREATEST_VALUE = 1e-5, 1e5
LEAST_NOISE = 1e-8

STARTING_VARIANCES = (1.0, 0.1)
STARTING_LENGTHS = (1.5, 0.5, 0.15, 0.04)
SHORT_LENGTH, LONG_LENGTH = 0.25, 10.0
# Log likelihood per row: of a standardised target taken as pure noise, and a small gain on that.
WHITE_NOISE = -(1 + np.log(2 * np.pi)) / 2
LITTLE_EXPLAINED = 0.25
SHORTLIST, SHORTLISTING_ROWS = 10, 300

LONGEST_STEP = 2.0
MOST_STEPS = 200
# Gains in log probability. Below the first, the curvature is learnt from the steps alone, which
# converges faster. The second is far less than data can tell apart.
SMALL_GAIN = 0.1
TOLERANCE = 1e-6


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
    def of(cls, data: TrainingSet, kernel: Kernel, informative: bool, noise_floor: float) -> Self:
        inputs = data.points.inputs
        noise = NOISE_BEYOND_STATED_PRIOR if data.stated_noise.any() else NOISE_PRIOR
        length_scale = LENGTH_SCALE_PRIOR._replace(median=LENGTH_SCALE_PRIOR.median * inputs**0.5)
        shapes = [SHAPE_PRIOR] * kernel.shape_parameters
        median, spread = np.array([SIGNAL_PRIOR, noise, *[length_scale] * inputs, *shapes]).T
        lower = np.full(len(median), LEAST_VALUE)
        lower[1] = max(LEAST_NOISE if informative else LEAST_VALUE, noise_floor**2)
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
    data: TrainingSet
    kernel: Kernel
    prior: Prior

    def best(self, restarts: int, seed: int) -> Posterior:
        """From length scales that are too long, a wiggly function looks like noise for good.

        So the search starts from the best of several. If it then explains little, it also tries
        each input alone, since a wiggle along one input is hidden by the distances along the rest.
        """
        inputs, score = self.data.points.inputs, self.prior.score
        found = self._climb(self._start(np.outer(STARTING_LENGTHS, np.full(inputs, inputs**0.5))))
        per_row = found.log_likelihood / self.data.counts.sum()
        if inputs > 1 and per_row < WHITE_NOISE + LITTLE_EXPLAINED:
            each = np.where(np.eye(inputs), SHORT_LENGTH, LONG_LENGTH * inputs**0.5)
            alone = self._start(self._shortlist(each))
            if alone.log_likelihood > found.log_likelihood:
                found = max(found, self._climb(alone), key=score)
        random = np.random.default_rng(seed)
        for _ in range(restarts):
            if start := self._at(random.normal(self.prior.mean, self.prior.spread)):
                found = max(found, self._climb(start), key=score)
        return found

    def _start(self, length_scales: Floats) -> Posterior:
        """The best of these rows of length scales."""
        return max(filter(None, map(self._with_lengths, length_scales)), key=self.prior.score)

    def _shortlist(self, length_scales: Floats) -> Floats:
        """Those rows that do best on a sample, since each would cost a factoring of all rows."""
        step = ceil(len(self.data.points) / SHORTLISTING_ROWS)
        if step == 1 or len(length_scales) <= SHORTLIST:
            return length_scales
        sampled = replace(self, data=self.data[::step])
        scores = [self.prior.score(sampled._with_lengths(row)) for row in length_scales]
        return length_scales[np.argsort(scores)[-SHORTLIST:]]

    def _with_lengths(self, length_scales: Floats) -> Posterior | None:
        shapes = [SHAPE_PRIOR.median] * self.kernel.shape_parameters
        return self._at(np.log([*STARTING_VARIANCES, *length_scales, *shapes]))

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
            lower = np.maximum(prior.lower - at, -radius)
            upper = np.minimum(prior.upper - at, radius)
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
                if gained < 10 * TOLERANCE:
                    break
                gradient, information = self._derivatives(current)
                basis = information if gained > SMALL_GAIN else curvature
                curvature = _secant_update(basis, step, previous - gradient)
        return current


def _best_step(gradient: Floats, curvature: Floats, lower: Floats, upper: Floats) -> Floats:
    """Maximise the quadratic model within a box, holding each parameter that meets a wall."""
    step = np.zeros(len(gradient))
    free = np.flatnonzero(np.where(gradient > 0, upper, lower))
    if not len(free):
        return step
    *factor, move, _ = lapack.dgesv(curvature[free[:, None], free], gradient[free])
    # How all parameters respond to a push on each held one. With these, one factoring is enough.
    responses: list[tuple[int, Floats]] = []
    while True:
        room = np.where(move > 0, upper[free], lower[free]) - step[free]
        blocked = np.abs(move) > np.abs(room)
        if not blocked.any():
            step[free] += move
            return step
        reach = np.divide(room, move, out=np.ones(len(move)), where=blocked)
        first = int(reach.argmin())
        step[free] += reach[first] * move
        response = lapack.dgetrs(*factor, np.eye(1, len(free), first)[0])[0]
        for held, earlier in responses:
            response -= response[held] * earlier
        responses.append((first, response / response[first]))
        move = (1 - reach[first]) * (move - move[first] * responses[-1][1])


def _secant_update(curvature: Floats, step: Floats, fall: Floats) -> Floats:
    """Powell's damped BFGS update: match the gradient's fall along the step just taken."""
    expected = curvature @ step
    modelled, seen = step @ expected, step @ fall
    if seen < modelled / 5:
        fall = expected + 0.8 * modelled / (modelled - seen) * (fall - expected)
    return (
        curvature + np.outer(fall, fall / (step @ fall)) - np.outer(expected, expected / modelled)
    )
