"""Which rows are held out together, and from what they are predicted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints, Mask, generator
from reportgen.forecasts import Forecast
from reportgen.rows.observations import Observations

# With fewer distinct inputs than this, holding one out tests extrapolation, not the error bars.
FEWEST_DISTINCT_INPUTS = 10
FEWEST_TRAINING_ROWS = 4
# For a dealing that is a detail of how a model is fitted, and not a choice of validation.
FIXED_SEED = 0


class Split(NamedTuple):
    train: Mask
    test: Mask


def with_replicates_grouped(observations: Observations) -> Observations:
    """Make groups of rows with identical inputs, unless the user named the groups."""
    if observations.groups is not None:
        return observations
    codes = replicate_codes([feature.values for feature in observations.features])
    if codes is None or codes.max() + 1 < FEWEST_DISTINCT_INPUTS:
        return observations
    return replace(observations, groups=codes)


def replicate_codes(columns: Sequence[Floats]) -> Ints | None:
    """Equal for rows that agree in every column. None if no rows do, or all."""
    codes, sets = np.zeros(1, np.int64), 1
    for column in columns:
        values, index = np.unique(column, return_inverse=True)
        distinct, codes = np.unique(codes * len(values) + index, return_inverse=True)
        if (sets := len(distinct)) == len(column):
            return None
    return codes if sets > 1 else None


def unit_codes(observations: Observations) -> Ints:
    """Number the groups, or else the rows, from 0 in order of appearance."""
    if observations.groups is None:
        return np.arange(len(observations))
    return _by_appearance(observations.groups)


def _by_appearance(groups: Ints) -> Ints:
    _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]


def count_units(observations: Observations) -> int:
    groups = observations.groups
    return len(observations) if groups is None else len(np.unique(groups))


def content_order(observations: Observations, *more: Floats) -> Ints:
    """The rows sorted by what they hold, so that nothing hangs on their order in the file.

    The measurement only breaks the ties that the inputs, and then `more`, have left.
    """
    labels = observations.order, observations.series, observations.horizon
    inputs = [*sorted(observations.features, key=lambda f: f.name), *filter(None, labels)]
    keys: list[np.ndarray] = [*(column.values for column in inputs), *more, observations.observed]
    if observations.groups is not None:
        keys.append(observations.groups)
    order = np.argsort(keys[0])
    ordered = keys[0][order]
    tied = ordered[1:] == ordered[:-1]
    for key in keys[1:]:
        if not tied.any():
            break
        unsettled = np.flatnonzero(np.append(tied, False) | np.append(False, tied))
        runs = np.append(0, np.cumsum(~tied))[unsettled]
        order[unsettled] = order[unsettled][np.lexsort((key[order[unsettled]], runs))]
        ordered = key[order]
        tied &= ordered[1:] == ordered[:-1]
    return order


def shuffled_units(observations: Observations, seed: int, *more: Floats) -> Ints:
    """Each row's place in a random order of the groups, or of the rows if there are no groups."""
    order, groups = content_order(observations, *more), observations.groups
    units = np.arange(len(order)) if groups is None else _by_appearance(groups[order])
    places = np.empty(len(order), np.int64)
    places[order] = generator(seed).permutation(units.max(initial=-1) + 1)[units]
    return places


def fitting_order(observations: Observations) -> Ints:
    """The order in which a fit gets its rows, which matters to one that samples or splits them."""
    order = content_order(observations)[generator(1).permutation(len(observations))]
    if observations.order is None:
        return order
    return order[np.argsort(observations.order.values[order], kind="stable")]


def k_fold(observations: Observations, folds: int, seed: int, *more: Floats) -> Iterator[Split]:
    """Deal the groups at random into at most `folds` folds. `more` is as in `content_order`."""
    fold_of = shuffled_units(observations, seed, *more)
    fold_of %= folds
    for fold in range(fold_of.max() + 1):
        held_out = fold_of == fold
        yield Split(~held_out, held_out)


def out_of_fold(parts: Sequence[Forecast], places: Sequence[Ints]) -> tuple[Ints, Forecast]:
    """The rows that were predicted, in order, and the folds' forecasts as one for those rows."""
    is_predicted = np.bincount(np.concatenate(places)) > 0
    positions = np.cumsum(is_predicted) - 1
    whole = parts[0].assembled(parts, [positions[some] for some in places])
    return np.flatnonzero(is_predicted), whole


def forward(observations: Observations, most_fits: int) -> Iterator[Split]:
    """Predict each step of the order from earlier steps, joining steps to bound the fits."""
    assert observations.order is not None
    order = observations.order.values
    steps, sizes = np.unique(order, return_counts=True)
    earlier_rows = np.cumsum(sizes) - sizes
    starts = steps[earlier_rows >= max(FEWEST_TRAINING_ROWS, len(order) / (most_fits + 1))]
    if len(steps) <= most_fits + 1:
        starts = steps[earlier_rows >= FEWEST_TRAINING_ROWS]
    if len(starts):
        for block in np.array_split(starts, min(most_fits, len(starts))):
            yield Split(order < block[0], (order >= block[0]) & (order <= block[-1]))


def sample_of(observations: Observations, rows: int, seed: int, *more: Floats) -> Mask:
    """About this many rows at random: whole groups, unless the groups are too large for that."""
    share = rows / len(observations)
    if count_units(observations) * share < FEWEST_DISTINCT_INPUTS:
        observations = replace(observations, groups=None)
    places = shuffled_units(observations, seed, *more)
    return places < share * (places.max() + 1)
