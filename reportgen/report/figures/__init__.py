"""Results in, pictures out. matplotlib is imported only by a process that draws."""

lazy from matplotlib.figure import Figure

from reportgen.report.figures.chart import Chart, Drawing
lazy from reportgen.report.figures.drawing import draw, paper_figure


def render_chart(chart: Chart, for_report: bool, for_export: bool) -> Drawing:
    return draw(chart, for_report, for_export)


def to_figure(chart: Chart) -> Figure:
    """The figure for a paper, which its user may go on editing."""
    return paper_figure(chart)
