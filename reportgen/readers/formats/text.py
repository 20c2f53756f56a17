"""Bytes to text."""

import codecs
from pathlib import Path
from typing import NamedTuple

from webencodings import Encoding, IncrementalDecoder


class Decoded(NamedTuple):
    text: str
    encoding: str


def decoded(path: Path, encoding: str | None, most_bytes: int = -1) -> Decoded:
    """A file, or its start. A byte-order mark overrides the encoding, which is UTF-8 by default."""
    codec = codecs.lookup(encoding or "utf-8")
    decoder = IncrementalDecoder(Encoding(codec.name, codec), "strict")
    with path.open("rb") as file:
        text = decoder.decode(file.read(most_bytes), final=not file.peek())
    return Decoded(text, decoder.encoding.name)
