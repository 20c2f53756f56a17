"""What a reader copies out of the report: lines for the config, and the command for new rows."""

import shlex
import textwrap
from dataclasses import dataclass

import yaml

from reportgen.config.loading import ConfigFile
from reportgen.config.schema import Config
from reportgen.models.predicting import Case
from reportgen.results.actions import Action

# As in the manual, and in the configs that `init` writes.
USUAL_INDENT = 4


@dataclass(frozen=True)
class Paste:
    """An action's lines, laid out as the entry that they go into is."""

    lines: str
    entry: str
    is_shared: bool
    """Whether the entry stands for several models, or serves several datasets or targets."""
    file: str | None
    """None if the config is no file."""
    in_braces: bool
    replaces_entry: bool
    keys_to_remove: list[str]
    """Those that the entry would otherwise have twice."""


def paste_for(action: Action, case: Case, config_file: ConfigFile) -> Paste:
    entry, _ = case.dataset.entries.get(case.name, (case.name, ""))
    document, indent = config_file.document, config_file.indent_of(entry)
    present = config_file.config.models[entry].model_dump(include={"datasets"}, exclude_unset=True)
    changes = action.changes | present if action.replaces_entry else action.changes
    in_braces = bool(document.lines) and indent is None
    text = yaml.safe_dump(
        changes, default_flow_style=in_braces, sort_keys=False, allow_unicode=True, width=10_000
    ).strip()
    return Paste(
        lines=f"{text[1:-1]}, "
        if in_braces
        else textwrap.indent(text, " " * (indent or USUAL_INDENT)),
        entry=entry,
        is_shared=case.name in case.dataset.entries or _uses(config_file.config, entry) > 1,
        file=document.name if document.lines else None,
        in_braces=in_braces,
        replaces_entry=action.replaces_entry,
        keys_to_remove=[
            key
            for key in changes
            if not action.replaces_entry and ("models", entry, key) in document.lines
        ],
    )


def _uses(config: Config, entry: str) -> int:
    model = config.models[entry]
    datasets = [dataset for name, dataset in config.datasets.items() if model.runs_on(name)]
    return sum(1 if getattr(model, "target", None) else len(d.targets) for d in datasets)


def apply_command(correction_path: str) -> str:
    return shlex.join(["reportgen", "apply", correction_path, "NEW.csv", "--out", "CALIBRATED.csv"])
