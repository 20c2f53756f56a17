"""The latest point of the order at which the errors changed in size or in offset."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from reportgen.analysis.distances import Sides
from reportgen.analysis.errors import Errors
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats.estimates import critical_t, drawn_together, ratio_score
from reportgen.arrays import Floats, random_rows, variance
from reportgen.caching import cached_property
from reportgen.forecasts.placement import Placement
from reportgen.rows.clusters import Clusters, Inflation
from reportgen.rows.dependence import NOTABLE_FACTOR, autocorrelations

FEWEST_ROWS = 5
# Scores that a right forecast reaches in about 1% of years of weekly runs, for each way of
# changing. Steps with many rows give fewer places for a change, and so fewer chances.
CRITICAL, CRITICAL_FOR_A_PANEL, PANEL_ROWS = 3.95, 3.55, 5
STEPS_TO_TELL = 20
# Twice the median square of a standard normal.
SHARED_SHOCKS = 0.91
# A change from wrong to better raises no alarm, so it needs less evidence.
CRITICAL_FOR_MENDING, CLEARLY_WRONG = 3.1, 2.4
# A second change is allowed for when judging the first, if it is this clear.
OBVIOUS = 6.0


class Change(NamedTuple):
    start: float
    """The first value of the order since the change."""
    inflation: Inflation
    """Of the errors' mean, as all steps show it. A few recent ones cannot."""


def latest_change(evidence: Evidence) -> Change | None:
    steps = None if evidence.why_unjudged else evidence.judged.dependence.steps
    if steps is None or len(steps.sizes) < 4:
        return None
    judged = evidence.judged
    history, first, inflation = _History(judged, steps), 0, None
    while cut := history.last_change_from(first):
        first, inflation = cut
    if inflation is None:
        return None
    order, is_since = judged.observations.order, steps.codes >= first
    # The last steps of a backtest have only its far horizons, which may always have been different.
    if horizon := judged.observations.horizon:
        alike = np.isin(horizon.values, np.unique(horizon.values[is_since]))
        if not alike.all():
            return latest_change(replace(judged, predictions=judged.predictions.take(alike)))
    assert order
    return Change(float(order.values[is_since].min()), inflation)


class _Sums(NamedTuple):
    """Of a score in each step."""

    rows: Floats
    values: Floats
    doubts: Floats

    def sides(self, first: int, last: int) -> tuple[Floats, Floats, Floats, Floats]:
        """For each cut, the mean and rows after it, and the mean and rows before it."""
        before = [np.cumsum(column[first:last])[:-1] for column in self]
        after = [column[first:last].sum() - part for column, part in zip(self, before, strict=True)]
        later, earlier = np.maximum(after[0], 1), np.maximum(before[0], 1)
        doubt = after[2] / later + before[2] / earlier
        recent, past = drawn_together(after[1] / later, before[1] / earlier, doubt)
        return recent, later, past, earlier

    def levels(self, edges: list[int]) -> Floats:
        """Each step's mean over its stretch between edges."""
        values, rows = (np.add.reduceat(column, edges[:-1]) for column in (self.values, self.rows))
        return np.repeat(values / np.maximum(rows, 1), np.diff(edges))


@dataclass(frozen=True)
class _History:
    evidence: Evidence
    steps: Clusters

    def last_change_from(self, first: int) -> tuple[int, Inflation] | None:
        """The first step since that change, and the inflation of the mean."""
        end = len(self.steps.sizes)
        if (cut := self._clearest(first, end)) is None or cut[1] < CRITICAL_FOR_MENDING:
            return None
        cuts = [cut[0]]
        others = filter(None, (self._clearest(*part) for part in ((first, cut[0]), (cut[0], end))))
        second = max(others, key=lambda other: other[1], default=None)
        if second and second[1] > OBVIOUS:
            cuts.append(second[0])
        edges = sorted({0, first, *cuts, end})
        inflations = self._inflations(edges)
        for at in sorted(cuts, reverse=True):
            start, stop = edges[edges.index(at) - 1], edges[edges.index(at) + 1]
            if self._is_real(start, at, stop, inflations):
                return at, inflations[0]
        return None

    @cached_property
    def _errors(self) -> Errors:
        """Slots cannot tell a near miss from a far one, so distances stand in where they can.

        They need not be normal, since recent rows are only compared with earlier ones.
        """
        evidence, forecast = self.evidence, self.evidence.forecast
        if not evidence.errors.is_in_slots or (sides := Sides.of(forecast)) is None:
            return evidence.errors
        if forecast.draws is None:
            z = sides.plain_z(evidence.observed)
        else:  # Their mean and spread are steadier than their ranks.
            z = (evidence.observed - forecast.centre) / np.where(
                forecast.scale, forecast.scale, np.nan
            )
        return (
            evidence.errors
            if np.isnan(z).any()
            else Errors(Placement(z, z), evidence.errors.levels)
        )

    @cached_property
    def _is_panel(self) -> bool:
        """Whether each step has rows of several series or groups."""
        rows = self.evidence.observations
        labels = rows.series.values if rows.series else rows.groups
        if (
            labels is None
            or self.steps.companions + 1 < PANEL_ROWS * self.evidence.predictions.repeats
        ):
            return False
        return len(np.unique(labels[random_rows(len(labels), 10_000)])) >= PANEL_ROWS

    @cached_property
    def _offsets(self) -> _Sums:
        values, doubt = self._errors.offsets
        doubts = 0 * self.steps.sizes if doubt is None else self.steps.sums(doubt)
        return _Sums(self.steps.sizes, self.steps.sums(values), doubts)

    @cached_property
    def _squares(self) -> _Sums:
        values, doubt = self._errors.squares
        rows, squares = self.steps.sizes, self.steps.sums(values)
        # A shock that all rows of a date share is no change of their size.
        if self._is_panel and np.median(self._step_scores**2) > SHARED_SHOCKS:
            rows, squares = rows - 1, np.maximum(squares - self._offsets.values**2 / rows, 0)
        return _Sums(rows, squares, 0 * rows if doubt is None else self.steps.sums(doubt))

    @cached_property
    def _variance(self) -> float:
        return max(variance(self._errors.offsets.values), 1e-12)

    def _scores(self, first: int, last: int, dispersion: float = 1) -> tuple[Floats, Floats]:
        """For each cut, of a change in offset and of one in size, as if rows were independent."""
        recent, later, past, earlier = self._offsets.sides(first, last)
        offset = (recent - past) / np.sqrt(self._variance * (1 / later + 1 / earlier))
        usable = np.minimum(later, earlier) >= FEWEST_ROWS * self.evidence.predictions.repeats
        size = ratio_score(*self._squares.sides(first, last), dispersion)
        return usable * offset, usable * size * self._errors.has_width

    def _clearest(self, first: int, last: int) -> tuple[int, float] | None:
        if last - first < 2:
            return None
        offset, size = self._scores(first, last)
        # Shared shocks and slow errors would otherwise always put the cut by the offset.
        clearness = np.maximum(np.abs(offset) / np.sqrt(self._rough_inflation), np.abs(size))
        at = int(clearness.argmax())
        return first + at + 1, float(clearness[at] / np.sqrt(min(self._row_dispersion, 1)))

    @cached_property
    def _step_scores(self) -> Floats:
        return self._offsets.values / np.sqrt(self.steps.sizes * self._variance)

    @cached_property
    def _rough_inflation(self) -> float:
        """From the steps between neighbours, which one change barely touches."""
        jumps = float(np.median(np.diff(self._step_scores) ** 2) / 0.91)
        return max(jumps, 1.0, 1 / max(jumps, 0.1))

    @cached_property
    def _row_dispersion(self) -> float:
        squares = self._errors.squares.values
        return max(float(variance(squares) / max(squares.mean(), 1e-12) ** 2 / 2), 0.1)

    def _inflations(self, edges: list[int]) -> tuple[Inflation, Inflation]:
        """Of offsets and of squares, once each stretch has its own mean and size."""
        errors, codes = self._errors, self.steps.codes
        size = np.maximum(self._squares.levels(edges), 1e-12)
        offsets = errors.offsets.values - self._offsets.levels(edges)[codes]
        offsets /= np.sqrt(size)[codes]
        sums, repeats = self.steps.sums(offsets), self.evidence.predictions.repeats
        of_offsets = self.evidence.dependence.inflation(offsets, detrended=offsets)

        relative = errors.squares.values / size[codes]
        by_row = float(relative.var() / max(relative.mean(), 1e-12) ** 2 / 2)
        least = repeats * max(by_row, 1.0 if errors.is_exact else 0.1)
        dof = max(len(sums) - len(edges) + 1, 1)
        gaps = self._squares.values / size - self._squares.rows
        scatter = float(gaps @ gaps / 2 / max(self._squares.rows.sum(), 1) * len(gaps) / dof)
        slowness = autocorrelations(sums)
        memory, is_free = 1 + 2 * float(slowness @ slowness), _looks_free(gaps, scatter / least)
        of_squares = Inflation(max(scatter, least) * memory)
        if not is_free or self.steps.companions >= repeats:
            memory = max(memory, 1 + 2 * float(autocorrelations(gaps, fitted=2).sum()))
            dof_of_squares = min(2 * dof / memory, 2 * of_offsets.dof)
            of_squares = Inflation(max(scatter, least) * memory, dof_of_squares)
        # A panel is taken as independent unless its steps clearly say otherwise, since a margin
        # for luck would hide a break in the last of them.
        if not self._is_panel or self.evidence.dependence.overlap:
            return of_offsets, of_squares
        is_long, series = len(sums) >= STEPS_TO_TELL, self.evidence.series_tests
        shared = float(sums @ sums) / max(float(offsets @ offsets), 1e-300) / repeats
        # Many series show their memory even in few steps.
        lasting = float(np.median(series.memory(offsets))) if series else 1.0
        if is_long and lasting <= NOTABLE_FACTOR and _looks_free(sums, shared):
            of_offsets = Inflation(repeats, dof * self.steps.companions)
        if is_free and is_long:
            of_squares = Inflation(least)
        elif is_free and series:
            of_squares = Inflation(least * (lasting + 1 / lasting) / 2)
        return of_offsets, of_squares

    def _is_real(
        self, first: int, at: int, last: int, inflations: tuple[Inflation, Inflation]
    ) -> bool:
        cut, (of_offsets, of_squares) = at - first - 1, inflations
        offset, size = (scores[cut] for scores in self._scores(first, last, of_squares.factor))
        has_grown = self._is_panel and size > 0
        errors, scores = self._errors, (offset / np.sqrt(of_offsets.factor), size)
        recent, _, past, earlier = (side[cut] for side in self._offsets.sides(first, last))
        means = errors.mean + errors.std * np.array([recent, past])
        sizes = [side[cut] for side in self._squares.sides(first, last)[::2]]
        logs = np.log(np.maximum(errors.std**2 * np.array(sizes), 1e-12)) / 2
        limits = self.evidence.thresholds
        aspects = (
            (means, limits.local_bias, 1, CRITICAL),
            (logs, np.log(limits.local_spread), 2, CRITICAL_FOR_A_PANEL if has_grown else CRITICAL),
        )
        for score, inflation, (faults, tolerance, weight, critical) in zip(
            scores, inflations, aspects, strict=True
        ):
            was_wrong = (
                abs(faults[1]) * np.sqrt(weight * earlier / inflation.factor) > 2 * CLEARLY_WRONG
            )
            is_mended = was_wrong and abs(faults[0]) < abs(faults[1]) / 2
            rate = 2 * ndtr(-(CRITICAL_FOR_MENDING if is_mended else critical))
            if abs(score) > critical_t(inflation.dof, rate) and np.ptp(faults) > tolerance:
                return True
        return False


def _looks_free(sums: Floats, scatter: float) -> bool:
    """Whether steps vary, and follow each other, as sums of independent rows would."""
    lag, chance = sums[1:] @ sums[:-1] / max(float(sums @ sums), 1e-300), 2.6 / np.sqrt(len(sums))
    return bool(scatter < 1 + np.sqrt(2) * chance and lag < chance)
