"""All models on one dataset. A model that fails leaves the others to be reported."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from reportgen import words
from reportgen.analysis.comparison import comparable, compare
from reportgen.config.fitted import FittedConfig
from reportgen.config.loading import ConfigFile
from reportgen.errors import InputError
from reportgen.models.fitting import Fitting
from reportgen.readers.loading import load_dataset
from reportgen.report.judged import JudgedDataset, JudgedModel
from reportgen.report.wording.verdict import meaning
from reportgen.results.base import severity
from reportgen.results.comparison import Comparison
from reportgen.results.evaluation import Evaluation
from reportgen.results.run import DatasetSummary
from reportgen.rows.dataset import Dataset, Training
from reportgen.study.model_study import ModelStudy
from reportgen.workers import Workers


class DatasetStudy:
    def __init__(self, name: str, config_file: ConfigFile, workers: Workers) -> None:
        """Read the dataset and queue its models' fits."""
        self.name, self.config, self.workers = name, config_file.config, workers
        self.models = list(self.config.models_on(name))
        self.outcomes: dict[str, JudgedModel] = {}
        self.studies: dict[str, ModelStudy] = {}
        try:
            self.dataset = load_dataset(name, config_file)
        except InputError as error:
            target = self.config.datasets[name].target
            self.dataset = Dataset(
                name, target, None, {}, 0, error, dict.fromkeys(self.models, error)
            )
        for model in self.models:
            with self._isolated(model):
                self.studies[model] = self._start(model, config_file)

    def diagnose(self) -> None:
        for model, study in list(self.studies.items()):
            with self._isolated(model):
                study.diagnose()

    def conclude(self, when_ready: Callable[[JudgedModel], None]) -> JudgedDataset:
        for model, study in list(self.studies.items()):
            with self._isolated(model):
                self.outcomes[model] = study.conclude()
            when_ready(self.outcomes[model])
        outcomes = [self.outcomes[model] for model in self.models]
        return JudgedDataset(self._summary(outcomes), outcomes)

    def _start(self, model: str, config_file: ConfigFile) -> ModelStudy:
        if not isinstance(self.config.models[model], FittedConfig):
            if isinstance(given := self.dataset.given[model], InputError):
                raise given
            return ModelStudy(model, self.dataset, self.config, None)
        fitting = self._fitting
        try:
            return ModelStudy(model, self.dataset, self.config, fitting)
        except InputError as error:
            raise InputError(f"{config_file.place('models', model)}: {error}") from None

    @cached_property
    def _fitting(self) -> Fitting:
        if not isinstance(self.dataset.training, Training):
            raise self.dataset.training or AssertionError
        return Fitting(self.dataset.training, self.config.validation, self.workers)

    @contextmanager
    def _isolated(self, model: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.studies.pop(model, None)
            self.outcomes[model] = JudgedModel.failed(self.name, model, error)

    def _summary(self, outcomes: list[JudgedModel]) -> DatasetSummary:
        judged = {o.evaluation.model: o.evidence.predictions for o in outcomes if o.evidence}
        evaluations = {name: self.outcomes[name].evaluation for name in judged}
        statuses = {name: evaluation.status for name, evaluation in evaluations.items()}
        ranked, unranked = comparable(judged)
        compared = compare(ranked, statuses) if len(ranked) > 1 else None
        comparison = compared if isinstance(compared, Comparison) else None
        fitting = next((study.fitting for study in self.studies.values() if study.fitting), None)
        notes = [*self.dataset.notes, *[compared] * isinstance(compared, str)]
        if comparison:
            notes += [f"Not ranked, {why}: {words.listed(names)}." for why, names in unranked]
        if fitting and fitting.training.test is not None:
            notes += [
                f"Not used for training, because {dropped.reason}: "
                f"{words.rows_named(dropped.rows, total=dropped.count)}."
                for dropped in fitting.training.dropped
            ]
        return DatasetSummary(
            name=self.name,
            target=self.dataset.target,
            summary=_advice(evaluations, comparison, alone=len(outcomes) == 1),
            table_rows=self.dataset.table_rows,
            features=[f.name for f in fitting.training.observations.features] if fitting else [],
            left_out=fitting.training.left_out if fitting else {},
            held_out=fitting.holdout.description if fitting else None,
            comparison=comparison,
            files=list(self.dataset.files),
            notes=notes,
        )


def _advice(evaluations: dict[str, Evaluation], comparison: Comparison | None, alone: bool) -> str:
    """Which model to use, whether its error bars can be trusted, and the first thing to do."""
    if not evaluations:
        return "No model could be judged."
    chosen = min(evaluations.values(), key=lambda evaluation: severity(evaluation.status))
    if comparison:
        chosen, opening = evaluations[comparison.recommended], comparison.message
        if chosen.verdict == "uninformative":
            opening = f"No model is worth using yet; {chosen.model} comes nearest."
    elif len(evaluations) > 1:
        opening = f"The scores cannot be compared; {chosen.model} does best in the checks."
    else:
        opening = "" if alone else f"Only {chosen.model} could be judged."
    assert chosen.verdict is not None
    trust = meaning(chosen.verdict, chosen.findings, "the model’s" if alone else "its")
    return f"{opening} {trust} {chosen.next_step} {chosen.next_experiment or ''}".strip()
