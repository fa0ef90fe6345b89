import json

import numpy as np
import pytest

from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.imports import open_predictions
from sgg_core.errors import InputError
from sgg_core.formats.datasets.annotations import Choices
from sgg_core.support import ragged
from tests.formats.writers import contents, dump
from tests.support import DATA, SLICE, cli_json, needs_data

pytestmark = needs_data
REFERENCE = DATA / "reference"


def test_the_slice():
    splits = cli_json("data", "info", SLICE)["splits"]
    counts = {split: (found["images"], found["triplets"], found["photos"]) for split, found in splits.items()}
    assert counts == {"train": (16_432, 113_375, 0), "val": (2_062, 14_785, 0), "test": (5_275, 37_151, 120)}


def test_vrd():
    test = cli_json("data", "info", DATA / "vrd")["splits"]["test"]
    assert (test["images"], test["triplets"], test["photos"]) == (955, 7_638, 955)
    scenes = open_dataset(DATA / "vrd").split("test")
    assert (scenes.pairs.ends[:, 0] == scenes.pairs.ends[:, 1]).sum() == 26
    sizes = scenes.sizes[ragged.owners(scenes.objects.offsets)]
    assert (scenes.objects.xyxy[:, 2:] > sizes).any(axis=1).sum() == 6


def test_open_images_counts_as_pysgg_does():
    folder = DATA / "protocols" / "open-images"
    splits = cli_json("data", "info", folder)["splits"]
    expected = json.loads((folder / "expected.json").read_bytes())["counts"]
    assert splits == {split: counts | {"photos": 0} for split, counts in expected.items()}


@pytest.mark.parametrize("name", ["gqa200", "gqa200-long"])
@pytest.mark.parametrize("split", ["train", "test"])
def test_gqa200_is_read_as_sha_gcl_reads_it(name, split):
    folder = DATA / "protocols" / name
    scenes = open_dataset(folder, Choices(validation_images=0)).split(split)
    expected = json.loads((folder / "expected.json").read_bytes())
    names, (subject, predicate, target) = scenes.vocabulary, scenes.triplet_labels[0]
    boxes = scenes.objects.xyxy[scenes.pairs.ends[0]].tolist()
    assert (len(names.objects), len(names.predicates)) == (expected["object_classes"], expected["predicates"])
    assert expected["counts"][split] == {
        "images": len(scenes),
        "objects": len(scenes.objects),
        "triplets": len(scenes.pairs),
        "first_image": scenes.file_names[0],
        "last_image": scenes.file_names[-1],
        "sum_of_box_coordinates": scenes.objects.xyxy.sum(dtype=float),
        "first_triplet": {
            "subject": names.objects[subject],
            "subject_box": boxes[0],
            "predicate": names.predicates[predicate],
            "object": names.objects[target],
            "object_box": boxes[1],
        },
    }


def test_gqa_loses_no_relation():
    splits = cli_json("data", "info", DATA / "formats" / "gqa")["splits"]
    assert sum(split["triplets"] for split in splits.values()) == 15_821


def test_hdf5_decodes_as_the_benchmark_does():
    dataset = open_dataset(DATA / "formats" / "vg-h5", Choices(validation_images=20))
    for split, images in json.loads((DATA / "formats" / "vg-h5.expected.json").read_text())["splits"].items():
        scenes = dataset.split(split)
        assert scenes.image_ids.tolist() == [str(image["image_id"]) for image in images]
        assert np.allclose(
            scenes.objects.xyxy, [box for image in images for box in image["boxes"]], atol=1e-3
        )
        assert (scenes.objects.labels + 1).tolist() == [
            label for image in images for label in image["labels"]
        ]
        ends = scenes.pairs.ends - scenes.objects.offsets[ragged.owners(scenes.pairs.offsets), None]
        relations = [relation for image in images for relation in image["relations"]]
        assert np.column_stack([ends, scenes.predicates + 1]).tolist() == relations


def test_custom_predictions_come_back_to_the_photos_pixels():
    custom = open_predictions(DATA / "formats" / "custom-prediction", open_dataset(SLICE)).named_only()
    whole = open_predictions(REFERENCE / "sgdet")
    assert custom.scores.mode == "sgdet"
    assert custom.scenes.image_ids.tolist() == whole.scenes.image_ids[:3].tolist()
    assert np.allclose(custom.scores.objects.xyxy, whole.scores.take(np.arange(3)).objects.xyxy, atol=1)


def test_vg150_names_in_another_order_are_followed(tmp_path):
    content = json.loads((SLICE / "val" / "_annotations.coco.json").read_bytes())
    for key, field in (("rel_categories", "id"), ("rel_annotations", "predicate_id")):
        for entry in content[key]:
            entry[field] = 51 - entry[field]
    dataset = open_dataset(dump(tmp_path / "train.json", content))
    alone, beside = open_predictions(REFERENCE / "predcls"), open_predictions(REFERENCE / "predcls", dataset)
    assert beside.scenes.vocabulary == dataset.vocabulary != alone.scenes.vocabulary
    assert contents(beside.scenes) == contents(alone.scenes)
    assert np.array_equal(beside.scores.foreground, alone.scores.foreground[:, ::-1])


def test_real_predictions_never_take_the_simulators_statistics():
    with pytest.raises(InputError, match="simulated scenes"):
        open_predictions(REFERENCE / "predcls", open_dataset("simulated:200"))


@pytest.mark.parametrize("data", [(), ("--data", SLICE)])
def test_the_frontier_method_on_imported_scores(data):
    source = ("evaluate", "--predictions", REFERENCE / "predcls" / "eval_results.pytorch", *data)
    before, after = cli_json(*source), cli_json(*source, "--method", "frontier", "--tail-weight", 0.5)
    assert after["metrics"]["mR@100"] >= 35
    assert after["metrics"]["R@100"] >= before["metrics"]["R@100"] - 6
