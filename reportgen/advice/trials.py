"""Tries each remedy that a model's findings call for, as if it had been pasted into the config."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from reportgen.advice.actions import CLEAR_GAIN, Actions, Trial, rank, score_trial
from reportgen.advice.remedies import Remedy, corrections_for, refits_for
from reportgen.analysis.comparison import on_shared_rows
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.evidence import Evidence
from reportgen.config.fitted import FittedConfig, QuantileConfig
from reportgen.config.model_base import ModelBase
from reportgen.corrections import cross_correct
from reportgen.models.fitting import Fitting
from reportgen.rows.observations import Predictions
from reportgen.rows.splits import sample_of

# More rows than this would not change a tried correction's figures.
TRIAL_ROWS = 100_000


@dataclass(frozen=True)
class Trials:
    config: ModelBase
    evidence: Evidence
    diagnosis: Diagnosis
    uncorrected: Predictions | None
    """The held-out predictions before `recalibrate`, where they are at hand."""
    fitting: Fitting | None
    seed: int
    notes: list[str] = field(default_factory=list, init=False)

    def start(self) -> Callable[[], Actions]:
        """Queue the refits. The function returned waits for them and ranks all remedies."""
        started = []
        for remedy in self._remedies():
            with self._noting_failure(remedy):
                started.append((remedy, self._start(remedy)))
        return partial(self._rank, started)

    def _remedies(self) -> list[Remedy]:
        config, remedies = self.config, list[Remedy]()
        # Conformal intervals may be all that a model has, so nothing is put in their place.
        if config.recalibrate != "conformal":
            remedies += map(self._in_place_of_own, corrections_for(self.evidence, self.diagnosis))
        if isinstance(config, FittedConfig):
            remedies += refits_for(config, self.evidence, self.diagnosis)
        return [remedy for remedy in remedies if self._changed(remedy) != config]

    def _in_place_of_own(self, remedy: Remedy) -> Remedy:
        if self.config.recalibrate is None:
            return remedy
        cleared = {"recalibrate_by": None} if self.config.recalibrate_by else {}
        changes = cleared | remedy.changes
        along = f" by {name}" if (name := changes.get("recalibrate_by")) else ""
        text = f"Change the recalibration to {changes['recalibrate']}{along}."
        # Swapping one correction for another as good would only send the user round in circles.
        return replace(remedy, text=text, changes=changes, handicap=CLEAR_GAIN)

    def _changed(self, remedy: Remedy) -> ModelBase:
        if "kind" in remedy.changes:
            return QuantileConfig(**remedy.changes)
        return self.config.model_copy(update=remedy.changes)

    def _start(self, remedy: Remedy) -> Callable[[], Predictions]:
        config = self._changed(remedy)
        if self._needs_no_fit(remedy):
            return partial(cross_correct, config, self._uncorrected_sample, self.seed)
        assert self.fitting is not None
        assert isinstance(config, FittedConfig)
        return self.fitting.for_trials.start(config)

    def _needs_no_fit(self, remedy: Remedy) -> bool:
        """Whether correcting the predictions at hand shows what a correction in each fold would."""
        if self.uncorrected is None or not remedy.changes.keys() <= {
            "recalibrate",
            "recalibrate_by",
        }:
            return False
        if self.fitting is None or remedy.changes["recalibrate"] == "sort":
            return True
        if isinstance(self.config, FittedConfig) and self.config.transform:
            return False  # The correction is learnt on the logarithm.
        # Conformal calibration takes rows from the fit, and on a small table that has a price.
        takes_rows = remedy.changes["recalibrate"] == "conformal" and not self.fitting.is_large
        return self.fitting.holdout.predicts_every_row and not takes_rows

    @cached_property
    def _uncorrected_sample(self) -> Predictions:
        assert self.uncorrected is not None
        if len(self.uncorrected.keys) <= TRIAL_ROWS:
            return self.uncorrected
        return self.uncorrected.take(
            sample_of(self.uncorrected.observations, TRIAL_ROWS, self.seed)
        )

    def _score(self, remedy: Remedy, tried: Predictions) -> Trial:
        before = self.evidence
        if len(tried.keys) != len(before.predictions.keys):
            shared = on_shared_rows({"before": before.predictions, "after": tried})
            assert shared is not None
            before, tried = Evidence(shared["before"], before.thresholds), shared["after"]
        return score_trial(remedy, before, self.diagnosis, tried)

    def _rank(self, started: list[tuple[Remedy, Callable[[], Predictions]]]) -> Actions:
        trials = []
        for remedy, wait in started:
            with self._noting_failure(remedy):
                trials.append(self._score(remedy, wait()))
        fewest = min((trial.rows for trial in trials), default=self.evidence.rows)
        if fewest < self.evidence.rows:
            self.notes.append(f"Changes were tried on random samples of at least {fewest:,} rows.")
        actions = rank(trials)._replace(notes=self.notes)
        # A rescaling in place of the model's own does not apply to the predictions as they are.
        return actions._replace(rescaling=None) if self.config.recalibrate else actions

    @contextmanager
    def _noting_failure(self, remedy: Remedy) -> Iterator[None]:
        """The user did not ask for this change, so its failure must not cost them the model."""
        try:
            yield
        except ValueError as error:
            # Without the remedy that follows, which is about keys that they never set.
            reason = str(error).partition(". ")[0].rstrip(".")
            self.notes.append(f"The change `{remedy.id}` could not be tried. {reason}.")
