"""Writes a run's files. A format that fails is reported, and the others are still written."""

import json
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import yaml

from reportgen.config.loading import ConfigFile
from reportgen.formats import LAYING_OUT
from reportgen.report.eln import write_eln
from reportgen.report.file_names import FileNames
from reportgen.report.page import Page
from reportgen.report.pdf import PdfError, load_renderer, render_pdf
from reportgen.report.tables import csv_parts, tables_of
from reportgen.results.run import Results
from reportgen.store.files import files_in
from reportgen.store.folder import NewRun
from reportgen.store.stored import INDEX, RESULTS

HTML, PDF = "report.html", "report.pdf"


@dataclass(frozen=True)
class RunWriter:
    run: NewRun
    page: Page
    names: FileNames
    config_file: ConfigFile
    failures: list[str] = field(default_factory=list)

    @property
    def folder(self) -> Path:
        return self.run.path

    def write(self, formats: Collection[str]) -> Results:
        """Returns the results, with any format that failed among their problems."""
        with ThreadPoolExecutor(1) as background:
            model_files = background.submit(self._model_files)
            self._attempt("figures", self._figures, formats)
            self._attempt("pdf", self._pdf, formats)
            # After the PDF, so that the page can say why there is none, even if not asked for.
            self._attempt("html", self._html, ["html"] if self._results().problems else formats)
            model_files.result()
        self._attempt("eln", self._eln, formats)
        (self.folder / RESULTS).write_bytes(self._json())
        self.page.gallery.warn_of_missing_fonts()
        return self._results()

    def _attempt(self, name: str, step: Callable[[], None], formats: Collection[str]) -> None:
        if name not in formats:
            return
        try:
            step()
        except Exception as error:
            if isinstance(error, OSError) and error.errno:
                raise  # The disk is at fault, not the format, so no part of this run can be kept.
            reason = error if isinstance(error, PdfError) else f"{type(error).__name__}: {error}"
            self.failures.append(f"The {name} format was not written. {reason}")

    def _results(self) -> Results:
        problems = [*self.page.gallery.problems, *self.failures]
        return self.page.results.model_copy(update={"problems": problems})

    def _json(self) -> bytes:
        return self._results().model_dump_json(indent=1).encode() + b"\n"

    def _place(self, name: str) -> Path:
        (path := self.folder / name).parent.mkdir(exist_ok=True)
        return path

    def _model_files(self) -> None:
        for model in (*dataset.models for dataset in self.page.datasets):
            if model.advice:
                model.advice.correction.save(self._place(self.names.correction(model.evaluation)))
            for kind, table in tables_of(model).items():
                self.run.write(self.names.table(model.evaluation, kind), csv_parts(table))

    def _figures(self) -> None:
        self.page.gallery.export(self.folder / "figures", self.page.charts_by_stem(self.names))

    def _pdf(self) -> None:
        workers = self.page.gallery.workers
        self.page.start_drawing()
        if not (in_helper := workers.helpers_load(LAYING_OUT)):
            load_renderer()  # Now, while the helpers are drawing.
        html = self.page.html(self.failures, on_paper=True)
        inputs = html, self._json(), self.page.results.record.created
        if in_helper:
            workers.submit(render_pdf, *inputs, needs=LAYING_OUT).result().save(self.folder / PDF)
        else:
            render_pdf(*inputs).save(self.folder / PDF)

    def _html(self) -> None:
        beside = {"pdf": PDF if (self.folder / PDF).exists() else None, "runs": INDEX}
        (self.folder / HTML).write_bytes(self.page.html(self.failures, beside=beside).encode())
        # The page also stands in runs/TIME/, where this sends its link on to the real list.
        self._place(INDEX).write_bytes(self.page.theme.render("onward.html").encode())

    def _eln(self) -> None:
        files: dict[str, Path | bytes] = {
            name: self.folder / name for name in files_in(self.folder) if name != INDEX
        }
        files |= {HTML: self.page.html(self.failures).encode(), RESULTS: self._json()}
        files["config.yaml"] = _shareable(self.config_file).encode()
        results, notes = self._results(), self.config_file.config.notes
        entry = self.page.theme.render("entry.html", results=results, notes=notes)
        write_eln(self.folder / "report.eln", files, results, entry)


def _shareable(config_file: ConfigFile) -> str:
    """The config's settings, with no folder of this computer and no table held in memory."""
    settings = config_file.config.model_dump(by_alias=True, exclude_unset=True)
    datasets, models = settings["datasets"].values(), settings["models"].values()
    outcomes = [dataset["outcomes"] for dataset in datasets if dataset.get("outcomes")]
    for section in (settings, *datasets, *outcomes, *models):
        for key in section.keys() & {"path", "test", "candidates", "logo", "templates"}:
            if isinstance(section[key], str):
                section[key] = _without_folders(section[key])
            elif section[key] is not None:
                section[key] = "a table from Python"
    # Through JSON, to turn the Python objects that `params` may hold into text.
    return yaml.safe_dump(
        json.loads(json.dumps(settings, default=repr)), sort_keys=False, allow_unicode=True
    )


def _without_folders(source: str) -> str:
    path = PureWindowsPath(source)  # Reads the separators of every system.
    return path.name if path.anchor or source.startswith(("~", "..")) else source
