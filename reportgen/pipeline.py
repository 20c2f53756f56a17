"""A run, stage by stage: load, predict, evaluate, advise, render, store."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from reportgen.advice.advising import advise, queue_trials
from reportgen.advice.candidates import choose_experiments
from reportgen.analysis.diagnosis import Diagnosis, evaluate
from reportgen.config.loading import ConfigFile
from reportgen.config.thresholds import Thresholds
from reportgen.errors import InputError
from reportgen.models.predicting import Case, Predicted, cases_of, collect, queue_fits
from reportgen.process_settings import give_back_memory, one_thread
from reportgen.readers.loading import load_datasets
from reportgen.report.evaluation import describe_failure, describe_model
from reportgen.report.judged import JudgedDataset, JudgedModel
from reportgen.report.rendering import Renderer
from reportgen.report.shown import Report
from reportgen.report.theme import Theme
from reportgen.report.wording.comparison import describe_dataset
from reportgen.results.base import worst
from reportgen.results.run import Record, Results
from reportgen.store.files import files_in
from reportgen.store.folder import OutputFolder
from reportgen.store.record import Fingerprint
from reportgen.workers import Workers

# On fewer rows the time goes to Python itself, which threads cannot share out, and not to numpy.
ROWS_FOR_THREADS = 100_000


def make_report(
    config_file: ConfigFile,
    theme: Theme,
    record: Record,
    workers: Workers,
    destination: tuple[OutputFolder, Fingerprint, set[str]] | None,
) -> Report:
    """Without a destination (a folder, the inputs' fingerprint and formats), nothing is written."""
    config = config_file.config
    with one_thread():
        datasets = load_datasets(config_file)
        cases = [*cases_of(data, config.validation, workers) for data in datasets]
        models = _judge_on(workers.cores, cases, config.thresholds)
        judged = [
            describe_dataset(data, [m for m in models if m.evaluation.dataset == data.name])
            for data in datasets
        ]
    results, renderer = _results(config_file, judged, record), Renderer(config_file, theme, judged)
    if destination is None:
        return renderer.report(results)

    give_back_memory()
    folder, fingerprint, formats = destination
    with folder.new_run(record.created, fingerprint, config.keep, renderer.index) as run:
        earlier = [stored.results for stored in run.history]
        results = renderer.write(run, results, earlier, formats, workers)
        files = sorted(files_in(run.path))
    results = results.model_copy(update={"problems": [*results.problems, *run.problems]})
    return renderer.report(results, earlier, folder.path, files, run.set_aside)


def judge(cases: list[Case], thresholds: Thresholds) -> list[JudgedModel]:
    """All models take each step in turn, so that the workers always have fits to do."""
    predicted = each(collect, each(queue_fits, cases))
    diagnoses = each(partial(_evaluate, thresholds=thresholds), predicted)
    advice = each(advise, predicted, diagnoses, each(queue_trials, predicted, diagnoses))
    experiments = each(choose_experiments, predicted, advice)
    described = each(describe_model, predicted, diagnoses, advice, experiments)
    return [
        describe_failure(case, model) if isinstance(model, Exception) else model
        for case, model in zip(cases, described, strict=True)
    ]


def _evaluate(model: Predicted, thresholds: Thresholds) -> Diagnosis:
    return evaluate(model.predictions, thresholds, model.case.dataset.config.window, model.forward)


def each[T](step: Callable[..., T], *inputs: Sequence[Any]) -> list[T | Exception]:
    """Take every model through a step. One that fails keeps its error, and spares the others."""

    def attempt(*arguments: Any) -> T | Exception:
        earlier_error = next((a for a in arguments if isinstance(a, Exception)), None)
        try:
            return earlier_error or step(*arguments)
        except Exception as error:
            return error

    return list(map(attempt, *inputs, strict=True))


def _judge_on(cores: int, cases: list[Case], thresholds: Thresholds) -> list[JudgedModel]:
    """Given predictions on many rows are judged side by side. Fits have the helpers instead."""
    is_large = max(case.dataset.table_rows for case in cases) >= ROWS_FOR_THREADS
    if not is_large or any(case.fitting for case in cases) or min(cores, len(cases)) == 1:
        return judge(cases, thresholds)
    # With one to spare, no core waits for the last of an odd number.
    with ThreadPoolExecutor(cores + 1) as threads:
        return list(threads.map(lambda case: judge([case], thresholds)[0], cases))


def _results(config_file: ConfigFile, datasets: list[JudgedDataset], record: Record) -> Results:
    evaluations = [model.evaluation for dataset in datasets for model in dataset.models]
    if all(evaluation.status == "error" for evaluation in evaluations):
        raise InputError("\n".join(dict.fromkeys(e.summary for e in evaluations)))
    return Results(
        status=worst(evaluation.status for evaluation in evaluations),
        title=config_file.config.title,
        author=config_file.config.author,
        evaluations=evaluations,
        datasets=[dataset.summary for dataset in datasets],
        record=record,
    )
