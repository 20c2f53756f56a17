"""Features as a matrix of numbers."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.rows.observations import Features


def as_codes(features: Features) -> Floats:
    """One column for each feature, for models that understand categories themselves."""
    return np.array([feature.values for feature in features]).T


def categorical(features: Features) -> list[bool]:
    return [feature.categories is not None for feature in features]


@dataclass(frozen=True)
class Encoder:
    """Numbers as they are, and a column for each category of the training rows."""

    terms: list[str]
    codes: list[Ints | None]
    """For each categorical feature, the categories that the training rows hold."""
    shares: list[Floats]
    """For each feature, each category's share of those rows, or one 0 for a number."""

    @classmethod
    def learn(cls, features: Features) -> Encoder:
        encoder = cls([], [], [])
        for feature in features:
            terms, codes, shares = [feature.name], None, np.zeros(1)
            if feature.categories is not None:
                codes, sizes = np.unique(feature.values.astype(int), return_counts=True)
                terms = [f"{feature.name}: {feature.categories[code]}" for code in codes]
                shares = sizes / sizes.sum()
            encoder.terms.extend(terms)
            encoder.codes.append(codes)
            encoder.shares.append(shares)
        return encoder

    def one_hot(self, table: Floats) -> list[Floats]:
        """A block for each column of `as_codes`. An unseen category is 0 throughout its block."""
        return [
            column[:, None] if codes is None else (column[:, None] == codes).astype(float)
            for column, codes in zip(table.T, self.codes, strict=True)
        ]

    def blocks(self, features: Features) -> list[Floats]:
        """Categories are centred, so that an unseen one is predicted as the average of the rest."""
        parts = zip(self.one_hot(as_codes(features)), self.codes, self.shares, strict=True)
        return [
            block if codes is None else (block - shares) * block.any(axis=1, keepdims=True)
            for block, codes, shares in parts
        ]

    def matrix(self, features: Features) -> Floats:
        return np.hstack(self.blocks(features))
