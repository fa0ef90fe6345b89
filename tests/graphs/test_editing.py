import pytest

from sgg_core.errors import InputError
from sgg_core.graphs.drawing import Drawing, Panel
from sgg_core.graphs.editing import EditedBoxes
from sgg_core.graphs.graph import Edge, Node, SceneGraph

MAN, HAT, FAINT = (
    Node("man", (10, 10, 40, 45), 0.9),
    Node("hat", (20, 2, 30, 12), 0.3),
    Node("dog", (0, 0, 9, 9), 0.1),
)


@pytest.fixture
def edited():
    edited = EditedBoxes((100, 50))
    edited.find([MAN, HAT, FAINT])
    return edited


def test_edits_outlast_the_threshold(edited):
    edited.put(1, " top  hat ", HAT.box)
    edited.put(edited.next_number, "cat", (60, -5, 120, 30))
    assert edited.boxes(0.2) == {0: MAN, 1: Node("top hat", HAT.box), 3: Node("cat", (60, 0, 99, 30))}
    assert list(edited.boxes(1)) == [1, 3] and edited.boxes()[2] == FAINT


def test_each_step_can_be_undone(edited):
    states = []
    for step in (lambda: edited.put(3, "cat", MAN.box), lambda: edited.delete(0), edited.restore):
        states.append(edited.boxes())
        step()
    assert edited.boxes() == states[0]
    for state in [*states[::-1], states[0]]:
        edited.undo()
        assert edited.boxes() == state


@pytest.mark.parametrize(
    "box", [(9999, 10, 40, 45), (10, 10, 10, 45), (10, 60, 40, 70), (float("nan"), 1, 9, 9)], ids=str
)
def test_a_box_with_no_area_is_refused(edited, box):
    with pytest.raises(InputError, match="x1 < x2"):
        edited.put(0, "man", box)
    assert edited.boxes()[0] == MAN and not edited.history


def test_edits_outlast_a_search_for_other_names(edited):
    edited.delete(1)
    edited.put(3, "cat", (60, 0, 99, 30))
    rider, horse = Node("rider", (10, 10, 40, 44), 1), Node("horse", (5, 20, 70, 49), 0.5)
    edited.find([horse, Node("cap", HAT.box, 0.5), rider, Node("kitten", (61, 0, 99, 30), 0.4)])
    assert edited.boxes() == {0: rider, 3: Node("cat", (60, 0, 99, 30)), 4: horse}


def test_a_box_keeps_its_colour_and_name_whatever_is_related_or_deleted(edited):
    def tags(*edges):
        boxes = edited.boxes()
        drawing = Drawing(
            (Panel("", SceneGraph(100, 50, tuple(boxes.values()), edges)),), numbers=tuple(boxes)
        )
        return {list(boxes)[row]: tag for row, tag in drawing.tags.items()}

    edited.put(3, "man", (60, 0, 99, 30))
    first = tags()
    assert [tag.name for tag in first.values()] == ["man 1", "hat", "dog", "man 2"]
    edited.delete(1)
    assert tags(Edge(2, "near", 1)) == {2: first[2], 3: first[3]}
