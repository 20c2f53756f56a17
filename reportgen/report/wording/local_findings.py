"""Findings that name a place: a region of the features, a series or a horizon."""

import numpy as np

from reportgen import words
from reportgen.analysis.checks.result import CheckResult, RegionEstimate
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.scatter import Scatter
from reportgen.report.wording.places import region_in_words
from reportgen.results.base import Verdict
from reportgen.rows.regions import value_in_words

FAULTS: dict[Verdict, str] = {
    "over-confident": "too narrow",
    "under-confident": "too wide",
    "under-predicting": "too low",
    "over-predicting": "too high",
}
SCATTERED = {
    "offset": "too high for some series and too low for others",
    "size": "too sure for some series and too unsure for others",
}
MAY_BE_CHANCE = " Among so many places, chance could just explain that."


def spread(result: CheckResult, evidence: Evidence) -> str:
    if not result.regions:
        return _no_region(result, ideal=1)
    first, *others = result.regions
    parts = [f"{words.fixed(first.std_z)} times their stated size {place(first, evidence)}"]
    parts += [f"{words.fixed(one.std_z)} times {place(one, evidence, first)}" for one in others]
    rest = "" if others else f", against {words.fixed(first.rest_std_z)} elsewhere"
    return f"Errors are {', and '.join(parts)}{rest}.{'' if result.fired else MAY_BE_CHANCE}"


def bias(result: CheckResult, evidence: Evidence) -> str:
    if not result.regions:
        return _no_region(result, ideal=0)
    first, *others = result.regions
    parts = [f"{offset(first.mean_z)} the predictions {place(first, evidence)}"]
    parts += [f"{offset(one.mean_z)} them {place(one, evidence, first)}" for one in others]
    rest = "" if others else f", against {offset(first.rest_mean_z)} elsewhere"
    return f"Measurements run {', and '.join(parts)}{rest}.{'' if result.fired else MAY_BE_CHANCE}"


def _no_region(result: CheckResult, ideal: float) -> str:
    if result.status == "inconclusive":
        return "No region stands out, but the rows are too few to be sure."
    is_real = result.measured and result.measured.excludes(ideal)
    reason = "by enough to matter" if is_real else "by more than chance allows"
    return f"No region differs from the rest {reason}."


def series(result: CheckResult, evidence: Evidence) -> str:
    wrong, count = _count_series(result, evidence)
    scatter = result.scatter
    if not result.regions:
        if scatter is None:
            return f"None of the {count:,} series differs from the rest by more than chance allows."
        fact = f"No single series stands out, but {_scatter(scatter)}"
        if scatter.is_proven:
            return f"{fact}, and that does not fade with time."
        return f"{fact} so far. These rows cannot tell whether that lasts."
    worst = result.regions[0]
    lately = f" in the latest {worst.latest_steps} steps" if worst.latest_steps else ""
    fact = words.sentence(f"{_fault(worst)}{lately} {place(worst, evidence)}")
    if scatter and scatter.is_proven:
        return f"{fact} Among those that do not stand out, {_scatter(scatter)}."
    return f"{fact} That is the worst of {wrong:,} wrong series." if wrong > 1 else fact


def _scatter(scatter: Scatter) -> str:
    if scatter.aspect == "offset":
        return f"a typical series is offset by {words.fixed(scatter.amount)} sigma"
    factor = words.fixed(np.exp(scatter.amount))
    return f"the size of a typical series’ errors is off by a factor of {factor}"


def horizon(result: CheckResult, evidence: Evidence) -> str:
    if not result.fired:
        return "No horizon is wrong by more than chance allows."
    worst = result.regions[0]
    return words.sentence(f"{_fault(worst)} {place(worst, evidence)}")


def _fault(part: RegionEstimate) -> str:
    if part.fault in ("over-confident", "under-confident"):
        return f"errors are {words.fixed(part.std_z)} times their stated size"
    return f"measurements run {offset(part.mean_z)} the predictions"


def wrong_regions(result: CheckResult, evidence: Evidence) -> str:
    parts = [
        f"{FAULTS[region.fault]} {place(region, evidence, result.regions[0] if at else None)}"
        for at, region in enumerate(result.regions)
    ]
    return ", and ".join(parts)


def wrong_horizons(result: CheckResult, evidence: Evidence) -> str:
    axis = evidence.observations.horizon
    assert axis
    parts = []
    for fault, name in FAULTS.items():
        if wrong := sorted(r.where[0].low or 0 for r in result.regions if r.fault == fault):
            named = words.listed([value_in_words(axis, value) for value in wrong], 4)
            parts.append(f"{name} at {'horizons' if wrong[1:] else 'horizon'} {named}")
    return ", and ".join(parts)


def wrong_series(result: CheckResult, evidence: Evidence) -> str:
    if result.scatter and (result.scatter.is_proven or not result.regions):
        return SCATTERED[result.scatter.aspect]
    wrong, count = _count_series(result, evidence)
    names = [words.shortened(region.where[0].category or "", 40) for region in result.regions]
    return f"wrong for {wrong:,} of {count:,} series ({words.listed(names, 3, wrong)})"


def _count_series(result: CheckResult, evidence: Evidence) -> tuple[int, int]:
    assert evidence.series_tests
    count = int(np.count_nonzero(evidence.series_tests.sizes))
    return round((result.estimate or 0) * count), count


def place(region: RegionEstimate, evidence: Evidence, after: RegionEstimate | None = None) -> str:
    """`after` is a region that the sentence has just named."""
    return region_in_words(region.where, evidence.for_scans.features, after.where if after else ())


def offset(mean_z: float) -> str:
    return f"{words.fixed(abs(mean_z))} sigma {'above' if mean_z >= 0 else 'below'}"
