"""The dataset keys that a table implies: which rows count, and how they hang together."""

import re
import shlex
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.config.names import folded, matches
from reportgen.errors import InputError
from reportgen.readers.columns import kind_of, label_text
from reportgen.readers.dates import seconds
from reportgen.readers.hub_files import shares_truth
from reportgen.readers.layouts import layout_of
from reportgen.readers.numbers import rough_numbers
from reportgen.readers.table import Column, Table
from reportgen.recognition.options import Keys, Options

_TRAINING = re.compile(
    r"train(ing|ed)?(set|data)?|in.?sample|fit(ted|ting)?|history|calib(ration)?"
)
_TEST = re.compile(r"test(ing)?(set|data)?|h[eo]ldout|out.?of.?sample|oos")
_FINISHED = re.compile(r"completed?|finished|done|ok|success(ful)?|succeeded")
_UNFINISHED = re.compile(r"abandoned|aborted|cancell?ed|pruned|running|pending|planned")
_FAILED = re.compile(r"fail(ed|ure)?|crashed|error|timeout")
_HORIZON = re.compile(r"(forecast)?horizon|h|lead(time|days)?|(steps?|days|weeks)ahead")
_MOST_STATES = 8


def rows_that_count(
    table: Table, target: str, has_predictions: bool, options: Options
) -> dict[str, list[str]]:
    """`where`, to leave out unfinished trials, and the rows that the user's model learnt from."""
    where = {}
    for column in (one for one in table.columns if not matches(one.name, options.get("where", ()))):
        flag = re.fullmatch(r"(is|in)?(train(ing)?|test)(set)?", folded(column.name))
        if not (flag or column.cells.dtype == pl.String) or len(column.distinct) > _MOST_STATES:
            continue
        measured = ~np.isnan(rough_numbers(table.column(target)))
        labels = label_text(column).filter(measured).drop_nulls().unique().sort().to_list()
        keep = _finished(table, target, column, labels)
        if has_predictions and (training := _matching(_TRAINING, labels)):
            keep = _matching(_TEST, labels) or [one for one in labels if one not in training]
        elif has_predictions and flag and len(labels) == 2:
            keep = _matching(
                re.compile("true|1|yes" if flag[2] == "test" else "false|0|no"), labels
            )
        if keep:
            where[column.name] = keep
    return where


def _finished(table: Table, target: str, status: Column, labels: list[str]) -> list[str]:
    """The labels to keep, if some trials came to no result."""
    finished, failed = _matching(_FINISHED, labels), _matching(_FAILED, labels)
    if not finished or len(finished) == len(labels):
        return []
    if (layout := layout_of(table)) and status.name in layout.record_keeping:
        return finished
    written = table.column(target).cells.filter(label_text(status).is_in(failed)).drop_nulls()
    if written.n_unique() == 1:
        keep = ",".join(f"{status.name}={label}" for label in finished)
        raise InputError(
            f"{table.origin.name}: {target} is {written[0]} wherever {status.name} is {failed[0]}. "
            f"If that is a placeholder, add --where {shlex.quote(keep)}. If it was measured, add "
            f"--where {shlex.quote(f'{keep},{status.name}={failed[0]}')}."
        )
    unfinished = _matching(_UNFINISHED, labels)
    return [label for label in labels if label not in unfinished] if unfinished else []


def _matching(pattern: re.Pattern[str], labels: list[str]) -> list[str]:
    return [label for label in labels if pattern.fullmatch(folded(label))]


def campaign_keys(table: Table, target: str) -> Keys:
    """What a table of experiments implies. ALchemist's Noise needs no key."""
    keys: Keys = {}
    spreads = (
        table.find(f"{stem} {sd}") for stem in (target, "y") for sd in ("std", "sd", "stdev")
    )
    if noise := next(filter(None, spreads), None):
        keys["noise"] = {"std": noise.name}
    layout = layout_of(table)
    named = {"order": layout and layout.order, "group": layout and layout.group}
    for key, usual in (("order", "Iteration"), ("group", "WholePlot")):
        column = table.find(named[key] or usual)
        if column and column.name != target and kind_of(column) == "numbers" and _varies(column):
            keys[key] = column.name
    return keys


def time_keys(table: Table, taken: Collection[str], given: Keys) -> Keys:
    """The order, horizon and series of given predictions. `taken` are the columns in use."""
    if (layout := layout_of(table)) and layout.time:
        return {}
    free = [one for one in table.columns if one.name and one.name not in taken]
    dates = [column for column in free if kind_of(column) == "dates" and _varies(column)]
    # The day on which a forecast was made is not the day that it is for.
    times = [column for column in dates if not shares_truth(column.name)] or dates
    if "order" in given or len(times) != 1 or not _is_readable(times[0]):
        return {}
    keys = {"order": times[0].name}
    leads = (one for one in free if _HORIZON.fullmatch(folded(one.name)))
    lead = next((one for one in leads if kind_of(one) == "numbers" and _is_code(one)), None)
    if lead and not shares_truth(times[0].name):
        keys["horizon"] = lead.name
    keys |= given
    known = [*dates, *(table.column(keys[key]) for key in ("horizon", "by") if key in keys)]
    if not keys.keys() & {"group", "series"} and not _tell_rows_apart(known):
        for column in filter(_is_code, free):
            is_panel = column.cells.n_unique() * times[0].cells.n_unique() <= 2 * len(table)
            if is_panel and _tell_rows_apart([*known, column]):
                return keys | {"series": column.name}
    return keys


def _varies(column: Column) -> bool:
    """And has no gap, since a row without a value would be dropped."""
    values = label_text(column.with_cells(column.distinct))
    return not values.has_nulls() and values.n_unique() > 1


def _is_code(column: Column) -> bool:
    some = replace(column, cells=column.cells.head(1000))
    return not np.any(rough_numbers(some) % 1 > 0) and _varies(column)


def _is_readable(column: Column) -> bool:
    try:
        return not np.isnan(seconds(column.with_cells(column.distinct))).any()
    except InputError:
        return False


def _tell_rows_apart(columns: list[Column]) -> bool:
    rows = pl.DataFrame({str(at): column.cells for at, column in enumerate(columns)}).hash_rows()
    # A repeat usually shows early.
    return all(some.n_unique() == len(some) for some in (rows.head(10_000), rows))
