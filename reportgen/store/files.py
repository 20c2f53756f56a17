"""Recognising a file that reportgen wrote, and making it survive a power cut."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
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
    def of(cls, path: Path, sha256: str | None = None) -> Self:
        stat = path.stat()
        mtime_ns = stat.st_mtime_ns if stat.st_size > LARGE_BYTES else None
        return cls(size=stat.st_size, sha256=sha256 or sha256_of(path), mtime_ns=mtime_ns)

    def matches(self, path: Path) -> bool:
        if path.is_symlink() or not path.is_file():
            return False
        stat = path.stat()
        if stat.st_size != self.size:
            return False
        return stat.st_mtime_ns == self.mtime_ns or sha256_of(path) == self.sha256


def write_twice(parts: Iterable[bytes], path: Path, copy: Path) -> Stamp:
    """Write a file and a copy of it in one pass, however large it is."""
    digest = hashlib.sha256()
    with path.open("wb") as first, copy.open("wb") as second, ThreadPoolExecutor(1) as background:

        def take(part: bytes) -> None:
            digest.update(part)
            for file in (first, second):
                if file.tell() > LARGE_BYTES and sys.platform == "linux":
                    # Starts the disk on what is written, and frees its memory for what follows.
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                file.write(part)

        taken = background.submit(take, b"")
        for part in parts:  # Each is made while the one before it is written.
            taken.result()
            taken = background.submit(take, part)
        taken.result()
    shutil.copystat(path, copy)
    return Stamp.of(path, digest.hexdigest())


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
