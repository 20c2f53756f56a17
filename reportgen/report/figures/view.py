"""A model's rows as figures see them: as configured, or after its correction."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen import words
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.evidence import Evidence
from reportgen.arrays import (
    Floats,
    Ints,
    Mask,
    Selection,
    by_blocks,
    even_shares,
    generator,
    random_rows,
    total,
)
from reportgen.caching import cached_property
from reportgen.report.figures.chart import BLUE, GREEN, Axis
from reportgen.report.judged import JudgedModel
from reportgen.rows.observations import Observations
from reportgen.rows.regions import value_in_words

Z_LABEL = "Error in sigmas, z"
MOST_POINTS = 20_000
MOST_TIPS = 150


@dataclass(frozen=True)
class View:
    model: JudgedModel
    diagnosis: Diagnosis
    evidence: Evidence
    """The rows that have a z."""
    raw: View | None = None
    """For a calibrated view, the one as configured."""

    @classmethod
    def of(cls, model: JudgedModel) -> View | None:
        if model.diagnosis is None or model.diagnosis.evidence.why_unjudged:
            return None
        return cls(model, model.diagnosis, model.diagnosis.evidence.judged)

    @cached_property
    def calibrated(self) -> View | None:
        """With an order it lacks the first rows, which only teach. Large tables are sampled."""
        diagnosis = self.model.advice.corrected_diagnosis if self.model.advice else None
        if diagnosis is None or diagnosis.evidence.why_unjudged:
            return None
        evidence = diagnosis.evidence.judged
        if not (
            shared := self.evidence.predictions.places_of(evidence.predictions.keys) >= 0
        ).all():
            evidence = replace(evidence, predictions=evidence.predictions.take(shared))
        return View(self.model, diagnosis, evidence, self)

    @property
    def as_configured(self) -> View:
        return self.raw or self

    @cached_property
    def before(self) -> Selection:
        """Where this view's rows are in the view as configured."""
        if self.raw is None:
            return slice(None)
        return self.raw.evidence.predictions.places_of(self.evidence.predictions.keys)

    @property
    def colour(self) -> str:
        return GREEN if self.raw else BLUE

    @property
    def count(self) -> int:
        return self.evidence.rows if self.evidence.predictions.repeats == 1 else len(self.rows)

    @cached_property
    def rows(self) -> Ints:
        """Each row once. Of repeated folds, the one that gave it its middle error."""
        z, numbers = self.evidence.errors.z, self.evidence.observations.rows
        if self.evidence.predictions.repeats == 1:
            return np.arange(len(z))
        ordered = np.lexsort((z, numbers))
        _, first, counts = np.unique(numbers[ordered], return_index=True, return_counts=True)
        return ordered[first + counts // 2]

    @cached_property
    def sample(self) -> Ints:
        """The rows that a scatter plot shows."""
        columns = self.evidence.errors.z, self.evidence.observed
        if self.evidence.predictions.repeats == 1:
            return thinned(MOST_POINTS, *columns)
        return self.rows[thinned(MOST_POINTS, *(column[self.rows] for column in columns))]

    @property
    def sample_in_words(self) -> str:
        if len(self.sample) == self.count:
            return ""
        return f" {len(self.sample):,} of {self.count:,} rows are shown, with the extremes."

    def rows_for_share_below(self, levels: Floats) -> int:
        """The independent rows in which the share below these levels would vary as much."""
        z = self.as_configured.evidence.errors.z
        return self._independent(z, levels[np.argmin(abs(levels - 0.5))])

    def rows_for_share_held(self, stated: Floats) -> int:
        """The same for intervals. Rows share the size of their errors less than the sign."""
        z = self.as_configured.evidence.errors.z
        return self._independent(abs(z), stated[np.argmin(abs(stated - 0.7))])

    @cached_property
    def z(self) -> Floats:
        """Each row's z. Rows that have only a range for it are spread evenly over that range.

        These are the quantile residuals of Dunn and Smyth (1996), with the golden-ratio sequence
        in place of random numbers.
        """
        errors = self.evidence.errors
        if errors.is_exact:
            return errors.z
        placement, way = errors.placement, np.empty(len(errors))
        alike = np.argsort(errors.z if placement.cases is None else placement.cases, kind="stable")
        way[alike] = even_shares(len(way))
        # Small probabilities are exact, those near 1 are not.
        side = np.where(placement.low > -placement.high, -1.0, 1.0)
        start, end = ndtr(side * placement.low), ndtr(side * placement.high)
        chance = placement.by_row(start) + way * placement.by_row(end - start)
        z = placement.by_row(side) * ndtri(chance)
        return np.where(np.isfinite(z), z, errors.z)

    @cached_property
    def z_axis(self) -> Axis:
        """A wild row does not flatten the others. Both views share it, if they are alike enough."""
        low, high = np.quantile(self.z, [0.1, 0.9])
        reach = max(3 * (high - low), 8)
        within = float(min(low, 0) - reach), float(max(high, 0) + reach)
        before = self.as_configured.z[self.as_configured.rows]
        shared = np.clip([before.min(), before.max()], *within).tolist()
        is_alike = np.ptp(shared) < 3 * np.ptp(self.z)
        return Axis(Z_LABEL, includes=[-2, 2, *(shared if is_alike else ())], within=within)

    def tips(self, rows: Ints) -> dict[int, str]:
        evidence, errors = self.evidence, self.evidence.errors
        centre = evidence.forecast.centre
        # Rows in one slot between quantiles share a z, and the furthest of them are the oddest.
        distances = abs(evidence.observed[rows] - centre[rows])
        oddness = np.lexsort((distances, abs(errors.z[rows]))).argsort().astype(float)
        return tips(evidence.observations, centre, rows, oddness)

    def _independent(self, values: Floats, share: float) -> int:
        """From the rows as configured, so that a wider range cannot flatter a correction."""
        cut = np.quantile(values[random_rows(len(values), MOST_POINTS)], share)
        # Between quantiles many rows share a z. They go to whichever side keeps the share nearer.
        below = min(
            values < cut, values <= cut, key=lambda side: abs(total(side) / len(side) - share)
        )
        factor, rows = self.as_configured.evidence.dependence.inflation(below).factor, self.count
        return int(np.clip(round(len(self.evidence.observed) / factor), min(3, rows), rows))


def tips(
    observations: Observations, expected: Floats, rows: Ints, oddness: Floats
) -> dict[int, str]:
    """Names the oddest of these rows, by their place in `rows`. The very oddest comes last."""
    places = np.argsort(oddness, kind="stable")[-MOST_TIPS:]
    chosen, found = observations.take(rows[places]), {}
    for at, place in enumerate(places):
        name = f"Row {chosen.rows[at]}"
        labels = [chosen.ids] if chosen.ids else [chosen.series, chosen.order]
        if named := [value_in_words(label, label.values[at]) for label in labels if label]:
            name = f"{words.shortened(', '.join(named), 60)} ({name.lower()})"
        limit = "" if chosen.censoring is None else ("", ">", "<")[chosen.censoring[at]]
        measured = f"{chosen.observed[at]:,.7g}".replace("-", "−")
        found[int(place)] = (
            f"{name}: measured {limit}{measured}, expected {words.number(expected[rows[place]], 4)}"
        )
    return found


def has_ties(evidence: Evidence, levels: Iterable[float]) -> bool:
    """Whether any measurement may lie on either side of its quantile at one of these levels."""
    if evidence.errors.is_exact:
        return False
    (low, high), slack = evidence.observations.spans(), evidence.forecast.rounding

    def is_tied(low: Floats, high: Floats, end: Floats) -> Mask:
        return (low - slack <= end) & (end <= high + slack)

    ends = map(evidence.forecast.quantile, levels)
    return any(by_blocks(is_tied, low, high, end).any() for end in ends)


def thinned(most: int, *columns: Floats) -> Ints:
    """About `most` rows at random, and the extremes of each column."""
    rows = len(columns[0])
    if rows <= most:
        return np.arange(rows)
    kept = [generator().choice(rows, most, replace=False, shuffle=False)]
    for column in columns:
        low, high = column[kept[0]].min(), column[kept[0]].max()
        for beyond, sign in ((column < low, 1), (column > high, -1)):
            outer = np.flatnonzero(beyond)
            kept.append(outer[np.argsort(sign * column[outer])[:5]])
    return np.unique(np.concatenate(kept))


def off_scale(values: Floats, within: tuple[float, float], unit: str = "") -> str:
    beyond = values[(values < within[0]) | (values > within[1])]
    if not len(beyond):
        return ""
    furthest = words.number(beyond[np.argmax(abs(beyond))]) + unit
    if len(beyond) == 1:
        return f" The arrowhead is off the scale, at {furthest}."
    return f" Arrowheads are off the scale, as far as {furthest}."
