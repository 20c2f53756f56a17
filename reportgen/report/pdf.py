"""HTML to PDF/A-3b, with results.json embedded."""

import logging
import re
from base64 import b64decode
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from reportgen import words
from reportgen.formats import LAYING_OUT
from reportgen.process_settings import SWAPPING

INSTALL_PANGO = """\
A PDF needs the Pango library, which could not be loaded. Install it, or leave pdf out of --format.
  Debian, Ubuntu: sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
  Fedora:         sudo dnf install pango
  macOS:          brew install pango
  Windows:        install MSYS2, then in its shell: pacman -S mingw-w64-ucrt-x86_64-pango"""

PICTURE = re.compile(r'<img src="data:image/png;base64,([A-Za-z0-9+/=]+)"')


class PdfError(RuntimeError):
    """The PDF cannot be made. The message gives the remedy."""


class Pdf(NamedTuple):
    content: bytes
    missing_characters: list[str]
    """Those that no installed font has, and that therefore show as boxes."""

    def save(self, path: Path) -> None:
        path.write_bytes(self.content)
        if self.missing_characters:
            named = [f"{mark} (U+{ord(mark):04X})" for mark in self.missing_characters]
            logging.getLogger("reportgen").warning(
                "No installed font has %s, so the PDF shows boxes there. Install a font for "
                "that script, such as Noto, and run again.",
                words.printable(words.listed(named, 3)),
            )


def load_renderer() -> ModuleType:
    """Import WeasyPrint, which is slow."""
    try:
        with SWAPPING:
            return import_module(LAYING_OUT).weasyprint
    except OSError as error:
        raise PdfError(INSTALL_PANGO) from error


def render_pdf(html: str, results_json: bytes, created: datetime) -> Pdf:
    weasyprint = load_renderer()
    html, fetcher = _with_short_addresses(html, weasyprint)
    results = weasyprint.Attachment(
        string=results_json,
        url_fetcher=fetcher,
        name="results.json",
        description="The numbers in this report",
        created=created.astimezone(UTC),
        modified=created.astimezone(UTC),
        relationship="Data",
    )
    try:
        with SWAPPING:  # Pango's fonts are shared by the whole process.
            # Without a base, an image with a relative address would be dropped in silence.
            document = weasyprint.HTML(string=html, base_url="about:", url_fetcher=fetcher).render()
            _drop_attachments(document)
            content = document.write_pdf(
                pdf_variant="pdf/a-3b",
                pdf_version="1.4",  # Notebooks can only merge a classic cross-reference table.
                attachments=[results],
                finisher=_conform,
            )
    except weasyprint.urls.FatalURLFetchingError as error:
        raise PdfError(
            f"{str(error)[:200]}. A PDF loads no files and no web addresses: "
            "put images, fonts and styles into the template as valid data: URLs."
        ) from error
    missing = {chr(code) for font in document.fonts.values() for code in font.missing}
    return Pdf(content, sorted(missing))


def _with_short_addresses(html: str, weasyprint: ModuleType) -> tuple[str, Any]:
    """Parsing pictures as HTML and then as addresses would take an eighth of the time."""
    pictures: dict[str, bytes] = {}

    def set_aside(found: re.Match[str]) -> str:
        pictures[address := f"picture:{len(pictures)}"] = b64decode(found[1])
        return f'<img src="{address}"'

    class Fetcher(weasyprint.URLFetcher):  # type: ignore[misc, name-defined]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in pictures:
                return weasyprint.urls.URLFetcherResponse(url, pictures[url])
            return super().fetch(url, headers)

    return PICTURE.sub(set_aside, html), Fetcher(allowed_protocols={"data"}, fail_on_errors=True)


def _drop_attachments(document: Any) -> None:
    document.metadata.attachments.clear()
    for page in document.pages:
        page.links = [link for link in page.links if link[0] != "attachment"]


def _conform(_document: Any, pdf: Any) -> None:
    """Remove the two things in WeasyPrint's output that break PDF/A-3."""
    for item in pdf.objects:
        if isinstance(item, dict):
            # Optional, and written for version 1.4 without all the glyphs that it must list.
            item.pop("CIDSet", None)
        elif "Interpolate" in getattr(item, "extra", ()):
            item.extra["Interpolate"] = "false"
