"""Figures of the errors along one feature, with the place that a local check names marked."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen import words
from reportgen.analysis.stats.estimates import share_estimate
from reportgen.arrays import Floats, Ints, Mask, by_blocks, generator, total
from reportgen.caching import cached_property
from reportgen.report.figures.chart import (
    GREY,
    LIGHT_GREY,
    ORANGE,
    TINTS,
    Axis,
    Chart,
    Layer,
    Panel,
)
from reportgen.report.figures.places import Place, axis_along, ends_of, features_of, places_of
from reportgen.report.figures.view import View, off_scale
from reportgen.rows.observations import Feature
from reportgen.rows.regions import Regions

FEWEST_FOR_A_BAR = 6
MOST_CATEGORIES = 12
MOST_PLACES = len(TINTS)
NO_DIFFERENCE = " No difference is clear enough for a warning."
PLACE_OF_THE_FAULT = "Place of the fault"


@dataclass(frozen=True)
class Division:
    """A view's rows in regions along a feature, and the places along it that checks name."""

    view: View
    along: Feature

    @cached_property
    def regions(self) -> Regions:
        return Regions.along(self.along)

    @cached_property
    def places(self) -> list[Place]:
        distinct: dict[str, Place] = {}
        for place in places_of(self.view):
            if place.stretch.along == self.along.name:
                distinct.setdefault(place.region.place, place)
        return list(distinct.values())[:MOST_PLACES]

    @cached_property
    def shown(self) -> Ints:
        """Of many categories, those that are named and those that stand out most as configured."""
        regions, filled = self.regions, np.flatnonzero(self.regions.sizes)
        if len(filled) <= MOST_CATEGORIES:
            return filled
        z = np.clip(self.view.as_configured.evidence.errors.z[self.view.before], -4, 4)
        oddness = regions.sizes * (regions.means(z) ** 2 + (regions.means(z * z) - 1) ** 2 / 2)
        for place in self.places:
            oddness[regions.codes[place.rows]] = np.inf
        return np.sort(filled[np.argsort(-oddness[filled], kind="stable")[:MOST_CATEGORIES]])

    def reading(self, found: str) -> str:
        """What the checks make of this feature, with what was `found` in the first place."""
        reading, view = "", self.view
        if self.places:
            reading = f" {self.places[0].in_words}, {found}."
            if not self.places[0].finding.fired and not view.raw:
                reading += " That may be chance."
        elif not any(finding.regions for finding in view.diagnosis.findings):
            # Checks name only the clearest place, so with one of them others may go unnamed.
            reading = NO_DIFFERENCE
        if (filled := np.count_nonzero(self.regions.sizes)) > len(self.shown):
            reading += f" The {len(self.shown)} oddest of {filled:,} are shown."
        return reading


def errors_along(name: str, view: View) -> Chart:
    along = features_of(view)[name]
    division, rows = Division(view, along), view.sample
    x, axis = along.values, axis_along(along, view.model.target)
    if along.gaps is not None and not along.gaps[rows].all():
        rows = rows[~along.gaps[rows]]
    if along.categories:
        rows = rows[np.isin(x[rows], division.shown)]
        x = np.searchsorted(division.shown, x).astype(float)
        axis = replace(axis, names=[along.categories[code] for code in division.shown])
    distinct = np.unique(x[rows])
    gap = np.diff(distinct).min() if 1 < len(distinct) <= MOST_CATEGORIES else 0
    jittered = x[rows] + gap * generator().uniform(-0.25, 0.25, len(rows))
    # A tint cannot show the second feature of a pair.
    in_pair = np.zeros(len(rows), bool)
    for place in division.places:
        in_pair |= place.rows[rows] & (len(place.region.where) > 1)

    layers: list[Layer] = []
    tints: dict[str, str] = {}
    for place in division.places:
        fault = _fault_in_words(view, place)
        tint = tints.setdefault(fault, TINTS[len(tints)])
        layers.append(Layer("span", _ends(place, axis, distinct), colour=tint, label=fault))
    for part, colour in ((~in_pair, GREY), (in_pair, _mark(view))):
        z, tips = view.z[rows[part]], view.tips(rows[part])
        layers.append(Layer("points", jittered[part], z, colour=colour, tips=tips))
    bars, caption = _means_and_spreads(division, x)
    caption += off_scale(view.z[rows], view.z_axis.within) + view.sample_in_words
    panel = Panel(view.z_axis, layers + bars, 0, guides=(-1, 1))
    return Chart(f"Errors by {along.name}", caption, axis, [panel])


def coverage_along(name: str, view: View) -> Chart | None:
    """The share held in each region and in each named place, for forms that give no row a z."""
    evidence, along = view.evidence, features_of(view)[name]
    division = Division(view, along)
    if (pair := evidence.forecast.main_interval) is None:
        return None
    regions, places, level = division.regions, division.places, words.level(pair.coverage)
    names = [regions.label(at, at) for at in division.shown]
    parts, named = [regions.codes == at for at in division.shown], []
    for place in places:
        same = [at for at, part in enumerate(parts) if np.array_equal(place.rows, part)]
        named.append(same[0] if same else len(parts))
        if not same:
            names.append(place.label)
            parts.append(place.rows)
    marked = np.isin(np.arange(len(parts)), named)

    inside = evidence.held
    usual = regions.means(inside)
    within = by_blocks(lambda held, codes: held - usual[codes], inside, regions.codes)
    factor = evidence.dependence.inflation(within).factor
    sizes, hits = np.array([(total(part), total(inside & part)) for part in parts]).T
    shares = zip(hits / sizes, sizes / max(factor, evidence.predictions.repeats), strict=True)
    held, low, high = np.array([share_estimate(share, n, 0.05) for share, n in shares]).T
    axis = Axis(f"Held by the {level} interval", "percent", includes=(pair.coverage,))
    panels = [Panel(axis, estimates(view, held, low, high, marked), pair.coverage)]
    found = f"they held {words.percent(held[named[0]])}" if named else ""
    if any(place.finding.check == "local-bias" for place in places):
        means = np.array([evidence.errors.fit_parts(1 * part, 2)[0][1] for part in parts])
        panels = with_offsets(panels[0], estimates(view, means, means, means, marked))
        found += f" and Mean(z) is {words.fixed(means[named[0]])}"
    x = Axis(axis_along(along, view.model.target).label, names=names)
    caption = held_in_words(level, held) + division.reading(found)
    return Chart(f"Coverage by {along.name}", caption, x, panels)


def estimates(
    view: View, value: Floats, low: Floats, high: Floats, marked: Mask, x: Floats | None = None
) -> list[Layer]:
    """Points with their bars, at positions 0, 1, 2 and so on unless others are given."""
    x = np.arange(len(value), dtype=float) if x is None else x
    return [
        Layer("bars", x, low, high, LIGHT_GREY, weight=min(1.5, 60 / len(x))),
        Layer("points", x[~marked], value[~marked], colour=view.colour, weight=1.2),
        Layer("flags", x[marked], value[marked], (), _mark(view), PLACE_OF_THE_FAULT, 1.3),
    ]


def with_offsets(held: Panel, means: list[Layer]) -> list[Panel]:
    """Coverage alone does not show to which side predictions are off."""
    narrow = replace(held, y=replace(held.y, label="Held"))
    return [narrow, Panel(Axis("Mean(z)", includes=(0,)), means, 0)]


def held_in_words(level: str, held: Floats) -> str:
    span = words.percent_range((held.min(), held.max()))
    return f"The {level} intervals held {span}; bars show 95% confidence."


def _means_and_spreads(division: Division, x: Floats) -> tuple[list[Layer], str]:
    """A bar for each named place, and one for what is left of each region; and their caption."""
    view, first_place = division.view, len(division.regions)
    parts, count = division.regions.codes.astype(np.intp), first_place + len(division.places)
    for number, place in reversed(list(enumerate(division.places, first_place))):
        parts[place.rows] = number
    means, stds = view.evidence.errors.fit_parts(parts, count)
    sizes = np.bincount(parts, minlength=count)
    middles = np.bincount(parts, x, count) / np.maximum(sizes, 1)
    fewest = FEWEST_FOR_A_BAR * view.evidence.predictions.repeats
    plain = division.shown[sizes[division.shown] >= fewest]
    named = first_place + np.flatnonzero(sizes[first_place:])

    layers = []
    for chosen, colour in ((named, _mark(view)), (plain, view.colour)):
        at, mean, std = middles[chosen], means[chosen], stds[chosen]
        layers.append(Layer("bars", at, mean - std, mean + std, colour, "Mean(z) ± Std(z)", 1.5))
        layers.append(Layer("flags", at, mean, colour=colour, weight=1.3))
    caption, found = "Each bar should span the dotted lines.", ""
    if len(named):
        mean_z, std_z = words.fixed(means[first_place]), words.fixed(stds[first_place])
        found = f"Mean(z) is {mean_z} and Std(z) is {std_z}"
    elif len(plain) > 1:
        least, most = map(words.fixed, (stds[plain].min(), stds[plain].max()))
        caption += f" Std(z) runs from {least} to {most}."
    elif not len(plain):
        caption = "Most points should lie between −2 and 2, with no trend."
    return layers, caption + division.reading(found)


def _mark(view: View) -> str:
    """After the correction, the place of a fault is still marked, but no longer as a warning."""
    return view.colour if view.raw else ORANGE


def _fault_in_words(view: View, place: Place) -> str:
    if not place.finding.fired:
        return f"Perhaps {place.fault}"
    return f"Was {place.fault}" if view.raw else place.fault.capitalize()


def _ends(place: Place, axis: Axis, distinct: Floats) -> list[float]:
    """A tint reaches halfway to the next of the `distinct` values that are drawn."""
    if place.stretch.category is not None:
        at = list(axis.names).index(place.stretch.category)
        return [at - 0.5, at + 0.5]
    low, high = ends_of(place.stretch)
    borders = np.r_[-np.inf, (distinct[1:] + distinct[:-1]) / 2, np.inf]
    return [borders[distinct.searchsorted(low)], borders[distinct.searchsorted(high, "right")]]
