"""Rules that tie several keys together.

They take the sections that are valid by themselves, with None for the others, so that one run can
report every fault.
"""

from collections.abc import Iterator, Mapping

from reportgen.config.datasets import DatasetConfig
from reportgen.config.explain import Problem
from reportgen.config.model_base import BY_PREDICTION
from reportgen.config.names import column_behind, matches, suggestion
from reportgen.config.schema import ModelConfig, Validation
from reportgen.config.section import Faults, repeated
from reportgen.config.thresholds import Thresholds

NAIVE = "naive"
"""As `baseline`, each series' last value, unless a model has this name."""

Datasets = Mapping[str, DatasetConfig | None]
Models = Mapping[str, ModelConfig | None]


def broken_rules(
    datasets: Datasets, models: Models, validation: Validation | None, thresholds: Thresholds | None
) -> Iterator[Problem]:
    for name, dataset in datasets.items():
        users = [model for model in models.values() if model is None or model.runs_on(name)]
        if models and not users:
            yield ("datasets", name), "no model runs on it. List it in a model's `datasets`."
        if dataset:
            faults = [*dataset.faults(), *_dataset_use(dataset, users, validation)]
            faults += _baseline_use(dataset.baseline, name, models)
            yield from ((("datasets", name, key), text) for key, text in faults)
    valid = {name: dataset for name, dataset in datasets.items() if dataset}
    titles = [one.title(name, target) for name, one in valid.items() for target in set(one.targets)]
    for title in repeated(titles):
        text = "a target of another dataset is reported under this name. Rename one."
        yield ("datasets", title), text
    for name, model in models.items():
        if model:
            faults = [*model.faults(), *_model_use(model, datasets)]
            yield from ((("models", name, key), text) for key, text in faults)
    if validation:
        yield from ((("validation", key), text) for key, text in validation.faults())
    if thresholds:
        yield from ((("thresholds", key), text) for key, text in thresholds.faults())


def _baseline_use(baseline: str | None, dataset: str, models: Models) -> Faults:
    users = {name: one for name, one in models.items() if one is None or one.runs_on(dataset)}
    # Only the files can tell the names of the models that `by` or a hub brings.
    named = all(one and not one.may_be_several for one in users.values())
    if baseline and not matches(baseline, [NAIVE, *users]) and named:
        hint = suggestion(baseline, [*users, NAIVE])
        yield "baseline", f"{baseline!r} is not a model of this dataset. {hint}"


def _dataset_use(
    dataset: DatasetConfig, users: list[ModelConfig | None], validation: Validation | None
) -> Faults:
    if any(model and model.is_fitted for model in users):
        forward = validation and validation.method == "forward"
        if forward and dataset.order is None and dataset.test is None:
            yield "order", "`method: forward` needs this key, naming the time or campaign order."
        if dataset.features == []:
            yield "features", "a fitted model needs at least one. Remove the key to use them all."
    elif users and None not in users:
        for key in ("test", "candidates"):
            if getattr(dataset, key) is not None:
                yield key, "only fitted models use this, and none runs on this dataset."


def _target_use(model: ModelConfig, dataset: str, targets: list[str]) -> Faults:
    if not model.is_fitted and model.target is None and len(targets) > 1:
        example = f"`target: {targets[0]}`"
        yield "target", f"say which target of {dataset} this forecasts, as in {example}."
    elif model.target is not None and model.target not in targets:
        hint = suggestion(model.target, targets)
        yield "target", f"{model.target!r} is not a target of {dataset}. {hint}"
    for column in model.columns():
        if column in targets:
            yield "kind", f"{column!r} is the target of {dataset}, not a prediction."


def _model_use(model: ModelConfig, datasets: Datasets) -> Faults:
    for name in model.datasets or []:
        if datasets and name not in datasets:
            yield "datasets", f"there is no dataset {name!r}. {suggestion(name, datasets)}"
    for name, dataset in datasets.items():
        if dataset is None or not model.runs_on(name):
            continue
        yield from _target_use(model, name, dataset.targets)
        along = model.recalibrate_by
        # Only the files can tell automatic features, or the series and horizons of a layout.
        if along is None or dataset.features is None or model.files():
            continue
        roles = filter(None, [dataset.series, dataset.horizon])
        choices = [*dataset.features, *roles, BY_PREDICTION]
        if not (matches(along, choices) or matches(column_behind(along), dataset.features)):
            hint = suggestion(along, choices)
            yield "recalibrate_by", f"{along!r} is not among the `features` of {name}. {hint}"
