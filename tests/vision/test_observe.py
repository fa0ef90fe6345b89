import errno
import json
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import ExifTags, Image

from sgg_core import open_run
from sgg_core.catalog.datasets import open_dataset
from sgg_core.data.model_inputs import GRID, union_shares
from sgg_core.errors import InputError
from sgg_core.graphs.photos import graph_photo
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import train
from sgg_core.vision import pretrained
from sgg_core.vision.boxes import ious
from sgg_core.vision.detections import DETECTIONS, ScoredProposals
from sgg_core.vision.detector import Proposals, unit
from sgg_core.vision.observe import inputs_key, observe
from sgg_core.vision.photographed import readable
from sgg_core.vision.things import distinct_things
from tests.support import cli_json
from tests.vision.support import RIDER, direction, painted, use_colour_finder

PHOTOS = (0, 2, 3)  # of four test images


@pytest.fixture
def finder(monkeypatch):
    return use_colour_finder(monkeypatch)


@pytest.fixture
def folder(tmp_path):
    """Riders, annotated at twice the size of their photos."""
    vocabulary = open_dataset("simulated:50").vocabulary
    for split, images in {"train": range(10, 14), "test": range(4)}.items():
        boxes = [[2 * x1, 2 * y1, 2 * (x2 - x1), 2 * (y2 - y1)] for x1, y1, x2, y2 in RIDER.values()]
        content = {
            "categories": [{"id": i, "name": name} for i, name in enumerate(vocabulary.objects)],
            "rel_categories": [{"id": i, "name": name} for i, name in enumerate(vocabulary.predicates)],
            "images": [{"id": i, "file_name": f"rider{i}.png", "width": 800, "height": 600} for i in images],
            "annotations": [
                {"id": j, "image_id": i, "category_id": vocabulary.objects.index(name), "bbox": box}
                for i in images
                for j, (name, box) in enumerate(zip(RIDER, boxes))
            ],
            "rel_annotations": [
                {
                    "image_id": i,
                    "subject_id": 1,
                    "object_id": 2,
                    "predicate_id": vocabulary.predicates.index("wearing"),
                }
                for i in images
            ],
        }
        (tmp_path / split).mkdir()
        (tmp_path / split / "_annotations.coco.json").write_text(json.dumps(content))
    for image in PHOTOS:
        painted().save(tmp_path / "test" / f"rider{image}.png")
    return tmp_path


def photographed(folder):
    dataset = open_dataset(folder)
    return dataset, "test", dataset.photographed("test", dataset.split("test"))


def test_a_name_that_no_file_can_have_has_no_photo(folder):
    dataset, names = open_dataset(folder), ["rider0.png", "x" * 300, "x" * 300 + "/rider2.png", "a\0/b.png"]
    scenes = replace(dataset.split("test"), file_names=np.array(names))
    assert dataset.has_photo("test", scenes).tolist() == [True, False, False, False]
    assert [bool(dataset.photo("test", name)) for name in names] == [True, False, False, False]


def test_damaged_photos_are_left_out_by_name(folder):
    dataset, whole = open_dataset(folder), (folder / "test" / "rider0.png").read_bytes()
    (folder / "test" / "rider2.png").write_bytes(b"")
    (folder / "test" / "rider3.png").write_bytes(whole[: len(whole) // 2])
    scenes, notes = readable(dataset, "test", dataset.split("test"))
    assert scenes.image_ids.tolist() == ["rider0"]
    assert (
        "3 of 4 images have one" in notes[0]
        and "2 of those 3" in notes[1]
        and "rider2.png, rider3.png" in notes[1]
    )
    (folder / "test" / "rider3.png").write_bytes(whole)
    assert readable(dataset, "test", dataset.split("test"))[0].image_ids.tolist() == ["rider0", "rider3"]


def test_a_fault_of_the_machine_is_not_remembered_as_a_damaged_photo(folder, monkeypatch):
    dataset = open_dataset(folder)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="Too many"):
        patch.setattr(Image, "open", Mock(side_effect=OSError(errno.EMFILE, "Too many open files")))
        readable(dataset, "test", dataset.split("test"))
    assert len(readable(dataset, "test", dataset.split("test"))[0]) == len(PHOTOS)


def test_evaluation_and_training_go_on_around_a_damaged_photo(folder, finder, home, caplog):
    for image in range(10, 14):
        painted().save(folder / "train" / f"rider{image}.png")
    for name in ("test/rider2.png", "train/rider11.png"):
        (folder / name).write_bytes(b"cut off")
    result = cli_json("evaluate", "--data", folder, "--mode", "sgdet")
    assert result["images"] == 2 and "damaged: rider2.png" in " ".join(result["notes"])
    card = train(open_dataset(folder), "seeing", Recipe(mode="sgcls", epochs=1))
    assert card.trained_on.tolist() == ["rider10", "rider12", "rider13"] and "rider11.png" in caplog.text


def test_a_key_and_a_dataset_without_photos_download_nothing(folder, monkeypatch):
    downloads = []
    monkeypatch.setenv("SGG_LENS_DETECTOR", "tests/absent")
    monkeypatch.setattr(pretrained, "_download", downloads.append)
    assert inputs_key(*photographed(folder))
    with pytest.raises(InputError, match="needs photos"):
        _ = open_run("simulated:50", mode="sgdet").evaluate().headline
    assert not downloads


def test_sgcls_names_the_true_boxes_without_seeing_their_labels(folder, finder):
    dataset, split, scenes = photographed(folder)
    assert scenes.image_ids.tolist() == [f"rider{image}" for image in PHOTOS]
    blind = replace(scenes, objects=replace(scenes.objects, labels=0 * scenes.objects.labels))
    seen = observe(dataset, split, blind, "sgcls")
    assert np.array_equal(seen.objects.xyxy, scenes.objects.xyxy)
    assert np.array_equal(seen.objects.labels, scenes.objects.labels)
    np.testing.assert_allclose(seen.label_scores.sum(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize("stored_sideways", [False, True])
def test_sgdet_boxes_are_in_annotated_pixels(folder, finder, stored_sideways):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    painted().rotate(90 * stored_sideways, expand=True).save(folder / "test" / "rider2.png", exif=exif)
    dataset, split, scenes = photographed(folder)
    objects = observe(dataset, split, scenes, "sgdet").take(np.array([1])).objects
    assert len(objects) == DETECTIONS and (np.diff(objects.confidence) <= 0).all()
    found = {scenes.vocabulary.objects[label]: box for label, box in zip(objects.labels[:3], objects.xyxy)}
    for name, box in RIDER.items():
        np.testing.assert_allclose(found[name], 2 * np.array(box), atol=2)


def test_features_are_those_of_what_is_in_the_box(folder, finder):
    dataset, split, scenes = photographed(folder)
    seen = observe(dataset, split, scenes, "predcls", pixels=True).take(np.array([2]))
    np.testing.assert_allclose(seen.pixels.objects, [direction(name) for name in RIDER], atol=0.005)
    np.testing.assert_allclose(seen.pixels.cells[0, 1], direction("horse"), atol=0.005)  # its patch is second


def test_a_union_is_shared_among_the_cells_that_it_covers():
    shares = union_shares(np.array([100, 0, 150, 50]), np.array([200, 20, 249, 99]), np.array([600, 600]))
    expected = np.zeros((GRID, GRID))
    expected[0, 1:3] = 2 / 3, 1 / 3
    np.testing.assert_allclose(shares.reshape(GRID, GRID), expected, atol=1e-5)


def test_a_pass_resumes_and_serves_every_mode(folder, finder, monkeypatch):
    monkeypatch.setattr("sgg_core.vision.observe.GROUP", 1)
    (folder / "test" / "rider3.png").write_bytes(b"cut off")
    with pytest.raises(InputError, match=r"rider3\.png"):
        observe(*photographed(folder), "sgdet", pixels=True)
    key = inputs_key(*photographed(folder))
    painted().save(folder / "test" / "rider3.png")
    assert inputs_key(*photographed(folder)) != key
    for mode in ("sgdet", "sgcls", "predcls"):
        observe(*photographed(folder), mode, pixels=True)
    assert finder.looks == len(PHOTOS)


@pytest.mark.parametrize("mode", ["sgcls", "sgdet"])
def test_evaluate_scores_the_images_that_have_a_photo(folder, finder, mode):
    result = cli_json("evaluate", "--data", folder, "--mode", mode)
    assert (result["mode"], result["images"], result["metrics"]["R@20"]) == (mode, 3, 100)
    assert "3 of 4" in " ".join(result["notes"])


def test_groups_and_batches_keep_each_photo_in_its_place(folder, finder, monkeypatch):
    monkeypatch.setattr("sgg_core.vision.observe.GROUP", 3)
    dataset, names = open_dataset(folder), [f"hat{number}.png" for number in range(20)]
    for number, name in enumerate(names):
        painted({"hat": (10 * number, 20, 10 * number + 50, 60)}).save(folder / "test" / name)
    scenes = replace(dataset.split("test").take(np.zeros(20, int)), file_names=np.array(names))
    surest = observe(dataset, "test", scenes, "sgdet").objects.xyxy[::DETECTIONS]
    np.testing.assert_allclose(surest[:, 0], 20 * np.arange(20), atol=1)
    observe(dataset, "test", scenes.take(np.arange(1, 20)), "sgdet")
    assert finder.looks < 30  # only the first photo's group is looked at again


def test_detections_are_the_best_that_no_better_one_of_their_class_covers():
    random = np.random.default_rng(0)
    corners, calibration = random.random((60, 2, 2), np.float32), np.tile(np.float32([0, 3]), (60, 1))
    xyxy, looks = np.sort(corners, axis=1).reshape(60, 4), unit(random.standard_normal((64, 8), np.float32))
    reading = ScoredProposals(
        Proposals(xyxy, corners[:, 0], looks[4:], calibration), looks[:4], np.ones(4, np.float32)
    )
    overlap, expected = ious(xyxy, xyxy), []
    for patch, label in sorted(np.ndindex(60, 4), key=lambda place: -reading.scores[place]):
        if all(label != its or overlap[patch, other] <= 0.4 for other, its in expected):
            expected.append((patch, label))
    assert list(zip(*reading.detect())) == expected[:DETECTIONS]


def test_a_replaced_photo_changes_the_figure(folder, finder):
    assert open_run(folder, mode="sgdet").evaluate().headline["R"] == 100
    painted({}).save(folder / "test" / "rider0.png")
    assert open_run(folder, mode="sgdet").evaluate().headline["R"] == pytest.approx(200 / 3)


def test_another_revision_of_the_detector_looks_again(folder, finder, monkeypatch):
    observe(*photographed(folder), "sgdet")
    monkeypatch.setattr(pretrained, "local_folder", lambda name: Path("second-revision"))
    observe(*photographed(folder), "sgdet")
    assert finder.looks == 2 * len(PHOTOS)


def test_a_model_trained_on_pixels_and_detections_graphs_a_photo(folder, finder, home):
    for image in range(10, 14):
        painted().save(folder / "train" / f"rider{image}.png")
    train(open_dataset(folder), "seeing", Recipe(mode="sgdet", pixels=True, epochs=1))
    graph = graph_photo(folder / "test" / "rider0.png", "frontier", model="seeing").graph
    assert {node.label for node in graph.nodes} == set(RIDER) and graph.edges


def test_one_thing_gets_one_name():
    man, dog, hat = map(direction, ["man", "dog", "hat"])
    queries = {"man": man, "guy": unit(man + 0.6 * direction("guy")), "dog": dog, "hat": hat}
    proposed = [
        ("man", [0.1, 0.1, 0.4, 0.9], 0.0),
        ("guy", [0.1, 0.1, 0.4, 0.6], -0.05),  # the same man
        ("dog", [0.1, 0.1, 0.4, 0.88], -0.1),  # his very box
        ("man", [0.2, 0.2, 0.3, 0.4], -0.1),  # a piece of him
        ("hat", [0.2, 0.1, 0.3, 0.2], -0.12),
        ("guy", [0.6, 0.1, 0.9, 0.9], -0.15),  # another man
        ("dog", [0.4, 0.7, 0.6, 0.9], -0.5),  # too faint
    ]
    names, xyxy, shifts = zip(*proposed)
    embeddings = np.array([queries[name] for name in names])
    proposals = Proposals(
        np.array(xyxy), np.zeros((7, 2)), embeddings, np.array([[s - 1, 10] for s in shifts])
    )
    reading = ScoredProposals(proposals, np.array(list(queries.values())), np.ones(4))
    patches, labels, scores = distinct_things(reading, reading, list(queries), 0.15)
    assert (patches.tolist(), labels.tolist(), scores[0]) == ([0, 4, 5], [0, 3, 1], 1)
