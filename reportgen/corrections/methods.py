"""The list of corrections, by their names under `recalibrate`."""

from reportgen.config.model_base import Recalibration
from reportgen.corrections.adaptive import Adaptive
from reportgen.corrections.conformal import Conformal
from reportgen.corrections.lesson import Method
from reportgen.corrections.noise import Noise
from reportgen.corrections.rescaling import Rescaling
from reportgen.corrections.sorting import Sorting

METHODS: dict[Recalibration, type[Method]] = {
    "sort": Sorting,
    "scale": Rescaling,
    "shift-scale": Rescaling,
    "noise": Noise,
    "adaptive": Adaptive,
    "conformal": Conformal,
}
