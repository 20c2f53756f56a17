"""Two sets of losses on the same rows: how far one is behind the other, and how surely."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.analysis.stats.estimates import Estimate, t_estimate
from reportgen.arrays import Floats, Ints, Mask, by_blocks
from reportgen.caching import cached_property
from reportgen.rows.clusters import Clusters
from reportgen.rows.dependence import Dependence

# A score of 0 has no logarithm, so no ratio of scores is taken to be beyond this.
LARGEST_RATIO = 1000
# No series counts as further than this factor from the median series' ratio.
WIDEST_DEPARTURE = 4
# From this many series on, a lead must also hold from one series to the next.
SERIES_TO_GENERALISE = 10
# A row with this share of the variance is said to dominate.
DOMINANT_SHARE = 0.1


def log_ratio(above: Floats, below: Floats) -> Floats:
    tiny = np.finfo(float).tiny
    return np.log(np.maximum(above, below / LARGEST_RATIO + tiny)) - np.log(
        np.maximum(below, above / LARGEST_RATIO + tiny)
    )


@dataclass(frozen=True)
class PairedLosses:
    losses: Floats
    reference: Floats
    series: Clusters | None = None
    """With series, each counts equally, whatever its size."""
    known: Mask | None = None
    """If not all rows count towards the ratio."""

    def where_known(self) -> PairedLosses | None:
        """Without the rows for which the reference is NaN. None if it loses nothing on the rest."""
        pair = replace(self, known=~np.isnan(self.reference))
        return pair if pair.totals[1].any() else None

    @cached_property
    def rows(self) -> Floats:
        """Those that count, in each series."""
        assert self.series is not None
        return self.series.sizes if self.known is None else self.series.sums(self.known)

    @cached_property
    def totals(self) -> tuple[Floats, Floats]:
        """Of the losses and of the reference, in each series that has rows."""
        return self._total(self.losses), self._total(self.reference)

    def _total(self, losses: Floats) -> Floats:
        losses = losses if self.known is None else np.where(self.known, losses, 0)
        if self.series is None:
            return losses.sum(keepdims=True)
        return self.series.sums(losses)[self.rows > 0]

    @cached_property
    def by_series(self) -> Floats:
        """The log of the ratio of scores in each series."""
        ratios = log_ratio(*self.totals)
        if len(ratios) == 1:
            return ratios
        middle, reach = np.median(ratios), np.log(WIDEST_DEPARTURE)
        return np.clip(ratios, middle - reach, middle + reach)

    @property
    def log_ratio(self) -> float:
        return float(self.by_series.mean())

    @cached_property
    def influences(self) -> Floats:
        """Values whose mean has the standard error of `log_ratio`, by the delta method."""
        values = self._influences()
        if self.known is not None:
            values[~self.known] = 0
        return values

    def _influences(self) -> Floats:
        own, other = (np.where(totals > 0, totals, np.inf) for totals in self.totals)
        if self.series is None:
            return (self.losses / own - self.reference / other) * len(self.losses)
        present = self.rows > 0
        # A series' own departure stands in for the scatter that its few rows cannot show.
        departures = (self.by_series - self.log_ratio) / self.rows[present]
        weights = np.zeros((3, len(present)))
        weights[:, present] = (
            np.array([1 / own, 1 / other, departures]) * len(self.losses) / len(own)
        )

        def shares(losses: Floats, reference: Floats, codes: Ints) -> Floats:
            of_own, of_other, departure = weights.take(codes, axis=1)
            return losses * of_own - reference * of_other + departure

        return by_blocks(shares, self.losses, self.reference, self.series.codes)

    def excess(self, dependence: Dependence, rate: float) -> Estimate:
        """The mean difference, in the target's units."""
        return mean_estimate(self.losses - self.reference, dependence, rate)

    def behind(self, dependence: Dependence, rate: float) -> Estimate:
        """The ratio of the scores, less 1."""
        if self.series is None and (score := self.reference.mean()) > 0:
            value, low, high = (float(end / score) for end in self.excess(dependence, rate))
            return Estimate(value, max(low, -1.0), high)
        estimates = [mean_estimate(self.influences + self.log_ratio, dependence, rate)]
        if (count := len(self.by_series)) >= SERIES_TO_GENERALISE:
            error = self.by_series.std(ddof=1) / np.sqrt(count)
            estimates.append(t_estimate(self.log_ratio, error, count - 1, rate))
        low = min(self.log_ratio, *(estimate.low for estimate in estimates))
        high = max(self.log_ratio, *(estimate.high for estimate in estimates))
        ends = np.minimum([self.log_ratio, low, high], np.log(LARGEST_RATIO))
        return Estimate(*np.expm1(ends).tolist())


def mean_estimate(values: Floats, dependence: Dependence, rate: float) -> Estimate:
    """A t interval whose lower end a few very large values cannot drag down.

    One large value widens a t interval by more than it moves it. Capping the largest values can
    only lower the mean, so a lower bound for the capped mean holds for the true one too.
    """
    estimate = t_estimate(values.mean(), *dependence.mean_error(values), rate)
    centred = values - estimate.value
    if centred.max() ** 2 <= DOMINANT_SHARE * (centred @ centred):
        return estimate
    kept = len(values) - 1 - max(1, round(np.sqrt(len(values)) / 4))
    capped = np.minimum(values, np.partition(values, kept)[kept])
    low = t_estimate(capped.mean(), *dependence.mean_error(capped), rate).low
    return estimate._replace(low=max(estimate.low, low))
