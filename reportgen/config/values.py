"""Single values of the config that need more checking than their type gives."""

import os
import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
)

from reportgen.errors import InputError

# Coarse enough to undo float32 storage and the drift of np.arange.
LEVEL_DECIMALS = 6


def checked_level(level: float) -> float:
    level = round(level, LEVEL_DECIMALS)
    if not 0 <= level <= 1:
        hint = f" For {level:g}%, write {level / 100:g}." if 1 < level <= 100 else ""
        raise InputError(f"a level is a share from 0 to 1, not {level:g}.{hint}")
    return level


def is_frame(value: object) -> bool:
    """Whether this is a dict of columns, or a pandas or polars frame."""
    kind = type(value)
    return isinstance(value, Mapping) or (hasattr(kind, "columns") and hasattr(kind, "to_dict"))


def frame_items(frame: Any) -> Iterable[tuple[Any, Any]]:
    return (frame if hasattr(frame, "items") else frame.to_dict()).items()


def _inner(level: float) -> float:
    if level in (0, 1):
        raise ValueError(f"this level must lie strictly between 0 and 1, not at {level:g}.")
    return level


def _one_column_for_each_level(given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    columns = validate(given)
    if len(columns) < len(given):
        raise ValueError("a level is given twice. Keep one column for each level.")
    return dict(sorted(columns.items()))


def _path_as_text(path: Any) -> Any:
    return os.fspath(path) if isinstance(path, os.PathLike) else path


def _usable_path(path: str) -> str:
    if not path.strip() or re.search(r"[\x00-\x1f]", path):
        raise ValueError(f"{path!r} is not a path. In YAML, put Windows paths in 'single quotes'.")
    if "://" in path:
        raise ValueError("reportgen reads only local files. Download this one and give its path.")
    return path


def _table_source(source: Any) -> Any:
    if isinstance(source, str | os.PathLike):
        return _usable_path(os.fspath(source))
    if is_frame(source):
        return _with_named_index(source)
    raise ValueError(
        "give the path of a file, a folder or a pattern with * or, from Python, a data frame."
    )


def _with_named_index(frame: Any) -> Any:
    """Forecasting tools keep the series and the date in a pandas index."""
    names = getattr(getattr(frame, "index", None), "names", ())
    levels = [name for name in names if name is not None and name not in frame.columns]
    return frame.reset_index(levels) if levels else frame


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError, ValueError:
        raise ValueError(f"{name!r} is not an encoding. Try cp1252, utf-16 or shift_jis.") from None
    return name


def _ordered(bounds: tuple[float | None, float | None]) -> tuple[float | None, float | None]:
    low, high = bounds
    if low is not None and high is not None and not low < high:
        raise InputError(f"the lower bound comes first, and {low:g} is not below {high:g}.")
    return bounds


def _as_list(value: Any) -> list[Any]:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(one) if isinstance(one, bool | date) else one for one in values]


def _two_ends(bounds: Any) -> Any:
    if not isinstance(bounds, list | tuple) or len(bounds) != 2:
        raise ValueError("give two values, such as [0, 100], or [0, null] for no upper bound.")
    return [None if re.fullmatch(r"(?i)[-+]?\.?inf|none", str(end)) else end for end in bounds]


def constant(name: str) -> float | None:
    """The number that stands where a column's name could, as in `mean: 0`."""
    is_number = re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", name)
    return float(name) if is_number else None


Name = Annotated[str, Field(min_length=1, max_length=200)]
Level = Annotated[float, AfterValidator(checked_level)]
InnerLevel = Annotated[Level, AfterValidator(_inner)]
Levels = Annotated[
    list[InnerLevel],
    Field(min_length=1, max_length=199),
    AfterValidator(lambda levels: sorted(set(levels))),
]
QuantileColumns = Annotated[
    dict[Level, str], Field(min_length=1), WrapValidator(_one_column_for_each_level)
]
FilePath = Annotated[str, BeforeValidator(_path_as_text), AfterValidator(_usable_path)]
TableSource = Annotated[Any, AfterValidator(_table_source), WithJsonSchema({"type": "string"})]
Encoding = Annotated[str, AfterValidator(_known_encoding)]
BoundsPair = Annotated[
    tuple[float | None, float | None], BeforeValidator(_two_ends), AfterValidator(_ordered)
]
OneOrMore = Annotated[
    list[str],
    Field(min_length=1),
    BeforeValidator(_as_list, json_schema_input_type=str | float | list[str | float]),
]
