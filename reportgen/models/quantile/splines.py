"""Additive quadratic splines that go on as straight lines beyond the data."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.arrays import Floats
from reportgen.rows.encoding import Encoder
from reportgen.rows.observations import Feature, Features

ROWS_PER_KNOT = 60
FEWEST_KNOTS, MOST_KNOTS = 2, 7
# The fit slows with the square of this.
KNOTS_FOR_ALL_FEATURES = 32


@dataclass(frozen=True)
class Splines:
    encoder: Encoder
    knots: list[Floats]
    """For each feature. One that cannot bend has none."""

    @classmethod
    def learn(cls, features: Features) -> Self:
        count = count_knots(len(features[0].values), len(features))
        return cls(Encoder.learn(features), [_knots(feature, count) for feature in features])

    def matrix(self, features: Features) -> Floats:
        """The plain columns, each followed by one that bends between each pair of its knots."""
        columns = []
        for block, knots in zip(self.encoder.blocks(features), self.knots, strict=True):
            along = (block[:, :1] - knots[:-1]) / np.diff(knots)
            slope = np.clip(along, 0, 1)
            columns += [block, slope * (along - slope / 2)]
        return np.hstack(columns)


def count_knots(rows: int, features: int) -> int:
    affordable = min(2 + rows // (ROWS_PER_KNOT * features), KNOTS_FOR_ALL_FEATURES // features)
    return int(np.clip(affordable, FEWEST_KNOTS, MOST_KNOTS))


def _knots(feature: Feature, count: int) -> Floats:
    distinct = len(np.unique(feature.values))
    if feature.categories is not None or distinct < 3:
        return np.empty(0)
    shares = np.linspace(0, 1, min(count, distinct - 1))
    return np.unique(np.quantile(feature.values, shares, method="nearest"))
