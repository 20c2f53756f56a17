"""Learning a correction from some rows, and showing its effect on rows that did not teach it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.arrays import Floats, Ints, generator
from reportgen.config.model_base import ModelBase
from reportgen.corrections.conformal import rows_needed
from reportgen.corrections.correction import Correction
from reportgen.corrections.counts import are_counts, jittered
from reportgen.corrections.effects import Inputs
from reportgen.corrections.folds import (
    Folds,
    favouring_recent,
    forward_folds,
    random_folds,
    times_of,
)
from reportgen.corrections.lesson import Errors, Lesson, Method
from reportgen.corrections.methods import METHODS
from reportgen.corrections.noise import noise_to_add
from reportgen.errors import InputError
from reportgen.forecasts import Forecast
from reportgen.readers.assembly import MOST_ROWS_NAMED
from reportgen.results.inputs import DroppedRows
from reportgen.rows.observations import Observations, Predictions
from reportgen.rows.splits import count_units, out_of_fold

# A random sample of this many rows pins a factor down to 0.4%. Series need rows of their own.
MOST_ROWS, ROWS_PER_SERIES, MOST_ROWS_OF_SERIES = 30_000, 40, 1_000_000
ONLY_TAUGHT = "the correction is learnt from earlier rows, and these come first"


class Tried(NamedTuple):
    correction: Correction
    """Learnt on all rows."""
    held_out: Predictions
    """Each row corrected by what other rows teach. The first rows of an order only teach."""


def learn(settings: ModelBase, observations: Observations, forecast: Forecast) -> Correction:
    """Learn the correction that `settings` asks for from predictions that did not see their row."""
    blank = _blank(settings, observations, forecast)
    if settings.recalibrate is None:
        return blank
    ready = blank.prepared(forecast, Inputs.of(observations))
    return replace(blank, parameters=_taught(settings, blank, observations, ready, None)[-1])


def try_correction(settings: ModelBase, predictions: Predictions, seed: int) -> Tried:
    rows = predictions.observations
    blank, inputs = _blank(settings, rows, predictions.forecast), Inputs.of(rows)
    if not _needs_rows(settings):
        correction = learn(settings, rows, predictions.forecast)
        whole = correction.correct(predictions.forecast, *inputs)
        return Tried(correction, replace(predictions, forecast=whole))

    folds, ready = _folds(settings, predictions, seed), blank.prepared(predictions.forecast, inputs)
    *by_fold, on_all = _taught(settings, blank, rows, ready, folds)
    positions = [np.flatnonzero(folds.of_row == fold) for fold in range(len(by_fold))]
    parts = [
        method.apply(ready.take(at), inputs.take(at))
        for method, at in zip(by_fold, positions, strict=True)
    ]
    corrected, forecast = out_of_fold(parts, positions)
    kept, dropped = predictions, predictions.dropped
    if len(early := rows.rows[folds.of_row < 0]):
        kept, named = predictions.take(corrected), early[:MOST_ROWS_NAMED].tolist()
        dropped += (DroppedRows(reason=ONLY_TAUGHT, count=len(early), rows=named),)
    held_out = replace(
        kept,
        forecast=blank.finished(forecast, kept.forecast),
        dropped=dropped,
        corrected_constant=predictions.is_constant,
    )
    return Tried(replace(blank, parameters=on_all), held_out)


def cross_correct(settings: ModelBase, predictions: Predictions, seed: int) -> Predictions:
    """Existing predictions as `settings` corrects them, without the rows that only taught."""
    rows = predictions.observations
    if settings.recalibrate is None and noise_to_add(settings, rows, predictions.forecast) is None:
        return predictions
    return try_correction(settings, predictions, seed).held_out


def _needs_rows(settings: ModelBase) -> bool:
    return settings.recalibrate is not None and METHODS[settings.recalibrate].needs_rows


def _blank(settings: ModelBase, rows: Observations, forecast: Forecast) -> Correction:
    noise = noise_to_add(settings, rows, forecast)
    # A transform may hold its forecast above a floor that the dataset does not state.
    bounds = getattr(forecast, "bounds", rows.bounds)
    counts = _needs_rows(settings) and are_counts(rows, forecast)
    return Correction.of_form(
        forecast, settings.recalibrate, bounds, noise, settings.levels, counts
    )


def _folds(settings: ModelBase, predictions: Predictions, seed: int) -> Folds:
    rows, levels = predictions.observations, predictions.forecast.stated_levels or settings.levels
    outermost = max((max(level, 1 - level) for level in levels if 0 < level < 1), default=0.5)
    if folds := forward_folds(rows, min(rows_needed(outermost), len(rows) // 2)):
        return folds
    if count_units(rows) < 3:
        raise InputError(
            f"recalibrate: {settings.recalibrate} is learnt on some rows and judged on others, "
            "so it needs at least 3 independent rows or groups. Add some, or remove the key."
        )
    return random_folds(predictions, seed)


def _taught(
    settings: ModelBase,
    blank: Correction,
    rows: Observations,
    forecast: Forecast,
    folds: Folds | None,
) -> list[Method]:
    """What each fold learns, and last what all rows teach."""
    assert settings.recalibrate is not None
    sample = random_sample(len(rows), _rows_wanted(settings, rows))
    rows, forecast = rows.take(sample), forecast.take(sample)
    if blank.counts and not forecast.is_whole:
        rows = jittered(rows, forecast)
    weights: Floats = np.ones((1, len(rows)))
    if folds:
        weights = np.vstack([folds.teachers(rows, sample), weights])
    errors, times = Errors.of(rows, forecast), times_of(rows)
    if times is not None:
        weights = favouring_recent(weights, times, np.abs(errors.least))
    lesson = Lesson(settings, rows, forecast, errors, weights, times)
    return METHODS[settings.recalibrate].learn(lesson)


def random_sample(rows: int, most: int = MOST_ROWS) -> Ints | slice:
    """All rows, or of a large table a random sample that is the same each time."""
    if rows <= most:
        return slice(None)
    return np.sort(generator().choice(rows, most, replace=False, shuffle=False))


def _rows_wanted(settings: ModelBase, rows: Observations) -> int:
    may_vary = settings.recalibrate_by or settings.recalibrate in ("adaptive", "conformal")
    series = len(rows.series.categories or ()) if rows.series and may_vary else 0
    return int(np.clip(ROWS_PER_SERIES * series, MOST_ROWS, MOST_ROWS_OF_SERIES))
