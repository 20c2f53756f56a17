import base64
import io
import os
import shutil
import subprocess
import sys

import pytest
from PIL import Image
from pypdf import PdfReader

import reportgen
from reportgen.report.pdf import PdfError, render_pdf
from tests.store.fake_runs import NOON
from tests.support import GIVEN, config_for, forecasts, needs, needs_pango

pytestmark = needs_pango

RESULTS = b'{"format": 1}'


def image(mode):
    Image.linear_gradient("L").convert(mode).save(png := io.BytesIO(), "PNG")
    return f'<img src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}">'


HTML = f"""<!doctype html><html lang="en"><title>Ausbeute µ</title>
<meta name="author" content="Catalysis group">
<meta name="dcterms.created" content="2026-03-01T12:00:00+00:00">
<h1 id="top">Yield</h1><p>Std(z) is <b>1.45</b> ± 0.2</p>
<a href="#top">Top</a> <a href="predictions/a.csv">Predictions</a>
{image("RGB")}{image("RGBA")}{image("P")}"""


@pytest.fixture(scope="module")
def pdf():
    return render_pdf(HTML, RESULTS, NOON).content


def test_text_metadata_and_results_can_be_read_back(pdf):
    reader = PdfReader(io.BytesIO(pdf), strict=True)
    assert "Std(z) is 1.45 ± 0.2" in reader.pages[0].extract_text()
    assert (reader.metadata.title, reader.metadata.author) == ("Ausbeute µ", "Catalysis group")
    assert reader.metadata.creation_date == NOON
    assert dict(reader.attachments) == {"results.json": [RESULTS]}
    links = [link.get_object() for link in reader.pages[0]["/Annots"]]
    assert {link.get("/Dest") or link["/A"]["/URI"] for link in links} == {
        "top",
        "predictions/a.csv",
    }


def test_the_structure_is_one_that_notebooks_can_merge(pdf):
    assert pdf.startswith(b"%PDF-1.4")
    assert b"\nxref\n" in pdf and b"/ObjStm" not in pdf


@needs(shutil.which("verapdf"), "veraPDF")
def test_verapdf_accepts_a_whole_report_as_pdf_a_3b(tmp_path):
    config = config_for(forecasts(stretch=2), GIVEN) | {"title": "収率 Ausbeute µ"}
    reportgen.run(config, tmp_path, ["pdf"], jobs=1)
    command = ["verapdf", "--flavour", "3b", tmp_path / "report.pdf"]
    report = subprocess.run(command, capture_output=True, text=True).stdout
    assert 'isCompliant="true"' in report, report


@pytest.mark.parametrize(
    "template",
    [
        '<img src="{url}">',
        '<img src="logo.png">',
        '<link rel="stylesheet" href="{url}">',
        '<p style="background: url({url})">Text</p>',
    ],
)
def test_a_template_cannot_load_files(tmp_path, template):
    Image.new("RGB", (1, 1)).save(logo := tmp_path / "logo.png")
    with pytest.raises(PdfError, match=r"logo\.png.*data: URLs"):
        render_pdf(template.format(url=logo.as_uri()), RESULTS, NOON)


def test_a_template_cannot_attach_anything(tmp_path):
    (raw := tmp_path / "raw.csv").write_text("private")
    html = "".join(
        f'<link rel="attachment" href="{url}"><a rel="attachment" href="{url}">Data</a>'
        for url in (raw.as_uri(), "data:text/csv,private")
    )
    pdf = render_pdf(html, RESULTS, NOON).content
    assert pdf.count(b"/Filespec") == 1 and b"raw.csv" not in pdf
    assert list(PdfReader(io.BytesIO(pdf)).attachments) == ["results.json"]


def test_a_character_that_no_font_has_is_named(tmp_path, caplog):
    render_pdf("<p>Yield µ \U0010fffd</p>", RESULTS, NOON).save(tmp_path / "report.pdf")
    [message] = [record.getMessage() for record in caplog.records if record.name == "reportgen"]
    assert "U+10FFFD" in message and "µ" not in message


def test_a_bare_environment_gives_the_same_bytes_quietly(pdf, tmp_path):
    code = f"""
import datetime, sys
from reportgen.report.pdf import render_pdf
sys.stdout.buffer.write(render_pdf({HTML!a}, {RESULTS!r}, {NOON!r}).content)"""
    environment = {"HOME": os.devnull, "TZ": "Asia/Tokyo", "SOURCE_DATE_EPOCH": "0"}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, cwd=tmp_path, capture_output=True
    )
    assert (done.stderr, done.stdout) == (b"", pdf)


def test_without_pango_the_message_says_how_to_install_it():
    code = """
import cffi
from reportgen.report.pdf import PdfError, load_renderer, render_pdf
def missing(*_):
    raise OSError("cannot load library")
cffi.FFI.dlopen = missing
for attempt in (load_renderer, lambda: render_pdf("", b"", None)):
    try:
        attempt()
    except PdfError as error:
        print(error)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr == "" and "WeasyPrint" not in done.stdout
    for installer in ("apt install", "dnf install", "brew install", "pacman -S"):
        assert done.stdout.count(installer) == 2
