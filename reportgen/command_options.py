"""The options that commands share, and the values that their text stands for."""

import inspect
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from reportgen.errors import InputError


def option(help: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


Config = Annotated[Path, typer.Argument(metavar="CONFIG", help="A YAML config.")]
Table = Annotated[
    list[Path],
    typer.Argument(metavar="FILE", help="A table, a folder, or a quoted pattern with *."),
]
Target = Annotated[list[str], option("The column of measured values. May be repeated.")]
Uses = list[str] | None

_PAIR_EXAMPLES = {
    "where": "horizon=1",
    "quantiles": "0.1=low,0.9=high",
    "distribution": "family=t,df=nu,loc=mu,scale=s",
    "join": "sample=Sample",
}


def output_options(
    out: Annotated[
        Path | None, option("Folder to write to. [default: reports/NAME]", "DIR")
    ] = None,
    format: Annotated[
        list[str] | None,
        option("Any of html, pdf, eln, figures, json. [default: html,pdf]", "NAME,..."),
    ] = None,
    fail_on: Annotated[
        Literal["never", "warn", "fail"], typer.Option(help="Exit with 1 at this status or worse.")
    ] = "never",
    jobs: Annotated[int | None, option("Cores to use. [default: all]", "N")] = None,
    cluster: Annotated[str | None, option("A Dask scheduler to send work to.", "ADDRESS")] = None,
    if_changed: Annotated[
        bool, typer.Option("--if-changed", help="Make no new run if the inputs are the same.")
    ] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print only errors.")] = False,
) -> None:
    """The options of `run` and `check`."""


def column_options(
    mean: Annotated[str | None, option("Predicted values, or one number.")] = None,
    std: Annotated[str | None, option("Their standard deviation.")] = None,
    variance: Annotated[str | None, option("Their variance.")] = None,
    half_width: Annotated[str | None, option("Half the width of their interval.")] = None,
    lower: Annotated[str | None, option("An interval's lower end.")] = None,
    upper: Annotated[str | None, option("An interval's upper end.")] = None,
    level: Annotated[
        float | None, option("The share it should hold, such as 0.9.", "SHARE")
    ] = None,
    quantiles: Annotated[Uses, option("Such as 0.1=low,0.9=high.", "LEVEL=COLUMN,...")] = None,
    samples: Annotated[Uses, option("Ensemble members.", "COLUMN,...")] = None,
    distribution: Annotated[
        Uses, option("Such as family=t,df=nu,loc=mu,scale=s.", "KEY=COLUMN,...")
    ] = None,
    by: Annotated[str | None, option("Tells several models' rows apart.")] = None,
    baseline: Annotated[str | None, option("The model to measure skill against.", "MODEL")] = None,
    features: Annotated[Uses, option("Inputs.", "COLUMN,...")] = None,
    categories: Annotated[Uses, option("Labels that look like numbers.", "COLUMN,...")] = None,
    id: Annotated[str | None, option("Names each row in the report.")] = None,
    group: Annotated[str | None, option("Marks rows that are not independent.")] = None,
    order: Annotated[str | None, option("Time or campaign order.")] = None,
    series: Annotated[str | None, option("Tells apart the series that are forecast.")] = None,
    horizon: Annotated[str | None, option("How far ahead each forecast was made.")] = None,
    window: Annotated[int | None, option("Judge only the latest steps of the order.", "N")] = None,
    noise: Annotated[str | None, option("Each measurement's standard deviation.")] = None,
    bounds: Annotated[
        str | None, option("The target's limits, such as 0,100. One may be empty.", "LOW,HIGH")
    ] = None,
    resolution: Annotated[float | None, option("The step it was recorded in.", "STEP")] = None,
    where: Annotated[Uses, option("Keep only these rows.", "COLUMN=VALUE,...")] = None,
    outcomes: Annotated[Path | None, option("Another table that has the target.", "FILE")] = None,
    join: Annotated[
        Uses, option("Its keys. [default: the shared columns]", "COLUMN=COLUMN,...")
    ] = None,
    truth: Annotated[Path | None, option("The measurements for hub forecasts.", "FILE")] = None,
) -> None:
    """The options of `check` and `init`."""


def reading_options(
    missing: Annotated[Uses, option("Such as -999 or PENDING.", "VALUE,...")] = None,
    not_missing: Annotated[Uses, option("Real, though it looks like a code.", "VALUE,...")] = None,
    sheet: Annotated[str | None, option("A workbook's sheet.", "NAME")] = None,
    encoding: Annotated[str | None, option("Such as cp1252. [default: UTF-8]", "NAME")] = None,
    decimal: Annotated[str | None, option("The decimal mark, . or ,", "MARK")] = None,
    dates: Annotated[str | None, option("day-first, month-first or year-first.", "ORDER")] = None,
) -> None:
    """The options of the commands that are given a table."""


def table_options(options: dict[str, Any]) -> dict[str, Any]:
    output = inspect.signature(output_options).parameters
    return {key: value for key, value in options.items() if value is not None and key not in output}


def one_path(files: list[Path]) -> Path:
    if files[1:]:
        pattern = files[0].with_name(f"*{files[0].suffix}")
        raise InputError(f"Name one file or folder, or put a pattern in quotes: '{pattern}'.")
    return files[0]


def items(uses: list[str], separator: str = ",") -> list[str]:
    """What an option lists, over all the times that it was given."""
    return [item.strip() for use in uses for item in re.split(separator, use)]


def _pairs(name: str, uses: list[str]) -> dict[Any, Any]:
    """Only `where` takes several values for one key."""
    pairs: dict[Any, list[str]] = {}
    try:
        # A comma that starts no new pair belongs to the value.
        for item in items(uses, ",(?=[^,]*=)"):
            key, value = map(str.strip, item.split("=", 1))
            pairs.setdefault(float(key) if name == "quantiles" else key, []).append(value)
    except ValueError:
        raise InputError(f"Write --{name} as in {_PAIR_EXAMPLES[name]}.") from None
    if name != "where" and (repeated := [key for key, values in pairs.items() if values[1:]]):
        raise InputError(f"--{name} gives {repeated[0]} twice. Keep one column.")
    return {key: values if values[1:] else values[0] for key, values in pairs.items()}


def _bounds(text: str) -> list[float | None]:
    try:
        low, high = (end.strip() for end in text.strip("[]").split(","))
        return [None if end.lower() in ("", "null", "none") else float(end) for end in (low, high)]
    except ValueError:
        raise InputError("Write --bounds as in 0,100, or 0, for no upper limit.") from None


def parsed_options(given: dict[str, Any]) -> dict[str, Any]:
    parsed = dict(given)
    for name, value in given.items():
        if name == "join" and "=" not in "".join(value):
            parsed[name] = {key: key for key in items(value)}
        elif isinstance(value, list):
            parsed[name] = _pairs(name, value) if name in _PAIR_EXAMPLES else items(value)
        elif name == "bounds":
            parsed[name] = _bounds(value)
    return parsed
