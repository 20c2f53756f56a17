"""Choosing a fitted model's features when the config names none."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from reportgen.arrays import Floats
from reportgen.config.names import folded
from reportgen.errors import InputError
from reportgen.readers.columns import MOST_CATEGORIES, kind_of
from reportgen.readers.headings import COUNTER, IDENTIFIER, QUANTITY
from reportgen.readers.numbers import LARGEST
from reportgen.readers.source import Source
from reportgen.readers.table import Column
from reportgen.rows.observations import Feature, Features
from reportgen.words import listed

# ALchemist's optional columns, and remarks.
_RECORD_KEEPING = re.compile(
    r"iteration|reason|provenanceid|wholeplot|subplot|runorder|stdorder|notes?|comments?|remarks?"
)
_SPREAD = r"std|sd|stdev|stddev|dev|se|sem|err|error|var|variance|sigma|unc|uncertainty|noise"
_DERIVED = re.compile(
    rf"({_SPREAD}|pred|predicted|prediction|expected|fit|fitted|hat|mean|avg|median|lower|upper"
    r"|residual|log|log10|ln|sqrt|norm|normali[sz]ed|scaled|rank|pct|percent|true|\W)+"
)
_ESTIMATE = re.compile(
    r"noise|uncertainty|std|stdev|y?(pred|predicted|predictions?)|yhat|residuals?"
)
_OUTCOME = re.compile(r"(yield|yld|conv|conversion|selectivity|ton|tof|ee|sty|efactor)(\W.*)?")
_MOSTLY_DISTINCT = 0.9
_ROWS_TO_COMPARE = 5000


def choose_features(source: Source, roles: dict[int, str]) -> tuple[Features, dict[str, str]]:
    """The features, and the reason for each other column. `roles` is keyed by a column's id."""
    measured = ~np.isnan(source.observed.values)
    chosen: list[Feature] = []
    left_out = {}
    for at, column in enumerate(source.table.columns):
        if column is source.target:
            continue
        reason = roles.get(id(column)) or _reason_from_name(column, source)
        if reason is None:
            feature = source.feature(source.table.column(column.name))
            declared = source.table.variables is not None
            reason = _reason_from_values(feature, feature.values[measured], declared)
            if reason is None:
                chosen.append(feature)
                continue
        left_out[column.name or f"column {at + 1}"] = reason
    # Beside real inputs, 1, 2, 3, ... numbers the rows. Alone, it is a sweep.
    counters = [one.name for one in chosen if _counts_rows(one)]
    if len(counters) < len(chosen) and source.table.variables is None:
        left_out |= dict.fromkeys(counters, "row numbers")
    if not chosen:
        why = listed([f"{name} ({reason})" for name, reason in left_out.items()])
        raise InputError(
            f"{source.table.origin.name} has no column to predict {source.target.name!r} from."
            + (f" Left out: {why}. Name the inputs under `features`." if why else "")
        )
    return tuple(feature for feature in chosen if feature.name not in left_out), left_out


def _reason_from_name(column: Column, source: Source) -> str | None:
    name, target = folded(column.name), folded(source.target.name)
    if source.table.variables is not None:
        return None if column.name in source.table.variables else "not in the search space"
    if not name:
        return "has no name"
    if name in map(folded, source.config.categories):
        return None
    if _RECORD_KEEPING.fullmatch(name):
        return "record keeping"
    if IDENTIFIER.search(column.name) and np.all(_plain_numbers(column) % 1 == 0):
        return "an identifier"
    if COUNTER.fullmatch(name) and _could_number_rows(column):
        return "row numbers or identifiers"
    stem = re.sub(r"(?<=.)[(\[/].*", "", target)
    rest = re.sub(r"[(\[/].*", "", name).replace(stem, "", 1)
    if (stem in name and _DERIVED.fullmatch(rest)) or _ESTIMATE.fullmatch(name):
        return "looks like an estimate or uncertainty of the target"
    if _OUTCOME.fullmatch(name) and _OUTCOME.fullmatch(target):
        return "looks like another outcome"
    return "dates; name it under `order` or `features`" if kind_of(column) == "dates" else None


def _plain_numbers(column: Column) -> Floats:
    """The cells that are numbers, since identifiers such as 12b are no fault."""
    cells = column.cells.str.replace(",", ".") if column.cells.dtype == pl.String else column.cells
    values = cells.cast(pl.Float64, strict=False).to_numpy()
    return values[np.abs(values) < LARGEST]


def _could_number_rows(column: Column) -> bool:
    """A name alone is not enough: NO is also nitric oxide."""
    values = _plain_numbers(column)
    if len(values) < len(column.cells) / 2:
        return column.cells.n_unique() >= _MOSTLY_DISTINCT * len(column.cells)
    in_sequence = np.all(np.diff(values) > 0) or np.ptp(values) < 2 * len(values)
    distinct = len(np.unique(values)) >= _MOSTLY_DISTINCT * len(values)
    return bool(in_sequence and distinct and np.all(values % 1 == 0))


def _reason_from_values(feature: Feature, values: Floats, declared: bool) -> str | None:
    present = values[~np.isnan(values)]
    if not len(present):
        return "empty"
    # Using it would cost most of the rows.
    if 2 * len(present) < len(values):
        return f"missing in {len(values) - len(present):,} of {len(values):,} measured rows"
    if present.min() == present.max():
        return "constant"
    if feature.categories is not None and not declared:
        if len(feature.categories) > MOST_CATEGORIES:
            return f"more than {MOST_CATEGORIES} different labels"
        if len(np.unique(present)) > _MOSTLY_DISTINCT * len(present):
            return "an identifier"
    return None


def _counts_rows(feature: Feature) -> bool:
    if feature.categories or feature.values[0] not in (0, 1) or QUANTITY.search(feature.name):
        return False
    return bool(np.all(np.diff(feature.values) == 1))


def doubts(features: Features, target: str, observed: Floats) -> Iterator[str]:
    """Notes on chosen features that may give the answer away."""
    remedy = "If it is not known before the measurement, list the real inputs under `features`."
    some = slice(None, None, len(observed) // _ROWS_TO_COMPARE + 1)
    for feature in features:
        if re.search(rf"(?i)(?<![a-z]){re.escape(target)}(?![a-z])", feature.name):
            yield f"{feature.name} is used as a feature, but is named after the target. {remedy}"
        elif not feature.categories and _same_order(feature.values[some], observed[some]):
            yield f"{feature.name} is used as a feature, but mirrors the target exactly. {remedy}"


def _same_order(values: Floats, observed: Floats) -> bool:
    steps = np.diff(values[np.lexsort((values, observed))])
    return bool(np.count_nonzero(steps) >= 10 and (np.all(steps >= 0) or np.all(steps <= 0)))
