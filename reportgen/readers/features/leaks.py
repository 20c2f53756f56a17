"""What values show about a would-be feature: it may give the target away, or only count rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from reportgen.arrays import Floats
from reportgen.readers.features.measures import rank_correlation, ranks, unexplained
from reportgen.rows.observations import Feature

_MOST_FEATURES = 60
_LAST_COLUMNS = 4
"""Outcomes are written after the settings."""


@dataclass(frozen=True)
class Sample:
    """Complete rows of the would-be features, in file order."""

    features: Sequence[Feature]
    observed: Floats

    def mirrors_target(self, feature: Feature) -> bool:
        """Whether it ranks the rows just as the target does, and is no evenly spaced sweep."""
        steps = np.diff(feature.values[np.lexsort((feature.values, self.observed))])
        steps = steps[steps != 0]
        if feature.categories or len(steps) < 10 or np.allclose(steps, steps[0], 0.01, 0):
            return False
        return bool(np.all(steps > 0) or np.all(steps < 0))

    def has_effect(self, feature: Feature) -> bool:
        """Whether it explains more of the target than chance would, beside the other features."""
        others = [one for one in self.features[:_MOST_FEATURES] if one is not feature]
        left = self._left_of(self.observed, others, feature)
        return bool(left < self._left_of(self.observed, others) * np.exp(-10 / len(self.observed)))

    def grades_target(self, feature: Feature) -> bool:
        """Whether each of its few values has its own range of the target, as pass and fail do."""
        changes = np.count_nonzero(np.diff(feature.values[np.argsort(self.observed)]))
        return bool(changes + 1 == len(np.unique(feature.values)) <= len(self.observed) / 10)

    def parts_of_target(self) -> list[Feature]:
        """The columns of which the target is the sum or mean; or the last of a product or ratio."""
        numeric = [one for one in self.features[:_MOST_FEATURES] if not one.categories]
        if parts := _terms(self.observed, [one.values for one in numeric], 1e-4):
            return [numeric[at] for at in parts]
        # Rounding blurs the logarithms of small values.
        rows = self.observed > max(0.0, float(np.quantile(self.observed, 0.25)))
        numeric = [one for one in numeric if np.all(one.values[rows] > 0)]
        logs = [np.log(one.values[rows]) for one in numeric]
        return [numeric[at] for at in _terms(np.log(self.observed[rows]), logs, 1e-3)[-1:]]

    def other_outcomes(self, before_target: int) -> list[Feature]:
        """Columns that follow the settings, and share most of what these leave of the target.

        Settings are chosen apart from each other, so one that the others predict is no setting.
        """
        settings, found = list[Feature](), list[Feature]()
        for at, feature in enumerate(self.features[:_MOST_FEATURES]):
            is_after = at >= before_target > 0
            is_late = len(settings) > 1 and at >= len(self.features) - _LAST_COLUMNS
            is_outcome = (is_after or is_late) and self._is_outcome(feature, settings, is_after)
            (found if is_outcome else settings).append(feature)
        return found

    def _is_outcome(self, feature: Feature, settings: list[Feature], is_after: bool) -> bool:
        if feature.categories or len(np.unique(feature.values)) < min(len(self.observed) / 2, 30):
            return False
        # With few rows for each term, chance would do as much.
        if len(self.observed) < 10 + 3 * len(settings):
            return False
        left = self._left_of(self.observed, settings)
        if self._left_of(self.observed, settings, feature) > (0.4 if is_after else 0.3) * left:
            return False
        pairs = combinations((one.values for one in settings if not one.categories), 2)
        correlations = [abs(rank_correlation(*pair)) for pair in pairs]
        if max(correlations, default=0) > 0.6 or not (is_after or correlations):
            return False
        return self._left_of(feature.values, settings) < (0.8 if is_after else 0.6)

    def _left_of(self, values: Floats, features: list[Feature], *also: Feature) -> float:
        """The share that a smooth additive function of the features leaves unexplained."""
        terms: list[Floats] = []
        for feature in (*features, *also):
            if feature.categories:
                terms += [1.0 * (feature.values == code) for code in np.unique(feature.values)]
            else:
                terms += [ranks(feature.values), ranks(feature.values) ** 2]
        return unexplained(ranks(values), terms)


def _terms(total: Floats, columns: list[Floats], tolerance: float) -> list[int]:
    """Which columns make up the total with equal weights, whatever their signs."""
    if len(columns) < 2 or unexplained(total, columns) > tolerance:
        return []
    design = np.column_stack([*columns, np.ones(len(total))])
    weights = np.abs(np.linalg.lstsq(design, total)[0][:-1])
    used = np.flatnonzero(weights * np.std(columns, axis=1) > 0.02 * total.std())
    is_even = len(used) > 1 and any(np.allclose(weights[used], 1 / n, 0.1) for n in (1, len(used)))
    return used.tolist() if is_even else []
