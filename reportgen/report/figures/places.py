"""Where a local check points: its rows, and the features along which to show them."""

from typing import NamedTuple

import numpy as np

from reportgen import words
from reportgen.analysis.cycles import CYCLES, cycle_of
from reportgen.analysis.evidence import WIDTH
from reportgen.arrays import Mask
from reportgen.config.model_base import BY_PREDICTION
from reportgen.report.figures.chart import Axis
from reportgen.report.figures.view import View
from reportgen.results.base import Verdict
from reportgen.results.checks import Finding, Region, Stretch
from reportgen.rows.observations import Feature
from reportgen.rows.regions import Regions

ROWS_TO_CHOOSE_FROM = 50_000
LONGEST_LABEL = 44
FAULTS: dict[Verdict, str] = {
    "over-confident": "too narrow",
    "under-confident": "too wide",
    "under-predicting": "predicted too low",
    "over-predicting": "predicted too high",
}


class Place(NamedTuple):
    finding: Finding
    region: Region
    rows: Mask

    @property
    def stretch(self) -> Stretch:
        """Of a pair of features, the one along which the place is drawn."""
        return self.region.where[0]

    @property
    def in_words(self) -> str:
        """To start a sentence with."""
        return words.sentence(words.shortened(self.region.place))[:-1]

    @property
    def fault(self) -> str:
        return FAULTS.get(self.region.verdict, "wrong")

    @property
    def label(self) -> str:
        """Never cut short, since that could change a number. The caption names it in full."""
        return self.in_words if len(self.in_words) <= LONGEST_LABEL else "The place named below"


def features_of(view: View) -> dict[str, Feature]:
    """All that a check may name. Both views use the predictions as configured."""
    raw, rows = view.as_configured.evidence, view.evidence.observations
    centre, scale = raw.forecast.centre_and_scale_beside(raw.observed)
    derived = Feature(BY_PREDICTION, centre[view.before]), Feature(WIDTH, scale[view.before])
    labels = filter(None, (rows.order, rows.series, rows.horizon))
    named = {s.along for f in view.model.evaluation.findings for r in f.regions for s in r.where}
    order = rows.order if rows.order and rows.order.is_date else None
    cycles = (cycle_of(order, name) for name in CYCLES if order and name in named)
    return {feature.name: feature for feature in (*cycles, *labels, *rows.features, *derived)}


def places_of(view: View) -> list[Place]:
    """Those of faults that were found, the verdict's first, and then those only suspected."""
    features, findings = features_of(view), view.model.evaluation.findings
    findings = sorted(findings, key=lambda finding: (not finding.fired, -(finding.cost or 0)))
    places = [
        Place(
            finding, region, np.all([_inside(s, features[s.along]) for s in region.where], axis=0)
        )
        for finding in findings
        for region in finding.regions
    ]
    return [place for place in places if place.rows.any()]


def features_to_show(view: View) -> dict[str, str]:
    """The name of a figure for each feature that is worth one."""
    features, order = features_of(view), view.evidence.observations.order
    named = list(dict.fromkeys(place.stretch.along for place in places_of(view)))
    roles = {BY_PREDICTION: "prediction", WIDTH: "sigma"}
    broken_down = {table.feature.name for table in view.diagnosis.breakdowns if table.level}
    if order and (order.name in named or order.name not in broken_down):
        roles[order.name] = "order"
    others = {*roles, *broken_down}
    inputs = [name for name in named if name not in others] or _most_uneven(view, others)
    roles |= dict(zip(inputs, ("feature", "feature-2"), strict=False))
    return {
        name: f"errors-by-{role}"
        for name, role in roles.items()
        if name in named or (name != WIDTH and not _is_flat(view, features[name]))
    }


def axis_along(feature: Feature, target: str) -> Axis:
    labels = {BY_PREDICTION: f"Predicted {target}", WIDTH: "Stated sigma"}
    return Axis(labels[feature.name]) if feature.name in labels else Axis.of(feature)


def ends_of(stretch: Stretch) -> tuple[float, float]:
    low, high = stretch.low, stretch.high
    return -np.inf if low is None else low, np.inf if high is None else high


def _inside(stretch: Stretch, feature: Feature) -> Mask:
    if feature.categories is not None:
        is_named = np.array([category == stretch.category for category in feature.categories])
        return is_named[feature.values.astype(int)]
    low, high = ends_of(stretch)
    return (feature.values >= low) & (feature.values <= high)


def _is_flat(view: View, feature: Feature) -> bool:
    is_constant = feature.name == BY_PREDICTION and view.evidence.predictions.is_constant
    return is_constant or bool(feature.span == 0)


def _most_uneven(view: View, left_out: set[str]) -> list[str]:
    """The user's own feature along which the size of the errors changes most clearly, if any."""
    if not (inputs := [f for f in view.evidence.observations.features if f.name not in left_out]):
        return []
    rows = slice(None, None, len(view.evidence.observed) // ROWS_TO_CHOOSE_FROM + 1)
    sizes = view.evidence.errors.sizes.values[rows]

    def clearness(feature: Feature) -> float:
        """The F statistic of an analysis of variance, up to a common factor."""
        regions = Regions.along(feature.take(rows))
        between = regions.sizes @ (regions.means(sizes) - sizes.mean()) ** 2
        return float(between / max(np.count_nonzero(regions.sizes) - 1, 1))

    return [max(inputs, key=clearness).name]
