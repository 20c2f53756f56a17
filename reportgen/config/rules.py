"""Rules that tie several keys together.

They take the sections that are valid by themselves, with None for the others, so that one run can
report every fault.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from reportgen.config.explain import Problem
from reportgen.config.names import matches, suggestion
from reportgen.config.schema import (
    BY_PREDICTION,
    DatasetConfig,
    FittedBase,
    HubConfig,
    ModelBase,
    PredictionsConfig,
    QuantileConfig,
    Thresholds,
    Validation,
)

Datasets = Mapping[str, DatasetConfig | None]
Models = Mapping[str, ModelBase | None]
Faults = Iterator[tuple[str, str]]
"""A key of one section, and what is wrong with it."""


def broken_rules(
    datasets: Datasets, models: Models, validation: Validation | None, thresholds: Thresholds | None
) -> Iterator[Problem]:
    for name, dataset in datasets.items():
        users = [model for model in models.values() if model is None or model.runs_on(name)]
        if models and not users:
            yield ("datasets", name), "no model runs on it. List it in a model's `datasets`."
        if dataset:
            faults = [*_dataset(dataset), *_dataset_use(dataset, users, validation)]
            yield from ((("datasets", name, key), text) for key, text in faults)
    for name, model in models.items():
        if model:
            faults = [*_recalibration(model), *_model_use(model, datasets)]
            faults += _forecast_form(model) if isinstance(model, PredictionsConfig) else []
            yield from ((("models", name, key), text) for key, text in faults)
    if validation:
        yield from ((("validation", key), text) for key, text in _validation(validation))
    if thresholds:
        yield from ((("thresholds", key), text) for key, text in _thresholds(thresholds))


def _dataset(dataset: DatasetConfig) -> Faults:
    noise = [dataset.noise.std, dataset.noise.variance] if dataset.noise else []
    if noise and noise.count(None) != 1:
        yield "noise", "give either `std` or `variance`."
    roles: dict[str, Sequence[str | None]] = {
        "features": dataset.features or [],
        "categories": dataset.categories,
        "group": [dataset.group],
        "order": [dataset.order],
        "noise": noise,
    }
    for key, columns in roles.items():
        if dataset.target in columns:
            yield key, f"{dataset.target!r} is the target, so it cannot be used here. Remove it."
    for column in _repeated(dataset.features or []):
        yield "features", f"{column!r} is listed twice."
    for key in ("test", "candidates"):
        if getattr(dataset, f"{key}_sheet") is not None and getattr(dataset, key) is None:
            yield f"{key}_sheet", f"this needs `{key}`, the path of the workbook."
    if dataset.candidates is not None and dataset.goal is None:
        yield "candidates", "ranking them needs `goal: maximize` or `goal: minimize`."


def _dataset_use(
    dataset: DatasetConfig, users: list[ModelBase | None], validation: Validation | None
) -> Faults:
    if any(isinstance(model, FittedBase) for model in users):
        forward = validation and validation.method == "forward"
        if forward and dataset.order is None and dataset.test is None:
            yield "order", "`method: forward` needs this key, naming the time or campaign order."
        if dataset.features == []:
            yield "features", "a fitted model needs at least one. Remove the key to use them all."
    elif users and None not in users:
        for key in ("test", "candidates"):
            if getattr(dataset, key) is not None:
                yield key, "only fitted models use this, and none runs on this dataset."


def _model_use(model: ModelBase, datasets: Datasets) -> Faults:
    for name in model.datasets or []:
        if datasets and name not in datasets:
            yield "datasets", f"there is no dataset {name!r}. {suggestion(name, datasets)}"
    for name, dataset in datasets.items():
        if dataset is None or not model.runs_on(name):
            continue
        if isinstance(model, PredictionsConfig) and dataset.target in model.columns():
            yield "kind", f"{dataset.target!r} is the target of {name}, not a prediction."
        along = model.recalibrate_by
        # Only the files can tell a hub's features, or those that are chosen automatically.
        automatic = isinstance(model, FittedBase) and dataset.features is None
        if along is None or automatic or isinstance(model, HubConfig):
            continue
        choices = [*(dataset.features or []), BY_PREDICTION]
        if not matches(along, choices):
            hint = suggestion(along, choices)
            yield "recalibrate_by", f"{along!r} is not among the `features` of {name}. {hint}"


def _recalibration(model: ModelBase) -> Faults:
    if model.recalibrate_by is not None and model.recalibrate not in ("scale", "shift-scale"):
        yield "recalibrate_by", "this needs `recalibrate: scale` or `recalibrate: shift-scale`."
    given_quantiles = isinstance(model, PredictionsConfig) and (model.quantiles or model.interval)
    if given_quantiles and "levels" in model.model_fields_set:
        yield "levels", "given quantiles and intervals keep their own levels. Remove this key."
    may_cross = given_quantiles or isinstance(model, QuantileConfig | HubConfig)
    if model.recalibrate == "sort" and not may_cross:
        yield "recalibrate", "`sort` repairs quantiles that cross, and this model gives none."


def _forecast_form(model: PredictionsConfig) -> Faults:
    keys = ("std", "variance", "quantiles", "interval", "samples")
    forms = [key for key in keys if getattr(model, key) is not None]
    if len(forms) > 1:
        yield forms[1], f"`{forms[0]}` already gives the spread. Keep one, or make two models."
    elif forms in (["std"], ["variance"]) and model.mean is None:
        yield forms[0], "this needs `mean`, the column of predicted values."
    elif not forms and model.mean is None:
        yield "kind", "name the columns: `mean` and `std`, `quantiles`, `interval` or `samples`."
    elif not forms and model.recalibrate != "conformal":
        yield (
            "mean",
            "a mean alone has no error bars. Add `std` or `variance`, or have them made with "
            "`recalibrate: conformal`.",
        )
    if len(forms) == 1:
        # A mean beside quantiles may well be their median.
        unused_mean = {"mean": None} if forms[0] not in ("std", "variance") else {}
        for column in _repeated(model.model_copy(update=unused_mean).columns()):
            yield forms[0], f"the column {column!r} is used twice."


def _validation(validation: Validation) -> Faults:
    if validation.repeats > 1 and validation.method != "k-fold":
        yield "repeats", f"{validation.method} gives the same split every time. Remove this key."
    if validation.folds is not None and validation.method == "leave-one-out":
        yield "folds", "leave-one-out has a fold for each row or group. Remove this key."


def _thresholds(thresholds: Thresholds) -> Faults:
    for warn, fail in (("bias_warn", "bias_fail"), ("narrow_warn", "narrow_fail")):
        low, high = getattr(thresholds, warn), getattr(thresholds, fail)
        if low > high:
            key = warn if warn in thresholds.model_fields_set else fail
            yield key, f"`{warn}` ({low:g}) must not be above `{fail}` ({high:g})."


def _repeated(names: list[str]) -> list[str]:
    return [name for name, times in Counter(names).items() if times > 1]
