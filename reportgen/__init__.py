"""Tells you whether a model's error bars can be trusted, and what to do if not."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.api import assess, run
    from reportgen.corrections import Correction
    from reportgen.models.gp.gaussian_process import GaussianProcess
    from reportgen.models.quantile.linear_quantiles import LinearQuantiles

__all__ = [
    "Correction",
    "GaussianProcess",
    "InputError",
    "LinearQuantiles",
    "__version__",
    "assess",
    "run",
]

# Loaded on first use, so that `reportgen --help` imports no numerical library.
_MODULES = {
    "Correction": "reportgen.corrections",
    "GaussianProcess": "reportgen.models.gp.gaussian_process",
    "LinearQuantiles": "reportgen.models.quantile.linear_quantiles",
    "assess": "reportgen.api",
    "run": "reportgen.api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
