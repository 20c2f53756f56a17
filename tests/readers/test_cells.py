"""Numbers, dates and labels as people write them."""

from contextlib import nullcontext
from datetime import UTC, datetime

import pytest

from reportgen import InputError

GIVEN = {"kind": "predictions", "mean": "m", "std": "s"}


@pytest.fixture
def read(load):
    def read(cells, separator="\t", role="features", **keys):
        rows = [("x", "y", "m", "s"), *((cell, "1", "2", "3") for cell in cells)]
        keys[role] = ["x"] if role == "features" else "x"
        given = load("\n".join(map(separator.join, rows)), GIVEN, **keys).given["m"]
        return given.observations.order or given.observations.features[0]

    return read


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "1,234", "-2,5E-3"], [1.5, 1.234, -0.0025]),
        (["1,234.5", "1,234", "7"], [1234.5, 1234, 7]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1\u202f234,5", "1'000"], [1234.5, 1000]),
        (["1.234", "2", "3.456"], [1.234, 2, 3.456]),
        (["1.234", "950", "0.125"], [1.234, 950, 0.125]),
        (["950"] * 400 + ["1.5"], [950] * 400 + [1.5]),
        (["1.2010", "2.1990"], [1.201, 2.199]),
        (["5% w/w", "10% w/w"], [5, 10]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["−3", " +4 ", ".5"], [-3, 4, 0.5]),
        (["45%", "7.5 %"], [45, 7.5]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["20 °C", "35.5 °C"], [20, 35.5]),
    ],
)
def test_numbers(read, cells, values):
    assert read(cells).values.tolist() == values


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["1,234", "950"], "\t"),
        (["0.5", "1,234"], "\t"),
        (["1.234", "950"], ";"),
        (["1.083", "950"], "\t"),
        (["950"] * 400 + ["1.083"], "\t"),
    ],
)
def test_an_unclear_mark_is_asked_for(read, cells, separator):
    with pytest.raises(InputError, match=r"ambiguous.*decimal"):
        read(cells, separator)


def test_a_stated_mark_settles_it(read):
    assert read(["1,234", "1.234"], decimal=",").values.tolist() == [1.234, 1234]
    assert read(["1,234", "1.234"], decimal=".").values.tolist() == [1234, 1.234]


@pytest.mark.parametrize("cell", ["12..5", "about 3", "<0.1", "1,5", "5%", "3 mg", "1O"])
@pytest.mark.parametrize("at", [0, 3])
def test_a_mistyped_number_is_named_and_never_makes_a_category(read, cell, at):
    cells = ["1.5", "2.5", "4.5"]
    cells.insert(at, cell)
    with pytest.raises(InputError, match=f"lab.csv, column 'x', row {at + 2}: '{cell}'"):
        read(cells)


def test_mixed_units_are_refused(read):
    with pytest.raises(InputError, match="not a number"):
        read(["5 mg", "1 g"])


def test_labels(read):
    feature = read(["None", "NA", " é", "e\u0301", "-", "n/a", "", "#N/A"])
    assert [feature.categories[int(code)] for code in feature.values] == [
        "None",
        "NA",
        "é",
        "é",
        "-",
        *["(missing)"] * 3,
    ]


def test_numbers_can_be_declared_labels(read):
    assert read(["01", "1", "2b"] * 120, categories=["x"]).categories == ("01", "1", "2b")


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d.%m.%Y",
        "%m/%d/%y",
        "%d-%b-%y",
        "%d %B %Y",
        "%A, %B %d, %Y",
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%dT%H:%M:%S.%f+00:00",
        "%m/%d/%Y %I:%M %p",
        "%d/%m/%Y %H:%M",
        "%d %b %Y %H:%M:%S UTC",
    ],
)
def test_dates(read, form):
    clock = (15, 30) if "%M" in form else (0, 0)
    moments = [datetime(2026, month, day, *clock, tzinfo=UTC) for month, day in [(8, 4), (10, 25)]]
    order = read([moment.strftime(form) for moment in moments], role="order")
    assert order.is_date
    assert order.values.tolist() == [moment.timestamp() for moment in moments]


def test_time_zones_count(read):
    order = read(["2026-01-01T12:00:00+02:00", "2026-01-01T10:00:00Z"], role="order")
    assert order.values[0] == order.values[1]


def test_unclear_dates_are_asked_about(read):
    cells = ["03/04/2026", "04/04/2026"]
    with pytest.raises(InputError, match=r"row 2: '03/04/2026' is ambiguous.*dates: day-first"):
        read(cells, role="order")
    for dates, days in [("day-first", 1), ("month-first", 31)]:
        first, second = read(cells, role="order", dates=dates).values
        assert second - first == days * 86400


@pytest.mark.parametrize("cells", [["2026-02-01", "2026-02-30"], ["13/01/2026", "01/13/2026"]])
def test_an_impossible_date_is_named(read, cells):
    with pytest.raises(InputError, match=r"row 3: .* is not a date"):
        read(cells, role="order")


@pytest.mark.parametrize(
    "cells", [["5% Pd/C", "10% Pd/C", "PtO2"], ["5% Pd/C", "5 % Pt/C"], ["1/2000", "1/1000"]]
)
def test_labels_may_start_with_a_number(read, cells):
    assert set(read(cells).categories) == set(cells)


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["12.2020", "01.2021", "02.2021"], ["2020-12-01", "2021-01-01", "2021-02-01"]),
        (["12.202", "1.2021"], ["2020-12-01", "2021-01-01"]),
        (["01.2020", "02.2020"] * 200, ["2020-01-01", "2020-02-01"] * 200),
        (["Dec-20", "Jan-21"], ["2020-12-01", "2021-01-01"]),
        (["12/2020", "1/2021"], ["2020-12-01", "2021-01-01"]),
        (["2015Q4", "2016-Q1", "Q2 2016"], ["2015-10-01", "2016-01-01", "2016-04-01"]),
        (["2026-W01", "2026-W02-3"], ["2025-12-29", "2026-01-07"]),
        (["01JAN2026", "02FEB26:10:30:00"], ["2026-01-01", "2026-02-02 10:30"]),
        (["98-01-10", "99-02-20"], ["1998-01-10", "1999-02-20"]),
        (["13.01.26", "25.01.26"], ["2026-01-13", "2026-01-25"]),
    ],
)
def test_periods_and_short_dates(read, cells, days):
    moments = [datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() for day in days]
    assert read(cells, role="order").values.tolist() == moments


def test_a_year_that_may_come_first_is_asked_about(read):
    cells = ["26-01-10", "26-01-19", "26-02-01"]
    with pytest.raises(InputError, match=r"ambiguous.*dates: year-first"):
        read(cells, role="order")
    assert read(cells, role="order", dates="year-first").values[2] == 1769904000


def test_days_without_a_year_are_not_months(read):
    with pytest.raises(InputError, match="a day or a year"):
        read(["Jan-18", "Jan-25", "Feb-01"], role="order")


@pytest.mark.parametrize(
    ("header", "row", "agree"),
    [
        ("y,m,s", "1 mM,2 uM,3", False),
        ("y,m,s", "1 mM,2 mM,3%", False),
        ("y,m,s\nmg/L,g/L,mg/L", "1,2,3", False),
        ("y,m (uM),s", "1 mM,2,3", False),
        ("y,m,s", "1 µM,2 uM,3", True),
        ("y,m,s\nmeasured,model,model", "1,2,3", True),
    ],
)
def test_units_must_agree(load, header, row, agree):
    model = GIVEN | {"mean": header.split(",")[1]}
    with nullcontext() if agree else pytest.raises(InputError, match="Units are not converted"):
        load(f"{header}\n{row}\n{row}\n", model)
