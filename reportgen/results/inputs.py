"""What was read, and what was left unread."""

from reportgen import words
from reportgen.results.base import Result


class SourceFile(Result):
    name: str
    """The file's name without its folder, or its path within a dataset's folder."""
    sha256: str


class DroppedRows(Result):
    reason: str
    """Such as "Yield is empty"."""
    count: int
    rows: list[int]
    """The first 1,000 row numbers."""
    file: str | None = None
    """Which of a table's several files the rows are in."""
    waiting: bool = False
    """Whether their outcome has only not arrived yet."""

    def in_words(self) -> str:
        numbers = words.rows_named(self.rows, total=self.count) if self.rows else None
        named = " of ".join(filter(None, [numbers, self.file]))
        rows = words.count(self.count, "row")
        if self.waiting:
            return f"{rows} waiting for an outcome, as {self.reason}: {named}."
        return f"Dropped {rows}, because {self.reason}: {named}."
