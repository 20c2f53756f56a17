"""The one small picture on the first page. It needs no statistics to be read."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen import words
from reportgen.analysis import costs
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.stats import bands
from reportgen.arrays import Floats, Mask
from reportgen.forecasts.levels import LevelPair, central_pairs
from reportgen.report.figures.accuracy import parity
from reportgen.report.figures.calibration import ON_THE_EDGE
from reportgen.report.figures.chart import (
    BLUE,
    GREEN,
    GREY,
    INK,
    LIGHT_GREY,
    LIGHT_ORANGE,
    ORANGE,
    Axis,
    Chart,
    Layer,
    Panel,
)
from reportgen.report.figures.places import places_of
from reportgen.report.figures.view import View, has_ties
from reportgen.rows.regions import value_in_words

THICKNESS = 11.0
# Where the shares of misses are written, beyond each end of a bar.
BESIDE = 0.13
# A chi-squared statistic on two degrees of freedom passes this 5% of the time.
CLEAR_DEPARTURE = 6.0


class Bar(NamedTuple):
    name: str
    shares: Floats
    """Below, inside and above the interval."""
    colour: str


def at_a_glance(view: View) -> Chart:
    match view.diagnosis.verdict:
        case "uninformative":
            return _no_skill(view)
        case "crossing":
            return _out_of_order(view)
    return _promised_and_found(view)


def _promised_and_found(view: View) -> Chart:
    name, rows, subject = _where_it_is_wrong(view)
    evidence, pair = view.evidence, _telling_interval(view, rows)
    # The bar stands beside the first action, so it must be that one's result.
    is_advised = any(action.saved for action in view.model.evaluation.actions[:1])
    after = view.calibrated if view.diagnosis.fired and is_advised else None
    found = _split(evidence, pair, rows)
    bars = [Bar("Promised", _promised(pair), GREY)]
    if (earlier := view.diagnosis.earlier) and not earlier.evidence.why_unjudged:
        bars.append(Bar("Earlier", _split(earlier.evidence.judged, pair), BLUE))
    bars.append(Bar(name, found, BLUE))
    held = f"{subject} held {words.percent(found[1])}"
    if rows is not None and not rows.all():
        bars.append(Bar("Elsewhere", _split(evidence, pair, ~rows), BLUE))
        held += f", and elsewhere {words.percent(bars[-1].shares[1])}"
    if after and rows is None:
        bars.append(Bar("Corrected", _split(after.evidence, pair), GREEN))
    elif after and rows is not None and (there := rows[after.before]).any():
        bars.append(Bar("There, corrected", _split(after.evidence, pair, there), GREEN))

    stated = words.level(pair.coverage)
    caption = f"Its {stated} intervals should hold {stated} of the measurements. {held}."
    caption += _reading(view, pair, found, "" if rows is None else " there")
    if pair.coverage == 0:
        caption = (
            f"{words.level(pair.lower)} of the measurements should fall below the forecast, and "
            f"{words.percent(found[0])} did."
        )
    caption += ON_THE_EDGE if has_ties(evidence, pair) else ""
    names = Axis("", names=[bar.name for bar in bars])
    return Chart("Promised and found", caption, names, [_bars(bars)], shape="strip")


def _bars(bars: list[Bar]) -> Panel:
    at, ends = np.arange(len(bars)), np.ones(len(bars))
    below, inside, above = np.array([bar.shares for bar in bars]).T
    layers = [Layer("bars", at, 0 * ends, below, LIGHT_ORANGE, "Fell below", THICKNESS)]
    for row, (_, _, colour) in enumerate(bars):
        label = "Inside the interval" if colour == BLUE and inside.any() else ""
        layers.append(
            Layer("bars", [row], [below[row]], [1 - above[row]], colour, label, THICKNESS)
        )
    layers.append(Layer("bars", at, 1 - above, ends, ORANGE, "Fell above", THICKNESS))
    promised, *found = (bar.shares for bar in bars)
    texts = np.array([list(map(words.level, promised)), *map(_adding_up, found)])
    roomy = inside > 0.16
    for rows, y, part, colour in (
        (at, -BESIDE * ends, 0, INK),
        (at[roomy], (below + inside / 2)[roomy], 1, "white"),
        (at, ends + BESIDE, 2, INK),
    ):
        layers.append(Layer("text", rows, y, colour=colour, texts=texts[rows, part].tolist()))
    return Panel(Axis("", "hidden", includes=(-1.4 * BESIDE, 1)), layers)


def _adding_up(shares: Floats) -> list[str]:
    """Rounded to a sum of 100%. The share inside stays as the text has it, so an end gives way."""
    rounded = shares.round(2)
    if (excess := round(rounded.sum() - 1, 2)) and shares[::2].min() >= 0.01:
        end = max(0, 2, key=lambda at: excess * (rounded[at] - shares[at]))
        rounded[end] -= excess
        shares = rounded
    return list(map(words.percent, shares))


def _telling_interval(view: View, rows: Mask | None) -> LevelPair:
    """The main one, unless the fault shows only in another, as a few wild errors do."""
    evidence, verdict = view.evidence, view.diagnosis.verdict
    main, levels = evidence.forecast.main_interval, evidence.errors.levels
    if main is None:
        return LevelPair(levels[0], levels[0])
    count = view.count * (1 if rows is None else rows.mean())

    def departure(pair: LevelPair) -> float:
        gaps = _split(evidence, pair, rows) - _promised(pair)
        is_against_verdict = {"over-confident": gaps[1] >= 0, "under-confident": gaps[1] <= 0}
        return 0.0 if is_against_verdict.get(verdict) else count * np.sum(gaps**2 / _promised(pair))

    if not view.diagnosis.fired or departure(main) > CLEAR_DEPARTURE:
        return main
    return max([main, *evidence.forecast.intervals, *central_pairs(levels)[:1]], key=departure)


def _promised(pair: LevelPair) -> Floats:
    return np.diff([0, *pair, 1])


def _where_it_is_wrong(view: View) -> tuple[str, Mask | None, str]:
    """A bar's name, its rows unless they are all, and how a sentence about them starts."""
    diagnosis, observations = view.diagnosis, view.evidence.observations
    verdicts_check = diagnosis.fired[0].check if diagnosis.fired else None
    if places := [place for place in places_of(view) if place.finding.check == verdicts_check]:
        means, stds = np.array([(p.region.mean_z, p.region.std_z) for p in places]).T
        place = places[np.argmax(costs.excess(means, stds))]
        return place.label, place.rows, f"{place.in_words}, they"
    if diagnosis.change is not None and observations.order:
        name = f"Since {value_in_words(observations.order, diagnosis.change)}"
        return name, None, f"{name}, they"
    return "Found", None, "They"


def _split(evidence: Evidence, pair: LevelPair, rows: Mask | None = None) -> Floats:
    """The shares of rows below, inside and above the interval."""
    is_tied = has_ties(evidence, pair)
    if rows is not None:
        evidence = Evidence(evidence.predictions.take(rows), evidence.thresholds)
    if is_tied:
        return np.diff([0, *evidence.errors.shares_below(np.array(pair)), 1])
    lower, upper = map(evidence.forecast.quantile, pair)
    below = evidence.observed < lower
    above = (evidence.observed > upper) & ~below
    return np.array([below.mean(), np.mean(~below & ~above), above.mean()])


def _reading(view: View, pair: LevelPair, found: Floats, there: str) -> str:
    verdict, (below, inside, above) = view.diagnosis.verdict, found - _promised(pair)
    if not view.diagnosis.fired:
        stated = np.array([pair.coverage])
        rows = view.rows_for_share_held(stated)
        fewest, most = np.ravel(bands.count_bounds(rows, stated, 0.05)) / rows
        if fewest <= found[1] <= most:
            return f" Chance alone allows {words.percent_range((fewest, most))}."
        return " That gap is not enough for a warning."
    if verdict == "over-confident" and inside >= 0:
        return " The fault lies in how far off the misses are."
    if verdict == "non-normal":
        return " The errors have another shape than it states."
    is_lopsided = verdict.endswith("predicting") or max(below, above) > 4 * min(below, above) + 0.2
    if is_lopsided and max(below, above) > 0:
        return f" Too many came out {'higher' if above > below else 'lower'}{there}."
    return ""


def _no_skill(view: View) -> Chart:
    chart = parity(view)
    [panel] = chart.panels
    points = [
        replace(layer, colour=BLUE, label="") for layer in panel.layers if layer.kind == "points"
    ]
    caption = (
        "Good predictions would follow the dashed line. These do no better than a blind guess."
    )
    return replace(chart, caption=caption, panels=[replace(panel, layers=points)])


def _out_of_order(view: View) -> Chart:
    share = float(view.evidence.crossings.any(axis=1).mean())
    texts = [words.percent(share), "0%"]
    layers = [
        Layer("bars", [0, 1], [0, 0], [1 - share, 1], LIGHT_GREY, "In order", THICKNESS),
        Layer("bars", [0], [1 - share], [1], ORANGE, "Out of order", THICKNESS),
        Layer("text", [0, 1], [1 + BESIDE] * 2, colour=INK, texts=texts),
    ]
    return Chart(
        "Forecasts that contradict themselves",
        f"In {texts[0]} of the rows, a value that is meant to be lower lies above a higher one.",
        Axis("", names=["As it is", "Sorted"]),
        [Panel(Axis("", "hidden"), layers)],
        shape="strip",
    )
