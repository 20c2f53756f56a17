"""A file or mapping in, a checked config out."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from reportgen.config.datasets import DatasetConfig
from reportgen.config.document import Document, Keys
from reportgen.config.explain import Problem, explain
from reportgen.config.paths import PARQUET, WORKBOOKS, resolved, table_files, table_suffix
from reportgen.config.rules import broken_rules
from reportgen.config.schema import Config, ModelConfig, Validation
from reportgen.config.thresholds import Thresholds
from reportgen.config.values import frame_items, is_frame
from reportgen.errors import InputError

MOST_BYTES = 1_000_000
MOST_FAULTS_SHOWN = 30


@dataclass(frozen=True)
class ConfigFile:
    config: Config
    folder: Path
    """Paths in the config are relative to this."""
    name: str
    sha256: str
    document: Document = field(repr=False, compare=False)

    def place(self, *keys: str | int) -> str:
        """Where a key is, as "lab.yaml, line 12". A mapping has no lines, so it gives the keys."""
        line = _line(self.document, keys)
        return f"{self.document.name}, {f'line {line}' if line else _dotted(keys)}"

    def indent_of(self, model: str) -> int | None:
        """The column at which a model's keys stand. None unless they are a block of YAML."""
        return self.document.indents.get(("models", model))


def load_config(source: str | Path | Mapping[str, Any]) -> ConfigFile:
    """Read and check a config. One InputError lists all of its faults."""
    if isinstance(source, Mapping):
        document = Document("config", dict(source))
        config = _checked(document)
        return ConfigFile(config, Path.cwd(), "report", _digest(config), document)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A config is a path or a dict, not a {type(source).__name__}.")
    path = Path(source)
    content = _read(path)
    document = Document.parse(path.name, content)
    sha256 = hashlib.sha256(content).hexdigest()
    return ConfigFile(_checked(document), path.absolute().parent, path.stem, sha256, document)


def input_files(config_file: ConfigFile) -> list[Path]:
    """Every data file that a run would read, whether or not it exists."""
    config, folder = config_file.config, config_file.folder
    sources = [*dataset.sources() for dataset in config.datasets.values()]
    sources += [*model.files() for model in config.models.values()]
    found = (table_files(folder, source) or [resolved(folder, source)] for source in sources)
    return list(dict.fromkeys([*files for files in found]))


def _read(path: Path) -> bytes:
    if table_suffix(path) in (".csv", ".tsv", *WORKBOOKS, *PARQUET):
        raise InputError(
            f"{path.name} is a table, not a config. Use `reportgen check` on it, or write a config "
            "for it with `reportgen init`."
        )
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
    if len(content) > MOST_BYTES:
        raise InputError(
            f"{path.name} is larger than {MOST_BYTES // 10**6} MB, the limit for a config. Keep "
            "data in files of its own, or split the config."
        )
    return content


def _checked(document: Document) -> Config:
    if not isinstance(document.content, dict):
        raise InputError(
            f"{document.name} is not a config: it needs the keys `datasets` and `models`. "
            "`reportgen init` writes one for a table."
        )
    try:
        config = Config.model_validate(document.content)
    except ValidationError as error:
        problems = [*explain(error), *_broken_rules_of_valid_parts(document.content)]
    else:
        parts = config.datasets, config.models, config.validation, config.thresholds
        problems = list(broken_rules(*parts))
    if problems or document.faults:
        raise InputError(_message(document, problems))
    return config


def _broken_rules_of_valid_parts(content: dict[str, Any]) -> Iterator[Problem]:
    adapter = cache(TypeAdapter)

    def valid(schema: Any, part: Any) -> Any:
        try:
            return adapter(schema).validate_python(part)
        except ValidationError:
            return None

    def each(schema: Any, parts: Any) -> dict[str, Any]:
        named = parts.items() if isinstance(parts, Mapping) else ()
        return {str(name): valid(schema, part) for name, part in named}

    return broken_rules(
        each(DatasetConfig, content.get("datasets")),
        each(ModelConfig, content.get("models")),
        valid(Validation, content.get("validation", {})),
        valid(Thresholds, content.get("thresholds", {})),
    )


def _message(document: Document, problems: list[Problem]) -> str:
    faults = [(_line(document, keys), f"{_dotted(keys)}: {text}") for keys, text in problems]
    ordered = sorted(dict.fromkeys(document.faults + faults), key=lambda fault: fault[0])
    lines = [f"{document.name}{f', line {line}' if line else ''}: {text}" for line, text in ordered]
    if len(lines) > MOST_FAULTS_SHOWN:
        lines[MOST_FAULTS_SHOWN:] = [f"... and {len(lines) - MOST_FAULTS_SHOWN:,} more."]
    return "\n".join(lines)


def _line(document: Document, keys: Keys) -> int:
    """The line of the key, or of the nearest section around it; 0 if there are no lines."""
    around = (keys[:length] for length in range(len(keys), -1, -1))
    return next((document.lines[section] for section in around if section in document.lines), 0)


def _dotted(keys: Keys) -> str:
    return ".".join(key for key in keys if isinstance(key, str))


def _digest(config: Config) -> str:
    def plain(value: Any) -> Any:
        if is_frame(value):
            return [[str(key), plain(item)] for key, item in frame_items(value)]
        if hasattr(value, "__array__"):
            array = value.__array__()
            content = repr(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
            return hashlib.sha256(content).hexdigest()
        return value

    return hashlib.sha256(json.dumps(plain(config.model_dump()), default=repr).encode()).hexdigest()
