"""What further fits of a model showed."""

from reportgen.results.base import Interval, Part, Result


class LearningPoint(Result):
    rows: int
    rmse: float
    std_z: float | None
    crossed_share: float | None


class Learning(Result):
    """Error on fixed held-out rows as the training data grows."""

    ordered: bool
    """True when rows were added along `order`, false when at random."""
    points: list[LearningPoint]
    more_data_helps: bool | None
    """Null when the data cannot tell."""
    gain: float | None = None
    """The share by which the last step of the curve lowered WIS."""
    gain_interval: Interval | None = None
    """Its 90% confidence interval."""
    answer: str = ""
    """Whether more data helps, in one sentence."""
    message: str


class ForwardCoverage(Result):
    """How often an interval held when each step of `order` was predicted from earlier ones."""

    level: float
    rows: int
    forward: float
    k_fold: float
    """On the same rows."""
    differs: bool
    """By at least 5 points, and beyond chance."""
    message: str


class LineCrossing(Result):
    """Where the fitted lines of two adjacent levels meet."""

    lower: float
    upper: float
    x: float
    y: float
    inside: bool
    """Whether x is within the range of the data."""


class Coefficient(Result):
    term: str
    level: float
    value: float
    interval: Interval | None
    """95% bootstrap confidence interval. Null for a fit with too many terms."""


class Curves(Result):
    """Quantiles fitted to all rows, followed along one feature with the others held typical."""

    along: str
    grid_points: int
    crossed_points: int
    line_crossings: list[LineCrossing]
    coefficients: list[Coefficient]
    message: str


class ModelDetails(Part):
    description: str = ""
    learning: Learning | None = None
    curves: Curves | None = None
    forward_coverage: ForwardCoverage | None = None
