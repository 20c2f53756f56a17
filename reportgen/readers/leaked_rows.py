"""Test rows that a model has already seen, target and all."""

import numpy as np
import polars as pl

from reportgen.arrays import Mask
from reportgen.rows.observations import Observations

_FEWEST_REPEATS = 3
_COMMON_SHARE = 0.05


def copied_rows(training: Observations, test: Observations) -> tuple[Mask, int]:
    """Which test rows were copied from the training rows, and how many equal one of them.

    In discrete data some rows are equal by chance. Dropping those would bias the test.
    """
    seen, asked = _columns(training), _columns(test)
    seen_rows, asked_rows = seen.hash_rows(), asked.hash_rows()
    equal = asked_rows.is_in(seen_rows.implode()).to_numpy()
    none, amount = np.zeros(len(test), dtype=bool), int(equal.sum())
    if not amount:
        return none, 0
    if seen_rows.sort().equals(asked_rows.sort()):
        return equal, amount
    # A new row equals a training row about as often as one training row equals another.
    chance = seen_rows.is_duplicated().to_numpy().mean()
    spread = np.sqrt(chance * (1 - chance) * len(test) * (1 + 2 * len(test) / len(training)))
    if amount <= chance * len(test) + 3 * spread:
        return none, amount
    if equal.all():
        return equal, amount
    # A usual outcome at a setting of the design, such as a yield of 0, may well occur again.
    usual = np.ones(len(test), dtype=bool)
    for name in seen.columns:
        fewest = max(_FEWEST_REPEATS, _COMMON_SHARE * len(training) * (name == "target"))
        common = seen[name].value_counts().filter(pl.col("count") >= fewest)[name]
        usual &= asked[name].is_in(common.implode()).to_numpy()
    return equal & ~usual, amount


def _columns(rows: Observations) -> pl.DataFrame:
    features = {f"feature {at}": feature.values for at, feature in enumerate(rows.features)}
    return pl.DataFrame({"target": rows.observed, **features})
