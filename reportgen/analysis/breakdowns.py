"""The errors by series, by horizon and by period."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from reportgen.analysis.checks.result import CheckResult
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.series import FAULTS
from reportgen.arrays import Floats, Ints, Mask, by_blocks
from reportgen.caching import cached_property
from reportgen.rows.clusters import Clusters
from reportgen.rows.dependence import step_codes
from reportgen.rows.observations import Feature
from reportgen.rows.regions import value_in_words

By = Literal["series", "horizon", "period"]

MOST_PERIODS, ROWS_IN_A_PERIOD = 26, 20


@dataclass(frozen=True)
class BreakdownTable:
    """One entry for each part, in the natural order of the parts."""

    by: By
    feature: Feature
    level: float | None
    values: Floats
    """The category's code, the horizon, or the order at which the period starts."""
    rows: Ints
    held: Floats
    held_low: Floats
    held_high: Floats
    mean_z: Floats
    std_z: Floats
    wis: Floats
    faults: Ints
    """Places in FAULTS."""
    deviance: Floats

    @property
    def flagged(self) -> Mask:
        return self.faults > 0

    @cached_property
    def labels(self) -> list[str]:
        if self.feature.categories is not None:
            return [self.feature.categories[code] for code in self.values.astype(int).tolist()]
        few = Feature(self.feature.name, self.values, None, self.feature.is_date)
        return [value_in_words(few, value) for value in self.values]

    @cached_property
    def worst_first(self) -> Ints:
        """Flagged parts first, and then by how surely they are off."""
        return np.lexsort((-self.deviance.round(6), ~self.flagged))

    def columns(self) -> dict[str, Any]:
        order = self.worst_first.tolist()
        names = ("rows", "held", "held_low", "held_high", "mean_z", "std_z", "wis")
        return {
            self.by: [self.labels[at] for at in order],
            **{name: getattr(self, name)[order] for name in names},
            "verdict": [FAULTS[fault] or "" for fault in self.faults[order].tolist()],
        }


def break_down(
    evidence: Evidence, history: Evidence, change: float | None, findings: Sequence[CheckResult]
) -> Iterator[BreakdownTable]:
    """Series and horizons of the rows that are judged, and periods of all rows."""
    if evidence.why_unjudged:
        return
    judged, rows = evidence.judged, evidence.judged.observations
    faults = next(finding.part_faults for finding in findings if finding.check == "series")
    if (tests := evidence.series_tests) and faults is not None:
        codes = np.arange(len(tests.sizes), dtype=float)
        yield _table(
            "series", judged, tests.feature, codes, tests.panel.clusters, tests.fits, faults
        )
    if rows.horizon and rows.horizon.span > 0:
        yield _along("horizon", judged, rows.horizon, *step_codes(rows.horizon), findings)
    order, steps = history.judged.observations.order, history.judged.dependence.steps
    if order and steps and len(steps.sizes) > 1 and history.rows >= 2 * ROWS_IN_A_PERIOD:
        starts = _period_starts(order, history.rows, change)
        distinct, codes_of_rows = step_codes(order)
        of_step = np.searchsorted(starts, distinct, side="right").astype(np.int16) - 1
        periods = by_blocks(of_step.take, codes_of_rows)
        yield _along("period", history.judged, order, starts, periods, findings)


def _period_starts(order: Feature, rows: int, change: float | None) -> Floats:
    """Equal runs of steps, counted back from the latest, that never straddle the change."""
    steps = step_codes(order)[0]
    length = -(-len(steps) // min(MOST_PERIODS, rows // ROWS_IN_A_PERIOD))
    stretches = [steps] if change is None else [steps[steps < change], steps[steps >= change]]
    parts = [
        *np.array_split(stretch, max(round(len(stretch) / length), 1)) for stretch in stretches
    ]
    return np.array([part[0] for part in parts if len(part)])


def _along(
    by: By,
    evidence: Evidence,
    feature: Feature,
    values: Floats,
    codes: Ints,
    findings: Sequence[CheckResult],
) -> BreakdownTable:
    """Parts are flagged where a check names them, so they spend no further false alarms."""
    faults = np.zeros(len(values), int)
    for finding in findings:
        for region in finding.regions if finding.fired else ():
            [stretch, *others] = region.where
            if stretch.along == feature.name and not others and stretch.category is None:
                low = -np.inf if stretch.low is None else stretch.low
                high = np.inf if stretch.high is None else stretch.high
                faults[(low <= values) & (values <= high)] = FAULTS.index(region.fault)
    fits = evidence.errors.fit_parts(codes, len(values))
    return _table(by, evidence, feature, values, Clusters(codes, len(values)), fits, faults)


def _table(
    by: By,
    evidence: Evidence,
    feature: Feature,
    values: Floats,
    parts: Clusters,
    fits: tuple[Floats, Floats],
    faults: Ints,
) -> BreakdownTable:
    filled, pair = parts.sizes > 0, evidence.forecast.main_interval
    rows = parts.sizes[filled].astype(int)

    def means(column: Floats | Mask) -> Floats:
        return parts.means(column)[filled]

    held = low = high = np.full(len(rows), np.nan)
    if pair:
        shares = parts.means(evidence.held)
        held = shares[filled]
        low, high = _held_range(held, rows / _inflation(by, evidence, parts, shares))
    errors = evidence.errors
    squares = np.maximum(means(errors.squares.values) * errors.std**2, 1e-12)
    std_z = np.where((rows > 1) & evidence.errors.has_width, fits[1][filled], np.nan)
    return BreakdownTable(
        by,
        feature,
        pair.coverage if pair else None,
        values[filled],
        rows // evidence.predictions.repeats,
        held,
        low,
        high,
        fits[0][filled],
        std_z,
        means(evidence.losses),
        faults[filled],
        rows * (squares - 1 - np.log(squares) + means(errors.z) ** 2),
    )


def _inflation(by: By, evidence: Evidence, parts: Clusters, shares: Floats) -> Floats | float:
    """Of each part's share of rows that are held."""
    held, steps, count = evidence.held, evidence.dependence.steps, len(shares)
    if by == "series" and evidence.series_tests:
        return evidence.series_tests.memory(held)[parts.sizes > 0]
    if by == "period" and steps and count == len(steps.sizes):
        return evidence.dependence.inflation(held).factor
    within = by_blocks(lambda inside, codes: inside - shares[codes], held, parts.codes)
    # The rows of a date are spread over its horizons, so each has only a part of what they share.
    return 1 + (evidence.dependence.inflation(within).factor - 1) / (
        count if by == "horizon" else 1
    )


def _held_range(held: Floats, rows: Floats) -> tuple[Floats, Floats]:
    """Wilson's 95% interval."""
    pull = 1.96**2 / rows
    centre = (held + pull / 2) / (1 + pull)
    margin = np.sqrt(pull * held * (1 - held) + pull**2 / 4) / (1 + pull)
    return np.minimum(centre - margin, held).clip(0), np.maximum(centre + margin, held).clip(0, 1)
