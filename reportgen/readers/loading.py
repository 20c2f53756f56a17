"""A dataset's entry in the config in, its observations and given predictions out."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.config.given import HubConfig, PredictionsConfig
from reportgen.config.loading import ConfigFile
from reportgen.config.names import matches, suggestion
from reportgen.config.rules import NAIVE
from reportgen.config.schema import ModelConfig
from reportgen.errors import InputError
from reportgen.readers.column_models import ByLabel, ColumnModels
from reportgen.readers.gathering import dataset_table
from reportgen.readers.hubs.forecasts import hub_models
from reportgen.readers.row_choice import finished_trials, held_out_rows
from reportgen.readers.source import Log, Source
from reportgen.readers.table import Table, or_error
from reportgen.readers.training import load_training
from reportgen.rows.dataset import Dataset, Training
from reportgen.rows.observations import Predictions

Given = dict[str, Predictions | InputError]


def load_datasets(config_file: ConfigFile) -> list[Dataset]:
    """One for each dataset and target. One that cannot be read holds the error for its models."""
    datasets = []
    for name, config in config_file.config.datasets.items():
        table = or_error(_table, name, config_file)
        for target in config.targets:
            if not _entries(name, target, config_file):
                continue
            if isinstance(table, Table):
                loaded = or_error(_dataset, name, target, config_file, table)
            else:
                loaded = table
            datasets.append(
                loaded
                if isinstance(loaded, Dataset)
                else _unread(name, target, config_file, loaded)
            )
    return datasets


def _unread(name: str, target: str, config_file: ConfigFile, error: InputError) -> Dataset:
    whole, entries = config_file.config.datasets[name], _entries(name, target, config_file)
    title, config = whole.title(name, target), whole.for_target(target)
    given: Given = dict.fromkeys(entries, error)
    return Dataset(title, target, config, entries, 0, error, given, entry=name)


def _table(name: str, config_file: ConfigFile) -> Table:
    models = config_file.config.models_on(name).values()
    as_text = [*model.label_columns() for model in models]
    config, place = config_file.config.datasets[name], partial(config_file.place, "datasets", name)
    return dataset_table(config, config_file.folder, as_text, place, f"the table of {name}")


def _entries(name: str, target: str, config_file: ConfigFile) -> dict[str, ModelConfig]:
    models = config_file.config.models_on(name)
    return {key: entry for key, entry in models.items() if entry.target in (None, target)}


def _dataset(name: str, target: str, config_file: ConfigFile, table: Table) -> Dataset:
    whole, entries = config_file.config.datasets[name], _entries(name, target, config_file)
    of_columns = {key: one for key, one in entries.items() if isinstance(one, PredictionsConfig)}
    stated = [*whole.where, *(entry.by for entry in of_columns.values() if entry.by)]
    table = finished_trials(table, target, stated)
    held_out = held_out_rows(table, target, stated) if of_columns else table
    if len(of_columns) == len(entries):
        table = held_out
    source = Source(name, config_file, whole.for_target(target), table)
    source.check()
    log = Log(list(table.files), [*held_out.notes, *source.noise_notes()])
    judged = source if held_out is table else replace(source, table=held_out)
    columns = ColumnModels(judged, of_columns)
    loaded = {key: _by_label(or_error(columns.load, key)) for key in of_columns}
    log.notes += columns.notes
    for key, entry in entries.items():
        if isinstance(entry, HubConfig):
            loaded[key] = _by_label(or_error(hub_models, source, key, entry, log))
    training = or_error(_training, source, of_columns, log) if len(loaded) < len(entries) else None
    origins = _named({key: list(loaded.get(key, [None])) for key in entries})
    given = {
        model: _with_order(loaded[key][label], source)
        for model, (key, label) in origins.items()
        if key in loaded
    }
    unit, baseline = source.target.unit, _baseline(source, list(origins), given)
    return Dataset(
        name=whole.title(name, target),
        target=f"{source.target.name} ({unit})" if unit else source.target.name,
        config=source.config.model_copy(update={"baseline": baseline}),
        models={model: entries[key] for model, (key, _) in origins.items()},
        table_rows=len(table),
        training=training,
        given=given,
        files=tuple(dict.fromkeys(log.files)),
        notes=tuple(log.notes),
        entry=name,
        entries={model: (key, label) for model, (key, label) in origins.items() if label},
    )


def _by_label(models: ByLabel | InputError) -> ByLabel:
    return {None: models} if isinstance(models, InputError) else models


def _named(labels: dict[str, list[str | None]]) -> dict[str, tuple[str, str | None]]:
    """A model goes by its label, and by its entry's name too where that would not be unique."""
    times = Counter(label or entry for entry, own in labels.items() for label in own)
    return {
        f"{entry}-{label}" if label and times[label] > 1 else label or entry: (entry, label)
        for entry, own in labels.items()
        for label in own
    }


def _training(source: Source, entries: dict[str, PredictionsConfig], log: Log) -> Training:
    """A table of several models has each experiment several times, but a fit must see it once."""
    if source.config.window and not source.config.order:
        raise _window_needs_order(source)
    if stacked := next((name for name, entry in entries.items() if entry.by), None):
        first = ColumnModels(source, entries).first_rows_alike(stacked) == np.arange(
            len(source.table)
        )
        source = replace(source, table=source.table.take(first))
    return load_training(source, log)


def _with_order(model: Predictions | InputError, source: Source) -> Predictions | InputError:
    lacks_order = isinstance(model, Predictions) and model.observations.order is None
    return _window_needs_order(source) if source.config.window and lacks_order else model


def _window_needs_order(source: Source) -> InputError:
    return InputError(f"{source.place('window')}: this counts steps of `order`. Name that column.")


def _baseline(source: Source, models: list[str], given: Given) -> str | None:
    """As the model's name is spelt. None if the baseline is a model of another target."""
    stated = source.config.baseline
    if stated is None:
        return None
    if found := matches(stated, models):
        return found[0]
    if stated == NAIVE:
        return stated
    # A model that could not be read has its own message, and may hide the baseline's label.
    unread = any(isinstance(model, InputError) for model in given.values())
    if unread or len(source.config_file.config.datasets[source.name].targets) > 1:
        return None
    hint = suggestion(stated, [*models, NAIVE])
    raise InputError(f"{source.place('baseline')}: {stated!r} is not a model here. {hint}")
