"""Rows that a table itself marks as no evidence: unfinished trials, and a model's training rows.

A column that is among the `stated` ones, as under `where`, is left to the user.
"""

import re
import shlex
from collections.abc import Collection, Iterator

import numpy as np

from reportgen.config.names import folded, matches
from reportgen.errors import InputError
from reportgen.readers.cells.columns import label_names, label_text
from reportgen.readers.cells.numbers import rough_numbers
from reportgen.readers.layouts import layout_of
from reportgen.readers.table import Column, Table
from reportgen.words import count

_FINISHED = "completed?|finished|done|ok|success(ful)?|succeeded"
_UNFINISHED = "abandoned|aborted|cancell?ed|pruned|(early)?stopped|running|pending|planned"
_FAILED = "fail(ed|ure)?|crashed|error|timeout"
_SURELY_TRAINING = "train(set|data)?|training(set|data)|insample"
_TRAINING = f"{_SURELY_TRAINING}|train(ing|ed)|fit(ted|ting)?|history|calib(ration)?"
_TEST = "test(ing)?(set|data)?|h[eo]ldout|outofsample|oos"
_LATER = "(val(id(ation)?)?|dev|eval(uation)?)(set|data)?|forecast|future|predict(ion|ed)?|new"
_FLAG = re.compile("(is|in)?(?P<marks>train(ing)?|test)(set)?")
_MOST_STATES = 8
_IN_A_CONFIG = "In a config, list the same values under `where`."


def finished_trials(table: Table, target: str, stated: Collection[str]) -> Table:
    for column, states in _state_columns(table, target, stated):
        if keep := _finished(table, target, column, states):
            table = _keeping(table, column.name, keep, "Kept")
    return table


def held_out_rows(table: Table, target: str, stated: Collection[str]) -> Table:
    for column, states in _state_columns(table, target, stated):
        if keep := _held_out(column, states):
            table = _keeping(table, column.name, keep, "Given predictions were judged on")
    return table


def _state_columns(
    table: Table, target: str, stated: Collection[str]
) -> Iterator[tuple[Column, list[str]]]:
    """Each column with a few labels, and those that it has in measured rows."""
    observed = table.find(target)
    for column in table.columns:
        may_be_state = column.is_text or _FLAG.fullmatch(folded(column.name))
        if not observed or not column.name or not may_be_state or matches(column.name, stated):
            continue
        if column.has_at_most(_MOST_STATES):
            measured = column.cells.filter(~np.isnan(rough_numbers(observed)))
            yield column, label_names(column.with_cells(measured))


def _finished(table: Table, target: str, status: Column, states: list[str]) -> list[str]:
    """The states to keep, if some trials came to no result."""
    finished, failed = _matching(_FINISHED, states), _matching(_FAILED, states)
    if not finished or len(finished) == len(states):
        return []
    if (layout := layout_of(table)) and status.name in layout.record_keeping:
        return finished
    has_failed = label_text(table.column(status.name)).is_in(failed)
    written = table.column(target).cells.filter(has_failed).drop_nulls()
    if written.n_unique() == 1:
        keep = ",".join(f"{status.name}={state}" for state in finished)
        raise InputError(
            f"{table.origin.name}: {target} is {written[0]} wherever {status.name} is {failed[0]}. "
            f"If that is a placeholder, add --where {shlex.quote(keep)}. If it was measured, add "
            f"--where {shlex.quote(f'{keep},{status.name}={failed[0]}')}. {_IN_A_CONFIG}"
        )
    unfinished = _matching(_UNFINISHED, states)
    return [state for state in states if state not in unfinished] if unfinished else []


def _held_out(column: Column, states: list[str]) -> list[str]:
    """The states to keep, if some rows were learnt from."""
    if training := _matching(_TRAINING, states):
        others = [state for state in states if state not in training]
        # Beside maths, history is a subject. Beside sales, training is a department.
        is_split = _matching(_SURELY_TRAINING, training) or _matching(_LATER, others)
        return _matching(_TEST, states) or (others if is_split else [])
    flag = _FLAG.fullmatch(folded(column.name))
    if not flag or len(states) != 2:
        return []
    keep = _matching("true|1|yes" if flag["marks"] == "test" else "false|0|no", states)
    # These may as well mark a trial order, or the people who took a course.
    if keep and flag[0] in ("test", "training"):
        name = column.name
        raise InputError(
            f"{column.origin.name}, column {name!r} may tell held-out rows from those that the "
            f"model learnt from. If so, add --where {shlex.quote(f'{name}={keep[0]}')}. If not, "
            f"add --where {shlex.quote(','.join(f'{name}={state}' for state in states))}. "
            f"{_IN_A_CONFIG}"
        )
    return keep


def _matching(pattern: str, states: list[str]) -> list[str]:
    """Python writes the member of an enum after its class: TrialStatus.COMPLETED."""
    spelt = re.compile(rf"(\w*(status|state))?(?:{pattern})")
    return [state for state in states if spelt.fullmatch(folded(state).replace(".", ""))]


def _keeping(table: Table, name: str, states: list[str], verb: str) -> Table:
    kept = table.take(label_text(table.column(name)).is_in(states).fill_null(False).to_numpy())
    return kept.noting(
        f"{verb} the {len(kept):,} of {count(len(table), 'row')} where {name} is "
        f"{' or '.join(states)}. To choose others, use `where` (--where on the command line)."
    )
