"""Is any one series wrong, however many right ones hide it?"""

import numpy as np

from reportgen.analysis import costs
from reportgen.analysis.checks.result import CheckResult, RegionEstimate, status_without_fault
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.series import FAULTS, SeriesTests
from reportgen.analysis.stats.estimates import Estimate
from reportgen.results.checks import Stretch

MOST_NAMED = 5


def check(evidence: Evidence, rate: float) -> CheckResult:
    if evidence.why_unjudged:
        return CheckResult.skipped("series", evidence.why_unjudged)
    if (tests := evidence.series_tests) is None:
        return CheckResult.skipped("series", "no-series")
    faults = tests.faults(evidence.thresholds, rate)
    wrong = np.flatnonzero(faults)
    share = len(wrong) / np.count_nonzero(tests.sizes)
    estimate, along = Estimate(share, share, share), tests.feature.name
    if not len(wrong):
        return CheckResult("series", status_without_fault(evidence), estimate, along=along)
    means, stds = tests.fits
    worst = wrong[np.argsort(-costs.excess(means[wrong], stds[wrong]), kind="stable")]
    errors = evidence.errors
    return CheckResult(
        "series",
        "warn",
        estimate,
        "uneven",
        costs.of_parts(errors, tests.sizes, (means, stds), worst),
        along=along,
        regions=[_region(tests, int(at), int(faults[at])) for at in worst[:MOST_NAMED]],
    )


def _region(tests: SeriesTests, at: int, fault: int) -> RegionEstimate:
    assert tests.feature.categories is not None
    where = Stretch(along=tests.feature.name, category=tests.feature.categories[at])
    own_mean, own_std = (float(fit[at]) for fit in tests.fits)
    rest, verdict = (tests.errors.mean, tests.errors.std), FAULTS[fault]
    assert verdict
    return RegionEstimate([where], int(tests.sizes[at]), own_mean, own_std, *rest, verdict)
