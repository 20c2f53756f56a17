"""The work of a run, from reading the data to storing the files."""

from functools import partial

from threadpoolctl import threadpool_limits

from reportgen.config.loading import ConfigFile
from reportgen.errors import InputError
from reportgen.report.gallery import Gallery
from reportgen.report.judged import JudgedDataset
from reportgen.report.page import Page, evaluation_html
from reportgen.report.shown import Report
from reportgen.report.theme import Theme
from reportgen.report.writing import RunWriter
from reportgen.results.base import worst
from reportgen.results.run import Record, Results
from reportgen.store.files import files_in
from reportgen.store.folder import OutputFolder
from reportgen.store.stored import StoredRun
from reportgen.study.dataset_study import DatasetStudy
from reportgen.workers import Workers


class Stages:
    def __init__(
        self, config_file: ConfigFile, theme: Theme, formats: set[str], workers: Workers
    ) -> None:
        self.config_file, self.config = config_file, config_file.config
        self.theme, self.formats, self.workers = theme, formats, workers
        self.gallery = Gallery(
            workers, bool(formats & {"html", "pdf", "eln"}), "figures" in formats
        )
        self.outcomes: list[JudgedDataset] = []

    def study(self, record: Record) -> Results:
        """Take all datasets through each step in turn, so that the workers always have tasks."""
        with threadpool_limits(1):
            studies = [
                DatasetStudy(name, self.config_file, self.workers) for name in self.config.datasets
            ]
            for study in studies:
                study.diagnose()
            self.outcomes = [study.conclude(self.gallery.add_model) for study in studies]
        evaluations = [model.evaluation for dataset in self.outcomes for model in dataset.models]
        if all(evaluation.status == "error" for evaluation in evaluations):
            raise InputError("\n".join(dict.fromkeys(e.summary for e in evaluations)))
        return Results(
            status=worst(evaluation.status for evaluation in evaluations),
            title=self.config.title,
            author=self.config.author,
            evaluations=evaluations,
            datasets=[dataset.summary for dataset in self.outcomes],
            record=record,
        )

    def store(self, results: Results, folder: OutputFolder, fingerprint: str) -> Report:
        created, keep = results.record.created, self.config.keep
        with folder.new_run(created, fingerprint, keep, self._index) as run:
            earlier = [stored.results for stored in run.history]
            page = Page(self.config, self.theme, self.outcomes, earlier, self.gallery)
            page.queue_dataset_figures(results)
            results = results.model_copy(update={"problems": self.gallery.problems})
            results = RunWriter(run.path, page, results, self.config_file).write(self.formats)
            files = sorted(files_in(run.path))
        html = partial(self._html, results, earlier)
        return Report(results, html, folder.path, files, run.set_aside, self._pages())

    def keep_in_memory(self, results: Results) -> Report:
        return Report(results, partial(self._html, results, []), pages=self._pages())

    def _index(self, runs: list[StoredRun]) -> str:
        entries = [_index_entry(run) for run in reversed(runs)]
        return Theme().render("index.html", title=self.config.title, runs=entries)

    def _html(self, results: Results, earlier: list[Results]) -> str:
        """For display, when the workers are gone and may never have drawn."""
        page = Page(
            self.config, self.theme, self.outcomes, earlier, Gallery(Workers(), True, False)
        )
        for dataset in self.outcomes:
            for outcome in dataset.models:
                page.gallery.add_model(outcome)
        page.queue_dataset_figures(results)
        return page.html(results, "report.html")

    def _pages(self) -> dict[tuple[str, str], partial[str]]:
        return {
            (outcome.evaluation.dataset, outcome.evaluation.model): partial(
                evaluation_html, outcome
            )
            for dataset in self.outcomes
            for outcome in dataset.models
        }


def _index_entry(run: StoredRun) -> dict[str, object]:
    pages = (name for name in ("report.html", "report.pdf") if (run.path / name).exists())
    faults = [e for e in run.results.evaluations if e.status != "pass"]
    return {
        "name": run.name,
        "page": next(pages, "results.json"),
        "created": run.results.record.created,
        "status": run.results.status,
        "faults": [f"{e.model} on {e.dataset} ({e.verdict or e.status})" for e in faults],
    }
