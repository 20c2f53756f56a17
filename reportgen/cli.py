"""The commands. Their imports are lazy, so that --help is instant."""

import inspect
import io
import json
import shlex
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from reportgen.command_options import (
    Config,
    Table,
    Target,
    column_options,
    items,
    one_path,
    option,
    output_options,
    parsed_options,
    reading_options,
    table_options,
)
from reportgen.errors import InputError
from reportgen.formats import checked_formats, start_helpers
from reportgen.process_settings import tune_process
from reportgen.version import __version__
from reportgen.workers import Workers
lazy from reportgen import api, terminal, words
lazy from reportgen.applying import apply_to_file
lazy from reportgen.config.loading import ConfigFile, load_config
lazy from reportgen.config.schema import Config as ConfigSchema
lazy from reportgen.inspection import inspect_inputs
lazy from reportgen.recognition.options import name_of
lazy from reportgen.recognition.starter import starter_text
lazy from reportgen.recognition.suggestion import suggest_config
lazy from reportgen.report.theme import Theme
lazy from reportgen.results.base import severity
lazy from reportgen.results.run import Results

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


def _command(*option_sets: Callable[..., None]) -> Callable[[Callable[..., None]], Any]:
    """Register a command whose **options are those of the given functions."""

    def register(command: Any) -> Any:
        own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
        shared = [*inspect.signature(source).parameters.values() for source in option_sets]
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


@_command(output_options)
def run(config: Config, **options: Any) -> None:
    """Judge the models of a config and write the report."""
    config_file = load_config(config)
    with Workers(options["jobs"], options["cluster"]) as workers:
        if not options["if_changed"]:  # Before the thread that shows progress, so they can fork.
            api.start_helpers_for(workers, config_file, _formats(options))
        _report(workers, config_file, config_file.name, ["run", config.name], options)


@_command(column_options, reading_options, output_options)
def check(files: Table, target: Target, **options: Any) -> None:
    """Judge the predictions in a table, or if it has none, a model fitted to it."""
    with Workers(options["jobs"], options["cluster"]) as workers:
        if not options["if_changed"]:  # They load their libraries while this process loads its own.
            start_helpers(workers, files, _formats(options), fits=None)
        _report(workers, *_suggested(one_path(files), target, options), options)


def _suggested(
    file: Path, target: list[str], options: dict[str, Any]
) -> tuple[ConfigFile, str, list[str]]:
    """A config for the table, its name, and the command that would give it again."""
    given = table_options(options)
    # Bound first, so that its own lazy imports are done before the thread starts.
    suggest = partial(suggest_config, file, target, **parsed_options(given))
    with terminal.progress("Reading", options["quiet"]), ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(import_module, "reportgen.pipeline")  # polars leaves Python idle.
        config = suggest()
    command = ["check", file.name]
    for key, value in {"target": target, **given}.items():
        for one in value if isinstance(value, list) else [value]:
            shown = one.name if isinstance(one, Path) else str(one)
            command += [f"--{key.replace('_', '-')}", shown]
    if "notes" in config and not options["quiet"]:
        terminal.say((config["notes"], "bold"))
    name = name_of(file)
    return load_config({"title": f"Calibration of {name}", **config}), name, command


@_command(column_options, reading_options)
def init(
    files: Table,
    target: Target,
    out: Annotated[Path | None, option("The config to write. [default: NAME.yaml]", "FILE")] = None,
    **options: Any,
) -> None:
    """Write a commented config for a table."""
    file = one_path(files)
    path = out or Path(f"{name_of(file)}.yaml")
    if path.exists():
        raise InputError(f"{path} exists and will not be replaced. Name another file with --out.")
    with terminal.progress("Reading"):
        text = starter_text(file, target, path.parent, **parsed_options(table_options(options)))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Name another file with --out."
        ) from None
    terminal.say(f"Wrote {path}. Look it over, then: reportgen run {shlex.quote(str(path))}")


@_command(reading_options)
def apply(
    correction: Annotated[
        Path,
        typer.Argument(metavar="CORRECTION", help="A file in a report's corrections/."),
    ],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table of new predictions.")],
    out: Annotated[Path, option("The table to write.", "FILE")],
    **options: Any,
) -> None:
    """Add corrected error bars to a table of new predictions."""
    with terminal.progress("Correcting"):
        applied = apply_to_file(correction, file, out, parsed_options(table_options(options)))
    for note in applied.notes:
        terminal.say(note)
    rows, columns = words.count(applied.rows, "row"), words.listed(applied.columns, 4)
    terminal.say(("Wrote ", "bold"), f"{rows} to {out}, with {columns}.")


@_command()
def validate(config: Config) -> None:
    """Check a config and its data, without fitting anything."""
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
    terminal.say(json.dumps((Results if results else ConfigSchema).model_json_schema(), indent=2))


def _formats(options: dict[str, Any]) -> set[str]:
    return checked_formats(items(options["format"] or ["html", "pdf"]))


def _report(
    workers: Workers, config: ConfigFile, name: str, command: list[str], options: dict[str, Any]
) -> None:
    with terminal.progress("Judging", options["quiet"]) as workers.progress:
        report = api.run_with(
            workers,
            config,
            options["out"] or Path("reports", name),
            _formats(options),
            options["if_changed"],
            shlex.join(["reportgen", *command]),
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
        is_disk = isinstance(error, OSError)
        terminal.complain(f"{error}. Earlier runs are unharmed." if is_disk else str(error))
        raise SystemExit(Exit.NOTHING_WRITTEN) from None
