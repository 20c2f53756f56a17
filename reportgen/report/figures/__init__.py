"""Results in, pictures out. matplotlib is imported only by a process that draws."""

lazy from matplotlib.figure import Figure

from reportgen.report.figures.chart import Chart, Drawing
lazy from reportgen.report.figures.drawing import draw, paper_figure


def render_chart(chart: Chart, for_paper: bool = False) -> Drawing:
    """A picture for the report, or else the files for a paper."""
    return draw(chart, for_paper)


def to_figure(chart: Chart) -> Figure:
    """The figure for a paper, which its user may go on editing."""
    return paper_figure(chart)
