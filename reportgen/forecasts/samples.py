"""An ensemble: several equally likely values for each row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.caching import cached_property
from reportgen.forecasts.base import Forecast, stretch
from reportgen.forecasts.levels import USUAL_INTERVALS, LevelPair
from reportgen.forecasts.placement import Placement
from reportgen.results.base import Form

# Finer ranks than these add time to the checks but no power.
MOST_RANKS = 19
BEYOND_CHANCE = 6


@dataclass(frozen=True)
class SampleForecast(Forecast):
    """A new value from a perfect ensemble falls below the k-th of m members k in m + 1 times."""

    samples: Floats
    """Rows by members."""

    @property
    def form(self) -> Form:
        return "samples"

    @property
    def intervals(self) -> list[LevelPair]:
        """Those that the members reach, and for a small ensemble the one that they span."""
        pairs = {pair for pair in USUAL_INTERVALS if pair.lower * (self.members + 1) >= 1}
        if len(pairs) < 3:
            pairs.add(LevelPair.central((self.members - 1) / (self.members + 1)))
        return sorted(pairs, key=lambda pair: pair.coverage)

    @property
    def checked_levels(self) -> list[float]:
        return (self._checked_ranks() / (self.members + 1)).tolist()

    @property
    def draws(self) -> Floats:
        return self.samples

    @property
    def members(self) -> int:
        return self.samples.shape[1]

    @cached_property
    def ordered(self) -> Floats:
        return np.sort(self.samples, axis=1)

    @cached_property
    def centre(self) -> Floats:
        return self.samples.mean(axis=1)

    @cached_property
    def scale(self) -> Floats:
        return self.samples.std(axis=1, ddof=1)

    def quantile(self, level: float) -> Floats:
        """Interpolated between ranks; a level beyond the members gets the outermost one."""
        position = min(max(level * (self.members + 1) - 1, 0), self.members - 1)
        below = min(int(position), self.members - 2)
        lower, upper = self.ordered[:, below], self.ordered[:, below + 1]
        return lower + (position - below) * (upper - lower)

    def place(self, low: Floats, high: Floats) -> Placement:
        """By rank. A row that ties with members is as likely to be in any of their slots."""
        lowest = np.count_nonzero(self.samples < low[:, None], axis=1)
        highest = np.count_nonzero(self.samples <= high[:, None], axis=1)
        return Placement.among(np.arange(1, self.members + 1) / (self.members + 1), lowest, highest)

    def centre_and_scale_beside(self, observed: Floats) -> tuple[Floats, Floats]:
        """With the measurement as one more member, since the two then tell nothing of its rank.

        That holds only for a right ensemble, so each is flat unless it varies far beyond chance.
        """
        members, errors = self.members, observed - self.centre
        centre = self.centre + errors / (members + 1)
        scale = np.sqrt(self.scale**2 * (members - 1) / members + errors**2 / (members + 1))
        noise = max(errors.var(), np.mean(self.scale**2)) / members
        varies = (
            self.centre.var() > BEYOND_CHANCE * noise,
            self.scale.var() > BEYOND_CHANCE * noise / 2,
        )
        flat = np.ones(len(self))
        return centre if varies[0] else flat, scale if varies[1] else flat

    def crps(self, observed: Floats) -> Floats:
        """E|X - y| - E|X - X'| / 2 over the members, by one sort instead of all pairs."""
        errors = self.ordered - observed[:, None]
        weights = (2 * np.arange(1, self.members + 1) - self.members - 1) / self.members**2
        return np.abs(errors).mean(axis=1) - errors @ weights

    def mapped(self, increasing: Callable[[Floats], Floats]) -> SampleForecast:
        return SampleForecast(increasing(self.samples))

    def adjusted(self, shift: Floats | float, factor: Floats | float) -> SampleForecast:
        return SampleForecast(stretch(self.samples, self.centre, shift, factor))

    def columns(self) -> dict[str, Floats]:
        return {"mean": self.centre, "std": self.scale, **super().columns()}

    def assembled(self, parts: Sequence[Self], positions: Sequence[Ints]) -> Self:
        """Parts with more members than the smallest are thinned evenly."""
        members = min(part.members for part in parts)
        kept = (np.linspace(0, part.members - 1, members).round().astype(int) for part in parts)
        even = [
            part._with_arrays(part.samples[:, at]) for part, at in zip(parts, kept, strict=True)
        ]
        return Forecast.assembled(even[0], even, positions)

    def _checked_ranks(self) -> Ints:
        slots = self.members + 1
        if self.members <= MOST_RANKS:
            return np.arange(1, slots)
        lower = np.round(slots * np.arange(1, (MOST_RANKS + 1) // 2) / (MOST_RANKS + 1))
        # The two middle members of an even number would leave a sliver of a slot between them.
        middle = [] if slots % 2 else [slots // 2]
        return np.unique([*lower, *middle, *(slots - lower)]).astype(int)

    def _arrays(self) -> tuple[Floats, ...]:
        return (self.samples,)

    def _with_arrays(self, *arrays: Floats) -> Self:
        return type(self)(*arrays)
