"""What the workbook reader must be spared in an .xlsx file."""

import io
import re
import zipfile
from pathlib import Path

from reportgen.errors import InputError
from reportgen.readers.cells.numbers import UNCALCULATED

MOST_SHEET_CELLS = 50_000_000
MOST_UNPACKED_BYTES = 2 * 10**9

_NEWER_ERROR = re.compile(rb't="e"([^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>#(?!N/A|DIV|VAL|REF))')
_NUMBER_FORMULA = re.compile(
    rb'<c r="(?P<column>[A-Z]+)(?P<row>\d+)"(?: s="\d+"| t="n")*><f[^>]*(?:/>|>[^<]*</f>)'
    rb"(?:<v>(?P<value>[^<]*)</v>|<v ?/>)?</c>"
)


def safe_to_read(path: Path) -> Path | bytes:
    """The file, or a copy in which cells that would be misread have become text."""
    if not zipfile.is_zipfile(path):
        return path
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise InputError(f"{path.name} is too large to unpack. Save the sheet as CSV.")
        names, mended = archive.namelist(), {}
        book = archive.read("xl/workbook.xml") if "xl/workbook.xml" in names else b""
        for name in (name for name in names if re.fullmatch(r"xl/worksheets/.*\.xml", name)):
            sheet = archive.read(name)
            _check_extent(path.name, sheet)
            # The reader gives up on a whole sheet for one error that it does not know.
            plain = _NEWER_ERROR.sub(rb't="str"\1', sheet) if b't="e"' in sheet else sheet
            if b"<f" in plain:
                plain = _marking_uncalculated(plain, b'fullCalcOnLoad="1"' in book)
            if plain != sheet:
                mended[name] = plain
        if not mended:
            return path
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as packed:
            for name in names:
                packed.writestr(name, mended.get(name) or archive.read(name))
        return copy.getvalue()


def _marking_uncalculated(sheet: bytes, written_by_script: bool) -> bytes:
    """Scripts that write formulas store no result for them, or else 0 for each."""
    cells = _NUMBER_FORMULA.finditer(sheet)
    calculated = {cell["column"] for cell in cells if cell["value"] not in (None, b"", b"0")}

    def marked(cell: re.Match[bytes]) -> bytes:
        if cell["value"] and (cell["column"] in calculated or not written_by_script):
            return cell[0]
        return b'<c r="%s%s" t="str"><v>%s</v></c>' % (*cell.group(1, 2), UNCALCULATED.encode())

    return _NUMBER_FORMULA.sub(marked, sheet)


def _check_extent(name: str, sheet: bytes) -> None:
    """The reader fills in a sheet's whole rectangle, so one far-off cell could exhaust memory."""
    # Up to column Z, even a full sheet is within the limit.
    wide = set(re.findall(rb'<c r="([A-Z]{2,3})\d+"[^>]*(?<!/)>', sheet))
    if not wide:
        return
    last = max(wide, key=lambda letters: (len(letters), letters))
    width = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(last)))
    height = int(re.findall(rb'<c r="[A-Z]+(\d+)"[^>]*(?<!/)>', sheet)[-1])
    if width * height > MOST_SHEET_CELLS:
        raise InputError(
            f"{name} has a sheet that reaches column {last.decode()} and row {height:,}, beyond "
            f"the limit of {MOST_SHEET_CELLS:,} cells. Delete stray cells outside the table, or "
            "save the table as CSV."
        )
