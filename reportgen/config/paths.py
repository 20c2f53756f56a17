"""The files that a path, a folder or a pattern in a config stands for."""

import glob
import os
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
TABLES = (".csv", ".tsv", ".txt", *WORKBOOKS, *JSON, *PARQUET)
_NOT_DATA = (".", "_", "~$")
"""How the names of hidden files, Spark's markers and Office's locks begin."""


def resolved(folder: Path, path: str) -> Path:
    return folder / _portable(path)


def root_of(path: Path) -> Path:
    """The part of a pattern before its first * or ?. For any other path, all of it."""
    return Path(*takewhile(lambda part: not {"*", "?"} & set(part), path.parts))


def folders_between(root: Path, file: Path) -> list[Path]:
    """From the innermost, and without the root itself."""
    return [folder for folder in file.parents if root in folder.parents]


def table_files(folder: Path, source: str) -> list[Path]:
    """The files of a path, a folder or a pattern. Brackets in a name stand for themselves."""
    path = resolved(folder, source)
    if os.path.isfile(path):  # noqa: PTH113 (Path's may raise)
        return [path]
    literal = str(_portable(source)).replace("[", "[[]")
    found = [folder / name for name in glob.glob(literal, root_dir=folder, recursive=True)]  # noqa: PTH207
    files = {file for file in found if file.is_file() and not file.name.startswith(_NOT_DATA)}
    if files:
        return sorted(files)
    files = {*files_in(inner) for inner in found}
    tables = {file for file in files if table_suffix(file) in TABLES}
    # Beside other tables, these are more likely to be notes and metadata.
    sure = {file for file in tables if table_suffix(file) not in (".txt", ".json")}
    return sorted(sure or tables or files)


def table_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def files_in(folder: Path) -> Iterator[Path]:
    """At any depth, but for hidden ones and those of a report."""
    for parent, folders, names in os.walk(folder):
        if ".reportgen" in folders:
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(_NOT_DATA)]
        yield from (Path(parent, name) for name in names if not name.startswith(_NOT_DATA))


def _portable(path: str) -> Path:
    """Backslashes are separators everywhere, so that a config from Windows travels."""
    return Path(os.path.expanduser(path.replace("\\", "/")))  # noqa: PTH111 (Path's may raise)
