"""The check in the picture, with a stand-in that sees what each test tells it to."""

import numpy as np
import pytest

from sgg_core.debias.setting import Setting
from sgg_core.graphs.graph import Node
from sgg_core.graphs.photos import PhotoAnalysis, graph_photo
from sgg_core.runs.spec import RunSpec
from sgg_core.vision import checking
from sgg_core.vision.checking import Checker, Finding
from sgg_core.vision.photo import Photo, read_photo
from tests.vision.support import RIDER, SAMPLES, direction, or_skip, painted, use_colour_finder

NODES = [Node(name, box) for name, box in RIDER.items()]
TAIL = Setting.of("frontier", tail_weight=0.6)

UNCHECKED = "not checked in the picture"


@pytest.fixture
def finder(monkeypatch):
    return use_colour_finder(monkeypatch)


def new_analysis():
    return PhotoAnalysis(Photo("rider", (400, 300), painted()))


def predicates(drawing):
    return {edge.predicate for graph in drawing.graphs for edge in graph.edges}


def test_a_posture_is_said_only_where_the_picture_shows_it(finder):
    assert "riding" in predicates(new_analysis().compare(RunSpec(), TAIL, NODES))
    finder.posture = "walking"
    checked, unchecked = (
        new_analysis().compare(RunSpec(), TAIL, NODES, check=check) for check in (True, False)
    )
    assert not predicates(checked) & {"riding", "sitting on"} and "riding" in predicates(unchecked)
    assert [UNCHECKED in panel.subtitle for panel in checked.panels + unchecked.panels] == [
        False,
        False,
        True,
        True,
    ]


def test_a_box_is_looked_at_once_whatever_else_changes(finder):
    analysis = new_analysis()
    analysis.compare(RunSpec(), TAIL, NODES, check=False)
    assert finder.crops == 0 and not analysis.is_checked(NODES)
    for alpha in (0, 3):
        analysis.compare(RunSpec(alpha=alpha), TAIL, NODES)
    analysis.check([*NODES, Node("dog", (0, 0, 50, 50))])
    assert finder.crops == 3 and analysis.is_checked(NODES)


def test_without_its_model_the_graph_is_drawn_unchecked_and_says_so(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("SGG_LENS_CHECKER", str(tmp_path / "none"))
    painted().save(tmp_path / "rider.png")
    drawing = graph_photo(tmp_path / "rider.png", objects=NODES)
    assert drawing.graph.edges and UNCHECKED in drawing.svg() and "Set SGG_LENS_CHECKER" in caplog.text


def test_a_faint_object_must_look_like_its_name_and_a_given_one_need_not(finder):
    checker, kitchen = Checker(), ["stove", "oven", "pan", "pot", "kettle", "sink", "toaster", "bowl"]
    look = sum(direction(f"{name}.") for name in kitchen[2:]) + 2 * direction("stove.") - direction("guitar.")
    verdicts = [
        checker.finding(look, *asked).is_there for asked in [("stove", 0.3), ("guitar", 0.3), ("guitar", 1)]
    ]
    assert verdicts == [True, False, True]


def test_what_is_ruled_out_for_a_pair():
    findings = [Finding(claims=frozenset({"standing"})), Finding(), Finding(), Finding(is_there=False)]
    xyxy = np.array([[0, 0, 0.4, 0.4], [0.3, 0.3, 0.5, 0.5], [0.8, 0.8, 1, 1], [0, 0, 1, 1]])
    ends, names = (
        np.array([[0, 1], [0, 2], [1, 0], [0, 3]]),
        np.array(["near", "holding", "stand on", "sitting on", "eating"]),
    )
    assert [names[row].tolist() for row in checking.allowed(findings, xyxy, ends, names)] == [
        ["near", "holding", "stand on"],
        ["near"],  # out of reach
        ["near", "holding", "stand on", "sitting on"],  # a thing may sit on another, but does not eat
        [],
    ]


def test_the_real_model_sees_that_the_cameraman_is_on_his_feet():
    checker = Checker()
    look = or_skip(
        lambda: checker.look(read_photo(SAMPLES / "cameraman.jpg").picture, np.array([0, 0.1, 0.65, 1]))
    )
    assert checker.finding(look, "man", 1).claims & set(checking.POSTURES) == {"standing"}
