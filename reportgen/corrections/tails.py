"""The two distributions that errors are fitted with, and what each expects of a ranged error."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from reportgen.arrays import Floats

# Caps the log of a density over a chance, which rounding spoils a billion sigmas out.
STEEPEST = 25


class Moments(NamedTuple):
    """The expectations of w, w t and w t², where w is the weight that an error t deserves."""

    weight: Floats
    first: Floats
    second: Floats


class Tails(ABC):
    """A symmetric distribution whose scale is 1 when it is fitted to standard normal errors."""

    @abstractmethod
    def log_density(self, t: Floats) -> Floats: ...

    @abstractmethod
    def log_cdf(self, t: Floats) -> Floats: ...

    @abstractmethod
    def weight(self, t: Floats) -> Floats:
        """Minus the slope of the log density, over t."""

    @abstractmethod
    def weight_given(self, second: Floats) -> Floats:
        """The expectation of w that goes with one of w t²."""

    def log_chance(self, low: Floats, high: Floats) -> Floats:
        """Mirrored into the lower tail, where small chances keep their digits."""
        near, far = self.log_cdf(np.minimum(high, -low)), self.log_cdf(np.minimum(low, -high))
        return near + np.log(-np.expm1(np.minimum(far - near, -1e-15)))

    def between(self, low: Floats, high: Floats) -> Moments:
        """By parts, since w t f(t) = -f'(t)."""
        chance = self.log_chance(low, high)
        at_low, at_high = (
            np.exp(np.minimum(self.log_density(end) - chance, STEEPEST)) for end in (low, high)
        )
        second = np.maximum(1 + low * at_low - high * at_high, 0)
        return Moments(self.weight_given(second), at_low - at_high, second)


class NormalTails(Tails):
    def log_density(self, t: Floats) -> Floats:
        return -(t * t + np.log(2 * np.pi)) / 2

    def log_cdf(self, t: Floats) -> Floats:
        return log_ndtr(t)

    def weight(self, t: Floats) -> Floats:
        return np.ones_like(t)

    def weight_given(self, second: Floats) -> Floats:
        return np.ones_like(second)


class HeavyTails(Tails):
    """Student's t on 4 degrees of freedom: a wild row hardly moves it, and its cdf is closed."""

    SPREAD = 4 * 0.831**2
    """4 s², where s solves E[5 z² / (4 s² + z²)] = 1 for a standard normal z."""

    def log_density(self, t: Floats) -> Floats:
        return np.log(0.75 * self.SPREAD**2) - 2.5 * np.log(self.SPREAD + t * t)

    def log_cdf(self, t: Floats) -> Floats:
        """(1 + x)² (2 - x) / 4 for x = t / r, with 1 + x in a form that does not cancel."""
        r = np.sqrt(self.SPREAD + t * t)
        rise = np.where(t < 0, self.SPREAD / (r + np.abs(t)), r + t) / r
        return np.log(rise * rise * (3 - rise) / 4)

    def weight(self, t: Floats) -> Floats:
        return 5 / (self.SPREAD + t * t)

    def weight_given(self, second: Floats) -> Floats:
        return np.maximum(5 - second, 1e-12) / self.SPREAD


NORMAL, HEAVY = NormalTails(), HeavyTails()
