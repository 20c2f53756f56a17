"""Predictions that are handed over from Python."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from reportgen.arrays import Floats
from reportgen.config.datasets import Reading, TargetKeys
from reportgen.config.explain import first_fault
from reportgen.config.families import shape_names
from reportgen.config.names import suggestion
from reportgen.config.values import checked_level, is_frame
from reportgen.errors import InputError
from reportgen.forecasts import Forecast
from reportgen.readers.assembly import Measured
from reportgen.readers.cells.columns import feature, horizon_feature, labels
from reportgen.readers.cells.numbers import numbers
from reportgen.readers.features.gaps import presence, with_gap_label
from reportgen.readers.frames import as_array, cells_of, column_of, named_columns
from reportgen.readers.given import (
    GivenForecast,
    given_distribution,
    given_interval,
    given_normal,
    given_quantiles,
    given_samples,
    predictions,
)
from reportgen.readers.table import Column, Origin, row_numbers
from reportgen.rows.observations import Feature, Features, Predictions

_SPREADS = ("std", "variance", "quantiles", "samples", "lower", "distribution")
FORECAST_KEYWORDS = ("mean", *_SPREADS, "upper", "level")


class RowLabels(NamedTuple):
    """What is known of some rows before they are measured. NaN marks a missing value."""

    features: Features
    series: Feature | None
    horizon: Feature | None


def predictions_from_arrays(
    observed: Any,
    *,
    features: Any = None,
    groups: Any = None,
    order: Any = None,
    series: Any = None,
    horizon: Any = None,
    bounds: Any = None,
    resolution: float | None = None,
    **forecast: Any,
) -> Predictions:
    """Rows are matched by position, never by index, and are numbered from 0."""
    cells = cells_of("observed", observed)
    if cells.is_empty():
        raise InputError("observed is empty.")
    roles = {"groups": groups, "order": order, "series": series, "horizon": horizon}
    check_indexes({"observed": observed, **forecast, "features": features, **roles})
    origin = _origin(len(cells))
    columns = {
        "group" if name == "groups" else name: _broadcast(name, values, origin)
        for name, values in roles.items()
        if values is not None
    }
    target = Column("observed", cells, origin)
    limits = _target_keys(bounds, resolution)
    measured = Measured.of(origin, target, columns).limited(limits, target)
    given = _given(forecast, origin, measured.observations.observed)
    measured = measured.having(features=_features(features, origin))
    return predictions(measured.with_gaps_filled(), given)


def forecast_from_keywords(keywords: Mapping[str, Any], rows: int | None = None) -> Forecast:
    """The forecast that the keywords of `assess` state. No row of it may have a gap."""
    check_indexes(keywords)
    origin = _origin(_length(keywords) if rows is None else rows)
    given = _given(keywords, origin)
    for column in given.columns:
        if len(gaps := np.flatnonzero(np.isnan(column.values))):
            raise InputError(f"{origin.place(gaps)}: {column.name} is missing.")
    return given.forecast


def labels_from_arrays(
    rows: int, features: Any = None, series: Any = None, horizon: Any = None
) -> RowLabels:
    check_indexes({"features": features, "series": series, "horizon": horizon})
    origin = _origin(rows)
    stated = _features(features, origin)
    return RowLabels(
        (*(presence(one) for one in stated), *map(with_gap_label, stated)),
        None if series is None else labels(_broadcast("series", series, origin)),
        None if horizon is None else horizon_feature(_broadcast("horizon", horizon, origin)),
    )


def float_vector(name: str, values: Any) -> Floats:
    """One column of numbers, with NaN where one is missing or masked."""
    cells = cells_of(name, values)
    return numbers(Column(name, cells, _origin(len(cells))))


def _origin(rows: int) -> Origin:
    return Origin("The input", row_numbers(0, rows), Reading())


def _target_keys(bounds: Any, resolution: float | None) -> TargetKeys:
    ends = bounds.tolist() if isinstance(bounds, np.ndarray) else bounds
    try:
        return TargetKeys(bounds=ends, resolution=resolution or None)
    except ValidationError as error:
        raise InputError(": ".join(first_fault(error))) from None


def _parts(value: Any) -> list[Any]:
    """The arrays that one keyword holds."""
    if hasattr(value, "kwds"):
        return [*value.args, *value.kwds.values()]
    return list(value.values()) if isinstance(value, Mapping) else [value]


def _length(keywords: Mapping[str, Any]) -> int:
    arrays = (as_array(name, part) for name, value in keywords.items() for part in _parts(value))
    return max((len(array) for array in arrays if array.ndim), default=1)


def check_indexes(inputs: Mapping[str, Any]) -> None:
    """With the same labels in another order, pairing by label or by position may be meant."""
    indexes: list[tuple[str, Any]] = []
    for name, value in inputs.items():
        for part in _parts(value):
            index: Any = getattr(part, "index", None)
            if not hasattr(index, "equals") or any(index.equals(seen) for _, seen in indexes):
                continue
            for other, seen in indexes:
                if len(seen) == len(index) and set(seen) == set(index):
                    raise InputError(
                        f"{other} and {name} have the same index labels in different orders, and "
                        f"rows are paired by position. To pair them by label, reindex {name} like "
                        f"{other}. If the positions are right, pass .to_numpy() of each."
                    )
            indexes.append((name, index))


def _given(
    keywords: Mapping[str, Any], origin: Origin, observed: Floats | None = None
) -> GivenForecast:
    stated = {name: value for name, value in keywords.items() if value is not None}
    if unknown := [str(name) for name in stated if name not in FORECAST_KEYWORDS]:
        hint = suggestion(unknown[0], FORECAST_KEYWORDS)
        raise InputError(f"{unknown[0]!r} is not a keyword of a forecast. {hint}")
    if 0 < len(stated.keys() & {"lower", "upper", "level"}) < 3:
        raise InputError("An interval needs lower, upper and its level, such as level=0.9.")

    def column(name: str) -> Column:
        return _broadcast(name, stated[name], origin)

    match [name for name in _SPREADS if name in stated]:
        case ["std"] if "mean" in stated:
            return given_normal(column("mean"), column("std"), None, observed)
        case ["variance"] if "mean" in stated:
            return given_normal(column("mean"), None, column("variance"), observed)
        case ["quantiles"]:
            return given_quantiles(_quantile_columns(stated["quantiles"], origin), observed)
        case ["samples"]:
            return given_samples(_members(stated["samples"], origin))
        case ["lower"]:
            level = _coverage(stated["level"])
            return given_interval(column("lower"), column("upper"), level, observed)
        case ["distribution"]:
            return _distribution(stated["distribution"], origin)
    raise InputError(
        "Give one forecast: mean with std or variance, quantiles, samples, lower with upper and "
        "level, or a distribution."
    )


def _level(keyword: str, level: Any) -> float:
    try:
        return checked_level(float(level))
    except (ValueError, TypeError) as error:
        fault = error if isinstance(error, InputError) else f"{level!r} is not a level like 0.9."
        raise InputError(f"{keyword}: {fault}") from None


def _coverage(level: Any) -> float:
    if (coverage := _level("level", level)) in (0, 1):
        raise InputError(f"level must lie strictly between 0 and 1, not at {coverage:g}.")
    return coverage


def _distribution(frozen: Any, origin: Origin) -> GivenForecast:
    if not hasattr(frozen, "kwds"):
        raise InputError(
            "distribution must be a frozen distribution of scipy.stats, such as t(4, loc, scale)."
        )
    names = [*shape_names(frozen.dist), "loc", "scale"]
    values = dict(zip(names, frozen.args, strict=False)) | frozen.kwds or {"loc": 0}
    columns = {name: _broadcast(name, one, origin) for name, one in values.items()}
    return given_distribution(frozen.dist, columns)


def _quantile_columns(quantiles: Any, origin: Origin) -> dict[float, Column]:
    pairs = named_columns(quantiles) if is_frame(quantiles) else []
    if not pairs:
        raise InputError("quantiles must map levels to values, such as {0.1: low, 0.9: high}.")
    columns = {}
    for name, values in pairs:
        level = _level("quantiles", name)
        if level in columns:
            raise InputError(f"quantiles: the level {level:g} is given twice.")
        columns[level] = _broadcast(f"quantile {level:g}", values, origin)
    return columns


def _members(samples: Any, origin: Origin) -> list[Column]:
    if is_frame(samples):
        members = [values for _, values in named_columns(samples)]
    else:
        matrix = as_array("samples", samples)
        if matrix.ndim != 2 or len(matrix) != len(origin.rows):
            raise InputError(
                f"samples must be rows by members, with {len(origin.rows):,} rows, but has shape "
                f"{matrix.shape}. If it is members by rows, transpose it."
            )
        cells, rows = cells_of("samples", matrix.T.ravel()), len(matrix)
        members = [cells.slice(start, rows) for start in range(0, len(cells), rows)]
    if len(members) < 2:
        raise InputError("samples needs at least 2 members for each row.")
    return [column_of(f"sample {at}", values, origin) for at, values in enumerate(members)]


def _features(features: Any, origin: Origin) -> Features:
    if features is None:
        return ()
    if is_frame(features):
        pairs = named_columns(features)
    elif (array := as_array("features", features)).ndim == 2:
        pairs = [(f"x{at}", values) for at, values in enumerate(array.T)]
    else:
        pairs = [(str(getattr(features, "name", None) or "x"), features)]
    return tuple(feature(column_of(name, values, origin)) for name, values in pairs)


def _broadcast(name: str, values: Any, origin: Origin) -> Column:
    if as_array(name, values).ndim == 0:
        values = np.full(len(origin.rows), values)
    return column_of(name, values, origin)
