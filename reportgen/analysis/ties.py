"""The ways to read a measurement that ties with a quantile, and the doubt that this leaves."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen.analysis.stats.censored import Ranges
from reportgen.arrays import Floats
from reportgen.caching import cached_property
from reportgen.forecasts.placement import Placement

WAYS_TO_BREAK_A_TIE = 5


@dataclass(frozen=True)
class Readings:
    """Without ties, all are the ranges themselves."""

    cases: Placement

    @cached_property
    def middle(self) -> Ranges:
        cases = self.cases
        if cases.inner is None:
            return Ranges(cases.low, cases.high)
        ends = zip((cases.low, cases.high), cases.inner, strict=True)
        return Ranges(*(ndtri((ndtr(outer) + ndtr(inner)) / 2) for outer, inner in ends))

    @cached_property
    def down_and_up(self) -> tuple[Ranges, Ranges]:
        if (inner := self.cases.inner) is None:
            return self.middle, self.middle
        return Ranges(self.cases.low, inner[1]), Ranges(inner[0], self.cases.high)

    @cached_property
    def in_and_out(self) -> tuple[Ranges, Ranges]:
        """Those that make the errors smallest, and largest."""
        down, up = self.down_and_up
        if down is up:
            return down, up
        # No rule of thumb serves: all below 0.84 has a smaller mean square than all below 0.
        lows, highs = (
            ndtri(np.linspace(ndtr(least), ndtr(most), WAYS_TO_BREAK_A_TIE))
            for least, most in zip(down, up, strict=True)
        )
        ways = Ranges(np.repeat(lows, len(highs), axis=0), np.tile(highs, (len(lows), 1)))
        squares, cases = ways.moments.second, np.arange(len(down.low))
        inwards, outwards = (
            Ranges(ways.low[way, cases], ways.high[way, cases])
            for way in (squares.argmin(axis=0), squares.argmax(axis=0))
        )
        return inwards, outwards


@dataclass(frozen=True)
class Scores:
    """A number for each row whose mean shows a fault, and how far ties leave that in doubt."""

    by_case: Floats
    doubt_by_case: Floats | None = None
    cases: Placement | None = None
    """Without these, each row is a case of its own."""

    def __iter__(self) -> Iterator[Any]:
        return iter((self.values, self.doubt))

    @cached_property
    def values(self) -> Floats:
        return self.cases.by_row(self.by_case) if self.cases else self.by_case

    @cached_property
    def doubt(self) -> Floats | None:
        doubt = self.doubt_by_case
        return self.cases.by_row(doubt) if self.cases and doubt is not None else doubt
