"""What the checks may ask about a forecast's errors, whatever its form.

Every answer is on the scale of z = (observed - mean) / sigma. Quantiles and ensembles answer with
the Mean(z) and Std(z) that would give a normal forecast the same misses, so that one set of
thresholds serves all forms.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from reportgen.analysis.stats.estimates import Estimate
from reportgen.arrays import Floats
from reportgen.config.thresholds import Thresholds
from reportgen.rows.regions import Regions


class Regional(NamedTuple):
    """Each region set against all the other rows."""

    inside: Floats
    """Mean(z) or Std(z) in each region."""
    outside: Floats
    gap: Floats
    """Mean of `scores` in each region, less their mean in the rest."""
    gap_variance: Floats
    """What that gap would have if nothing differed and rows were independent."""
    scores: Floats


class Shape(NamedTuple):
    estimate: Estimate
    fired: bool
    message: str
    outliers: Sequence[int] = ()


class Gauge(Protocol):
    @property
    def errors(self) -> Floats:
        """Each row's z, or the average z of the slot between quantiles that it fell in."""

    def bias(self, rate: float) -> Estimate:
        """Mean(z)."""

    def spread(self, rate: float) -> Estimate | None:
        """Std(z), or None if the forecast states no width."""

    def shape(self, rate: float, thresholds: Thresholds) -> Shape | str:
        """Whether errors have the stated shape, or the reason why that cannot be checked."""

    def local_bias(self, regions: Regions) -> Regional: ...

    def local_spread(self, regions: Regions) -> Regional: ...

    def bias_in_words(self) -> str: ...

    def spread_in_words(self) -> str: ...
