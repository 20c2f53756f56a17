"""The families of distribution that a config can name, and the ways to state their parameters."""

import math
from collections.abc import Callable, Collection
from inspect import signature
from typing import Any

lazy from scipy import stats

from reportgen.config.names import folded, suggestion
from reportgen.errors import InputError

Parameterisation = Callable[..., dict[str, Any]]
"""From the parameters that its signature names to scipy's."""

_SCIPY_NAMES = {
    "normal": "norm",
    "gaussian": "norm",
    "studentt": "t",
    "student": "t",
    "lognormal": "lognorm",
    "negativebinomial": "nbinom",
    "negbinomial": "nbinom",
    "negbin": "nbinom",
    "binomial": "binom",
    "exponential": "expon",
    "weibull": "weibull_min",
}
_USUAL = ("t", "lognormal", "gamma", "poisson", "negative-binomial", "normal", "beta", "laplace")

_OTHER_PARAMETERS: dict[str, tuple[Parameterisation, ...]] = {
    "norm": (
        lambda mean, std: {"loc": mean, "scale": std},
        lambda mu, sigma: {"loc": mu, "scale": sigma},
    ),
    "t": (lambda df, mu, sigma: {"df": df, "loc": mu, "scale": sigma},),
    "lognorm": (
        lambda meanlog, sdlog: {"s": sdlog, "scale": math.e**meanlog},
        lambda mu, sigma: {"s": sigma, "scale": math.e**mu},
    ),
    "gamma": (
        lambda shape, scale: {"a": shape, "scale": scale},
        lambda shape, rate: {"a": shape, "scale": 1 / rate},
        lambda shape, mean: {"a": shape, "scale": mean / shape},
    ),
    "poisson": (lambda mean: {"mu": mean}, lambda rate: {"mu": rate}),
    "nbinom": (
        lambda mean, size: {"n": size, "p": size / (size + mean)},
        lambda mu, size: {"n": size, "p": size / (size + mu)},
        # Not `dispersion`, which is size in some tools and alpha in others.
        lambda mean, alpha: {"n": 1 / alpha, "p": 1 / (1 + alpha * mean)},
    ),
}


def scipy_family(name: str) -> Any:
    family = getattr(stats, _SCIPY_NAMES.get(folded(name), name.lower()), None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        hint = suggestion(name, _USUAL)
        raise InputError(f"{name!r} is not a family. {hint} Any name in scipy.stats will do too.")
    return family


def shape_names(family: Any) -> list[str]:
    return list((family.shapes or "").replace(",", " ").split())


def parameterisation(family: Any, given: Collection[str]) -> Parameterisation:
    """The one that takes just these parameters."""
    shapes = shape_names(family)
    optional = ["loc", "scale"] if hasattr(family, "pdf") else ["loc"]
    if given and set(shapes) <= set(given) <= {*shapes, *optional}:
        return dict
    others = {
        tuple(signature(one).parameters): one for one in _OTHER_PARAMETERS.get(family.name, ())
    }
    for names, convert in others.items():
        if set(names) == set(given):
            return convert
    choices = "; or ".join(", ".join(names) for names in [[*shapes, *optional], *others])
    raise InputError(f"name a column or a number for each parameter of {family.name}: {choices}.")
