"""Checks for a fault in one region, which a fault the other way elsewhere could cancel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reportgen import words
from reportgen.analysis.checks.contrasts import Clearest, Contrast, search
from reportgen.analysis.checks.outcome import Outcome
from reportgen.analysis.checks.overall import status_without_fault
from reportgen.analysis.evidence import Evidence, place_in_words
from reportgen.analysis.stats.estimates import Estimate

TINY = 1e-6
# A second region is named only if it differs from the rest by this many standard errors.
CLEAR_SCORE = 2


class Side(NamedTuple):
    """One way in which a region can be wrong."""

    name: str
    excess: Callable[[float], float]
    """From a region's Mean(z) or Std(z): positive where it is wrong in this way."""


def local_spread(evidence: Evidence, rate: float) -> Outcome | str:
    if not evidence.why_unjudged and evidence.gauge.spread(rate) is None:
        return "A single quantile has no width."
    limits = evidence.thresholds
    found = search(
        evidence,
        lambda regions: evidence.gauge.local_spread(regions),
        lambda inside, outside: float(np.log(max(inside, TINY) / max(outside, TINY))),
        float(np.log(limits.local_spread)),
        rate,
    )
    if isinstance(found, str):
        return found
    ratio = Estimate(*np.exp(np.clip(found.estimate, -30, 30)).tolist())
    narrow = Side("too narrow", lambda std: std - limits.narrow_fail)
    wide = Side("too wide", lambda std: 1 / limits.narrow_fail - std)
    fact = _fact(found, "errors are {} times their stated size", words.fixed)
    return _outcome(evidence, found, ratio, fact, (narrow, wide))


def local_bias(evidence: Evidence, rate: float) -> Outcome | str:
    limits = evidence.thresholds
    found = search(
        evidence,
        lambda regions: evidence.gauge.local_bias(regions),
        lambda inside, outside: inside - outside,
        limits.local_bias,
        rate,
    )
    if isinstance(found, str):
        return found
    low = Side("too low", lambda mean: mean - limits.bias_warn)
    high = Side("too high", lambda mean: -mean - limits.bias_warn)
    fact = _fact(found, "measurements run {} the predictions", _offset)
    return _outcome(evidence, found, found.estimate, fact, (low, high))


def _offset(mean_z: float) -> str:
    return f"{words.fixed(abs(mean_z))} sigma {'above' if mean_z >= 0 else 'below'}"


def _fact(found: Clearest, opening: str, written: Callable[[float], str]) -> str:
    """The tested gap, and the far end too, which the pooled rest could hide."""
    tested = found.contrast
    fact = (
        f"{opening.format(written(tested.inside))} {_place(tested)}, "
        f"against {written(tested.outside)} elsewhere"
    )
    far = min(found.siblings, key=lambda other: other.inside * np.sign(tested.effect))
    if len(found.siblings) > 2 and far is not tested:
        fact += f" ({written(far.inside)} {_place(far, again=True)})"
    return words.sentence(fact)


def _outcome(
    evidence: Evidence, found: Clearest, estimate: Estimate, fact: str, sides: tuple[Side, Side]
) -> Outcome:
    along = found.contrast.regions.feature.name
    if found.fired:
        return Outcome("warn", estimate, fact, "uneven", along, _pattern(found, sides))
    status = status_without_fault(evidence)
    if found.suspect:
        message = f"{fact} Among so many regions, chance could just explain that."
        return Outcome(status, estimate, message, along=along, pattern=_pattern(found, sides))
    reason = "by enough to matter" if found.estimate.excludes(0) else "by more than chance allows"
    return Outcome(status, estimate, f"No region differs from the rest {reason}.", along=along)


def _pattern(found: Clearest, sides: tuple[Side, Side]) -> str | None:
    """Such as "too narrow where x is above 5, and too wide where it is 2 or less"."""
    parts: list[str] = []
    for side in sides:
        wrong = {c.region: c for c in found.siblings if side.excess(c.inside) > 0}
        if clear := [contrast for contrast in wrong.values() if contrast.score > CLEAR_SCORE]:
            worst = max(clear, key=lambda contrast: side.excess(contrast.inside))
            first = last = worst.region
            if worst.regions.feature.categories is None:
                while first - 1 in wrong:
                    first -= 1
                while last + 1 in wrong:
                    last += 1
            # Wrong the same way everywhere is a matter for the overall checks.
            if last - first + 1 < len(worst.regions):
                place = place_in_words(worst.regions, first, last, again=bool(parts))
                parts.append(f"{side.name} {place}")
    return ", and ".join(parts) or None


def _place(contrast: Contrast, again: bool = False) -> str:
    return place_in_words(contrast.regions, contrast.region, contrast.region, again)
