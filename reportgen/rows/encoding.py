"""Features as a matrix of numbers."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.rows.observations import Feature, Features


def as_codes(features: Features) -> Floats:
    """One column for each feature, for models that understand categories themselves."""
    return np.array([feature.values for feature in features]).T


def categorical(features: Features) -> list[bool]:
    return [feature.categories is not None for feature in features]


@dataclass(frozen=True)
class Encoder:
    """Numbers as they are, and a centred column for each category of the training rows.

    A category that they lack is all zeros, and so is predicted as the average of the others.
    """

    terms: list[str]
    shares: list[dict[int, float] | None]

    @classmethod
    def learn(cls, features: Features) -> "Encoder":
        terms: list[str] = []
        shares: list[dict[int, float] | None] = []
        for feature in features:
            if feature.categories is None:
                terms.append(feature.name)
                shares.append(None)
            else:
                codes, sizes = np.unique(feature.values.astype(int), return_counts=True)
                terms += [f"{feature.name}: {feature.categories[code]}" for code in codes]
                shares.append(dict(zip(codes.tolist(), sizes / sizes.sum(), strict=True)))
        return cls(terms, shares)

    def blocks(self, features: Features) -> list[Floats]:
        return [_block(*both) for both in zip(features, self.shares, strict=True)]

    def matrix(self, features: Features) -> Floats:
        return np.hstack(self.blocks(features))


def _block(feature: Feature, shares: dict[int, float] | None) -> Floats:
    column = feature.values[:, None]
    if shares is None:
        return column
    matches = column == list(shares)
    return (matches - np.array(list(shares.values()))) * matches.any(axis=1, keepdims=True)
