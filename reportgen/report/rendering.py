"""From judged datasets to the files of a run, and to the report that Python is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reportgen.config.loading import ConfigFile
from reportgen.report.gallery import Gallery
from reportgen.report.judged import JudgedDataset, JudgedModel
from reportgen.report.page import Page, evaluation_html
from reportgen.report.shown import Report, ShownEvaluation
from reportgen.report.theme import Theme
from reportgen.report.writing import RunWriter
from reportgen.results.run import Results
from reportgen.store.stored import StoredRun
from reportgen.workers import Workers


@dataclass(frozen=True)
class Renderer:
    config_file: ConfigFile
    theme: Theme
    datasets: list[JudgedDataset]

    def write(
        self,
        folder: Path,
        results: Results,
        earlier: list[Results],
        formats: set[str],
        workers: Workers,
    ) -> Results:
        """Returns the results, with any figure or format that failed among their problems."""
        gallery = Gallery(workers, bool(formats & {"html", "pdf", "eln"}), "figures" in formats)
        page = self._page(results, earlier, gallery)
        results = results.model_copy(update={"problems": gallery.problems})
        return RunWriter(folder, page, results, self.config_file).write(formats)

    def index(self, runs: list[StoredRun]) -> str:
        entries = [_index_entry(run) for run in reversed(runs)]
        return Theme().render("index.html", title=self.config_file.config.title, runs=entries)

    def report(
        self,
        results: Results,
        earlier: Sequence[Results] = (),
        folder: Path | None = None,
        files: Sequence[str] = (),
        set_aside: Sequence[str] = (),
    ) -> Report:
        pages = {
            (model.evaluation.dataset, model.evaluation.model): partial(evaluation_html, model)
            for dataset in self.datasets
            for model in dataset.models
        }
        html = partial(self._html, results, earlier)
        return Report(results, html, folder, list(files), list(set_aside), pages)

    def _html(self, results: Results, earlier: Sequence[Results]) -> str:
        """For display, when the workers are gone and may never have drawn."""
        page = self._page(results, earlier, Gallery(Workers(), True, False))
        return page.html(results, "report.html")

    def _page(self, results: Results, earlier: Sequence[Results], gallery: Gallery) -> Page:
        page = Page(self.config_file.config, self.theme, self.datasets, earlier, gallery)
        for dataset in self.datasets:
            for model in dataset.models:
                gallery.add_model(model)
        page.queue_dataset_figures(results)
        return page


def shown_evaluation(model: JudgedModel) -> ShownEvaluation:
    return ShownEvaluation.of(model.evaluation, partial(evaluation_html, model))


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
