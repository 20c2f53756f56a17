"""The Python interface. The numerical libraries load lazily: an unchanged run needs none, and
helpers start meanwhile."""

from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from reportgen.config.datasets import DatasetConfig
from reportgen.config.given import PredictionsConfig
from reportgen.config.loading import ConfigFile, input_files, load_config
from reportgen.config.thresholds import Thresholds
from reportgen.formats import checked_formats, start_helpers
from reportgen.report.shown import Report, ShownEvaluation
from reportgen.report.theme import Theme
from reportgen.store.folder import OutputFolder
from reportgen.store.record import fingerprint, make_record
from reportgen.store.stored import StoredRun
from reportgen.workers import Progress, Workers
lazy from reportgen.models.predicting import Case
lazy from reportgen.pipeline import judge, make_report
lazy from reportgen.readers.arrays import predictions_from_arrays
lazy from reportgen.report.rendering import shown_evaluation
lazy from reportgen.rows.dataset import Dataset


def run(
    config: str | Path | Mapping[str, Any] | ConfigFile,
    out: str | Path | None = None,
    formats: Collection[str] = ("html", "pdf"),
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    if_changed: bool = False,
    progress: Progress | None = None,
    command: str = "reportgen.run() in Python",
) -> Report:
    """Judge every model of a config, and write the report to `out` if one is given.

    Raises InputError, and writes nothing, if no model can be judged. If only some cannot, their
    evaluations have the status "error".
    """
    config_file = config if isinstance(config, ConfigFile) else load_config(config)
    with Workers(jobs, cluster, progress) as workers:
        return run_with(workers, config_file, out, checked_formats(formats), if_changed, command)


def run_with(
    workers: Workers,
    config_file: ConfigFile,
    out: str | Path | None,
    formats: set[str],
    if_changed: bool,
    command: str,
) -> Report:
    theme, record = Theme.of(config_file), make_record(config_file, command)
    destination = None
    if out is not None:
        folder = OutputFolder(Path(out))
        folder.check()
        inputs = fingerprint(config_file, [*input_files(config_file), *theme.files()], formats)
        if if_changed and (stored := folder.is_current(inputs)):
            return _unchanged(stored, folder)
        destination = folder, inputs, formats

    start_helpers_for(workers, config_file, formats if destination else set())
    return make_report(config_file, theme, record, workers, destination)


def start_helpers_for(workers: Workers, config_file: ConfigFile, formats: set[str]) -> None:
    fits = any(model.is_fitted for model in config_file.config.models.values())
    start_helpers(workers, input_files(config_file), formats, fits)


def assess(
    observed: Any,
    *,
    mean: Any = None,
    std: Any = None,
    variance: Any = None,
    quantiles: Mapping[float, Any] | None = None,
    lower: Any = None,
    upper: Any = None,
    level: float | None = None,
    samples: Any = None,
    distribution: Any = None,
    features: Any = None,
    groups: Any = None,
    order: Any = None,
    series: Any = None,
    horizon: Any = None,
    bounds: tuple[float | None, float | None] | None = None,
    resolution: float | None = None,
) -> ShownEvaluation:
    """Check held-out predictions against what was observed, and try corrections.

    Give one forecast: `mean` with `std` or `variance`; `quantiles`, from level to values; `lower`
    and `upper` with their `level`; `samples`, rows by members; or a frozen scipy `distribution`.
    The other keywords describe the rows, as the dataset keys of the same names do in a config.

    >>> assess([9.0, -7.0, 8.0, -9.0, 7.0, -8.0], mean=0, std=1).verdict
    'over-confident'
    """
    keywords = dict(locals())
    predictions = predictions_from_arrays(**keywords)
    dataset_config, model_config = _configs_of_arrays(
        tuple(key for key in ("mean", "std", "variance") if keywords[key] is not None)
    )
    dataset = Dataset(
        name="data",
        target="value",
        config=dataset_config,
        models={"forecast": model_config},
        table_rows=len(predictions.keys),
        training=None,
        given={"forecast": predictions},
    )
    [model] = judge([Case(dataset, "forecast", seed=0, fitting=None)], Thresholds())
    if model.error:
        raise model.error
    return shown_evaluation(model)


@cache
def _configs_of_arrays(given: tuple[str, ...]) -> tuple[DatasetConfig, PredictionsConfig]:
    """As if the arrays were columns, named by their keywords."""
    columns: dict[str, Any] = {key: key for key in given}
    return (
        DatasetConfig.model_construct(path=None, targets=["value"]),
        PredictionsConfig.model_construct(None, kind="predictions", **columns),
    )


def _unchanged(stored: StoredRun, folder: OutputFolder) -> Report:
    def html() -> str:
        page = stored.path / "report.html"
        return page.read_text("utf-8") if page.exists() else "The last run wrote no HTML."

    return Report(stored.results, html, folder.path)
