"""What was read, and what was left unread."""

from reportgen import words
from reportgen.results.base import Result


class SourceFile(Result):
    name: str
    """The file's name without its folder."""
    sha256: str


class DroppedRows(Result):
    reason: str
    """Such as "Yield is empty"."""
    count: int
    rows: list[int]
    """The first 1,000 row numbers."""

    def in_words(self) -> str:
        named = words.rows_named(self.rows, total=self.count)
        return f"Dropped {words.count(self.count, 'row')}, because {self.reason}: {named}."
