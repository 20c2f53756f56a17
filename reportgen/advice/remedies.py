"""The changes to a model that are worth trying for each fault."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reportgen import words
from reportgen.analysis.checks.overall import ROWS_TO_PASS
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.evidence import Evidence, subject_in_words
from reportgen.config.fitted import FittedConfig, GaussianProcessConfig, KernelName, QuantileConfig
from reportgen.config.model_base import BY_PREDICTION
from reportgen.corrections.rescaling import LocalRescaling, Rescaling
from reportgen.forecasts import NormalForecast
from reportgen.models.catalogue import KERNEL_NAMES, METHOD_NAMES
from reportgen.results.base import Verdict
from reportgen.rows.regions import value_in_words

# A more elaborate change must gain this much more of the score to rank above a simple one.
FLEXIBLE_CORRECTION = 0.005
NEW_FIT = 0.01
NEW_MODEL = 0.03
BIASED: set[Verdict | None] = {"under-predicting", "over-predicting"}
ROUGHER: dict[KernelName, KernelName] = {
    "rbf": "matern32",
    "rational_quadratic": "matern32",
    "matern52": "matern32",
    "matern32": "matern12",
}
SMOOTHER: dict[KernelName, KernelName] = {
    "matern12": "matern52",
    "matern32": "matern52",
    "matern52": "rbf",
    "rational_quadratic": "rbf",
}
NOISE_FLOORS = (0.3, 0.6)
ROWS_FOR_BOOSTING = 500


@dataclass(frozen=True)
class Remedy:
    id: str
    text: str
    changes: dict[str, Any] = field(default_factory=dict)
    """Keys of the model's config. With `kind`, they replace its entry."""
    handicap: float = 0.0


def corrections_for(evidence: Evidence, diagnosis: Diagnosis) -> list[Remedy]:
    """Corrections, which need only the predictions."""
    if evidence.why_unjudged:
        return _sorting(diagnosis)
    faults = {finding.verdict for finding in diagnosis.fired}
    miswidth = faults & {"over-confident", "under-confident"}
    if "uninformative" in faults and evidence.centre_has_skill and not faults & BIASED:
        miswidth.add("uninformative")
    remedies = _sorting(diagnosis)
    if faults & BIASED:
        text = _rescaling_text(evidence, with_shift=True)
        remedies.append(Remedy("shift-scale", text, {"recalibrate": "shift-scale"}))
    if miswidth:
        text = _rescaling_text(evidence, with_shift=False)
        remedies.append(Remedy("scale-sigma", text, {"recalibrate": "scale"}))
    is_normal = isinstance(evidence.forecast, NormalForecast)
    if faults & {"over-confident", "non-normal"} or (miswidth and not is_normal):
        text = "Set the intervals from past errors (conformal calibration)."
        remedies.append(
            Remedy("conformal", text, {"recalibrate": "conformal"}, FLEXIBLE_CORRECTION)
        )
    return [*remedies, *_local_corrections(evidence, diagnosis)]


def _local_corrections(evidence: Evidence, diagnosis: Diagnosis) -> Iterator[Remedy]:
    """Along the feature that a local check names, and along the prediction, which sums up all."""
    usable = [regions.feature.name for regions in evidence.regions]
    inputs = {BY_PREDICTION, *(feature.name for feature in evidence.observations.features)}
    for finding in diagnosis.fired:
        method = "scale" if finding.check == "local-spread" else "shift-scale"
        for name in dict.fromkeys([finding.along, BY_PREDICTION] if finding.along else []):
            if name in usable and name in inputs:
                changes = {"recalibrate": method, "recalibrate_by": name}
                text = _local_text(evidence, name, with_shift=method == "shift-scale")
                yield Remedy(f"{method}-by-{name}", text, changes, FLEXIBLE_CORRECTION)


def refits_for(config: FittedConfig, evidence: Evidence, diagnosis: Diagnosis) -> Iterator[Remedy]:
    """Changes that need the model to be fitted again."""
    faults = {finding.verdict for finding in diagnosis.fired}
    if isinstance(config, GaussianProcessConfig):
        yield from _process_refits(config, evidence, faults)
    if faults & {"uneven", "non-normal"} and not config.transform and evidence.observed.min() > 0:
        text = "Fit the logarithm of the target."
        yield Remedy("log-target", text, {"transform": "log"}, NEW_FIT)
    if isinstance(config, QuantileConfig):
        if "crossing" in faults and config.method == "linear":
            text = "Fit all levels jointly, so that they cannot cross."
            yield Remedy("noncrossing", text, {"method": "noncrossing"}, FLEXIBLE_CORRECTION)
        if "uneven" in faults and config.method in ("linear", "noncrossing"):
            text = "Let the quantiles bend (splines)."
            yield Remedy("spline", text, {"method": "spline"}, NEW_FIT)
    elif "uneven" in faults:
        method = "boosting" if evidence.rows >= ROWS_FOR_BOOSTING else "spline"
        text = f"Replace the model with {METHOD_NAMES[method]}."
        changes = {"kind": "quantile", "method": method, "recalibrate": "sort"}
        yield Remedy("quantile-model", text, changes, NEW_MODEL)


def _process_refits(
    config: GaussianProcessConfig, evidence: Evidence, faults: set[Verdict | None]
) -> Iterator[Remedy]:
    def kernel(name: KernelName, kind: str) -> Remedy:
        text = f"Use {kind} ({KERNEL_NAMES[name]})."
        return Remedy(f"kernel-{name}", text, {"kernel": name}, NEW_FIT)

    if "over-confident" in faults:
        if config.kernel in ROUGHER:
            yield kernel(ROUGHER[config.kernel], "a rougher kernel")
        # Fixed steps, since a floor read off these errors could not then be scored on them.
        if floor := next((step for step in NOISE_FLOORS if step > config.noise_floor), None):
            text = f"Assume noise of at least {words.percent(floor)} of the target’s spread."
            yield Remedy("more-noise", text, {"noise_floor": floor}, NEW_FIT)
    if "under-confident" in faults:
        if config.kernel in SMOOTHER:
            yield kernel(SMOOTHER[config.kernel], "a smoother kernel")
        if evidence.observations.noise_variance is not None:
            text = "Halve the stated noise."
            yield Remedy("less-noise", text, {"noise_scale": config.noise_scale / 2}, NEW_FIT)
        text = "Search for hyperparameters from more starting points."
        yield Remedy("more-restarts", text, {"restarts": config.restarts + 2}, NEW_FIT)
    if faults & BIASED:
        other: KernelName = (
            "rational_quadratic" if config.kernel.startswith("matern") else "matern52"
        )
        yield kernel(other, "another kernel family")


def _sorting(diagnosis: Diagnosis) -> list[Remedy]:
    if not diagnosis.finding("crossing").fired:
        return []
    return [Remedy("sort-quantiles", "Sort each row’s quantiles.", {"recalibrate": "sort"})]


def _rescaling_text(evidence: Evidence, with_shift: bool) -> str:
    rescaling = Rescaling.learn(evidence.observed, evidence.forecast, with_shift)
    factor = words.number(rescaling.factor)
    if evidence.independent_rows < ROWS_TO_PASS:
        factor = f"about {words.number(rescaling.factor, 2)}"
    scaling = f"{_widths(evidence)} by {factor}"
    if not with_shift:
        return f"Multiply {scaling}."
    direction = "Raise" if rescaling.shift > 0 else "Lower"
    return (
        f"{direction} predictions by {words.number(abs(rescaling.shift))} and multiply {scaling}."
    )


def _local_text(evidence: Evidence, name: str, with_shift: bool) -> str:
    local = LocalRescaling.learn(evidence.observations, evidence.forecast, with_shift, name)
    values = local.shifts if with_shift else np.exp(local.log_factors)
    along = next(regions.feature for regions in evidence.regions if regions.feature.name == name)
    (first, start), (last, end) = (
        (
            "+" * bool(with_shift and values[at] > 0) + words.number(values[at], 2),
            value_in_words(along, local.knots[at]),
        )
        for at in sorted([values.argmin(), values.argmax()])
    )
    span = f"{first} where {subject_in_words(name)} is near {start}, changing to {last} near {end}"
    if along.categories is not None:
        span = f"an amount for each {name}, from {first} for {start} to {last} for {end}"
    if with_shift:
        return f"Move predictions by {span}, and rescale {_widths(evidence)}."
    return f"Multiply {_widths(evidence)} by {span}."


def _widths(evidence: Evidence) -> str:
    return "sigma" if isinstance(evidence.forecast, NormalForecast) else "interval widths"
