"""What the page says, and how long it takes to say it."""

import html
import re
import shlex
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
import yaml
from pypdf import PdfReader

import reportgen
from reportgen.report.figures.chart import Drawing
from tests.support import GIVEN, bell, command, config_for, forecasts, needs_pango, wave


def page_of(config, folder):
    """With blank pictures, which take no time."""
    with patch("reportgen.report.gallery.render_chart", return_value=Drawing()):
        report = reportgen.run(config, folder, ["html"], jobs=1)
    assert report.results.problems == []
    return (folder / "report.html").read_text("utf-8")


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page.partition("<main>")[2])).split())


def boxes(page):
    return [html.unescape(box) for box in re.findall(r"<pre[^>]*>(.*?)</pre>", page, re.DOTALL)]


def many_models(stretches):
    """Each is a little less accurate than the one before, with error bars `stretch` too narrow."""
    table, rng = forecasts(300), np.random.default_rng(0)
    models = {}
    for number, stretch in enumerate(stretches):
        mean = table["mean"] + rng.normal(0, 0.1 * number, 300)
        std = (table["y"] - mean).std() / stretch
        table = table.with_columns(mean.alias(f"m{number}"), pl.lit(std).alias(f"s{number}"))
        models[f"team{number}"] = GIVEN | {"mean": f"m{number}", "std": f"s{number}"}
    return config_for(table, models)


def in_full(page):
    return re.findall(r"<h3>(team\d+)</h3>", page)


@needs_pango
def test_twenty_models_are_ranked_first_and_only_the_news_gets_a_section(tmp_path):
    config = many_models([2.5 if number in (7, 12) else 1 for number in range(20)])
    report = reportgen.run(config, tmp_path, ["html", "pdf"], jobs=1)
    comparison = report.results.datasets[0].comparison
    pages = [page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages]
    assert len(pages) <= 15
    ranked = re.findall(r"^\d+ +(team\d+)", "\n".join(pages[:2]), re.MULTILINE)[:20]
    assert ranked == [standing.model for standing in comparison.standings]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert in_full(page) == [comparison.recommended, "team7", "team12"]
    assert page.count('class="brief"') == 17
    assert len(list((tmp_path / "predictions").iterdir())) == 20


def test_a_model_whose_status_changed_gets_a_section(tmp_path):
    reportgen.run(many_models([1, 2.5, 2.5, 2.5, 2.5]), tmp_path, ["json"], jobs=1)
    page = page_of(many_models([1, 2.5, 2.5, 2.5, 1]), tmp_path)
    assert set(in_full(page)) == {"team0", "team1", "team4"}


def test_the_first_page_answers_in_plain_words_and_each_term_is_explained_once(tmp_path):
    page = page_of(config_for(forecasts(stretch=2), GIVEN), tmp_path)
    first = text_of(page.partition('<section class="dataset')[0])
    assert re.search(r"Can I use it\? Not as it is.*Where is it wrong\?.*What do I do\?", first)
    assert not re.search(r"Std\(z\)|RMSE|kurtosis", first)
    assert "Interval: a range around a prediction" in first
    terms = re.findall(r"<dfn>(.*?):</dfn>", page)
    assert len(terms) == len(set(terms))
    assert "z" in terms and "Ensemble" not in terms


def test_several_targets_share_one_table(tmp_path):
    table = wave().with_columns(cost=pl.Series(bell(60)) + pl.col("x"))
    page = page_of(config_for(table, {"kind": "gp"}, target=["y", "cost"]), tmp_path)
    glance = re.search(r'<table class="glance.*?</table>', page, re.DOTALL)[0]
    assert re.findall(r'-answer">(\w+)</a>', glance) == ["y", "cost"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("  m:\n", "    kind: predictions\n    mean: mean\n    std: std\n"),
        ("    m:\n", "        kind: predictions\n        mean: mean\n        std: std\n"),
        ("  m: {", "kind: predictions, mean: mean, std: std}\n"),
    ],
)
def test_a_fix_works_when_pasted_as_its_label_says(tmp_path, before, after):
    table = forecasts(400).with_columns(kind=pl.Series(["a", "b"] * 200))
    errors = (pl.col("y") - pl.col("mean")) * pl.when(kind="a").then(3).otherwise(1)
    table.with_columns(y=pl.col("mean") + errors).write_csv(tmp_path / "data.csv")
    head = "datasets:\n  d: {path: data.csv, target: y, features: [kind]}\nmodels:\n"
    (config := tmp_path / "lab.yaml").write_text(head + before + after)
    page = page_of(config, tmp_path / "out")
    in_braces = before.endswith("{")
    assert ("opening brace of" if in_braces else "new line under") + " m: in lab.yaml" in text_of(
        page
    )
    config.write_text(head + before + boxes(page)[0] + ("" if in_braces else "\n") + after)
    assert "recalibrate" in yaml.safe_load(config.read_text())["models"]["m"]
    assert reportgen.run(config, jobs=1).status == "pass"


def test_a_fix_for_one_target_leaves_the_other_alone(tmp_path):
    table = wave(80).with_columns(cost=(pl.col("x") + 0.3 * pl.Series(bell(80))).exp())
    table.write_csv(tmp_path / "data.csv")
    head = "datasets:\n  d: {path: data.csv, target: [y, cost], features: [x]}\nmodels:\n"
    (config := tmp_path / "lab.yaml").write_text(head + "  m: {kind: gp}\n")
    fix = next(box for box in boxes(page_of(config, tmp_path / "out")) if "target: cost" in box)
    config.write_text(f"{head}{fix}\n  m: {{kind: gp}}\n")
    wis = {(e.target, e.model): e.metrics["wis"] for e in reportgen.run(config, jobs=1).evaluations}
    assert wis.keys() == {("y", "m"), ("cost", "m"), ("cost", "m-d-cost")}
    assert wis["cost", "m-d-cost"] < wis["cost", "m"]


def test_the_apply_command_works_when_pasted(tmp_path):
    page = page_of(config_for(forecasts(400, stretch=2), {"my model": GIVEN}), tmp_path)
    forecasts(5).drop("y").write_csv(tmp_path / "NEW.csv")
    line = next(box for box in boxes(page) if box.startswith("reportgen apply"))
    assert command(*shlex.split(line)[1:], cwd=tmp_path).returncode == 0
    calibrated = pl.read_csv(tmp_path / "CALIBRATED.csv")
    width = calibrated["q0.95_calibrated"] - calibrated["q0.05_calibrated"]
    assert width.to_numpy() == pytest.approx(2 * 2 * 1.645, rel=0.15)


def test_each_box_to_copy_stands_once(tmp_path):
    found = boxes(page_of(config_for(forecasts(400, stretch=2), GIVEN), tmp_path))
    assert "    recalibrate: scale" in found
    assert len(found) == len(set(found))


def test_the_first_page_says_when_its_fix_leaves_another_fault(tmp_path):
    table = forecasts(600).with_columns(y=bell(600, std=2), mean=np.linspace(0, 0.1, 600))
    first = text_of(page_of(config_for(table, GIVEN), tmp_path).partition("In detail")[0])
    assert "a fault remained (no better than a guess)" in first


def test_a_pass_beside_a_near_miss_gives_its_figures_on_the_first_page(tmp_path):
    z = np.concatenate([bell(100, std=std) for std in (0.9, 0.9, 1.19)])
    table = pl.DataFrame({"x": np.arange(300.0), "y": z, "mean": 0.0, "std": 1.0})
    page = page_of(config_for(table, GIVEN, features=["x"]), tmp_path)
    first = text_of(page.partition("In detail")[0])
    assert re.search(r"Yes\..* in doubt.*Errors are 1\.\d\d times their stated size where x", first)


def test_the_first_page_says_that_error_bars_are_wrong_going_forward(tmp_path):
    def too_sure_of_later_rows(inputs, _observed, new):
        is_later = new["x"].min() > inputs["x"].max()
        return {"mean": new["x"].to_numpy(), "std": np.full(len(new), 0.5 if is_later else 1)}

    table = pl.DataFrame({"x": np.arange(300.0)}).with_columns(y=pl.col("x") + bell(300), day="x")
    config = config_for(table, {"m": too_sure_of_later_rows}, order="day", features=["x"])
    first = text_of(page_of(config, tmp_path).partition("In detail")[0])
    assert re.search(r"wrong for later rows.*held [56]\d% .* against 90%.*method: forward", first)


def test_a_sound_model_is_offered_nothing_to_paste(tmp_path):
    assert boxes(page_of(config_for(forecasts(200), GIVEN), tmp_path)) == []
    assert reportgen.Correction.load(tmp_path / "corrections" / "d--m.json").changes_nothing


@pytest.mark.parametrize("shown", [False, True])
def test_settings_of_a_wild_row_reach_the_page_only_if_asked(tmp_path, shown):
    table = forecasts().with_columns(name=pl.format("S-{}", pl.int_range(100)))
    table[40, "y"], table[40, "x"] = table[40, "mean"] + 9, 7.3125
    keys = {"id": "name", "features": ["x"], "show_settings": shown}
    text = text_of(page_of(config_for(table, GIVEN, **keys), tmp_path))
    assert "S-40 row 42" in text
    assert ("7.3125" in text) == shown
    again = pl.read_csv(tmp_path / "tables" / "d--m--look-again.csv")
    assert again.select("id", "x").row(0) == ("S-40", 7.3125)
    predictions = pl.read_csv(tmp_path / "predictions" / "d--m.csv")
    assert predictions.filter(id="S-40")["z"].item() == pytest.approx(9)


def test_every_setting_of_a_candidate_is_shown_as_written(tmp_path):
    names = [f"Concentration of the aryl reagent {letter}" for letter in "abcdefg"]
    noise = np.random.default_rng(0).normal(size=(7, 60))
    table = wave().with_columns(**dict(zip(names, noise, strict=True)))
    (tmp_path / "next.csv").write_text(f"x,{','.join(names)}\n1.275,-0.50,0,0,0,0,0,0.125\n")
    keys = {"candidates": str(tmp_path / "next.csv"), "goal": "maximize"}
    text = text_of(page_of(config_for(table, {"kind": "gp"}, **keys), tmp_path / "out"))
    assert f"x 1.275 {names[0]} -0.50" in text and f"{names[6]} 0.125" in text
    assert ",1.275,-0.50," in (tmp_path / "out" / "candidates" / "d--m.csv").read_text()


def test_rows_from_before_a_change_stay_in_the_predictions(tmp_path, monkeypatch):
    monkeypatch.setattr("reportgen.report.tables.ROWS_AT_A_TIME", 70)
    table = forecasts(300, stretch=2).with_columns(day=pl.int_range(300))
    reportgen.run(config_for(table, GIVEN, order="day", window=100), tmp_path, ["json"], jobs=1)
    written = pl.read_csv(tmp_path / "predictions" / "d--m.csv", infer_schema_length=None)
    assert written["z"].to_numpy() == pytest.approx((table["y"] - table["mean"]).to_numpy())
    assert written["std_calibrated"].is_null().to_list() == [True] * 200 + [False] * 100


def test_text_cannot_turn_the_rest_of_its_line_around(tmp_path):
    config = config_for(forecasts(), {"m\u2067": GIVEN}) | {"author": "Flow lab \u202e"}
    assert not re.search("[\u202e\u2067]", page_of(config, tmp_path))


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 1e-60), (0, 1e60)])
def test_a_large_table_loses_no_digit_that_matters(tmp_path, monkeypatch, offset, unit):
    monkeypatch.setattr("reportgen.report.tables.MOST_ROWS_IN_FULL", 50)
    table = forecasts().select((pl.col("y", "mean") + offset) * unit, pl.col("std") * unit)
    reportgen.run(config_for(table, GIVEN), tmp_path, ["json"], jobs=1)
    written = pl.read_csv(tmp_path / "predictions" / "d--m.csv")
    assert written["observed"].equals(table["y"])
    error = (written["mean"] - table["mean"]).abs().max() / unit
    assert (0 < error < 1e-4) if (offset, unit) == (0, 1) else error == 0


def test_a_key_that_the_ranking_asks_for_is_set_as_code(tmp_path):
    site = np.resize([*"abcdefghij"], 300)
    size = np.where(site == "a", 100.0, 1.0)
    table = pl.DataFrame({"site": site, "y": size * bell(300), "std": size, "wide": 2 * size})
    models = {name: GIVEN | {"mean": 0, "std": name} for name in ("std", "wide")}
    page = page_of(config_for(table, models, features=["site"]), tmp_path)
    assert "<code>series: site</code>" in page
