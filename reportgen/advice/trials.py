"""Tries each remedy on held-out rows, as if it had been pasted into the config."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen import words
from reportgen.advice.gains import Gain, on_same_rows
from reportgen.advice.remedies import (
    Remedy,
    corrections_for,
    has_simple_faults,
    refits_within_budget,
)
from reportgen.analysis.diagnosis import Diagnosis, evaluate
from reportgen.caching import cached_property
from reportgen.config.fitted import FittedConfig
from reportgen.config.model_base import ModelBase
from reportgen.config.thresholds import Thresholds
from reportgen.corrections import Correction, learn, try_correction
from reportgen.corrections.effects import Inputs
from reportgen.corrections.learning import MOST_ROWS, random_sample
from reportgen.corrections.noise import noise_to_add
from reportgen.models.catalogue import changed, uncorrected
from reportgen.models.fitting import Fitting, Pending
from reportgen.models.predicting import Predicted
from reportgen.rows.observations import Predictions

# Standard errors of a gain that count against it.
CAUTION = 0.3
FEWEST_SERIES = 100


@dataclass(frozen=True)
class Trial:
    remedy: Remedy
    correction: Correction
    """Learnt on all rows. After a refit, it is for the refitted model."""
    raw: Predictions
    """What `correction` corrects."""
    before: Predictions
    """What `held_out` is to be compared with."""
    held_out: Predictions
    thresholds: Thresholds

    @cached_property
    def gain(self) -> Gain:
        return Gain.between(self.before, self.held_out)

    @property
    def merit(self) -> float:
        """A gain that is measured loosely is likelier to be luck."""
        return self.gain.share - self.remedy.handicap - CAUTION * self.gain.error

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return evaluate(self.held_out, self.thresholds, wants_estimates=False)


@dataclass(frozen=True)
class Trials:
    predicted: Predicted
    diagnosis: Diagnosis
    refits: list[tuple[Remedy, Pending]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def config(self) -> ModelBase:
        return self.predicted.case.config

    def queue_refits(self) -> None:
        config, fitting = self.config, self.predicted.fitting
        if fitting is None or not isinstance(config, FittedConfig):
            return
        dataset, fitting = self.predicted.case.dataset, fitting.for_trials
        models = len(dataset.models) - len(dataset.given)
        chosen, skipped = refits_within_budget(config, self.diagnosis, fitting, models)
        for remedy in chosen:
            with self._noting_failure(remedy):
                pending = fitting.start(uncorrected(changed(config, remedy.changes)))
                self.refits.append((remedy, pending))
        if self.refits:
            fitting.start(uncorrected(config))
        if skipped:
            names = words.listed([f"`{refit.id}`" for refit in skipped])
            self.notes.append(f"To save time, these changes were not tried: {names}.")

    def run(self) -> list[Trial]:
        remedies = corrections_for(self.config, self.diagnosis, self._raw)
        trials: list[Trial] = []
        for stage in sorted({remedy.stage for remedy in remedies}):
            if self._is_mended_by(trials):
                break
            trials += self._try_corrections([one for one in remedies if one.stage == stage])
        for remedy, pending in self.refits:
            with self._noting_failure(remedy):
                trials += self._try_refit(remedy, self._since_change(pending()))
        if trials and len(self._judged.keys) < len(self.diagnosis.evidence.observed):
            self.notes.append(f"Changes were tried on a sample of {len(self._judged.keys):,} rows.")
        return trials

    def learnt(self, settings: ModelBase) -> Correction:
        """The correction of the model's raw predictions that all rows teach."""
        teaching = self._since_change(self.predicted.uncorrected)
        if settings.recalibrate and (fitting := self._with_test_file):
            assert isinstance(self.config, FittedConfig)
            teaching = fitting.without_test.start(uncorrected(self.config))()
        return learn(settings, teaching.observations, teaching.forecast)

    def _try_corrections(self, remedies: list[Remedy]) -> list[Trial]:
        trials = []
        for remedy in remedies:
            with self._noting_failure(remedy):
                trials.append(self._try(remedy, self._judged, self._raw, self.config))
        return [trial for trial in trials if not trial.correction.changes_nothing]

    def _is_mended_by(self, trials: list[Trial]) -> bool:
        """Whether a simple fault of given predictions is gone, so that no more need be tried."""
        diagnosis = self.diagnosis
        if self.predicted.fitting or not (
            trials and diagnosis.fired and has_simple_faults(diagnosis)
        ):
            return False
        best = max(trials, key=lambda trial: trial.merit)
        return min(best.gain.share, best.gain.share_of_total) > 0 and not best.diagnosis.fired

    def _try(
        self, remedy: Remedy, before: Predictions, raw: Predictions, config: ModelBase
    ) -> Trial:
        settings = config.model_copy(update=remedy.changes)
        if self._with_test_file and remedy.refit is None:
            correction = self.learnt(settings)
            forecast = correction.correct(raw.forecast, *Inputs.of(raw.observations))
            held_out = replace(raw, forecast=forecast)
        else:
            correction, held_out = try_correction(settings, raw, self.predicted.case.seed)
        return Trial(remedy, correction, raw, before, held_out, self.diagnosis.evidence.thresholds)

    def _try_refit(self, remedy: Remedy, raw: Predictions) -> Iterator[Trial]:
        """As it is and, for a transform, with the adaptive correction, which needs no more fits."""
        assert isinstance(self.config, FittedConfig)
        config, before = changed(self.config, remedy.changes), self._before_refit
        raw = on_same_rows(raw, before)
        yield self._try(remedy, before, raw, config)
        is_free = not (config.recalibrate or self._with_test_file)
        if is_free and "transform" in remedy.changes and raw.forecast.main_interval:
            yield self._try(remedy.with_adaptive(), before, raw, config)

    @cached_property
    def _before_refit(self) -> Predictions:
        """The model on the folds that refits get, which may be fewer than its own."""
        config, fitting = self.config, self.predicted.fitting
        assert fitting is not None
        assert isinstance(config, FittedConfig)
        raw = _sampled(self._since_change(fitting.for_trials.start(uncorrected(config))()))
        return try_correction(config, raw, self.predicted.case.seed).held_out

    @cached_property
    def _raw(self) -> Predictions:
        return _sampled(self._since_change(self.predicted.uncorrected))

    @cached_property
    def _judged(self) -> Predictions:
        raw = self._raw
        if self.config.recalibrate or noise_to_add(self.config, raw.observations, raw.forecast):
            return on_same_rows(self.diagnosis.evidence.predictions, raw)
        return raw

    @property
    def _with_test_file(self) -> Fitting | None:
        fitting = self.predicted.fitting
        return fitting if fitting and fitting.training.test is not None else None

    def _since_change(self, predictions: Predictions) -> Predictions:
        """Without the rows that the verdict leaves out as past."""
        order, judged = predictions.observations.order, self.diagnosis.evidence.observations
        if not (order and judged.order) or len(judged) == len(self.predicted.predictions.keys):
            return predictions
        return predictions.take(order.values >= judged.order.values.min())

    @contextmanager
    def _noting_failure(self, remedy: Remedy) -> Iterator[None]:
        """The user did not ask for this change, so its failure must not cost them the model."""
        try:
            yield
        except ValueError as error:
            # Without the remedy that follows, which is about keys that they never set.
            reason = str(error).partition(". ")[0].rstrip(".")
            self.notes.append(f"The change `{remedy.id}` could not be tried. {reason}.")


def _sampled(predictions: Predictions) -> Predictions:
    """Of many series, some whole ones, so that each keeps the past that teaches it."""
    rows, series = len(predictions.keys), predictions.observations.series
    if rows <= MOST_ROWS:
        return predictions
    count = len(series.categories or ()) if series else 0
    if series is None or (kept := count * MOST_ROWS // rows) < FEWEST_SERIES:
        return predictions.take(random_sample(rows))
    is_kept = np.zeros(count, bool)
    is_kept[random_sample(count, kept)] = True
    return predictions.take(np.flatnonzero(is_kept[series.values.astype(np.intp)]))
