"""The question about columns that may be a forecast, with the options that settle it."""

import shlex
from collections.abc import Sequence

from reportgen.errors import InputError
from reportgen.readers.features.choice import features_option
from reportgen.recognition.conventions import Entry, columns_of
from reportgen.words import listed


def about_predictions(entries: list[Entry], target: str, inputs: Sequence[str]) -> InputError:
    names = list(dict.fromkeys(columns_of(entries)))
    option = features_option([name for name in inputs if name not in names] or names)
    return InputError(
        f"{listed(names)} may hold predictions of {target}. {_how_to_judge(entries[0])} To have a "
        "model fitted instead, list the inputs that are known before the measurement, as in "
        f"{option}."
    )


def about_error_bars(entry: Entry, target: str) -> InputError:
    names = [name for name in columns_of(entry) if name != entry.get("mean")]
    return InputError(
        f"{listed(names)} may hold error bars for {target}. {_how_to_judge(entry)} If not, add "
        f"{features_option(names)}."
    )


def _how_to_judge(entry: Entry) -> str:
    names = [shlex.quote(name) for name in columns_of(entry)]
    if "interval" in entry:
        caveat = (
            " In least squares, mean_ci bounds the fitted mean: export obs_ci_lower and "
            "obs_ci_upper for a new measurement."
        )
        return (
            f"For a prediction interval, add --lower {names[0]} --upper {names[1]} and its level, "
            f"such as --level 0.9.{caveat if names[0] == 'mean_ci_lower' else ''}"
        )
    if "recalibrate" in entry:
        return f"To judge one, add --mean {names[0]}."
    if "mean" in entry:
        mean, width = names
        family = f"--distribution family=laplace,loc={mean},scale={width}"
        last = family if "scale" in entry else f"--half-width {width} and its --level"
        return (
            f"A file cannot tell what kind of error bar {width} is. Add --mean {mean} with "
            f"--variance {width} or --std {width}, or else {last}."
        )
    [(form, keys)] = entry.items()
    items = [f"{key}={name}" for key, name in keys.items()] if isinstance(keys, dict) else keys
    return f"To judge them, add an option such as --{form} {shlex.quote(','.join(items))}."
