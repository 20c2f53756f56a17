"""The Jinja templates, with a lab's own logo and overrides."""

from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

lazy from jinja2 import Environment, TemplateSyntaxError
lazy from jinja2.meta import find_referenced_templates
lazy from PIL import Image, ImageFile

from reportgen.caching import cached_property
from reportgen.config.loading import ConfigFile
from reportgen.errors import InputError
from reportgen.process_settings import SWAPPING
lazy from reportgen.report.page_language import environment_for

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the templates inside the package, and a checkout beside it.
TEMPLATES = next(filter(Path.is_dir, (_PACKAGE / "templates", _PACKAGE.parent / "templates")))
LOGO_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg+xml"}
LARGEST_LOGO = 2_000_000


@dataclass(frozen=True)
class Theme:
    logo: Path | None = None
    overrides: Path | None = None

    @classmethod
    def of(cls, config_file: ConfigFile) -> Theme:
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
    def _environment(self) -> Environment:
        return environment_for([folder for folder in (self.overrides, TEMPLATES) if folder])


def data_url(picture: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{b64encode(picture).decode()}"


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
    except ElementTree.ParseError, LookupError, OSError, ValueError:
        return False


def _is_bitmap(path: Path) -> bool:
    # WeasyPrint tells Pillow to pass over damage, for the whole process.
    with SWAPPING:
        lenient, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
        try:
            with Image.open(path, formats=["PNG", "JPEG"]) as picture:
                picture.load()
        except Image.DecompressionBombError, OSError, SyntaxError, ValueError:
            return False
        finally:
            ImageFile.LOAD_TRUNCATED_IMAGES = lenient
    return True
