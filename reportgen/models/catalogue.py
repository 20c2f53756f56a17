"""The kinds of fitted model, and what they all share: a transform, a correction and remedies."""

from collections.abc import Iterator
from typing import Any

from reportgen.config.fitted import FittedConfig, QuantileConfig
from reportgen.models.external.frames import FrameLayout
from reportgen.models.kinds.base import Faults, Kind, Refit, Shape
from reportgen.models.kinds.estimator import EstimatorKind
from reportgen.models.kinds.process import ProcessKind
from reportgen.models.kinds.quantile import QuantileKind, quantile_model_instead
from reportgen.models.learner import Learner
from reportgen.models.recalibrated import CrossCalibrated, Sorted, SplitConformal
from reportgen.models.transforms import Transformed, reach_of, transform_refits
from reportgen.rows.observations import Observations

KINDS: dict[str, type[Kind[Any]]] = {
    "gp": ProcessKind,
    "quantile": QuantileKind,
    "estimator": EstimatorKind,
}
# Operations of a fit that is cheap enough for ten inner folds. Five overstate the errors more.
CHEAP_FIT = 2e7
# With more, a quantile model never beat a Gaussian process on laboratory tables.
FEW_FEATURES = 3


def kind_of(config: FittedConfig) -> Kind[Any]:
    return KINDS[config.kind](config)


def build_learner(
    config: FittedConfig, rows: Observations, layout: FrameLayout, is_forward: bool
) -> Learner:
    """Checks that the model can run on these rows, without fitting it."""
    learner = kind_of(config).learner(rows, layout)
    # Offsets belong on the model's own scale. Their guarantee survives the way back.
    if config.recalibrate == "conformal":
        learner = SplitConformal(learner, config, is_forward)
    bounds = rows.bounds
    if config.transform:
        learner, bounds = Transformed.checked(learner, config.transform, rows), reach_of(rows)
    if folds := _inner_folds(config, Shape.of(rows)):
        return CrossCalibrated(learner, config, folds, is_forward, bounds)
    return Sorted(learner) if config.recalibrate == "sort" else learner


def fit_cost(config: FittedConfig, shape: Shape) -> float:
    """The operations of one fit, with those of the inner fits that its correction needs."""
    return kind_of(config).cost(shape) * (1 + _inner_folds(config, shape))


def tuned_cost(config: FittedConfig, shape: Shape) -> float:
    """The operations of a fit of the `tuned` learner."""
    if config.recalibrate == "conformal":
        return fit_cost(config, shape)
    return kind_of(config).tuned_cost(shape)


def _inner_folds(config: FittedConfig, shape: Shape) -> int:
    if config.recalibrate in (None, "sort", "conformal"):
        return 0
    return 10 if kind_of(config).cost(shape) <= CHEAP_FIT else 5


def refits_for(config: FittedConfig, faults: Faults, rows: Observations) -> Iterator[Refit]:
    """The changes worth fitting, likeliest first. Transforms are offered even with no fault."""
    kind = kind_of(config)
    if not config.transform:
        yield from transform_refits(rows, kind.takes_negative_targets)
    yield from kind.refits(faults, rows)
    if "uneven" in faults and not kind.fits_quantiles and len(rows.features) <= FEW_FEATURES:
        yield quantile_model_instead(rows)


def changed(config: FittedConfig, changes: dict[str, Any]) -> FittedConfig:
    """The entry as it is once an action's lines have been pasted."""
    if "kind" in changes:
        return QuantileConfig(**changes)
    return config.model_copy(update=changes)


def uncorrected(config: FittedConfig) -> FittedConfig:
    return changed(config, {"recalibrate": None, "recalibrate_by": None})
