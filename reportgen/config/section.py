"""What every section of the config shares."""

from collections import Counter
from collections.abc import Iterator

from pydantic import ConfigDict

from reportgen.documented import Documented

Faults = Iterator[tuple[str, str]]
"""A key of one section, and what is wrong with it."""


class Section(Documented):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    def faults(self) -> Faults:
        """The broken rules that tie this section's keys together."""
        return iter(())


def repeated(names: list[str]) -> list[str]:
    return [name for name, times in Counter(names).items() if times > 1]
