"""What a model is, and what its further fits showed."""

from reportgen.analysis.curves import describe_curves
from reportgen.config.fitted import FittedConfig
from reportgen.config.schema import ModelConfig
from reportgen.models.catalogue import kind_of
from reportgen.models.predicting import Predicted
from reportgen.results.fits import ModelDetails

GIVEN_NAMES = {"predictions": "Given predictions", "hub": "Forecast hub files"}


def model_details(predicted: Predicted) -> ModelDetails:
    config, fitting, predictions = predicted.case.config, predicted.fitting, predicted.predictions
    learning, notes = None, []
    if fitting and fitting.growth and predicted.learning:
        learning = fitting.growth.summarise(predicted.learning, predictions)
    stated = predictions.observations.noise_variance is not None
    if isinstance(config, FittedConfig) and stated and not kind_of(config).uses_stated_noise:
        notes = ["This model learns the scatter from the data, and does not use the stated noise."]
    curves = predicted.full_fit.fan if predicted.full_fit else None
    return ModelDetails(
        description=describe(config),
        learning=learning,
        curves=describe_curves(curves) if curves else None,
        notes=notes,
    )


def describe(config: ModelConfig) -> str:
    if isinstance(config, FittedConfig):
        parts = [kind_of(config).description()]
        if config.transform:
            parts.append(f"{config.transform} target")
    else:
        parts = [GIVEN_NAMES[config.kind]]
    if config.recalibrate:
        along = f" by {config.recalibrate_by}" if config.recalibrate_by else ""
        parts.append(f"recalibrated ({config.recalibrate}{along})")
    return ", ".join(parts)
