"""The things along which a correction may vary, in the form in which they are fitted."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.caching import cached_property
from reportgen.config.model_base import BY_PREDICTION
from reportgen.config.names import matches, suggestion
from reportgen.corrections.effects import Effect, Role, column_of
from reportgen.corrections.lesson import Lesson
from reportgen.errors import InputError
from reportgen.rows.observations import Feature

# The outermost knots leave this share of the rows beyond them, where a line stays level.
BEYOND_THE_KNOTS = 0.02
# Up to this many cells, a matrix of rows by knots is the quickest way to sum by knot.
SMALL_MATRIX = 500_000


@dataclass(frozen=True)
class Term:
    """Each row belongs to a label, or is shared between the two knots on either side of it."""

    role: Role
    column: Feature
    knots: Floats | None
    typical: float
    """How large its amounts are expected to be, before the rows have had their say."""

    @classmethod
    def along(cls, role: Role, column: Feature, typical: float, knots: int = 3) -> Self:
        if column.categories is not None:
            return cls(role, column, None, typical)
        shares = np.linspace(BEYOND_THE_KNOTS, 1 - BEYOND_THE_KNOTS, knots)
        ordered = np.sort(column.values)
        places = np.unique(ordered[np.round(shares * (len(ordered) - 1)).astype(int)])
        return cls(role, column, places, typical)

    def __len__(self) -> int:
        return len(self.column.categories or ()) if self.knots is None else len(self.knots)

    def sums(self, values: Floats) -> Floats:
        """From folds by rows to folds by knots."""
        if self._matrix is not None:
            return values @ self._matrix
        totals = np.zeros((len(values), len(self)))
        for total, fold in zip(totals, values, strict=True):
            for at, share in self._shares:
                total += np.bincount(at, fold if self.knots is None else fold * share, len(self))
        return totals

    def by_row(self, amounts: Floats) -> Floats:
        """From folds by knots to folds by rows."""
        if self._matrix is not None:
            return amounts @ self._matrix.T
        below = amounts.take(self._shares[0][0], axis=1)
        if self.knots is None:
            return below
        return below + np.diff(amounts).take(self._shares[0][0], axis=1) * self._shares[1][1]

    def effect(self, amounts: Floats, seen: Floats) -> Effect:
        """Labels that no row had are left out, so that they are named when they turn up."""
        name, labels = self.column.name, self.column.categories or ()
        if self.knots is not None:
            knots = self.knots.tolist()
            return Effect(self.role, name, amounts.tolist(), knots, is_date=self.column.is_date)
        kept = np.flatnonzero(seen > 0) if seen.any() else np.arange(len(labels))
        return Effect(self.role, name, amounts[kept].tolist(), labels=[labels[at] for at in kept])

    @cached_property
    def _shares(self) -> list[tuple[Ints, Floats]]:
        values = self.column.values
        if self.knots is None:
            return [(values.astype(np.intp), np.ones(len(values)))]
        place = np.interp(values, self.knots, np.arange(len(self)))
        below = np.minimum(place.astype(np.intp), len(self) - 2)
        return [(below, below + 1 - place), (below + 1, place - below)]

    @cached_property
    def _matrix(self) -> Floats | None:
        rows = len(self.column.values)
        if rows * len(self) > SMALL_MATRIX:
            return None
        matrix = np.zeros((rows, len(self)))
        for at, share in self._shares:
            matrix[np.arange(rows), at] = share
        return matrix


def term_for(lesson: Lesson, role: Role, typical: float, knots: int = 3) -> list[Term]:
    """The term along the prediction, the width, the series or the horizon, if there is one."""
    column = column_of(role, "", lesson.forecast, lesson.inputs)
    return [Term.along(role, column, typical, knots)] if column else []


def named_term(lesson: Lesson, typical: float) -> list[Term]:
    """The term that `recalibrate_by` asks for, if it is set."""
    name, rows = lesson.settings.recalibrate_by, lesson.observations
    if name is None:
        return []
    columns: list[tuple[Role, Feature | None]] = [
        ("prediction", Feature(BY_PREDICTION, lesson.forecast.centre)),
        *(("feature", feature) for feature in rows.features),
        ("series", rows.series),
        ("horizon", rows.horizon),
    ]
    by_name = {column.name: (role, column) for role, column in columns if column}
    if not (found := matches(name, by_name)):
        raise InputError(f"recalibrate_by: {name!r} is not a feature. {suggestion(name, by_name)}")
    return [Term.along(*by_name[found[0]], typical, knots_for(len(rows)))]


def knots_for(rows: int) -> int:
    return 4 if rows < 100 else 5 if rows < 500 else 8 if rows < 5000 else 12
