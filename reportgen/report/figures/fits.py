"""Figures of how well a quantile fit is known: hatched, unlike any band for measurements."""

import numpy as np

from reportgen import words
from reportgen.analysis.curves import confidence_band
from reportgen.report.figures.chart import INK, ORANGE, Axis, Chart, Layer, Panel
from reportgen.report.figures.fans import fitted_curves
from reportgen.report.figures.view import View
from reportgen.results.fits import Coefficient

MOST_TERMS = 4
CONFIDENCE = "95% confidence in the fit"


def curves(view: View) -> Chart | None:
    fan, described = fitted_curves(view), view.model.evaluation.curves
    if fan is None or described is None or fan.replicates is None:
        return None
    x, levels, layers = fan.grid.values, fan.forecast.levels, []
    shown = sorted({0, len(levels) // 2, len(levels) - 1})
    confidence = confidence_band(fan.replicates)
    for at in shown:
        layers.append(Layer("hatch", x, confidence[0, at], confidence[1, at], ORANGE, CONFIDENCE))
        layers.append(Layer("line", x, fan.forecast.values[:, at], colour=INK, weight=0.8))
    for line in described.line_crossings[:1]:
        if line.inside:
            layers.append(Layer("points", [line.x], [line.y], label="Crossing", weight=1.6))
    named = words.listed([words.level(levels[at]) for at in shown])
    return Chart(
        "How well the curves are known",
        f"Hatching shows where the {named} curves themselves may lie, from refits to resampled "
        "rows. It says nothing of where measurements will fall.",
        Axis.of(fan.grid),
        [Panel(Axis(view.model.target), layers)],
    )


def coefficients(view: View, page: int) -> Chart | None:
    """Two terms to a figure: the clearest slopes, and the intercept if a panel is left."""
    described = view.model.evaluation.curves
    terms: dict[str, list[Coefficient]] = {}
    for coefficient in described.coefficients if described else ():
        if coefficient.interval:
            terms.setdefault(coefficient.term, []).append(coefficient)

    def clearness(term: str) -> float:
        return sum(abs(c.value) / (np.ptp(c.interval or 0) or np.inf) for c in terms[term])

    slopes = sorted(list(terms)[1:], key=clearness, reverse=True)[:MOST_TERMS]
    panels, changes = [], []
    for term in (slopes + list(terms)[: len(slopes) % 2])[2 * page : 2 * page + 2]:
        levels, values = [c.level for c in terms[term]], [c.value for c in terms[term]]
        # What is left of an exact 0 is rounding.
        values = [0 if abs(v) < 1e-9 * max(map(abs, values)) else v for v in values]
        low, high = np.array([c.interval for c in terms[term]]).T
        layers = [
            Layer("hatch" if len(levels) > 1 else "bars", levels, low, high, ORANGE, CONFIDENCE),
            Layer("line", levels, values, colour=INK, weight=0.8),
            Layer("points", levels, values, colour=INK, weight=0.8),
        ]
        panels.append(
            Panel(
                Axis("Slope" if term in slopes else term),
                layers,
                0,
                title=term if term in slopes else "",
            )
        )
        name = f"the slope of {term}" if term in slopes else "the intercept"
        changes.append(f"{name} goes from {words.number(values[0])} to {words.number(values[-1])}")
    if not panels:
        return None
    caption = f"From the lowest level to the highest, {words.listed(changes)}."
    if page == 0 and len(terms) - 1 > MOST_TERMS:
        caption += f" The {MOST_TERMS} clearest of {len(terms) - 1} slopes are shown."
    x = Axis("Quantile level", "percent", includes=(0, 1))
    return Chart("Coefficients by level", caption, x, panels)
