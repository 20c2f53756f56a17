"""Telling a column that was made from the outcome from one that was known beforehand.

The errors of a right forecast follow the first kind, and those of a faulty one may follow the
second. Values alone cannot always tell which it is, so a column's name and place count too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints, generator
from reportgen.caching import cached_property
from reportgen.forecasts import Forecast
from reportgen.readers import headings
from reportgen.readers.features.measures import rank_correlation, ranks, unexplained
from reportgen.rows.observations import Feature

# In standard errors. The checks need more than this, so a weaker relation raises no alarm.
_BEYOND_CHANCE = 2.7
# Rank correlations with the errors. A model seldom overlooks an input that matters this much.
_STRONG, _NEARLY_EXACT = 0.6, 0.85
# Along what it grades, a grade changes its label less than this share as often as chance would.
_FEW_CHANGES = 0.1
# The size of a normal error has a skewness of 1. Even values have a kurtosis of 1.8, and normal 3.
_SKEWED, _PILED_AT_ENDS, _FLAT = 0.5, 1.6, 2.1
_MOST_LEVELS = 10
_POOR_MODEL = 2.5
# Among this many rows, even a lone label is seldom at an extreme by chance.
_MANY_ROWS = 1000


@dataclass(frozen=True)
class Hindsight:
    """A sample of rows, with what is known of them once they are measured."""

    observed: Floats
    centre: Floats
    errors: Sequence[Floats]
    """For each forecast, in each way that a table might state them."""

    @classmethod
    def of(cls, observed: Floats, forecasts: Sequence[Forecast]) -> Hindsight:
        errors = []
        for forecast in forecasts:
            error = observed - forecast.centre
            signed = [error, _ratio(error, forecast.scale), _ratio(error, np.abs(observed))]
            if forecast.scale.all():
                signed.append(np.mean(forecast.pit(observed), axis=0) - 0.5)
            errors += [*signed, *map(np.abs, signed)]
        return cls(observed, forecasts[0].centre, errors)

    def is_prediction(self, feature: Feature) -> bool:
        """Whether it is nearer to the target than the target's own mean is."""
        is_near = feature.categories is None and self._is_within(1, feature.values)
        return is_near and self._follows(feature.values, self.observed)

    def errors_of(self, values: Floats) -> list[Floats]:
        """If these may be another model's predictions: its errors, and by how much it is worse."""
        if not self._is_within(_POOR_MODEL, values):
            return []
        error = self.observed - values
        return [error, np.abs(error), np.abs(error) - np.abs(self.observed - self.centre)]

    def explains_numbers(self, feature: Feature, stands_first: bool) -> bool:
        """`stands_first` is whether the column comes before the target, as inputs usually do."""
        values = feature.values
        strength = self._relation_to_errors(values)
        if not self._is_beyond_chance(strength, values):
            return False
        is_setting = bool(headings.PLAIN_SETTING.search(feature.name))
        if strength > _NEARLY_EXACT or self._mirrors_target(values):
            return True
        if self._fills_a_range(values) and not self._tracks_target(values):
            return False
        if is_setting:
            return not stands_first and (strength > _STRONG or self._only_through_target(values))
        if not stands_first or strength > _STRONG:
            return True
        return self._tracks_target(values) or self._looks_measured(values)

    def explains_labels(self, labels: Floats, stands_first: bool, suspects: list[Floats]) -> bool:
        """`suspects` are other columns that it may be a grade of."""
        _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        shares = sizes / len(codes)
        few = max(_FEW_CHANGES * len(codes) * (1 - shares @ shares), 2 * len(sizes) - 1)
        # Labels that the prediction tells apart about as well were known with it.
        most = min(few, _changes(codes, self.centre) / 2) + (len(codes) >= _MANY_ROWS) / 2
        graded = (self.observed, *self.errors, *suspects)
        if any(_changes(codes, one) < most for one in graded):
            return True
        typical = (np.bincount(codes, ranks(self.observed)) / sizes)[codes]
        return not stands_first and self._only_through_target(typical)

    def _relation_to_errors(self, values: Floats) -> float:
        """The highest rank correlation of these values, or of their distance from the middle."""
        known = ~np.isnan(values)
        own, errors = ranks(values[known]), self._ranked_errors[:, known]
        shapes = np.array([own, ranks(np.abs(own))])
        errors = errors - errors.mean(axis=1, keepdims=True)
        norms = np.outer(np.linalg.norm(shapes, axis=1), np.linalg.norm(errors, axis=1))
        return float(np.abs(_ratio(shapes @ errors.T, norms)).max())

    @cached_property
    def _ranked_errors(self) -> Floats:
        return np.array([ranks(one) for one in self.errors])

    def _mirrors_target(self, values: Floats) -> bool:
        """Whether it follows the target far more closely than it follows the prediction."""
        to_target, to_centre = (
            1 - abs(rank_correlation(values, one)) for one in (self.observed, self.centre)
        )
        return to_target < to_centre / 3

    def _tracks_target(self, values: Floats) -> bool:
        """Whether it moves with the prediction and with the error alike, as a second outcome."""
        parts = self.centre, self.observed - self.centre
        is_alike = np.prod([rank_correlation(values, part) for part in parts]) > 0
        return bool(is_alike) and all(self._follows(values, part) for part in parts)

    def _only_through_target(self, values: Floats) -> bool:
        """Whether the prediction says something about it, but no more once the target is known."""
        known = ~np.isnan(values)
        own, *both = (ranks(one[known]) for one in (values, self.observed, self.centre))
        target, centre = ([one, one**2, one**3] for one in both)
        by_chance = unexplained(own, [*target, *centre]) * np.exp(_BEYOND_CHANCE**2 / len(own))
        needs_target, needs_centre = (unexplained(own, one) > by_chance for one in (centre, target))
        return bool(needs_target and not needs_centre) and self._follows(values, self.centre)

    def _fills_a_range(self, values: Floats) -> bool:
        """Evenly, as a designed input does, and not as a probability or a rank."""
        known = values[~np.isnan(values)]
        distinct, (low, high) = len(np.unique(known)), (known.min(), known.max())
        if distinct <= _MOST_LEVELS or (low >= 0 and high <= 1) or (low <= 1 and high == distinct):
            return False
        skew, kurtosis = _skew_and_kurtosis(known)
        return _PILED_AT_ENDS < kurtosis < _FLAT and abs(skew) < _SKEWED

    def _looks_measured(self, values: Floats) -> bool:
        """A setting has a few levels or fills a range. An outcome or an error has tails."""
        known = values[~np.isnan(values)]
        repeats = np.unique_counts(known).counts
        if len(repeats) <= _MOST_LEVELS and np.median(repeats) > 1:
            return False
        skew, kurtosis = _skew_and_kurtosis(known)
        is_signed = self._follows(values, self.observed - self.centre)
        return abs(skew) > _SKEWED or (is_signed and kurtosis > _FLAT)

    def _is_within(self, spreads: float, values: Floats) -> bool:
        spread = np.abs(self.observed - self.observed.mean()).mean()
        return bool(np.nanmean(np.abs(self.observed - values)) < spreads * spread)

    def _follows(self, values: Floats, other: Floats) -> bool:
        return self._is_beyond_chance(abs(rank_correlation(values, other)), values)

    def _is_beyond_chance(self, correlation: float, values: Floats) -> bool:
        return bool(correlation * np.sqrt(np.count_nonzero(~np.isnan(values))) > _BEYOND_CHANCE)


def _skew_and_kurtosis(values: Floats) -> tuple[float, float]:
    scores = (values - values.mean()) / values.std()
    return float(np.mean(scores**3)), float(np.mean(scores**4))


def _ratio(values: Floats, units: Floats) -> Floats:
    return values / np.where(units > 0, units, np.inf)


def _changes(codes: Ints, along: Floats) -> int:
    """How often the label changes from one row to the next, in the order of `along`."""
    if not np.nanmax(along) > np.nanmin(along):
        return len(codes)
    # Rows that tie may be sorted by their label in the file, so mix them.
    mixed = generator().permutation(len(codes))
    return int(np.count_nonzero(np.diff(codes[mixed][np.argsort(along[mixed], kind="stable")])))
