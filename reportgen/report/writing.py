"""Writes a run's files. A format that fails is reported, and the others are still written."""

import json
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath

import yaml

from reportgen.config.loading import ConfigFile
from reportgen.report.eln import write_eln
from reportgen.report.file_names import safe_names
from reportgen.report.page import Page
from reportgen.report.pdf import PdfError, load_renderer, render_pdf
from reportgen.report.tables import write_tables
from reportgen.results.run import Results


class RunWriter:
    def __init__(self, folder: Path, page: Page, results: Results, config_file: ConfigFile) -> None:
        self.folder, self.page, self.results, self.config_file = folder, page, results, config_file
        datasets, models = (
            safe_names(list(part)) for part in (page.config.datasets, page.config.models)
        )
        self.stems: dict[tuple[str, str | None], str] = {
            (name, None): datasets[name] for name in datasets
        }
        self.stems |= {(d, m): f"{datasets[d]}--{models[m]}" for d in datasets for m in models}

    def write(self, formats: Collection[str]) -> Results:
        """Returns the results, with any format that failed among their problems."""
        self._attempt("figures", self._figures, formats)
        with ThreadPoolExecutor(1) as background:
            tables = background.submit(self._tables)
            self._attempt("pdf", self._pdf, formats)
            tables.result()
        # After the PDF, so that the page can say why there is none, even if it was not asked for.
        self._attempt("html", self._page, ["html"] if self.results.problems else formats)
        self._attempt("eln", self._eln, formats)
        (self.folder / "results.json").write_bytes(self._json())
        return self.results

    def _tables(self) -> None:
        for dataset in self.page.outcomes:
            for outcome in dataset.models:
                stem = self.stems[outcome.evaluation.dataset, outcome.evaluation.model]
                write_tables(self.folder, stem, outcome)

    def _attempt(self, name: str, step: Callable[[], None], formats: Collection[str]) -> None:
        if name not in formats:
            return
        try:
            step()
        except Exception as error:
            if isinstance(error, OSError) and error.errno:
                raise  # The disk is at fault, not the format, so no part of this run can be kept.
            reason = error if isinstance(error, PdfError) else f"{type(error).__name__}: {error}"
            problems = [*self.results.problems, f"The {name} format was not written. {reason}"]
            self.results = self.results.model_copy(update={"problems": problems})

    def _json(self) -> bytes:
        return self.results.model_dump_json(indent=1).encode() + b"\n"

    def _report(self) -> str:
        return self.page.html(self.results, "report.html")

    def _figures(self) -> None:
        self.page.gallery.export(self.folder / "figures", self.stems)

    def _pdf(self) -> None:
        workers = self.page.gallery.workers
        if not (in_helper := workers.helpers_load("weasyprint")):
            load_renderer()  # Now, while the helpers are still drawing.
        html = self.page.html(self.results, "report.html", pdf=True)
        inputs = html, self._json(), self.results.record.created
        pdf = workers.submit(render_pdf, *inputs).result() if in_helper else render_pdf(*inputs)
        (self.folder / "report.pdf").write_bytes(pdf)

    def _page(self) -> None:
        (self.folder / "report.html").write_bytes(self._report().encode())

    def _eln(self) -> None:
        files: dict[str, Path | bytes] = {
            path.relative_to(self.folder).as_posix(): path
            for path in self.folder.rglob("*")
            if path.is_file()
        }
        files |= {"report.html": self._report().encode(), "results.json": self._json()}
        files["config.yaml"] = _shareable(self.config_file).encode()
        entry = self.page.html(self.results, "entry.html")
        write_eln(self.folder / "report.eln", files, self.results, entry)


def _shareable(config_file: ConfigFile) -> str:
    """The config's settings, with no folder of this computer and no table held in memory."""
    settings = config_file.config.model_dump(by_alias=True, exclude_unset=True)
    for section in (settings, *settings["datasets"].values(), *settings["models"].values()):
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
