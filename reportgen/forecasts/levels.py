"""Quantile levels, and the intervals that pairs of them form."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from reportgen.config.values import LEVEL_DECIMALS


class LevelPair(NamedTuple):
    """The levels at the two ends of an interval."""

    lower: float
    upper: float

    @classmethod
    def central(cls, coverage: float) -> LevelPair:
        return cls(tidy((1 - coverage) / 2), tidy((1 + coverage) / 2))

    @property
    def coverage(self) -> float:
        return tidy(self.upper - self.lower)


@lru_cache(maxsize=1024)
def tidy(level: float) -> float:
    return round(float(level), LEVEL_DECIMALS)


USUAL_INTERVALS = [LevelPair.central(coverage) for coverage in (0.5, 0.8, 0.9, 0.95)]


def inner(levels: Iterable[float]) -> list[float]:
    """Leave out 0 and 1, which no normal score matches."""
    return [float(level) for level in levels if 0 < level < 1]


def central_pairs(levels: Iterable[float]) -> list[LevelPair]:
    """The intervals that leave the same share out on each side, widest first."""
    usable = inner(levels)
    return [
        LevelPair(lower, upper)
        for lower in usable
        for upper in usable
        if lower < upper and abs(lower + upper - 1) < 2 * 10.0**-LEVEL_DECIMALS
    ]


def main_pair(levels: Iterable[float]) -> LevelPair | None:
    """The interval that stands for a forecast's width: central if possible, and near 90%."""
    return _main_pair(tuple(inner(levels)))


@lru_cache(maxsize=64)
def _main_pair(usable: tuple[float, ...]) -> LevelPair | None:
    if len(usable) < 2:
        return None
    pairs = [*central_pairs(usable), LevelPair(usable[0], usable[-1])]
    wide_central = [pair for pair in pairs[:-1] if pair.coverage >= 0.5]
    return min(wide_central or pairs, key=lambda pair: abs(pair.coverage - 0.9))
