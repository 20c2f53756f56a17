"""A dataset's entry in the config in, its observations and given predictions out."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from reportgen.config.families import scipy_family
from reportgen.config.fitted import FittedBase
from reportgen.config.given import HubConfig, PredictionsConfig
from reportgen.config.loading import ConfigFile
from reportgen.errors import InputError
from reportgen.readers.assembly import (
    GivenForecast,
    given_distribution,
    given_half_width,
    given_interval,
    given_normal,
    given_quantiles,
    given_samples,
    predictions,
    with_series,
)
from reportgen.readers.columns import kind_of, labels, order_feature
from reportgen.readers.hub import hub_predictions
from reportgen.readers.source import SERIES_COLUMNS, Log, Source
from reportgen.readers.table import Column
from reportgen.readers.training import load_training
from reportgen.rows.dataset import Dataset
from reportgen.rows.observations import Predictions

Part = TypeVar("Part")


def load_datasets(config_file: ConfigFile) -> list[Dataset]:
    """One for each dataset and target. One that cannot be read holds the error for its models."""
    datasets = []
    for name, config in config_file.config.datasets.items():
        try:
            datasets.append(load_dataset(name, config_file))
        except InputError as error:
            models = config_file.config.models_on(name)
            failed: dict[str, Predictions | InputError] = dict.fromkeys(models, error)
            datasets.append(Dataset(name, config.targets[0], config, models, 0, error, failed))
    return datasets


def load_dataset(name: str, config_file: ConfigFile) -> Dataset:
    """Raises if the table is unusable. A fault that spares some models is kept in the result."""
    source = Source.open(name, config_file)
    source.check()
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
        source.config,
        models,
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
    for series_name, time_name in SERIES_COLUMNS.items():
        series, time = source.table.find(series_name), source.table.find(time_name)
        # Prophet writes ds for a single series.
        if time and (series or (time_name == "ds" and kind_of(time) == "dates")):
            order = measured.order or order_feature(time)
            measured = with_series(measured, labels(series) if series else None, order)
            note = f"Forecasts close together in {order.name} are not taken as independent."
            return replace(predictions(measured, given), notes=(note,))
    return predictions(measured, given)


def _given(source: Source, name: str, model: PredictionsConfig) -> GivenForecast:
    def column(named: str, *keys: str | int) -> Column:
        found = source.model_column(named, name, *keys)
        return found if keys == ("variance",) else source.in_target_unit(found)

    if model.quantiles:
        pairs = model.quantiles.items()
        return given_quantiles({at: column(named, "quantiles", f"{at:g}") for at, named in pairs})
    if model.samples:
        return given_samples(
            [column(named, "samples", at) for at, named in enumerate(model.samples)]
        )
    if model.interval:
        ends = {
            key: column(named, "interval", key) for key, named in model.interval.columns().items()
        }
        if "half_width" in ends:
            return given_half_width(
                column(model.mean or "", "mean"), ends["half_width"], model.interval.level
            )
        return given_interval(ends["lower"], ends["upper"], model.interval.level)
    if model.distribution:
        parameters = {
            key: column(named, "distribution", key) for key, named in model.parameters.items()
        }
        return given_distribution(scipy_family(model.distribution["family"]), parameters)
    return given_normal(
        column(model.mean or "", "mean"),
        None if model.std is None else column(model.std, "std"),
        None if model.variance is None else column(model.variance, "variance"),
    )
