"""The commented config that `init` writes."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from reportgen.config.loading import load_config
from reportgen.errors import InputError
from reportgen.readers.loading import load_datasets
from reportgen.recognition.options import Keys
from reportgen.recognition.suggestion import suggest_config
from reportgen.rows.dataset import Training

_REMARKS = {
    "path": "relative to this file",
    "target": "the measured values",
    "group": "rows with the same value are not independent",
    "order": "time or campaign order",
    "noise": "each row's measurement noise",
    "recalibrate": "the file has no error bars, so they are made from its errors",
    "where": "keep only these rows",
    "by": "each label in this column is a model",
    "series": "the series that are forecast",
    "horizon": "how far ahead each forecast was made",
    "join": "forecast column: truth column",
}
_DATASET_IDEAS = {
    "features": "[COLUMN, COLUMN]  # check the calibration along these too",
    "group": f"COLUMN  # {_REMARKS['group']}",
    "order": f"COLUMN  # {_REMARKS['order']}",
    "bounds": "[0, 100]  # the least and the most that the target can be",
}
_MODEL_IDEAS = {
    "gp": {"kernel": "matern32  # or matern12, matern52 (default), rbf, rational_quadratic"},
    "quantile": {"method": "spline  # or linear (default), noncrossing, boosting"},
}
_RECALIBRATION_IDEA = {"recalibrate": "scale  # or shift-scale, adaptive, noise, conformal"}


def starter_text(
    file: Path, target: str | Sequence[str], config_folder: Path, **options: Any
) -> str:
    """YAML for a config in `config_folder`. The data is loaded first, so that it will run."""
    config = suggest_config(file, target, **options)
    [(name, keys)] = config["datasets"].items()
    datasets = load_datasets(load_config(config))
    for dataset in datasets:
        for part in (dataset.training, *dataset.given.values()):
            if isinstance(part, InputError):
                raise part
    comments = list(dict.fromkeys([*dataset.notes for dataset in datasets]))
    if isinstance(training := datasets[0].training, Training) and "features" not in keys:
        comments += [f"Left out {column}: {why}." for column, why in training.left_out.items()]
        features = training.observations.features
        keys["features"] = [feature.name for feature in features]
        if codes := [one.name for one in features if "".join(one.categories or ()).isdigit()]:
            keys["categories"] = list(dict.fromkeys([*keys.get("categories", []), *codes]))
    lines = [
        "# Run this with `reportgen run`. `reportgen schema` lists every key.",
        _line("title", f"Calibration of {name}"),
        "",
        "datasets:",
        *_section(name, keys, _DATASET_IDEAS, config_folder),
        *(f"    # {_printable(comment)}" for comment in comments),
        "",
        *([f"# {_printable(config['notes'])}"] if "notes" in config else []),
        "models:",
    ]
    for model, keys in config["models"].items():
        ideas = _MODEL_IDEAS.get(keys["kind"], {}) | _RECALIBRATION_IDEA
        lines += _section(model, keys, ideas, config_folder)
    return "\n".join(lines) + "\n"


def _section(name: str, keys: Keys, ideas: dict[str, str], folder: Path) -> Iterator[str]:
    yield f"  {_flow(name)}:"
    for key, value in keys.items():
        shown = value | {"path": _relative(value["path"], folder)} if key == "outcomes" else value
        line = _line(key, _relative(value, folder) if key == "path" else shown)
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
