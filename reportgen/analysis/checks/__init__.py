"""The checks. Each fires only when a departure is both real and large enough to matter."""

from collections.abc import Callable
from typing import NamedTuple

from reportgen.analysis.checks import bias, crossing, horizon, local, series, shape, skill, spread
from reportgen.analysis.checks.result import CheckResult
from reportgen.analysis.evidence import Evidence
from reportgen.results.checks import Check


class Entry(NamedTuple):
    name: Check
    run: Callable[[Evidence, float], CheckResult]
    rate: float
    """Its share of the 5% false-alarm budget."""
    skips_wrong_series: bool = False
    """Whether it leaves out the series that are named as wrong, which would set it off too."""


CHECKS = [
    Entry("bias", bias.check, 0.009),
    Entry("spread", spread.check, 0.018),
    Entry("local-spread", local.check_spread, 0.007, skips_wrong_series=True),
    Entry("local-bias", local.check_bias, 0.006, skips_wrong_series=True),
    Entry("shape", shape.check, 0.004, skips_wrong_series=True),
    Entry("crossing", crossing.check, 0.0),
    Entry("skill", skill.check, 0.001),
    Entry("series", series.check, 0.004),
    Entry("horizon", horizon.check, 0.001),
]
RATES = {entry.name: entry.rate for entry in CHECKS}
