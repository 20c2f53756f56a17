"""Does the forecast score better than a baseline that needs no model?"""

import numpy as np

from reportgen.analysis.checks.result import CheckResult
from reportgen.analysis.evidence import Evidence
from reportgen.analysis.skill import Skill
from reportgen.analysis.stats.estimates import t_estimate

# A model is called uninformative only when this much skill is ruled out.
USEFUL_SKILL = 0.1
# In standard errors.
FOLLOWS = 2.3


def check(evidence: Evidence, rate: float) -> CheckResult:
    if not isinstance(skill := evidence.skill, Skill):
        return CheckResult.skipped("skill", "no-baseline")
    estimate = t_estimate(skill.value, skill.error, skill.dof, rate)
    estimate = estimate._replace(high=min(estimate.high, 1.0))
    if estimate.value <= evidence.thresholds.skill and estimate.high < _least_of_use(
        evidence, skill
    ):
        # No cost, since wrong error bars can be the very reason for a poor score.
        return CheckResult("skill", "warn", estimate, "uninformative")
    # Finding skill raises no alarm, so the usual 95% will do.
    estimate = t_estimate(skill.value, skill.error, skill.dof, 0.05)
    estimate = estimate._replace(high=min(estimate.high, 1.0))
    return CheckResult("skill", "inconclusive" if estimate.low <= 0 else "pass", estimate)


def _least_of_use(evidence: Evidence, skill: Skill) -> float:
    """The skill that must be ruled out before a model is called uninformative."""
    if skill.against == "naive":
        # Repeating the last value is the best forecast of a random walk, so equalling it is no
        # fault. And without a horizon, that value may not have been known in time.
        return -USEFUL_SKILL if evidence.observations.horizon else -np.inf
    # A right model of a weak signal gains little, but its predictions do follow the target.
    guess, observed = evidence.forecast.centre + evidence.forecast.scale, evidence.observed
    products = (guess - guess.mean()) * (observed - observed.mean())
    follows = products.mean() > FOLLOWS * evidence.dependence.mean_error(products)[0]
    return 0.0 if follows else USEFUL_SKILL
