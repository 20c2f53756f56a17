"""Is any one series wrong now, however many right ones hide it? Or are many, each a little?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.analysis import costs
from reportgen.analysis.checks.result import CheckResult, RegionEstimate, status_without_fault
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.scatter import Scatter, find_scatter
from reportgen.analysis.series import FAULTS, SeriesTests
from reportgen.analysis.stats.estimates import Estimate
from reportgen.arrays import Ints, Mask
from reportgen.results.checks import Stretch
from reportgen.rows.dependence import MANY_SERIES, Dependence, step_codes
from reportgen.rows.observations import Observations, once_per_table

MOST_NAMED = 5
# For each test of only the latest steps, and for that of the series as a whole.
BUDGET_FOR_EACH = 0.15
# A fault is over if the latest steps score under the first, and fall short of it by the second.
NO_LONGER_SEEN, SHORTFALL = 2.0, 2.5


def check(evidence: Evidence, rate: float) -> CheckResult:
    if evidence.why_unjudged:
        return CheckResult.skipped("series", evidence.why_unjudged)
    if (whole := evidence.series_tests) is None:
        return CheckResult.skipped("series", "no-series")
    latest, limits = dict(_latest_steps(evidence.judged, whole)), evidence.thresholds
    further_tests = len(latest) + (np.count_nonzero(whole.sizes) >= MANY_SERIES)
    faults = whole.faults(limits, rate * (1 - BUDGET_FOR_EACH * further_tests))
    if latest and faults.any():
        faults[_is_over(whole, latest[max(latest)])] = 0
    found_in = np.zeros(len(faults), int)
    for steps, tests in latest.items():
        own = tests.faults(limits, rate * BUDGET_FOR_EACH) * (faults == 0)
        faults, found_in = faults + own, found_in + steps * (own > 0)

    wrong = np.flatnonzero(faults)
    share = len(wrong) / np.count_nonzero(whole.sizes)
    estimate, along = Estimate(share, share, share), whole.feature.name
    scatter = _scatter(evidence, whole, faults, rate * BUDGET_FOR_EACH)
    status = status_without_fault(evidence, scatter is None)
    result = CheckResult(
        "series", status, estimate, along=along, part_faults=faults, scatter=scatter
    )
    if scatter and scatter.is_proven:
        cost = float(_cost(scatter, evidence) * (1 - share))
        result = replace(result, status="warn", verdict="uneven", cost=cost)
    if not len(wrong):
        return result
    by_steps = {0: whole} | latest
    means, stds = (fit.copy() for fit in whole.fits)
    for steps in set(found_in.tolist()) - {0}:
        for fit, recent in zip((means, stds), latest[steps].fits, strict=True):
            fit[found_in == steps] = recent[found_in == steps]
    worst = wrong[np.argsort(-costs.excess(means[wrong], stds[wrong]), kind="stable")]
    regions = [
        _region(by_steps[found_in[at]], at, faults[at])._replace(
            latest_steps=int(found_in[at]) or None
        )
        for at in worst[:MOST_NAMED].tolist()
    ]
    cost = result.cost + costs.of_parts(evidence.errors, whole.sizes, (means, stds), worst)
    return replace(result, status="warn", verdict="uneven", cost=cost, regions=regions)


def _scatter(evidence: Evidence, tests: SeriesTests, faults: Ints, rate: float) -> Scatter | None:
    unnamed = (faults == 0) & (tests.sizes > 0)
    if np.count_nonzero(unnamed) < MANY_SERIES:
        return None
    overlap = tests.panel.dependence.overlap
    if horizon := evidence.judged.observations.horizon:
        # Horizons 1, 4 and 12 reach over 12 steps, though they are only three.
        leads = step_codes(horizon)[0]
        if len(leads := leads[leads > 0]):
            overlap = max(overlap, round(leads[-1] / leads[0]) - 1)
    return find_scatter(tests, unnamed, overlap, evidence.thresholds, rate)


def _cost(scatter: Scatter, evidence: Evidence) -> float:
    """From series that scatter so, since the fit to each short one is mostly chance."""
    errors, own = evidence.errors, scatter.amount * costs.CUTS
    if scatter.aspect == "offset":
        within = np.sqrt(max(errors.std**2 - scatter.amount**2, 0.01 * errors.std**2))
        fits = errors.mean + own, np.full(len(own), within)
    else:
        fits = np.full(len(own), errors.mean), errors.std * np.exp(own - scatter.amount**2)
    return costs.of_parts(errors, np.ones(len(own)), fits, np.arange(len(own)))


def _latest_steps(evidence: Evidence, whole: SeriesTests) -> Iterator[tuple[int, SeriesTests]]:
    for count in whole.counts_of_latest_steps:
        rows, observations = _latest_rows(evidence.observations, count)
        recent = Evidence(evidence.predictions.take(rows, observations), evidence.thresholds)
        if not recent.why_unjudged and (tests := recent.series_tests):
            yield count, replace(tests, history=whole, latest_steps=count)


@once_per_table
def _latest_rows(observations: Observations, count: int) -> tuple[Ints, Observations]:
    steps = Dependence.of(observations).steps
    assert steps
    rows = np.flatnonzero(steps.codes >= len(steps.sizes) - count)
    return rows, observations.take(rows)


def _is_over(whole: SeriesTests, latest: SeriesTests) -> Mask:
    scores, recent = np.array(whole.scores), np.array(latest.scores)
    clearest = np.abs(scores).argmax(axis=0)[None]
    before, now = (
        np.take_along_axis(s * np.sign(scores), clearest, 0)[0] for s in (scores, recent)
    )
    implied = before * np.sqrt(latest.sizes / np.maximum(whole.sizes, 1))
    return (now < NO_LONGER_SEEN) & (now < implied - SHORTFALL)


def _region(tests: SeriesTests, at: int, fault: int) -> RegionEstimate:
    labels, verdict = tests.feature.categories, FAULTS[fault]
    assert labels and verdict
    where = Stretch(along=tests.feature.name, category=labels[at])
    mean, std = (float(fit[at]) for fit in tests.fits)
    rest = tests.errors.mean, tests.errors.std
    return RegionEstimate([where], int(tests.sizes[at]), mean, std, *rest, verdict)
