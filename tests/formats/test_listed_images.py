"""Open Images and GQA-200, as their projects' loaders read them."""

import pytest

from sgg_core import InputError, open_dataset
from tests.formats import writers
from tests.formats.writers import Graph, contents, edit, some_graphs
from tests.support import cli

TRAIN, TEST = some_graphs(20), some_graphs(3, first_id=500)
CLEAN = {graph.id: graph.content() for graph in TEST}
BOXES = [[0, 0, 9, 9], [5, 5, 20, 20]]
both = pytest.mark.parametrize("write", [writers.open_images, writers.gqa200])


@both
def test_any_file_gives_the_whole_dataset(tmp_path, write):
    for path in write(tmp_path, train=TRAIN, test=TEST).iterdir():
        assert [len(scenes) for scenes in open_dataset(path).splits.values()] == [18, 2, 3]


@both
def test_the_test_file_is_enough(tmp_path, write):
    splits = open_dataset(write(tmp_path, test=TEST)).splits
    assert list(splits) == ["test"] and contents(splits["test"]) == CLEAN


@pytest.mark.parametrize(
    ("write", "inside", "given"),
    [
        (writers.open_images, "annotations", ""),
        (writers.open_images, "annotations", "annotations"),
        (writers.open_images, "annotations", "annotations/vrd-test-anno.json"),
        (writers.gqa200, "", ""),
    ],
)
def test_photos_are_found_where_the_project_keeps_them(tmp_path, write, inside, given):
    write(tmp_path / inside, test=TEST)
    (tmp_path / "images").mkdir()
    (photo := tmp_path / "images" / "500.jpg").touch()
    assert open_dataset(tmp_path / given).photo("test", "500.jpg") == photo


@both
def test_boxes_end_at_the_last_pixel_and_images_need_boxes_and_relations(tmp_path, write):
    graphs = [
        Graph("007", [[-3, 0, 100, 50], [5, 5.5, 99, 49]], [0, 1], [[0, 1, 2], [0, 1, 2]], (100, 50)),
        Graph("no-boxes", [], [], [[0, 1, 0]]),
        Graph("no-relations", BOXES, [0, 1], []),
    ]
    dataset = open_dataset(write(tmp_path, test=graphs))
    triplet = ("cup", 0, 0, 99, 49), "坐在", ("man", 5, 5.5, 99, 49)
    assert contents(dataset.split("test")) == {"007": [triplet, triplet]}
    assert "Boxes clipped to the edge of their image: 1." in dataset.notes
    assert "Images left out for having no relation: 2." in dataset.notes


@both
@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (Graph("7", BOXES, [0], [[0, 1, 0]]), "7.jpg has 2 boxes but 1 labels"),
        (Graph("7", BOXES, [0, 1], [[0, 2, 0]]), "7.jpg, refers to the object 2"),
        (Graph("7", BOXES, [0, 9], [[0, 1, 0]]), "7.jpg, refers to the object class"),
        (Graph("7", BOXES, [0, 0.5], [[0, 1, 0]]), "Expected `int`"),
        (Graph("7", BOXES, [0, 1], [[0, 1, 0]], (0, 0)), ">= 1"),
        (Graph("7", [[0, 0, 9, 1e30]], [0], [[0, 0, 0]]), "7.jpg has a box with the corners"),
    ],
)
def test_faults_are_refused(tmp_path, write, graph, cause):
    with pytest.raises(InputError, match=cause):
        open_dataset(write(tmp_path, test=[*TEST, graph]))


def test_gqa200s_lists_must_be_equally_long(tmp_path):
    edit(writers.gqa200(tmp_path, test=TEST) / "GQA_200_Test.json", lambda file: file["img_info_all"].pop(0))
    with pytest.raises(InputError, match="filenames_all has 3, img_info_all has 2"):
        open_dataset(tmp_path)


def test_gqa200_skips_one_test_entry_and_validates_on_training_images(tmp_path):
    def graphs(split):
        """The first has no relation, and still counts as an entry."""
        return [Graph(f"{split}{n}", BOXES, [0, 1], [[0, 1, 0]] * (n > 1)) for n in range(1, 5_582)]

    dataset = open_dataset(writers.gqa200(tmp_path, train=graphs("train"), test=graphs("test")))
    assert dataset.split("test").image_ids[-2:].tolist() == ["test5579", "test5581"]
    assert [len(scenes) for scenes in dataset.splits.values()] == [5_022, 558, 5_579]
    assert all(image_id.startswith("train") for image_id in dataset.split("val").image_ids)
    notes = " ".join(dataset.notes)
    assert "5,580th entry, test5580.jpg, is left out" in notes and "first 5,000 test images" in notes


@pytest.mark.parametrize(
    ("write", "name"), [(writers.open_images, "Open Images"), (writers.gqa200, "GQA-200")]
)
def test_given_as_predictions_or_renamed_they_are_named(tmp_path, write, name):
    files = sorted(write(tmp_path, test=TEST).iterdir())
    for path in (tmp_path, *files):
        refusal = cli("evaluate", "--predictions", path).stderr
        assert name in refusal and "Give it as the dataset" in refusal
    refusal = cli("data", "info", files[1].rename(tmp_path / "mine.json")).stderr
    assert name in refusal and all(file.name in refusal for file in files)
