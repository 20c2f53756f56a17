"""File names made from users' names."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from reportgen.results.evaluation import Evaluation

LONGEST_BYTES = 90
UNSAFE = re.compile(r'[<>:"/\\|?*]|^[\s.-]|[\s.-]$|(?<=-)-|(?<=\.)\.')


@dataclass(frozen=True)
class FileNames:
    """Where the files of each dataset and model lie in a run's folder."""

    datasets: dict[str, str]
    models: dict[str, str]

    @classmethod
    def of(cls, evaluations: Sequence[Evaluation]) -> Self:
        return cls(
            safe_names(list({evaluation.dataset for evaluation in evaluations})),
            safe_names(list({evaluation.model for evaluation in evaluations})),
        )

    def stem(self, evaluation: Evaluation) -> str:
        return f"{self.datasets[evaluation.dataset]}--{self.models[evaluation.model]}"

    def correction(self, evaluation: Evaluation) -> str:
        return f"corrections/{self.stem(evaluation)}.json"

    def table(self, evaluation: Evaluation, name: str) -> str:
        if name in ("predictions", "candidates"):
            return f"{name}/{self.stem(evaluation)}.csv"
        return f"tables/{self.stem(evaluation)}--{name}.csv"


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
