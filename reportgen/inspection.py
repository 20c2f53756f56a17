"""Everything that a run would check before it fits a model."""

from reportgen import words
from reportgen.config.loading import ConfigFile
from reportgen.models.predicting import Case, cases_of, queue_fits
from reportgen.pipeline import each
from reportgen.readers.loading import load_datasets
from reportgen.report.evaluation import explain
from reportgen.rows.dataset import Dataset, Training
from reportgen.rows.observations import Predictions
from reportgen.workers import Workers


def inspect_inputs(config_file: ConfigFile) -> tuple[list[str], list[str]]:
    """What was read, and what is wrong. Fits are queued, but no worker ever takes one."""
    lines, faults = [], []
    for dataset in load_datasets(config_file):
        cases = cases_of(dataset, config_file.config.validation, Workers())
        queued = each(queue_fits, cases)
        faults += [
            _with_place(error, case, config_file)
            for case, error in zip(cases, queued, strict=True)
            if isinstance(error, Exception)
        ]
        if ready := [entry.case.name for entry in queued if not isinstance(entry, Exception)]:
            rows = words.count(dataset.table_rows, "row")
            lines.append(f"{dataset.name}: {rows}, for {words.listed(ready)}.")
            lines += [f"  {detail}" for detail in dict.fromkeys(_details(dataset))]
    return lines, list(dict.fromkeys(faults))


def _with_place(error: Exception, case: Case, config_file: ConfigFile) -> str:
    """A fault of the data names its own place, and one of a fitted model needs the model's."""
    if case.fitting is None or error is case.fitting:
        return explain(error)
    return f"{config_file.place('models', case.name)}: {explain(error)}"


def _details(dataset: Dataset) -> list[str]:
    details = list(dataset.notes)
    for part in (dataset.training, *dataset.given.values()):
        if isinstance(part, Training):
            features = [feature.name for feature in part.observations.features]
            details += [f"Features: {words.listed(features, 40)}.", *words.left_out(part.left_out)]
        if isinstance(part, Training | Predictions):
            details += [dropped.in_words() for dropped in part.dropped]
    return details
