"""A table reads back the same in any form, and a damaged one is read or refused."""

import csv
import io
import json
import random
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from reportgen import InputError

LABELS = ["None", "NA", "Éther, sec", 'say "5"', "溶媒", "a;b"]


def make_table(seed, rows):
    rng = np.random.default_rng(seed)
    return {
        "Temp C": (rng.normal(size=rows) * 10.0 ** rng.integers(-12, 9)).tolist(),
        "solvent": [LABELS[at % len(LABELS)] for at in range(rows)],
        "steps": rng.integers(-5, 5000, rows).tolist(),
        "y": rng.normal(size=rows).round(4).tolist(),
    }


def read_back(dataset):
    observations = dataset.training.observations
    features = [
        [one.categories[int(code)] for code in one.values] if one.categories else list(one.values)
        for one in observations.features
    ]
    return [*features, list(observations.observed)]


def make_grid(table, rng):
    """The table among titles, units, blank rows and columns, with the row numbers of its data."""
    names = [rng.choice([name, name.upper(), f" {name} "]) for name in table]
    grid = [*rng.choice([[], [["Screening, run 4"], []], [["# y"], ["Operator", "A"]]]), names]
    grid += rng.choice([[], [["°C", "", "-", "(mg/L)"]], [["float", "text", "int", "float"]]])
    numbers, gaps = [], rng.choice([0, 0.1])
    for row in zip(*table.values(), strict=True):
        grid += [[]] * (rng.random() < gaps) + [list(row)]
        numbers.append(len(grid))
    grid += rng.choice([[], [[], []], [[], ["Mean", "", 3, 0.5]], [["Exported by the robot"]]])
    left, right = rng.choice([0, 0, 2]), rng.choice([0, 1])
    return [[""] * left + row + [""] * right if row else row for row in grid], numbers


def as_text(grid, rng):
    separator, mark = rng.choice([",", ";", "\t", "|"]), rng.choice(".,")
    text = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    ending = rng.choice(["\n", "\n", "\r\n", "\r"])
    csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(
        [repr(cell).replace(".", mark) if isinstance(cell, float) else cell for cell in row]
        for row in grid
    )
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]))


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, grid in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(grid):
                sheet.write_row(at, 0, row)
    return path


@pytest.mark.parametrize("seed", range(60))
def test_text_reads_back_the_same(load, seed):
    rng = random.Random(seed)
    table = make_table(seed, rng.choice([12, 320]))
    grid, numbers = make_grid(table, rng)
    dataset = load(as_text(grid, rng))
    assert read_back(dataset) == list(table.values())
    assert dataset.training.observations.rows.tolist() == numbers
    assert not dataset.training.dropped


@pytest.mark.parametrize("seed", range(10))
def test_a_workbook_reads_back_the_same(load, tmp_path, seed):
    table = make_table(seed, 12)
    grid, numbers = make_grid(table, random.Random(seed))
    dataset = load(write_workbook(tmp_path / "lab.xlsx", notes=[["Read me"]], data=[[], [], *grid]))
    first, *others = read_back(dataset)
    assert first == pytest.approx(table["Temp C"], rel=1e-15, abs=0)
    assert others == list(table.values())[1:]
    assert dataset.training.observations.rows.tolist() == [number + 2 for number in numbers]


def test_other_forms_read_back_the_same(load, write, tmp_path):
    table = make_table(0, 12)
    records = pl.DataFrame(table).to_dicts()
    pl.DataFrame(table).write_parquet(tmp_path / "lab[1].parquet")
    by_row = {name: dict(enumerate(values)) for name, values in table.items()}
    split = {"columns": list(table), "data": [list(record.values()) for record in records]}
    layouts = [records, {"data": records}, table, by_row, split]
    sources = [
        table,
        pl.DataFrame(table),
        pd.DataFrame(table, index=range(12, 0, -1)).convert_dtypes(),
        tmp_path / "lab[1].parquet",
        write("\n".join(map(json.dumps, records)), "lab.jsonl"),
        write(pd.DataFrame(table).to_csv(sep=" ", index=False), "lab.txt"),
        *(write(json.dumps(layout), f"{at}.json") for at, layout in enumerate(layouts)),
    ]
    for source in sources:
        dataset = load(source)
        assert read_back(dataset) == list(table.values())
        assert dataset.training.observations.rows[0] == 2


def test_numpy_text_with_a_commented_header(load, tmp_path):
    values = np.random.default_rng(0).normal(size=(8, 2))
    np.savetxt(tmp_path / "lab.txt", values, header="x  y", fmt="%26.18e")
    assert read_back(load(tmp_path / "lab.txt")) == values.T.tolist()


def test_skipped_rows_are_named_and_the_unit_is_kept(load):
    dataset = load(
        "Title\nx,y\nK,[%]\n3,1\n5,0\n# cooled, then, stirred\nx,y\n4,3\n9,4\n7,5\nTotal,13"
    )
    assert dataset.target == "y (%)"
    assert dataset.training.observations.rows.tolist() == [4, 5, 8, 9, 10]
    for words in ("header is row 2", "Row 3 gives units", "rows 6 and 7", "row 11"):
        assert words in " ".join(dataset.notes)


def test_a_last_row_of_zero_is_not_a_remark(load):
    assert load("c,y\n" + "wet,1\n" * 5 + "very dry,0\n").table_rows == 6


def test_sheets(load, tmp_path):
    def sheet(start):
        return [["x", "y"], *([at * at, start + at] for at in range(6))]

    path = write_workbook(tmp_path / "lab.xlsx", one=sheet(10), two=sheet(20))
    assert load(path).training.observations.observed[0] == 10
    assert "Only the sheet 'one' was read. To read 'two'" in load(path).notes[0]
    assert load(path, sheet="Two").training.observations.observed[0] == 20
    with pytest.raises(InputError, match="Did you mean 'two'"):
        load(path, sheet="twoo")


def test_a_far_off_cell_is_refused_before_it_fills_memory(load, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "lab.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "y")
        sheet.write("ZZ100000", "stray")
    with pytest.raises(InputError, match="column ZZ and row 100,000"):
        load(tmp_path / "lab.xlsx")


def test_a_legacy_encoding_is_asked_for(load):
    content = ("T °C,y\n" + "".join(f"{at * at},{at}\n" for at in range(6))).encode("cp1252")
    with pytest.raises(InputError, match="encoding: cp1252"):
        load(content)
    assert load(content, encoding="cp1252").training.observations.features[0].name == "T °C"


@pytest.mark.parametrize("rows", [8, 400])
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1,5,2,5", "4 cells"),
        ('"1,2', "quotation mark"),
        ("1,about 3", "about 3"),
        ("1,inf", "inf"),
    ],
)
def test_a_bad_row_is_named_in_small_and_large_files(load, rows, line, words):
    with pytest.raises(InputError, match=f"row {rows + 2}: .*{words}"):
        load("x,y\n" + "1.5,2.5\n" * rows + line + "\n3,4\n")


def test_a_file_cut_off_inside_quotes_is_refused(load):
    with pytest.raises(InputError, match="row 402: a quotation mark"):
        load("x,y\n" + '"1.5","2.5"\n' * 400 + '"1.5","25')


def test_a_gap_in_spaced_text_is_refused(load):
    with pytest.raises(InputError, match="row 8: it has 2 cells"):
        load("a b y\n" + "1 2 3\n" * 6 + "1   3\n")


def test_missing_files_and_columns_offer_the_nearest_name(load, write, tmp_path):
    path = write("Temperature;Yield;x;x\n1,5;2;3;4\n")
    with pytest.raises(InputError, match=r"Did you mean 'lab\.csv'") as caught:
        load(tmp_path / "lba.csv")
    assert str(tmp_path) not in str(caught.value)
    with pytest.raises(InputError, match=r"(?s)mean 'Yield'.*mean 'Temperature'.*2 columns"):
        load(path, target="Yeild", features=["Temprature", "x"])


def test_too_many_columns(load):
    with pytest.raises(InputError, match="10,000 columns"):
        load("y" + ",a" * 10_000 + "\n1\n")


@pytest.mark.parametrize("suffix", ["csv", "json", "xlsx", "parquet"])
def test_a_damaged_table_is_read_or_refused(load, write, tmp_path, suffix):
    rng, path = random.Random(0), tmp_path / f"whole.{suffix}"
    frame = pl.DataFrame(make_table(0, 12) | {"day": [f"2026-01-{at + 1}" for at in range(12)]})
    getattr(frame, "write_excel" if suffix == "xlsx" else f"write_{suffix}")(path)
    scraps = [b"", b"\xff", b"\0", b"1e999", b"\\ud800", *(bytes([one]) for one in b'",;\n\r#.[{ ')]
    for _ in range(40):
        content = path.read_bytes()
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content) + 1)
            content = content[:at] + rng.choice(scraps) + content[at + rng.choice([0, 1, 1, 400]) :]
        with suppress(InputError):
            dataset = load(write(content, f"lab.{suffix}"), order="day")
            assert np.isfinite(dataset.training.observations.observed).all()


@pytest.mark.parametrize(
    "rows",
    [
        [["Conditions", "", "", "y"], ["T", "conc", "solvent", ""]],
        [["Conditions", "", "solvent", "Result"], ["T", "conc", "", "y"]],
    ],
)
def test_a_header_of_two_rows(load, tmp_path, rows):
    data = [[at * at, at % 3, "ab"[at % 2], at + 0.5] for at in range(8)]
    training = load(write_workbook(tmp_path / "lab.xlsx", data=rows + data)).training
    assert [one.name for one in training.observations.features] == ["T", "conc", "solvent"]
    assert training.observations.rows.tolist() == list(range(3, 11))


def test_candidates_in_another_sheet(load, tmp_path):
    done = [["x", "y"], *([at * at, at] for at in range(6))]
    path = write_workbook(tmp_path / "lab.xlsx", done=done, next=[["x"], [50]])
    keys = {"candidates": path, "goal": "maximize"}
    with pytest.raises(InputError, match="`candidates_sheet`"):
        load(path, **keys)
    candidates = load(path, candidates_sheet="next", **keys).training.candidates
    assert candidates.features[0].values.tolist() == [50]


@pytest.mark.parametrize("rows", [8, 400])
@pytest.mark.parametrize("line", ['"{}" {} {}', "{}\t{}\t{}"])
def test_row_names_without_a_header(load, line, rows):
    header = '"x" "y"\n' if '"' in line else "x\ty\n"
    text = "".join(line.format(at + 1, at * at, at % 7) + "\n" for at in range(rows))
    assert read_back(load(header + text))[0] == [at * at for at in range(rows)]


@pytest.mark.parametrize(("header", "line"), [("run\ty", "{0}\t{0}\t7"), ("x,y", "{0},5,{0}")])
def test_an_extra_cell_is_not_always_a_row_name(load, header, line):
    with pytest.raises(InputError, match="3 cells"):
        load("\n".join([header, *map(line.format, range(1, 9))]))


@pytest.mark.parametrize(
    ("content", "words"), [("x\ty\n1\t2\n", r"Rename it lab\.txt"), ("<table>\n", "HTML")]
)
def test_text_under_a_workbooks_name(load, write, content, words):
    with pytest.raises(InputError, match=words):
        load(write(content, "lab.xls"))


def test_formulas_without_values_get_a_hint(load, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "lab.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["y", "m", "s"])
        sheet.write_row(1, 0, [1, "", 1])
        sheet.write_formula("B2", "=A2", None, "")
    with pytest.raises(InputError, match="formulas"):
        load(tmp_path / "lab.xlsx", {"kind": "predictions", "mean": "m", "std": "s"})
