"""What a dataset offers to fitted models: training rows, a test table and candidates."""

from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.errors import InputError
from reportgen.readers.assembly import Dropped, Measured, complete_rows, dropped_rows, reasons
from reportgen.readers.cells.columns import as_written, labels, number_feature
from reportgen.readers.cells.dates import seconds
from reportgen.readers.cells.units import check_same_unit
from reportgen.readers.features.choice import choose_features, roles_of
from reportgen.readers.gathering import open_table
from reportgen.readers.joins import rows_where
from reportgen.readers.leaked_rows import copied_rows
from reportgen.readers.row_choice import finished_trials
from reportgen.readers.source import Log, Source
from reportgen.readers.table import Request, Table
from reportgen.rows.dataset import Candidates, Training
from reportgen.rows.observations import Feature, Features, Observations
from reportgen.words import count, listed, number

FEWEST_ROWS = 5


def load_training(source: Source, log: Log) -> Training:
    config, roles = source.config, roles_of(source)
    if config.features is None:
        features, left_out = choose_features(source, roles)
    else:
        features = source.named_features
        used = {source.target.name, *(feature.name for feature in features)}
        left_out = {
            column.name: roles.get(column, "not listed under `features`")
            for column in source.table.columns
            if column.name and column.name not in used
        }
    test = None if config.test is None else _open(source, "test", features, log)
    candidates = None if config.candidates is None else _open(source, "candidates", features, log)
    source.check_features(features)
    for table in filter(None, [test, candidates]):
        features = _with_categories_of(table, features, log)
        replace(source, table=table).check_features(_like(one, table) for one in features)

    observations, _, dropped = source.measured(features).complete()
    _check_fit_is_possible(source, observations, dropped)
    training = Training(observations, dropped, left_out)
    if test:
        held_out, _, test_dropped = _test_rows(replace(source, table=test), features).complete()
        held_out, copies = _unseen(held_out, observations, source, test, log)
        training = replace(training, test=held_out, test_dropped=(*test_dropped, *copies))
    if candidates:
        training = replace(training, candidates=_candidates(candidates, features, log))
    return training


def _check_fit_is_possible(source: Source, observations: Observations, dropped: Dropped) -> None:
    name, observed = source.table.origin.name, observations.observed
    if len(observed) < FEWEST_ROWS:
        why = f" ({reasons(dropped)})" if dropped else ""
        raise InputError(
            f"{name} has too few rows to fit a model: {count(len(observed), 'usable row')}{why}. "
            f"At least {FEWEST_ROWS} are needed, and about 30 for a firm verdict."
        )
    if observed.min() == observed.max():
        raise InputError(
            f"{name}, column {source.target.name!r}: the target is constant ({number(observed[0])} "
            "in every row), so there is nothing to predict. Check that `target` is right."
        )


def _open(source: Source, key: str, features: Features, log: Log) -> Table:
    config, own = source.config, source.table
    names = [feature.name for feature in features]
    as_text = [one.name for one in features if one.categories]
    as_text += config.labelling_columns().values()
    reading = config.model_copy(update={"sheet": getattr(config, f"{key}_sheet")})
    table = open_table(
        getattr(config, key),
        f"the {key} table of {source.name}",
        Request(reading, names, None if key == "candidates" else as_text),
        source.place(key),
        config,
        source.config_file.folder,
    )
    # A table's name has its sheet only if the workbook has several.
    has_sheets = own.files and own.files[0].name != own.origin.name
    is_same = table.files == own.files[:1] and table.origin.name == own.origin.name
    if has_sheets and is_same and not reading.sheet:
        raise InputError(
            f"{source.place(key)}: this would read {own.origin.name}, which holds the training "
            f"rows. Name the sheet with `{key}_sheet`."
        )
    if key == "test":
        where = {name: values for name, values in config.where.items() if table.find(name)}
        table = finished_trials(rows_where(table, where, source.place), source.target.name, where)
        names.append(source.target.name)
    for name in names:
        check_same_unit(own.column(name), table.column(name, source.place(key)))
    log.add(table, f"{table.origin.name}: ")
    return table


def _like(feature: Feature, table: Table) -> Feature:
    """Read another table's column as the training table's was read."""
    column = table.column(feature.name)
    if feature.categories is not None:
        return replace(labels(column, feature.categories), name=feature.name)
    values = seconds(column) if feature.is_date else number_feature(column).values
    return replace(feature, values=values)


def _with_categories_of(table: Table, features: Features, log: Log) -> Features:
    """Give codes to the categories that only another table has."""
    widened = []
    for feature in features:
        known = feature.categories
        categories = known and _like(feature, table).categories
        if known and categories and (new := categories[len(known) :]):
            log.notes.append(
                f"{table.origin.name} has values of {feature.name} that no training row has: "
                f"{listed(new)}."
            )
        widened.append(replace(feature, categories=categories))
    return tuple(widened)


def _test_rows(test: Source, features: Features) -> Measured:
    """A test table need not have the training table's group and order."""
    named = test.config.labelling_columns()
    absent = {key: None for key, name in named.items() if not test.table.find(name)}
    test = replace(test, config=test.config.model_copy(update=absent))
    return test.measured(tuple(_like(feature, test.table) for feature in features))


def _unseen(
    test: Observations, training: Observations, source: Source, table: Table, log: Log
) -> tuple[Observations, Dropped]:
    copied, equal = copied_rows(training, test)
    if copied.all():
        raise InputError(
            f"{source.place('test')}: every row of {table.origin.name} is also a training row, so "
            "none is held out. Remove them from the training table, or remove `test` to "
            "cross-validate."
        )
    if kept := equal - int(copied.sum()):
        log.notes.append(
            f"Kept {count(kept, 'row')} of {table.origin.name} equal to a training row, since the "
            "data repeats such values by chance."
        )
    reason = f"the row of {table.origin.name} is a copy of a training row"
    return test.take(~copied), tuple(dropped_rows(reason, table.origin, test.rows[copied]))


def _candidates(table: Table, features: Features, log: Log) -> Candidates:
    inputs = [_like(feature, table) for feature in features]
    keep, dropped = complete_rows(inputs, table.origin)
    log.notes += [f"{table.origin.name}: {entry.in_words()}" for entry in dropped]
    kept = table if isinstance(keep, slice) else table.take(np.asarray(keep, bool))
    named = {column.name: column.cells for column in kept.columns if column.name}
    settings = pl.select(
        as_written(pl.lit(cells), cells.dtype).alias(name) for name, cells in named.items()
    )
    return Candidates(kept.origin.rows, tuple(feature.take(keep) for feature in inputs), settings)
