"""Which rows teach the correction of which others, and how much each of them counts."""

from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.rows.dependence import step_codes
from reportgen.rows.observations import Observations, Predictions, once_per_table
from reportgen.rows.splits import shuffled_units

# With more rows than this, half of them set a correction as well as nine tenths do.
ROWS_FOR_FEW_FOLDS = 5000
# Along an order, the first rows only teach: at least this share, and so many.
TEACHING_SHARE, FEWEST_TEACHING_ROWS = 0.15, 10
# The weight of a row halves over one of these shares of the order.
HALF_LIVES = np.array([1 / 2, 1 / 6, 1 / 18])
FEWEST_RECENT_ROWS = 12
# A shorter memory must have foretold the errors' size better by this much log likelihood.
CLEARLY_BETTER = 3.0
PERIODS = 60
# For each half-life, the weight of each period in foretelling each later one.
_AGE = (np.arange(PERIODS) - np.arange(PERIODS)[:, None]) / PERIODS
_DECAY = np.where(_AGE > 0, 0.5 ** (np.abs(_AGE) / HALF_LIVES[:, None, None]), 0)
# The variance of |z| over its squared mean, for normal errors.
USUAL_SCATTER = np.pi / 2 - 1


class Folds(NamedTuple):
    of_row: Ints
    """-1 for a row that only teaches."""
    starts: Floats | None = None
    """Going forward, each fold learns from the rows whose order is below its start."""

    def teachers(self, rows: Observations, sample: Ints | slice) -> Floats:
        """Folds by the sampled `rows`: 1 where the row teaches the fold."""
        if self.starts is None or rows.order is None:
            return 1.0 * (self.of_row[sample] != np.arange(self.of_row.max() + 1)[:, None])
        return 1.0 * (rows.order.values < self.starts[:, None])


@once_per_table
def random_folds(predictions: Predictions, seed: int) -> Folds:
    rows, forecast = predictions.observations, predictions.forecast
    places = shuffled_units(rows, seed, forecast.centre, forecast.scale)
    return Folds((places % (10 if len(rows) < ROWS_FOR_FEW_FOLDS else 2)).astype(np.int8))


@once_per_table
def forward_folds(rows: Observations, fewest: int) -> Folds | None:
    """Each forecast learns from outcomes that were known when it was made, if enough were."""
    if rows.order is None:
        return None
    steps, step_of = step_codes(rows.order)
    needed = max(fewest, FEWEST_TEACHING_ROWS, TEACHING_SHARE * len(rows))
    first = int(np.searchsorted(np.cumsum(np.bincount(step_of)), needed)) + 1
    if rows.horizon:  # A forecast for one step further was made one step earlier.
        lead = step_codes(rows.horizon)[1]
        if np.mean(step_of - lead >= first) >= 1 / 3:
            step_of = step_of - lead
    if np.mean(step_of >= first) < 1 / 3:
        return None
    folds = 10 if len(rows) < 4 * ROWS_FOR_FEW_FOLDS else 4
    scored = np.unique(step_of[step_of >= first])
    starts = [block[0] for block in np.array_split(scored, min(folds, len(scored)))]
    return Folds(np.searchsorted(starts, step_of, side="right").astype(np.int8) - 1, steps[starts])


def times_of(rows: Observations) -> Floats | None:
    """Each row's step of the order, from 0 to 1."""
    if rows.order is None:
        return None
    steps = step_codes(rows.order)[1]
    return steps / steps.max() if steps.max() else None


def favouring_recent(teachers: Floats, times: Floats, sizes: Floats) -> Floats:
    """Weights that halve with age, as fast as has foretold the `sizes` of errors best so far."""
    last = np.where(teachers > 0, times, 0).max(axis=1, keepdims=True)
    lives = HALF_LIVES[: max(1, np.sum(HALF_LIVES * len(times) >= FEWEST_RECENT_ROWS))]
    period = np.minimum(times * PERIODS, PERIODS - 1).astype(int)
    rows = np.array([np.bincount(period, fold, PERIODS) for fold in teachers])
    totals = np.array([np.bincount(period, fold * sizes, PERIODS) for fold in teachers])
    decay = _DECAY[: len(lives)]
    # Each period starts from one row of the fold's mean size, so that the first are not guesses.
    mean = totals.sum(axis=1, keepdims=True) / (rows.sum(axis=1, keepdims=True) + 1e-12) + 1e-12
    foretold = (totals @ decay + mean) / (rows @ decay + 1)
    losses = (rows * np.log(foretold) + totals / foretold).sum(axis=2)
    # Shocks that the rows of a period share make it a poorer witness than its size suggests.
    scatter = ((totals / foretold - rows) ** 2 / np.maximum(rows, 1)).sum(axis=2).min(axis=0)
    losses /= np.maximum(scatter / np.maximum(np.count_nonzero(rows, axis=1), 1), USUAL_SCATTER)
    best = np.argmin(losses + CLEARLY_BETTER * np.arange(len(lives))[:, None], axis=0)
    return teachers * 0.5 ** (np.maximum(last - times, 0) / lives[best, None])
