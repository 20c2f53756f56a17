"""The numbers that describe a forecast. One that does not apply is left out."""

import numpy as np

from reportgen.analysis.evidence import Evidence
from reportgen.analysis.skill import Skill
from reportgen.arrays import Floats
from reportgen.forecasts import Forecast, scores
from reportgen.results.checks import Coverage, LevelScore

AREA_LEVELS = np.arange(1, 100) / 100


def coverage_key(coverage: float) -> str:
    return f"coverage_{round(100 * coverage, 1):g}"


def score_levels(evidence: Evidence) -> list[LevelScore]:
    return [
        LevelScore(level=level, below=b.below, at_or_below=b.at_or_below, pinball=b.pinball(level))
        for level, b in _balances(evidence).items()
    ]


def _balances(evidence: Evidence) -> dict[float, scores.Balance]:
    return {level: evidence.balance(level) for level in scores.levels_of(evidence.forecast)}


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
    """Mean(z) and Std(z), or their equivalents for other forms, and the crossed rows."""
    forecast, metrics = evidence.forecast, dict[str, float]()
    prefix = "" if forecast.has_sigma else "equivalent_"
    if not evidence.why_unjudged or (len(evidence.judged.observed) and evidence.errors.is_exact):
        errors = evidence.errors
        metrics[f"{prefix}mean_z"] = errors.offset
        if errors.has_width and len(errors) > 1:
            metrics[f"{prefix}std_z"] = errors.std
    if forecast.stated_levels:
        crossed = evidence.observations.rows[evidence.crossings.any(axis=1)]
        repeated = evidence.predictions.repeats > 1
        metrics["crossed_rows"] = len(np.unique(crossed) if repeated else crossed)
    return metrics


def measure(evidence: Evidence, coverage: list[Coverage]) -> dict[str, float]:
    observed, forecast = evidence.observed, evidence.forecast
    metrics = calibration(evidence) | accuracy(observed, forecast) | _whole_scores(evidence)
    metrics |= _miscalibration(evidence) | _sorting(evidence)
    wis = evidence.losses.mean()
    over, under = scores.wis_parts(_balances(evidence))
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


def _whole_scores(evidence: Evidence) -> dict[str, float]:
    observed, forecast = evidence.observed, evidence.forecast
    by_name = {"crps": forecast.crps(observed), "nll": forecast.log_score(observed)}
    return {name: losses.mean() for name, losses in by_name.items() if losses is not None}


def _miscalibration(evidence: Evidence) -> dict[str, float]:
    """The mean gap between stated and held shares, of central intervals or of stated levels."""
    if not len(evidence.judged.observed) or not evidence.forecast.checked_levels:
        return {}
    errors = evidence.errors
    if not evidence.forecast.is_whole:
        gaps = errors.shares_below(errors.levels) - errors.levels
    else:
        held = errors.shares_below((1 + AREA_LEVELS) / 2) - errors.shares_below(
            (1 - AREA_LEVELS) / 2
        )
        gaps = held - AREA_LEVELS
    return {"miscalibration_area": np.abs(gaps).mean()}


def _sorting(evidence: Evidence) -> dict[str, float]:
    if not (crossed := evidence.crossings.sum()):
        return {}
    forecast, ordered = evidence.forecast, evidence.forecast.sorted()
    levels = scores.levels_of(forecast)
    moves = [np.abs(ordered.quantile(level) - forecast.quantile(level)).mean() for level in levels]
    return {
        "crossed_pairs": crossed / evidence.predictions.repeats,
        "sorting_change": float(np.mean(moves)),
        "wis_sorted": scores.wis(evidence.observed, ordered, levels).mean(),
    }
