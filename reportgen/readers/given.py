"""Forecasts that were made elsewhere, from the columns that state them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from reportgen.arrays import Floats, Ints
from reportgen.config.families import parameterisation, shape_names
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, NormalForecast, QuantileForecast, SampleForecast
from reportgen.forecasts.levels import LevelPair
from reportgen.readers.assembly import Measured
from reportgen.readers.cells.columns import number_feature
from reportgen.readers.cells.numbers import non_negative, number_rows, numbers
from reportgen.readers.replicates import with_shared_errors_grouped
from reportgen.readers.table import Column
from reportgen.rows.observations import Feature, Predictions
from reportgen.words import listed, number
lazy from reportgen.forecasts.parametric import ParametricForecast

# An error this many times its sigma overflows in the moments of z.
_LARGEST_Z = 1e30


@dataclass(frozen=True)
class GivenForecast:
    """A forecast that may have gaps, and the columns it came from."""

    forecast: Forecast
    columns: Sequence[Feature]
    notes: tuple[str, ...] = ()

    def take(self, rows: Ints) -> GivenForecast:
        columns = [column.take(rows) for column in self.columns]
        return GivenForecast(self.forecast.take(rows), columns, self.notes)


def predictions(measured: Measured, given: GivenForecast, keys: Ints | None = None) -> Predictions:
    observations, keep, dropped = measured.complete(given.columns)
    keys = observations.rows if keys is None else keys[keep]
    forecast, notes = given.forecast.take(keep), (*given.notes, *measured.notes)
    return Predictions(
        with_shared_errors_grouped(observations, forecast), forecast, keys, dropped, notes
    )


def given_normal(
    mean: Column, std: Column | None, variance: Column | None, observed: Floats | None = None
) -> GivenForecast:
    """Without a spread, this is a point prediction."""
    centre, column = number_feature(mean), std or variance
    if column is None:
        return GivenForecast(NormalForecast(centre.values, np.zeros(len(centre.values))), [centre])
    spread = non_negative(column) if std else np.sqrt(non_negative(column))
    if observed is not None:
        tiny = (spread > 0) & (spread * _LARGEST_Z < np.abs(observed - centre.values))
        if tiny.any():
            raise column.refusal(tiny, "is too small to compute with. Correct it, or write 0.")
    forecast = NormalForecast(centre.values, spread)
    return GivenForecast(forecast, [centre, Feature(column.name, spread)])


def given_quantiles(
    by_level: Mapping[float, Column], observed: Floats | None = None
) -> GivenForecast:
    """Given the observed values, an infinite end is taken to lie just beyond all of them."""
    levels = sorted(by_level)
    columns = [by_level[level] for level in levels]
    values, features = _side_by_side(columns, allow_infinite=observed is not None)
    infinite, notes = np.isinf(values), []
    if observed is not None and infinite.any():
        for level, column, ends in zip(levels, columns, values.T, strict=True):
            if (inward := np.isinf(ends) & (np.sign(ends) != np.sign(level - 0.5))).any():
                raise column.refusal(inward, "is infinite on the wrong side for this level.")
        finite = pl.Series(np.append(values[~infinite], observed)).drop_nans().to_numpy()
        margin = 0.01 * np.ptp(finite) or 1
        low, high = finite.min() - margin, finite.max() + margin
        np.clip(values, low, high, out=values)
        notes.append(
            f"{columns[0].origin.place(np.flatnonzero(infinite.any(axis=1)))}: an infinite end "
            f"counts as held. For widths and scores it was put beyond all the data, at "
            f"{number(low)} or {number(high)}."
        )
    return GivenForecast(QuantileForecast(np.array(levels), values), features, tuple(notes))


def given_interval(
    lower: Column, upper: Column, level: float, observed: Floats | None = None
) -> GivenForecast:
    pair = LevelPair.central(level)
    return given_quantiles({pair.lower: lower, pair.upper: upper}, observed)


def given_half_width(mean: Column, half_width: Column, level: float) -> GivenForecast:
    centre, reach = number_feature(mean), Feature(half_width.name, non_negative(half_width))
    ends = np.array([centre.values - reach.values, centre.values + reach.values])
    forecast = QuantileForecast(np.array(LevelPair.central(level)), ends.T)
    return GivenForecast(forecast, [centre, reach])


def given_samples(members: Sequence[Column]) -> GivenForecast:
    values, columns = _side_by_side(members)
    return GivenForecast(SampleForecast(values), columns)


def given_distribution(family: Any, parameters: Mapping[str, Column]) -> GivenForecast:
    """`family` is one of scipy's."""
    # A shape may be infinite, as the upper end of a truncated normal is.
    columns = [
        Feature(column.name, numbers(column, allow_infinite=key in shape_names(family)))
        for key, column in parameters.items()
    ]
    stated = {key: column.values for key, column in zip(parameters, columns, strict=True)}
    with np.errstate(all="ignore"):
        values = parameterisation(family, stated)(**stated)
        valid = ~np.isnan(family.support(**values)[0]) & np.isfinite(values.get("scale", 1))
    if (bad := ~valid & ~np.isnan(np.array([*stated.values()])).any(axis=0)).any():
        at, origin = np.flatnonzero(bad), next(iter(parameters.values())).origin
        shown = listed([f"{key} = {column[at[0]]:g}" for key, column in stated.items()])
        raise InputError(
            f"{origin.place(at)}: there is no {family.name} distribution with {shown}. Check "
            "which column is which parameter."
        )
    # A row with a gap is dropped later. Until then, a complete one stands in for it.
    filled = {key: np.where(valid, one, one[np.argmax(valid)]) for key, one in values.items()}
    return GivenForecast(ParametricForecast.of(family, filled), columns)


def _side_by_side(
    columns: Sequence[Column], allow_infinite: bool = False
) -> tuple[Floats, list[Feature]]:
    values = number_rows(columns, allow_infinite)
    return values.T, [Feature(column.name, values[at]) for at, column in enumerate(columns)]
