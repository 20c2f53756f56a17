"""Pydantic models whose JSON Schema gives each field's docstring as its description."""

import ast
import inspect
from itertools import pairwise
from typing import Any

from pydantic import BaseModel


class Documented(BaseModel, defer_build=True):
    # `use_attribute_docstrings` would parse the source at each start, for a tenth of a second.
    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: Any, handler: Any) -> Any:
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema)["properties"]
        docstrings: dict[str, str] = {}
        for owner in reversed(cls.__mro__[: cls.__mro__.index(Documented)]):
            docstrings |= _field_docstrings(owner)
        for name, field in cls.model_fields.items():
            if name in docstrings and (key := field.alias or name) in properties:
                properties[key].setdefault("description", docstrings[name])
        return schema


def _field_docstrings(model: type) -> dict[str, str]:
    found = {}
    for statements in pairwise(ast.parse(inspect.getsource(model)).body[0].body):  # type: ignore[attr-defined]
        match statements:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return found
