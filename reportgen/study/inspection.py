"""Everything that a run would check before it fits a model."""

from reportgen import words
from reportgen.config.loading import ConfigFile
from reportgen.rows.dataset import Training
from reportgen.rows.observations import Predictions
from reportgen.study.dataset_study import DatasetStudy
from reportgen.workers import Workers


def inspect_inputs(config_file: ConfigFile) -> tuple[list[str], list[str]]:
    """What was read, and what is wrong. Fits are queued, but no worker ever takes one."""
    lines, faults = [], []
    for name in config_file.config.datasets:
        study = DatasetStudy(name, config_file, Workers())
        dataset, details = study.dataset, list(study.dataset.notes)
        faults += [outcome.evaluation.summary for outcome in study.outcomes.values()]
        for part in (dataset.training, *dataset.given.values()):
            if isinstance(part, Training):
                features = [feature.name for feature in part.observations.features]
                details += [
                    f"Features: {words.listed(features, 40)}.",
                    *words.left_out(part.left_out),
                ]
            if isinstance(part, Training | Predictions):
                details += [dropped.in_words() for dropped in part.dropped]
        if study.studies:
            rows = words.count(dataset.table_rows, "row")
            lines.append(f"{name}: {rows}, for {words.listed(list(study.studies))}.")
            lines += [f"  {detail}" for detail in dict.fromkeys(details)]
    return lines, list(dict.fromkeys(faults))
