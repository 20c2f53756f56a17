"""One model on one dataset, in three steps so that the fits of all models can overlap."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from reportgen.advice.calibrated import Calibration
from reportgen.advice.candidates import Ranking, next_experiment, rank_candidates
from reportgen.advice.trials import Trials
from reportgen.analysis.curves import describe_curves
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.verdict import diagnose
from reportgen.config.fitted import FittedConfig, QuantileConfig
from reportgen.config.given import PredictionsConfig
from reportgen.config.schema import Config
from reportgen.corrections import cross_correct
from reportgen.forecasts import Forecast
from reportgen.models.catalogue import build_learner, describe, uses_stated_noise
from reportgen.models.fitting import Fitting
from reportgen.models.full_fit import FullFit, fit_all_rows
from reportgen.models.learner import predict_rows
from reportgen.report.evaluation import evaluate
from reportgen.report.judged import JudgedModel
from reportgen.report.wording import verdict as wording
from reportgen.results.fits import Learning
from reportgen.rows.dataset import Dataset
from reportgen.rows.observations import Predictions
from reportgen.workers import Task

RECALIBRATION_NOTES = {
    "sort": "Each row's quantiles were sorted, as the config asks.",
    "conformal": "Split conformal calibration guarantees coverage only on average over "
    "independent rows like these (marginally), not in every region. Its quantiles are sorted.",
}


class ModelStudy:
    def __init__(
        self, name: str, dataset: Dataset, config: Config, fitting: Fitting | None
    ) -> None:
        """Queue the model's fits. `fitting` is None for given predictions."""
        self.name, self.dataset, self.config, self.fitting = name, dataset, config, fitting
        self.model, self.seed = config.models[name], config.validation.seed
        self.goal = config.datasets[dataset.name].goal
        self._learning: Callable[[], Learning | None] = lambda: None
        self._full_fit: Task[FullFit] | None = None
        if fitting:
            assert isinstance(self.model, FittedConfig)
            self._held_out = fitting.start(self.model)
            self._start_full_fit(self.model, fitting)
            self._start_learning(self.model, fitting)

    def diagnose(self) -> None:
        """Judge the held-out predictions, and queue the refits that the findings call for."""
        predictions, uncorrected = self._predictions()
        self.evidence = Evidence(predictions, self.config.thresholds)
        self.diagnosis = diagnose(self.evidence)
        trials = Trials(
            self.model, self.evidence, self.diagnosis, uncorrected, self.fitting, self.seed
        )
        self._actions = trials.start()

    def conclude(self) -> JudgedModel:
        evidence, model, actions = self.evidence, self.model, self._actions()
        calibration = Calibration(evidence, actions.rescaling, self.seed)
        sigma_key = None
        if isinstance(model, PredictionsConfig) and not model.recalibrate:
            sigma_key = "std" if model.std else "variance" if model.variance else None
        names = self.dataset.name, self.name
        evaluation = evaluate(names, evidence, self.diagnosis, calibration, actions, sigma_key)

        full_fit = self._full_fit.result() if self._full_fit else FullFit(None, None)
        ranking = self._rank(full_fit.candidates, calibration) if full_fit.candidates else None
        details = {
            "description": describe(model),
            "learning": self._learning(),
            "curves": describe_curves(full_fit.fan) if full_fit.fan else None,
            "optimisation": self._optimisation(ranking),
            "next_experiment": self._next_experiment(ranking),
            "notes": [*evaluation.notes, *self._notes()],
        }
        evaluation = evaluation.model_copy(update=details)
        target = self.dataset.target
        return JudgedModel(evaluation, target, evidence, calibration, full_fit.fan, ranking)

    def _optimisation(self, ranking: Ranking | None) -> str | None:
        if not self.goal and self.model.kind != "gp":
            return None
        if not self.evidence.forecast.scale.any():
            return "Without error bars, an optimiser cannot rank experiments."
        meaning = wording.OPTIMISATION[self.diagnosis.verdict]
        if ranking is None:
            return meaning
        return f"{meaning} {ranking.message}" if self.diagnosis.fired else ranking.message

    def _next_experiment(self, ranking: Ranking | None) -> str | None:
        if ranking is None or self.fitting is None:
            return None
        return next_experiment(ranking, self.fitting.training.observations.features)

    def _notes(self) -> Iterator[str]:
        if self.model.recalibrate in RECALIBRATION_NOTES:
            yield RECALIBRATION_NOTES[self.model.recalibrate]
        stated = self.evidence.observations.noise_variance is not None
        if stated and not uses_stated_noise(self.model):
            yield "This model learns the scatter from the data, and does not use the stated noise."

    def _predictions(self) -> tuple[Predictions, Predictions | None]:
        """As configured, and before recalibration if those are at hand."""
        if self.fitting:
            training = self.fitting.training
            dropped = training.dropped if training.test is None else training.test_dropped
            predictions = replace(self._held_out(), dropped=dropped)
            return predictions, None if self.model.recalibrate else predictions
        given = self.dataset.given[self.name]
        assert isinstance(given, Predictions)
        return cross_correct(self.model, given, self.seed), given

    def _start_full_fit(self, model: FittedConfig, fitting: Fitting) -> None:
        rows, candidates = fitting.holdout.observations, fitting.training.candidates
        with_fan = isinstance(model, QuantileConfig)
        if with_fan or candidates:
            learner = build_learner(model, rows)
            features = candidates.features if candidates else None
            self._full_fit = fitting.workers.submit(
                fit_all_rows, learner, rows, with_fan, features, self.seed
            )

    def _start_learning(self, model: FittedConfig, fitting: Fitting) -> None:
        if (growth := fitting.growth) is None:
            return
        learner = build_learner(model, fitting.holdout.observations)
        stages = [
            [fitting.workers.submit(predict_rows, learner, *fit, self.seed) for fit in stage]
            for stage in growth.stages
        ]
        self._learning = lambda: growth.summarise(
            [_if_fitted(stage) for stage in stages], self.evidence.predictions
        )

    def _rank(self, forecast: Forecast, calibration: Calibration) -> Ranking | None:
        assert self.fitting is not None
        if not forecast.scale.any():
            return None
        training, sign = self.fitting.training, -1 if self.goal == "minimize" else 1
        assert training.candidates is not None
        best = sign * float((sign * training.observations.observed).max())
        return rank_candidates(training.candidates, forecast, calibration, best, sign)


def _if_fitted(stage: list[Task[Forecast]]) -> list[Forecast] | None:
    """A few rows may be too few for the model, or all have one value. That stage is left out."""
    try:
        forecasts = [task.result() for task in stage]
    except ValueError:
        return None
    return forecasts if all(forecast.is_finite() for forecast in forecasts) else None
