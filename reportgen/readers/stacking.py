"""Long tables, in which several models forecast the same outcomes one under another."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import polars as pl

from reportgen.arrays import Floats, Ints
from reportgen.config.names import folded
from reportgen.readers.columns import kind_of, labels
from reportgen.readers.hub_files import MODEL_COLUMNS, shares_truth
from reportgen.readers.table import Column, Table

MOST_MODELS = 500

_CELLS_SAMPLED = 5000
_FEWEST_SHARED = 5
_NEARLY_ALL = 0.98
_MODEL, _OUTCOME = " model", " outcome"


def stacked_by(table: Table, observed: Floats, ignore: Collection[str]) -> Column | None:
    """The column under whose labels the same outcomes recur, if there is one.

    `ignore` names the forecast's own columns, and those that may repeat an outcome by right.
    """
    ignored = [table.find(name) for name in ignore]
    others = [one for one in table.columns if not any(one is other for other in ignored)]
    found = [
        column
        for column in others
        if _could_name_models(column)
        and _outcomes_recur(column, observed, [one for one in table.columns if one is not column])
    ]
    return max(found, key=lambda one: (_says_model(one), one.cells.n_unique()), default=None)


def first_rows_alike(
    models: Floats, observed: Floats, stated: Sequence[Column], others: Sequence[Column]
) -> Ints:
    """For each row, the position of the first row that forecasts the same thing.

    The `stated` columns say what is forecast. Of the `others`, those do on which the models agree.
    """
    frame = _frame(models, observed, [*stated, *others])
    keys = frame.columns[1 : 2 + len(stated)]
    if not stated or not _tell_apart(frame, keys):
        keys = _identifying(frame, keys)
    things = frame.select(_MODEL, thing=frame.select(keys).hash_rows())
    things = things.with_columns(
        repeat=pl.int_range(pl.len()).over(_MODEL, "thing")
    ).with_row_index()
    return things.select(pl.col("index").min().over("thing", "repeat")).to_series().to_numpy()


def _says_model(column: Column) -> bool:
    return folded(column.name).strip(".") in map(folded, MODEL_COLUMNS)


def _could_name_models(column: Column) -> bool:
    some = column.cells.gather_every(len(column.cells) // _CELLS_SAMPLED + 1)
    if not column.name or not 1 < some.drop_nulls().n_unique() <= min(MOST_MODELS, len(some) / 3):
        return False
    return _says_model(column) or not (shares_truth(column.name) or kind_of(column) == "dates")


def _outcomes_recur(column: Column, observed: Floats, others: Sequence[Column]) -> bool:
    """Judged on the two commonest labels, and without a usual outcome such as 0."""
    codes = labels(column).values
    known = ~np.isnan(codes) & ~np.isnan(observed)
    sizes = np.bincount(codes[known].astype(int), minlength=2)
    pair = np.argsort(-sizes, kind="stable")[:2]
    at = np.flatnonzero(known & np.isin(codes, pair))
    outcomes = pl.Series(observed[at])
    if outcomes.n_unique() < 2 or not sizes[pair[1]]:
        return False
    if outcomes.n_unique() > 2:
        at = at[(outcomes != outcomes.mode().min()).to_numpy()]
    large, small = (observed[at][codes[at] == code] for code in pair)
    if min(len(large), len(small)) < _FEWEST_SHARED:
        return False
    shared = np.isin(small[:: len(small) // _CELLS_SAMPLED + 1], large).mean()
    by_chance = pl.Series(large).is_duplicated().to_numpy().mean()
    if shared < 0.5:
        return False
    # Values that are common would be shared anyway, so there the rows must pair up as well.
    if _says_model(column) or (by_chance < 0.2 and shared > 0.7):
        return True
    if len(np.unique(small)) >= _FEWEST_SHARED and np.array_equal(large, small):
        return True
    frame = _frame(codes, observed, others)[at]
    return any(_agree_on_outcome(frame, keys) for keys in _pairings(frame))


def _frame(models: Floats, observed: Floats, columns: Sequence[Column]) -> pl.DataFrame:
    cells = {str(at): column.cells for at, column in enumerate(columns)}
    return pl.DataFrame({_MODEL: models, _OUTCOME: observed, **cells})


def _pairings(frame: pl.DataFrame) -> Iterator[list[str]]:
    """The columns that pair the rows of two labels with no help from the outcome, if any do."""
    keys = _identifying(frame, [_OUTCOME])[1:]
    outcomes = frame[_OUTCOME].n_unique()
    keys = [k for k in keys if not frame[k].n_unique() == outcomes == frame.n_unique([k, _OUTCOME])]
    if keys and _tell_apart(frame, keys):
        yield keys


def _agree_on_outcome(frame: pl.DataFrame, keys: list[str]) -> bool:
    pairs = _matches(frame, keys)
    return pairs >= 4 * _FEWEST_SHARED and _matches(frame, [*keys, _OUTCOME]) >= _NEARLY_ALL * pairs


def _identifying(frame: pl.DataFrame, keys: list[str]) -> list[str]:
    """Add the columns that belong to the thing forecast. A model's own would part its matches."""
    kept = {name: _matches(frame, [*keys, name]) for name in frame.columns[1:] if name not in keys}
    matches = _matches(frame, keys)
    for name in sorted(kept, key=lambda name: -kept[name]):
        share = _NEARLY_ALL if _tell_apart(frame, keys) else 0.5
        if (
            kept[name] >= share * matches
            and (left := _matches(frame, [*keys, name])) >= share * matches
        ):
            keys, matches = [*keys, name], left
    return keys


def _tell_apart(frame: pl.DataFrame, keys: list[str]) -> bool:
    return frame.select(_MODEL, *keys).hash_rows().n_unique() == frame.height


def _matches(frame: pl.DataFrame, keys: list[str]) -> int:
    """How many rows can be paired with an earlier model's row that is equal in these columns."""
    things = frame.select(_MODEL, thing=frame.select(keys).hash_rows())
    most = things.group_by(pl.all()).len().group_by("thing").agg(pl.col("len").max())
    return frame.height - int(most["len"].sum())
