"""Measured rows with their labels, and the forecasts made for them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, wraps
from typing import Any, Concatenate

import numpy as np

from reportgen.arrays import UNBOUNDED, Bounds, Floats, Ints, Mask, Selection, is_all
from reportgen.caching import cached_property, once
from reportgen.forecasts import Forecast
from reportgen.results.inputs import DroppedRows


@dataclass(frozen=True)
class Feature:
    """One column. A category is stored as its index in `categories`, a date as epoch seconds."""

    name: str
    values: Floats
    categories: tuple[str, ...] | None = None
    is_date: bool = False
    gaps: Mask | None = None
    """The rows that had no number, and hold a stand-in that is not to be shown."""
    is_automatic: bool = False
    """Whether it merely stood beside given predictions, so that new rows may well lack it."""

    @cached_property
    def span(self) -> float:
        return float(np.ptp(self.values))

    def take(self, rows: Selection) -> Feature:
        gaps = None if self.gaps is None else self.gaps[rows]
        return replace(self, values=self.values[rows], gaps=gaps)


Features = tuple[Feature, ...]


@dataclass(frozen=True)
class Observations:
    """Measured rows, with nothing missing."""

    observed: Floats
    rows: Ints
    """Row numbers as a spreadsheet shows them; for arrays, positions from 0."""
    features: Features = ()
    groups: Ints | None = None
    """Equal codes mark rows that are not independent."""
    order: Feature | None = None
    noise_variance: Floats | None = None
    series: Feature | None = None
    """The very series that are forecast, as categories. Time replicates each of them."""
    horizon: Feature | None = None
    ids: Feature | None = None
    """What the user calls each row."""
    censoring: Ints | None = None
    """-1 where only `observed` or less is known, as for <0.1; 1 for that or more; else 0."""
    bounds: Bounds = UNBOUNDED
    resolution: float = 0.0
    """The step in which the target was recorded."""

    def __len__(self) -> int:
        return len(self.observed)

    def take(self, rows: Selection) -> Observations:
        if is_all(rows, len(self)):
            return self

        def taken(column: Any) -> Any:
            return column.take(rows) if isinstance(column, Feature) else column[rows]

        columns = {
            k: taken(v) for k, v in vars(self).items() if isinstance(v, Feature | np.ndarray)
        }
        return replace(self, features=tuple(map(taken, self.features)), **columns)

    def spans(self) -> tuple[Floats, Floats]:
        """The least and the most that each measurement may stand for."""
        if not self.resolution and self.censoring is None and self.bounds == UNBOUNDED:
            return self.observed, self.observed
        side = 0 if self.censoring is None else self.censoring
        open_below = (self.observed <= self.bounds[0]) | (side < 0)
        open_above = (self.observed >= self.bounds[1]) | (side > 0)
        # A limit such as <0.1 is not rounded.
        half_step = np.where(side == 0, self.resolution / 2, 0.0)
        return (
            np.where(open_below, -np.inf, self.observed - half_step),
            np.where(open_above, np.inf, self.observed + half_step),
        )


def once_per_table[Rows: "Observations | Feature | Predictions", **P, T](
    work: Callable[Concatenate[Rows, P], T],
) -> Callable[Concatenate[Rows, P], T]:
    """Models that forecast the same rows share the result, for as long as those rows live."""

    @wraps(work)
    def remembered(rows: Rows, /, *options: P.args, **named: P.kwargs) -> T:
        key = work.__qualname__, repr((options, named))
        return once(vars(rows).setdefault("_memo", {}), key, partial(work, rows, *options, **named))

    return remembered


@dataclass(frozen=True)
class Predictions:
    """A forecast for each of some observations, made without seeing them."""

    observations: Observations
    forecast: Forecast
    keys: Ints
    """Unique within a model; equal across a dataset's models where they forecast the same thing."""
    dropped: tuple[DroppedRows, ...] = ()
    notes: tuple[str, ...] = ()
    repeats: int = 1
    """How often each row appears, after repeated cross-validation."""
    corrected_constant: bool = False
    """One centre for all rows, which a correction may have moved a little from fold to fold."""

    @property
    def is_constant(self) -> bool:
        centre, observed = self.forecast.centre, self.observations.observed
        return self.corrected_constant or bool(np.ptp(centre) <= 1e-9 * np.ptp(observed))

    def places_of(self, keys: Ints) -> Ints:
        """The row that has each of these keys, or -1."""
        if (self.keys[1:] > self.keys[:-1]).all():  # As is usual, which spares a long sort.
            places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        else:
            ordered = np.argsort(self.keys, kind="stable")
            places = ordered.take(np.searchsorted(self.keys, keys, sorter=ordered), mode="clip")
        return np.where(self.keys[places] == keys, places, -1)

    def take(self, rows: Selection, observations: Observations | None = None) -> Predictions:
        """`observations` are those of these rows, if the caller has them already."""
        return replace(
            self,
            observations=observations or self.observations.take(rows),
            forecast=self.forecast.take(rows),
            keys=self.keys[rows],
        )
