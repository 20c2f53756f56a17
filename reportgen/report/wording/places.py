"""Places in a table, as sentences name them."""

from collections.abc import Sequence

from reportgen.analysis.cycles import CYCLES
from reportgen.analysis.evidence import WIDTH
from reportgen.config.model_base import BY_PREDICTION
from reportgen.results.checks import Stretch
from reportgen.rows.observations import Feature
from reportgen.rows.regions import value_in_words


def subject_in_words(name: str) -> str:
    """A column by its name, and what is derived with an article."""
    return f"the {name}" if name in (BY_PREDICTION, WIDTH, *CYCLES) else name


def region_in_words(
    where: Sequence[Stretch], features: Sequence[Feature], after: Sequence[Stretch] = ()
) -> str:
    """Such as "where x is 5 or more and kind is a". `after` is a place that was just named."""
    by_name = {feature.name: feature for feature in features}
    again = len(where) == len(after) == 1 and where[0].along == after[0].along
    if again and _meet(where[0], after[0], by_name.get(where[0].along)):
        return "elsewhere"
    conditions = [
        f"{'it' if again else subject_in_words(stretch.along)} is "
        f"{_condition(stretch, by_name.get(stretch.along))}"
        for stretch in where
    ]
    return f"where {' and '.join(conditions)}"


def _meet(one: Stretch, other: Stretch, feature: Feature | None) -> bool:
    """Whether they would read as "5 or more" and "5 or less"."""
    if feature is None or one.category is not None:
        return False
    ends = _ends(one, feature)
    return None in ends and ends == _ends(other, feature)[::-1]


def _ends(stretch: Stretch, feature: Feature) -> list[str | None]:
    ends = stretch.low, stretch.high
    return [None if end is None else value_in_words(feature, end) for end in ends]


def _condition(stretch: Stretch, feature: Feature | None) -> str:
    if stretch.category is not None or feature is None:
        return stretch.category or ""
    low, high = _ends(stretch, feature)
    if low is None:
        return f"{high} or {'earlier' if feature.is_date else 'less'}"
    if high is None:
        return f"{low} or {'later' if feature.is_date else 'more'}"
    return low if low == high else f"{low} to {high}"
