"""What a column's name suggests about it."""

import re
from collections.abc import Sequence

from reportgen.config.names import folded

ROW_INDEX = re.compile(r"index|unnamed:?\d+|indexlevel\d+|rownames|\.\.\.1")
"""The folded names that pandas and R give to their row labels."""
COUNTER = re.compile(
    rf"{ROW_INDEX.pattern}|#|n[or]\.?|num(ber)?|idx|row|entry|name|obs"
    r"|(run|exp(eriment)?|sample|trial|test|row|entry|case|serial|record)\.?(#|n[or]\.?|num(ber)?|index)?"
)
"""For folded names."""
IDENTIFIER = re.compile(r"(?i:^(uu)?id$|[\s_.-]id$)|[a-z]I[dD]$")
SETTING = re.compile(r"(?i)temp|time|year|dose|conc|press|^([abcdtxz]_?\d*|ph|age|days?|hours?)$")
"""Something that an experimenter sets."""
PLAIN_SETTING = re.compile(
    r"(?i)temp|time|year|dose|conc|press|load|^(x_?\d*|ph|age|days?|hours?)$"
)
"""Without the letters that may stand for anything."""
QUANTITY = re.compile(rf"{SETTING.pattern}|[(\[/%°]")
MODEL_COLUMNS = ("model_id", "model", "team", "team_abbr", "model_abbr")
TARGET_DATES = ("target_end_date", "target_date")


def word(pattern: str) -> re.Pattern[str]:
    """Finds a whole word of a name in any style: gp_std, GP STD, gpStd, ystd."""
    start = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?<=\by))"
    return re.compile(rf"{start}(?i:{pattern})(?![a-z])(?!(?<=[A-Z])[A-Z])")


def unit_of(name: str) -> str:
    """The end of a name such as Yield (%) or Yield /%."""
    unit = re.search(r"(?<=.)\s*(\([^(]*\)|\[[^\[]*\]|/[^)\]]*)$", name)
    return unit[0] if unit else ""


_MEASURED = word("true|truth|obs|observed|actuals?|measured|exp|test|mean|avg|average|pct")


def stem_of(target: str) -> re.Pattern[str]:
    """Finds what names the target's quantity in other columns: the Yield of Yield_mean (%)."""
    bare = target.removesuffix(unit_of(target))
    stems = (re.findall(r"[^\W_]+", name) for name in (bare, _MEASURED.sub(" ", bare), "y"))
    return word("|".join(r"[\W_]*".join(parts) for parts in stems if parts))


_OUTCOME = word(
    "yield|yld|conv|conversion|selectivity|ton|turnover|tof|ee|sty|e.?factor|(im)?purity"
)
_EARLIER = word("prev|previous|prior|last|lag|lagged|initial|start|starting|feed|pre|before")


def are_outcomes(name: str, target: str) -> bool:
    """Whether both are named as results of one reaction."""
    return bool(_OUTCOME.search(name) and _OUTCOME.search(target) and not _EARLIER.search(name))


_HINDSIGHT = word(
    "err(or)?s?|resid(ual)?s?|[ms]?ape|r?mse|mae|loss|crps|wis|pinball|nll|pit|z.?score|hits?"
    "|miss(ed|es)?|covered|coverage|inside|outside|within|outliers?|anomaly|correct|winner|best"
)
RATING = word("grade|rating|rank|score|quality|class|status|result|outcome|success|flag")
"""Often given to a result, but also to an input."""
_VERDICTS = re.compile(
    "hit|miss(ed)?|pass(ed)?|fail(ed)?|good|bad|ok|in(side)?|out(side|lier)?|over|under|above|below"
)


def are_truth_values(labels: Sequence[str]) -> bool:
    return set(map(folded, labels)) <= {"true", "false", "t", "f", "yes", "no", "y", "n"}


def names_hindsight(name: str, labels: Sequence[str]) -> bool:
    """Whether a column's name, or most of its labels, say how a forecast or a run turned out."""
    verdicts = sum(bool(_VERDICTS.fullmatch(folded(label))) for label in labels)
    return 2 * verdicts > len(labels) or bool(_HINDSIGHT.search(name) and not _EARLIER.search(name))


def is_other_measurement(name: str, target: str) -> bool:
    """Such as sales_lag1, pay_2024 beside pay_2025, or the conversion beside a yield."""
    is_sibling = re.sub(r"\d+", "0", name) == re.sub(r"\d+", "0", target)
    is_other = are_outcomes(name, target) and not stem_of(target).search(name)
    return bool(is_sibling or is_other or _EARLIER.search(name))


def is_origin(key: str) -> bool:
    """Whether this column says when a forecast was made."""
    made = r"(forecast|reference|origin|issue)(date|time|week)|^(origin|cutoff|asof)$"
    return bool(re.search(made, folded(key)))


def shares_truth(key: str) -> bool:
    """Whether forecasts that differ only in this column are of the same observed value."""
    ahead = r"horizon|ahead|^lead|^step|scenario|^round|^model|^(target|h)$"
    return is_origin(key) or bool(re.search(ahead, folded(key)))
