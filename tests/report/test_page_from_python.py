"""Saving, drawing and correcting from an evaluation."""

import json
import pickle
import subprocess
import sys

import pytest
from matplotlib.figure import Figure
from pypdf import PdfReader

import reportgen
from tests.support import GIVEN, bell, config_for, forecasts, judge_z, needs_pango, write_project


@pytest.fixture(scope="module", params=["assess", "run"])
def evaluation(request):
    if request.param == "assess":
        return pickle.loads(pickle.dumps(judge_z(bell(200, std=2))))
    table = forecasts(200, stretch=2)
    return reportgen.run(config_for(table, {"a": GIVEN, "b": GIVEN}), jobs=1).evaluations[1]


@needs_pango
def test_an_evaluation_saves_itself_as_a_report(evaluation, tmp_path):
    evaluation.save(tmp_path / "new" / "report.PDF")
    pdf = PdfReader(tmp_path / "new" / "report.PDF")
    assert len(pdf.pages) <= 6 and "too narrow" in pdf.pages[0].extract_text()
    [embedded] = json.loads(pdf.attachments["results.json"][0])["evaluations"]
    assert embedded["metrics"] == evaluation.metrics
    evaluation.save(str(tmp_path / "report.html"))
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "evaluation.correction.apply" in page and "runs/index.html" not in page
    with pytest.raises(reportgen.InputError, match=r"\.html or \.pdf"):
        evaluation.save(tmp_path / "report.docx")


def test_an_evaluation_gives_its_figures_and_correction(evaluation):
    assert isinstance(evaluation.figure("qq"), Figure)
    with pytest.raises(reportgen.InputError, match="qq"):
        evaluation.figure("pie")
    corrected = evaluation.correction.apply(mean=[0.0], std=[1.0])
    assert corrected.quantile(0.95) == pytest.approx([2 * 1.645], rel=0.15)


def test_an_unchanged_run_still_has_its_correction(tmp_path):
    config = write_project(tmp_path, forecasts(200, stretch=2))
    first, again = (
        reportgen.run(config, tmp_path / "out", ["json"], jobs=1, if_changed=True).evaluations[0]
        for _ in range(2)
    )
    ends = [e.correction.apply(mean=[0.0], std=[1.0]).quantile(0.95) for e in (first, again)]
    assert ends[0] == pytest.approx(ends[1])
    with pytest.raises(reportgen.InputError, match="if_changed"):
        again.figure("qq")


def test_assess_loads_nothing_that_only_a_report_needs():
    code = """
import sys, reportgen
reportgen.assess([9, -7, 8, -9, 7, -8], mean=0, std=1).correction
print(sorted({"matplotlib", "weasyprint", "reportgen.report.page"} & sys.modules.keys()))"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
