"""The commented config that `init` writes."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from reportgen.config.loading import load_config
from reportgen.errors import InputError
from reportgen.readers.loading import load_dataset
from reportgen.recognition.suggestion import Keys, suggest_config

__all__ = ["starter_text", "suggest_config"]

_REMARKS = {
    "path": "relative to this file",
    "target": "the measured values",
    "group": "rows with the same value are not independent",
    "order": "time or campaign order",
    "noise": "each row's measurement noise",
    "recalibrate": "the file has no error bars, so they are made from its errors",
    "where": "keep only these forecasts",
    "join": "forecast column: truth column",
}
_DATASET_IDEAS = {
    "features": "[COLUMN, COLUMN]  # check the calibration along these too",
    "group": f"COLUMN  # {_REMARKS['group']}",
    "order": f"COLUMN  # {_REMARKS['order']}",
}
_MODEL_IDEAS = {
    "gp": {"kernel": "matern32  # or matern12, matern52 (default), rbf, rational_quadratic"},
    "quantile": {"method": "spline  # or linear (default), noncrossing, boosting"},
}
_RECALIBRATION_IDEA = {"recalibrate": "scale  # or shift-scale, conformal"}


def starter_text(file: Path, target: str, config_folder: Path, **options: Any) -> str:
    """YAML for a config in `config_folder`. The data is loaded first, so that it will run."""
    config = suggest_config(file, target, **options)
    [(name, keys)] = config["datasets"].items()
    dataset = load_dataset(name, load_config(config))
    for part in (dataset.training, *dataset.given.values()):
        if isinstance(part, InputError):
            raise part
    comments = list(dataset.notes)
    if dataset.training and not isinstance(dataset.training, InputError):
        if "features" not in keys:
            comments += [
                f"Left out {column}: {why}." for column, why in dataset.training.left_out.items()
            ]
        keys["features"] = [feature.name for feature in dataset.training.observations.features]
    lines = [
        "# Run this with `reportgen run`. `reportgen schema` lists every key.",
        _line("title", f"Calibration of {name}"),
        "",
        "datasets:",
        *_section(name, keys, _DATASET_IDEAS, config_folder),
        *(f"    # {_printable(comment)}" for comment in comments),
        "",
        *(f"# {_printable(config[key])}" for key in config.keys() & {"notes"}),
        "models:",
    ]
    for model, keys in config["models"].items():
        ideas = _MODEL_IDEAS.get(keys["kind"], {}) | _RECALIBRATION_IDEA
        lines += _section(model, keys, ideas, config_folder)
    return "\n".join(lines) + "\n"


def _section(name: str, keys: Keys, ideas: dict[str, str], folder: Path) -> Iterator[str]:
    yield f"  {_flow(name)}:"
    for key, value in keys.items():
        line = _line(key, _relative(value, folder) if key == "path" else value)
        yield f"    {line}  # {_REMARKS[key]}" if key in _REMARKS else f"    {line}"
    yield from (f"    # {key}: {idea}" for key, idea in ideas.items() if key not in keys)


def _line(key: str, value: Any) -> str:
    return f"{key}: {_flow(value)}"


def _flow(value: Any) -> str:
    """A value on one line, quoted where YAML needs it."""
    text = yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=10**9
    )
    return text.strip()[1:-1]


def _printable(comment: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in comment)


def _relative(path: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(Path(path).resolve(), folder.resolve())).as_posix()
    except ValueError:  # On Windows, another drive.
        return path
