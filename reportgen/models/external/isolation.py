"""Runs foreign code so that it gives the same numbers in any process, and prints nothing."""

import copy
import io
import random
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from typing import Any

import numpy as np
lazy from sklearn.base import clone

from reportgen.process_settings import SWAPPING


@contextmanager
def isolated(seed: int) -> Iterator[None]:
    """Seed the global random generators, and give the caller's back afterwards."""
    with SWAPPING, ExitStack() as restore:
        restore.enter_context(redirect_stdout(io.StringIO()))
        # Such as a hyperparameter at its bound, once for each fold. The checks judge the outcome.
        restore.enter_context(warnings.catch_warnings(action="ignore"))
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            restore.callback(torch.set_num_threads, torch.get_num_threads())
            restore.enter_context(torch.random.fork_rng(devices=[]))
            torch.set_num_threads(1)
            torch.default_generator.manual_seed(seed)
        yield


def fresh_copy(model: Any, seed: int) -> Any:
    """A copy to fit, so that no fold sees what another taught and the user's model is untouched."""
    if not hasattr(model, "get_params"):
        return _deep_copy(model)
    try:
        model = clone(model)
    except RuntimeError, AttributeError, TypeError:  # It breaks scikit-learn's conventions.
        return _deep_copy(model)
    # The folds already share the cores among them.
    defaults = {"random_state": seed, "n_jobs": 1}
    unset = {
        key: defaults[name]
        for key, value in model.get_params().items()
        if value is None and (name := key.rpartition("__")[2]) in defaults
    }
    if unset:
        model.set_params(**unset)
    return model


def _deep_copy(model: Any) -> Any:
    """Only parts that cannot be copied, such as a lock or a connection, stay shared."""
    with suppress(TypeError):
        return copy.deepcopy(model)
    duplicate = copy.copy(model)
    for name, part in vars(model).items():
        with suppress(TypeError):
            vars(duplicate)[name] = copy.deepcopy(part)
    return duplicate
