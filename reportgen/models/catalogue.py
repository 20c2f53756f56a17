"""The kinds of fitted model, and what they all share: a transform, a correction and remedies."""

from collections.abc import Iterator
from typing import Any

from reportgen.config.fitted import FittedConfig, QuantileConfig
from reportgen.models.external.frames import FrameLayout
from reportgen.models.kinds.base import Faults, Kind, Refit, Shape
from reportgen.models.kinds.estimator import EstimatorKind
from reportgen.models.kinds.process import KERNEL_NAMES as KERNEL_NAMES
from reportgen.models.kinds.process import ProcessKind
from reportgen.models.kinds.quantile import METHOD_NAMES as METHOD_NAMES
from reportgen.models.kinds.quantile import QuantileKind, quantile_model_instead
from reportgen.models.learner import INNER_FOLDS, Learner, Recalibrated
from reportgen.models.transforms import Transformed, transform_refits
from reportgen.rows.observations import Observations

KINDS: dict[str, type[Kind[Any]]] = {
    "gp": ProcessKind,
    "quantile": QuantileKind,
    "estimator": EstimatorKind,
}


def kind_of(config: FittedConfig) -> Kind[Any]:
    return KINDS[config.kind](config)


def build_learner(config: FittedConfig, rows: Observations, layout: FrameLayout) -> Learner:
    """Checks that the model can run on these rows, without fitting it."""
    learner = kind_of(config).learner(rows, layout)
    if config.recalibrate:
        learner = Recalibrated(learner, config)
    # Outermost, so that a correction is learnt on the model's scale and keeps within the bounds.
    if config.transform:
        learner = Transformed.checked(learner, config.transform, rows)
    return learner


def fit_cost(config: FittedConfig, shape: Shape) -> float:
    """The operations of one fit, with those of the inner fits that its correction needs."""
    inner_fits = 0 if config.recalibrate in (None, "sort", "conformal") else INNER_FOLDS
    return kind_of(config).cost(shape) * (1 + inner_fits)


def refits_for(config: FittedConfig, faults: Faults, rows: Observations) -> Iterator[Refit]:
    """The changes worth fitting, likeliest first. Transforms are offered even with no fault."""
    kind = kind_of(config)
    if not config.transform:
        yield from transform_refits(rows)
    yield from kind.refits(faults, rows)
    if "uneven" in faults and not kind.fits_quantiles:
        yield quantile_model_instead(rows)


def changed(config: FittedConfig, changes: dict[str, Any]) -> FittedConfig:
    """The entry as it is once an action's lines have been pasted."""
    if "kind" in changes:
        return QuantileConfig(**changes)
    return config.model_copy(update=changes)
