"""Which figures a model gets."""

from reportgen.figures.chart import Chart
from reportgen.figures.fans import fan_charts, fit_charts
from reportgen.figures.normal import normal_charts
from reportgen.figures.ranks import rank_charts
from reportgen.figures.trends import learning_charts
from reportgen.study.outcomes import ModelOutcome


def model_charts(outcome: ModelOutcome) -> list[Chart]:
    evidence, charts = outcome.evidence, list[Chart]()
    if evidence is None or evidence.obstacle:
        return charts
    if evidence.forecast.form == "normal":
        charts += normal_charts(outcome, evidence)
    else:
        if evidence.forecast.form == "quantiles":
            charts += fan_charts(outcome, evidence)
        charts += [*rank_charts(outcome, evidence), *fit_charts(outcome)]
    if outcome.evaluation.learning:
        charts += learning_charts(outcome.evaluation.learning)
    return charts
