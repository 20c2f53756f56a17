"""JSON: a list of records, one record to a line, or an ALchemist session."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from reportgen.config.datasets import Reading
from reportgen.errors import InputError
from reportgen.readers.formats.text import decoded
from reportgen.readers.frames import frame_table, text_cells
from reportgen.readers.table import Table, check_size


def read_json(path: Path, reading: Reading) -> Table:
    content = _parsed(path.name, decoded(path, reading.encoding).text)
    match content:
        case {"experiments": {"data": records}, "search_space": {"variables": list(variables)}}:
            return _declaring(_table(path.name, records, reading), variables)
        case {"columns": list(names), "data": [list(), *_] as rows}:
            if all(isinstance(row, list) and len(row) == len(names) for row in rows):
                content = [dict(zip(map(str, names), row, strict=True)) for row in rows]
        case dict():
            lists = [value for value in content.values() if isinstance(value, list)]
            if len(records := [value for value in lists if _are_records(value)]) == 1:
                content = records[0]
            elif lists and len(lists) == len(content):
                columns = {name: text_cells(values) for name, values in content.items()}
                return frame_table(path.name, columns, reading)
            elif _are_records(by_row := list(content.values())) and "0" in by_row[0]:
                # The default layout of pandas: each column maps row labels to values.
                content = [{name: content[name].get(row) for name in content} for row in by_row[0]]
    return _table(path.name, content, reading)


def _declaring(table: Table, variables: list[Any]) -> Table:
    """With the search space of an ALchemist session."""
    types = {
        str(variable.get("name")): str(variable.get("type")).lower()
        for variable in variables
        if isinstance(variable, dict)
    }
    columns = (replace(c, is_category=types.get(c.name) == "categorical") for c in table.columns)
    return replace(table, columns=tuple(columns), variables=tuple(types))


def _parsed(name: str, text: str) -> Any:
    """One JSON value, or the list of them if there are several. Numbers stay as written."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            keys = [key for key, _ in pairs]
            raise InputError(f"{name} gives {max(keys, key=keys.count)!r} twice in one record.")
        return record

    decoder = json.JSONDecoder(parse_float=str, parse_int=str, object_pairs_hook=unique)
    values, at = [], 0
    try:
        while at < len(text):
            if text[at].isspace():
                at += 1
            else:
                value, at = decoder.raw_decode(text, at)
                values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}). Export it again."
        ) from None
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a table.") from None
    return values[0] if len(values) == 1 else values


def _are_records(value: Any) -> bool:
    return bool(value) and isinstance(value, list) and all(isinstance(row, dict) for row in value)


def _table(name: str, records: Any, reading: Reading) -> Table:
    if not _are_records(records):
        raise InputError(
            f'{name} holds no list of records such as [{{"x": 1, "y": 2}}, ...] and no ALchemist '
            "experiments. Export the measurements as CSV. From BayBE, use campaign.measurements."
        )
    keys = dict.fromkeys([*record for record in records])
    check_size(name, len(records), len(keys))
    columns = {key: text_cells([record.get(key) for record in records]) for key in keys}
    return frame_table(name, columns, reading)
