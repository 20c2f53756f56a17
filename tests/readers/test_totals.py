"""Rows that sum up others are left out, and rows that only resemble them are not."""

import itertools

import numpy as np
import pandas as pd
import pytest


def lines(values, label="a"):
    return "".join(f"{label},{x:.10g},{y:.10g}\n" for x, y in np.atleast_2d(values))


@pytest.fixture(params=[20, 400])
def values(request):
    return np.random.default_rng(0).uniform(1, 99, (request.param, 2)).round(2)


@pytest.mark.parametrize(
    "footer",
    [
        [("", np.sum)],
        [("", np.mean)],
        [("Mittelwert", np.mean), ("Summe", np.sum)],
        [("Höchstwert", np.max), ("Average y", np.mean), ("Std. dev.", np.std)],
    ],
)
@pytest.mark.parametrize("form", [{}, {44: ";", 46: ","}])
def test_closing_statistics_in_any_words(load, values, footer, form):
    closing = "".join(lines(statistic(values, axis=0).round(2), name) for name, statistic in footer)
    dataset = load(("c,x,y\n" + lines(values) + closing).translate(form))
    assert dataset.table_rows == len(values)
    assert f"Skipped {len(footer)} row" in dataset.notes[0]


def test_a_sum_with_nothing_to_set_it_apart(load, values):
    frame = pd.DataFrame([*values, values.sum(axis=0)], columns=["x", "y"])
    assert load(frame.to_csv(index=False)).table_rows == len(values)


def test_subtotals(load, values):
    parts = [lines(part) + lines(part.sum(axis=0), "Total") for part in np.split(values, 2)]
    dataset = load("c,x,y\n" + "".join(parts) + lines(values.sum(axis=0), "Total"))
    assert dataset.training.observations.observed.tolist() == values[:, 1].tolist()
    assert f"rows {len(values) // 2 + 2}, " in dataset.notes[0]


def test_total_may_be_a_category(load, values):
    text = "".join(lines(row, ["Total", "Free"][at % 2]) for at, row in enumerate(values))
    assert load("c,x,y\n" + text).table_rows == len(values)


def test_a_centre_point_at_the_mean_is_data(load):
    corners = itertools.product([100, 200], [1, 3], [0.1, 0.5])
    rows = [(*corner, 30 + 4 * at) for at, corner in enumerate(corners)] + [(150, 2, 0.3, 44)]
    assert load(pd.DataFrame(rows, columns=list("abcy")).to_csv(index=False)).table_rows == 9


def test_small_whole_numbers_match_by_chance(load):
    assert load("x,y\n1,0\n2,1\n0,0\n1,2\n0,1\n4,4\n").table_rows == 6


def test_a_label_that_other_rows_have_does_not_mark_a_total(load):
    rows = zip(["summer", "winter"] * 4, (10, 90, 170, 20, 300, 130, 120), strict=False)
    assert load("c,y\n" + "".join(f"{label},{y}\n" for label, y in rows)).table_rows == 7
