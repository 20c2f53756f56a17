"""Recognising a file that reportgen wrote, and making it survive a power cut."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from reportgen.digests import LARGE_BYTES, sha256_of


class Stamp(BaseModel, frozen=True, defer_build=True):
    """A file as it was written."""

    size: int
    sha256: str
    mtime_ns: int | None
    """Spares a large file from being read again. Small ones are always compared by content."""

    @classmethod
    def of(cls, path: Path) -> Self:
        stat = path.stat()
        mtime_ns = stat.st_mtime_ns if stat.st_size > LARGE_BYTES else None
        return cls(size=stat.st_size, sha256=sha256_of(path), mtime_ns=mtime_ns)

    def matches(self, path: Path) -> bool:
        if path.is_symlink() or not path.is_file():
            return False
        stat = path.stat()
        if stat.st_size != self.size:
            return False
        return stat.st_mtime_ns == self.mtime_ns or sha256_of(path) == self.sha256


def files_in(folder: Path) -> list[str]:
    """Name everything under a folder that is not itself a plain folder."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def sync(paths: Iterable[Path]) -> None:
    """Flush files and folders to the disk. Some file systems only report being full here."""
    windows = os.name == "nt"
    for path in paths:
        if windows and path.is_dir():
            continue
        descriptor = os.open(path, os.O_RDWR if windows else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
