"""What scikit-learn asks of an estimator, without the slow import of its base class."""

from inspect import signature
from typing import Any, Self

lazy from sklearn.utils import RegressorTags, Tags, TargetTags

from reportgen import words
from reportgen.errors import InputError
from reportgen.models.inputs import Columns
from reportgen.rows.observations import Features


class Parameters:
    """For a model that keeps each argument of its constructor under the same name."""

    _columns: Columns
    """Set once a fit has succeeded."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def set_params(self, **changes: Any) -> Self:
        current = self.get_params()
        if unknown := sorted(changes.keys() - current.keys()):
            raise InputError(f"{unknown[0]!r} is not one of {words.listed([*current])}.")
        vars(self).update(vars(type(self)(**current | changes)))
        return self

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({settings})"

    def _features_to_predict(self, X: Any) -> Features:
        if not self.__sklearn_is_fitted__():
            raise InputError("Call fit before predict.")
        return self._columns.features(X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_columns")

    def __sklearn_tags__(self) -> Any:
        return Tags("regressor", TargetTags(required=True), regressor_tags=RegressorTags())
