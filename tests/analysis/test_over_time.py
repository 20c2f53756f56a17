import numpy as np
import pytest

import reportgen
from benchmarks.panels import as_panel, changing, one_wrong, random_walk
from benchmarks.scenarios import as_quantiles
from tests.support import GIVEN, bell, evaluate, finding


def by(evaluation, what):
    return next(breakdown for breakdown in evaluation.breakdowns if breakdown.by == what)


@pytest.mark.parametrize("wrap", [lambda scenario: scenario, as_quantiles])
def test_a_wrong_series_is_named_and_comes_first(wrap):
    case = wrap(lambda rng, rows: one_wrong(rng, 80))(np.random.default_rng(0), 0)
    evaluation = reportgen.assess(**case)
    table = by(evaluation, "series")
    assert (evaluation.verdict, table.parts, table.flagged) == ("uneven", 35, 1)
    assert (table.entries[0].label, table.entries[0].verdict) == ("s0", "over-confident")
    assert table.entries[0].std_z == pytest.approx(2.2, abs=0.5)
    assert "s0" in evaluation.headline


def test_a_breakdown_gives_each_series_its_own_figures():
    z = np.column_stack([bell(50, 0.1 * at, 1 + 0.1 * at) for at in range(5)])
    entries = by(
        reportgen.assess(**as_panel(np.random.default_rng(0), z) | {"order": None}), "series"
    ).entries
    for entry in entries:
        own = z[:, int(entry.label[1:])]
        expected = own.mean(), own.std(ddof=1), np.mean(np.abs(own) < 1.6448536)
        assert (entry.mean_z, entry.std_z, entry.held) == pytest.approx(expected)
    assert entries[0].label == "s4"


def test_very_many_series_stay_readable():
    z = np.random.default_rng(0).normal(size=(6, 20_000))
    z[:, 777] = 6 * np.sign(z[:, 777])
    table = by(reportgen.assess(**as_panel(np.random.default_rng(0), z)), "series")
    assert (table.parts, len(table.entries), table.flagged) == (20_000, 1000, 1)
    assert table.entries[0].label == "s777"


def test_error_bars_that_do_not_grow_are_wrong_at_the_far_horizons():
    case = random_walk(np.random.default_rng(0), origins=60, horizons=6, series=20)
    evaluation = reportgen.assess(**case | {"std": 1.8})
    verdicts = {entry.label: entry.verdict for entry in by(evaluation, "horizon").entries}
    assert (verdicts["1"], verdicts["6"]) == ("under-confident", "over-confident")
    assert finding(evaluation, "horizon").fired
    assert "too wide at horizons 1 and 2" in evaluation.headline


@pytest.mark.parametrize(
    ("before", "after", "status", "earlier"), [(1, 2, "fail", "pass"), (2, 1, "pass", "fail")]
)
def test_the_verdict_is_on_the_rows_since_the_change(before, after, status, earlier):
    case = changing(np.random.default_rng(1), [(46, before, 0), (8, after, 0)], series=40)
    dates = np.datetime64("2026-01-05") + 7 * case["order"].astype("timedelta64[D]")
    evaluation = reportgen.assess(**case | {"order": dates})
    change = evaluation.change
    assert (evaluation.status, evaluation.rows) == (status, 320)
    assert (change.since, change.earlier_rows, change.earlier_status) == (
        "2026-11-23",
        1840,
        earlier,
    )
    assert evaluation.metrics["std_z"] == pytest.approx(after, rel=0.1)
    assert "2026-11-23" in [entry.label for entry in by(evaluation, "period").entries]


def test_a_window_keeps_only_the_latest_steps():
    z = np.append(bell(60, std=1.2), bell(40))
    table = {"y": z, "mean": 0 * z, "std": 1 + 0 * z, "t": np.arange(100) // 2}
    evaluation = evaluate(table, GIVEN, order="t", window=20)
    assert (evaluation.rows, evaluation.metrics["std_z"]) == (40, pytest.approx(1))


def test_the_order_of_the_rows_changes_nothing():
    case = changing(np.random.default_rng(2), [(30, 1, 0), (5, 1.8, 0.3)], series=12)
    shuffle = np.random.default_rng(0).permutation(len(case["observed"]))
    first, second = (
        reportgen.assess(**{key: np.asarray(values)[rows] for key, values in case.items()})
        for rows in (slice(None), shuffle)
    )
    assert first.summary == second.summary
    assert [f.estimate for f in first.findings] == pytest.approx(
        [f.estimate for f in second.findings]
    )


def test_a_right_series_is_not_named_for_standing_out_from_wrong_ones():
    sizes = np.repeat([1.17, *[0.6] * 11], 100)
    z = np.concatenate([np.random.default_rng(at).permutation(bell(100)) for at in range(12)])
    labels = {"series": np.repeat(list("abcdefghijkl"), 100), "order": np.tile(np.arange(100), 12)}
    evaluation = reportgen.assess(z * sizes, mean=0, std=1, **labels)
    assert evaluation.verdict == "under-confident"
    assert finding(evaluation, "series").regions == []
