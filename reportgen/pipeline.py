"""config -> datasets -> held-out forecasts -> evaluations -> figures -> HTML, PDF, JSON."""

import os
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from reportgen import words
from reportgen.config.fitted import FittedConfig
from reportgen.config.loading import ConfigFile, input_files, load_config
from reportgen.errors import InputError
from reportgen.report.shown import Report
from reportgen.report.theme import Theme
from reportgen.store.folder import OutputFolder
from reportgen.store.record import fingerprint, make_record
from reportgen.store.stored import StoredRun
from reportgen.workers import Progress, Workers

FORMATS = ("html", "pdf", "eln", "figures", "json")
LARGE_INPUT_BYTES = 5_000_000


def run(
    config: str | Path | Mapping[str, Any] | ConfigFile,
    out: str | Path | None = None,
    formats: Collection[str] = ("html", "pdf"),
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    if_changed: bool = False,
    progress: Progress | None = None,
    command: str = "reportgen.run() in Python",
) -> Report:
    """Judge every model of a config, and write the report to `out` if one is given.

    Raises InputError, and writes nothing, if no model can be judged. If only some cannot, their
    evaluations have the status "error".
    """
    config_file = config if isinstance(config, ConfigFile) else load_config(config)
    formats, theme = _checked(formats), Theme.of(config_file)
    record = make_record(config_file, command)
    folder, digest = None, ""
    if out is not None:
        folder = OutputFolder(Path(out))
        folder.check()
        digest = fingerprint(config_file, [*input_files(config_file), *theme.files()], formats)
        if if_changed and (stored := folder.is_current(digest)):
            return _unchanged(stored, folder)

    formats = formats if folder else set()
    with _workers(config_file, formats, jobs, cluster, progress) as workers:
        # Imported only now: the helpers start meanwhile, and an unchanged run needs none of it.
        from reportgen.stages import Stages

        stages = Stages(config_file, theme, formats, workers)
        results = stages.study(record)
        return stages.store(results, folder, digest) if folder else stages.keep_in_memory(results)


def _checked(formats: Collection[str]) -> set[str]:
    names = formats.split(",") if isinstance(formats, str) else formats
    chosen = {name.strip().lower() for name in names}
    if unknown := sorted(chosen - set(FORMATS)):
        raise InputError(f"{unknown[0]!r} is not a format. Choose from {words.listed(FORMATS)}.")
    return chosen


def _workers(
    config_file: ConfigFile,
    formats: set[str],
    jobs: int | None,
    cluster: str | None,
    progress: Progress | None,
) -> AbstractContextManager[Workers]:
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be 1 or more, not {jobs}.")
    if cluster:
        return Workers(progress).helped_by_cluster(cluster)
    fits = any(isinstance(model, FittedConfig) for model in config_file.config.models.values())
    # On large tables the helpers start idle. On small ones this process does, once it has fitted.
    size = sum(path.stat().st_size for path in input_files(config_file) if os.path.isfile(path))  # noqa: PTH113
    needed = {
        "reportgen.models.own_learners": fits,
        "reportgen.report.figures.drawing": bool(formats - {"json"}),
        "weasyprint": "pdf" in formats and size > LARGE_INPUT_BYTES,
    }
    modules = [module for module, is_needed in needed.items() if is_needed]
    return Workers(progress).helped_by_processes(jobs, modules)


def _unchanged(stored: StoredRun, folder: OutputFolder) -> Report:
    def html() -> str:
        page = stored.path / "report.html"
        return page.read_text("utf-8") if page.exists() else "The last run wrote no HTML."

    return Report(stored.results, html, folder.path)
