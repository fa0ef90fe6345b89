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
def sheet():
    sheet = EditedBoxes((100, 50))
    sheet.find([MAN, HAT, FAINT])
    return sheet


def test_edits_outlast_the_threshold(sheet):
    sheet.put(1, " top  hat ", HAT.box)
    sheet.put(sheet.next_number, "cat", (60, -5, 120, 30))
    assert sheet.boxes(0.2) == {0: MAN, 1: Node("top hat", HAT.box), 3: Node("cat", (60, 0, 99, 30))}
    assert list(sheet.boxes(1)) == [1, 3] and sheet.boxes()[2] == FAINT


def test_each_step_can_be_undone(sheet):
    states = []
    for step in (lambda: sheet.put(3, "cat", MAN.box), lambda: sheet.delete(0), sheet.restore):
        states.append(sheet.boxes())
        step()
    assert sheet.boxes() == states[0]
    for state in [*states[::-1], states[0]]:
        sheet.undo()
        assert sheet.boxes() == state


@pytest.mark.parametrize(
    "box", [(9999, 10, 40, 45), (10, 10, 10, 45), (10, 60, 40, 70), (float("nan"), 1, 9, 9)], ids=str
)
def test_a_box_with_no_area_is_refused(sheet, box):
    with pytest.raises(InputError, match="x1 < x2"):
        sheet.put(0, "man", box)
    assert sheet.boxes()[0] == MAN and not sheet.history


def test_edits_outlast_a_search_for_other_names(sheet):
    sheet.delete(1)
    sheet.put(3, "cat", (60, 0, 99, 30))
    rider, horse = Node("rider", (10, 10, 40, 44), 1), Node("horse", (5, 20, 70, 49), 0.5)
    sheet.find([horse, Node("cap", HAT.box, 0.5), rider, Node("kitten", (61, 0, 99, 30), 0.4)])
    assert sheet.boxes() == {0: rider, 3: Node("cat", (60, 0, 99, 30)), 4: horse}


def test_a_box_keeps_its_colour_and_name_whatever_is_related_or_deleted(sheet):
    def tags(*edges):
        boxes = sheet.boxes()
        drawing = Drawing(
            (Panel("", SceneGraph(100, 50, tuple(boxes.values()), edges)),), numbers=tuple(boxes)
        )
        return {list(boxes)[row]: tag for row, tag in drawing.tags.items()}

    sheet.put(3, "man", (60, 0, 99, 30))
    first = tags()
    assert [tag.name for tag in first.values()] == ["man 1", "hat", "dog", "man 2"]
    sheet.delete(1)
    assert tags(Edge(2, "near", 1)) == {2: first[2], 3: first[3]}
