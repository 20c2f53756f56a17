"""Does the forecast score better than a baseline that needs no model?"""

from reportgen.analysis.checks.result import CheckResult
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.skill import Skill
from reportgen.analysis.stats.estimates import t_estimate

# A model is called uninformative only when this much skill is ruled out.
USEFUL_SKILL = 0.1


def check(evidence: Evidence, rate: float) -> CheckResult:
    if not isinstance(skill := evidence.skill, Skill):
        return CheckResult.skipped("skill", "no-baseline")
    estimate = t_estimate(skill.value, skill.error, skill.dof, rate)
    estimate = estimate._replace(high=min(estimate.high, 1.0))
    # Repeating the last value is the best forecast of a random walk, so equalling it is no fault.
    ruled_out = -USEFUL_SKILL if skill.against == "naive" else USEFUL_SKILL
    # Without a horizon, that value may not have been known when the forecast was made.
    is_fair = skill.against != "naive" or evidence.observations.horizon is not None
    if is_fair and estimate.value <= evidence.thresholds.skill and estimate.high < ruled_out:
        # No cost, since wrong error bars can be the very reason for a poor score.
        return CheckResult("skill", "warn", estimate, "uninformative")
    return CheckResult("skill", "inconclusive" if estimate.low <= 0 else "pass", estimate)
