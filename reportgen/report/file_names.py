"""File names made from users' names."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

LONGEST_BYTES = 90
UNSAFE = re.compile(r'[<>:"/\\|?*]|^[\s.-]|[\s.-]$|(?<=-)-|(?<=\.)\.')


def safe_names(names: Sequence[str]) -> dict[str, str]:
    """Keep each name if every file system can, and else shorten it and add a digest."""
    folded = [unicodedata.normalize("NFKC", name).casefold() for name in names]
    return {
        name: _safe(name, clashes=folded.count(fold) > 1)
        for name, fold in zip(names, folded, strict=True)
    }


def _safe(name: str, clashes: bool) -> str:
    printable = "".join(character if character.isprintable() else "_" for character in name)
    cleaned = UNSAFE.sub("_", printable).encode()[:LONGEST_BYTES].decode(errors="ignore")
    if cleaned == name and name and not clashes:
        return name
    return f"{cleaned}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:6]}"
