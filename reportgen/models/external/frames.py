"""Features as the data frame that a user's own model expects."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
lazy import pandas as pd

from reportgen.config.values import frame_items, is_frame
from reportgen.readers.frames import named_columns
from reportgen.rows.observations import Feature, Features


class Original(NamedTuple):
    """A column as it stands in the user's own frame, with none of its rows."""

    name: Any
    dtype: Any


@dataclass(frozen=True)
class FrameLayout:
    """A model may pick its columns by name or by type, so both are given back as they came."""

    originals: dict[str, Original]

    @classmethod
    def of(cls, source: Any) -> Self:
        """`source` is a dataset's `path`: a file's name, or a data frame."""
        if not is_frame(source):
            return cls({})
        pairs = zip(named_columns(source), frame_items(source), strict=True)
        return cls(
            {name: Original(key, getattr(one, "dtype", None)) for (name, _), (key, one) in pairs}
        )

    def frame(self, features: Features) -> Any:
        """A pandas frame if pandas is installed, and otherwise a polars frame."""
        if find_spec("pandas") is None:
            return pl.DataFrame({one.name: self._values(one).tolist() for one in features})
        columns = {}
        for feature in features:
            name, dtype = self._original(feature)
            column = pd.Series(self._values(feature))
            if isinstance(dtype, pd.CategoricalDtype):
                column = column.astype(dtype.categories.dtype).astype(dtype)
            elif isinstance(dtype, pl.Categorical | pl.Enum):
                column = column.astype(pd.CategoricalDtype(self._labels(feature)))
            columns[name] = column
        return pd.DataFrame(columns)

    def _original(self, feature: Feature) -> Original:
        return self.originals.get(feature.name, Original(feature.name, None))

    def _values(self, feature: Feature) -> np.ndarray:
        values, dtype = feature.values, str(self._original(feature).dtype).lower()
        if feature.categories is not None:
            return self._labels(feature)[values.astype(int)]
        if feature.is_date:
            return np.round(values * 1e6).astype("datetime64[us]")
        if dtype.startswith("bool"):
            return values.astype(bool)
        is_whole = dtype.startswith(("int", "uint")) and (values == values.round()).all()
        return values.astype(int) if is_whole else values.copy()

    def _labels(self, feature: Feature) -> np.ndarray:
        """Labels are kept as text. Those that the user would hold as numbers become numbers."""
        labels, dtype = feature.categories or (), self._original(feature).dtype
        is_text = re.match(r"(?i)object|str|[<>]U|enum|categorical", str(dtype))
        if not is_text and {label.lower() for label in labels} <= {"true", "false"}:
            return np.array([label.lower() == "true" for label in labels])
        if not is_text and all(re.fullmatch(r"-?(0|[1-9]\d{0,17})(\.\d+)?", x) for x in labels):
            return np.array([float(x) if "." in x else int(x) for x in labels])
        return np.array(labels, dtype=object)
