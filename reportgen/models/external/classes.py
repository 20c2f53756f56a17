"""Turns a config's `class` into an estimator, without letting a config run other code."""

import re
from difflib import get_close_matches
from functools import cache
from importlib import import_module, metadata
from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator, is_regressor

from reportgen.config.names import suggestion
from reportgen.errors import InputError

EXAMPLE = "such as sklearn.linear_model.BayesianRidge"
# Parameters that take a class, which YAML can only name, with the module that holds the choices.
CLASS_PARAMETERS = {("ngboost", "Dist"): "ngboost.distns", ("ngboost", "Score"): "ngboost.scores"}
# As alike as one letter in eight apart. LightGBM's aliases are further from its parameters.
SURELY_MISSPELT = 0.87


def build_estimator(name: str, params: dict[str, Any]) -> Any:
    estimator_class = _find_class(name)
    try:
        estimator = estimator_class(**_checked(name, estimator_class, params))
    except TypeError as error:
        raise InputError(f"{name} cannot be built from these `params`: {error}.") from None
    # NGBoost's regressors have none of scikit-learn's tags.
    gives_distribution = hasattr(estimator, "pred_dist") and not hasattr(estimator, "predict_proba")
    if not (is_regressor(estimator) or gives_distribution):
        raise InputError(f"{name} is not a regressor. Name one, {EXAMPLE}.")
    return estimator


def _checked(name: str, estimator_class: type, params: dict[str, Any]) -> dict[str, Any]:
    package, accepted = name.partition(".")[0], signature(estimator_class).parameters
    known = list(accepted)
    if is_open := any(one.kind is one.VAR_KEYWORD for one in accepted.values()):
        known = [*estimator_class().get_params()]
    for key in params:
        # A library that takes any key ignores a misspelt one, and its warning is not shown.
        if not is_open or get_close_matches(key, known, 1, SURELY_MISSPELT):
            _require(key, known, f"a parameter of {name}")
    return {key: _resolved(package, key, value) for key, value in params.items()}


def _resolved(package: str, key: str, value: Any) -> Any:
    if not isinstance(value, str) or (package, key) not in CLASS_PARAMETERS:
        return value
    module = import_module(CLASS_PARAMETERS[package, key])
    classes = {name: one for name, one in vars(module).items() if isinstance(one, type)}
    _require(name := value.rpartition(".")[2], list(classes), f"in {module.__name__}")
    return classes[name]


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


@cache
def _builds_on_sklearn(package: str) -> bool:
    return package == "sklearn" or any(
        re.match(r"scikit[-_]learn\b", requirement)
        for distribution in metadata.packages_distributions().get(package, [])
        for requirement in metadata.requires(distribution) or []
    )


def _require(name: str, valid: list[str], what: str) -> None:
    if name not in valid:
        public = (one for one in valid if not one.startswith("_"))
        raise InputError(f"{name!r} is not {what}. {suggestion(name, public)}")
