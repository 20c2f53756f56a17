"""From a diagnosis to the changes that help, and the correction that is saved."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.advice.choosing import choose
from reportgen.advice.trials import Trial, Trials
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.arrays import Floats, Mask, by_blocks
from reportgen.caching import cached_property
from reportgen.config.datasets import Reading
from reportgen.config.given import PredictionsConfig
from reportgen.config.model_base import DEFAULT_LEVELS
from reportgen.corrections import Correction, calibrated_columns
from reportgen.corrections.correction import Columns
from reportgen.corrections.effects import Inputs
from reportgen.forecasts import Forecast
from reportgen.models.predicting import Predicted
from reportgen.rows.observations import Features, Predictions

FORECAST_KEYS = {"mean", "std", "variance", "quantiles", "interval", "samples", "distribution"}


@dataclass(frozen=True)
class Advice:
    judged: Predictions
    correction: Correction
    """For the model's raw predictions: its own `recalibrate`, or the best that helped, or none."""
    helped: list[Trial]
    """Best first."""
    rejected: list[Trial]
    tried: int
    saved: Trial | None
    """The trial of `correction`, unless that is the model's own or changes nothing."""
    notes: list[str]

    @property
    def corrected(self) -> Predictions | None:
        """Each row as other rows teach to correct it. With an order, the first rows only teach,
        and of a large table there is only a sample."""
        return self.saved.held_out if self.saved else None

    @property
    def corrected_diagnosis(self) -> Diagnosis | None:
        return self.saved.diagnosis if self.saved else None

    def calibrate(self, forecast: Forecast, features: Features) -> Forecast:
        """Correct what the model, as it is configured, predicts for new rows."""
        return self.correction.correct(forecast, features) if self.saved else forecast

    def columns(self, rows: slice = slice(None)) -> dict[str, Floats]:
        """The `_calibrated` columns for some of the judged rows.

        A row outside the trial's sample gets the saved correction, and one that only taught is
        left as it was.
        """
        part = self.judged.take(rows)
        is_normal = part.forecast.has_sigma
        if self.saved is None:
            return {"std_calibrated": part.forecast.scale} if is_normal else {}
        held_out = self.saved.held_out
        new = self.correction.correct(part.forecast, *Inputs.of(part.observations))
        columns = self._columns(new, new, is_normal)
        _, here, there = np.intersect1d(part.keys, held_out.keys, True, return_indices=True)
        early = np.flatnonzero(self._only_taught[rows])
        for at, known in (
            (here, held_out.forecast.take(there)),
            (early, part.forecast.take(early)),
        ):
            for name, values in self._columns(known, new, is_normal).items() if len(at) else ():
                columns[name] = columns[name].copy()
                columns[name][at] = values
        return columns

    def _columns(self, forecast: Forecast, like: Forecast, was_normal: bool) -> dict[str, Floats]:
        """A forecast that was normal always has a centre and a width; a plain one has no more."""
        columns = {}
        if not like.has_sigma or like is not like.unbounded:
            columns = calibrated_columns(forecast, like.stated_levels or self.correction.levels)
        if was_normal:
            whole = forecast.unbounded
            columns = {"mean_calibrated": whole.centre, "std_calibrated": whole.scale} | columns
        return columns

    @cached_property
    def _only_taught(self) -> Mask:
        assert self.saved is not None
        keys = np.setdiff1d(self.saved.before.keys, self.saved.held_out.keys, assume_unique=True)
        return by_blocks(lambda block: np.isin(block, keys), self.judged.keys)


def queue_trials(predicted: Predicted, diagnosis: Diagnosis) -> Trials:
    trials = Trials(predicted, diagnosis)
    trials.queue_refits()
    return trials


def advise(predicted: Predicted, diagnosis: Diagnosis, trials: Trials) -> Advice:
    config, tried = predicted.case.config, trials.run()
    helped, rejected = choose(tried, diagnosis, predicted)
    saved = next((trial for trial in helped if not trial.remedy.refit), None)
    if config.recalibrate or saved is None:
        saved, correction = None, trials.learnt(config)
    elif _lacks_series(saved, diagnosis):
        correction = trials.learnt(config.model_copy(update=saved.remedy.changes))
    else:
        correction = saved.correction
    correction = replace(correction, columns=_columns_read(predicted))
    judged = diagnosis.evidence.predictions
    return Advice(judged, correction, helped, rejected, len(tried), saved, trials.notes)


def _lacks_series(trial: Trial, diagnosis: Diagnosis) -> bool:
    """Whether a correction for each series was learnt from only a sample."""
    is_sample = len(trial.raw.keys) < len(diagnosis.evidence.observed)
    return is_sample and any(one.role == "series" for one in trial.correction.needed_columns)


def _columns_read(predicted: Predicted) -> Columns:
    """Given predictions keep their columns. Any others go by those that reportgen writes."""
    case, dataset = predicted.case, predicted.case.dataset
    if not (config := case.config).columns():
        forecast = predicted.uncorrected.forecast
        if forecast.zero_sigma.all():
            return Columns({"mean": "mean"})
        if forecast.has_sigma:
            return Columns({"mean": "mean", "std": "std"})
        levels = forecast.stated_levels or DEFAULT_LEVELS
        return Columns({"quantiles": {str(level): f"q{level:g}" for level in levels}})
    assert isinstance(config, PredictionsConfig)
    model = config.model_dump(mode="json", include=FORECAST_KEYS, exclude_none=True)
    keys = {"noise", *Reading.model_fields} - {"sheet"}
    reading = dataset.config.model_dump(mode="json", include=keys, exclude_defaults=True)
    label = dataset.entries[case.name][1] if config.by else None
    return Columns(model, reading, {config.by: [label]} if config.by and label else {})
