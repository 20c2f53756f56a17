"""Tells you whether a model's error bars can be trusted, and what to do if not."""

from reportgen.errors import InputError
from reportgen.version import __version__
lazy from reportgen.api import assess, run
lazy from reportgen.corrections import Correction
lazy from reportgen.models.gp.gaussian_process import GaussianProcess
lazy from reportgen.models.quantile.linear_quantiles import LinearQuantiles

__all__ = [
    "Correction",
    "GaussianProcess",
    "InputError",
    "LinearQuantiles",
    "__version__",
    "assess",
    "run",
]
