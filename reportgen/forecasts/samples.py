"""An ensemble: several equally likely values for each row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.model_base import DEFAULT_LEVELS
from reportgen.forecasts.base import Forecast, stretch
from reportgen.forecasts.quantiles import QuantileForecast

# Finer ranks than these add time to the checks but no power.
MOST_RANKS = 19


@dataclass(frozen=True)
class SampleForecast(Forecast):
    """A new value from a perfect ensemble falls below the k-th of m members k in m + 1 times."""

    form = "samples"

    samples: Floats
    """Rows by members."""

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

    def by_rank(self) -> QuantileForecast:
        """The ordered members as quantiles, at the levels that their ranks give them exactly."""
        slots = self.members + 1
        if self.members <= MOST_RANKS:
            ranks = np.arange(1, slots)
        else:
            lower = np.round(slots * np.arange(1, (MOST_RANKS + 1) // 2) / (MOST_RANKS + 1))
            # The two middle members of an even number would leave a sliver of a slot between them.
            middle = [] if slots % 2 else [slots // 2]
            ranks = np.unique([*lower, *middle, *(slots - lower)]).astype(int)
        return QuantileForecast(ranks / slots, self.ordered[:, ranks - 1])

    def adjusted(self, shift: Floats | float, factor: Floats | float) -> "SampleForecast":
        return SampleForecast(stretch(self.samples, self.centre, shift, factor))

    def columns(self) -> dict[str, Floats]:
        summary = QuantileForecast.of(self, list(DEFAULT_LEVELS)).columns()
        return {"mean": self.centre, "std": self.scale, **summary}

    def _arrays(self) -> tuple[Floats, ...]:
        return (self.samples,)

    def _with_arrays(self, *arrays: Floats) -> "SampleForecast":
        return SampleForecast(*arrays)
