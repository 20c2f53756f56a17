"""The figure that sets all of a dataset's models side by side."""

from collections.abc import Iterator

import numpy as np

from reportgen import words
from reportgen.report.figures.chart import (
    GREEN,
    GREY,
    INK,
    LIGHT_GREY,
    PALE_BLUE,
    Axis,
    Chart,
    Layer,
    Panel,
)
from reportgen.report.figures.view import off_scale
from reportgen.results.comparison import Comparison, Standing

# As many as fit on a page.
MOST_MODELS = 50


def comparison_charts(comparison: Comparison) -> Iterator[Chart]:
    standings = [
        entry
        for place, entry in enumerate(comparison.standings)
        if place < MOST_MODELS or entry.model == comparison.recommended
    ]
    names = [entry.model for entry in standings]
    at = names.index(comparison.recommended)
    chosen = Layer("span", [at - 0.5, at + 0.5], colour=PALE_BLUE, label="Recommended")
    behind = np.array([entry.behind for entry in standings], float)
    within = (-np.inf, max(1.0, 5 * float(np.median(np.nan_to_num(behind)))))
    axis = Axis("Score behind the best", "percent", includes=(0, 0.02), within=within)
    panels = [Panel(axis, [chosen, *_scores(standings, behind)], 0)]
    caption = "Best first. Bars show what chance allows for the gap to the best."
    if (level := comparison.coverage_level) is not None:
        held = Axis(
            f"Held by the {words.level(level)} interval", "percent", includes=(level - 0.05, 1)
        )
        panels.append(
            Panel(held, [chosen, _points([entry.coverage for entry in standings])], level)
        )
        caption += " Honest intervals hold the share at the dashed line."
        # Widths in the target's units say little if series differ in size, or models in rows.
        if not comparison.series and not comparison.by_pairs:
            widths = _points([entry.mean_width for entry in standings])
            panels.append(Panel(Axis("Its mean width", includes=(0,)), [chosen, widths]))
    caption += off_scale(100 * behind, (-np.inf, 100 * within[1]), "%")
    if len(names) < len(comparison.standings):
        caption += f" {len(names)} of {len(comparison.standings):,} models are shown."
    yield Chart("All models", caption, Axis("", names=names), panels, shape="wide", name="models")


def _scores(standings: list[Standing], behind: np.ndarray) -> list[Layer]:
    at, worse = np.arange(len(standings)), np.array([entry.clearly_worse for entry in standings])
    low, high = np.array([entry.behind_interval or (0, 0) for entry in standings]).T
    fixed = np.array([entry.behind_after_fix for entry in standings], float)
    has_fix = np.isfinite(fixed)
    return [
        Layer("bars", at, low, high, LIGHT_GREY, weight=1.5),
        Layer("flags", at[has_fix], fixed[has_fix], colour=GREEN, label="With its fix"),
        Layer(
            "points", at[~worse], behind[~worse], label="Best, or not clearly behind", weight=1.3
        ),
        Layer("points", at[worse], behind[worse], colour=GREY, label="Clearly behind", weight=1.3),
    ]


def _points(values: list[float | None]) -> Layer:
    return Layer("points", np.arange(len(values)), np.array(values, float), colour=INK, weight=1.1)
