"""One model's report, figures and correction, for Python. Each is made only when asked for."""

from dataclasses import dataclass
from pathlib import Path

lazy from matplotlib.figure import Figure

from reportgen.config.loading import ConfigFile
from reportgen.corrections import Correction
from reportgen.errors import InputError
from reportgen.report.judged import JudgedDataset, JudgedModel
from reportgen.results.run import DatasetSummary, Record, Results
lazy from reportgen.report.figures import to_figure
lazy from reportgen.report.figures.selection import chart_named
lazy from reportgen.report.gallery import Gallery
lazy from reportgen.report.page import Page
lazy from reportgen.report.pdf import render_pdf
lazy from reportgen.report.theme import Theme
lazy from reportgen.store.record import make_record
lazy from reportgen.workers import Workers


@dataclass(frozen=True)
class Run:
    """The run that a model was part of."""

    config_file: ConfigFile
    record: Record
    dataset: DatasetSummary


@dataclass(frozen=True)
class Standalone:
    model: JudgedModel
    run: Run | None = None
    """None for predictions that were given to `assess`."""

    def correction(self) -> Correction:
        if self.model.advice is None:
            raise InputError(f"This model has no correction. {self.model.evaluation.summary}")
        return self.model.advice.correction

    def figure(self, name: str) -> Figure:
        return to_figure(chart_named(self.model, name))

    def html(self) -> str:
        page = self._page()
        html = page.html()
        page.gallery.warn_of_missing_fonts()
        return html

    def save_pdf(self, path: Path) -> None:
        page = self._page()
        results_json = page.results.model_dump_json(indent=1).encode()
        render_pdf(page.html(on_paper=True), results_json, page.results.record.created).save(path)

    def _page(self) -> Page:
        config_file, results = self.run.config_file if self.run else None, self._results()
        theme = Theme.of(config_file) if config_file else Theme()
        dataset = JudgedDataset(results.datasets[0], [self.model])
        return Page([dataset], results, Gallery(Workers()), theme, config_file)

    def _results(self) -> Results:
        """As if this had been the only model."""
        evaluation, run = self.model.evaluation, self.run
        alone = DatasetSummary(
            name=evaluation.dataset,
            target=evaluation.target,
            summary=f"{evaluation.summary} {evaluation.next_step}".strip(),
            recommended=evaluation.model if evaluation.verdict else None,
            table_rows=evaluation.rows + evaluation.dropped_rows,
        )
        facts = ("table_rows", "features", "left_out", "held_out", "files", "notes")
        known = {name: getattr(run.dataset, name) for name in facts} if run else {}
        return Results(
            status=evaluation.status,
            title=run.config_file.config.title if run else "Calibration report",
            author=run.config_file.config.author if run else None,
            evaluations=[evaluation],
            datasets=[alone.model_copy(update=known)],
            record=run.record if run else make_record(None, "reportgen.assess() in Python"),
        )
