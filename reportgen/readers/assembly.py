"""Columns with roles in, complete rows out. Files, hubs and arrays all pass through here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.arrays import UNBOUNDED, Bounds, Ints, Selection
from reportgen.config.datasets import TargetKeys
from reportgen.errors import InputError
from reportgen.readers.columns import (
    MOST_CATEGORIES,
    horizon_feature,
    id_feature,
    labels,
    order_feature,
)
from reportgen.readers.numbers import measurements
from reportgen.readers.table import Column, Origin
from reportgen.results.inputs import DroppedRows
from reportgen.rows.observations import Feature, Features, Observations
from reportgen.words import count, listed

MOST_ROWS_NAMED = 1000
MOST_FILES_NAMED = 5

Dropped = tuple[DroppedRows, ...]

_ROLE_READERS = {
    "group": labels,
    "order": order_feature,
    "series": labels,
    "horizon": horizon_feature,
    "id": id_feature,
}


@dataclass(frozen=True)
class Measured:
    """The columns of some observations, with NaN where a value is missing."""

    origin: Origin
    target: Feature
    features: Features = ()
    group: Feature | None = None
    order: Feature | None = None
    series: Feature | None = None
    horizon: Feature | None = None
    id: Feature | None = None
    noise_variance: Feature | None = None
    censoring: Ints | None = None
    bounds: Bounds = UNBOUNDED
    resolution: float = 0.0
    outcomes: str | None = None
    """The other table from which the target comes, and in which it may yet arrive."""

    @classmethod
    def of(cls, origin: Origin, target: Column, roles: Mapping[str, Column]) -> "Measured":
        values, censoring = measurements(target)
        labelling: dict[str, Any] = {key: _ROLE_READERS[key](one) for key, one in roles.items()}
        outcomes = None if target.origin is origin else target.origin.name
        measured = Feature(target.name, values)
        return cls(origin, measured, censoring=censoring, outcomes=outcomes, **labelling)

    def limited(self, stated: TargetKeys, target: Column) -> "Measured":
        """With the stated bounds and resolution."""
        low, high = stated.bounds or (None, None)
        low, high = -np.inf if low is None else low, np.inf if high is None else high
        if (outside := (self.target.values < low) | (self.target.values > high)).any():
            raise target.refusal(
                outside,
                f"is outside the `bounds`, {low:g} to {high:g}. Correct it, or widen the bounds.",
            )
        if self.censoring is not None:
            # Nothing is recorded beyond a detection limit, so nothing is scored there either.
            values = self.target.values
            least, most = float(np.nanmin(values)), float(np.nanmax(values))
            low = least if (self.censoring[values == least] < 0).any() else low
            high = most if (self.censoring[values == most] > 0).any() else high
        return replace(self, bounds=(low, high), resolution=stated.resolution or 0.0)

    def take(self, rows: Selection) -> "Measured":
        columns: dict[str, Any] = {
            key: column[rows] if isinstance(column, np.ndarray) else column.take(rows)
            for key, column in vars(self).items()
            if isinstance(column, Feature | Origin | np.ndarray)
        }
        return replace(self, features=tuple(one.take(rows) for one in self.features), **columns)

    def complete(self, also: Sequence[Feature] = ()) -> tuple[Observations, Selection, Dropped]:
        """The rows that have a value in every column, `also` included, and which those are."""
        name = self.origin.name
        for feature in self.features:
            if len(feature.categories or ()) > MOST_CATEGORIES:
                raise InputError(
                    f"{name}, column {feature.name!r}: there are more than {MOST_CATEGORIES} "
                    "categories. Merge the rare ones, use the column as `series` or `group`, or "
                    "leave it out of `features`."
                )
        roles = filter(None, [self.group, self.order, self.series, self.horizon])
        columns = [self.target, *also, *self.features, *roles]
        keep, dropped = complete_rows(columns, self.origin, self.outcomes)
        kept = self.take(keep) if dropped else self
        if not len(kept.origin.rows):
            raise InputError(f"{name} has no complete row: {reasons(dropped)}.")
        return kept._observations, keep, dropped

    @cached_property
    def _observations(self) -> Observations:
        """One object for all models that lack no row, so that they can share work."""
        return Observations(
            observed=self.target.values,
            rows=self.origin.rows,
            features=self.features,
            groups=self.group.values.astype(np.int64) if self.group else None,
            order=self.order,
            noise_variance=self.noise_variance.values if self.noise_variance else None,
            series=self.series,
            horizon=self.horizon,
            ids=self.id,
            censoring=self.censoring,
            bounds=self.bounds,
            resolution=self.resolution,
        )


def complete_rows(
    columns: Iterable[Feature], origin: Origin, outcomes: str | None = None
) -> tuple[Selection, Dropped]:
    """Each dropped row is counted once, under the first column that lacks a value.

    If the first column comes from a table of `outcomes`, the rows that lack it are waiting.
    """
    lacking = np.zeros(len(origin.rows), dtype=bool)
    dropped = []
    for at, column in enumerate(columns):
        missing = np.isnan(column.values)
        if missing.any():
            waiting = at == 0 and outcomes is not None
            reason = f"{column.name} is {f'not yet in {outcomes}' if waiting else 'missing'}"
            dropped += dropped_rows(reason, origin, origin.rows[missing & ~lacking], waiting)
            lacking |= missing
    # A slice takes views, so a table with nothing missing is not copied.
    return ~lacking if dropped else slice(None), tuple(dropped)


def dropped_rows(
    reason: str, origin: Origin, rows: Ints, waiting: bool = False
) -> list[DroppedRows]:
    """An entry for each of the first files, and one that counts the rest."""
    files = origin.by_file(rows)
    if waiting and len(files) > 1:  # No fault, so a count will do.
        names = listed([file for file, _ in files], 2)
        return [DroppedRows(reason=reason, count=len(rows), rows=[], file=names, waiting=True)]
    entries = [
        DroppedRows(
            reason=reason,
            count=len(own),
            rows=own[:MOST_ROWS_NAMED].tolist(),
            file=file if origin.offsets else None,
            waiting=waiting,
        )
        for file, own in files[:MOST_FILES_NAMED]
    ]
    if rest := files[MOST_FILES_NAMED:]:
        amount, others = sum(len(own) for _, own in rest), count(len(rest), "other file")
        entries.append(
            DroppedRows(reason=reason, count=amount, rows=[], file=others, waiting=waiting)
        )
    return entries


def reasons(dropped: Dropped) -> str:
    return listed([f"{entry.reason} in {count(entry.count, 'row')}" for entry in dropped])
