"""Freedom from units, which needs values that vary."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.errors import InputError

LEAST_ROWS = 2


@dataclass(frozen=True)
class Scaling:
    """Takes columns to mean 0 and standard deviation 1, and constant ones to 0."""

    mean: Floats
    factor: Floats

    @classmethod
    def of(cls, table: Floats) -> Self:
        mean, std = table.mean(axis=0), table.std(axis=0)
        varies = np.ptp(table, axis=0) > 4 * np.spacing(np.abs(table[0]))
        return cls(mean, varies / np.where(varies, std, 1))

    def apply(self, table: Floats) -> Floats:
        scaled = table - self.mean
        scaled *= self.factor
        return scaled


def require_variation(target: Floats) -> None:
    if len(target) < LEAST_ROWS:
        raise InputError(
            f"Too few rows to fit: got {len(target)}, and at least {LEAST_ROWS} are needed."
        )
    if not Scaling.of(target).factor:
        raise InputError(f"The target is constant ({target[0]:g}), so there is nothing to fit.")
