"""Cells and rows that could be taken for something else."""

import zipfile

import numpy as np
import pytest
import xlsxwriter

from reportgen import InputError

NORMAL = {"kind": "predictions", "mean": "m", "std": "s"}
X, Y = np.random.default_rng(0).uniform(5, 95, (2, 30)).round(2)


def text(*columns, header="x,y", separator=","):
    rows = [header.split(","), *zip(*columns, strict=True)]
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("in_target", [True, False])
@pytest.mark.parametrize(
    "codes", [[-999], [9999], [-99.9], [-1] * 3, [5000] * 4, [-999, -998, 9999]]
)
def test_a_code_is_asked_about_until_it_is_declared(load, codes, in_target):
    coded = [*codes, *Y[len(codes) :]]
    table = text(X, coded) if in_target else text(coded, X)
    with pytest.raises(InputError, match=r"row.*`missing: \["):
        load(table)
    assert len(load(table, missing=codes).training.observations) == 30 - len(codes)
    assert len(load(table, not_missing=codes).training.observations) == 30


@pytest.mark.parametrize(
    "values",
    [
        [0, 0, 0, 0, *(90 + Y[4:] / 20)],
        [99, *Y[1:] / 3],
        [1, 10, 1000] * 10,
        [-1, 0, 1] * 10,
        [12345.6, *Y[1:]],
        [999, *Y[1:] * 10],
    ],
)
def test_ordinary_extremes_are_not_codes(load, values):
    assert len(load(text(X, values)).training.observations) == 30


@pytest.mark.parametrize(
    ("word", "words"), [("PENDING", "--missing PENDING"), ("n.d.", "not detected")]
)
def test_a_word_in_the_target_needs_declaring(load, word, words):
    table = text(X, [*Y[:-2], word, word])
    with pytest.raises(InputError, match=f"rows 30 and 31.*{words}"):
        load(table)
    assert len(load(table, missing=word.lower()).training.observations) == 28


def test_a_code_among_the_predictions(load):
    with pytest.raises(InputError, match="column 's', row 31"):
        load(text(Y, X, [*X[1:], 9999], header="y,m,s"), NORMAL)


def test_limits_are_censored_values(load):
    rows = load("y;m;s\n<0,1;1;1\n2,5;1;1\n> 100;1;1\n≤3;;1\n", NORMAL).given["m"].observations
    assert (rows.observed.tolist(), rows.censoring.tolist()) == ([0.1, 2.5, 100], [-1, 0, 1])


def test_rows_without_stated_noise_are_kept(load):
    table = {"y": [1, 2, 3], "m": [1, 2, 3], "s": [1, 1, 1], "sem": [1, None, 3]}
    rows = load(table, NORMAL, noise={"std": "sem"}).given["m"].observations
    assert rows.noise_variance.tolist() == [1, 5, 9]


def workbook(path, rows, **formats):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for column, number_format in formats.items():
            sheet.set_column(
                f"{column}:{column}", None, book.add_format({"num_format": number_format})
            )
        for at, row in enumerate(rows):
            for column, cell in enumerate(row):
                if isinstance(cell, tuple):
                    sheet.write_formula(at, column, cell[0], None, cell[1])
                else:
                    sheet.write(at, column, cell)
    return path


def test_thousands_that_look_like_decimals(load, tmp_path):
    rows = [["y", "m", "s"], ["1.032", "2.500", "210"], ["4.819", 1.032, "190"]]
    book = workbook(tmp_path / "lab.xlsx", rows)
    given = load(book, NORMAL, decimal=",").given["m"]
    assert given.observations.observed.tolist() == [1032, 4819]
    assert given.forecast.mean.tolist() == [2500, 1.032]
    for source in (book, "".join("\t".join(map(str, row)) + "\n" for row in rows)):
        with pytest.raises(InputError, match="--decimal"):
            load(source, NORMAL)


def test_a_formula_counts_only_with_its_result(load, tmp_path):
    def book(results):
        rows = [[1, ("=A2", result), 1, "=A2"] for result in results]
        return workbook(tmp_path / "lab.xlsx", [["y", "m", "s", "unused"], *rows])

    assert load(book([0, 2]), NORMAL).given["m"].forecast.mean.tolist() == [0, 2]
    with pytest.raises(InputError, match=r"rows 2 and 3.*no stored result"):
        load(book([0, 0]), NORMAL)
    with pytest.raises(InputError, match=r"row 3.*no stored result"):
        load(book([2, ""]), NORMAL)


@pytest.mark.parametrize("number_format", ["[h]:mm", "h:mm:ss"])
def test_durations_are_hours(load, tmp_path, number_format):
    rows = [["time", "y"], *zip(X / 24, Y, strict=True)]
    (time,) = load(
        workbook(tmp_path / "lab.xlsx", rows, A=number_format)
    ).training.observations.features
    assert time.values == pytest.approx(X)


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#NUM!"])
def test_any_spreadsheet_error_drops_its_row(load, tmp_path, error):
    plain = workbook(
        tmp_path / "plain.xlsx", [["y", "m", "s"], [1, 1, 1], [1, ("=A3", "#NUM!"), 1]]
    )
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(tmp_path / "lab.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"#NUM!", error.encode()))
    assert load(tmp_path / "lab.xlsx", NORMAL).given["m"].dropped[0].rows == [3]


def test_a_label_like_the_targets_name_is_no_header(load):
    assert load(",y,m,s,seen\n0,1,1,1,N\n1,2,1,1,Y\n2,3,1,1,N\n", NORMAL).table_rows == 3


def test_a_header_of_several_levels(load):
    model = {
        "kind": "predictions",
        "interval": {"lower": "v 0.9 lower", "upper": "v 0.9 upper", "level": 0.9},
    }
    forecast = load(",v,v,y\n,0.9,0.9,\n,lower,upper,\n2015-01,1,3,2\n", model).given["m"].forecast
    assert forecast.values.tolist() == [[1, 3]]


@pytest.mark.parametrize("label", ["SD", "Max", "Count"])
def test_a_label_alone_drops_no_row(load, label):
    names = [*(f"s{at}" for at in range(29)), label]
    assert load(text(names, Y, X, [2] * 30, header="name,y,m,s"), NORMAL).table_rows == 30


def test_rows_that_may_or_may_not_be_data_are_asked_about(load):
    with pytest.raises(InputError, match="row 2: 'trace'"):
        load(text(["rt", *X], ["trace", *Y]))
    with pytest.raises(InputError, match="row 32: 'Total'"):
        load(text([*"ab" * 15, "Total"], [*Y, 12345]))


def test_letter_case_tells_rings_apart(load):
    table = {"x": X, "y": Y, "ring": ["C1CCCCC1", "c1ccccc1"] * 15}
    assert set(load(table, group="ring").training.observations.groups) == {0, 1}


def test_candidates_keep_their_settings_as_written(load, write):
    rows = "".join(f"c{at},127.50,0.10\n" for at in range(400))
    candidates = load(
        text(X, Y), candidates=write("name,x,fixed\nd,,1\n" + rows, "next.csv")
    ).training.candidates
    assert candidates.settings.row(0) == ("c0", "127.50", "0.10")
    assert len(candidates.settings) == len(candidates.rows) == 400
