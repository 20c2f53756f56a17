"""From a dataset and one of its models to predictions that never saw their own rows."""

from contextlib import suppress
from dataclasses import dataclass, replace

from reportgen import words
from reportgen.config.fitted import FittedConfig
from reportgen.config.schema import ModelConfig, Validation
from reportgen.corrections import cross_correct
from reportgen.errors import InputError
from reportgen.forecasts import Forecast, within
from reportgen.models.catalogue import kind_of, uncorrected
from reportgen.models.external.frames import FrameLayout
from reportgen.models.fitting import Fitting, Pending, count_cheap_fits
from reportgen.models.full_fit import FullFit, fit_all_rows
from reportgen.models.learner import FitError, Learner, predict_rows
from reportgen.models.learning_plan import Fit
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
class QueuedFits:
    held_out: Pending
    uncorrected: Pending
    forward: Pending | None
    full_fit: Task[FullFit] | None
    learning: list[Task[list[Forecast] | None]] | None


@dataclass(frozen=True)
class Queued:
    """A case whose fits, if it needs any, are with the workers."""

    case: Case
    fits: QueuedFits | None = None


@dataclass(frozen=True)
class Predicted:
    case: Case
    predictions: Predictions
    """Of the model as it is configured."""
    uncorrected: Predictions
    """Before its own `recalibrate`."""
    fitting: Fitting | None = None
    full_fit: FullFit | None = None
    learning: list[list[Forecast] | None] | None = None
    """For each size of the learning curve, or None where its rows could not be fitted."""
    forward: Predictions | None = None
    """From earlier rows only, where there is an order that the folds ignore."""


def cases_of(dataset: Dataset, validation: Validation, workers: Workers) -> list[Case]:
    fitting: Fitting | InputError | None
    if isinstance(training := dataset.training, Training):
        fitted = [model for model in dataset.models.values() if isinstance(model, FittedConfig)]
        cheap_fits = count_cheap_fits(fitted, training.observations)
        layout = FrameLayout.of(dataset.config.path)
        fitting = Fitting(training, validation, workers, layout, cheap_fits)
    else:
        fitting = training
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
    if not (isinstance(fitting, Fitting) and isinstance(config, FittedConfig)):
        return Queued(case)
    if config.recalibrate != "conformal" and kind_of(config).predicts_points:
        raise _only_points(case)
    fits = QueuedFits(
        fitting.start(config),
        fitting.start(uncorrected(config)),
        _queue_forward(fitting, config),
        _queue_full_fit(fitting, config),
        _queue_learning(fitting, config),
    )
    return Queued(case, fits)


def collect(queued: Queued) -> Predicted:
    case, fits = queued.case, queued.fits
    if fits is None:
        given = case.dataset.given[case.name]
        assert isinstance(given, Predictions)
        corrected = cross_correct(case.config, given, case.seed)
        return Predicted(case, _bounded(corrected), _bounded(given))
    try:
        return _collect_fits(case, fits)
    except FitError as error:
        raise InputError(f"The model {case.name!r} failed. {error}{_hint(case, error)}") from error


def _collect_fits(case: Case, fits: QueuedFits) -> Predicted:
    assert isinstance(case.fitting, Fitting)
    if fits.full_fit:  # The longest task goes first, so that the shorter ones share out evenly.
        case.fitting.workers.work_until(fits.full_fit)
    training = case.fitting.training
    dropped = training.dropped if training.test is None else training.test_dropped
    raw = replace(fits.uncorrected(), dropped=dropped)
    if case.config.recalibrate != "conformal" and raw.forecast.zero_sigma.all():
        raise _only_points(case)
    forward = None
    if fits.forward:
        with suppress(InputError):  # The first steps may be too few rows for the model.
            forward = fits.forward()
    return Predicted(
        case,
        replace(fits.held_out(), dropped=dropped) if case.config.recalibrate else raw,
        raw,
        case.fitting,
        fits.full_fit.result() if fits.full_fit else None,
        None if fits.learning is None else [stage.result() for stage in fits.learning],
        forward,
    )


def _queue_forward(fitting: Fitting, config: FittedConfig) -> Pending | None:
    if fitting.holdout.observations.order and fitting.holdout.predicts_every_row:
        with suppress(InputError):  # The order has too few steps.
            return fitting.forward.start(config)
    return None


def _queue_full_fit(fitting: Fitting, config: FittedConfig) -> Task[FullFit] | None:
    candidates, with_curves = fitting.training.candidates, kind_of(config).fits_quantiles
    if not (candidates or with_curves):
        return None
    rows, features = fitting.holdout.observations, candidates.features if candidates else None
    return fitting.workers.submit(
        fit_all_rows, fitting.learner(config), rows, with_curves, features, fitting.holdout.seed
    )


def _queue_learning(
    fitting: Fitting, config: FittedConfig
) -> list[Task[list[Forecast] | None]] | None:
    if (plan := fitting.learning_plan) is None:
        return None
    learner, seed = fitting.learner(config), fitting.holdout.seed
    return [fitting.workers.submit(_predict_stage, learner, stage, seed) for stage in plan.stages]


def _predict_stage(learner: Learner, stage: list[Fit], seed: int) -> list[Forecast] | None:
    """A few rows may be too few for the model, or all have one value. That stage is left out."""
    try:
        forecasts = [predict_rows(learner, train, test, seed) for train, test in stage]
    except Exception:
        return None
    return forecasts if all(forecast.is_finite() for forecast in forecasts) else None


def _hint(case: Case, error: FitError) -> str:
    """A user's model may ask for a column that was not taken as a feature."""
    left_out = case.fitting.training.left_out if isinstance(case.fitting, Fitting) else {}
    if wanted := [name for name in left_out if repr(name) in str(error)]:
        return f". To give it {words.listed(wanted)}, list all of its columns under `features`."
    return ""


def _only_points(case: Case) -> InputError:
    return InputError(
        f"The model {case.name!r} predicts only a point. "
        "Add `recalibrate: conformal` to give it intervals."
    )


def _bounded(predictions: Predictions) -> Predictions:
    forecast = within(predictions.forecast, predictions.observations.bounds)
    return replace(predictions, forecast=forecast)
