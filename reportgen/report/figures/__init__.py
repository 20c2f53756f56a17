"""Results in, pictures out. Nothing here computes a statistic."""

from reportgen.report.figures.chart import Chart


def render(chart: Chart, for_report: bool, for_export: bool) -> dict[str, bytes]:
    """Draw a chart. matplotlib is imported only by the process that gets this task."""
    from reportgen.report.figures.drawing import draw

    return draw(chart, for_report, for_export)
