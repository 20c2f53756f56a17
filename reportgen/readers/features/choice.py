"""Choosing a fitted model's features when the config names none.

A feature is known before the experiment. Names propose, values decide, and a doubt is a question.
"""

import re
import shlex
from collections.abc import Sequence

import numpy as np

from reportgen.arrays import Floats
from reportgen.config.names import folded
from reportgen.config.section import repeated
from reportgen.errors import InputError
from reportgen.readers import headings
from reportgen.readers.cells import columns
from reportgen.readers.cells.columns import MOST_CATEGORIES, kind_of, labels
from reportgen.readers.cells.numbers import is_whole
from reportgen.readers.features.leaks import Sample
from reportgen.readers.features.measures import some_rows
from reportgen.readers.layouts import ALCHEMIST, layout_of
from reportgen.readers.source import Source
from reportgen.readers.table import Column
from reportgen.rows.observations import Feature, Features
from reportgen.words import listed

_RECORD_KEEPING = re.compile(
    "|".join([*map(folded, ALCHEMIST.record_keeping), "runorder|stdorder|(note|comment|remark)s?"])
)
_DERIVED = re.compile(
    r"(std|r?sd|stdd?ev|dev|c[iv]|se|sem|err|error|var|variance|sigma|unc|uncertainty|noise|pred"
    r"|predicted|prediction|expected|fit|fitted|hat|mean|avg|median|lower|upper|min|max|residual"
    r"|log|log10|ln|sqrt|norm|normali[sz]ed|scaled|rank|pct|percent|true|\W)+"
)
_RESULT = headings.word("status|state|result|outcome|success|passed|failed")
_NAMES_QUANTITY = re.compile("(metric|outcome|objective)name|metric")
_ESTIMATE = re.compile(
    r"noise|uncertainty|std|sd|stdd?ev|stderr|sem|y?(pred|predicted|predictions?)|yhat|residuals?"
)


def choose_features(
    source: Source, roles: dict[Column | None, str]
) -> tuple[Features, dict[str, str]]:
    """The features, and the reason for each other column."""
    table, measured = source.table, ~np.isnan(source.observed)
    if layout := layout_of(table):
        roles = dict.fromkeys(map(table.find, layout.record_keeping), "record keeping") | roles
    chosen, left_out, twice = list[Feature](), dict[str, str](), repeated(table.names)
    for at, column in enumerate(table.columns):
        if column is source.target:
            continue
        reason = roles.get(column) or reason_from_name(column, source)
        if reason is None:
            if column.name in twice:
                table.column(column.name)  # Refuses it.
            feature = read_feature(column)
            reason = reason_from_values(feature, feature.values[measured], bool(table.variables))
        if reason is None:
            chosen.append(feature)
        else:
            left_out[column.name or f"column {at + 1}"] = reason
    # Alone, 1, 2, 3, ... is a sweep, and a column that the target follows exactly is its cause.
    if len(chosen) > 1 and not source.table.variables:
        left_out |= _reasons_from_target(chosen, source)
    chosen = [feature for feature in chosen if feature.name not in left_out]
    _refuse_mixed_quantities(chosen, source)
    if not chosen:
        why = listed([f"{name} ({reason})" for name, reason in left_out.items()])
        raise InputError(
            f"{source.table.origin.name} has no column to predict {source.target.name!r} from."
            + (f" Left out: {why}. Name the inputs under `features`." if why else "")
        )
    return tuple(chosen), left_out


def roles_of(source: Source) -> dict[Column | None, str]:
    """The columns that the config has another use for."""
    config, table = source.config, source.table
    named = [(name, f"the {key}") for key, name in config.labelling_columns().items()]
    targets = source.config_file.config.datasets[source.name].targets
    named += [(name, "another target") for name in targets]
    for name, model in source.config_file.config.models_on(source.name).items():
        if stated := model.columns():
            named += [(one, f"predictions of {name}") for one in stated + model.label_columns()]
    settled = (name for name, values in config.where.items() if len(values) == 1)
    named += [(name, "chooses the rows") for name in settled if name not in config.categories]
    roles = {table.find(name): role for name, role in named}
    return roles | {source.noise: "the stated noise"}


def read_feature(column: Column) -> Feature:
    """Whole numbers under a name such as Catalyst ID are labels."""
    is_code = headings.IDENTIFIER.search(column.name) and is_whole(column)
    return labels(column) if is_code else columns.feature(column, column.is_listed_as_labels)


def features_option(names: Sequence[str]) -> str:
    """The option that lists these inputs, ready to paste unless it is too long to read."""
    return f"--features {shlex.quote(','.join(names)) if 0 < len(names) <= 40 else 'COLUMN,...'}"


def is_identifier(column: Column) -> bool:
    """Named as one, with a value for every row or few. A Catalyst ID of four is a category."""
    name, rows = column.name, len(column.cells)
    # NO is also nitric oxide.
    is_counter = headings.COUNTER.fullmatch(folded(name)) and name != "NO"
    if not (is_counter or headings.IDENTIFIER.search(name)):
        return False
    distinct = column.without_repeats()
    fewest = rows / 4 if is_counter else min(rows / 3, 2 * rows**0.5)
    return len(distinct.cells) > fewest and is_whole(distinct)


def _refuse_mixed_quantities(features: list[Feature], source: Source) -> None:
    """Ax's long tables have each metric's values in one column."""
    for one in features:
        if one.categories and _NAMES_QUANTITY.fullmatch(folded(one.name)):
            raise InputError(
                f"{source.table.origin.name}, column {one.name!r}: {source.target.name} seems to "
                f"hold several quantities ({listed(one.categories, 4)}). Choose one, as with "
                f"--where {shlex.quote(f'{one.name}={one.categories[0]}')} (`where` in a config). "
                f"If {one.name} is a setting, add "
                f"{features_option([feature.name for feature in features])}."
            )


def reason_from_name(column: Column, source: Source) -> str | None:
    name, target = column.name, source.target.name
    if source.table.variables:
        return None if name in source.table.variables else "not in the search space"
    if not name:
        return "has no name"
    if folded(name) in map(folded, source.config.categories):
        return None
    if _RECORD_KEEPING.fullmatch(folded(name)):
        return "record keeping"
    if is_identifier(column):
        return "an identifier" if headings.IDENTIFIER.search(name) else "row numbers or identifiers"
    rest, of_target = headings.stem_of(target).subn("", name.removesuffix(headings.unit_of(name)))
    if (of_target and _DERIVED.fullmatch(folded(rest))) or _ESTIMATE.fullmatch(folded(name)):
        return "looks like an estimate or uncertainty of the target"
    if headings.are_outcomes(name, target):
        # A setting, such as the purity of a reagent, has a few levels.
        is_measured = column.cells.n_unique() > min(5, len(column.cells) / 3)
        return "looks like another outcome" if is_measured else None
    return "dates; name it under `order` or `features`" if kind_of(column) == "dates" else None


def reason_from_values(feature: Feature, values: Floats, declared: bool) -> str | None:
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
        if len(np.unique(present)) > 0.9 * len(present):
            return "an identifier"
    return None


def _reasons_from_target(features: list[Feature], source: Source) -> dict[str, str]:
    complete = ~np.isnan(source.observed)
    for feature in features:
        complete &= ~np.isnan(feature.values)
    if not len(rows := some_rows(complete)):
        return {}
    sample = Sample([feature.take(rows) for feature in features], source.observed[rows])
    target, header = source.target.name, source.table.names
    earlier = set(header[: header.index(target)])
    reasons, doubts = _judged_singly(features, sample, target, earlier)
    sample = Sample([one for one in sample.features if one.name not in reasons], sample.observed)
    names = [feature.name for feature in sample.features]
    # Some tools, such as Ax, write the outcomes before the settings.
    backwards = Sample(sample.features[::-1], sample.observed)
    for feature in sample.other_outcomes(len(earlier & set(names))) or backwards.other_outcomes(0):
        doubts[feature.name] = f"gives {target} away, as another outcome of the same run would"
    for feature in sample.parts_of_target():
        doubts[feature.name] = f"is among the columns from which {target} was computed"
    if doubts:
        name, doubt = next(iter(doubts.items()))
        raise InputError(
            f"{source.table.origin.name}, column {name!r} {doubt}. List the inputs that are known "
            f"before the measurement, with {features_option([n for n in names if n not in doubts])}"
            f" (`features` in a config). Add {listed(list(doubts))} only if known by then."
        )
    return reasons


def _judged_singly(
    features: list[Feature], sample: Sample, target: str, earlier: set[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Reasons to leave features out, and doubts. The `earlier` columns stand before the target."""
    has_settings_first = any(feature.name in earlier for feature in features)
    reasons, doubts = {}, {}
    for whole, feature in zip(features, sample.features, strict=True):
        name = feature.name
        # Cycles and Layers count something other than rows. X is what R calls its row names.
        is_quantity = headings.QUANTITY.search(name) or name.endswith("s")
        may_be_result = (has_settings_first and name not in earlier) or _RESULT.search(name)
        if may_count_rows(whole) and not (is_quantity and name != "X"):
            if not sample.has_effect(feature):
                reasons[name] = "row numbers"
            elif whole.values.max() <= len(whole.values) and not is_quantity:
                doubts[name] = f"numbers the rows, yet {target} changes with it"
        elif may_be_result and sample.grades_target(feature):
            reasons[name] = "grades the target"
        if name not in reasons and sample.mirrors_target(feature):
            if not headings.SETTING.search(name):
                reasons[name] = "mirrors the target exactly"
            elif len(sample.observed) >= 30:
                doubts[name] = f"ranks the rows exactly as {target} does"
    return reasons, doubts


def may_count_rows(feature: Feature) -> bool:
    """Consecutive numbers in any order, or the rising ones of a subset. Even steps are a sweep."""
    if feature.categories or np.any(feature.values % 1):
        return False
    steps, sorted_steps = np.diff(feature.values), np.diff(np.sort(feature.values))
    is_subset = len(steps) >= 20 and np.all(steps >= 1) and np.ptp(steps)
    return bool(is_subset or np.all(sorted_steps == 1))
