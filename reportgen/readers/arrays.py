"""Predictions that are handed over from Python."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reportgen.config.datasets import Reading
from reportgen.config.values import checked_level, is_frame
from reportgen.errors import InputError
from reportgen.readers.assembly import (
    GivenForecast,
    Measured,
    given_normal,
    given_quantiles,
    given_samples,
    predictions,
)
from reportgen.readers.columns import feature, labels, number_feature, order_feature
from reportgen.readers.frames import as_array, cells_of, column_of, named_columns
from reportgen.readers.table import Column, Origin, row_numbers
from reportgen.rows.observations import Feature, Predictions


def predictions_from_arrays(
    observed: Any,
    *,
    mean: Any = None,
    std: Any = None,
    variance: Any = None,
    quantiles: Any = None,
    samples: Any = None,
    features: Any = None,
    groups: Any = None,
    order: Any = None,
) -> Predictions:
    """Rows are matched by position, never by index, and are numbered from 0."""
    cells = cells_of("observed", observed)
    if cells.is_empty():
        raise InputError("observed is empty.")
    inputs = {"observed": observed, "mean": mean, "std": std, "variance": variance}
    inputs |= {"quantiles": quantiles, "samples": samples, "features": features}
    _check_indexes(inputs | {"groups": groups, "order": order})
    origin = Origin("The input", row_numbers(0, len(cells)), Reading())
    given = _given(origin, mean, std, variance, quantiles, samples)
    measured = Measured(
        origin.name,
        origin.rows,
        number_feature(Column("observed", cells, origin)),
        () if features is None else tuple(_features(features, origin)),
        None if groups is None else labels(column_of("groups", groups, origin)),
        None if order is None else order_feature(column_of("order", order, origin)),
    )
    return predictions(measured, given)


def _check_indexes(inputs: dict[str, Any]) -> None:
    """With the same labels in another order, pairing by label or by position may be meant."""
    indexes: list[tuple[str, Any]] = []
    for name, value in inputs.items():
        for part in value.values() if isinstance(value, Mapping) else [value]:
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
    origin: Origin, mean: Any, std: Any, variance: Any, quantiles: Any, samples: Any
) -> GivenForecast:
    spreads = {"std": std, "variance": variance, "quantiles": quantiles, "samples": samples}
    forms = [name for name, value in spreads.items() if value is not None]
    if len(forms) != 1 or (mean is None and quantiles is None and samples is None):
        raise InputError("Give one forecast: mean with std or variance, quantiles, or samples.")
    if quantiles is not None:
        return given_quantiles(_quantile_columns(quantiles, origin))
    if samples is not None:
        return given_samples(_members(samples, origin))
    return given_normal(
        _broadcast("mean", mean, origin),
        None if std is None else _broadcast("std", std, origin),
        None if variance is None else _broadcast("variance", variance, origin),
    )


def _quantile_columns(quantiles: Any, origin: Origin) -> dict[float, Column]:
    pairs = named_columns(quantiles) if is_frame(quantiles) else []
    if not pairs:
        raise InputError("quantiles must map levels to values, such as {0.1: low, 0.9: high}.")
    columns = {}
    for name, values in pairs:
        try:
            level = checked_level(float(name))
        except ValueError as error:
            fault = error if isinstance(error, InputError) else f"{name!r} is not a level like 0.9."
            raise InputError(f"quantiles: {fault}") from None
        if level in columns:
            raise InputError(f"quantiles: the level {level:g} is given twice.")
        columns[level] = _broadcast(f"quantile {level:g}", values, origin)
    return columns


def _members(samples: Any, origin: Origin) -> list[Column]:
    if is_frame(samples):
        members = [values for _, values in named_columns(samples)]
    else:
        matrix = samples if np.ma.isMaskedArray(samples) else as_array("samples", samples)
        if matrix.ndim != 2 or len(matrix) != len(origin.rows):
            raise InputError(
                f"samples must be rows by members, with {len(origin.rows):,} rows, but has shape "
                f"{matrix.shape}. If it is members by rows, transpose it."
            )
        members = list(matrix.T)
    if len(members) < 2:
        raise InputError("samples needs at least 2 members for each row.")
    return [column_of(f"sample {at}", values, origin) for at, values in enumerate(members)]


def _features(features: Any, origin: Origin) -> list[Feature]:
    if is_frame(features):
        pairs = named_columns(features)
    elif (array := as_array("features", features)).ndim == 2:
        pairs = [(f"x{at}", values) for at, values in enumerate(array.T)]
    else:
        pairs = [(str(getattr(features, "name", None) or "x"), features)]
    return [feature(column_of(name, values, origin)) for name, values in pairs]


def _broadcast(name: str, values: Any, origin: Origin) -> Column:
    if as_array(name, values).ndim == 0:
        values = np.full(len(origin.rows), values)
    return column_of(name, values, origin)
