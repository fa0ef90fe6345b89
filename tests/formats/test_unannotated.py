"""Predictions on photos that nobody has annotated."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from sgg_core import open_dataset, open_run
from sgg_core.catalog.imports import open_predictions, run_names, unannotated_names
from sgg_core.errors import InputError
from tests.formats import writers
from tests.formats.test_triplet_lists import listed, write
from tests.formats.writers import OBJECTS, PREDICATES, outputs, some_graphs
from tests.support import cli, cli_json

TEST = some_graphs(4, first_id=500)


@pytest.fixture
def custom(tmp_path):
    path = writers.custom_prediction(tmp_path / "run", TEST, outputs(TEST))
    Image.new("RGB", (512, 400)).save(path.with_name("501.jpg"))
    return path


@pytest.fixture
def adjustment(tmp_path):
    content = {
        "format_version": 1,
        "predicates": PREDICATES[::-1],
        "weights": [1000, 1, 2],
        "rank_factors": [],
    }
    return writers.dump(tmp_path / "adjustment.json", content)


@pytest.mark.parametrize("write_run", writers.PREDICTION_WRITERS)
def test_any_format_gives_boxes_in_the_photos_pixels(tmp_path, write_run):
    dataset = open_dataset(writers.coco(tmp_path / "data", test=TEST))
    predictions = open_predictions(write_run(tmp_path, TEST, outputs(TEST)), dataset, splits=None)
    scores = predictions.of_photo(predictions.position("elsewhere/502.png"), (512, 400))[0].scores
    assert np.allclose(scores.objects.xyxy, np.divide(TEST[2].boxes, 2))
    assert [predictions.vocabulary.objects[label] for label in scores.objects.labels] == [
        OBJECTS[label] for label in TEST[2].labels
    ]
    with pytest.raises(InputError, match=r"no predictions for 7\.jpg"):
        predictions.position("7.jpg")


def test_they_are_imported_and_listed_but_not_scored(home, custom, tmp_path):
    archive = shutil.make_archive(tmp_path / "photos", "zip", custom.parent)
    assert "without ground truth: 4 images" in cli("data", "import", archive, "--name", "mine").stdout
    cli("data", "clean")
    assert (run_names(), unannotated_names()) == ([], ["mine"])
    assert cli_json("data", "list")["runs"][0]["mode"] == "no ground truth"
    assert [bool(open_predictions("mine", splits=None).photo(image)) for image in range(4)] == [
        False,
        True,
        False,
        False,
    ]
    assert "holds no ground truth" in cli("evaluate", "--predictions", "mine").stderr
    assert open_run(writers.coco(tmp_path / "data", test=TEST), predictions="mine").mode == "predcls"


@pytest.mark.parametrize("name", ["out.npz", "out.json", "out.jsonl"])
def test_an_export_has_the_adjustment_applied(custom, adjustment, tmp_path, name):
    out = tmp_path / name
    assert cli("export", "--predictions", custom, "--adjustment", adjustment, "--out", out).exit_code == 0
    run = open_run(writers.coco(tmp_path / "data", test=TEST), predictions=out)
    assert run.mode == "predcls" and set(run.evaluate().said) == {2}
    expected = np.concatenate([image["scores"][:, 3] for image in outputs(TEST)]) * 1000
    assert np.allclose(np.sort(run.trial().scores.foreground[:, 2]), np.sort(expected))


def test_an_export_remembers_the_alpha_and_the_split_of_its_file(custom, tmp_path):
    first, second = tmp_path / "first.npz", tmp_path / "second.npz"
    assert cli("export", "--predictions", custom, "--out", first).exit_code == 0
    np.savez(first, **dict(np.load(first)), alpha=5, split="test")
    assert cli("export", "--predictions", first, "--out", second).exit_code == 0
    run = open_run(writers.coco(tmp_path / "data", test=TEST), predictions=second)
    assert (run.alpha, run.alpha_source, np.load(second)["split"]) == (5, "trained", "test")


def test_a_list_is_exported_whole_and_takes_no_adjustment(adjustment, tmp_path):
    images = listed(TEST)
    images[0]["triplets"].append(images[0]["triplets"][0] | {"predicate": "perched on"})
    source = ("export", "--predictions", write(tmp_path / "list.csv", images), "--out", tmp_path / "out.json")
    assert cli(*source).exit_code == 0
    assert json.loads((tmp_path / "out.json").read_text()) == images
    assert "needs a probability for every predicate" in cli(*source, "--adjustment", adjustment).stderr


def test_an_export_fits_no_method_and_replaces_no_input(custom, adjustment, tmp_path):
    source = ("export", "--predictions", custom)
    assert "--adjustment" in cli(*source, "--method", "frontier", "--out", tmp_path / "a.npz").stderr
    for out in (custom, adjustment):
        assert "one of the inputs" in cli(*source, "--adjustment", adjustment, "--out", out).stderr
