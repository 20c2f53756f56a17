"""Predicts candidate experiments, and ranks them towards a goal before and after calibration."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from reportgen.advice.acquisition import Acquisition, Rule, acquisitions
from reportgen.advice.advising import Advice
from reportgen.analysis.replicates import first_alike
from reportgen.arrays import Floats, Ints, Mask
from reportgen.caching import cached_property
from reportgen.corrections import calibrated_columns
from reportgen.forecasts import Forecast
from reportgen.forecasts.levels import LevelPair
from reportgen.models.predicting import Predicted
from reportgen.results.experiments import Candidate
from reportgen.rows.dataset import Candidates
from reportgen.rows.observations import Feature, Observations

# A share of the measured range.
JUST_BEYOND = 0.1
INTERVAL = LevelPair.central(0.9)

Basis = Literal["improvement", "at-limit", "no-tail", "no-goal"]
"""What the order rests on: expected improvement, or the reason why that cannot give it."""


@dataclass(frozen=True)
class Ranking:
    candidates: Candidates
    forecast: Forecast
    calibrated: Forecast
    measured: tuple[Observations, ...]
    """The training rows, and any test rows."""
    sign: int
    """1 to maximise, -1 to minimise, and 0 only to predict."""

    @cached_property
    def best(self) -> float:
        """The best measurement so far."""
        return self.sign * max(float((self.sign * rows.observed).max()) for rows in self.measured)

    @property
    def limit(self) -> float | None:
        """The bound that the goal lies towards."""
        bound = self.measured[0].bounds[self.sign > 0]
        return bound if np.isfinite(bound) else None

    @property
    def basis(self) -> Basis:
        if not self.sign:
            return "no-goal"
        if self.limit is not None and self.sign * self.best >= self.sign * self.limit:
            return "at-limit"
        # Members and quantiles say nothing of results beyond them, which is where records lie.
        has_tail = self.forecast.is_whole and self.forecast.scale.any()
        return "improvement" if has_tail else "no-tail"

    @property
    def already_run(self) -> Mask:
        measured, candidates = self._alike
        return candidates < len(measured)

    @property
    def is_flat(self) -> bool:
        """Whether several candidates are new, and nothing that ranks them differs."""
        new = self.calibrated.unbounded.take(~self.already_run)
        scale = new.scale if self.basis == "improvement" else new.centre
        return len(new) > 1 and np.ptp(new.centre) == np.ptp(scale) == 0

    def order(self, rule: Rule = "ei", calibrated: bool = True) -> Ints:
        """Best first, with those that were already run after all the new ones."""
        forecast = self.calibrated if calibrated else self.forecast
        if not self.sign:
            return np.arange(len(forecast))
        keys: list[Floats | Mask] = [-self.sign * forecast.unbounded.centre]
        if rule == "ucb" or self.basis == "improvement":
            keys.append(-self._rules[calibrated][rule].merit)
        return np.lexsort([*keys, self.already_run])

    def first(self, count: int) -> list[Candidate]:
        chosen = self.order()[:count]
        forecast = self.calibrated.take(chosen)
        lower, upper = map(forecast.quantile, INTERVAL)
        rules = self._rules[True] if self.basis == "improvement" else None
        rows = np.concatenate([observations.rows for observations in self.measured])
        measured, candidates = self._alike
        return [
            Candidate(
                row=self.candidates.rows[at],
                settings={column.name: column[at] or "" for column in self.candidates.settings},
                expected=forecast.centre[place],
                interval=(lower[place], upper[place]),
                improvement=rules["ei"].value[at] if rules else None,
                chance_of_record=rules["pi"].value[at] if rules else None,
                repeats_rows=rows[measured == candidates[at]].tolist(),
                beyond=[
                    seen.name
                    for seen, new in zip(
                        self.measured[0].features, self.candidates.features, strict=True
                    )
                    if _is_beyond(new.values[at], seen)
                ],
            )
            for place, at in enumerate(chosen.tolist())
        ]

    @cached_property
    def columns(self) -> dict[str, Floats | Ints]:
        """Each rule's value and rank, raw and calibrated."""
        columns: dict[str, Floats | Ints] = {}
        for suffix, calibrated in (("", False), ("_calibrated", True)):
            for rule, acquisition in self._rules[calibrated].items():
                columns[rule + suffix] = acquisition.value
                columns[f"{rule}{suffix}_rank"] = np.argsort(self.order(rule, calibrated)) + 1
        return columns

    def table(self) -> pl.DataFrame:
        """Every candidate, best first, with its settings as they were written."""
        calibrated = calibrated_columns(self.calibrated)
        if self.forecast.has_sigma:  # These stay, whatever shape calibration gives it.
            whole = self.calibrated.unbounded
            calibrated = {
                "mean_calibrated": whole.centre,
                "std_calibrated": whole.scale,
            } | calibrated
        results = {
            **self.forecast.columns(),
            **calibrated,
            **self.columns,
            "already_run": self.already_run,
        }
        settings = {
            f"{column.name} (input)" if column.name in {"row", *results} else column.name: column
            for column in self.candidates.settings
        }
        return pl.DataFrame({"row": self.candidates.rows, **settings, **results})[self.order()]

    @cached_property
    def _rules(self) -> dict[bool, dict[Rule, Acquisition]]:
        """By whether the forecast is calibrated."""
        if not self.sign:
            return {False: {}, True: {}}
        raw = after = acquisitions(self.forecast, self.best, self.sign, self.limit)
        if self.calibrated is not self.forecast:
            after = acquisitions(self.calibrated, self.best, self.sign, self.limit)
        return {False: raw, True: after}

    @cached_property
    def _alike(self) -> tuple[Ints, Ints]:
        """For measured rows and for candidates, the first of them all that has the same inputs."""
        tables = [*(rows.features for rows in self.measured), self.candidates.features]
        first = first_alike(
            [np.concatenate([f.values for f in same]) for same in zip(*tables, strict=True)]
        )
        measured = sum(map(len, self.measured))
        return first[:measured], first[measured:]


def choose_experiments(predicted: Predicted, advice: Advice) -> Ranking | None:
    forecast = predicted.full_fit.candidates if predicted.full_fit else None
    if predicted.fitting is None or forecast is None:
        return None
    training = predicted.fitting.training
    assert training.candidates is not None
    calibrated = advice.calibrate(forecast, training.candidates.features)
    return Ranking(
        training.candidates,
        forecast,
        calibrated,
        tuple(rows for rows in (training.observations, training.test) if rows is not None),
        {"maximize": 1, "minimize": -1, None: 0}[predicted.case.dataset.config.goal],
    )


def _is_beyond(value: float, measured: Feature) -> bool:
    seen = measured.values
    if measured.categories is not None:
        return value not in seen
    margin = JUST_BEYOND * np.ptp(seen)
    return not seen.min() - margin <= value <= seen.max() + margin
