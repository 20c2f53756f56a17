"""What a reader copies out of the report: lines for the config, and the command for new rows."""

import shlex
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import yaml

from reportgen.config.loading import ConfigFile
from reportgen.config.schema import Config
from reportgen.models.predicting import Case
from reportgen.results.actions import Action

# As in the manual, and in the configs that `init` writes.
USUAL_INDENT = 4
WHERE_IT_RUNS = ("datasets", "target")


@dataclass(frozen=True)
class Paste:
    """An action's lines, laid out as the place in the config that they go to is."""

    lines: str
    key: str
    """The key that they go under: the model's entry, or `models` for a new entry."""
    place: Literal["under", "in-braces", "instead", "new-entry"]
    file: str | None
    """None if the config is no file."""
    is_shared: bool = False
    """Whether the lines also change other models, datasets or targets."""
    keys_to_remove: Sequence[str] = ()
    """Those that the entry would otherwise have twice."""


def paste_for(action: Action, case: Case, config_file: ConfigFile) -> Paste:
    entry, _ = case.dataset.entries.get(case.name, (case.name, ""))
    config, document = config_file.config, config_file.document
    file = document.name if document.lines else None
    written = document.content["models"][entry] if file else {}
    kept = {k: written[k] for k in written if not action.replaces_entry or k in WHERE_IT_RUNS}

    # A fix for one target may spoil another, so it gets an entry of its own. A path stays private.
    is_reused = _uses(config, entry) > 1
    if is_reused and (indent := document.indents.get(("models",))) and "path" not in written:
        own = {"datasets": [case.dataset.entry], "target": case.dataset.config.targets[0]}
        new = {f"{entry}-{case.dataset.name}": kept | action.changes | own}
        return Paste(_block(new, indent), "models", "new-entry", file)

    is_shared, indent = is_reused or case.name in case.dataset.entries, config_file.indent_of(entry)
    changes = action.changes | kept if action.replaces_entry else action.changes
    in_braces = file is not None and indent is None
    lines = _in_line(changes) if in_braces else _block(changes, indent or USUAL_INDENT)
    if action.replaces_entry:
        return Paste(lines, entry, "instead", file, is_shared)
    twice = [key for key in changes if key in written]
    return Paste(lines, entry, "in-braces" if in_braces else "under", file, is_shared, twice)


def _block(keys: dict[str, Any], indent: int) -> str:
    return textwrap.indent(_yaml(keys, in_braces=False), " " * indent)


def _in_line(keys: dict[str, Any]) -> str:
    return f"{_yaml(keys, in_braces=True)[1:-1]}, "


def _yaml(keys: dict[str, Any], in_braces: bool) -> str:
    return yaml.safe_dump(
        keys, default_flow_style=in_braces, sort_keys=False, allow_unicode=True, width=10_000
    ).strip()


def _uses(config: Config, entry: str) -> int:
    model = config.models[entry]
    datasets = [dataset for name, dataset in config.datasets.items() if model.runs_on(name)]
    return sum(1 if model.target else len(d.targets) for d in datasets)


def apply_command(correction_path: str) -> str:
    return shlex.join(["reportgen", "apply", correction_path, "NEW.csv", "--out", "CALIBRATED.csv"])
