"""Which figures a model gets."""

from collections.abc import Iterator

from reportgen import words
from reportgen.errors import InputError
from reportgen.report.figures.chart import Chart
from reportgen.report.figures.fans import fan_charts, fit_charts
from reportgen.report.figures.normal import normal_charts
from reportgen.report.figures.ranks import rank_charts
from reportgen.report.figures.trends import learning_charts
from reportgen.report.judged import JudgedModel


def model_charts(outcome: JudgedModel) -> Iterator[Chart]:
    evidence = outcome.evidence
    if evidence is None or evidence.why_unjudged:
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


def first_page_chart(model: JudgedModel) -> Chart | None:
    return next(model_charts(model), None)


def chart_named(model: JudgedModel, name: str) -> Chart:
    charts = {chart.name: chart for chart in model_charts(model)}
    if name not in charts:
        raise InputError(f"{name!r} is not a figure. Choose from {words.listed(list(charts), 40)}.")
    return charts[name]
