"""Which rows are held out together, and from what they are predicted."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Ints, Mask, generator
from reportgen.rows.observations import Observations

# With fewer distinct inputs than this, holding one out tests extrapolation, not the error bars.
FEWEST_DISTINCT_INPUTS = 10
FEWEST_TRAINING_ROWS = 4


class Split(NamedTuple):
    train: Mask
    test: Mask


def with_replicates_grouped(observations: Observations) -> Observations:
    """Make groups of rows with identical inputs, unless the user named the groups."""
    if observations.groups is not None:
        return observations
    codes = np.zeros(len(observations), np.int64)
    for feature in observations.features:
        values, index = np.unique(feature.values, return_inverse=True)
        distinct, codes = np.unique(codes * len(values) + index, return_inverse=True)
        if len(distinct) == len(observations):
            return observations
    if codes.max() + 1 < FEWEST_DISTINCT_INPUTS:
        return observations
    return replace(observations, groups=codes)


def unit_codes(observations: Observations) -> Ints:
    """Number the groups, or else the rows, from 0 in order of appearance."""
    if observations.groups is None:
        return np.arange(len(observations))
    _, first, codes = np.unique(observations.groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]


def count_units(observations: Observations) -> int:
    groups = observations.groups
    return len(observations) if groups is None else len(np.unique(groups))


def shuffled_units(observations: Observations, seed: int) -> Ints:
    """Each row's place in a random order of the groups, or of the rows if there are no groups."""
    places = generator(seed).permutation(count_units(observations))
    return places if observations.groups is None else places[unit_codes(observations)]


def k_fold(observations: Observations, folds: int, seed: int) -> Iterator[Split]:
    """Deal the groups at random into at most `folds` folds."""
    fold_of = shuffled_units(observations, seed)
    fold_of %= folds
    for fold in range(fold_of.max() + 1):
        held_out = fold_of == fold
        yield Split(~held_out, held_out)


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


def sample_of(observations: Observations, rows: int, seed: int) -> Mask:
    """About this many rows at random: whole groups, unless the groups are too large for that."""
    share = rows / len(observations)
    if count_units(observations) * share < FEWEST_DISTINCT_INPUTS:
        observations = replace(observations, groups=None)
    places = shuffled_units(observations, seed)
    return places < share * (places.max() + 1)
