"""What comes out of matplotlib."""

import io
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image, ImageColor

from reportgen.report.figures import render_chart, to_figure
from reportgen.report.figures.chart import ORANGE, Axis, Chart, Layer, Panel
from reportgen.report.figures.labels import SIZE
from reportgen.report.figures.ticks import flatten_ticks

LONG = "2-Dicyclohexylphosphino-{}-triisopropylbiphenyl, from the second bottle on the left"


def scatter(x, y, x_axis=Axis("Across"), y_axis=Axis("Up"), label="", **options):  # noqa: B008
    layers = [Layer("points", x, y, label=label)]
    return Chart("Title", "Caption", x_axis, [Panel(y_axis, layers)], **options)


def svg_texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def drawn_texts(figure):
    """Each text that is drawn, with its box in pixels."""
    renderer, found = FigureCanvasAgg(figure).get_renderer(), {}
    draw_text = renderer.draw_text

    def record(*arguments, mtext=None, **options):
        if mtext:
            found[mtext] = mtext.get_window_extent(renderer).padded(-2)
        draw_text(*arguments, mtext=mtext, **options)

    renderer.draw_text = record
    figure.draw(renderer)
    return found


def test_exports_keep_text_as_text_and_carry_no_verdict():
    chart = scatter([1, 2], [1, 2], Axis("Cost in $ or US$ <b>"), label="_own", heading="fails")
    exports = render_chart(chart, for_paper=True).exports
    assert {"Cost in $ or US$ <b>", "Up", "_own"} <= set(svg_texts(exports["svg"]))
    assert b"fails" not in exports["svg"]
    assert b"/FontFile2" in exports["pdf"]
    assert b"/Type3" not in exports["pdf"]
    assert exports == render_chart(chart, for_paper=True).exports


def test_a_figure_that_its_user_saves_keeps_text_as_text():
    figure, saved = to_figure(scatter([1, 2], [1, 2])), io.BytesIO()
    figure.axes[0].set_xlabel("Mine")
    figure.savefig(saved, format="svg")
    assert "Mine" in svg_texts(saved.getvalue())
    assert b"Arial" in saved.getvalue()


def test_control_characters_neither_break_svg_nor_reverse_text():
    chart = scatter([1, 2], [1, 2], Axis("a\x00b\u202ec\nd"))
    assert "a b c d" in svg_texts(render_chart(chart, for_paper=True).exports["svg"])


def test_a_character_without_a_font_is_named():
    assert "U+18B00" in render_chart(scatter([1], [1], Axis("\U00018b00"))).problem
    with pytest.warns(UserWarning, match="No installed font"):
        to_figure(scatter([1], [1], Axis("\U00018b00")))
    assert render_chart(scatter([1], [1], Axis("µ ± é Ω"))).problem is None


@pytest.mark.parametrize("sideways", [False, True])
def test_a_target_lies_on_its_point(sideways):
    layer = Layer("points", [0, 1, 2], [5, 9, 6], colour=ORANGE, tips={2: "last", 1: "middle"})
    x = Axis("x", names=["a", "b", "c"] if sideways else ())
    drawing = render_chart(Chart("", "", x, [Panel(Axis("y"), [layer])]))
    picture = Image.open(io.BytesIO(drawing.png))
    assert [target.text for target in drawing.targets] == ["last", "middle"]
    for target in drawing.targets:
        pixel = picture.getpixel((target.x * picture.width, target.y * picture.height))
        assert pixel == ImageColor.getrgb(ORANGE)


AWKWARD = {
    "names": scatter(
        range(12), range(12), Axis(LONG, names=[LONG.format(n) for n in range(12)]), Axis(LONG)
    ),
    "wide letters": scatter([0, 1], [0, 1], Axis("W" * 90), Axis("W" * 90), label="W" * 90),
    "large": scatter([1e12, 1e12 + 40], [-3e9, 8e9]),
    "small": scatter([1.00001e-9, 1.00009e-9], [1e-300, 2e-300]),
    "constant": scatter([4, 4], [0, 0]),
    "years": scatter([0, 1.7e9], [0, 1], Axis(LONG, "date")),
    "months": scatter([1.754e9, 1.7643e9], [0, 1], Axis("Day", "date")),
    "seconds": scatter([1.7e9, 1.7e9 + 16], [0, 1], Axis(LONG, "date")),
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("flattened", [False, True])
def test_text_stays_in_the_picture_and_never_overprints(name, flattened):
    figure = to_figure(AWKWARD[name])
    if flattened:  # As in the report.
        with mpl.rc_context(
            {"font.size": SIZE, "font.family": figure.axes[0].xaxis.label.get_family()}
        ):
            flatten_ticks(figure.axes[0])
    boxes = drawn_texts(figure)
    assert len(boxes) >= 4
    for text, box in boxes.items():
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
    assert not [(a, b) for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])]


def test_long_names_that_differ_only_in_the_middle_stay_apart():
    labels = to_figure(AWKWARD["names"]).axes[0].get_yticklabels()
    assert len({label.get_text() for label in labels}) == 12


def test_one_wild_value_does_not_flatten_the_rest():
    chart = scatter([1, 2, 3], [105, 1.2, 0.9], y_axis=Axis("Std(z)", within=(0, 1.5)))
    assert to_figure(chart).axes[0].get_ylim()[1] < 2


def test_threads_neither_use_nor_change_the_callers_settings():
    chart = scatter(np.arange(9), np.arange(9))
    usual = render_chart(chart).png
    with mpl.rc_context({"font.size": 30, "axes.facecolor": "black"}):
        before = dict(mpl.rcParams.copy())
        with ThreadPoolExecutor(4) as pool:
            drawn = list(pool.map(lambda _: render_chart(chart), range(8)))
        assert dict(mpl.rcParams.copy()) == before
    assert {drawing.png for drawing in drawn} == {usual}
