"""Figures that set a dataset's models side by side."""

from collections.abc import Iterator

from reportgen import words
from reportgen.report.figures.chart import LIGHT_BLUE, Axis, Chart, Layer, Panel
from reportgen.results.comparison import Comparison

MOST_MODELS = 12


def comparison_charts(comparison: Comparison) -> Iterator[Chart]:
    standings = comparison.standings[:MOST_MODELS]
    places = list(range(len(standings)))
    low, high = zip(*(entry.excess_interval or (0, 0) for entry in standings), strict=True)
    layers = [
        Layer("bars", places, low, high, LIGHT_BLUE, weight=1.6),
        Layer("points", places, [entry.excess for entry in standings], weight=1.3),
    ]
    worse = [entry.model for entry in standings if entry.clearly_worse]
    verdict = f"Clearly behind: {words.listed(worse, 4)}." if worse else "None is clearly behind."
    yield Chart(
        "scores",
        "Scores",
        f"How far each model trails the best, row for row; bars show what chance allows. {verdict}",
        Axis("", names=[f"{place + 1}  {entry.model}" for place, entry in enumerate(standings)]),
        [Panel(Axis("Behind the best, in WIS"), layers, 0)],
    )
    if (level := comparison.coverage_level) is None:
        return
    widths = [entry.mean_width or 0 for entry in standings]
    held = [entry.coverage or 0 for entry in standings]
    marks = [str(place + 1) for place in places]
    narrowest = standings[widths.index(min(widths))]
    yield Chart(
        "coverage-width",
        "Coverage against width",
        f"Best is on the line and far left. The narrowest intervals, those of {narrowest.model}, "
        f"held {words.percent(narrowest.coverage or 0)}. Numbers follow the order of scores.",
        Axis(f"Mean width of the {words.level(level)} interval", includes=(0, 1.05 * max(widths))),
        [
            Panel(
                Axis("Share held", "percent", includes=(level - 0.05, 1)),
                [Layer("points", widths, held, weight=1.4, texts=marks)],
                level,
            )
        ],
    )
