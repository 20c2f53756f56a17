"""What changed since earlier runs."""

from collections.abc import Sequence

from reportgen import words
from reportgen.report.figures.trends import History
from reportgen.results.evaluation import Evaluation
from reportgen.results.run import Results


def run_changes(results: Results, last: Results) -> str:
    changed = ["the config"] if results.record.config_sha256 != last.record.config_sha256 else []
    old_files = {dataset.name: dataset.files for dataset in last.datasets}
    changed += [
        f"the data of {dataset.name}"
        for dataset in results.datasets
        if old_files.get(dataset.name, dataset.files) != dataset.files
    ]
    if results.record.versions["reportgen"] != last.record.versions["reportgen"]:
        changed.append("the version of reportgen")
    since = f"Since the run of {words.moment(last.record.created)}"
    sentence = f"{since}, {words.listed(changed) or 'neither the config nor the data'} changed."
    now = {(evaluation.dataset, evaluation.model) for evaluation in results.evaluations}
    gone = [
        f"{e.model} on {e.dataset}" for e in last.evaluations if (e.dataset, e.model) not in now
    ]
    return f"{sentence} No longer run: {words.listed(gone)}." if gone else sentence


def earlier_evaluation(evaluation: Evaluation, last: Results) -> Evaluation | None:
    key = evaluation.dataset, evaluation.model
    return next((e for e in last.evaluations if (e.dataset, e.model) == key), None)


def model_change(evaluation: Evaluation, last: Results) -> str:
    old = earlier_evaluation(evaluation, last)
    if old is None:
        return "new"
    parts = []
    if old.verdict != evaluation.verdict:
        parts.append(f"was {old.verdict or 'an error'}")
    elif old.status != evaluation.status:
        parts.append(f"was {old.status}")
    if (added := _all_rows(evaluation) - _all_rows(old)) and old.rows and evaluation.rows:
        parts.append(f"{'+' if added > 0 else '−'}{words.count(abs(added), 'row')}")
    return ", ".join(parts) or "same verdict"


def _all_rows(evaluation: Evaluation) -> int:
    return evaluation.rows + (evaluation.change.earlier_rows if evaluation.change else 0)


def history_of(dataset: str, runs: Sequence[Results]) -> History:
    """The past of each model in the last of `runs`."""
    history: History = {e.model: [] for e in runs[-1].evaluations if e.dataset == dataset}
    for run in runs:
        for evaluation in run.evaluations:
            if evaluation.dataset == dataset and evaluation.model in history:
                history[evaluation.model].append((run.record.created, evaluation))
    return history
