"""The next step for a model in which no check found a fault."""

import numpy as np

from reportgen.analysis.checks.result import ROWS_TO_PASS
from reportgen.analysis.checks.spread import LARGE_SPREAD
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.report.wording.findings import LOOKS_WIDE
from reportgen.report.wording.verdict import near_miss, pattern_in_words

# Error bars that had to be widened more than this to be safe would be of no use.
WIDEST_STOPGAP = 2.5


def next_step_without_fault(diagnosis: Diagnosis, has_option: bool, has_misses: bool) -> str:
    """`has_option` says that an optional change follows, and takes the place of a stopgap."""
    if diagnosis.verdict == "well-calibrated":
        near = near_miss(diagnosis)
        if has_misses and near is None:
            return "Look again at what missed by far more than chance allows."
        if near is None:
            return "Nothing needs changing."
        suspicion = pattern_in_words(near, diagnosis.evidence, "the")
        return f"Nothing needs changing yet. Watch whether {suspicion}."
    if diagnosis.evidence.why_unjudged:
        return "Check the data, or add rows."
    if diagnosis.passes_overall:  # So only the series are in doubt.
        if diagnosis.evidence.observations.order is None:
            return "Name the dataset’s `order`, to tell a fault that lasts from one that fades."
        return (
            "Forecasts of the same series, made on more dates, would settle it. Until then, rely "
            "on the error bars across all series, and not for any one."
        )
    stopgap = "" if has_option else _meanwhile(diagnosis)
    return f"{_what_would_settle_it(diagnosis)} {stopgap}".strip()


def _meanwhile(diagnosis: Diagnosis) -> str:
    if (spread := diagnosis.finding("spread").not_ruled_out) is None:
        return ""
    if spread[1] > WIDEST_STOPGAP:
        return "Until then, do not rely on the error bars."
    factor, estimate = np.ceil(10 * spread[1]) / 10, diagnosis.finding("spread").estimate or 1
    if factor <= 1 or (estimate < LOOKS_WIDE and factor < LARGE_SPREAD[1]):
        return "The error bars are wide enough to use meanwhile."
    return f"Meanwhile, error bars {factor:g} times as wide are safe."


def _what_would_settle_it(diagnosis: Diagnosis) -> str:
    evidence, more = diagnosis.evidence, diagnosis.rows_to_settle
    if more is None:
        return (
            "More rows cannot settle it, because too many tie with a quantile: give the forecast "
            "as a distribution, as samples or with more levels."
        )
    if (
        evidence.independent_rows < min(0.8 * evidence.rows, 2 * ROWS_TO_PASS)
        or evidence.inflation.dof < 10
    ):
        order = evidence.observations.order
        new = f"spread over new values of {order.name}" if order else "from new groups"
        return f"About {more:,} more rows, {new}, would settle it."
    return f"About {more:,} more rows would settle it."
