import hashlib
import json
import time
from urllib.parse import quote, unquote
from zipfile import ZipFile

import pytest
from markdown_it import MarkdownIt
from markupsafe import Markup

from reportgen.report.eln import write_eln
from reportgen.results.evaluation import Evaluation
from reportgen.results.run import DatasetSummary
from tests.store.fake_runs import make_results

FILES = {
    "report.html": b"<html>",
    "results.json": b"{}",
    "config.yaml": b"title: Yield",
    "predictions/a b--gp.csv": b"row\n2\n" * 400_000,
    "predictions/a_b--gp.csv": b"row\n3\n",
    "candidates/a b--gp.csv": b"",
    "corrections/a b--gp.json": b'{"format": 1}',
    "predictions/Löslichkeit 5%#--gp.csv": b"row\n4\n",
}


def make_archive(folder, author=None, title="Yield", **fields):
    (folder / "source").write_bytes(b"%PDF")
    results = make_results(title, author=author, **fields)
    files = FILES | {"report.pdf": folder / "source"}
    write_eln(folder / "report.eln", files, results, "<p>Use gp.</p>")
    with ZipFile(folder / "report.eln") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return members, json.loads(members.pop("report/ro-crate-metadata.json"))


def nodes_of(crate):
    return {node["@id"]: node for node in crate["@graph"]}


def test_every_file_is_in_one_root_folder_and_is_described(tmp_path):
    members, crate = make_archive(tmp_path)
    assert sorted(members.values()) == sorted([*FILES.values(), b"%PDF"])
    nodes = nodes_of(crate)
    parts = [nodes[part["@id"]] for part in nodes["./report/"]["hasPart"]]
    assert len({part["name"] for part in parts}) == len(parts)
    for part in parts:
        content = members.pop("report/" + part["@id"].removeprefix("./"))
        assert part["@type"] == "File"
        assert part["sha256"] == hashlib.sha256(content).hexdigest()
        assert part["contentSize"] == str(len(content))
        assert unquote(part["@id"]) == part["@id"] == quote(part["@id"]).replace("%C3%B6", "ö")
    assert not members
    assert nodes["./report/report.pdf"]["encodingFormat"] == "application/pdf"


@pytest.mark.parametrize("author", [None, "Catalysis group"])
def test_the_graph_follows_the_specification(tmp_path, author):
    _, crate = make_archive(tmp_path, author)
    nodes = nodes_of(crate)
    assert crate["@context"] == "https://w3id.org/ro/crate/1.2/context"
    assert len(nodes) == len(crate["@graph"])
    for node in nodes.values():
        assert node["@type"] and all(node.values())
        for value in node.values():
            for item in value if isinstance(value, list) else [value]:
                assert isinstance(item, str) or (list(item) == ["@id"] and item["@id"] in nodes)

    descriptor, root = nodes["ro-crate-metadata.json"], nodes["./"]
    assert (descriptor["@type"], descriptor["about"]) == ("CreativeWork", {"@id": "./"})
    assert descriptor["conformsTo"] == {"@id": "https://w3id.org/ro/crate/1.2"}
    assert nodes[descriptor["sdPublisher"]["@id"]]["@type"] == "Organization"
    assert {"@id": "https://purl.org/elnconsortium/eln-spec/1.2+20260923"} in root["conformsTo"]
    assert root.keys() >= {"name", "description", "datePublished", "license"}
    people = [node["name"] for node in nodes.values() if node["@type"] == "Person"]
    assert people == ([author] if author else [])


def test_a_notebook_finds_one_experiment_with_the_summary_as_its_text(tmp_path):
    nodes = nodes_of(make_archive(tmp_path)[1])
    (entry,) = (nodes[part["@id"]] for part in nodes["./"]["hasPart"])
    assert (entry["@type"], entry["genre"], entry["name"]) == ("Dataset", "experiment", "Yield")
    assert entry["text"] == "<p>Use gp.</p>"
    assert entry["temporal"] == entry["dateCreated"] == "2026-03-01T12:00:00+00:00"


def entry_for(folder, models, title="Yield"):
    said = {"status": "fail", "verdict": "over-confident", "summary": "Too narrow."}
    evaluations = [Evaluation(dataset="runs", model=model, **said) for model in models]
    datasets = [DatasetSummary(name="runs", target="y", summary="Trust none.")]
    _, crate = make_archive(folder, title=title, evaluations=evaluations, datasets=datasets)
    return nodes_of(crate)["./report/"]


def test_the_description_gives_the_verdicts_in_plain_text(tmp_path):
    assert entry_for(tmp_path, ["y_pred"])["description"] == (
        "Dataset runs: Trust none.\n\nModel y_pred: fail, over-confident. Too narrow."
    )


def test_names_stay_text_where_the_description_is_read_as_markdown(tmp_path):
    name = "__a__ *b* `c` ~~d~~ ![e](f) <b>g</b> &amp; \\* _h_\n\n# i"
    page = MarkdownIt().enable("strikethrough").render(entry_for(tmp_path, [name])["description"])
    assert page.count("<") == 4
    assert " ".join(name.split()) in Markup(page).striptags()


def test_a_long_entry_stays_within_the_limits_of_kadi4mat(tmp_path):
    entry = entry_for(tmp_path, [f"team {number}" for number in range(2000)], title="Yield " * 40)
    assert (len(entry["name"]), len(entry["description"])) == (150, 50_000)


def test_the_bytes_do_not_depend_on_the_clock_or_the_place(tmp_path, monkeypatch):
    make_archive(tmp_path)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.setattr(time, "time", lambda: 1e9)
    make_archive(elsewhere)
    assert (elsewhere / "report.eln").read_bytes() == (tmp_path / "report.eln").read_bytes()
