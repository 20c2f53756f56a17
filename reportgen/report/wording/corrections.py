"""What each correction does, in plain words."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from reportgen import words
from reportgen.arrays import Floats
from reportgen.config.model_base import Recalibration
from reportgen.corrections import Correction
from reportgen.corrections.noise import Noise
from reportgen.corrections.rescaling import Rescaling
from reportgen.report.wording.adjustments import SLIGHT_FACTOR, SLIGHT_SHIFT, Adjustment
from reportgen.report.wording.places import subject_in_words
from reportgen.rows.observations import Predictions

# In the log of a factor.
UNSEEN_FACTOR, LARGE_FACTOR = 0.05, 1.0
FEW_ROWS = 150
# As a share of the bias.
CLEARLY_LESS = 0.85
# The part of an order that counts as lately.
LATEST_SHARE = 0.2
SORT = "Sort each row’s quantiles."


class Found(NamedTuple):
    """What the verdict says, with which an instruction must keep in step."""

    target: str
    std_z: float
    """0 if unknown."""
    bias: float
    """Mean(z), or 0 unless it is a fault."""
    independent_rows: int
    is_biased: bool
    has_wild_rows: bool


class Wording(NamedTuple):
    effects: Callable[[Any], list[str]]
    """From the parameters that the method learnt."""
    step: Callable[[Correction, Predictions, Found], str]


def correction_in_words(correction: Correction) -> str:
    """Such as "error bars multiplied by 1.80"."""
    parts = []
    if correction.noise_variance is not None:
        parts.append("the stated noise added to the error bars")
    if correction.method:
        parts += WORDINGS[correction.method].effects(correction.parameters)
    return words.listed(parts) or "no change"


def correction_as_step(correction: Correction, raw: Predictions, found: Found) -> str:
    """As an instruction, which says where the error bars were wrong if it varies."""
    if correction.method is None:
        return "Add the stated measurement noise to the error bars, which leave it out."
    step = WORDINGS[correction.method].step
    if correction.method == "sort" or not raw.forecast.crossings().any():
        return step(correction, raw, found)
    in_order = replace(raw, forecast=raw.forecast.sorted())
    return f"{SORT} Then {words.lowered(step(correction, in_order, found))}"


def _noise_effects(noise: Noise) -> list[str]:
    return [f"noise of {words.number(noise.variance**0.5)} added to the error bars"]


def _noise_step(correction: Correction, _raw: Predictions, _found: Found) -> str:
    size = words.number(correction.parameters.variance**0.5)
    return f"Add measurement noise of {size} to the error bars, which seem to leave it out."


def _adaptive_step(correction: Correction, raw: Predictions, found: Found) -> str:
    adjustment = Adjustment.of(correction, raw, found.target)
    if not (changes := adjustment.in_words(found.is_biased)):
        step = "shape the error bars like past errors, with room for their rare large ones"
    elif adjustment.narrows_most_rows and (found.has_wild_rows or found.std_z > 1 + SLIGHT_FACTOR):
        step = f"{changes}, but keep room for the rare large misses"
    else:
        step = f"{changes}, as past errors show"
    # A larger shift is named, and without a size that could be set against the bias.
    if abs(adjustment.mean_shift) < SLIGHT_SHIFT:
        step += _why_not_whole_bias(adjustment.mean_shift, raw, found)
    return words.sentence(step)


def _rescaling_effects(rescaling: Rescaling) -> list[str]:
    if rescaling.effects:
        moved = "predictions moved and " if rescaling.shift else ""
        return [f"{moved}error bars rescaled by {subject_in_words(rescaling.effects[0].name)}"]
    parts = []
    if rescaling.shift:
        verb = "raised" if rescaling.shift.overall > 0 else "lowered"
        parts.append(f"predictions {verb} by {_size_of_shift(rescaling)}")
    if rescaling.log_factor:
        factor = words.number(np.exp(rescaling.log_factor.overall))
        parts.append(f"error bars multiplied by {factor}")
    return parts


def _rescaling_step(correction: Correction, raw: Predictions, found: Found) -> str:
    rescaling: Rescaling = correction.parameters
    if rescaling.effects:
        adjustment = Adjustment.of(correction, raw, found.target, only_named=True)
        moving = "move the predictions and " if rescaling.shift else ""
        along = subject_in_words(rescaling.effects[0].name)
        in_general = f"{moving}resize the error bars by amounts that vary with {along}"
        return words.sentence(adjustment.in_words(found.is_biased) or in_general)
    parts, log_factor = [], rescaling.log_factor.overall
    if rescaling.shift:
        verb = "raise" if rescaling.shift.overall > 0 else "lower"
        parts.append(f"{verb} the predictions by {_size_of_shift(rescaling)}")
    if abs(log_factor) > (UNSEEN_FACTOR if parts else 0):
        widths = "sigma" if raw.forecast.has_sigma else "their widths"
        verb, factor = "widen" if log_factor > 0 else "narrow", words.number(np.exp(log_factor))
        place = 0 if abs(log_factor) > LARGE_FACTOR else len(parts)
        parts.insert(place, f"{verb} the error bars: multiply {widths} by {factor}")
    step = ", and ".join(parts) or "leave the error bars as they are"
    if rescaling.shift:
        shift = Adjustment.of(correction, raw, found.target).mean_shift if found.bias else 0
        step += _why_not_whole_bias(shift, raw, found)
    elif found.std_z > 0:
        step += _why_not_std_z(log_factor, float(np.log(found.std_z)), raw)
    return words.sentence(step)


def _why_not_std_z(log_factor: float, log_std_z: float, raw: Predictions) -> str:
    """A reader who has just been told the size of the errors expects that as the factor."""
    if abs(gap := log_factor - log_std_z) < SLIGHT_FACTOR:
        return ""
    if np.sign(gap) * np.log(_latest_ratio(raw, abs(_errors(raw)))) > SLIGHT_FACTOR / 2:
        return (
            f". That follows the latest errors, which are {'larger' if gap > 0 else 'smaller'} "
            "than earlier ones, so run again as new rows come in"
        )
    if 0 < log_factor / (log_std_z or np.inf) < 1 and len(raw.keys) < FEW_ROWS:
        return " and no more, since so few rows may overstate the fault"
    return ""


def _why_not_whole_bias(shift: float, raw: Predictions, found: Found) -> str:
    """Likewise, a reader who has just been told the bias expects that as the `shift`, in sigmas."""
    if not found.bias or shift / found.bias >= CLEARLY_LESS or not raw.forecast.scale.any():
        return ""
    if _latest_ratio(raw, errors := _errors(raw)) < CLEARLY_LESS:
        reason = "which has lately been smaller"
    elif found.independent_rows < FEW_ROWS:
        reason = "part of which may be chance"
    elif np.median(errors) / found.bias < CLEARLY_LESS:
        reason = "part of which comes from the largest misses"
    else:
        return ""
    return f". The predictions move by less than the bias, {reason}"


def _errors(raw: Predictions) -> Floats:
    """In sigmas, of the rows that have one."""
    usable = raw.forecast.scale > 0
    return (raw.observations.observed - raw.forecast.centre)[usable] / raw.forecast.scale[usable]


def _latest_ratio(raw: Predictions, errors: Floats) -> float:
    """The mean of the latest errors over that of all. 1 where that cannot be told."""
    if (order := raw.observations.order) is None or not errors.sum():
        return 1.0
    times = order.values[raw.forecast.scale > 0]
    latest = errors[times >= np.quantile(times, 1 - LATEST_SHARE)]
    return float(latest.mean() / errors.mean()) or 1.0


def _size_of_shift(rescaling: Rescaling) -> str:
    size = words.number(abs(rescaling.shift.overall))
    return f"{size} times each row’s sigma" if rescaling.shift_in_widths else size


WORDINGS: dict[Recalibration, Wording] = {
    "sort": Wording(lambda _: ["each row’s quantiles sorted"], lambda *_: SORT),
    "scale": Wording(_rescaling_effects, _rescaling_step),
    "shift-scale": Wording(_rescaling_effects, _rescaling_step),
    "noise": Wording(_noise_effects, _noise_step),
    "adaptive": Wording(lambda _: ["error bars set from past errors"], _adaptive_step),
    "conformal": Wording(
        lambda _: ["error bars set from past errors"],
        lambda *_: "Set each end of the intervals from past errors (conformal calibration).",
    ),
}
