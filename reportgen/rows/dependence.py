"""How much evidence rows hold when they share a group or a date, or follow one another in time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen import arrays
from reportgen.arrays import Floats, Ints, Mask, random_rows, variance
from reportgen.caching import cached_property
from reportgen.forecasts.placement import compact
from reportgen.rows.clusters import Clusters, Inflation
from reportgen.rows.observations import Feature, Observations, once_per_table

# Longer series are summed in blocks, which keeps the variance of their mean.
MOST_STEPS = 20_000
# On fewer, it is quicker to multiply each pair of steps.
STEPS_FOR_FFT = 400
# Chance alone often gives a short independent series a factor up to this.
NOTABLE_FACTOR = 2.0
BATCH_COMPANIONS = 4
ROWS_TO_SORT = 20_000
# Fewer steps cannot show how long a series remembers, so many short series count as clusters too.
SHORT_SERIES, MANY_SERIES = 30, 15


@once_per_table
def step_codes(order: Feature) -> tuple[Floats, Ints]:
    """The distinct values of an order, and each row's place among them."""
    values = order.values
    if len(values) <= ROWS_TO_SORT:
        return np.unique(values, return_inverse=True)
    steps = np.unique(values[random_rows(len(values), ROWS_TO_SORT)])
    gap = np.diff(steps).min(initial=np.inf)
    # Dates and counters lie on a grid, which spares sorting a long table.
    if np.ptp(values) < gap * len(values) < np.inf:
        first = values.min()
        places = ((values - first) / gap).astype(np.intp)
        if np.array_equal(first + places * gap, values):
            distinct, codes = compact(places)
            return first + distinct * gap, codes.astype(np.int32)
    return np.unique(values, return_inverse=True)


class VariancePart(NamedTuple):
    variance: float
    dof: float


class Outcomes(NamedTuple):
    """Each series' value at each step. They run through one series after another, in time."""

    values: Floats
    series: Ints
    steps: Ints
    of_row: Ints


def outcomes_of(observations: Observations) -> Outcomes | None:
    """None without an order, or if the rows of one series and step differ in what was observed."""
    observed, order, series = observations.observed, observations.order, observations.series
    if order is None:
        return None
    times, step = step_codes(order)
    cells, of_row = compact(step + (series.values.astype(np.int64) * len(times) if series else 0))
    values = np.empty(len(cells))
    values[of_row] = observed
    if not np.array_equal(values[of_row], observed):
        return None
    owners, steps = np.empty((2, len(cells)), np.int32)
    np.divmod(cells, len(times), out=(owners, steps), casting="unsafe")
    return Outcomes(values, owners, steps, of_row.astype(np.int32))


def _forecasts_of_one_outcome(observations: Observations) -> int:
    """The number of horizons. If they are not named, they show as outcomes that recur."""
    if horizon := observations.horizon:
        return len(step_codes(horizon)[0])
    outcomes = outcomes_of(observations)
    if outcomes is None or len(outcomes.values) == len(observations):
        return 1
    once = np.unique(observations.rows, return_index=True)[1]  # Repeated folds are no horizons.
    counts = np.bincount(outcomes.of_row[once])
    return int(counts.max()) if np.median(counts) > 1 else 1


@dataclass(frozen=True)
class Dependence:
    rows: int
    groups: Clusters | None = None
    steps: Clusters | None = None
    """Rows at the same point of the order, numbered along it. They may share a shock."""
    short_series: Clusters | None = None
    is_panel: bool = False
    """Whether the rows of one step continue those of the last, as series and horizons do."""
    overlap: int = 0
    """For how many steps one forecast's errors overlap with those of later ones."""

    @staticmethod
    @once_per_table
    def of(observations: Observations) -> Dependence:
        rows, series, horizon = len(observations), observations.series, observations.horizon
        groups = steps = short_series = None
        if observations.groups is not None and rows > 1:
            groups = Clusters(np.unique(observations.groups, return_inverse=True)[1])
        if observations.order is not None and rows > 1:
            distinct, codes = step_codes(observations.order)
            block = len(distinct) // MOST_STEPS + 1
            steps = Clusters(codes // block if block > 1 else codes)
            if series and len(distinct) < SHORT_SERIES:
                labels, codes = compact(series.values.astype(np.intp))
                short_series = Clusters(codes) if len(labels) >= MANY_SERIES else None
        overlap = _forecasts_of_one_outcome(observations) - 1
        is_panel = bool(series or horizon or overlap)
        return Dependence(rows, groups, steps, short_series, is_panel, overlap)

    @property
    def is_independent(self) -> bool:
        return self.groups is None and self.steps is None

    def inflation(self, values: Floats | Mask, detrended: Floats | None = None) -> Inflation:
        """`detrended` stands in along the order, so that a tested drift cannot hide itself."""
        if self.is_independent:
            return Inflation()
        mean, total = arrays.total(values) / len(values), variance(values) * len(values)
        if detrended is None:
            by_order = self._along_order(values, mean, total)
        else:
            by_order = self._along_order(detrended, 0, float(detrended @ detrended), fitted=2)
        if (clusters := self.groups or self.short_series) is None:
            return by_order._replace(factor=min(by_order.factor, self.rows))
        by_cluster = clusters.inflation(clusters.sums(values) - mean * clusters.sizes, total)
        # Rows that share both a cluster and a step would otherwise count twice.
        cells = self._cells
        shared = (
            cells.inflation(cells.sums(values) - mean * cells.sizes, total).factor if cells else 1.0
        )
        factors = by_cluster.factor, by_order.factor
        factor = max(sum(factors) - shared, *factors)
        return Inflation(min(factor, self.rows), min(by_cluster.dof, by_order.dof))

    def mean_error(self, values: Floats) -> tuple[float, float]:
        """The standard error of the mean, and its degrees of freedom."""
        factor, dof = self.inflation(values)
        return float(np.sqrt(variance(values, ddof=1) * factor / self.rows)), min(
            dof, self.rows - 1
        )

    def variance_parts(self, errors: Floats, expected: float = 1.0) -> list[VariancePart]:
        """The variance of the errors between steps, between groups, and last within them.

        A few dates that share shocks tell little about the first part, however many rows they have.
        `expected` is the variance of a right forecast's errors.
        """
        rest, parts, used = errors - errors.mean(), [], 1.0
        overall = float(rest @ rest) / self.rows
        for clusters in filter(None, (self.steps, self.groups)):
            if used >= self.rows:
                break
            sums, count = clusters.sums(rest), len(clusters.sizes)
            # As many equal clusters as would vary like these.
            equal = self.rows / (1 + clusters.companions)
            spent = slowness = 1.0
            if clusters is self.steps:
                within = clusters.inflation(sums, overall * self.rows)
                spent = min(self._memory(sums, within), max(count / 2, 1))
                slowness = self._carried(_slowness(sums, overall / expected, self.overlap), within)
            between = float(sums**2 @ (1 / clusters.sizes)) / self.rows
            # All that a lone cluster shows of its shock is the mean.
            unbiased = between * count / (count - spent) if count > 1 else errors.mean() ** 2
            parts.append(VariancePart(unbiased, max(equal - spent, 1) / slowness))
            rest = rest - (sums / clusters.sizes)[clusters.codes]
            used += count - 1
        if used < self.rows:
            left = float(rest @ rest) / (self.rows if parts else self.rows - 1)
            has_steps = self.steps is not None and len(self.steps.sizes) > 1
            factor = self.inflation(np.abs(rest)).factor if has_steps else 1.0
            parts.append(VariancePart(left, max((self.rows - used) / factor, 1)))
        return parts

    def independent_rows(self, errors: Floats) -> int:
        """The groups, or fewer if errors are clearly correlated along the order."""
        rows = len(self.groups.sizes) if self.groups else self.rows
        factor = self._along_order(
            errors, float(errors.mean()), variance(errors) * len(errors)
        ).factor
        return max(1, min(rows, round(self.rows / factor))) if factor > NOTABLE_FACTOR else rows

    @cached_property
    def _cells(self) -> Clusters | None:
        if (clusters := self.groups or self.short_series) is None or self.steps is None:
            return None
        both = clusters.codes.astype(np.int64) * len(self.steps.sizes) + self.steps.codes
        return Clusters(compact(both)[1])

    def _along_order(
        self, values: Floats | Mask, mean: float, total: float, fitted: int = 1
    ) -> Inflation:
        """`total` is the sum of squares about `mean`."""
        if self.steps is None:
            return Inflation()
        sums = self.steps.sums(values) - mean * self.steps.sizes
        within = self.steps.inflation(sums, total)
        memory = self._memory(sums, within, fitted)
        dof = min(within.dof, len(sums) - 1) / (2 * memory - 1)
        dof = min(dof, len(sums) / (self.overlap + 1))
        return Inflation(within.factor * memory, max(dof, min(1.5, len(sums) - 1), 1))

    def _memory(self, sums: Floats, within: Inflation, fitted: int = 1) -> float:
        """The inflation that comes from correlation between steps."""
        return self._carried(1 + 2 * float(autocorrelations(sums, fitted).sum()), within)

    def _carried(self, factor: float, within: Inflation) -> float:
        """A few batches correlate by chance. Only what their rows share can carry over."""
        if self.is_panel or self.steps is None or self.steps.companions < BATCH_COMPANIONS:
            return factor
        return 1 + (factor - 1) * min(1.5 * (1 - 1 / within.factor), 1)


def _slowness(sums: Floats, excess: float, overlap: int) -> float:
    """The inflation of squares between steps, whose correlation is the square of the errors' own.

    Errors far larger than stated also jump further from step to step than a right forecast's
    could, however correlated. Only the correlation that would fit a right one counts. For as long
    as forecasts overlap, small jumps likewise fit a right forecast whose errors are slow.
    """
    measured = autocorrelations(sums)
    jumps = np.where(np.arange(len(measured)) < overlap, excess, max(1.0, excess))
    correlations = np.maximum(1 - jumps * (1 - measured), 0)
    return 1 + 2 * float(correlations @ correlations)


def first_correlation(
    measured: Floats | float, steps: Floats | int, fitted: int = 1, luck: float = 2.5
) -> Floats:
    """Raised by its known bias, (1 + 3r) / n, and by `luck` / n, once for each term that was
    `fitted` to the series and taken out: its mean, and a step or a trend."""
    raised = measured + fitted * (1 + luck + 3 * measured) / steps
    # A memory longer than a third of the series cannot be told from a fault of the forecast.
    return np.maximum(np.minimum(raised, 1 - 3 / steps), 0)


def autocorrelations(series: Floats, fitted: int = 1) -> Floats:
    """Correlations from lag 1 on, for as long as they are positive (Geyer 1992).

    Short series understate them, so a first-order decay is used instead when it sums to more.
    """
    if (steps := len(series)) < 4:
        return np.empty(0)
    if steps < STEPS_FOR_FFT:
        covariances = np.correlate(series, series, "full")[steps - 1 :]
    else:
        covariances = np.fft.irfft(np.abs(np.fft.rfft(series, 2 * steps)) ** 2)[:steps]
    if covariances[0] <= 0:
        return np.empty(0)
    correlations = covariances / covariances[0]
    is_positive = correlations[:-1:2] + correlations[1::2] > 0
    measured = correlations[1 : 2 * np.count_nonzero(np.logical_and.accumulate(is_positive))]
    first = first_correlation(correlations[1], steps, fitted)
    lags = np.arange(1, min(steps, 2000))
    decaying = first**lags * (1 - lags / steps)
    return measured if measured.sum() > decaying.sum() else decaying
