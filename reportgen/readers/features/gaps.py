"""Gaps in the features of given predictions, whose rows are judged all the same."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats, Mask, even_shares
from reportgen.config.names import presence_name
from reportgen.rows.observations import Feature, Features
from reportgen.words import count

MISSING = "(missing)"
"""The category of the rows that have none."""
_PRESENCE = ("given", "missing")
# Fewer rows could not show a fault of their own.
FEWEST_GAPS = 5


def with_gap_label(feature: Feature) -> Feature:
    """Only categories can have one."""
    if feature.categories is None or not np.isnan(feature.values).any():
        return feature
    categories = tuple(dict.fromkeys([*feature.categories, MISSING]))
    values = np.nan_to_num(feature.values, nan=categories.index(MISSING))
    return replace(feature, values=values, categories=categories)


def presence(feature: Feature) -> Feature:
    """Whether each row has a value, as two categories."""
    name, gaps = presence_name(feature.name), np.isnan(feature.values)
    return Feature(name, gaps.astype(float), _PRESENCE, is_automatic=feature.is_automatic)


def without_gaps(features: Features, observed: Floats) -> tuple[Features, tuple[str, ...]]:
    """Features that have a value in every row, and notes on the measured rows that had none."""
    filled, notes = list[Feature](), list[str]()
    for feature in features:
        gaps = np.isnan(feature.values)
        if not gaps.any():
            filled.append(feature)
            continue
        if gaps.all():
            notes.append(f"{feature.name} is empty, so nothing was checked along it.")
            continue
        lacking = int(np.sum(gaps & ~np.isnan(observed)))
        if feature.categories is not None:
            filled.append(with_gap_label(feature))
        else:
            filled.append(_spread_over_gaps(feature, gaps, observed))
            filled += [presence(feature)] if lacking >= FEWEST_GAPS else []
        if lacking:
            notes.append(f"Judged {count(lacking, 'row')} without a value of {feature.name} too.")
    return tuple(filled), tuple(notes)


def _spread_over_gaps(feature: Feature, gaps: Mask, observed: Floats) -> Feature:
    """Evenly over the known values, so that no range of them gets the blame for these rows.

    They are dealt out in the order of the measurements, so the order of the file does not matter.
    """
    values, known = feature.values.copy(), np.sort(feature.values[~gaps])
    rows = np.flatnonzero(gaps)[np.argsort(observed[gaps])]
    values[rows] = known[(even_shares(len(rows)) * len(known)).astype(int)]
    return replace(feature, values=values, gaps=gaps)
