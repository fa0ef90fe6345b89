import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from sgg_core import Comparison, open_run
from sgg_core.analysis.cost import predicate_costs
from sgg_core.debias import METHODS
from sgg_core.figures import bars, curves, heatmaps, maps
from sgg_core.figures.chart import stamp
from sgg_core.figures.curves import training_curves
from sgg_core.models.card import Epoch
from sgg_core.reports import live
from sgg_core.reports.plots import PLOTS, plot
from tests.support import cli

SMALL = "simulated:1500"


@pytest.fixture(scope="module")
def comparison():
    return Comparison(open_run(SMALL, alpha=0).evaluate(), open_run(SMALL, alpha=5).evaluate("tscm"))


def texts_of(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize("name", PLOTS)
def test_each_chart_is_a_column_wide_with_text_as_text_and_says_that_it_is_simulated(comparison, name):
    svg = plot(name, comparison, top=8).printed(".svg")
    assert ElementTree.fromstring(svg).get("width") == "234pt"
    if name.endswith("-parts"):  # their note is longer, and is wrapped
        assert "model-written list for VG150; simulated data" in " ".join(texts_of(svg))
    else:
        assert "simulated data" in texts_of(svg)


@pytest.mark.parametrize(("width", "upright"), [("column", False), ("page", True)])
def test_bars_lie_on_their_side_where_their_names_would_be_too_small(comparison, width, upright):
    svg = ElementTree.fromstring(plot("recall", comparison).printed(".svg", width))
    (name,) = (text for text in svg.iterfind(".//{*}text") if text.text == "on")
    assert ("rotate(-90" in name.get("transform")) == upright


def test_the_live_view_and_the_saved_charts_draw_the_same_numbers(comparison):
    layout = live.layout(comparison, [])
    sides = layout["baseline"], live.position(comparison, {}, layout["baseline"])["after"]
    recall, groups, plane = (plot(name, comparison) for name in ("recall", "groups", "trade-off"))
    assert [each["label"] for each in layout["predicates"]] == list(recall.layout.xaxis.ticktext)
    assert layout["groups"] == list(groups.layout.yaxis.ticktext)
    for side, upright, sideways, mark in zip(sides, recall.data, groups.data, plane.data[-2:], strict=True):
        assert side["recall"] == [round(value, 1) for value in upright.y]
        assert list(side["groups"].values()) == [round(value, 1) for value in sideways.x]
        assert side["point"] == [round(mark.x[0], 2), round(mark.y[0], 2)]
    lines = {trace.name: trace for trace in plane.data[:-2]}
    methods = (live.curve(comparison.after, name, {}) for name in METHODS)
    for curve in [live.baselines_frontier(comparison.before), *filter(None, methods)]:
        points, line = [each["point"] for each in curve["points"]], lines.pop(curve["curve"])
        assert points == pytest.approx(np.c_[line.x, line.y], abs=0.0051)
        assert (curve["colour"], curve["symbol"]) == (line.marker.color, line.marker.symbol)
    assert not lines


def test_the_other_charts_of_the_library_can_be_saved_too(comparison):
    names, counts = ("on", "has", "of"), np.array([3, 2, 1])
    charts = {
        "1,000": curves.predicted_against_true(*map(predicate_costs, [comparison.before] * 2)),
        "factor": curves.factor_bounds(np.array([0.5, 2.0]), np.array([True, False]), np.ones(2), 1.0),
        "members of on": maps.population_graph(np.eye(3)[:, :2], ~np.eye(3, dtype=bool), names, counts, 0),
        "4.0": heatmaps.alpha_beta(pd.DataFrame([[1.0, 2], [3, 4]]), "F@100", (0, 1)),
        "100": heatmaps.confusion(np.diag([300, 2, 1]), {}, names, counts, "triplets"),
        "Training loss": training_curves({0: [Epoch(loss=1.0, validation={"R": 60, "mR": 20})] * 2}),
    }
    for text, chart in charts.items():
        assert text in texts_of(chart.printed(".svg", "page"))


def test_a_chart_is_saved_as_its_user_has_edited_it(comparison):
    chart = plot("groups", comparison).update_layout(title="Ours", xaxis_title="Mean recall")
    chart.add_bar(x=[1, 2, 3], y=[0, 1, 2], orientation="h", name="Theirs").add_vline(
        20, line_color="#123456"
    )
    svg = chart.printed(".svg")
    assert {"Ours", "Mean recall", "Theirs"} <= set(texts_of(svg))
    paths = {
        each.get("style", ""): each.get("d") for each in ElementTree.fromstring(svg).iterfind(".//{*}path")
    }
    grid, line = (
        next(np.array(re.findall(r"[\d.]+", d), float)[1::2] for style, d in paths.items() if mark in style)
        for mark in ("stroke: #e6e6e6", "stroke: #123456")
    )
    assert np.ptp(line) == pytest.approx(np.ptp(grid))


def test_bars_have_their_values_and_names_stay_as_they_were_typed(tmp_path):
    names = ["$x_1$ <b>a</b> & b", "b"]
    bars.sideways(pd.DataFrame({"before": [10, 40], "after": [20, 30]}, names), "R").save(tmp_path / "a.svg")
    svg = (tmp_path / "a.svg").read_text("utf-8")
    assert {*names, "10.0", "30.0"} <= set(texts_of(svg))
    ends = re.findall(
        r'd="M ([\d.]+) [\d.]+\s+L ([\d.]+) [^"]*" clip-path="[^"]*" style="fill: #(?:9aa3ae|1b7fc4)', svg
    )
    lengths = np.diff(np.array(ends, float)).ravel()
    assert 10 * lengths / lengths[0] == pytest.approx([10, 40, 20, 30])


def test_a_long_note_stays_on_the_paper_whatever_its_letters(comparison):
    chart = plot("groups", comparison)
    stamp(chart, r"$\unknown$ WIDE WORDS " * 8)
    pixels = np.array(Image.open(io.BytesIO(chart.printed(".png"))).convert("L"))
    assert (pixels[:, [0, -1]] == 255).all()


def test_the_command_writes_each_format_at_the_width_asked_for(tmp_path):
    def run(*options):
        source = "--data", SMALL, "--alpha", "5", "--method", "tscm"
        return cli("plot", "groups", *source, *options)

    assert run("--width", 2, "--height", 1.5, "--out", tmp_path / "a.png").exit_code == 0
    assert Image.open(tmp_path / "a.png").size == (1200, 900)
    assert run("--width", "page", "--out", tmp_path / "a.pdf").exit_code == 0
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 495 " in pdf and b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert run("--legend", "Motifs", "+ TsCM", "--ng", "-k", 50, "--out", tmp_path / "a.svg").exit_code == 0
    middle = open_run(SMALL, alpha=5).evaluate("tscm", k=50, graph_constraint=False).recalls["middle-mR"]
    assert {"Motifs", "+ TsCM", "ng-mR@50", f"{middle:.1f}"} <= set(
        texts_of((tmp_path / "a.svg").read_bytes())
    )
    for options in ["--out", tmp_path / "a.jpg"], ["--width", "wide", "--out", tmp_path / "b.svg"]:
        assert run(*options).exit_code == 1
