"""What the templates are given about each dataset and model, and which models get how much room."""

from dataclasses import dataclass

from reportgen.report.changes import earlier_evaluation
from reportgen.report.gallery import Picture
from reportgen.report.instructions import Paste
from reportgen.report.judged import JudgedDataset
from reportgen.report.wording.actions import is_worth_leading
from reportgen.results.actions import Action
from reportgen.results.base import severity
from reportgen.results.checks import Coverage
from reportgen.results.comparison import Standing
from reportgen.results.evaluation import Evaluation
from reportgen.results.run import DatasetSummary, Results

MOST_IN_FULL = 3
MANY_SETTINGS = 10


@dataclass(frozen=True)
class ModelSection:
    anchor: str
    evaluation: Evaluation
    in_full: bool
    """False for a model that gets only a few lines."""
    rank: int | None
    standing: Standing | None
    main_interval: Coverage | None
    change: str | None
    """Since the last run."""
    pictures: list[Picture]
    pastes: list[Paste]
    """One for each of the first few actions. None without a config."""
    apply_command: str | None
    files: dict[str, str]
    """Where each of its tables is, by name. Empty for a report that has no folder."""
    settings: dict[int, dict[str, str]]
    """Of the rows to look at again, if the config lets the page show them."""

    @property
    def next_action(self) -> Action | None:
        """The one that its next step names. A suspected slip in the data comes before any."""
        evaluation = self.evaluation
        if not evaluation.actions or evaluation.next_step in evaluation.advice:
            return None
        return evaluation.actions[0] if is_worth_leading(evaluation.actions[0]) else None


@dataclass(frozen=True)
class DatasetSection:
    anchor: str
    entry: str
    """Its name in the config, which several targets may share."""
    summary: DatasetSummary
    models: list[ModelSection]
    first_picture: list[Picture]
    overview: list[Picture]
    """Of many models, to stand under their ranking."""
    pictures: list[Picture]

    @property
    def by_rank(self) -> list[ModelSection]:
        return sorted(self.models, key=lambda model: model.rank or len(self.models) + 1)

    @property
    def judged(self) -> list[ModelSection]:
        """The models that have a verdict: the recommended one, others in full, then the rest."""
        judged = [model for model in self.by_rank if model.evaluation.verdict]
        recommended = self.summary.recommended
        return sorted(judged, key=lambda m: (m.evaluation.model != recommended, not m.in_full))

    @property
    def behind(self) -> list[str]:
        """The models that clearly trail the best, and also the recommended one."""
        if (comparison := self.summary.comparison) is None:
            return []
        below = comparison.standings[ranks_in(self.summary)[comparison.recommended] :]
        return [standing.model for standing in below if standing.clearly_worse]

    @property
    def dropped(self) -> list[tuple[str, list[str]]]:
        """Each set of dropped rows in words, with its models unless that is all of them."""
        judged = [model.evaluation for model in self.judged]
        concerned: dict[str, list[str]] = {}
        for evaluation in judged:
            for dropped in evaluation.dropped:
                concerned.setdefault(dropped.in_words(), []).append(evaluation.model)
        return [(d, names if len(names) < len(judged) else []) for d, names in concerned.items()]


def ranks_in(summary: DatasetSummary) -> dict[str, int]:
    standings = summary.comparison.standings if summary.comparison else []
    return {standing.model: rank for rank, standing in enumerate(standings, 1)}


def models_in_full(dataset: JudgedDataset, last: Results | None) -> list[str]:
    """All of a few models. Of many, the recommended one and those that are most news."""
    judged = [model.evaluation for model in dataset.models if model.evaluation.verdict]
    if len(judged) <= MOST_IN_FULL:
        return [evaluation.model for evaluation in judged]
    ranks = ranks_in(dataset.summary)

    def news(evaluation: Evaluation) -> tuple[bool, bool, int]:
        before = earlier_evaluation(evaluation, last) if last else None
        return (
            evaluation.model == dataset.summary.recommended,
            before is not None and before.status != evaluation.status,
            severity(evaluation.status) if evaluation.status in ("warn", "fail") else 0,
        )

    # Between equals the better model, since it is the likelier to be in use.
    judged.sort(key=lambda evaluation: ranks.get(evaluation.model, len(judged) + 1))
    judged.sort(key=news, reverse=True)
    return [evaluation.model for evaluation in judged[:MOST_IN_FULL] if any(news(evaluation))]


def room_for_figures(evaluation: Evaluation, summary: DatasetSummary) -> tuple[int, int]:
    """How many half-width figures a model gets on paper, and how many more on a screen."""
    standings = summary.comparison.standings if summary.comparison else []
    if evaluation.model != summary.recommended:
        is_behind = any(s.clearly_worse for s in standings if s.model == evaluation.model)
        has_fault = evaluation.status in ("warn", "fail")
        return (4 if has_fault and not is_behind and len(standings) <= MOST_IN_FULL else 2), 0
    # Beside a long table of settings, one model's report would outgrow six pages.
    if any(len(candidate.settings) > MANY_SETTINGS for candidate in evaluation.candidates):
        return 4, 4
    if any(breakdown.by != "period" for breakdown in evaluation.breakdowns):
        return 8, 0
    return (6 if standings else 8), 2
