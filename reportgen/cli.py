"""The commands. Each imports what it needs when called, so that --help is instant."""

import inspect
import io
import json
import re
import shlex
import sys
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from reportgen.errors import InputError
from reportgen.process_settings import tune_process
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.config.loading import ConfigFile

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Exit(IntEnum):
    WRITTEN = 0
    STATUS_REACHED = 1
    NOTHING_WRITTEN = 2
    WRITTEN_IN_PART = 3


def _text(help: str, metavar: str = "COLUMN") -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


Config = Annotated[Path, typer.Argument(metavar="CONFIG", help="A YAML config.")]
Table = Annotated[
    list[Path],
    typer.Argument(metavar="FILE", help="A table, a folder, or a quoted pattern with *."),
]
Target = Annotated[list[str], _text("The column of measured values. May be repeated.")]
Uses = list[str] | None

_PAIR_EXAMPLES = {
    "where": "horizon=1",
    "quantiles": "0.1=low,0.9=high",
    "distribution": "family=t,df=nu,loc=mu,scale=s",
    "join": "sample=Sample",
}


def _output_options(
    out: Annotated[Path | None, _text("Folder to write to. [default: reports/NAME]", "DIR")] = None,
    format: Annotated[
        list[str] | None,
        _text("Any of html, pdf, eln, figures, json. [default: html,pdf]", "NAME,..."),
    ] = None,
    fail_on: Annotated[
        Literal["never", "warn", "fail"], typer.Option(help="Exit with 1 at this status or worse.")
    ] = "never",
    jobs: Annotated[int | None, _text("Cores to use. [default: all]", "N")] = None,
    cluster: Annotated[str | None, _text("A Dask scheduler to send work to.", "ADDRESS")] = None,
    if_changed: Annotated[
        bool, typer.Option("--if-changed", help="Make no new run if the inputs are the same.")
    ] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print only errors.")] = False,
) -> None:
    """The options of `run` and `check`."""


def _column_options(
    mean: Annotated[str | None, _text("Predicted values, or one number.")] = None,
    std: Annotated[str | None, _text("Their standard deviation.")] = None,
    variance: Annotated[str | None, _text("Their variance.")] = None,
    half_width: Annotated[str | None, _text("Half the width of their interval.")] = None,
    lower: Annotated[str | None, _text("An interval's lower end.")] = None,
    upper: Annotated[str | None, _text("An interval's upper end.")] = None,
    level: Annotated[float | None, _text("The share it should hold, such as 0.9.", "SHARE")] = None,
    quantiles: Annotated[Uses, _text("Such as 0.1=low,0.9=high.", "LEVEL=COLUMN,...")] = None,
    samples: Annotated[Uses, _text("Ensemble members.", "COLUMN,...")] = None,
    distribution: Annotated[
        Uses, _text("Such as family=t,df=nu,loc=mu,scale=s.", "KEY=COLUMN,...")
    ] = None,
    by: Annotated[str | None, _text("Tells several models' rows apart.")] = None,
    baseline: Annotated[str | None, _text("The model to measure skill against.", "MODEL")] = None,
    features: Annotated[Uses, _text("Inputs.", "COLUMN,...")] = None,
    categories: Annotated[Uses, _text("Labels that look like numbers.", "COLUMN,...")] = None,
    id: Annotated[str | None, _text("Names each row in the report.")] = None,
    group: Annotated[str | None, _text("Marks rows that are not independent.")] = None,
    order: Annotated[str | None, _text("Time or campaign order.")] = None,
    series: Annotated[str | None, _text("Tells apart the series that are forecast.")] = None,
    horizon: Annotated[str | None, _text("How far ahead each forecast was made.")] = None,
    window: Annotated[int | None, _text("Judge only the latest steps of the order.", "N")] = None,
    noise: Annotated[str | None, _text("Each measurement's standard deviation.")] = None,
    bounds: Annotated[
        str | None, _text("The target's limits, such as 0,100. One may be empty.", "LOW,HIGH")
    ] = None,
    resolution: Annotated[float | None, _text("The step it was recorded in.", "STEP")] = None,
    where: Annotated[Uses, _text("Keep only these rows.", "COLUMN=VALUE,...")] = None,
    missing: Annotated[Uses, _text("Such as -999 or PENDING.", "VALUE,...")] = None,
    not_missing: Annotated[Uses, _text("Real, though it looks like a code.", "VALUE,...")] = None,
    outcomes: Annotated[Path | None, _text("Another table that has the target.", "FILE")] = None,
    join: Annotated[
        Uses, _text("Its keys. [default: the shared columns]", "COLUMN=COLUMN,...")
    ] = None,
    truth: Annotated[Path | None, _text("The measurements for hub forecasts.", "FILE")] = None,
    sheet: Annotated[str | None, _text("A workbook's sheet.", "NAME")] = None,
    encoding: Annotated[str | None, _text("Such as cp1252. [default: UTF-8]", "NAME")] = None,
    decimal: Annotated[str | None, _text("The decimal mark, . or ,", "MARK")] = None,
    dates: Annotated[str | None, _text("day-first, month-first or year-first.", "ORDER")] = None,
) -> None:
    """The options of `check` and `init`."""


def _command(*option_sets: Callable[..., None]) -> Callable[[Callable[..., None]], Any]:
    """Register a command whose **options are those of the given functions."""

    def register(command: Any) -> Any:
        own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
        shared = [
            p for source in option_sets for p in inspect.signature(source).parameters.values()
        ]
        command.__signature__ = inspect.Signature([*own, *shared])
        command.__annotations__ = {p.name: p.annotation for p in [*own, *shared]}
        return app.command()(command)

    return register


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"reportgen {__version__}")
        raise typer.Exit


@app.callback()
def commands(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Tells you whether a model's error bars can be trusted, and what to do if not."""


@_command(_output_options)
def run(config: Config, **options: Any) -> None:
    """Judge the models of a config and write the report."""
    from reportgen.config.loading import load_config

    config_file = load_config(config)
    _report(config_file, config_file.name, ["run", config.name], options)


@_command(_column_options, _output_options)
def check(files: Table, target: Target, **options: Any) -> None:
    """Judge the predictions in a table, or if it has none, a model fitted to it."""
    from reportgen import terminal
    from reportgen.config.loading import load_config
    from reportgen.recognition.options import name_of
    from reportgen.recognition.suggestion import suggest_config

    file, given = _one(files), _given_columns(options)
    with terminal.progress("Reading", options["quiet"]):
        config = suggest_config(file, target, **_parsed(given))
    command = ["check", file.name]
    for option, value in {"target": target, **given}.items():
        for one in value if isinstance(value, list) else [value]:
            shown = one.name if isinstance(one, Path) else str(one)
            command += [f"--{option.replace('_', '-')}", shown]
    if "notes" in config and not options["quiet"]:
        terminal.say((config["notes"], "bold"))
    name = name_of(file)
    _report(load_config({"title": f"Calibration of {name}", **config}), name, command, options)


@_command(_column_options)
def init(
    files: Table,
    target: Target,
    out: Annotated[Path | None, _text("The config to write. [default: NAME.yaml]", "FILE")] = None,
    **options: Any,
) -> None:
    """Write a commented config for a table."""
    from reportgen import terminal
    from reportgen.recognition.options import name_of
    from reportgen.recognition.starter import starter_text

    file = _one(files)
    path = out or Path(f"{name_of(file)}.yaml")
    if path.exists():
        raise InputError(f"{path} exists and will not be replaced. Name another file with --out.")
    with terminal.progress("Reading"):
        text = starter_text(file, target, path.parent, **_parsed(_given_columns(options)))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Name another file with --out."
        ) from None
    terminal.say(f"Wrote {path}. Look it over, then: reportgen run {shlex.quote(str(path))}")


@_command()
def validate(config: Config) -> None:
    """Check a config and its data, without fitting anything."""
    from reportgen import terminal
    from reportgen.config.loading import load_config
    from reportgen.inspection import inspect_inputs
    from reportgen.report.theme import Theme

    config_file = load_config(config)
    Theme.of(config_file)
    with terminal.progress("Reading"):
        lines, faults = inspect_inputs(config_file)
    for line in lines:
        terminal.say(line)
    if faults:
        raise InputError("\n".join(faults))
    terminal.say(f"{config.name} and its data are valid.")


@_command()
def schema(
    results: Annotated[
        bool, typer.Option("--results", help="The schema of results.json instead.")
    ] = False,
) -> None:
    """Print the config's JSON Schema, for editors."""
    from reportgen import terminal
    from reportgen.config.schema import Config
    from reportgen.results.run import Results

    terminal.say(json.dumps((Results if results else Config).model_json_schema(), indent=2))


def _given_columns(options: dict[str, Any]) -> dict[str, Any]:
    names = inspect.signature(_column_options).parameters
    return {name: options[name] for name in names if options[name] is not None}


def _one(files: list[Path]) -> Path:
    if files[1:]:
        pattern = files[0].with_name(f"*{files[0].suffix}")
        raise InputError(f"Name one file or folder, or put a pattern in quotes: '{pattern}'.")
    return files[0]


def _items(uses: list[str], separator: str = ",") -> list[str]:
    """What an option lists, over all the times that it was given."""
    return [item.strip() for use in uses for item in re.split(separator, use)]


def _pairs(name: str, uses: list[str]) -> dict[Any, Any]:
    """Only `where` takes several values for one key."""
    pairs: dict[Any, list[str]] = {}
    try:
        # A comma that starts no new pair belongs to the value.
        for item in _items(uses, ",(?=[^,]*=)"):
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


def _parsed(given: dict[str, Any]) -> dict[str, Any]:
    parsed = dict(given)
    for name, value in given.items():
        if name == "join" and "=" not in "".join(value):
            parsed[name] = {key: key for key in _items(value)}
        elif isinstance(value, list):
            parsed[name] = _pairs(name, value) if name in _PAIR_EXAMPLES else _items(value)
        elif name == "bounds":
            parsed[name] = _bounds(value)
    return parsed


def _report(config: "ConfigFile", name: str, command: list[str], options: dict[str, Any]) -> None:
    from reportgen import api, terminal
    from reportgen.results.base import severity

    with terminal.progress("Judging", options["quiet"]) as progress:
        report = api.run(
            config,
            options["out"] or Path("reports", name),
            _items(options["format"] or ["html", "pdf"]),
            jobs=options["jobs"],
            cluster=options["cluster"],
            if_changed=options["if_changed"],
            progress=progress,
            command=shlex.join(["reportgen", *command]),
        )
    terminal.summarise(report, options["quiet"])
    if report.status == "error" or report.results.problems:
        raise typer.Exit(Exit.WRITTEN_IN_PART)
    limit = options["fail_on"]
    reached = limit != "never" and severity(report.status) >= severity(limit)
    raise typer.Exit(Exit.STATUS_REACHED if reached else Exit.WRITTEN)


def main() -> None:
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A log in a narrow encoding loses a character, not the run's exit code.
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="reportgen")
    except (InputError, OSError) as error:
        from reportgen import terminal

        is_disk = isinstance(error, OSError)
        terminal.complain(f"{error}. Earlier runs are unharmed." if is_disk else str(error))
        raise SystemExit(Exit.NOTHING_WRITTEN) from None
