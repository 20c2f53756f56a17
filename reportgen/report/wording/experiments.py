"""What the evaluation means for the experiments, past and next."""

from reportgen import words
from reportgen.advice.acquisition import Rule
from reportgen.advice.candidates import Ranking
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.suspects import find_suspects
from reportgen.models.predicting import Predicted
from reportgen.report.wording.fits import fitted_kind
from reportgen.results.base import Verdict
from reportgen.results.experiments import Candidate, Experiments, LookAgain
from reportgen.results.sigma_ranking import SigmaRanking

CANDIDATES_SHOWN = 5
SLIM_CHANCE = 0.01
OTHER_RULES: dict[Rule, str] = {
    "ucb": "the upper confidence bound",
    "pi": "the probability of improvement",
}
_OFF_TARGET = "Chances of beating the best result are misjudged, so it may stop at the wrong time."
OPTIMISATION: dict[Verdict, str] = {
    "well-calibrated": "An optimiser can weigh exploring against exploiting on these error bars.",
    "inconclusive": "Until there is more data, keep some exploring beside an optimiser’s picks.",
    "over-confident": "An optimiser will exploit too much, explore too little and converge early.",
    "under-confident": "An optimiser will explore too much and spend experiments on it.",
    "under-predicting": f"An optimiser will expect too little. {_OFF_TARGET}",
    "over-predicting": f"An optimiser will expect too much. {_OFF_TARGET}",
    "uneven": "An optimiser will favour some regions, and neglect others, for the wrong reason.",
    "non-normal": "An optimiser will misjudge the chance of rare large gains, and so how much to "
    "explore.",
    "crossing": "Sort the quantiles before an optimiser uses them to explore.",
    "uninformative": "An optimiser has nothing to exploit: its picks are no better than exploring "
    "at random.",
}


def experiments(
    predicted: Predicted, diagnosis: Diagnosis, ranking: Ranking | None, sigma: SigmaRanking | None
) -> Experiments:
    target = predicted.case.dataset.target
    shown = ranking.first(CANDIDATES_SHOWN) if ranking else []
    proposal = None
    if ranking and ranking.sign and shown:
        proposal = _next_experiment(ranking, shown[0], target, diagnosis.verdict)
    return Experiments(
        optimisation=_optimisation(predicted, diagnosis, ranking, sigma),
        next_experiment=proposal,
        candidates=shown,
        candidates_caption=_caption(ranking, target) if ranking else None,
        look_again=_look_again(predicted, diagnosis),
    )


def _next_experiment(ranking: Ranking, pick: Candidate, target: str, verdict: Verdict) -> str:
    """The best candidate, with a warning if the verdict does not reach that far."""
    aim = f"for a {'higher' if ranking.sign > 0 else 'lower'} {target}"
    if ranking.basis == "at-limit":
        aim = f"to match the best {target}"
    if pick.repeats_rows:
        return f"There is no next experiment {aim}: every candidate has already been run."
    if ranking.is_flat:
        return f"There is no next experiment {aim}: the model cannot tell the candidates apart."
    settings = [f"{name} = {value}" for name, value in pick.settings.items() if value]
    sentences = [
        f"Next experiment, {aim}: {words.listed(settings, len(settings))} "
        f"(candidate row {pick.row})."
    ]
    if pick.beyond:
        beyond = words.listed(pick.beyond, 3)
        sentences.append(f"It lies beyond the data in {beyond}, where nothing was checked.")
    if pick.chance_of_record is not None and pick.chance_of_record < SLIM_CHANCE:
        sentences.append(f"Its chance of a record is under {words.percent(SLIM_CHANCE)}.")
    if verdict == "uninformative":
        sentences.append("With this model, that is little better than a guess.")
    return " ".join(sentences)


def _caption(ranking: Ranking, target: str) -> str:
    best = f"{ranking.best:,.10g}".replace("-", "−")
    order = {
        "no-goal": "predicted in the order of their file. Set `goal` to rank them",
        "improvement": f"ranked by expected improvement on the best {target} so far, {best}",
        "at-limit": f"ranked by predicted {target}. The best so far is at the limit of {best}, so "
        "none can beat it",
        "no-tail": f"ranked by predicted {target}. This kind of model cannot give the chance of "
        f"beating the best so far, {best}",
    }[ranking.basis]
    caption = f"{words.count(len(ranking.candidates.rows), 'candidate')}, {order}."
    if repeats := int(ranking.already_run.sum()):
        caption += f" {repeats:,} of them {'has' if repeats == 1 else 'have'} already been run"
        caption += f", and {'comes' if repeats == 1 else 'come'} last." if ranking.sign else "."
    return caption


def _optimisation(
    predicted: Predicted, diagnosis: Diagnosis, ranking: Ranking | None, sigma: SigmaRanking | None
) -> str | None:
    kind = fitted_kind(predicted.case.config)
    if not (predicted.case.dataset.config.goal or (kind and kind.is_surrogate)):
        return None
    if not diagnosis.evidence.forecast.scale.any():
        return "Without error bars, an optimiser cannot weigh exploring against exploiting."
    meaning = OPTIMISATION[diagnosis.verdict]
    if diagnosis.status == "pass" and sigma and sigma.conclusion == "constant-better":
        meaning = "These error bars are right overall, but do not show where to explore."
    if ranking is None or ranking.basis != "improvement" or ranking.already_run.all():
        return meaning
    return " ".join([meaning, *_picks(ranking)])


def _picks(ranking: Ranking) -> list[str]:
    """Whether correcting the error bars changes the pick, and any rule that picks another."""
    rows = ranking.candidates.rows
    before, after = (rows[ranking.order("ei", calibrated)[0]] for calibrated in (False, True))
    sentences = []
    if before != after:
        sentences.append(
            f"Correcting the error bars changes the next experiment, to candidate row {after} "
            f"instead of row {before}."
        )
    elif ranking.calibrated is not ranking.forecast:
        sentences.append("Correcting the error bars does not change the next experiment.")
    others = [
        f"{name} would pick row {row}"
        for rule, name in OTHER_RULES.items()
        if (row := rows[ranking.order(rule)[0]]) != after
    ]
    return [*sentences, words.sentence(", and ".join(others))] if others else sentences


def _look_again(predicted: Predicted, diagnosis: Diagnosis) -> LookAgain | None:
    found = find_suspects(diagnosis.evidence.predictions, predicted.fitting is not None)
    clauses = []
    if found.missed:
        clauses.append(f"{words.count(found.missed, 'row')} missed by more than chance allows")
    if found.disagreed:
        verb = "disagrees" if found.disagreed == 1 else "disagree"
        clauses.append(f"{words.count(found.disagreed, 'set')} of replicates {verb}")
    if not clauses:
        return None
    subject = "it" if found.missed + found.disagreed == 1 else "each"
    message = (
        f"{', and '.join(clauses)}. Check the records: {subject} may be a slip, or something real "
        "that the model does not know about."
    )
    if found.missed + found.disagreed > len(found.misses) + len(found.disagreements):
        message += " Only the worst are listed."
    return LookAgain(misses=found.misses, disagreements=found.disagreements, message=message)
