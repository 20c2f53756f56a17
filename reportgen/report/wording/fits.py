"""What a model is, and what its further fits showed."""

from typing import Any

from reportgen import words
from reportgen.analysis.curves import coefficients, line_crossings
from reportgen.analysis.diagnosis import Diagnosis
from reportgen.analysis.learning import SMALL_GAIN, LearningCurve, learning_curve
from reportgen.config.fitted import FittedConfig
from reportgen.config.schema import ModelConfig
from reportgen.models.catalogue import kind_of
from reportgen.models.full_fit import QuantileCurves
from reportgen.models.kinds.base import Kind
from reportgen.models.predicting import Predicted
from reportgen.report.wording.forward import forward_coverage
from reportgen.results.fits import Curves, Learning, ModelDetails
from reportgen.rows.regions import value_in_words

UNUSED_NOISE = "This model learns the scatter from the data, and does not use the stated noise."
FEW_ROWS = 3


def model_details(predicted: Predicted, diagnosis: Diagnosis) -> ModelDetails:
    config, notes = predicted.case.config, []
    kind = fitted_kind(config)
    is_stated = predicted.predictions.observations.noise_variance is not None
    if kind and is_stated and not kind.uses_stated_noise:
        notes.append(UNUSED_NOISE)
    curves = predicted.full_fit.curves if predicted.full_fit else None
    return ModelDetails(
        description=describe(config),
        learning=_learning(predicted),
        curves=_curves(curves) if curves else None,
        forward_coverage=forward_coverage(diagnosis),
        notes=notes,
    )


def fitted_kind(config: ModelConfig) -> Kind[Any] | None:
    return kind_of(config) if isinstance(config, FittedConfig) else None


def describe(config: ModelConfig) -> str:
    if kind := fitted_kind(config):
        parts = [kind.description()]
        if kind.config.transform:
            parts.append(f"{kind.config.transform} target")
    else:
        parts = ["Forecast hub files" if config.files() else "Given predictions"]
    if config.recalibrate:
        along = f" by {config.recalibrate_by}" if config.recalibrate_by else ""
        parts.append(f"recalibrated ({config.recalibrate}{along})")
    return ", ".join(parts)


def _learning(predicted: Predicted) -> Learning | None:
    plan = predicted.fitting.learning_plan if predicted.fitting else None
    if plan is None or predicted.learning is None:
        return None
    if (curve := learning_curve(plan, predicted.learning, predicted.predictions)) is None:
        return None
    before, after = curve.points[-2:]
    answer = _whether_more_data_helps(curve, len(plan.judged))
    message = f"{answer} The RMSE went from {words.number(before.rmse)} to "
    message += f"{words.number(after.rmse)}."
    if plan.ordered or plan.sample is not None:
        which = "the latest" if plan.ordered else "a sample of"
        message += f" Every size is judged on {which} {len(plan.judged):,} rows alone."
    return Learning(
        ordered=plan.ordered,
        points=curve.points,
        more_data_helps=curve.more_data_helps,
        gain=curve.gain.value,
        gain_interval=curve.gain.interval,
        answer=answer,
        message=message,
    )


def _whether_more_data_helps(curve: LearningCurve, judged_rows: int) -> str:
    gain, (before, after) = curve.gain, curve.points[-2:]
    step = f"going from {before.rows:,} to {after.rows:,} rows"
    effect = f"improved the score by {words.percent(gain.value)}"
    if gain.value < 0.005:
        effect = "did not improve the score"
    if curve.more_data_helps:
        return (
            f"More data still helps: {step} {effect} (likely {words.percent_range(gain.interval)})."
        )
    most = f"a gain of up to {words.percent(gain.high)} is possible"
    if curve.more_data_helps is False:
        limit = f" (any gain is under {words.percent(gain.high)})" if gain.high >= 0.005 else ""
        return f"More data of the same kind has stopped helping: {step} {effect}{limit}."
    if gain.value < SMALL_GAIN:
        return f"More data may have stopped helping: {step} {effect}, though {most}."
    reason = f"the {judged_rows:,} rows that were judged are too few to rule out chance"
    if curve.rows_behind_gain <= FEW_ROWS:
        reason = f"half of that comes from {words.count(curve.rows_behind_gain, 'row')}"
        reason += ", so it may be chance"
    return f"More data may help: {step} {effect}, but {reason}."


def _curves(curves: QuantileCurves) -> Curves:
    grid, forecast = curves.grid, curves.forecast
    crossed = int(forecast.crossings().any(axis=1).sum())
    lines = line_crossings(curves) if curves.lines else []
    held = ", with the other features at typical values" if curves.others_held else ""
    message = (
        f"Fitted to all rows, the quantiles are out of order at {crossed or 'none'} of "
        f"{len(forecast)} points along {grid.name}{held}."
    )
    if lines:
        line = lines[0]
        message += (
            f" The {words.level(line.lower)} and {words.level(line.upper)} lines meet where "
            f"{grid.name} is {value_in_words(grid, line.x)}, "
            f"{'inside' if line.inside else 'at or beyond the edge of'} the data."
        )
    return Curves(
        along=grid.name,
        grid_points=len(forecast),
        crossed_points=crossed,
        line_crossings=lines,
        coefficients=coefficients(curves.lines, forecast.levels) if curves.lines else [],
        message=message,
    )
