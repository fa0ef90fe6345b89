import json
import os

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from PIL import Image

from sgg_core import limits
from sgg_core.catalog.datasets import open_dataset
from sgg_core.errors import InputError
from sgg_core.formats.datasets import assembly
from sgg_core.formats.datasets.annotations import Choices
from tests.formats import writers
from tests.formats.writers import Graph, contents, edit, graph_lists, some_graphs
from tests.support import cli, cli_json

TRAIN, TEST = some_graphs(20), some_graphs(5, first_id=500)
CLEAN = {graph.id: graph.content() for graph in TEST}
every_format = pytest.mark.parametrize("write", writers.DATASET_WRITERS)


@pytest.fixture
def file(tmp_path):
    return writers.coco(tmp_path, test=TEST) / "test" / "_annotations.coco.json"


@every_format
@settings(max_examples=12)
@given(train=graph_lists(100), test=graph_lists(500))
def test_round_trip(tmp_path_factory, write, train, test):
    dataset = open_dataset(write(tmp_path_factory.mktemp("data"), train=train, test=test))
    assert contents(*dataset.splits.values()) == {g.id: g.content() for g in train + test if g.triplets}
    if write is not writers.visual_genome:
        assert dataset.split("test").image_ids.tolist() == [g.id for g in test if g.triplets]


def numbers_as_strings(value):
    if isinstance(value, dict):
        return {key: numbers_as_strings(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(numbers_as_strings, value))
    return str(value)


@every_format
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: json.dumps(json.loads(text), indent=1).replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(numbers_as_strings(json.loads(text))).encode(),
        lambda text: json.dumps(json.loads(text, parse_int=float)).encode(),
        lambda text: text.replace('"width"', '"area": NaN, "width"').encode(),
    ],
    ids=["bom-crlf", "utf-16", "strings", "floats", "nan-in-unknown-key"],
)
def test_however_the_json_is_saved(tmp_path, write, resave):
    clean = open_dataset(write(tmp_path, train=TRAIN, test=TEST))
    for path in tmp_path.rglob("*.json"):
        path.write_bytes(resave(path.read_text(encoding="utf-8")))
    untidy = open_dataset(tmp_path)
    assert untidy is not clean
    for split, scenes in clean.splits.items():
        assert untidy.split(split).fingerprint == scenes.fingerprint


@pytest.mark.parametrize("write", [writers.coco, writers.psg, writers.visual_genome, writers.gqa])
def test_a_renamed_file_is_known_by_its_keys(tmp_path, write):
    write(tmp_path, train=TRAIN, test=TEST)
    largest = max(tmp_path.rglob("*.json"), key=lambda path: path.stat().st_size)
    found = contents(*open_dataset(largest.rename(tmp_path / "mine (1).JSON")).splits.values())
    assert all(found[graph.id] == graph.content() for graph in TRAIN)


def test_ids_may_be_words_and_background_is_no_class(file):
    def change(content):
        content["categories"].insert(0, {"id": 0, "name": "__background__"})
        content["rel_categories"].reverse()
        for key, field in [("images", "id"), ("annotations", "image_id"), ("rel_annotations", "image_id")]:
            for entry in content[key]:
                entry[field] = f"img-{entry[field]}"

    dataset = open_dataset(edit(file, change))
    assert contents(dataset.split("test")) == CLEAN
    assert list(dataset.vocabulary.objects) == writers.OBJECTS
    assert list(dataset.vocabulary.predicates) == writers.PREDICATES


def test_names_lose_stray_spaces_and_control_characters(file):
    edit(file, lambda content: content["categories"][0].update(name=" cafe\u0301\t\ncup\0"))
    assert open_dataset(file).vocabulary.objects[0] == "caf\u00e9 cup"


def test_splits_that_number_their_classes_differently_agree_by_name(tmp_path):
    def renumber(content):
        for entry in content["rel_categories"]:
            entry["id"] = 9 - entry["id"]
        for entry in content["rel_annotations"]:
            entry["predicate_id"] = 9 - entry["predicate_id"]

    edit(writers.coco(tmp_path, train=TRAIN, test=TEST) / "test" / "_annotations.coco.json", renumber)
    assert contents(open_dataset(tmp_path).split("test")) == CLEAN


def test_what_is_mended_is_counted(tmp_path):
    boxes = [[-5, 10, 2000, 20], [30, 30, 30, 30], [50, 60, 40, 45.5]]
    graphs = [Graph("1", boxes, [0, 1, 2], [[0, 0, 0], [1, 2, 1]]), Graph("2", [], [], [])]
    dataset = open_dataset(writers.coco(tmp_path, test=graphs))
    assert dataset.split("test").objects.xyxy.tolist() == [[0, 10, 1024, 20], [30] * 4, [40, 45.5, 50, 60]]
    for words in ("clipped", "zero size", "negative size", "to itself", "no relation", "no example"):
        assert [note[-4:] for note in dataset.notes if words in note] == [": 1."]
    assert "\n".join(dataset.notes) in cli("data", "info", tmp_path).stdout


@pytest.mark.parametrize(
    ("key", "field", "value", "cause"),
    [
        ("rel_annotations", "subject_id", 77, "annotation 77"),
        ("rel_annotations", "predicate_id", 77, "predicate 77"),
        ("rel_annotations", "image_id", 77, "image 77"),
        ("annotations", "category_id", 77, "category 77"),
        ("annotations", "id", 1, "annotation"),
        ("annotations", "bbox", [0, 0, float("nan"), 5], "NaN"),
        ("annotations", "bbox", [0, 0, 5], "length 4"),
        ("images", "id", 501, "more than one image"),
        ("images", "file_name", "x" * 10_000, "the limit is"),
    ],
)
def test_faults_are_refused_with_file_and_cause(file, key, field, value, cause):
    result = cli("data", "info", edit(file, lambda content: content[key][0].update({field: value})))
    assert result.exit_code == 1
    assert str(file) in result.stderr and cause in result.stderr


def test_too_many_objects_are_refused(tmp_path):
    count = limits.OBJECTS.most + 1
    with pytest.raises(InputError, match="501 objects in one image; the limit is 500"):
        open_dataset(
            writers.coco(tmp_path, test=[Graph("1", [[0, 0, 5, 5]] * count, [0] * count, [[0, 1, 0]])])
        )


def test_a_huge_hdf5_table_is_refused_unread(tmp_path):
    with h5py.File(writers.vg_hdf5(tmp_path, TRAIN, TEST) / "VG-SGG-with-attri.h5", "a") as file:
        del file["labels"]
        file.create_dataset("labels", (10**11, 1), "i8", chunks=True)
    with pytest.raises(InputError, match="rows in one table"):
        open_dataset(tmp_path)


def test_only_the_papers_split_is_standard(tmp_path, monkeypatch):
    monkeypatch.setattr(assembly, "_STANDARD_COUNTS", {"train": 18, "val": 2, "test": 5})
    monkeypatch.setattr(assembly, "_STANDARD_TEST_TRIPLETS", 10)
    assert open_dataset(writers.vg_hdf5(tmp_path, TRAIN, TEST)).standard
    assert not open_dataset(tmp_path, Choices(validation_images=3)).standard


def test_validation_is_carved_from_training_whatever_its_order(tmp_path):
    first = open_dataset(writers.vrd(tmp_path / "a", train=TRAIN, test=TEST))
    second = open_dataset(writers.vrd(tmp_path / "b", train=TRAIN[::-1], test=TEST))
    assert set(first.split("val").image_ids) == set(second.split("val").image_ids)
    assert [len(scenes) for scenes in first.splits.values()] == [18, 2, 5]
    assert cli_json("data", "info", tmp_path / "a", "--validation-images", 7)["splits"]["val"]["images"] == 7
    with pytest.raises(InputError, match="20 training images"):
        open_dataset(tmp_path / "a", Choices(validation_images=20))


def test_classes_are_chosen_by_their_training_counts_alone(tmp_path):
    def graph(image_id, predicates):
        return Graph(image_id, [[0, 0, 9, 9], [5, 5, 20, 20]], [0, 1], [[0, 1, p] for p in predicates])

    writers.gqa(tmp_path, [graph("1", [0, 0, 0, 1, 1, 2])], [graph("2", [1, *[2] * 9])])
    dataset = open_dataset(tmp_path, Choices(predicates=1, drop=("near",)))
    assert dataset.vocabulary.predicates == ("on",)
    assert [len(scenes.pairs) for scenes in dataset.splits.values()] == [2, 1]
    with pytest.raises(InputError, match="'naer'"):
        open_dataset(tmp_path, Choices(drop=("naer",)))


def test_visual_genome_drops_dangling_relations(tmp_path):
    file = writers.visual_genome(tmp_path, TRAIN, TEST) / "scene_graphs.json"
    edit(file, lambda images: images[0]["relationships"][0].update(object_id=999))
    dataset = open_dataset(tmp_path)
    assert sum(len(scenes.pairs) for scenes in dataset.splits.values()) == 49
    assert any(note.endswith("their image lacks: 1.") for note in dataset.notes)


def test_vrd_takes_sizes_and_extensions_from_the_photos(tmp_path):
    (writers.vrd(tmp_path, test=TEST) / "test_image_metadata.json").unlink()
    assert (
        open_dataset(tmp_path).split("test").sizes[0].tolist() == np.max(TEST[0].boxes, axis=0)[2:].tolist()
    )
    (tmp_path / "sg_test_images").mkdir()
    Image.new("RGB", (700, 600)).save(tmp_path / "sg_test_images" / "500.gif")
    dataset = open_dataset(tmp_path)
    assert dataset.split("test").sizes[0].tolist() == [700, 600]
    assert dataset.photo("test", dataset.split("test").file_names[0]).name == "500.gif"


def test_vrd_keeps_boxes_that_reach_outside_their_image(tmp_path):
    boxes = [[-30, 10, 10, 20], [1100, 700, 1200, 900]]
    dataset = open_dataset(writers.vrd(tmp_path / "vrd", test=[Graph("1", boxes, [0, 1], [[0, 1, 0]])]))
    assert dataset.split("test").objects.xyxy.tolist() == boxes
    assert [note[-4:] for note in dataset.notes if "Boxes" in note] == [": 2."]
    cli("data", "convert", tmp_path / "vrd", "--to", "h5", "--out", tmp_path / "h5")
    with h5py.File(tmp_path / "h5" / "VG-SGG.h5") as file:  # the benchmark refuses a negative centre
        assert np.allclose(file["boxes_1024"], [[5, 15, 10, 10], [1023, 749.5, 0, 99]], atol=0.01)


def test_one_name_for_two_photos_gives_two_ids(tmp_path):
    others = [TRAIN[0], *some_graphs(3, seed=1)[1:]]
    dataset = open_dataset(writers.coco(tmp_path, train=TRAIN[:3], test=others))
    assert dataset.split("train").image_ids.tolist() == ["100", "101", "102"]
    assert dataset.split("test").image_ids.tolist() == ["100", "test/101.jpg", "test/102.jpg"]


def test_ids_follow_whole_names_within_a_file(file):
    names = ["/a/1.jpg", "/b/1.jpg", "/b/1.jpg", "1.png", "1.png"]
    edit(
        file, lambda content: [image.update(file_name=name) for image, name in zip(content["images"], names)]
    )
    ids = open_dataset(file).split("test").image_ids.tolist()
    assert [ids.index(image_id) for image_id in ids] == [0, 1, 1, 3, 3]


def test_coco_files_renamed_into_one_folder(tmp_path):
    writers.dump(tmp_path / "train_annotations.coco.json", writers.coco_content(TRAIN))
    writers.dump(tmp_path / "Test.json", writers.coco_content(TEST))
    assert contents(open_dataset(tmp_path).split("test")) == CLEAN


def test_file_names_stay_inside_the_photo_folder(file):
    names = ["a/1.jpg", "b\\1.jpg", "../../2.jpg", "/somewhere/3.jpg", "http://127.0.0.1:9/4.jpg"]
    edit(
        file, lambda content: [image.update(file_name=name) for image, name in zip(content["images"], names)]
    )
    scenes = open_dataset(file).split("test")
    assert scenes.file_names.tolist() == ["a/1.jpg", "b/1.jpg", "2.jpg", "3.jpg", "4.jpg"]
    assert len(set(scenes.image_ids)) == 5


def test_a_changed_file_is_read_again_even_with_its_size_and_time_put_back(file):
    before, status = open_dataset(file), file.stat()
    assert open_dataset(str(file)) is before
    file.write_bytes(file.read_bytes().replace(b'"cup"', b'"mug"'))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert open_dataset(file).vocabulary.objects[0] == "mug"


@pytest.mark.parametrize(
    ("source", "cause"),
    [("nowhere", "no dataset at nowhere"), ("vg150", "data get"), ("simulated:x", "number")],
)
def test_unknown_sources(home, source, cause):
    assert cause in cli("data", "info", source).stderr


def test_a_photo_keeps_its_id_through_roboflow(tmp_path):
    def rename(content):
        for image in content["images"]:
            image["file_name"] = image["file_name"].replace(".jpg", f"_jpg.rf.{'9f' * 16}.jpg")

    file = writers.coco(tmp_path, test=writers.some_graphs(2)) / "test" / "_annotations.coco.json"
    writers.edit(file, rename)
    assert open_dataset(tmp_path).split("test").image_ids.tolist() == ["100", "101"]


def test_a_validation_size_is_not_ignored(tmp_path):
    writers.coco(tmp_path, train=writers.some_graphs(9), val=writers.some_graphs(2, first_id=500))
    with pytest.raises(InputError, match="validation split of its own"):
        open_dataset(tmp_path, Choices(validation_images=4))
