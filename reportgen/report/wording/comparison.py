"""A dataset's summary: which model to use, whether to trust it, and what to do first."""

import math

from reportgen import words
from reportgen.analysis.comparison.field import Entrant, Fix
from reportgen.analysis.comparison.ranking import Obstacle, Ranked, Unranked, compare
from reportgen.report.judged import JudgedDataset, JudgedModel
from reportgen.results.base import severity
from reportgen.results.comparison import Comparison
from reportgen.results.evaluation import Evaluation
from reportgen.results.run import DatasetSummary
from reportgen.rows.dataset import Dataset

# On fewer rows than this, another split into folds can change the outcome.
FEW_ROWS = 30
SLIGHT_LEAD = 0.02
# Models that cannot be compared row for row count as equals if their skills are this near.
LIKE_SKILL = 0.05

UNRANKED: dict[Unranked, str] = {
    "no-interval": "for want of a shared interval",
    "few-rows": "for predicting too few of the rows",
    "other-rows": "for sharing no rows with the others",
}
OBSTACLES: dict[Obstacle, str] = {
    "no-level": "The models share no quantile level, so their scores cannot be compared.",
    "other-rows": "The models were judged on different rows, so their scores cannot be compared.",
}


def describe_dataset(dataset: Dataset, models: list[JudgedModel]) -> JudgedDataset:
    entrants = {m.evaluation.model: entrant for m in models if (entrant := _entrant(m))}
    evaluations = {m.evaluation.model: m.evaluation for m in models if m.evidence}
    ranked = compare(entrants, dataset.config.baseline) if len(entrants) > 1 else None
    comparison = _worded(ranked, evaluations) if isinstance(ranked, Ranked) else None
    fitting = next(
        (m.predicted.fitting for m in models if m.predicted and m.predicted.fitting), None
    )
    notes = [*dataset.notes, *_ranking_notes(ranked, dataset.config.baseline)]
    if fitting and fitting.training.test is not None:
        notes += [
            f"Not used for training, because {dropped.reason}: "
            f"{words.rows_named(dropped.rows, total=dropped.count)}."
            for dropped in fitting.training.dropped
        ]
    chosen, choice = _choice(evaluations, comparison, alone=len(models) == 1)
    sentences = [chosen.headline, chosen.next_step, chosen.next_experiment] if chosen else []
    summary = DatasetSummary(
        name=dataset.name,
        target=dataset.target,
        summary=" ".join(filter(None, [choice, *sentences])),
        recommended=chosen.model if chosen else None,
        choice=choice,
        table_rows=dataset.table_rows,
        features=[f.name for f in fitting.training.observations.features] if fitting else [],
        left_out=fitting.training.left_out if fitting else {},
        held_out=fitting.holdout.description if fitting else None,
        comparison=comparison,
        files=list(dataset.files),
        notes=notes,
    )
    return JudgedDataset(summary, models)


def _entrant(model: JudgedModel) -> Entrant | None:
    diagnosis, evaluation = model.diagnosis, model.evaluation
    if diagnosis is None:
        return None
    fix = None
    if needed := next((action for action in evaluation.actions if not action.optional), None):
        corrected = model.advice.corrected if model.advice and needed.saved else None
        fix = Fix(needed.gain or 0.0, corrected)
    history = None if diagnosis.change is None else diagnosis.history
    return Entrant(diagnosis.evidence.predictions, evaluation.status == "pass", fix, history)


def _choice(
    evaluations: dict[str, Evaluation], comparison: Comparison | None, alone: bool
) -> tuple[Evaluation | None, str]:
    """The model to use, and a sentence that says why."""
    if not evaluations:
        return None, "No model could be judged."
    if comparison:
        chosen = evaluations[comparison.recommended]
        if chosen.verdict == "uninformative":
            return chosen, f"No model is worth using yet; {chosen.model} comes nearest."
        return chosen, comparison.message
    if len(evaluations) == 1:
        [chosen] = evaluations.values()
        return chosen, "" if alone else f"Only {chosen.model} could be judged."
    skills = {name: e.metrics.get("skill", 0.0) for name, e in evaluations.items()}
    ablest = [
        e for e in evaluations.values() if skills[e.model] >= max(skills.values()) - LIKE_SKILL
    ]
    chosen = min(ablest, key=lambda evaluation: severity(evaluation.status))
    reason = "does best in the checks" if len(ablest) > 1 else "gains most on a simple baseline"
    return chosen, f"The scores cannot be compared; {chosen.model} {reason}."


def _ranking_notes(ranked: Ranked | Obstacle | None, baseline: str | None) -> list[str]:
    if not isinstance(ranked, Ranked):
        return [OBSTACLES[ranked]] if ranked else []
    notes = [
        f"Not ranked, {why}: {words.listed(names)}."
        for reason, why in UNRANKED.items()
        if (names := [name for name in ranked.unranked if ranked.unranked[name] == reason])
    ]
    comparison = ranked.comparison
    if baseline and baseline not in (comparison.baseline, comparison.skill_against):
        why = "that model was not ranked"
        if baseline == "naive":
            why = "it needs `order`, and one value of each series at each of several times"
        notes.append(f"Skill is not measured against the baseline {baseline}, because {why}.")
    return notes


def _worded(ranked: Ranked, evaluations: dict[str, Evaluation]) -> Comparison:
    comparison = ranked.comparison
    own_wis = all(
        math.isclose(standing.wis, evaluations[standing.model].metrics.get("wis", math.nan))
        for standing in comparison.standings
    )
    sentences = {
        "message": _message(comparison),
        "method": _method(ranked, own_wis),
        "caveat": _caveat(ranked),
    }
    return comparison.model_copy(update={**sentences, "own_wis": own_wis})


def _message(comparison: Comparison) -> str:
    best, *rest = comparison.standings
    chosen = next(s for s in comparison.standings if s.model == comparison.recommended)
    if chosen.behind_after_fix is not None and chosen.behind_after_fix < 0 < (chosen.behind or 0):
        return (
            f"Use {chosen.model} with its fix: {best.model} scores better as they stand, but the "
            f"fix puts {chosen.model} {words.percent(-chosen.behind_after_fix)} ahead of that."
        )
    use = f"{chosen.model}{'' if chosen.behind_after_fix is None else ' with its fix'}"
    rivals = [standing for standing in rest if not standing.clearly_worse]
    second = (rivals or rest)[0]
    few = f" on these {comparison.rows} rows" if comparison.rows < FEW_ROWS else ""
    # The chosen model stays the subject, since a summary goes on with "Its error bars".
    gap, wins = words.percent(second.behind or 0), _series_won(comparison)
    if not rivals:
        lead = f"best{few}" if few else "clearly best"
        feats = [f"scores {lead}", *wins, f"leaves {second.model} {gap} behind"]
        return f"Use {use}: it {words.listed(feats)}."
    if chosen is best and (second.behind or 0) > SLIGHT_LEAD:
        others = f" and {words.count(len(rivals) - 1, 'other')}" if rivals[1:] else ""
        return (
            f"For now, use {use}: it {words.listed(['scores best', *wins])}, though the data "
            f"cannot separate it from {second.model} ({gap} behind){others}{few}."
        )
    reason = "scores best so far" if chosen is best else "does best in the checks"
    names = [standing.model for standing in (best, *rivals)]
    tied = words.listed(names) if len(names) <= 3 else f"{len(names)} of the models"
    return f"The data cannot separate {tied}{few}; use {use}, which {reason}."


def _series_won(comparison: Comparison) -> list[str]:
    won, series = comparison.standings[0].series_won, comparison.series
    if not (won and series and 2 * won > series):
        return []
    return [f"wins {'all' if won == series else f'{won:,} of'} {series:,} series"]


def _method(ranked: Ranked, own_wis: bool) -> str:
    comparison = ranked.comparison
    sentences = ["The score (WIS) charges for both width and misses, so lower is better."]
    if comparison.series:
        sentences.append(
            f"The ranking counts each of the {comparison.series:,} series equally, whatever its "
            "size; the WIS beside it follows the largest."
        )
    if comparison.by_pairs:
        sentences.append("Each pair of models is compared on the rows that both were judged on.")
    if ranked.across_change:
        sentences.append("All models changed only lately, so the rows before that count too.")
    if not own_wis:
        sentences.append(
            f"Here WIS is on the rows and the {words.count(len(comparison.levels), 'level')} "
            "that the models share, so it can differ from the one in a model’s own section."
        )
    if comparison.skill_against:
        against = {
            "model": comparison.baseline,
            "naive": "repeating the last known value, on the rows that have enough past",
            "featureless": "ignoring the features",
        }[comparison.skill_against]
        sentences.append(f"Skill is the share of the score saved against {against}.")
    return " ".join(sentences)


def _caveat(ranked: Ranked) -> str | None:
    if dominant := ranked.dominant:
        return (
            f"Rows where {dominant.feature} is {dominant.category} make up "
            f"{words.percent(dominant.share)} of the best score, so they decide the ranking. "
            f"To count each equally, set `series: {dominant.feature}`."
        )
    comparison = ranked.comparison
    lowest = min(comparison.standings, key=lambda standing: standing.excess)
    if comparison.series and lowest.excess < -SLIGHT_LEAD * lowest.wis:
        return f"By total WIS, which follows the largest series, {lowest.model} would lead."
    return None
