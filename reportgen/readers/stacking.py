"""Long tables, in which several models forecast the same outcomes one under another."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from reportgen.arrays import Floats, Ints
from reportgen.config.names import folded
from reportgen.readers.cells.columns import kind_of, labels
from reportgen.readers.headings import MODEL_COLUMNS, shares_truth
from reportgen.readers.table import Column, Table

MOST_MODELS = 500

_CELLS_SAMPLED = 5000
_ROWS_COMPARED = 50_000
_FEWEST_SHARED = 5
_NEARLY_ALL = 0.98
_MODEL, _OUTCOME = " model", " outcome"


def stacked_by(table: Table, observed: Floats, ignore: Collection[str]) -> Column | None:
    """The column under whose labels the same outcomes recur, if there is one.

    `ignore` names the forecast's own columns, and those that may repeat an outcome by right.
    """
    ignored = [table.find(name) for name in ignore]
    others = [one for one in table.columns if one not in ignored]
    candidates = list(filter(_could_name_models, others))
    if not candidates or not _mostly_repeated(observed):
        return None
    found = [
        column
        for column in candidates
        if _outcomes_recur(column, observed, [one for one in table.columns if one is not column])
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
    if not (is_unique := bool(stated) and _tell_apart(frame, keys)):
        keys = _identifying(_thinned(frame), keys)
    things = frame.select(_MODEL, thing=frame.select(keys).hash_rows()).with_row_index()
    if not is_unique:  # Rows that nothing tells apart are paired in their order.
        repeat = pl.int_range(pl.len()).over(_MODEL, "thing")
        things = things.with_columns(thing=pl.struct("thing", repeat).hash())
    return things.select(pl.col("index").min().over("thing")).to_series().to_numpy()


def _sample(cells: pl.Series) -> pl.Series:
    return cells.sample(min(len(cells), _CELLS_SAMPLED), seed=0)


def _mostly_repeated(observed: Floats) -> bool:
    """A quick way out for most long tables."""
    outcomes = pl.Series(observed).drop_nans()
    some = _sample(outcomes).unique()
    return bool(outcomes.is_in(some.implode()).sum() > 1.1 * len(some))


def _says_model(column: Column) -> bool:
    return folded(column.name).strip(".") in map(folded, MODEL_COLUMNS)


def _could_name_models(column: Column) -> bool:
    some = _sample(column.cells)
    if not column.name or not 1 < some.drop_nulls().n_unique() <= min(MOST_MODELS, len(some) / 3):
        return False
    return _says_model(column) or not (shares_truth(column.name) or kind_of(column) == "dates")


def _outcomes_recur(column: Column, observed: Floats, others: Sequence[Column]) -> bool:
    """Judged on the two commonest labels, and without a usual outcome such as 0."""
    codes = labels(column).values
    known = ~np.isnan(codes) & ~np.isnan(observed)
    sizes = np.bincount(codes[known].astype(int), minlength=2)
    pair = np.argsort(-sizes, kind="stable")[:2]
    both = at = np.flatnonzero(known & np.isin(codes, pair))
    outcomes = pl.Series(observed[at])
    if outcomes.n_unique() < 2 or not sizes[pair[1]]:
        return False
    if outcomes.n_unique() > 2:
        at = at[(outcomes != _sample(outcomes).mode().min()).to_numpy()]
    large, small = (observed[at][codes[at] == code] for code in pair)
    if min(len(large), len(small)) < _FEWEST_SHARED:
        return False
    shared = _share_among(pl.Series(small), pl.Series(large))
    if shared < 0.5:
        return False
    # Values that are common would be shared anyway, so there the rows must pair up as well.
    if (_says_model(column) or shared > 0.7) and pl.Series(large).n_unique() > 0.9 * len(large):
        return True
    if len(np.unique(small)) >= _FEWEST_SHARED and np.array_equal(large, small):
        return True
    frame = _frame(codes, observed, others)
    if _agree_when_paired(_thinned(frame[at])):
        return True
    # A model may be a car's. The name decides only where nothing could pair the rows.
    return _says_model(column) and not _can_be_paired(_thinned(frame[both]))


def _can_be_paired(frame: pl.DataFrame) -> bool:
    blind = frame.with_columns(pl.lit(0).alias(_OUTCOME))
    return _tell_apart(blind, _identifying(blind, [_OUTCOME]))


def _share_among(cells: pl.Series, others: pl.Series) -> float:
    some = _sample(cells)
    # Hashing the sample is quicker than hashing all the others.
    found = others.filter(others.is_in(some.implode()))
    return float(some.is_in(found.implode()).sum()) / len(some)


def _frame(models: Floats, observed: Floats, columns: Sequence[Column]) -> pl.DataFrame:
    cells = {str(at): column.cells for at, column in enumerate(columns)}
    return pl.DataFrame({_MODEL: models, _OUTCOME: observed, **cells})


def _thinned(frame: pl.DataFrame) -> pl.DataFrame:
    """Some of a long table's rows, each with the rows of other models that may be its pairs."""
    if frame.height < _ROWS_COMPARED:
        return frame
    if (is_first := frame[_MODEL] == frame[_MODEL][0]).all():
        return frame
    columns = sorted(frame.drop(_MODEL, _OUTCOME), key=lambda cells: -_sample(cells).n_unique())
    for cells in columns:
        if _share_among(cells.filter(is_first), cells.filter(~is_first)) > 0.5:
            chosen = cells.hash() % (frame.height // _ROWS_COMPARED) == 0
            return frame.filter(chosen | (cells == cells[0]))
    return frame


def _agree_when_paired(frame: pl.DataFrame) -> bool:
    """Whether other columns pair the rows of two labels, and the pairs then share their outcome."""
    outcomes = frame[_OUTCOME].value_counts(normalize=True)["proportion"].to_numpy()
    keys = [
        key
        for key in _identifying(frame, [_OUTCOME])[1:]
        # The outcome in another form would pair equal outcomes.
        if not frame[key].n_unique() == len(outcomes) == frame.n_unique([key, _OUTCOME])
    ]
    if not keys or not _tell_apart(frame, keys):
        return False
    pairs = _matches(frame, keys)
    differing = pairs - _matches(frame, [*keys, _OUTCOME])
    by_chance = pairs * (1 - outcomes @ outcomes)
    return bool(by_chance >= 2 * _FEWEST_SHARED and differing <= (1 - _NEARLY_ALL) * by_chance)


def _identifying(frame: pl.DataFrame, keys: list[str]) -> list[str]:
    """Add the columns that belong to the thing forecast. A model's own would part its matches."""
    kept = {name: _matches(frame, [*keys, name]) for name in frame.columns[1:] if name not in keys}
    matches = _matches(frame, keys)
    for name in sorted(kept, key=lambda name: -kept[name]):
        needed = matches * (_NEARLY_ALL if _tell_apart(frame, keys) else 0.5)
        if kept[name] >= needed and (left := _matches(frame, [*keys, name])) >= needed:
            keys, matches = [*keys, name], left
    return keys


def _tell_apart(frame: pl.DataFrame, keys: list[str]) -> bool:
    return frame.select(_MODEL, *keys).hash_rows().n_unique() == frame.height


def _matches(frame: pl.DataFrame, keys: list[str]) -> int:
    """How many rows can be paired with an earlier model's row that is equal in these columns."""
    things = frame.select(_MODEL, thing=frame.select(keys).hash_rows())
    most = things.group_by(pl.all()).len().group_by("thing").agg(pl.col("len").max())
    return frame.height - int(most["len"].sum())
