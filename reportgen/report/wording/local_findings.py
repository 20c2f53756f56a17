"""Findings that name a place: a region of the features, a series or a horizon."""

from collections.abc import Callable

import numpy as np

from reportgen import words
from reportgen.analysis.checks.result import CheckResult, RegionEstimate
from reportgen.analysis.evidence import Evidence
from reportgen.report.wording.places import region_in_words
from reportgen.results.base import Verdict
from reportgen.rows.regions import value_in_words

FAULTS: dict[Verdict, str] = {
    "over-confident": "too narrow",
    "under-confident": "too wide",
    "under-predicting": "too low",
    "over-predicting": "too high",
}


def spread(result: CheckResult, evidence: Evidence) -> str:
    def fact(region: RegionEstimate) -> str:
        rest = "" if result.regions[1:] else f", against {words.fixed(region.rest_std_z)} elsewhere"
        size = f"{words.fixed(region.std_z)} times their stated size"
        return f"Errors are {size} {place(region, evidence)}{rest}."

    return _local(result, fact, ideal=1)


def bias(result: CheckResult, evidence: Evidence) -> str:
    def fact(region: RegionEstimate) -> str:
        rest = "" if result.regions[1:] else f", against {offset(region.rest_mean_z)} elsewhere"
        side = f"{offset(region.mean_z)} the predictions"
        return f"Measurements run {side} {place(region, evidence)}{rest}."

    return _local(result, fact, ideal=0)


def _local(result: CheckResult, fact: Callable[[RegionEstimate], str], ideal: float) -> str:
    if result.fired:
        return " ".join(map(fact, result.regions))
    if result.regions:
        return f"{fact(result.regions[0])} Among so many places, chance could just explain that."
    if result.status == "inconclusive":
        return "No region stands out, but the rows are too few to be sure."
    is_real = result.measured and result.measured.excludes(ideal)
    reason = "by enough to matter" if is_real else "by more than chance allows"
    return f"No region differs from the rest {reason}."


def series(result: CheckResult, evidence: Evidence) -> str:
    wrong, count = _count_series(result, evidence)
    if not result.fired:
        return f"None of the {count:,} series differs from the rest by more than chance allows."
    worst = result.regions[0]
    lately = f" in the latest {worst.latest_steps} steps" if worst.latest_steps else ""
    return (
        f"{wrong:,} of {count:,} series {'is' if wrong == 1 else 'are'} wrong: {_fault(worst)}"
        f"{lately} {place(worst, evidence)}."
    )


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
        f"{FAULTS[region.fault]} {place(region, evidence, again=at > 0)}"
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
    wrong, count = _count_series(result, evidence)
    names = [words.shortened(region.where[0].category or "", 40) for region in result.regions]
    return f"wrong for {wrong:,} of {count:,} series ({words.listed(names, 3, wrong)})"


def _count_series(result: CheckResult, evidence: Evidence) -> tuple[int, int]:
    assert evidence.series_tests
    count = int(np.count_nonzero(evidence.series_tests.sizes))
    return round((result.estimate or 0) * count), count


def place(region: RegionEstimate, evidence: Evidence, again: bool = False) -> str:
    return region_in_words(region.where, evidence.for_scans.features, again)


def offset(mean_z: float) -> str:
    return f"{words.fixed(abs(mean_z))} sigma {'above' if mean_z >= 0 else 'below'}"
