"""Results in, pictures out. matplotlib is imported only by a process that draws."""

from typing import TYPE_CHECKING

from reportgen.report.figures.chart import Chart, Drawing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render_chart(chart: Chart, for_report: bool, for_export: bool) -> Drawing:
    from reportgen.report.figures.drawing import draw

    return draw(chart, for_report, for_export)


def to_figure(chart: Chart) -> "Figure":
    """The figure for a paper, which its user may go on editing."""
    from reportgen.report.figures.drawing import paper_figure

    return paper_figure(chart)
