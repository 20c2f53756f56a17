"""The changes to a model that are worth trying."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.analysis.checks.result import BIASED
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.config.fitted import FittedConfig
from reportgen.config.model_base import BY_PREDICTION, ModelBase
from reportgen.corrections.noise import noise_to_add
from reportgen.models.catalogue import changed, kind_of, refits_for, uncorrected
from reportgen.models.fitting import Fitting
from reportgen.models.kinds.base import Refit
from reportgen.results.base import Verdict
from reportgen.results.checks import Check
from reportgen.rows.observations import Feature, Predictions

# A more elaborate change must gain this much more of the score to rank above a plain one.
FLEXIBLE, NEW_FIT, NEW_MODEL = 0.005, 0.01, 0.03
# Refits may take this many times the model's own operations. Small ones share the floor.
REFIT_BUDGET, LEAST_BUDGET = 3, 2e9
MISSIZED: set[Verdict | None] = {"over-confident", "under-confident"}
# On so many rows, the checks find every fault that is worth a correction.
ROWS_TO_SEE_ALL = 10_000
# On fewer, an estimate that has gone this part of the way to an alarm hints at one.
HINT = 0.6
LOCAL_CHECKS: tuple[Check, ...] = ("local-bias", "local-spread")
CHECKS_OF_SIZE: tuple[Check, ...] = ("spread", "local-spread", "series")
# Pasted into a fitted model, `conformal` takes a quarter of the rows from its training, which the
# trial does not. On laboratory tables of 120 rows, that cost random forests up to 85% of the score.
ROWS_TO_SPARE_A_QUARTER = 400
# Noise that is left out shows most where error bars are narrow: by this many standard errors.
SIGN_OF_NOISE = 2.0


@dataclass(frozen=True)
class Remedy:
    id: str
    changes: dict[str, Any]
    """Keys of the model's entry. With `kind`, they replace it."""
    handicap: float = 0.0
    refit: Refit | None = None
    """The part that needs the model to be fitted again, if any does."""

    @property
    def is_plain(self) -> bool:
        return self.refit is None and self.handicap <= 0

    @property
    def stage(self) -> int:
        """Those for a known cause are tried first, and the flexible ones last."""
        return (self.handicap >= 0) + (self.handicap >= FLEXIBLE)

    def with_adaptive(self) -> Remedy:
        changes = self.changes | {"recalibrate": "adaptive"}
        return Remedy(f"{self.id}-adaptive", changes, self.handicap - FLEXIBLE / 2, self.refit)


def corrections_for(config: ModelBase, diagnosis: Diagnosis, raw: Predictions) -> list[Remedy]:
    """Changes that need only the predictions. Each takes the place of the model's own."""
    remedies = []
    if diagnosis.finding("crossing").fired:
        remedies.append(Remedy("sort-quantiles", {"recalibrate": "sort"}))
    if diagnosis.evidence.why_unjudged:
        return remedies
    if raw.forecast.zero_sigma.all():
        remedies += _for_points(diagnosis)
    else:
        remedies += [*_for_noise(config, diagnosis, raw), *_overall(diagnosis)]
        remedies += [*_adaptive(config, diagnosis), *_local(diagnosis)]
        remedies += _conformal(config, diagnosis)
    cleared = {"recalibrate_by": None} if config.recalibrate_by else {}
    remedies = [Remedy(one.id, cleared | one.changes, one.handicap) for one in remedies]
    return [one for one in remedies if config.model_copy(update=one.changes) != config]


def refits_within_budget(
    config: FittedConfig, diagnosis: Diagnosis, fitting: Fitting, models: int
) -> tuple[list[Remedy], list[Refit]]:
    """Those to try, and those that would take too long. `models` share the least budget."""
    faults = {finding.verdict for finding in diagnosis.fired}
    if diagnosis.evidence.why_unjudged:
        return [], []
    own = fitting.cost(uncorrected(config))
    budget = max(REFIT_BUDGET * own, LEAST_BUDGET / models)
    if not kind_of(config).cost_is_known:
        budget = REFIT_BUDGET * own
    if not faults and budget <= REFIT_BUDGET * own:
        budget = own  # A model without a fault is not worth a long wait.
    chosen, skipped = [], []
    for refit in refits_for(config, faults, fitting.holdout.observations):
        if (cost := fitting.cost(uncorrected(changed(config, refit.changes)))) > 1.001 * budget:
            skipped.append(refit)
            continue
        budget -= cost
        chosen.append(Remedy(refit.id, refit.changes, _handicap(refit), refit))
    return chosen, skipped if faults else []


def has_simple_faults(diagnosis: Diagnosis) -> bool:
    """Whether they are the same in every row, or else all about the size of errors in places."""
    return _has_plain_faults(diagnosis) or all(
        fault.check in CHECKS_OF_SIZE and not (fault.scatter or fault.is_about_offsets)
        for fault in diagnosis.fired
    )


def _has_plain_faults(diagnosis: Diagnosis) -> bool:
    checks = {finding.check for finding in diagnosis.fired}
    return bool(checks) and checks <= {"bias", "spread"}


def _handicap(refit: Refit) -> float:
    if "kind" in refit.changes:
        return NEW_MODEL
    # On laboratory tables a root nearly always helps, and a logarithm often overshoots.
    if "transform" in refit.changes:
        return NEW_FIT if refit.changes["transform"] == "log" else 0.0
    return 2 * NEW_FIT


def _for_noise(config: ModelBase, diagnosis: Diagnosis, raw: Predictions) -> Iterator[Remedy]:
    if diagnosis.finding("spread").verdict != "over-confident":
        return
    rows = raw.observations
    may_add = config.add_noise is None and rows.noise_variance is not None
    if may_add and noise_to_add(config, rows, raw.forecast) is None:
        yield Remedy("add-stated-noise", {"add_noise": True}, -FLEXIBLE)
    if _narrow_rows_miss_most(raw):
        yield Remedy("add-noise", {"recalibrate": "noise"})


def _narrow_rows_miss_most(raw: Predictions) -> bool:
    widths, misses = raw.forecast.scale, np.abs(raw.observations.observed - raw.forecast.centre)
    misses, widths = misses[widths > 0], widths[widths > 0]
    if not len(widths):
        return False
    is_narrow, is_far = widths < np.median(widths), misses > np.median(misses / widths) * widths
    if not 0 < (share := is_narrow.mean()) < 1:
        return False
    excess = is_far[is_narrow].mean() - is_far[~is_narrow].mean()
    return bool(excess * 2 * np.sqrt(len(widths) * share * (1 - share)) > SIGN_OF_NOISE)


def _overall(diagnosis: Diagnosis) -> Iterator[Remedy]:
    faults = {one.verdict for one in diagnosis.fired}

    def departs(check: Check, right: float) -> bool:
        low, high = diagnosis.finding(check).interval or (right, right)
        return diagnosis.finding(check).fired or not low <= right <= high

    if departs("bias", 0):
        yield Remedy("shift-scale", {"recalibrate": "shift-scale"})
    is_mainly_biased = bool(faults) and diagnosis.fired[0].check == "bias"
    if (departs("spread", 1) and not is_mainly_biased) or (
        "uninformative" in faults and diagnosis.evidence.centre_has_skill
    ):
        yield Remedy("scale-sigma", {"recalibrate": "scale"})


def _adaptive(config: ModelBase, diagnosis: Diagnosis) -> Iterator[Remedy]:
    if diagnosis.evidence.forecast.main_interval and (
        diagnosis.fired or _may_hide_a_gain(config, diagnosis)
    ):
        along = {"recalibrate_by": name} if (name := _main_feature(diagnosis)) else {}
        # On few rows it often beats a plain correction of a plain fault by luck.
        luck = 1 / diagnosis.evidence.rows if _has_plain_faults(diagnosis) else 0
        yield Remedy("adaptive", {"recalibrate": "adaptive", **along}, FLEXIBLE + luck)


def _may_hide_a_gain(config: ModelBase, diagnosis: Diagnosis) -> bool:
    """Given predictions need a hint, since the trial takes half as long as all else together."""
    if diagnosis.evidence.rows >= ROWS_TO_SEE_ALL:
        return False
    rows = diagnosis.evidence.observations
    if isinstance(config, FittedConfig) or rows.series or rows.horizon:
        return True
    return any(finding.lean > HINT for finding in diagnosis.findings)


def _conformal(config: ModelBase, diagnosis: Diagnosis) -> Iterator[Remedy]:
    """Only conformal offsets can change the shape of stated values."""
    faults, evidence = {one.verdict for one in diagnosis.fired}, diagnosis.evidence
    if evidence.forecast.has_sigma or not faults & {"non-normal", *MISSIZED, *BIASED}:
        return
    if not isinstance(config, FittedConfig):
        yield Remedy("conformal", {"recalibrate": "conformal"}, FLEXIBLE)
    elif evidence.rows >= ROWS_TO_SPARE_A_QUARTER:
        yield Remedy("conformal", {"recalibrate": "conformal"}, NEW_MODEL)


def _local(diagnosis: Diagnosis) -> Iterator[Remedy]:
    rows = diagnosis.evidence.observations
    handicaps = {
        ("shift-scale", _fault_along(diagnosis, "local-bias")): FLEXIBLE,
        ("scale", _fault_along(diagnosis, "local-spread")): FLEXIBLE / 2,
    }
    labelled: dict[Check, Feature | None] = {"series": rows.series, "horizon": rows.horizon}
    for check, column in labelled.items():
        if column and diagnosis.finding(check).fired:
            handicaps |= {("scale", column.name): -FLEXIBLE, ("shift-scale", column.name): FLEXIBLE}
    for (method, name), handicap in handicaps.items():
        if name:
            changes = {"recalibrate": method, "recalibrate_by": name}
            yield Remedy(f"{method}-by-{name}", changes, handicap)


def _for_points(diagnosis: Diagnosis) -> Iterator[Remedy]:
    if name := _fault_along(diagnosis, "local-spread"):
        changes = {"recalibrate": "conformal", "recalibrate_by": name}
        yield Remedy(f"conformal-by-{name}", changes, FLEXIBLE)


def _main_feature(diagnosis: Diagnosis) -> str | None:
    """The feature that an adaptive correction would not follow closely enough by itself."""
    features = [feature.name for feature in diagnosis.evidence.observations.features]
    names = (_fault_along(diagnosis, check) for check in LOCAL_CHECKS)
    return next((name for name in names if name in features), None)


def _fault_along(diagnosis: Diagnosis, check: Check) -> str | None:
    """What a local check found its fault along, if new rows will state that too."""
    rows, finding = diagnosis.evidence.observations, diagnosis.finding(check)
    known = {BY_PREDICTION, *(one.name for one in (*rows.features, rows.horizon) if one)}
    is_order = rows.order and finding.along == rows.order.name
    return finding.along if finding.fired and finding.along in known and not is_order else None
