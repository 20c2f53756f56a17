"""The report as HTML: gathers what the templates show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from reportgen.advice.candidates import Ranking
from reportgen.config.schema import Config
from reportgen.forecasts.levels import LevelPair
from reportgen.report import changes
from reportgen.report.figures.comparison import comparison_charts
from reportgen.report.figures.trends import history_charts
from reportgen.report.gallery import Gallery, Picture
from reportgen.report.judged import JudgedDataset, JudgedModel
from reportgen.report.tables import MOST_TABLE_ROWS
from reportgen.report.theme import Theme
from reportgen.results.checks import Coverage
from reportgen.results.evaluation import Evaluation
from reportgen.results.inputs import DroppedRows
from reportgen.results.run import DatasetSummary, Results
from reportgen.rows.regions import value_in_words
from reportgen.workers import Workers

CANDIDATES_SHOWN = 5
INPUTS_SHOWN = 6


@dataclass(frozen=True)
class ModelSection:
    anchor: str
    evaluation: Evaluation
    main_interval: Coverage | None
    pictures: list[Picture]
    candidates: list[dict[str, Any]]
    change: str | None


@dataclass(frozen=True)
class DatasetSection:
    anchor: str
    summary: DatasetSummary
    models: list[ModelSection]
    pictures: list[Picture]

    @property
    def judged(self) -> list[ModelSection]:
        """The models that have a verdict, with the recommended one first."""
        recommended = self.summary.comparison and self.summary.comparison.recommended
        judged = [model for model in self.models if model.evaluation.verdict]
        return sorted(judged, key=lambda model: model.evaluation.model != recommended)

    @property
    def behind(self) -> list[str]:
        """The models that clearly trail the best, and also the recommended one."""
        if (comparison := self.summary.comparison) is None:
            return []
        place = [entry.model for entry in comparison.standings].index(comparison.recommended)
        return [entry.model for entry in comparison.standings[place:] if entry.clearly_worse]

    @property
    def dropped(self) -> list[tuple[DroppedRows, list[str]]]:
        """Each set of dropped rows, with the models that it concerns unless that is all."""
        judged = [model.evaluation for model in self.judged]
        distinct = {d.model_dump_json(): d for evaluation in judged for d in evaluation.dropped}
        concerned = [(d, [e.model for e in judged if d in e.dropped]) for d in distinct.values()]
        return [(d, names if len(names) < len(judged) else []) for d, names in concerned]


@dataclass(frozen=True)
class Page:
    config: Config
    theme: Theme
    outcomes: list[JudgedDataset]
    earlier: Sequence[Results]
    gallery: Gallery

    def queue_dataset_figures(self, results: Results) -> None:
        for dataset in results.datasets:
            if dataset.comparison:
                self.gallery.add(dataset.name, None, comparison_charts(dataset.comparison))
            history = changes.history_of(dataset.name, [*self.earlier, results])
            self.gallery.add(dataset.name, None, history_charts(history))
        self.gallery.queue_the_rest()

    def html(
        self, results: Results, template: Literal["report.html", "entry.html"], pdf: bool = False
    ) -> str:
        last = self.earlier[-1] if self.earlier else None
        sections = [
            DatasetSection(
                f"d{place}",
                outcome.summary,
                [
                    _section(f"d{place}-m{number}", model, self.gallery, last, pdf)
                    for number, model in enumerate(outcome.models, 1)
                ],
                self.gallery.pictures.get((outcome.summary.name, None), []),
            )
            for place, outcome in enumerate(self.outcomes, 1)
        ]
        return self.theme.render(
            template,
            results=results,
            datasets=sections,
            notes=self.config.notes,
            paper=self.config.paper,
            changes=changes.run_changes(results, last) if last else None,
            most_rows=MOST_TABLE_ROWS,
        )


def evaluation_html(outcome: JudgedModel) -> str:
    """One model's part of the report, as a page of its own."""
    gallery = Gallery(Workers(), for_report=True, for_export=False)
    gallery.add_model(outcome)
    if gallery.problems:
        raise RuntimeError(*gallery.problems)
    section = _section("model", outcome, gallery, None, pdf=False)
    return Theme().render("evaluation.html", model=section, most_rows=MOST_TABLE_ROWS)


def _section(
    anchor: str, outcome: JudgedModel, gallery: Gallery, last: Results | None, pdf: bool
) -> ModelSection:
    evaluation = outcome.evaluation
    pair = outcome.evidence.forecast.main_interval if outcome.evidence else None
    pictures = gallery.pictures.get((evaluation.dataset, evaluation.model), [])
    return ModelSection(
        anchor,
        evaluation,
        next(
            (entry for entry in evaluation.coverage if pair and entry.level == pair.coverage), None
        ),
        [picture for picture in pictures if picture.chart.on_paper or not pdf],
        _best_candidates(outcome.ranking) if outcome.ranking else [],
        changes.model_change(evaluation, last) if last else None,
    )


def _best_candidates(ranking: Ranking) -> list[dict[str, Any]]:
    columns, features = ranking.columns, ranking.candidates.features[:INPUTS_SHOWN]
    interval = [ranking.calibrated.quantile(level) for level in LevelPair.central(0.9)]
    return [
        {
            "row": int(ranking.candidates.rows[at]),
            "inputs": {f.name: value_in_words(f, f.values[at]) for f in features},
            "predicted": float(ranking.calibrated.centre[at]),
            "interval": [float(ends[at]) for ends in interval],
            "gain": float(columns["ei_calibrated"][at]),
            "chance": float(columns["pi_calibrated"][at]),
            "raw_rank": int(columns["ei_rank"][at]),
        }
        for at in np.argsort(columns["ei_calibrated_rank"])[:CANDIDATES_SHOWN]
    ]
