"""The SHA-256 of a file, and the assurance that it is that of the bytes which were read."""

import hashlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

from reportgen.errors import InputError

FileState = tuple[int, int, int, int] | None

READ_ATTEMPTS = 3
LARGE_BYTES = 16_000_000


def sha256_of(path: Path) -> str:
    """A large file is read once while it stays untouched. A small one can be rewritten within one
    tick of the clock, and so is always read."""
    digest = _digest if path.stat().st_size > LARGE_BYTES else _digest.__wrapped__
    return digest(path.absolute(), state_of(path))


@lru_cache(maxsize=64)
def _digest(path: Path, _state: FileState) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def state_of(path: Path) -> FileState:
    """Differs once a file has been written to or replaced, even with the bytes that it had."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def read_with_sha256[T](path: Path, read: Callable[[], T]) -> tuple[T, str]:
    """Call `read` while hashing the file, and start again if it is written to meanwhile."""
    for _ in range(READ_ATTEMPTS):
        before = state_of(path)
        with ThreadPoolExecutor(1) as background:
            digest = background.submit(sha256_of, path)
            try:
                outcome = read(), digest.result()
            except Exception:
                if state_of(path) == before:
                    raise
                continue
        if state_of(path) == before:
            return outcome
    raise InputError(
        f"{path.name} keeps changing while it is read. Run again once it has been written."
    )
