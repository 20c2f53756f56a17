"""Figures of the errors along one feature, with the place that a local check names marked."""

from dataclasses import replace

import numpy as np

from reportgen import words
from reportgen.analysis.stats.estimates import share_estimate
from reportgen.arrays import Floats, Ints, Mask, generator
from reportgen.report.figures.chart import (
    GREY,
    LIGHT_GREY,
    ORANGE,
    PALE_ORANGE,
    Axis,
    Chart,
    Layer,
    Panel,
)
from reportgen.report.figures.places import Place, axis_along, ends_of, places_of
from reportgen.report.figures.view import View, off_scale
from reportgen.rows.observations import Feature
from reportgen.rows.regions import Regions

FEWEST_FOR_A_BAR = 6
MOST_CATEGORIES = 12
MOST_PLACES = 3
PLACE_OF_THE_FAULT = "Place of the fault"


def errors_along(view: View, along: Feature) -> Chart:
    """Each row's z, and Mean(z) give or take Std(z) in each region and in each named place."""
    regions, places = Regions.along(along), _places_along(view, along)
    shown, rows = _shown(view, regions, places), view.sample
    x, axis = along.values, axis_along(along, view.model.target)
    if along.categories:
        rows, x = rows[np.isin(x[rows], shown)], np.searchsorted(shown, x).astype(float)
        axis = replace(axis, names=[along.categories[code] for code in shown])
    distinct = np.unique(x[rows])
    gap = np.diff(distinct).min() if 1 < len(distinct) <= MOST_CATEGORIES else 0
    jitter = gap * generator().uniform(-0.25, 0.25, len(rows))

    parts, count = regions.codes.astype(np.intp), len(regions) + len(places)
    for number, place in reversed(list(enumerate(places, len(regions)))):
        parts[place.rows] = number
    means, stds = view.evidence.errors.fit_parts(parts, count)
    sizes = np.bincount(parts, minlength=count)
    middles = np.bincount(parts, x, count) / np.maximum(sizes, 1)
    enough = sizes >= FEWEST_FOR_A_BAR * view.evidence.predictions.repeats
    plain, named = shown[enough[shown]], len(regions) + np.flatnonzero(sizes[len(regions) :])

    z, within = view.z[rows], view.z_axis.within
    layers = [
        *_tints(places, axis, distinct),
        Layer("points", x[rows] + jitter, z, colour=GREY, tips=view.tips(rows)),
    ]
    if len(pairs := [place.rows for place in places if len(place.region.where) > 1]):
        inside = np.any(pairs, axis=0)[rows]
        layers.append(Layer("points", (x[rows] + jitter)[inside], z[inside], colour=ORANGE))
    for chosen, colour, label in (
        (plain, view.colour, "Mean(z) ± Std(z)"),
        (named, _mark(view), ""),
    ):
        at, mean, std = middles[chosen], means[chosen], stds[chosen]
        layers.append(Layer("bars", at, mean - std, mean + std, colour, label, 1.5))
        layers.append(Layer("flags", at, mean, colour=colour, weight=1.3))

    caption = "Most points should lie between −2 and 2, with no trend."
    if len(plain) or len(named):
        caption = "Each bar should span the dotted lines."
    if places:
        first = len(regions)
        found = f"Mean(z) is {words.fixed(means[first])} and Std(z) is {words.fixed(stds[first])}"
        caption += _place_in_words(view, places[0], found)
    elif len(plain) > 1:
        least, most = map(words.fixed, (stds[plain].min(), stds[plain].max()))
        caption += f" Std(z) runs from {least} to {most}.{_no_place(view)}"
    return Chart(
        f"Errors by {along.name}",
        caption + _left_out(regions, shown) + off_scale(z, within) + view.sample_in_words,
        axis,
        [Panel(view.z_axis, layers, 0, guides=(-1, 1))],
    )


def coverage_along(view: View, along: Feature) -> Chart | None:
    """The share held in each region and in each named place, for forms that give no row a z."""
    evidence = view.evidence
    if (pair := evidence.forecast.main_interval) is None:
        return None
    regions, places = Regions.along(along), _places_along(view, along)
    shown = _shown(view, regions, places)
    parts = {regions.label(at, at): regions.codes == at for at in shown}
    names, masks = list(parts), list(parts.values())
    for place in places:
        if not any(np.array_equal(place.rows, mask) for mask in masks):
            names.append(place.label)
            masks.append(place.rows)
    named = np.array([any(np.array_equal(p.rows, mask) for p in places) for mask in masks])

    inside = evidence.held.astype(float)
    factor = evidence.dependence.inflation(inside - regions.means(inside)[regions.codes]).factor
    factor = max(factor, evidence.predictions.repeats)
    held = np.array([share_estimate(inside[m].mean(), m.sum() / factor, 0.05) for m in masks]).T
    level = words.level(pair.coverage)
    axis = Axis(f"Held by the {level} interval", "percent", includes=(pair.coverage,))
    panels = [Panel(axis, estimates(view, *held, marked=named), pair.coverage)]
    caption = f"The {level} intervals held {words.percent_range((held[0].min(), held[0].max()))}; bars show 95% confidence."
    if places:
        found = f"they held {words.percent(inside[places[0].rows].mean())}"
        if any(place.finding.check == "local-bias" for place in places):
            offsets = np.array([_mean_z(view, mask) for mask in masks])
            errors = 1.96 * np.sqrt(factor / np.array([mask.sum() for mask in masks]))
            layers = estimates(view, offsets, offsets - errors, offsets + errors, marked=named)
            panels = [
                replace(panels[0], y=replace(axis, label="Held")),
                Panel(Axis("Mean(z)", includes=(0,)), layers, 0),
            ]
            found += f" and Mean(z) is {words.fixed(_mean_z(view, places[0].rows))}"
        caption += _place_in_words(view, places[0], found)
    else:
        caption += _no_place(view)
    return Chart(
        f"Coverage by {along.name}",
        caption + _left_out(regions, shown),
        Axis(axis_along(along, view.model.target).label, names=names),
        panels,
    )


def estimates(
    view: View, value: Floats, low: Floats, high: Floats, marked: Mask, x: Floats | None = None
) -> list[Layer]:
    """Points with their bars, at positions 0, 1, 2 and so on unless others are given."""
    x = np.arange(len(value), dtype=float) if x is None else x
    return [
        Layer("bars", x, low, high, LIGHT_GREY, weight=min(1.5, 60 / len(x))),
        Layer("points", x[~marked], value[~marked], colour=view.colour, weight=1.2),
        Layer("flags", x[marked], value[marked], colour=_mark(view), weight=1.3),
    ]


def _mark(view: View) -> str:
    """After the correction, the place of a fault is still marked, but no longer as a warning."""
    return view.colour if view.raw else ORANGE


def _mean_z(view: View, rows: Mask) -> float:
    return float(view.evidence.errors.fit_parts(rows.astype(np.intp), 2)[0][1])


def _places_along(view: View, along: Feature) -> list[Place]:
    places = [place for place in places_of(view) if place.stretch.along == along.name]
    distinct = {place.region.place: place for place in reversed(places)}
    return [place for place in places if distinct[place.region.place] is place][:MOST_PLACES]


def _shown(view: View, regions: Regions, places: list[Place]) -> Ints:
    """Of many categories, those that are named and those that stand out most as configured."""
    filled = np.flatnonzero(regions.sizes)
    if len(filled) <= MOST_CATEGORIES:
        return filled
    z = np.clip(view.as_configured.evidence.errors.z, -4, 4)
    oddness = regions.sizes * (regions.means(z) ** 2 + (regions.means(z * z) - 1) ** 2 / 2)
    for place in places:
        oddness[regions.codes[place.rows]] = np.inf
    return np.sort(filled[np.argsort(-oddness[filled], kind="stable")[:MOST_CATEGORIES]])


def _tints(places: list[Place], axis: Axis, distinct: Floats) -> list[Layer]:
    """Each reaches halfway to the next value that is drawn."""
    borders = np.r_[-np.inf, (distinct[1:] + distinct[:-1]) / 2, np.inf]
    layers = []
    for place in places:
        stretch = place.stretch
        if stretch.category is not None:
            at = list(axis.names).index(stretch.category)
            ends = [at - 0.5, at + 0.5]
        else:
            low, high = ends_of(stretch)
            ends = [
                borders[distinct.searchsorted(low)],
                borders[distinct.searchsorted(high, "right")],
            ]
        label = PLACE_OF_THE_FAULT if places[0].finding.fired else "Worth watching"
        layers.append(Layer("span", ends, colour=PALE_ORANGE, label=label))
    return layers


def _place_in_words(view: View, place: Place, found: str) -> str:
    where = f"{place.in_words}, {found}."
    return f" {where}" if place.finding.fired or view.raw else f" {where} That may be chance."


def _no_place(view: View) -> str:
    """The checks name only the clearest place, so another may hide behind it."""
    if view.diagnosis.verdict == "uneven" or any(f.regions for f in view.diagnosis.fired):
        return ""
    return " No difference is clear enough for a warning."


def _left_out(regions: Regions, shown: Ints) -> str:
    filled = np.count_nonzero(regions.sizes)
    return f" The {len(shown)} oddest of {filled:,} are shown." if filled > len(shown) else ""
