"""Choosing the columns to check given predictions along, when the config names no features.

Nobody asked for these, so a doubt is never a question: the column is left out, with a note.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.config.names import matches
from reportgen.config.section import repeated
from reportgen.errors import InputError
from reportgen.readers import headings
from reportgen.readers.cells.columns import MOST_CATEGORIES
from reportgen.readers.features.choice import (
    may_count_rows,
    read_feature,
    reason_from_name,
    reason_from_values,
    roles_of,
)
from reportgen.readers.features.gaps import FEWEST_GAPS
from reportgen.readers.features.hindsight import Hindsight
from reportgen.readers.features.measures import some_rows
from reportgen.readers.given import GivenForecast
from reportgen.readers.series import time_columns
from reportgen.readers.source import Source
from reportgen.readers.table import Column, or_error
from reportgen.rows.observations import Feature, Features
from reportgen.words import listed

_MOST_CHOSEN, _FEWEST_CHOSEN, _MOST_CELLS = 12, 2, 12_000_000
_MOST_TRIED = 50
_MOST_FORECASTS = 5
_FEWEST_ROWS = 16
_FEWEST_FOR_EACH_LABEL = 6
_HINDSIGHT = "may have been made from the outcome"
_PREDICTION = "looks like a prediction or another measurement"
_UNREADABLE = "has cells that need a closer look"
_TOO_MANY = "too many columns"


def features_beside(
    source: Source, forecasts: Sequence[GivenForecast], wanted: Sequence[str]
) -> tuple[Features, list[str]]:
    """The features, and notes on the choice. Columns that are `wanted` are taken as they are."""
    table = source.table
    taken = {source.target, *roles_of(source), *(time_columns(table) or ())}
    free = [column for column in table.columns if column.name and column not in taken]
    asked = [column for column in free if any(matches(name, [column.name]) for name in wanted)]
    features = [source.feature(column) for column in asked]
    free = [column for column in free if column not in asked]
    if not free or not forecasts:
        return tuple(features), []
    forecasts = forecasts[:_MOST_FORECASTS]
    if len(rows := _complete_sample(source.observed, forecasts)) < _FEWEST_ROWS:
        return tuple(features), []
    known = Hindsight.of(source.observed[rows], [one.forecast.take(rows) for one in forecasts])
    # A wide table is mostly numbers, and its few labels are the likeliest places for a fault.
    tried = sorted(free, key=lambda column: not column.is_text)[:_MOST_TRIED]
    reasons = _reasons(tried, rows, known, source)
    room = np.clip(_MOST_CELLS // len(table), _FEWEST_CHOSEN, _MOST_CHOSEN)
    chosen: dict[Column, Feature] = {}
    for column in tried:
        if column.name not in reasons and len(chosen) < room:
            if isinstance(feature := or_error(_whole, column, source), Feature):
                chosen[column] = feature
            else:
                reasons[column.name] = _UNREADABLE
    features += [chosen[column] for column in free if column in chosen]
    left_out = {one.name: reasons.get(one.name, _TOO_MANY) for one in free if one not in chosen}
    return tuple(features), _notes([feature.name for feature in features], left_out)


def _complete_sample(observed: Floats, forecasts: Sequence[GivenForecast]) -> Ints:
    rows = some_rows(~np.isnan(observed))
    stated = [column.values[rows] for forecast in forecasts for column in forecast.columns]
    return rows[~np.isnan(np.array(stated)).any(axis=0)]


def _reasons(columns: list[Column], rows: Ints, known: Hindsight, source: Source) -> dict[str, str]:
    reasons = dict.fromkeys(repeated(source.table.names), "shares its name with another")
    usable: list[Feature] = []
    for column in (one for one in columns if one.name not in reasons):
        found = or_error(_sampled, column.with_cells(column.cells[rows]), source)
        if isinstance(found, Feature):
            usable.append(found)
        else:
            reasons[column.name] = _UNREADABLE if isinstance(found, InputError) else found
    header = source.table.names
    earlier = header[: header.index(source.target.name)]
    suspects: list[Floats] = []
    # Labels and flags last, since they may grade one of the others.
    for feature in sorted(usable, key=_is_coarse):
        stands_first = feature.name in earlier and not headings.RATING.search(feature.name)
        if reason := _reason_from_outcome(feature, stands_first, known, suspects):
            reasons[feature.name] = reason
        if not _is_coarse(feature):
            suspects += known.errors_of(feature.values)
            suspects += [feature.values, np.abs(feature.values)] if reason else []
    return reasons


def _sampled(column: Column, source: Source) -> Feature | str:
    """Some rows of a column as a feature, or a reason that needs no look at the outcome."""
    if reason := reason_from_name(column, source):
        return reason
    feature = read_feature(column)
    if reason := reason_from_values(feature, feature.values, declared=False):
        return reason
    if len(feature.categories or ()) * _FEWEST_FOR_EACH_LABEL > len(feature.values):
        return "too few rows for each label"
    if may_count_rows(feature) and not headings.QUANTITY.search(feature.name):
        return "row numbers"
    return feature


def _reason_from_outcome(
    feature: Feature, stands_first: bool, known: Hindsight, suspects: list[Floats]
) -> str | None:
    gaps = np.isnan(feature.values)
    if known.is_prediction(feature):
        return _PREDICTION
    if headings.names_hindsight(feature.name, feature.categories or ()):
        return _HINDSIGHT
    if gaps.sum() >= FEWEST_GAPS and known.explains_labels(1.0 * gaps, stands_first, suspects):
        return _HINDSIGHT
    is_number = feature.categories is None or headings.are_truth_values(feature.categories)
    if is_number and known.explains_numbers(feature, stands_first):
        return _HINDSIGHT
    codes = np.nan_to_num(feature.values, nan=-np.inf)
    is_grade = _is_coarse(feature) and known.explains_labels(codes, stands_first, suspects)
    return _HINDSIGHT if is_grade else None


def _is_coarse(feature: Feature) -> bool:
    return feature.categories is not None or len(np.unique(feature.values)) <= 2


def _whole(column: Column, source: Source) -> Feature:
    whole = read_feature(column)
    if len(whole.categories or ()) > MOST_CATEGORIES or whole.is_date:
        raise InputError(f"{column.name} is not like its sample.")
    if whole.categories is None:  # A stray ni beside Ni does no harm as a label of its own.
        source.check_features([whole])
    return replace(whole, is_automatic=True)


def _notes(chosen: list[str], left_out: dict[str, str]) -> list[str]:
    notes = [f"Checked the predictions along {listed(chosen, _MOST_CHOSEN)}."] if chosen else []
    groups = [
        f"{listed([name for name in left_out if left_out[name] == reason], 8)} ({reason})"
        for reason in dict.fromkeys(left_out.values())
    ]
    if groups:
        notes.append(
            f"Did not check {'them' if chosen else 'the predictions'} along {'; '.join(groups)}. "
            "To choose the columns, list those known beforehand under `features` (--features)."
        )
    return notes
