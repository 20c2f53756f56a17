"""The report as HTML: gathers what the templates show, and has its figures drawn."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from reportgen.analysis.suspects import settings_of
from reportgen.caching import cached_property
from reportgen.config.loading import ConfigFile
from reportgen.report import changes
from reportgen.report.figures.chart import Chart
from reportgen.report.figures.comparison import comparison_charts
from reportgen.report.figures.selection import first_page_chart, model_charts
from reportgen.report.figures.trends import history_charts
from reportgen.report.file_names import FileNames
from reportgen.report.gallery import Gallery, Picture
from reportgen.report.instructions import Paste, apply_command, paste_for
from reportgen.report.judged import JudgedDataset, JudgedModel
from reportgen.report.sections import (
    MANY_SETTINGS,
    MOST_IN_FULL,
    DatasetSection,
    ModelSection,
    models_in_full,
    ranks_in,
    room_for_figures,
)
from reportgen.report.tables import MOST_TABLE_ROWS, tables_of
from reportgen.report.theme import Theme
from reportgen.results.run import DatasetSummary, Results

ACTIONS_SHOWN = 2


@dataclass(frozen=True)
class Page:
    datasets: list[JudgedDataset]
    results: Results
    gallery: Gallery
    theme: Theme
    config_file: ConfigFile | None = None
    """None for predictions that were given to `assess`."""
    earlier: Sequence[Results] = ()
    file_names: FileNames | None = None
    """None if the run has no folder."""

    def html(
        self,
        problems: Sequence[str] = (),
        on_paper: bool = False,
        beside: Mapping[str, str | None] | None = None,
    ) -> str:
        """`beside` has the addresses of the PDF and the list of runs, for a page that has them."""
        config = self.config_file.config if self.config_file else None
        sections = self.start_drawing()  # Before `problems` is read, to which it may add.
        problems = list(dict.fromkeys([*self.gallery.problems, *problems]))
        return self.theme.render(
            "report.html",
            results=self.results.model_copy(update={"problems": problems}),
            datasets=sections,
            notes=config.notes if config else None,
            paper=config.paper if config else "A4",
            changes=changes.run_changes(self.results, self._last) if self._last else None,
            most_rows=MOST_TABLE_ROWS,
            many_settings=MANY_SETTINGS,
            on_paper=on_paper,
            beside=beside,
        )

    def start_drawing(self) -> list[DatasetSection]:
        """The sections, with their pictures queued for the workers."""
        sections = self._sections
        self.gallery.start_drawing()
        return sections

    def charts_by_stem(self, names: FileNames) -> dict[str, Iterable[Chart]]:
        """Every figure, also those of the models that the page only names."""
        charts: dict[str, Iterable[Chart]] = {}
        for dataset in self.datasets:
            charts[names.datasets[dataset.summary.name]] = self._dataset_charts(dataset.summary)
            for model in dataset.models:
                charts[names.stem(model.evaluation)] = _all_charts(model)
        return charts

    @property
    def _last(self) -> Results | None:
        return self.earlier[-1] if self.earlier else None

    @cached_property
    def _sections(self) -> list[DatasetSection]:
        places = enumerate(self.datasets, 1)
        return [self._dataset_section(f"d{place}", dataset) for place, dataset in places]

    def _dataset_section(self, anchor: str, dataset: JudgedDataset) -> DatasetSection:
        summary, in_full = dataset.summary, models_in_full(dataset, self._last)
        first_picture = [
            *self.gallery.add(model.evaluation.model, _first_chart(model), room=2)
            for model in dataset.models
            if model.evaluation.model == summary.recommended
        ]
        pictures = self.gallery.add(summary.name, self._dataset_charts(summary), room=6)
        overview = pictures[:1] if len(ranks_in(summary)) > MOST_IN_FULL else []
        entries = (m.predicted.case.dataset.entry for m in dataset.models if m.predicted)
        return DatasetSection(
            anchor=anchor,
            entry=next(entries, "") or summary.name,
            summary=summary,
            models=[
                self._model_section(f"{anchor}-m{number}", model, summary, in_full)
                for number, model in enumerate(dataset.models, 1)
            ],
            first_picture=first_picture,
            overview=overview,
            pictures=pictures[len(overview) :],
        )

    def _dataset_charts(self, summary: DatasetSummary) -> Iterator[Chart]:
        if summary.comparison:
            yield from comparison_charts(summary.comparison)
        yield from history_charts(changes.history_of(summary.name, [*self.earlier, self.results]))

    def _model_section(
        self, anchor: str, model: JudgedModel, summary: DatasetSummary, in_full: list[str]
    ) -> ModelSection:
        evaluation, name, names = model.evaluation, model.evaluation.model, self.file_names
        rank = ranks_in(summary).get(name)
        corrects = model.advice is not None and not model.advice.correction.changes_nothing
        return ModelSection(
            anchor=anchor,
            evaluation=evaluation,
            in_full=name in in_full,
            rank=rank,
            standing=summary.comparison.standings[rank - 1]
            if summary.comparison and rank
            else None,
            main_interval=model.diagnosis.main_coverage if model.diagnosis else None,
            change=changes.model_change(evaluation, self._last) if self._last else None,
            pictures=self._pictures(model, summary) if name in in_full else [],
            pastes=self._pastes(model),
            apply_command=apply_command(names.correction(evaluation))
            if names and corrects
            else None,
            files={t: names.table(evaluation, t) for t in tables_of(model)} if names else {},
            settings=_settings_to_show(model),
        )

    def _pictures(self, model: JudgedModel, summary: DatasetSummary) -> list[Picture]:
        room, spare = room_for_figures(model.evaluation, summary)
        return self.gallery.add(model.evaluation.model, model_charts(model), room, spare)

    def _pastes(self, model: JudgedModel) -> list[Paste]:
        if self.config_file is None or model.predicted is None:
            return []
        actions = model.evaluation.actions[:ACTIONS_SHOWN]
        return [paste_for(action, model.predicted.case, self.config_file) for action in actions]


def _first_chart(model: JudgedModel) -> Iterator[Chart]:
    if chart := first_page_chart(model):
        yield chart


def _all_charts(model: JudgedModel) -> Iterator[Chart]:
    yield from _first_chart(model)
    yield from model_charts(model)


def _settings_to_show(model: JudgedModel) -> dict[int, dict[str, str]]:
    again, evidence = model.evaluation.look_again, model.evidence
    if not (again and evidence and model.predicted):
        return {}
    if not model.predicted.case.dataset.config.show_settings:
        return {}
    rows = {miss.row: miss.expected for miss in again.misses[:MOST_TABLE_ROWS]}
    rows |= {each.rows[0]: each.expected for each in again.disagreements[:MOST_TABLE_ROWS]}
    return {row: settings_of(row, expected, evidence) for row, expected in rows.items()}
