import html
import json
import logging
import re
import zipfile
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from PIL import Image
from pypdf import PdfReader

import reportgen
from reportgen.report.file_names import safe_names
from tests.support import GIVEN, ROOT, config_for, forecasts, needs_pango, wave, write_project

HOSTILE = '<script>alert("x")</script> $a_{$ {{7*7}} 収率\x07'


def page_of(folder):
    return (folder / "report.html").read_text("utf-8")


def write(config, folder, *formats):
    report = reportgen.run(config, folder, formats, jobs=1)
    assert report.results.problems == []
    return report


@pytest.mark.parametrize(
    "config", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem
)
@needs_pango
def test_every_example_gives_a_clean_pdf(tmp_path, caplog, config):
    with caplog.at_level(logging.WARNING):
        report = write(config, tmp_path, "html", "pdf")
    assert caplog.messages == []
    assert report.status != "error"
    pdf = PdfReader(tmp_path / "report.pdf")
    texts = [" ".join(page.extract_text().split()) for page in pdf.pages]
    assert all(evaluation.verdict in texts[0] for evaluation in report.evaluations)
    assert all(f"{number} / {len(texts)}" in text for number, text in enumerate(texts, 1))
    assert min(map(len, texts)) > 400
    assert len(texts) <= 2 + 3 * len(report.evaluations)
    assert pdf.outline
    assert dict(pdf.attachments) == {"results.json": [(tmp_path / "results.json").read_bytes()]}
    html = page_of(tmp_path)
    assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)', html))
    assert html.count("<img") == len(re.findall(r'<img [^>]*alt="[^"]{40,}"', html)) > 5


@needs_pango
def test_one_model_stays_small_at_many_rows(tmp_path):
    write(
        config_for(forecasts(300_000, stretch=1.3), GIVEN, features=["x"]), tmp_path, "html", "pdf"
    )
    assert len(PdfReader(tmp_path / "report.pdf").pages) <= 6
    assert max((tmp_path / name).stat().st_size for name in ("report.html", "report.pdf")) < 2e6


@needs_pango
def test_users_text_stays_text_everywhere(tmp_path):
    labels = pl.Series(["=1+1", "_low", HOSTILE] * 20)
    table = wave().rename({"x": "@x", "y": HOSTILE}).with_columns(labels.alias("$kind$"))
    dataset = {"path": table, "target": HOSTILE, "candidates": table[:3], "goal": "maximize"}
    config = {
        "title": HOSTILE,
        "author": HOSTILE,
        "notes": HOSTILE,
        "datasets": {"../up": dataset},
        "models": {HOSTILE: {"kind": "gp"}},
    }
    write(config, tmp_path / "out", "html", "pdf", "figures", "eln")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert "<script" not in page_of(tmp_path / "out")
    assert "{{7*7}}" in page_of(tmp_path / "out")
    assert "alert" in PdfReader(tmp_path / "out" / "report.pdf").pages[0].extract_text()
    for figure in (tmp_path / "out" / "figures").glob("*.svg"):
        assert ElementTree.parse(figure).getroot().tag.endswith("svg")
    candidates = pl.read_csv(next((tmp_path / "out" / "candidates").iterdir()))
    assert "'@x" in candidates.columns
    assert "'=1+1" in candidates["$kind$"]


def test_file_names_are_kept_when_safe_and_distinct_when_not():
    names = ["Yield 2.0", "収率", "a/b", "a_b", "GP", "gp", "a--b", "..", "x" * 300]
    safe = safe_names(names)
    assert [safe[name] for name in ("Yield 2.0", "収率", "a_b")] == ["Yield 2.0", "収率", "a_b"]
    assert len({name.casefold() for name in safe.values()}) == len(names)
    assert not [name for name in safe.values() if re.search(r"/|\.\.|.{100}", name)]


def test_predictions_carry_spreadsheet_row_numbers(tmp_path):
    table = forecasts(30)
    table[1, "y"] = None
    write(write_project(tmp_path, table), tmp_path / "out", "html")
    predictions = pl.read_csv(tmp_path / "out" / "predictions" / "d--m.csv")
    assert predictions.columns[:4] == ["row", "observed", "mean", "std"]
    assert {"std_calibrated", "z"} <= set(predictions.columns)
    assert predictions["row"][:3].to_list() == [2, 4, 5]
    assert "is missing: row 3." in page_of(tmp_path / "out")


def test_a_cut_table_is_whole_in_a_csv(tmp_path):
    levels = np.arange(1, 24) / 24
    table = forecasts().with_columns(**{f"c{n}": pl.col("mean") + n / 6 - 2 for n in range(23)})
    model = {
        "kind": "predictions",
        "quantiles": {t: f"c{n}" for n, t in enumerate(levels.tolist())},
    }
    write(config_for(table, model), tmp_path, "html")
    assert "of 23 levels are shown" in page_of(tmp_path)
    assert len(pl.read_csv(tmp_path / "tables" / "d--m--levels.csv")) == 23


def test_figures_are_exported_for_papers(tmp_path):
    write(config_for(forecasts(), GIVEN), tmp_path, "figures")
    assert "<text" in (tmp_path / "figures" / "d--m--qq.svg").read_text("utf-8")
    assert "sigma" in PdfReader(tmp_path / "figures" / "d--m--qq.pdf").pages[0].extract_text()
    with Image.open(tmp_path / "figures" / "d--m--qq.png") as picture:
        assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    assert not (tmp_path / "report.html").exists()


def test_the_notebook_archive_is_complete_and_names_no_folder(tmp_path):
    forecasts(stretch=2).write_csv(tmp_path / "data.csv")
    write(config_for(str(tmp_path / "data.csv"), GIVEN), tmp_path / "out", "eln")
    with zipfile.ZipFile(tmp_path / "out" / "report.eln") as archive:
        contents = {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist()}
    assert {"report.html", "results.json", "config.yaml", "d--m.csv"} <= contents.keys()
    assert not [name for name, content in contents.items() if str(tmp_path).encode() in content]
    graph = json.loads(contents["ro-crate-metadata.json"])["@graph"]
    assert "over-confident" in next(node["text"] for node in graph if "text" in node)


def test_history_says_what_changed_and_keep_prunes(tmp_path):
    out = tmp_path / "out"
    write(write_project(tmp_path, forecasts(100, stretch=2)), out, "json")
    write(write_project(tmp_path, forecasts(120)), out, "html")
    for phrase in ("was over-confident, +20 rows", "the data of d changed"):
        assert phrase in page_of(out)
    write(write_project(tmp_path, forecasts(120), keep=2), out, "html")
    assert "the config changed" in page_of(out)
    links = re.findall(r'<a href="([^"]+)', (out / "runs" / "index.html").read_text("utf-8"))
    assert [(out / "runs" / link).exists() for link in links] == [True, True]


@needs_pango
def test_a_lab_can_set_its_own_look(tmp_path):
    (tmp_path / "look").mkdir()
    (tmp_path / "look" / "report.html").write_text(
        '{% extends "base.html" %}{% block footer %}Filed by {{ results.author }}{% endblock %}'
    )
    Image.new("RGB", (60, 20), "navy").save(tmp_path / "logo.png")
    keys = {"templates": "look", "logo": "logo.png", "paper": "Letter", "author": "Flow lab"}
    write(write_project(tmp_path, forecasts(), **keys), tmp_path / "out", "html", "pdf")
    pdf = PdfReader(BytesIO((tmp_path / "out" / "report.pdf").read_bytes()))
    assert (pdf.pages[0].mediabox.width, pdf.metadata.author) == (612, "Flow lab")
    assert "Filed by Flow lab" in pdf.pages[-1].extract_text()
    assert 'class="logo"' in page_of(tmp_path / "out")


@pytest.mark.parametrize(
    "template",
    [
        "{{ results.__class__.__mro__ }}",
        "{{ results.parse_file('data.csv') }}",
        '<img src="file:///etc/hostname">',
    ],
)
@needs_pango
def test_a_template_can_run_no_code_and_read_no_file(tmp_path, template):
    (tmp_path / "record.html").write_text(template)
    report = reportgen.run(
        write_project(tmp_path, forecasts(), templates="."), tmp_path / "out", ["pdf"], jobs=1
    )
    assert re.search("SecurityError|loads no files", report.results.problems[0])
    assert (tmp_path / "out" / "results.json").exists()


def test_a_broken_template_or_logo_is_refused_before_any_work(tmp_path):
    (tmp_path / "report.html").write_text("\n{% block %}")
    for keys, message in (
        ({"templates": "."}, "report.html, line 2"),
        ({"logo": "data.csv"}, "PNG"),
    ):
        with pytest.raises(reportgen.InputError, match=message):
            reportgen.run(write_project(tmp_path, forecasts(), **keys))


def test_python_writes_nothing_unless_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = reportgen.run(config_for(forecasts(), GIVEN))
    assert (report.evaluations[0].verdict, list(tmp_path.iterdir())) == ("well-calibrated", [])


def test_the_archived_config_holds_no_table(tmp_path):
    write(config_for(forecasts().to_dict(as_series=False), GIVEN), tmp_path, "eln")
    with zipfile.ZipFile(tmp_path / "report.eln") as archive:
        assert (
            len(archive.read(next(n for n in archive.namelist() if n.endswith("config.yaml"))))
            < 400
        )


def test_a_figure_that_fails_loses_no_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr("reportgen.report.page.first_page_chart", lambda _: 1 / 0)
    report = reportgen.run(config_for(forecasts(), GIVEN), tmp_path, ["html"], jobs=1)
    assert report.status == "pass"
    assert "Figures of m are missing" in page_of(tmp_path)


def test_the_recommended_model_comes_first_and_the_others_point_to_it():
    table = forecasts(200)
    models = {"off": GIVEN | {"mean": "off"}, "good": GIVEN}
    config = config_for(table.with_columns(off=table["mean"] + 2), models)
    page = html.unescape(reportgen.run(config, jobs=1)._repr_html_())
    assert page.index("<h3>good") < page.index("<h3>off") < page.index("Use good instead")
    assert page.count("Use good instead") == 1
