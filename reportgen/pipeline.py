"""A run, stage by stage: load, predict, evaluate, advise, render, store."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from reportgen.advice.advising import advise, queue_trials
from reportgen.advice.candidates import choose_experiments
from reportgen.analysis.diagnosis import Diagnosis, evaluate
from reportgen.config.loading import ConfigFile
from reportgen.config.thresholds import Thresholds
from reportgen.errors import InputError
from reportgen.models.predicting import Case, Predicted, cases_of, collect, queue_fits
from reportgen.process_settings import one_thread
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

T = TypeVar("T")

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
        cases = [case for data in datasets for case in cases_of(data, config.validation, workers)]
        models = judge(cases, config.thresholds, _threads_for(cases, workers))
        judged = [
            describe_dataset(data, [m for m in models if m.evaluation.dataset == data.name])
            for data in datasets
        ]
    results, renderer = _results(config_file, judged, record), Renderer(config_file, theme, judged)
    if destination is None:
        return renderer.report(results)

    folder, fingerprint, formats = destination
    with folder.new_run(record.created, fingerprint, config.keep, renderer.index) as run:
        earlier = [stored.results for stored in run.history]
        results = renderer.write(run, results, earlier, formats, workers)
        files = sorted(files_in(run.path))
    results = results.model_copy(update={"problems": [*results.problems, *run.problems]})
    return renderer.report(results, earlier, folder.path, files, run.set_aside)


def judge(cases: list[Case], thresholds: Thresholds, threads: int = 1) -> list[JudgedModel]:
    """All models take each step in turn, so that the workers always have fits to do."""
    through = partial(each, threads=threads)
    predicted = through(collect, through(queue_fits, cases))
    diagnoses = through(partial(_evaluate, thresholds=thresholds), predicted)
    advice = through(advise, predicted, diagnoses, through(queue_trials, predicted, diagnoses))
    experiments = through(choose_experiments, predicted, advice)
    described = through(describe_model, predicted, diagnoses, advice, experiments)
    return [
        describe_failure(case, model) if isinstance(model, Exception) else model
        for case, model in zip(cases, described, strict=True)
    ]


def _evaluate(model: Predicted, thresholds: Thresholds) -> Diagnosis:
    return evaluate(model.predictions, thresholds, model.case.dataset.config.window, model.forward)


def each(step: Callable[..., T], *inputs: Sequence[Any], threads: int = 1) -> list[T | Exception]:
    """Take every model through a step. One that fails keeps its error, and spares the others."""

    def attempt(*arguments: Any) -> T | Exception:
        try:
            return next((a for a in arguments if isinstance(a, Exception)), None) or step(
                *arguments
            )
        except Exception as error:
            return error

    if threads == 1:
        return list(map(attempt, *inputs))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(attempt, *inputs))


def _threads_for(cases: list[Case], workers: Workers) -> int:
    """Given predictions on many rows are judged side by side. Fits have the helpers instead."""
    is_large = max(case.dataset.table_rows for case in cases) >= ROWS_FOR_THREADS
    if not is_large or any(case.fitting for case in cases) or workers.cores == 1:
        return 1
    # With one to spare, no core waits for the last of an odd number.
    return min(len(cases), workers.cores + 1)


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
