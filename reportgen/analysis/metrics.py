"""The numbers that describe a forecast. One that does not apply is left out."""

from functools import partial

import numpy as np
from scipy.special import ndtri

from reportgen.analysis.evidence import Evidence
from reportgen.analysis.rank_gauge import RankGauge
from reportgen.analysis.skill import Skill
from reportgen.analysis.stats.estimates import share_estimate
from reportgen.arrays import Floats
from reportgen.forecasts import Forecast, NormalForecast, QuantileForecast, SampleForecast, scores
from reportgen.forecasts.levels import LevelPair
from reportgen.results.checks import Coverage, LevelScore

AREA_LEVELS = np.arange(1, 100) / 100


def coverage_key(coverage: float) -> str:
    return f"coverage_{round(100 * coverage, 1):g}"


def measure_coverage(evidence: Evidence, pair: LevelPair) -> Coverage:
    observed, forecast, dependence = evidence.observed, evidence.forecast, evidence.dependence
    inside = scores.covered(observed, forecast, pair)
    factor = dependence.inflation(inside).factor
    held = np.count_nonzero(inside) / len(inside)
    # When all rows agree, they cannot show how alike they are.
    rows = 0 if held in (0, 1) else min(len(inside) / factor, evidence.rows)
    lower, upper = forecast.quantile(pair.lower), forecast.quantile(pair.upper)
    return Coverage(
        level=pair.coverage,
        held=held,
        interval=share_estimate(held, max(rows, evidence.independent_rows), 0.05).interval,
        mean_width=float(upper.mean() - lower.mean()),
        interval_score=scores.mean_of(
            partial(scores.interval_score, pair=pair), observed, lower, upper
        ),
    )


def score_levels(evidence: Evidence) -> list[LevelScore]:
    observed, forecast = evidence.observed, evidence.forecast
    slack = forecast.rounding
    results = []
    for level in scores.levels_of(forecast):
        quantile = forecast.quantile(level)
        results.append(
            LevelScore(
                level=level,
                below=np.count_nonzero(observed < quantile - slack) / len(observed),
                at_or_below=np.count_nonzero(observed <= quantile + slack) / len(observed),
                pinball=scores.mean_of(partial(scores.pinball, level=level), observed, quantile),
            )
        )
    return results


def central_coverage(z: Floats, levels: Floats) -> Floats:
    """The share of z inside each central normal interval."""
    return np.searchsorted(np.sort(np.abs(z)), ndtri((1 + levels) / 2), side="right") / len(z)


def accuracy(observed: Floats, forecast: Forecast) -> dict[str, float]:
    if not forecast.states_centre:
        return {}
    errors = observed - forecast.centre
    mean_square = errors @ errors / len(errors)
    metrics = {"rmse": np.sqrt(mean_square), "mae": np.abs(errors).mean()}
    if np.ptp(observed) > 0:
        metrics["r2"] = 1 - mean_square / observed.var()
    return metrics


def calibration(evidence: Evidence) -> dict[str, float]:
    """Mean(z) and Std(z), or their equivalents, and the count of crossed rows."""
    forecast, metrics = evidence.forecast, dict[str, float]()
    if isinstance(forecast, NormalForecast):
        z = evidence.gauge.errors
        metrics |= {"mean_z": z.mean()} if len(z) else {}
        metrics |= {"std_z": z.std(ddof=1)} if len(z) > 1 else {}
    elif not evidence.why_unjudged:
        metrics["equivalent_mean_z"] = evidence.gauge.bias(0.05).value
        if spread := evidence.gauge.spread(0.05):
            metrics["equivalent_std_z"] = spread.value
    if isinstance(forecast, QuantileForecast):
        crossed = evidence.observations.rows[forecast.crossings().any(axis=1)]
        repeated = evidence.predictions.repeats > 1
        metrics["crossed_rows"] = len(np.unique(crossed) if repeated else crossed)
    return metrics


def measure(evidence: Evidence, coverage: list[Coverage]) -> dict[str, float]:
    observed, forecast = evidence.observed, evidence.forecast
    metrics = calibration(evidence) | accuracy(observed, forecast) | _form_metrics(evidence)
    wis = evidence.losses.mean()
    over, under = scores.wis_parts(observed, forecast, scores.levels_of(forecast))
    metrics |= {"wis": wis, "wis_width": wis - over - under, "wis_over": over, "wis_under": under}
    metrics |= {coverage_key(interval.level): interval.held for interval in coverage}
    if pair := forecast.main_interval:
        main = next(interval for interval in coverage if interval.level == pair.coverage)
        metrics |= {"mean_width": main.mean_width, "interval_score": main.interval_score}
    if isinstance(evidence.skill, Skill):
        metrics["skill"] = evidence.skill.value
    return finite(metrics)


def finite(metrics: dict[str, float]) -> dict[str, float]:
    return {name: float(value) for name, value in metrics.items() if np.isfinite(value)}


def _form_metrics(evidence: Evidence) -> dict[str, float]:
    observed, forecast, gauge = evidence.observed, evidence.forecast, evidence.gauge
    metrics = {}
    if isinstance(forecast, NormalForecast):
        metrics["crps"] = forecast.crps(observed).mean()
        if (nll := forecast.log_score(observed)) is not None:
            metrics["nll"] = nll.mean()
        if len(gauge.errors):
            held = central_coverage(gauge.errors, AREA_LEVELS)
            metrics["miscalibration_area"] = np.abs(held - AREA_LEVELS).mean()
    elif isinstance(gauge, RankGauge) and len(gauge.levels):
        metrics["miscalibration_area"] = np.abs(gauge.shares - gauge.levels).mean()
    if isinstance(forecast, SampleForecast):
        metrics["crps"] = forecast.crps(observed).mean()
    if isinstance(forecast, QuantileForecast) and (crossed := forecast.crossings().sum()):
        ordered = forecast.sorted()
        metrics["crossed_pairs"] = crossed / evidence.predictions.repeats
        metrics["sorting_change"] = np.abs(ordered.values - forecast.values).mean()
        metrics["wis_sorted"] = scores.wis(observed, ordered, scores.levels_of(ordered)).mean()
    return metrics
