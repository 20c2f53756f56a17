"""What a template may do: Jinja in a sandbox, with filters for numbers and text."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader, StrictUndefined
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup, escape

from reportgen import words

FILTERS = (
    words.number,
    words.exact,
    words.fixed,
    words.percent,
    words.percent_range,
    words.level,
    words.count,
    words.listed,
    words.rows_named,
    words.day,
    words.moment,
)


class _Sandbox(SandboxedEnvironment):
    """A config names the folder of templates, and a config must not be able to run code."""

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # Results and arrays have methods that read and write files, so only their data is offered.
        plain = isinstance(obj, str | dict | list | datetime) or type(obj).__module__.startswith(
            "jinja2."
        )
        return super().is_safe_attribute(obj, attr, value) and (plain or not callable(value))


def environment_for(folders: Sequence[Path]) -> SandboxedEnvironment:
    """A template in an earlier folder takes the place of one in a later."""
    environment = _Sandbox(
        loader=ChoiceLoader([FileSystemLoader(folder, "utf-8-sig") for folder in folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # Folding constants costs more than a few renderings save.
        finalize=_without_control_characters,
    )
    environment.filters |= {function.__name__: function for function in FILTERS}
    environment.filters["with_code"] = _with_code
    environment.filters["visible_text"] = _visible_text
    environment.tests["mentioning"] = _mentions
    return environment


def _with_code(text: str) -> Markup:
    """Set the config keys that a message quotes in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(words.printable(text)))))


def _visible_text(html: str) -> str:
    """With what pictures say, and without code and names. `striptags` takes quadratic time."""
    hidden = r'<(code|pre|a|h3)\b.*?</\1>|<img src="[^"]*" alt=|<[^>]*>'
    return re.sub(hidden, " ", html, flags=re.DOTALL)


def _mentions(text: str, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", text, re.IGNORECASE))


def _without_control_characters(value: Any) -> Any:
    return words.printable(value) if type(value) is str else value
