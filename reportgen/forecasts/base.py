"""The interface that all forms of forecast share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from scipy.special import ndtr

from reportgen.arrays import Floats, Ints, Mask, Selection, is_all
from reportgen.caching import cached_property
from reportgen.config.model_base import DEFAULT_LEVELS
from reportgen.forecasts.levels import USUAL_INTERVALS, LevelPair, inner, main_pair
from reportgen.forecasts.placement import Placement
from reportgen.results.base import Form

CHECKED_LEVELS = (0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99)


class Forecast(ABC):
    @property
    @abstractmethod
    def form(self) -> Form: ...

    @property
    @abstractmethod
    def centre(self) -> Floats:
        """The best single guess for each row."""

    @property
    @abstractmethod
    def scale(self) -> Floats:
        """Each row's width, as the standard deviation of a normal forecast that wide."""

    @abstractmethod
    def quantile(self, level: float) -> Floats:
        """The value that each row should fall below with probability `level`."""

    @abstractmethod
    def place(self, low: Floats, high: Floats) -> Placement:
        """Where measurements fell that are known to lie from `low` to `high`."""

    @abstractmethod
    def adjusted(self, shift: Floats | float, factor: Floats | float) -> Forecast:
        """Stretch each row about its centre by `factor`, then move it by `shift`."""

    @abstractmethod
    def _arrays(self) -> tuple[Floats, ...]:
        """The arrays that have one entry for each row."""

    @abstractmethod
    def _with_arrays(self, *arrays: Floats) -> Self:
        """A forecast of the same form for other rows."""

    def pit(self, observed: Floats) -> tuple[Floats, Floats]:
        """The least and the most that the probability integral transform of each row can be."""
        values = np.asarray(observed, float)
        placement = self.place(values, values)
        return placement.by_row(ndtr(placement.low)), placement.by_row(ndtr(placement.high))

    @property
    def stated_levels(self) -> list[float] | None:
        """None if the forecast can state any level."""
        return None

    @property
    def checked_levels(self) -> list[float]:
        """The levels at which its shape is judged."""
        return inner(self.stated_levels or CHECKED_LEVELS)

    @property
    def is_whole(self) -> bool:
        """Whether it is a `Distribution`, and so says what lies beyond any quantile or member."""
        return False

    @property
    def has_sigma(self) -> bool:
        """Whether its centre and scale are a normal's mean and sigma, apart from any bounds."""
        return False

    @property
    def draws(self) -> Floats | None:
        """Rows by values, if it consists of values that are each as likely as the measurement."""
        return None

    @property
    def states_centre(self) -> bool:
        return True

    @property
    def intervals(self) -> list[LevelPair]:
        """The intervals whose coverage is reported, narrowest first."""
        return USUAL_INTERVALS

    @cached_property
    def main_interval(self) -> LevelPair | None:
        return main_pair(sorted([*pair for pair in self.intervals]))

    @property
    def rounding(self) -> float:
        """The largest gap between a measurement and a quantile that still counts as a tie."""
        return 0.0

    @property
    def zero_sigma(self) -> Mask:
        """The rows that claim certainty in a form which then gives them no z."""
        return np.zeros(len(self), bool)

    @property
    def unbounded(self) -> Forecast:
        """The forecast before it was held within the target's bounds."""
        return self

    def centre_and_scale_beside(self, observed: Floats) -> tuple[Floats, Floats]:
        """Versions of the two by which rows can be chosen without upsetting a right forecast."""
        return self.centre, self.scale

    def crps(self, observed: Floats) -> Floats | None:
        """The continuous ranked probability score, if the form holds enough to give it."""
        return None

    def log_score(self, observed: Floats) -> Floats | None:
        """The negative log of the density or the probability, in nats, if the form has one."""
        return None

    def crossings(self) -> Mask:
        """Rows by adjacent stated levels: True where the lower quantile is above the higher."""
        return np.zeros((len(self), 0), bool)

    def sorted(self) -> Forecast:
        return self

    def mapped(self, increasing: Callable[[Floats], Floats]) -> Forecast | None:
        """The same form with a function applied to its values, if it is only a set of values."""
        return None

    def columns(self) -> dict[str, Floats]:
        """The forecast as named columns of a table."""
        levels = self.stated_levels or DEFAULT_LEVELS
        return {f"q{level:g}": self.quantile(level) for level in levels}

    def __len__(self) -> int:
        return len(self._arrays()[0])

    def is_finite(self) -> bool:
        return all(np.isfinite(array).all() for array in self._arrays())

    def take(self, rows: Selection) -> Self:
        """With what has been worked out for these rows, which can be slow to do again."""
        if is_all(rows, len(self)):
            return self
        part, known = self._part(rows), vars(self).copy()
        vars(part).update({name: known[name][rows] for name in known.keys() & {"centre", "scale"}})
        return part

    def _part(self, rows: Selection) -> Self:
        return self._with_arrays(*(array[rows] for array in self._arrays()))

    def assembled(self, parts: Sequence[Self], positions: Sequence[Ints]) -> Self:
        """Join forecasts of this one's form, each part's rows going to its positions."""
        rows = sum(map(len, parts))
        arrays = [np.empty((rows, *array.shape[1:]), order="F") for array in self._arrays()]
        for part, position in zip(parts, positions, strict=True):
            for whole, piece in zip(arrays, part._arrays(), strict=True):
                whole[position] = piece
        return self._with_arrays(*arrays)


def stretch(
    values: Floats, centre: Floats, shift: Floats | float, factor: Floats | float
) -> Floats:
    """Apply `Forecast.adjusted` to a matrix with one row for each forecast row."""
    return (centre + shift + (values.T - centre) * factor).T
