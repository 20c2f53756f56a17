"""A dataset's entry in the config in, its observations and given predictions out."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from reportgen.config.loading import ConfigFile
from reportgen.config.schema import FittedBase, HubConfig, PredictionsConfig
from reportgen.data.assembly import (
    Given,
    given_normal,
    given_quantiles,
    given_samples,
    predictions,
    with_series,
)
from reportgen.data.columns import labels, order_feature
from reportgen.data.dataset import Dataset, Predictions
from reportgen.data.hub import hub_predictions
from reportgen.data.source import Log, Source
from reportgen.data.table import Column
from reportgen.data.training import load_training
from reportgen.errors import InputError
from reportgen.forecasts.levels import Pair

Part = TypeVar("Part")


def load_dataset(name: str, config_file: ConfigFile) -> Dataset:
    """Raises if the table is unusable. A fault that spares some models is kept in the result."""
    source = Source.open(name, config_file)
    source.check_names()
    log = Log()
    log.add(source.table)
    models = config_file.config.models_on(name)
    fitted = any(isinstance(model, FittedBase) for model in models.values())
    training = _or_error(load_training, source, log) if fitted else None
    given = {}
    for model_name, model in models.items():
        if isinstance(model, PredictionsConfig):
            given[model_name] = _or_error(_column_predictions, source, model_name, model)
        elif isinstance(model, HubConfig):
            given[model_name] = _or_error(hub_predictions, source, model_name, model, log)
    target = source.target.name
    unit = source.table.units.get(target)
    return Dataset(
        name,
        f"{target} ({unit})" if unit else target,
        len(source.table),
        training,
        given,
        tuple(dict.fromkeys(log.files)),
        tuple(log.notes),
    )


def _or_error(load: Callable[..., Part], *arguments: object) -> Part | InputError:
    try:
        return load(*arguments)
    except InputError as error:
        # A fresh error, since the traceback would keep the whole table in memory.
        return InputError(str(error))


def _column_predictions(source: Source, name: str, model: PredictionsConfig) -> Predictions:
    measured = source.measured(source.named_features())
    given = _given(source, name, model)
    series, time = source.table.find("unique_id"), source.table.find("ds")
    if series is None or time is None:
        return predictions(measured, given)
    note = "Forecasts for one unique_id, or close together in ds, are not taken as independent."
    measured = with_series(measured, labels(series), measured.order or order_feature(time))
    return replace(predictions(measured, given), notes=(note,))


def _given(source: Source, name: str, model: PredictionsConfig) -> Given:
    def column(key: str) -> Column | None:
        named = getattr(model, key)
        return None if named is None else source.model_column(named, name, key)

    if model.quantiles:
        pairs = model.quantiles.items()
        return given_quantiles(
            {
                level: source.model_column(named, name, "quantiles", f"{level:g}")
                for level, named in pairs
            }
        )
    if model.samples:
        members = enumerate(model.samples)
        return given_samples(
            [source.model_column(named, name, "samples", at) for at, named in members]
        )
    if model.interval:
        lower = source.model_column(model.interval.lower, name, "interval", "lower")
        upper = source.model_column(model.interval.upper, name, "interval", "upper")
        pair = Pair.central(model.interval.level)
        return given_quantiles({pair.lower: lower, pair.upper: upper})
    mean = source.model_column(model.mean or "", name, "mean")
    return given_normal(mean, column("std"), column("variance"))
