"""YAML text to plain values, remembering the line of each key.

Scalars stay text, and the schema converts those that it wants as numbers or booleans. That is why
a column called NO or 010 needs no quotes. Only an estimator's `params` have no schema to ask.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from reportgen.errors import InputError

MOST_VALUES = 100_000
MOST_DEPTH = 20

Keys = tuple[str | int, ...]

_LETTERS_TO_A_VALUE = 100
_NULLS = ("", "~", "null", "Null", "NULL")
_CONSTANTS = {"true": True, "false": False, "none": None}
_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?\.inf", re.IGNORECASE)


@dataclass
class Document:
    """The content of a config file."""

    name: str
    content: Any = None
    lines: dict[Keys, int] = field(default_factory=dict)
    indents: dict[Keys, int] = field(default_factory=dict)
    """For each mapping that is written as a block, the column at which its keys stand."""
    faults: list[tuple[int, str]] = field(default_factory=list)
    """Lines and messages, for faults that do not stop the reading."""
    _values: int = 0

    @classmethod
    def parse(cls, name: str, text: bytes) -> Document:
        document = cls(name)
        try:
            root = yaml.compose(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            raise InputError(_syntax_message(name, error)) from None
        except yaml.YAMLError, ValueError, OverflowError:
            raise InputError(f"{name} is not plain UTF-8 text. Save it as UTF-8.") from None
        except RecursionError:
            raise InputError(f"{name} is nested too deeply to be a config.") from None
        document.content = None if root is None else document._value(root, ())
        return document

    def _value(self, node: yaml.Node, keys: Keys) -> Any:
        line = node.start_mark.line + 1
        self.lines.setdefault(keys, line)
        self._count(node, len(keys))
        if not re.fullmatch(r"tag:yaml.org,2002:(str|seq|map|int|float|bool|null)", node.tag):
            self.faults.append((line, "a config holds only plain values. Remove the ! tag."))
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item, (*keys, at)) for at, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            return _scalar(node, typed=keys[:1] == ("models",) and keys[2:3] == ("params",))
        if isinstance(node, yaml.MappingNode) and not node.flow_style:
            self.indents[keys] = node.value[0][0].start_mark.column
        content = {}
        for name, (key_line, child) in self._entries(node, len(keys)).items():
            self.lines[(*keys, name)] = key_line
            content[name] = self._value(child, (*keys, name))
        return content

    def _entries(self, node: yaml.Node, depth: int) -> dict[str, tuple[int, yaml.Node]]:
        """A mapping's own entries, over those that it merges in with <<."""
        own: dict[str, tuple[int, yaml.Node]] = {}
        merged: dict[str, tuple[int, yaml.Node]] = {}
        for key, child in node.value:
            line = key.start_mark.line + 1
            self._count(key, depth)
            if not isinstance(key, yaml.ScalarNode):
                self.faults.append((line, "a key must be a name. Put it in quotes."))
            elif key.value == "<<" and not key.style:
                for parent in child.value if isinstance(child, yaml.SequenceNode) else [child]:
                    if isinstance(parent, yaml.MappingNode):
                        merged = self._entries(parent, depth + 1) | merged
                    else:
                        self.faults.append((line, "<< takes the alias of a mapping."))
            elif key.value in own:
                both = f"on line {own[key.value][0]} and line {line}"
                self.faults.append((line, f"{key.value!r} is given twice, {both}. Keep one."))
            else:
                own[key.value] = line, child
        return merged | own

    def _count(self, node: yaml.Node, depth: int) -> None:
        self._values += 1 + len(node.value) // _LETTERS_TO_A_VALUE
        line = node.start_mark.line + 1
        if self._values > MOST_VALUES or depth > MOST_DEPTH:
            raise InputError(
                f"{self.name}, line {line}: with its aliases expanded, the config has more than "
                f"{MOST_VALUES:,} values or {MOST_DEPTH} levels. Use fewer aliases, or split it."
            )


def _scalar(node: yaml.ScalarNode, typed: bool) -> Any:
    text = node.value
    if node.style:
        # An escape such as "\ud800" gives text that cannot be written out again.
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if text in _NULLS:
        return None
    if not typed:
        return text
    if re.fullmatch(r"[-+]?\d[\d_]{0,30}", text):
        return int(text.replace("_", ""))
    if _DECIMAL.fullmatch(text):
        return float(text.lower().replace(".inf", "inf"))
    # scikit-learn has options spelt "none", so only Python's own spelling means null.
    return text if text == "none" else _CONSTANTS.get(text.lower(), text)


def _syntax_message(name: str, error: yaml.MarkedYAMLError) -> str:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    start = error.context_mark.line + 1 if error.context_mark else line
    context = f" ({error.context} from line {start})" if start != line else ""
    return (
        f"{name}, line {line}: this is not valid YAML: {error.problem}{context}. Indent with "
        "spaces, and put 'single quotes' around text that holds : # % * [ ] { } or a backslash."
    )
