"""Turns a config's `class` into an estimator, without letting a config run other code."""

import re
from difflib import get_close_matches
from importlib import import_module, metadata
from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator, is_regressor

from reportgen.config.fitted import EstimatorConfig
from reportgen.errors import InputError

EXAMPLE = "such as sklearn.linear_model.BayesianRidge"


def build_estimator(config: EstimatorConfig) -> Any:
    name = config.class_name
    estimator_class = _find_class(name)
    for key in config.params:
        _require(key, list(signature(estimator_class).parameters), f"a parameter of {name}")
    try:
        estimator = estimator_class(**config.params)
    except TypeError as error:
        raise InputError(f"{name} cannot be built from these `params`: {error}.") from None
    if not is_regressor(estimator):
        raise InputError(f"{name} is not a regressor. Name one, {EXAMPLE}.")
    return estimator


def _find_class(name: str) -> type:
    refusal = InputError(
        f"{name!r} is not a scikit-learn estimator class in an installed package. "
        f"Name one in full, {EXAMPLE}."
    )
    # Importing a module runs it, so the package is checked first, and `__main__` is never reached.
    if not re.fullmatch(r"[A-Za-z]\w*(\.[A-Za-z]\w*)+", name):
        raise refusal
    if not _builds_on_sklearn(name.partition(".")[0]):
        raise refusal
    module_name, _, class_name = name.rpartition(".")
    try:
        module = import_module(module_name)
    except ImportError:
        raise refusal from None
    _require(class_name, dir(module), f"in {module_name}")
    found = getattr(module, class_name)
    if not (isinstance(found, type) and issubclass(found, BaseEstimator)):
        raise refusal
    return found


def _builds_on_sklearn(package: str) -> bool:
    return package == "sklearn" or any(
        re.match(r"scikit[-_]learn\b", requirement)
        for distribution in metadata.packages_distributions().get(package, [])
        for requirement in metadata.requires(distribution) or []
    )


def _require(name: str, valid: list[str], what: str) -> None:
    if name not in valid:
        hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, valid, 1))
        raise InputError(f"{name!r} is not {what}.{hint}")
