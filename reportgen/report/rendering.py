"""From judged datasets to the files of a run, and to the report that Python is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reportgen.config.loading import ConfigFile
from reportgen.report.file_names import FileNames
from reportgen.report.judged import JudgedDataset, JudgedModel
from reportgen.report.shown import Report, ShownEvaluation
from reportgen.report.standalone import Run, Standalone
from reportgen.report.theme import Theme
from reportgen.results.run import Results
from reportgen.store.folder import NewRun
from reportgen.store.stored import INDEX, StoredRun
from reportgen.workers import Workers
lazy from reportgen.report.gallery import Gallery
lazy from reportgen.report.page import Page
lazy from reportgen.report.writing import RunWriter


@dataclass(frozen=True)
class Renderer:
    config_file: ConfigFile
    theme: Theme
    datasets: list[JudgedDataset]

    def write(
        self,
        run: NewRun,
        results: Results,
        earlier: list[Results],
        formats: set[str],
        workers: Workers,
    ) -> Results:
        """Returns the results, with any figure or format that failed among their problems."""
        names = FileNames.of(results.evaluations)
        page = self._page(results, earlier, workers, names)
        return RunWriter(run, page, names, self.config_file).write(formats)

    def index(self, runs: list[StoredRun]) -> str:
        entries = [_index_entry(run) for run in reversed(runs)]
        title = self.config_file.config.title
        # Not the lab's own templates, but if there are none, those that are compiled already.
        theme = self.theme if self.theme == Theme() else Theme()
        return theme.render("index.html", title=title, runs=entries, on_paper=False)

    def report(
        self,
        results: Results,
        earlier: Sequence[Results] = (),
        folder: Path | None = None,
        files: Sequence[str] = (),
        set_aside: Sequence[str] = (),
    ) -> Report:
        sources = {
            (model.evaluation.dataset, model.evaluation.model): Standalone(
                model, Run(self.config_file, results.record, dataset.summary)
            )
            for dataset in self.datasets
            for model in dataset.models
        }
        names = FileNames.of(results.evaluations) if folder else None
        html = partial(self._html, results, earlier, names)
        files = [name for name in files if name != INDEX]
        return Report(results, html, folder, files, list(set_aside), sources)

    def _html(self, results: Results, earlier: Sequence[Results], names: FileNames | None) -> str:
        """For display, when the workers are gone and may never have drawn."""
        return self._page(results, earlier, Workers(), names).html(results.problems)

    def _page(
        self,
        results: Results,
        earlier: Sequence[Results],
        workers: Workers,
        names: FileNames | None,
    ) -> Page:
        gallery = Gallery(workers)
        return Page(self.datasets, results, gallery, self.theme, self.config_file, earlier, names)


def shown_evaluation(model: JudgedModel) -> ShownEvaluation:
    return ShownEvaluation.of(model.evaluation, Standalone(model))


def _index_entry(run: StoredRun) -> dict[str, object]:
    pages = [name for name in ("report.html", "report.pdf") if (run.path / name).exists()]
    faults = [e for e in run.results.evaluations if e.status != "pass"]
    return {
        "name": run.name,
        "page": pages[0] if pages else "results.json",
        "pdf": pages[1] if len(pages) > 1 else None,
        "created": run.results.record.created,
        "status": run.results.status,
        "rows": sum(dataset.table_rows for dataset in run.results.datasets),
        "faults": [f"{e.model} on {e.dataset} ({e.verdict or e.status})" for e in faults],
    }
