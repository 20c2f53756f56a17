"""What a correction does, in plain words."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen import words
from reportgen.analysis.evidence import WIDTH
from reportgen.arrays import Floats
from reportgen.config.model_base import BY_PREDICTION
from reportgen.corrections import Correction
from reportgen.corrections.effects import Inputs
from reportgen.corrections.rescaling import Rescaling
from reportgen.rows.observations import Feature, Predictions
from reportgen.rows.regions import Regions

# Changes smaller than these are not worth a word: in the log of a width, and in widths.
SLIGHT_FACTOR, SLIGHT_SHIFT = 0.15, 0.3
UNSEEN_FACTOR, LARGE_FACTOR = 0.02, 1.0
FEW_ROWS = 150
LONGEST_STEP = 120
MOST_ROWS_DESCRIBED = 20_000
THIRDS = ("low", "in the middle of its range", "high")


class Found(NamedTuple):
    """What the verdict says, with which an instruction must keep in step."""

    target: str
    std_z: float
    """0 if unknown."""
    is_biased: bool


def correction_in_words(correction: Correction) -> str:
    """Such as "error bars multiplied by 1.80"."""
    learnt, parts = correction.parameters, []
    if correction.noise_variance is not None:
        parts.append("the stated noise added to the error bars")
    if correction.method == "sort":
        parts.append("each row’s quantiles sorted")
    elif correction.method == "noise":
        parts.append(f"noise of {words.number(learnt.variance**0.5)} added to the error bars")
    elif isinstance(learnt, Rescaling) and not learnt.effects:
        if learnt.shift:
            parts.append(f"predictions {_shift(learnt, 'raised', 'lowered')}")
        if learnt.log_factor:
            parts.append(
                f"error bars multiplied by {words.number(np.exp(learnt.log_factor.overall))}"
            )
    elif isinstance(learnt, Rescaling):
        name = learnt.effects[0].name
        moved = "predictions moved and " if correction.method == "shift-scale" else ""
        parts.append(
            f"{moved}error bars rescaled by {'the ' if name == BY_PREDICTION else ''}{name}"
        )
    elif learnt is not None:
        parts.append("error bars set from past errors")
    return words.listed(parts) or "no change"


def correction_as_step(correction: Correction, raw: Predictions, found: Found) -> str:
    """As an instruction, which says where the error bars were wrong if it varies."""
    if correction.method not in (None, "sort") and raw.forecast.crossings().any():
        step = correction_as_step(correction, replace(raw, forecast=raw.forecast.sorted()), found)
        return f"Sort each row’s quantiles. Then {step[0].lower()}{step[1:]}"
    learnt = correction.parameters
    if learnt is None:
        return "Add the stated measurement noise to the error bars, which leave it out."
    if correction.method == "sort":
        return "Sort each row’s quantiles."
    if correction.method == "noise":
        return (
            f"Add measurement noise of {words.number(learnt.variance**0.5)} to the error bars, "
            "which seem to leave it out."
        )
    if isinstance(learnt, Rescaling) and not learnt.effects:
        return _plain_rescaling(learnt, raw, found.std_z)
    changes = _changes(correction, raw, found)
    if isinstance(learnt, Rescaling):
        return words.sentence("; ".join(changes) or f"have the {correction_in_words(correction)}")
    if correction.method == "conformal":
        return "Set each end of the intervals from past errors (conformal calibration)."
    if not changes:
        return "Shape the error bars like past errors, with room for their rare large ones."
    is_narrowed = found.std_z > 1 + SLIGHT_FACTOR and _narrows(correction, raw)
    ending = "but keep room for the rare large misses" if is_narrowed else "as past errors show"
    return words.sentence(f"{'; '.join(changes)}, {ending}")


def _plain_rescaling(rescaling: Rescaling, raw: Predictions, std_z: float) -> str:
    parts, log_factor = [], rescaling.log_factor.overall
    if rescaling.shift:
        verb, _, amount = _shift(rescaling, "raise", "lower").partition(" ")
        parts.append(f"{verb} the predictions {amount}")
    if abs(log_factor) > (UNSEEN_FACTOR if parts else 0):
        widths = "sigma" if raw.forecast.has_sigma else "their widths"
        verb, factor = "widen" if log_factor > 0 else "narrow", words.number(np.exp(log_factor))
        place = 0 if abs(log_factor) > LARGE_FACTOR else len(parts)
        parts.insert(place, f"{verb} the error bars: multiply {widths} by {factor}")
    step = ", and ".join(parts) or "leave the error bars as they are"
    stated = np.log(std_z) if std_z > 0 else log_factor
    if rescaling.shift or abs(log_factor - stated) < SLIGHT_FACTOR:
        return words.sentence(step)
    if 0 < log_factor / (stated or np.inf) < 1 and len(raw.keys) < FEW_ROWS:
        return words.sentence(f"{step} and no more, since so few rows may overstate the fault")
    lately = f", since errors have lately been {'larger' if log_factor > stated else 'smaller'}"
    return words.sentence(step + lately if raw.observations.order else step)


def _shift(rescaling: Rescaling, up: str, down: str) -> str:
    shift = rescaling.shift.overall
    unit = " times each row’s sigma" if rescaling.shift_in_widths else ""
    return f"{up if shift > 0 else down} by {words.number(abs(shift))}{unit}"


def _narrows(correction: Correction, raw: Predictions) -> bool:
    new = correction.correct(raw.forecast, *Inputs.of(raw.observations))
    return bool(np.mean(new.unbounded.scale < raw.forecast.scale) > 2 / 3)


def _changes(correction: Correction, raw: Predictions, found: Found) -> list[str]:
    """Read off the rows themselves, since effects that overlap may cancel."""
    raw = raw.take(slice(None, None, 1 + len(raw.keys) // MOST_ROWS_DESCRIBED))
    inputs, old = Inputs.of(raw.observations), raw.forecast.unbounded
    new = correction.correct(old, *inputs).unbounded
    if not (usable := (old.scale > 0) & (new.scale > 0)).any():
        return []
    named = [inputs.column(one.role, one.name) for one in correction.needed_columns]
    columns = [Feature(BY_PREDICTION, old.centre), *filter(None, named)]
    if isinstance(correction.parameters, Rescaling):
        columns = columns[-1:]
    else:
        columns.append(Feature(WIDTH, old.scale))
    regions = [Regions.along(column.take(usable), 3) for column in columns]
    shifts = (new.quantile(0.5) - old.quantile(0.5))[usable] / new.scale[usable]
    factors = np.log(new.scale[usable] / old.scale[usable])
    target = found.target
    sizing = _pattern(
        factors / SLIGHT_FACTOR, regions, ("narrow", "widen"), "the error bars", target
    )
    moving = _pattern(shifts / SLIGHT_SHIFT, regions, ("lower", "raise"), "the predictions", target)
    if sizing and sizing.endswith("the error bars"):
        sizing += f" to about {words.number(np.exp(factors.mean()), 2)} times their width"
    patterns = list(filter(None, [sizing, moving if found.is_biased or not sizing else None]))
    if sum(map(len, patterns)) <= LONGEST_STEP:
        return patterns
    is_mostly_shift = np.mean((shifts / SLIGHT_SHIFT) ** 2) > np.mean(
        (factors / SLIGHT_FACTOR) ** 2
    )
    return patterns[-1:] if is_mostly_shift else patterns[:1]


def _pattern(
    amounts: Floats, divisions: list[Regions], verbs: tuple[str, str], noun: str, target: str
) -> str | None:
    """Where `amounts` are least and most, along the feature that tells most about them."""
    told = [one.sizes @ (one.means(amounts) - amounts.mean()) ** 2 for one in divisions]
    told[0] *= 2  # The first is the prediction, which a reader can always look up.
    regions = divisions[int(np.argmax(told))]
    means = np.where(regions.sizes > 0, regions.means(amounts), np.nan)
    least, most = int(np.nanargmin(means)), int(np.nanargmax(means))
    down, up = means[least] < -1, means[most] > 1
    others = int(np.sum(means < -1)) - 1, int(np.sum(means > 1)) - 1
    if down and up:
        there = (
            _place(regions, least, target, others[0]),
            _place(regions, most, target, others[1], again=True),
        )
        return f"{verbs[0]} {noun} {there[0]}, and {verbs[1]} them {there[1]}"
    if not (down or up):
        return None
    verb, at = (verbs[1], most) if up else (verbs[0], least)
    if means[most] - means[least] < 1:
        return f"{verb} {noun}"
    if means[least] > 1 or means[most] < -1:
        return f"{verb} {noun}, most of all {_place(regions, at, target)}"
    return f"{verb} {noun} {_place(regions, at, target, others[bool(up)])}"


def _place(regions: Regions, at: int, target: str, others: int = 0, again: bool = False) -> str:
    """`others` is the number of further regions of which the same is true."""
    name, is_label = regions.feature.name, regions.feature.categories is not None
    if is_label or regions.feature.is_date:
        condition = words.shortened(regions.condition(at, at), 30)
        if others and is_label:
            return f"for {'other' if again else 'some'} values of {'it' if again else name}"
        return f"where {'it' if again else name} is {condition}"
    third = THIRDS[0 if at == 0 else 2 if at == len(regions) - 1 else 1]
    subjects = {WIDTH: "the stated uncertainty", BY_PREDICTION: f"the predicted {target}"}
    subject = subjects.get(name, name)
    return f"where {'it' if again else subject} is {third}"
