"""A dataset's summary: which model to use, whether to trust it, and what to do first."""

from reportgen import words
from reportgen.analysis.comparison import comparable, compare
from reportgen.report.judged import JudgedDataset, JudgedModel
from reportgen.results.base import severity
from reportgen.results.comparison import Comparison
from reportgen.results.evaluation import Evaluation
from reportgen.results.run import DatasetSummary
from reportgen.rows.dataset import Dataset


def describe_dataset(dataset: Dataset, models: list[JudgedModel]) -> JudgedDataset:
    judged = {m.evaluation.model: m.evidence.predictions for m in models if m.evidence}
    evaluations = {m.evaluation.model: m.evaluation for m in models if m.evidence}
    statuses = {name: evaluation.status for name, evaluation in evaluations.items()}
    ranked, unranked = comparable(judged)
    compared = compare(ranked, statuses) if len(ranked) > 1 else None
    comparison = compared if isinstance(compared, Comparison) else None
    fitting = next(
        (m.predicted.fitting for m in models if m.predicted and m.predicted.fitting), None
    )
    notes = [*dataset.notes, *[compared] * isinstance(compared, str)]
    if comparison:
        notes += [f"Not ranked, {why}: {words.listed(names)}." for why, names in unranked]
    if fitting and fitting.training.test is not None:
        notes += [
            f"Not used for training, because {dropped.reason}: "
            f"{words.rows_named(dropped.rows, total=dropped.count)}."
            for dropped in fitting.training.dropped
        ]
    summary = DatasetSummary(
        name=dataset.name,
        target=dataset.target,
        summary=_advice(evaluations, comparison, alone=len(models) == 1),
        table_rows=dataset.table_rows,
        features=[f.name for f in fitting.training.observations.features] if fitting else [],
        left_out=fitting.training.left_out if fitting else {},
        held_out=fitting.holdout.description if fitting else None,
        comparison=comparison,
        files=list(dataset.files),
        notes=notes,
    )
    return JudgedDataset(summary, models)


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
    trust = chosen.headline
    return f"{opening} {trust} {chosen.next_step} {chosen.next_experiment or ''}".strip()
