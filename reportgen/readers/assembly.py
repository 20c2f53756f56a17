"""Columns with roles in, complete rows out. Files, hubs and arrays all pass through here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.arrays import Ints, Selection
from reportgen.config.datasets import TargetKeys
from reportgen.errors import InputError
from reportgen.readers.cells.columns import (
    MOST_CATEGORIES,
    horizon_feature,
    id_feature,
    labels,
    order_feature,
)
from reportgen.readers.cells.numbers import measurements
from reportgen.readers.features.gaps import MISSING, without_gaps
from reportgen.readers.table import Column, Origin
from reportgen.results.inputs import DroppedRows
from reportgen.rows.observations import Feature, Observations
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
    """Observations that may still have gaps, which are NaN."""

    origin: Origin
    observations: Observations
    target: str
    group: Feature | None
    outcomes: str | None
    """The other table from which the target comes, and in which it may yet arrive."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, origin: Origin, target: Column, roles: Mapping[str, Column]) -> Measured:
        """`roles` has the columns that label the rows, by their keys in a config."""
        values, censoring = measurements(target)
        read = {key: _ROLE_READERS[key](column) for key, column in roles.items()}
        group = read.get("group")
        observations = Observations(
            observed=values,
            rows=origin.rows,
            groups=np.nan_to_num(group.values).astype(np.int64) if group else None,
            order=read.get("order"),
            series=read.get("series"),
            horizon=read.get("horizon"),
            ids=read.get("id"),
            censoring=censoring,
        )
        outcomes = None if target.origin is origin else target.origin.name
        return cls(origin, observations, target.name, group, outcomes)

    def having(self, **fields: Any) -> Measured:
        return replace(self, observations=replace(self.observations, **fields))

    def limited(self, stated: TargetKeys, target: Column) -> Measured:
        """With the stated bounds and resolution."""
        values, censoring = self.observations.observed, self.observations.censoring
        low, high = stated.bounds or (None, None)
        low, high = -np.inf if low is None else low, np.inf if high is None else high
        if (outside := (values < low) | (values > high)).any():
            raise target.refusal(
                outside,
                f"is outside the `bounds`, {low:g} to {high:g}. Correct it, or widen the bounds.",
            )
        if censoring is not None:
            # Nothing is recorded beyond a detection limit, so nothing is scored there either.
            least, most = float(np.nanmin(values)), float(np.nanmax(values))
            low = least if (censoring[values == least] < 0).any() else low
            high = most if (censoring[values == most] > 0).any() else high
        return self.having(bounds=(low, high), resolution=stated.resolution or 0.0)

    def with_gaps_filled(self) -> Measured:
        """For given predictions, which need no feature to be judged."""
        rows = self.observations
        features, notes = without_gaps(rows.features, rows.observed)
        return replace(self.having(features=features), notes=notes)

    def take(self, rows: Selection) -> Measured:
        origin, group = self.origin.take(rows), self.group and self.group.take(rows)
        return replace(self, origin=origin, observations=self.observations.take(rows), group=group)

    def complete(self, also: Sequence[Feature] = ()) -> tuple[Observations, Selection, Dropped]:
        """The rows that have a value in every column, `also` included, and which those are."""
        name, rows = self.origin.name, self.observations
        for feature in rows.features:
            if len(set(feature.categories or ()) - {MISSING}) > MOST_CATEGORIES:
                raise InputError(
                    f"{name}, column {feature.name!r}: there are more than {MOST_CATEGORIES} "
                    "categories. Merge the rare ones, use the column as `series` or `group`, or "
                    "leave it out of `features`."
                )
        roles = filter(None, [self.group, rows.order, rows.series, rows.horizon])
        columns = [Feature(self.target, rows.observed), *also, *rows.features, *roles]
        keep, dropped = complete_rows(columns, self.origin, self.outcomes)
        # Models that lack no row get one object, so that they can share work.
        return rows.take(keep) if dropped else rows, keep, dropped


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
    if lacking.all():
        raise InputError(f"{origin.name} has no complete row: {reasons(dropped)}.")
    # A slice takes views, so a table with nothing missing is not copied.
    return ~lacking if dropped else slice(None), tuple(dropped)


def dropped_rows(
    reason: str, origin: Origin, rows: Ints, waiting: bool = False
) -> list[DroppedRows]:
    """An entry for each of the first files, and one that counts the rest."""
    files = origin.by_file(rows)
    entry = partial(DroppedRows, reason=reason, waiting=waiting)
    if waiting and len(files) > 1:  # No fault, so a count will do.
        return [entry(count=len(rows), rows=[], file=listed([file for file, _ in files], 2))]
    entries = [
        entry(
            count=len(own),
            rows=own[:MOST_ROWS_NAMED].tolist(),
            file=file if origin.offsets else None,
        )
        for file, own in files[:MOST_FILES_NAMED]
    ]
    if rest := [len(own) for _, own in files[MOST_FILES_NAMED:]]:
        entries.append(entry(count=sum(rest), rows=[], file=count(len(rest), "other file")))
    return entries


def reasons(dropped: Sequence[DroppedRows]) -> str:
    return listed([f"{entry.reason} in {count(entry.count, 'row')}" for entry in dropped])
