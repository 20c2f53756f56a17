"""The interface that the three forms of forecast share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal, Self

import numpy as np

from reportgen.arrays import Floats, Ints, Selection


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
