"""From a dataset and one of its models to predictions that never saw their own rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from reportgen.config.fitted import FittedConfig
from reportgen.config.schema import ModelConfig, Validation
from reportgen.corrections import cross_correct
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, within
from reportgen.models.catalogue import build_learner, kind_of
from reportgen.models.fitting import Fitting
from reportgen.models.full_fit import FullFit, fit_all_rows
from reportgen.models.learner import predict_rows
from reportgen.rows.dataset import Dataset, Training
from reportgen.rows.observations import Predictions
from reportgen.workers import Task, Workers


@dataclass(frozen=True)
class Case:
    """One model on one dataset."""

    dataset: Dataset
    name: str
    seed: int
    fitting: Fitting | InputError | None
    """How the dataset's fitted models are held out. None for given predictions."""

    @property
    def config(self) -> ModelConfig:
        return self.dataset.models[self.name]


@dataclass(frozen=True)
class Queued:
    """A case whose fits are with the workers."""

    case: Case
    fitting: Fitting | None = None
    held_out: Callable[[], Predictions] | None = None
    full_fit: Task[FullFit] | None = None
    learning: list[list[Task[Forecast]]] | None = None


@dataclass(frozen=True)
class Predicted:
    case: Case
    predictions: Predictions
    """Of the model as it is configured."""
    uncorrected: Predictions | None
    """Before its own `recalibrate`, where those are at hand."""
    fitting: Fitting | None = None
    full_fit: FullFit | None = None
    learning: list[list[Forecast] | None] | None = None
    """For each size of the learning curve, or None where its rows could not be fitted."""


def cases_of(dataset: Dataset, validation: Validation, workers: Workers) -> list[Case]:
    fitting: Fitting | InputError | None
    try:
        training = dataset.training
        fitting = (
            Fitting(training, validation, workers) if isinstance(training, Training) else training
        )
    except InputError as error:
        fitting = error
    return [
        Case(dataset, name, validation.seed, None if name in dataset.given else fitting)
        for name in dataset.models
    ]


def queue_fits(case: Case) -> Queued:
    """Raises if the model cannot run on its rows."""
    fitting, config = case.fitting, case.config
    for part in (fitting, case.dataset.given.get(case.name)):
        if isinstance(part, InputError):
            raise part
    if not isinstance(fitting, Fitting):
        return Queued(case)
    assert isinstance(config, FittedConfig)
    held_out, submit = fitting.start(config), fitting.workers.submit
    rows, candidates = fitting.holdout.observations, fitting.training.candidates
    learner, full_fit, learning = build_learner(config, rows), None, None
    if (with_curves := kind_of(config).fits_quantiles) or candidates:
        features = candidates.features if candidates else None
        full_fit = submit(fit_all_rows, learner, rows, with_curves, features, case.seed)
    if plan := fitting.growth:
        learning = [
            [submit(predict_rows, learner, *fit, case.seed) for fit in stage]
            for stage in plan.stages
        ]
    return Queued(case, fitting, held_out, full_fit, learning)


def collect(queued: Queued) -> Predicted:
    case, fitting = queued.case, queued.fitting
    if fitting is None or queued.held_out is None:
        given = case.dataset.given[case.name]
        assert isinstance(given, Predictions)
        return Predicted(
            case, _bounded(cross_correct(case.config, given, case.seed)), _bounded(given)
        )
    training = fitting.training
    dropped = training.dropped if training.test is None else training.test_dropped
    predictions = _bounded(replace(queued.held_out(), dropped=dropped))
    return Predicted(
        case,
        predictions,
        None if case.config.recalibrate else predictions,
        fitting,
        queued.full_fit.result() if queued.full_fit else None,
        None if queued.learning is None else [_if_fitted(stage) for stage in queued.learning],
    )


def _bounded(predictions: Predictions) -> Predictions:
    forecast = within(predictions.forecast, predictions.observations.bounds)
    return replace(predictions, forecast=forecast)


def _if_fitted(stage: list[Task[Forecast]]) -> list[Forecast] | None:
    """A few rows may be too few for the model, or all have one value. That stage is left out."""
    try:
        forecasts = [task.result() for task in stage]
    except ValueError:
        return None
    return forecasts if all(forecast.is_finite() for forecast in forecasts) else None
