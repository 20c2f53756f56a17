"""The interface that the three forms of forecast share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import numpy as np

from reportgen.arrays import Floats, Selection


class Forecast(ABC):
    form: ClassVar[Literal["normal", "quantiles", "samples"]]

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
    def adjusted(self, shift: Floats | float, factor: Floats | float) -> Self:
        """Stretch each row about its centre by `factor`, then move it by `shift`."""

    @abstractmethod
    def columns(self) -> dict[str, Floats]:
        """The forecast as named columns of a table."""

    @abstractmethod
    def _arrays(self) -> tuple[Floats, ...]:
        """The arrays that have one entry for each row."""

    @abstractmethod
    def _with_arrays(self, *arrays: Floats) -> Self:
        """A forecast of the same form for other rows."""

    def __len__(self) -> int:
        return len(self._arrays()[0])

    def is_finite(self) -> bool:
        return all(np.isfinite(array).all() for array in self._arrays())

    def take(self, rows: Selection) -> Self:
        return self._with_arrays(*(array[rows] for array in self._arrays()))

    def followed_by(self, others: Sequence[Self]) -> Self:
        by_array = zip(self._arrays(), *(other._arrays() for other in others), strict=True)
        return self._with_arrays(*(np.concatenate(parts) for parts in by_array))


def stretch(
    values: Floats, centre: Floats, shift: Floats | float, factor: Floats | float
) -> Floats:
    """Apply `Forecast.adjusted` to a matrix with one row for each forecast row."""
    return (centre + shift + (values.T - centre) * factor).T
