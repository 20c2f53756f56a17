"""pydantic's validation errors in the config's own terms."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reportgen.config.document import Keys
from reportgen.config.names import suggestion
from reportgen.config.schema import Config, ModelConfig
from reportgen.config.section import Section

Problem = tuple[Keys, str]

KINDS: dict[str, type[Section]] = {
    get_args(model.model_fields["kind"].annotation)[0]: model
    for model in get_args(get_args(ModelConfig)[0])
}
_SHAPES = {
    "dict_type": "keys with values",
    "model_type": "keys with values",
    "model_attributes_type": "keys with values",
    "list_type": "a list, such as [a, b]",
    "string_type": "text (in quotes, if it holds brackets or a colon)",
}


def explain(error: ValidationError) -> Iterator[Problem]:
    problems = [(details["type"], *_explain(details)) for details in error.errors()]
    misspelt = [(keys[:-1], text) for kind, keys, text in problems if kind == "extra_forbidden"]
    for kind, keys, text in problems:
        # A misspelt key is one mistake, though it also leaves the right key missing.
        offer = f"Did you mean {keys[-1]!r}?" if kind == "missing" else None
        if not any(offer and keys[:-1] == parent and offer in other for parent, other in misspelt):
            yield keys, text


def first_fault(error: ValidationError) -> tuple[str, str]:
    """For keys that come from options or arguments: the first that is wrong, and why."""
    keys, text = _explain(error.errors()[0])
    return str(keys[0]), text


def _explain(details: ErrorDetails) -> Problem:
    location, given, kind = details["loc"], details["input"], details["type"]
    keys = tuple(key for key in location if key != "[key]")
    if keys[:1] == ("models",):
        keys = keys[:2] + keys[3:]  # pydantic puts the model's kind after its name.
    match kind:
        case "extra_forbidden":
            return keys, _unknown_key(location)
        case "missing":
            return keys, "this key is required. Add it."
        case "union_tag_not_found":
            return keys, f"add the key `kind`, with one of {', '.join(KINDS)}."
        case "union_tag_invalid":
            tag = details["ctx"]["tag"]
            return (*keys, "kind"), f"{tag!r} is not a kind of model. {suggestion(tag, KINDS)}"
        case "literal_error":
            choices = details["ctx"]["expected"].split("'")[1::2]
            return keys, f"{_shown(given)} is not allowed. {suggestion(str(given), choices)}"
        case "value_error":
            return keys, str(details["ctx"]["error"])
        case "too_long":
            return keys, f"the limit is {details['ctx']['max_length']} of these. Split them up."
        case "too_short":
            return keys, f"give at least {details['ctx']['min_length']}."
    wanted = (
        f"should be {_SHAPES[kind]}" if kind in _SHAPES else details["msg"].split(", unable")[0]
    )
    return keys, f"{wanted.removeprefix('Input ')}, not {_shown(given)}."


def _unknown_key(location: Keys) -> str:
    name, section = str(location[-1]), _section_at(location[:-1])
    owners = [kind for kind, model in KINDS.items() if name in _keys_of(model)]
    if owners and section in KINDS.values():
        return f"this key belongs only to models of kind {' or '.join(owners)}."
    return f"unknown key. {suggestion(name, _keys_of(section))}"


def _keys_of(section: type[Section]) -> list[str]:
    return [field.alias or name for name, field in section.model_fields.items()]


def _section_at(location: Keys) -> type[Section]:
    section: Any = Config
    steps = iter(location)
    for key in steps:
        annotation = section.model_fields[key].annotation
        if key in ("datasets", "models", "per_target"):
            next(steps)  # The entry's name.
            section = KINDS[str(next(steps))] if key == "models" else get_args(annotation)[1]
        else:
            section = (get_args(annotation) or [annotation])[0]
    return section


def _shown(given: object) -> str:
    if given is None:
        return "an empty value"
    return repr(given)[:60] if isinstance(given, str | int | float) else f"a {type(given).__name__}"
