"""Each model's losses, matched row for row with those of any other."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from reportgen.analysis.baselines import losses_of
from reportgen.analysis.comparison.pairs import PairedLosses
from reportgen.analysis.stats.panel import series_of
from reportgen.arrays import Floats, Ints, Mask, Selection
from reportgen.caching import cached_property
from reportgen.rows.clusters import Clusters
from reportgen.rows.dependence import Dependence
from reportgen.rows.observations import Observations, Predictions

FEWEST_ROWS = 3
# A pair that shares less than this of the largest overlap is too noisy to count in full.
FULL_OVERLAP = 0.25
ALL = slice(None)


@dataclass(frozen=True)
class Scored:
    """One model's rows in the order of their keys, each once, with its mean loss over repeats."""

    observations: Observations
    keys: Ints
    losses: Floats
    places: Ints | None = None
    """Where each of the predictions went. None if they kept their places."""

    @classmethod
    def of(cls, predictions: Predictions, levels: list[float]) -> Scored:
        observations, keys = predictions.observations, predictions.keys
        losses = losses_of(predictions, levels)
        if predictions.repeats == 1 and (keys[1:] > keys[:-1]).all():
            return cls(observations, keys, losses)
        # A row's first repeat has the key that the other models give it.
        names = observations.rows if predictions.repeats > 1 else keys
        _, first, places = np.unique(names, return_index=True, return_inverse=True)
        scored = cls(observations.take(first), keys[first], losses, places)
        return replace(scored, losses=scored.by_row(losses))

    def by_row(self, values: Floats | Mask) -> Floats:
        """From one value for each prediction to one for each row."""
        if self.places is None:
            return np.asarray(values, float)
        return np.bincount(self.places, values) / np.bincount(self.places)

    @property
    def series(self) -> Clusters | None:
        return series_of(self.observations)

    @property
    def dependence(self) -> Dependence:
        return Dependence.of(self.observations)


@dataclass(frozen=True)
class Match:
    """The rows that a model shares with a reference, as positions in each."""

    model: Scored
    reference: Scored
    in_model: Selection
    in_reference: Selection

    @classmethod
    def of(cls, model: Scored, reference: Scored) -> Match | None:
        in_model: Selection = ALL
        in_reference: Selection = ALL
        if not np.array_equal(model.keys, reference.keys):
            places = np.searchsorted(reference.keys, model.keys)
            in_model = np.flatnonzero(reference.keys.take(places, mode="clip") == model.keys)
            in_reference = places[in_model]
        observed = model.observations.observed[in_model]
        agree = np.array_equal(observed, reference.observations.observed[in_reference])
        enough = agree and len(observed) >= FEWEST_ROWS
        return cls(model, reference, in_model, in_reference) if enough else None

    def paired(self, by_series: bool) -> PairedLosses:
        series = self.reference.series if by_series else None
        return PairedLosses(
            self.model.losses[self.in_model],
            self.reference.losses[self.in_reference],
            None if series is None else series.take(self.in_reference),
        )

    @cached_property
    def dependence(self) -> Dependence:
        """Only fitted models know about replicates, which make both models' rows dependent."""
        side, rows = self.reference, self.in_reference
        if side.observations.groups is None and self.model.observations.groups is not None:
            side, rows = self.model, self.in_model
        return side.dependence if rows is ALL else Dependence.of(side.observations.take(rows))


@dataclass(frozen=True)
class Tournament:
    """Every pair of models, on the rows that the two share."""

    log_ratios: dict[tuple[str, str], float]
    overlaps: dict[tuple[str, str], int]
    contested: dict[str, Mask]
    """For each model, the rows that another forecast too."""

    @classmethod
    def among(cls, models: dict[str, Scored], by_series: bool) -> Tournament:
        contested = {name: np.zeros(len(model.keys), bool) for name, model in models.items()}
        log_ratios, overlaps = {}, {}
        for first, second in combinations(models, 2):
            if match := Match.of(models[first], models[second]):
                paired = match.paired(by_series)
                log_ratios[first, second] = paired.log_ratio
                overlaps[first, second] = len(paired.losses)
                contested[first][match.in_model] = contested[second][match.in_reference] = True
        return cls(log_ratios, overlaps, contested)

    def connected(self) -> list[str]:
        """The largest set of models that a chain of pairs joins."""
        sets = {name: {name} for name in self.contested}
        for first, second in self.log_ratios:
            joined = sets[first] | sets[second]
            sets |= dict.fromkeys(joined, joined)
        largest = max(sets.values(), key=len)
        return [name for name in sets if name in largest]

    def log_scores(self) -> dict[str, float]:
        """The scores, up to a factor, that best explain the pairs' ratios. Lowest first.

        When every pair shares enough rows, each is the geometric mean of a model's ratios to all
        models: the relative skill of the R package scoringutils.
        """
        names = self.connected()
        pairs = {pair: ratio for pair, ratio in self.log_ratios.items() if pair[0] in names}
        design = np.zeros((len(pairs), len(names)))
        for row, (first, second) in enumerate(pairs):
            design[row, [names.index(first), names.index(second)]] = 1, -1
        overlaps = np.array([self.overlaps[pair] for pair in pairs])
        weights = np.sqrt(np.minimum(overlaps / (FULL_OVERLAP * overlaps.max()), 1))
        fitted = np.linalg.lstsq(design * weights[:, None], weights * list(pairs.values()))[0]
        # Rounded, so that models with equal scores keep their order.
        ranked = np.argsort(fitted.round(12), kind="stable")
        return {names[at]: float(fitted[at]) for at in ranked}
