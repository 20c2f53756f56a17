"""Where a correction that varies from row to row moves and resizes the forecasts, in words."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from reportgen import words
from reportgen.analysis.evidence import WIDTH
from reportgen.arrays import Floats
from reportgen.config.model_base import BY_PREDICTION
from reportgen.corrections import Correction
from reportgen.corrections.counts import spread_out
from reportgen.corrections.effects import Inputs
from reportgen.rows.observations import Feature, Predictions
from reportgen.rows.regions import Regions

# Changes smaller than these are not worth a word: in the log of a width, and in widths.
SLIGHT_FACTOR, SLIGHT_SHIFT = 0.15, 0.3
# A place is named only if it differs from another by this many slight changes.
CLEAR_DIFFERENCE = 1.5
LONGEST_STEP = 140
MOST_ROWS_DESCRIBED = 20_000
THIRDS = ("low", "in the middle of its range", "high")


class Aspect(NamedTuple):
    down: str
    up: str
    noun: str
    slight: float


SIZE = Aspect("narrow", "widen", "the error bars", SLIGHT_FACTOR)
POSITION = Aspect("lower", "raise", "the predictions", SLIGHT_SHIFT)


@dataclass(frozen=True)
class Adjustment:
    """Read off the rows themselves, since effects that overlap may cancel."""

    log_factors: Floats
    shifts: Floats
    """In corrected widths."""
    divisions: list[Regions]
    """The ways to divide the rows that a sentence may use, the plainest first."""
    target: str

    @classmethod
    def of(
        cls, correction: Correction, raw: Predictions, target: str, only_named: bool = False
    ) -> Self:
        """`only_named` is for a correction that varies along one column, or else the prediction."""
        raw = raw.take(slice(None, None, 1 + len(raw.keys) // MOST_ROWS_DESCRIBED))
        inputs, old = Inputs.of(raw.observations), raw.forecast.unbounded
        if correction.counts:  # Rounding would hide any change of less than a count.
            correction, old = replace(correction, counts=False), spread_out(old.sorted())
        new = correction.correct(old, *inputs).unbounded
        if not (usable := (old.scale > 0) & (new.scale > 0)).any():
            return cls(np.empty(0), np.empty(0), [], target)
        named = [inputs.column(one.role, one.name) for one in correction.needed_columns]
        columns = [Feature(BY_PREDICTION, old.centre), *filter(None, named)]
        columns = columns[-1:] if only_named else [*columns, Feature(WIDTH, old.scale)]
        return cls(
            np.log(new.scale[usable] / old.scale[usable]),
            (new.quantile(0.5) - old.quantile(0.5))[usable] / new.scale[usable],
            [Regions.along(column.take(usable), 3) for column in columns],
            target,
        )

    @property
    def narrows_most_rows(self) -> bool:
        return bool(np.mean(self.log_factors < 0) > 2 / 3)

    @property
    def mean_shift(self) -> float:
        """In the widths before the correction, as Mean(z) is."""
        return float(np.mean(self.shifts * np.exp(self.log_factors))) if self.divisions else 0.0

    def in_words(self, is_biased: bool) -> str:
        """Empty if nothing changes by much. If both are too long, the faulty or larger aspect."""
        if not self.divisions:
            return ""
        sizing, moving = self._pattern(self.log_factors, SIZE), self._pattern(self.shifts, POSITION)
        is_mostly_shift = _strength(self.shifts, POSITION) > _strength(self.log_factors, SIZE)
        if not (sizing and moving):
            return sizing or moving
        if (is_biased or is_mostly_shift) and len(sizing + moving) <= LONGEST_STEP:
            return f"{moving}; {sizing}" if is_mostly_shift else f"{sizing}; {moving}"
        return moving if is_biased or is_mostly_shift else sizing

    def _pattern(self, amounts: Floats, aspect: Aspect) -> str:
        """Where `amounts` are least and most, along the column that tells most about them."""
        told = [one.sizes @ (one.means(amounts) - amounts.mean()) ** 2 for one in self.divisions]
        told[0] *= 2
        regions = self.divisions[int(np.argmax(told))]
        means = np.where(regions.sizes > 0, regions.means(amounts), np.nan)
        least, most = int(np.nanargmin(means)), int(np.nanargmax(means))
        lowered, raised = int(np.sum(means < -aspect.slight)), int(np.sum(means > aspect.slight))

        def there(at: int, alike: int, again: bool = False) -> str:
            factor = f" (×{words.number(np.exp(means[at]), 2)})" if aspect is SIZE else ""
            return self._place(regions, at, alike, again) + factor

        if lowered and raised:
            first = f"{aspect.down} {aspect.noun} {there(least, lowered)}"
            return f"{first}, and {aspect.up} them {there(most, raised, again=True)}"
        if not (lowered or raised):
            return ""
        step = f"{aspect.up if raised else aspect.down} {aspect.noun}"
        at = most if raised else least
        if means[most] - means[least] < CLEAR_DIFFERENCE * aspect.slight:
            if abs(amounts.mean()) < aspect.slight / 2:
                return ""
            if aspect is not SIZE:
                return step
            return f"{step} to about {words.number(np.exp(amounts.mean()), 2)} times their width"
        return f"{step}{', most of all' if lowered + raised > 1 else ''} {there(at, 1)}"

    def _place(self, regions: Regions, at: int, alike: int, again: bool) -> str:
        """`alike` counts the regions of which the same is true."""
        feature = regions.feature
        subjects = {WIDTH: "the stated uncertainty", BY_PREDICTION: f"the predicted {self.target}"}
        subject = "it" if again else subjects.get(feature.name, feature.name)
        is_one_value = not np.ptp(feature.values[regions.codes == at])
        if feature.name in subjects or not (is_one_value or feature.is_date):
            third = THIRDS[0 if at == 0 else 2 if at == len(regions) - 1 else 1]
            return f"where {subject} is {third}"
        value = words.shortened(regions.condition(at, at), 30)
        if feature.categories is not None and alike > 1:
            return f"for {'others' if again else f'some values of {subject}'}, such as {value}"
        return f"where {subject} is {value}"


def _strength(amounts: Floats, aspect: Aspect) -> float:
    return float(np.mean((amounts / aspect.slight) ** 2))
