"""The Jinja templates, with a lab's own logo and overrides."""

import re
from base64 import b64encode
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from jinja2 import ChoiceLoader, FileSystemLoader, StrictUndefined, TemplateSyntaxError
from jinja2.meta import find_referenced_templates
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup, escape

from reportgen import words
from reportgen.config.loading import ConfigFile
from reportgen.errors import InputError
from reportgen.process_settings import SWAPPING

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the templates inside the package, and a checkout beside it.
TEMPLATES = next(filter(Path.is_dir, (_PACKAGE / "templates", _PACKAGE.parent / "templates")))
LOGO_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}
LARGEST_LOGO = 2_000_000
FILTERS = (
    words.number,
    words.exact,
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
        theme = cls(*(folder / name if name else None for name in (config.logo, config.templates)))
        if theme.logo and (fault := _logo_fault(theme.logo)):
            raise InputError(f"{config_file.place('logo')}: {config.logo} {fault}")
        if theme.overrides and not theme.overrides.is_dir():
            raise InputError(
                f"{config_file.place('templates')}: {config.templates} is not a folder."
            )
        theme._overrides_in_use()
        return theme

    def files(self) -> list[Path]:
        """Every file that a page may be made from, whether or not it exists."""
        return [*_files_in(TEMPLATES), *self._overrides_in_use(), *filter(None, [self.logo])]

    def render(self, template: str, **context: Any) -> str:
        logo = None
        if self.logo:
            logo = data_url(self.logo.read_bytes(), LOGO_TYPES[self.logo.suffix.lower()])
        return self._environment.get_template(template).render(logo=logo, **context)

    def _overrides_in_use(self) -> list[Path]:
        """Those named like a built-in template, and all that they include, at any depth.

        Not the whole folder, since it may also hold the data and the reports.
        """
        if self.overrides is None:
            return []
        waiting: list[str | None] = [
            path.relative_to(TEMPLATES).as_posix() for path in _files_in(TEMPLATES)
        ]
        found: set[Path] = set()
        while waiting:
            if (name := waiting.pop()) is None:  # Worked out while rendering, so it may be any.
                found.update(_files_in(self.overrides))
            elif (path := self.overrides / name.lstrip("/")) not in found:
                found.add(path)
                waiting += self._included_by(path)
        return sorted(found)

    def _included_by(self, path: Path) -> list[str | None]:
        if not path.is_file():
            return []
        try:
            parsed = self._environment.parse(path.read_text("utf-8-sig"))
        except TemplateSyntaxError as error:
            raise InputError(f"{path.name}, line {error.lineno}: {error.message}") from None
        except UnicodeDecodeError:
            raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
        # Jinja loads nothing from outside the folder, and so neither does this.
        names = find_referenced_templates(parsed)
        return [name for name in names if name is None or ".." not in name.split("/")]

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
        environment.filters["visible_text"] = _visible_text
        environment.tests["mentioning"] = _mentions
        return environment


def data_url(picture: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{b64encode(picture).decode()}"


def _with_code(text: str) -> Markup:
    """Set the config keys that a message quotes in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(words.printable(text)))))


def _visible_text(html: str) -> str:
    """Without tags, code and links. Jinja's `striptags` takes quadratic time."""
    return re.sub(r"<(code|pre|a)\b.*?</\1>|<[^>]*>", " ", html, flags=re.DOTALL)


def _mentions(text: str, pattern: str) -> bool:
    return bool(re.search(rf"\b(?:{pattern})\b", text, re.IGNORECASE))


def _without_control_characters(value: Any) -> Any:
    return words.printable(value) if type(value) is str else value


def _files_in(folder: Path) -> list[Path]:
    return sorted(filter(Path.is_file, folder.rglob("*")))


def _logo_fault(logo: Path) -> str | None:
    suffix = logo.suffix.lower()
    if not logo.is_file() or suffix not in LOGO_TYPES or logo.stat().st_size > LARGEST_LOGO:
        return (
            f"must be a PNG, JPEG or SVG file of at most {LARGEST_LOGO // 10**6} MB. "
            "Paths are relative to the config file."
        )
    if not (_is_svg(logo) if suffix == ".svg" else _is_bitmap(logo)):
        return "is damaged, or not the kind of picture that its name says. Export it again."
    return None


def _is_svg(path: Path) -> bool:
    try:
        return ElementTree.parse(path).getroot().tag == "{http://www.w3.org/2000/svg}svg"
    except (ElementTree.ParseError, LookupError, OSError, ValueError):
        return False


def _is_bitmap(path: Path) -> bool:
    from PIL import Image, ImageFile

    # WeasyPrint tells Pillow to pass over damage, for the whole process.
    with SWAPPING:
        lenient, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
        try:
            with Image.open(path, formats=["PNG", "JPEG"]) as picture:
                picture.load()
        except (Image.DecompressionBombError, OSError, SyntaxError, ValueError):
            return False
        finally:
            ImageFile.LOAD_TRUNCATED_IMAGES = lenient
    return True
