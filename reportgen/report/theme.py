"""The Jinja templates, with a lab's own logo and overrides."""

import re
from base64 import b64encode
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader, StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup, escape

from reportgen import words
from reportgen.config.loading import ConfigFile
from reportgen.errors import InputError

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the templates inside the package, and a checkout beside it.
TEMPLATES = next(filter(Path.is_dir, (_PACKAGE / "templates", _PACKAGE.parent / "templates")))
LOGO_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}
LARGEST_LOGO = 2_000_000
FILTERS = (
    words.number,
    words.fixed,
    words.percent,
    words.percent_range,
    words.level,
    words.count,
    words.listed,
    words.rows_named,
    words.day,
    words.moment,
)


class _Sandbox(SandboxedEnvironment):
    """A config names the folder of templates, and a config must not be able to run code."""

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # Results and arrays have methods that read and write files, so only their data is offered.
        plain = isinstance(obj, str | dict | list | datetime) or type(obj).__module__.startswith(
            "jinja2."
        )
        return super().is_safe_attribute(obj, attr, value) and (plain or not callable(value))


@dataclass(frozen=True)
class Theme:
    logo: Path | None = None
    overrides: Path | None = None

    @classmethod
    def of(cls, config_file: ConfigFile) -> "Theme":
        """Checks the logo and the templates, so that a slip is found before anything is fitted."""
        config, folder = config_file.config, config_file.folder
        look = cls(*(folder / name if name else None for name in (config.logo, config.templates)))
        if (logo := look.logo) and not (
            logo.is_file()
            and logo.suffix.lower() in LOGO_TYPES
            and logo.stat().st_size <= LARGEST_LOGO
        ):
            raise InputError(
                f"{config_file.place('logo')}: {config.logo} must be a PNG, JPEG or SVG file of at "
                f"most {LARGEST_LOGO // 10**6} MB. Paths are relative to the config file."
            )
        if look.overrides and not look.overrides.is_dir():
            raise InputError(
                f"{config_file.place('templates')}: {config.templates} is not a folder."
            )
        for path in _templates_in(look.overrides):
            try:
                look._environment.parse(path.read_text("utf-8-sig"))
            except TemplateSyntaxError as error:
                raise InputError(f"{path.name}, line {error.lineno}: {error.message}") from None
            except UnicodeDecodeError:
                raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
        return look

    def files(self) -> list[Path]:
        return [
            *_templates_in(TEMPLATES),
            *_templates_in(self.overrides),
            *filter(None, [self.logo]),
        ]

    def render(self, template: str, **context: Any) -> str:
        logo = None
        if self.logo:
            logo = data_url(self.logo.read_bytes(), LOGO_TYPES[self.logo.suffix.lower()])
        return self._environment.get_template(template).render(logo=logo, **context)

    @cached_property
    def _environment(self) -> SandboxedEnvironment:
        folders = filter(None, (self.overrides, TEMPLATES))
        environment = _Sandbox(
            loader=ChoiceLoader([FileSystemLoader(folder, "utf-8-sig") for folder in folders]),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            finalize=_without_control_characters,
        )
        environment.filters |= {function.__name__: function for function in FILTERS}
        environment.filters["with_code"] = _with_code
        return environment


def data_url(picture: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{b64encode(picture).decode()}"


def _with_code(text: str) -> Markup:
    """Set the config keys that a message quotes in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(words.printable(text)))))


def _without_control_characters(value: Any) -> Any:
    return words.printable(value) if type(value) is str else value


def _templates_in(folder: Path | None) -> list[Path]:
    paths = folder.rglob("*") if folder else []
    return sorted(path for path in paths if path.suffix in (".html", ".css") and path.is_file())
