"""Numbers and lists as they are written in sentences."""

import math
import re
from collections.abc import Sequence
from datetime import datetime


def number(value: float, digits: int = 3) -> str:
    """Round to significant digits, with an exponent only for very large or small values."""
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits}g}".replace("-", "−")
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}")))))
    return f"{value:,.{decimals}f}".replace("-", "−")


def exact(value: float) -> str:
    """Write a measurement with the digits that tell it from others, up to six."""
    return f"{value:,.{6 if abs(value) < 1e6 else 15}g}".replace("-", "−")


def fixed(value: float) -> str:
    """Write a unitless value such as Std(z) with two decimals."""
    if abs(value) >= 100:
        return number(value)
    return f"{value:z.2f}".replace("-", "−")


def percent(share: float) -> str:
    """Write a share in whole percent, unless that would round a near miss to none or all."""
    near_an_end = 0.0005 < abs(share) < 0.0095 or 0.9905 < share < 0.9995
    return f"{100 * share:z,.{int(near_an_end)}f}%".replace("-", "−")


def percent_range(ends: tuple[float, float]) -> str:
    low, high = map(percent, ends)
    return high if low == high else f"{low.rstrip('%')} to {high}"


def level(share: float) -> str:
    """Write a quantile's level or an interval's stated share, such as 2.5%."""
    # An ensemble's ranks give odd levels such as 90.1%, whose last digit tells nobody anything.
    is_odd = 0.03 < share < 0.97 and round(200 * share, 6) % 1
    return f"{round(100 * share, 0 if is_odd else 1 if 0.01 <= share <= 0.99 else 4):g}%"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listed(items: Sequence[object], most: int = 8, total: int | None = None) -> str:
    """Join as "a, b and c". A long list ends in "and 5 more", counted from `total` if given."""
    names = [str(item) for item in items[:most]]
    rest = (len(items) if total is None else total) - len(names)
    if rest:
        names.append(f"{rest:,} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def rows_named(rows: Sequence[int], most: int = 8, total: int | None = None) -> str:
    return f"{'row' if (total or len(rows)) == 1 else 'rows'} {listed(rows, most, total)}"


def shortened(text: str, most: int = 110) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def lowered(text: str) -> str:
    return text[0].lower() + text[1:]


def with_article(amount: str) -> str:
    """Such as "an 80%", as it is spoken."""
    return f"{'an' if re.match(r'8|1[18](?![0-9])', amount) else 'a'} {amount}"


def day(when: datetime) -> str:
    return f"{when.day} {when:%B %Y}"


def moment(when: datetime) -> str:
    return f"{day(when)}, {when:%H:%M} UTC"


def printable(text: str) -> str:
    """Make text safe to show beside other text.

    Control characters break PDF metadata and can steer a terminal. Those that set the direction
    of writing would reverse whatever follows them.
    """
    if text.isprintable():
        return text
    text = re.sub(r"[\u202a-\u202e\u2066-\u2069]", "", text)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text)


def left_out(reasons: dict[str, str]) -> list[str]:
    return [
        f"Left out {listed([name for name in reasons if reasons[name] == reason], 20)}: {reason}."
        for reason in dict.fromkeys(reasons.values())
    ]
