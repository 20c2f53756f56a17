"""Which figures a model gets."""

from collections.abc import Iterator

from reportgen.figures.chart import Chart
from reportgen.figures.fans import fan_charts, fit_charts
from reportgen.figures.normal import normal_charts
from reportgen.figures.ranks import rank_charts
from reportgen.figures.trends import learning_charts
from reportgen.study.outcomes import ModelOutcome


def model_charts(outcome: ModelOutcome) -> Iterator[Chart]:
    evidence = outcome.evidence
    if evidence is None or evidence.obstacle:
        return
    if evidence.forecast.form == "normal":
        yield from normal_charts(outcome, evidence)
    else:
        if evidence.forecast.form == "quantiles":
            yield from fan_charts(outcome, evidence)
        yield from rank_charts(outcome, evidence)
        yield from fit_charts(outcome)
    if outcome.evaluation.learning:
        yield from learning_charts(outcome.evaluation.learning)
