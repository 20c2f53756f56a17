"""What a model is, and what its further fits showed."""

from reportgen.analysis.curves import describe_curves
from reportgen.models.catalogue import describe, uses_stated_noise
from reportgen.models.predicting import Predicted
from reportgen.results.fits import ModelDetails


def model_details(predicted: Predicted) -> ModelDetails:
    config, fitting, predictions = predicted.case.config, predicted.fitting, predicted.predictions
    learning, notes = None, []
    if fitting and fitting.growth and predicted.learning:
        learning = fitting.growth.summarise(predicted.learning, predictions)
    stated = predictions.observations.noise_variance is not None
    if fitting and stated and not uses_stated_noise(config):
        notes = ["This model learns the scatter from the data, and does not use the stated noise."]
    curves = predicted.full_fit.fan if predicted.full_fit else None
    return ModelDetails(
        description=describe(config),
        learning=learning,
        curves=describe_curves(curves) if curves else None,
        notes=notes,
    )
