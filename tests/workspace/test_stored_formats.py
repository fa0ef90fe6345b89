"""What earlier releases stored still opens, whole, and gives the same numbers.

format-N.zip holds a workspace of that format, some exports, and the results that they gave then. make_format_N.py
made it from simulated or made-up scenes, with the code of the commit that it names. Never make one again with
later code.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from sgg_core import Setting, load_adjustment, open_dataset, open_run
from sgg_core.catalog.training_jobs import unfinished
from sgg_core.models.store import find_model, model_folder
from sgg_core.models.training import train
from tests.support import cli, cli_json

FACTS = ("images", "split", "mode", "alpha", "alpha_source", "simulated", "pairs_given")
STORED = {
    1: {"datasets": "scenes", "models": "small", "runs": "alone fitted"},
    2: {
        "datasets": "drawn panoptic scenes unsized",
        "models": "counts small",
        "runs": "adjusted alone as-sgdet benchmark by-ids by-order derived family fitted given-pairs "
        "holiday listed pretend probabilities relisted unranked",
    },
}


def formats(*versions):
    return pytest.mark.parametrize("version", versions, indirect=True, ids="format-{}".format)


@pytest.fixture(autouse=True)
def version(request, home, monkeypatch):
    """Unpacks that format's zip, and works there."""
    shutil.unpack_archive(Path(__file__).with_name(f"format-{request.param}.zip"), home.parent)
    here = json.dumps(str(home.parent))[1:-1].encode()
    for record in home.rglob("record.json"):
        record.write_bytes(record.read_bytes().replace(b"$UNPACKED", here))
    monkeypatch.chdir(home.parent)
    monkeypatch.setenv("SGG_LENS_DEVICE", "cpu")
    return request.param


def read(path):
    return json.loads(Path(path).read_bytes())


def succeed(line):
    result = cli(*line.split())
    assert result.exit_code == 0, result.stderr


def assert_same_metrics(line, then):
    """Returns the whole result."""
    now = cli_json("evaluate", *line.split())
    assert {name: now["metrics"].get(name) for name in then} == pytest.approx(then, abs=1e-6), line
    return now


def assert_same_result(line, then):
    now = assert_same_metrics(line, then["metrics"])
    assert {fact: now[fact] for fact in FACTS} == {fact: then[fact] for fact in FACTS}, line


@formats(1, 2)
def test_everything_is_listed_without_a_problem(version):
    listed = cli_json("data", "list")
    for kind, names in STORED[version].items():
        assert [row["name"] for row in listed[kind] if "problem" not in row] == names.split()


@formats(1, 2)
def test_the_model_still_knows_its_images():
    card, splits = find_model("small"), open_dataset("scenes").splits
    for keys, split in [(card.training_keys, "train"), (card.tuning_keys, "val")]:
        assert set(keys.ids) == set(splits[split].image_ids)
        assert set(keys.box_hashes) == set(splits[split].keys.box_hashes)


@formats(1, 2)
def test_the_model_still_carries_its_factors(version):
    folder = model_folder("small", 2)
    if version == 1:
        files = read(folder / "record.json")["record"]["evidence"]["tables"]
        tables = {key: np.load(folder / file) for key, file in files.items()}
    else:
        tables = np.load("factors.npz")
    for key, table in tables.items():
        setting = Setting.of(
            "adaptive", beta=10, **{"bounds": key} if key == "eq26" else {"tail_weight": float(key)}
        )
        np.testing.assert_array_equal(setting.fit(find_model("small").evidence).factors, table)


@formats(1, 2)
def test_the_adjustment_gives_the_same_scores(version):
    run = open_run(predictions={1: "test.npz", 2: "alone"}[version])
    scores = run.evaluate().trial.scores.foreground[:20]
    np.testing.assert_allclose(
        load_adjustment("adjustment.json").apply(scores), np.load("adjusted.npy"), 1e-5
    )


@formats(1, 2)
def test_the_unfinished_training_goes_on():
    lengths = []
    train(
        open_dataset("scenes"),
        "unfinished",
        find_model("small").recipe,
        lambda done: lengths.append(len(done)),
    )
    assert lengths == [18, 19, 20]


@formats(1)
def test_the_model_the_runs_and_the_export_give_the_same_metrics():
    stored = read("metrics.json")
    assert len(stored) == 24
    for line, then in stored.items():
        assert_same_metrics(line, then)


@formats(2)
def test_the_models_the_runs_and_the_exports_give_the_same_results():
    stored = read("results.json")
    assert len(stored) == 67
    for line, then in stored.items():
        assert_same_result(line, then)


@formats(2)
def test_the_runs_give_the_same_results_without_their_datasets():
    for name in STORED[2]["datasets"].split():
        succeed(f"data remove dataset {name}")
    for line, then in read("results.json").items():
        if "--data" not in line and "--method none" in line:
            assert_same_result(line, then)


@formats(2)
def test_the_datasets_are_whole():
    stored = read("datasets.json")
    assert sorted(stored) == STORED[2]["datasets"].split()
    for name, then in stored.items():
        info = cli_json("data", "info", name)
        for fact in ("simulated", "standard", "object_classes", "predicates", "splits"):
            assert info[fact] == then["info"][fact], (name, fact)
        assert {each.simulated for each in open_dataset(name).splits.values()} == {info["simulated"]}
        succeed(f"data convert {name} --to coco --out out/{name}")
        for split, content in then["coco"].items():
            now = read(f"out/{name}/{split}/_annotations.coco.json")
            for image in now["images"]:
                image.pop("place_before_splitting", None)
            assert {key: now[key] for key in content} == content, (name, split)


@formats(2)
def test_unknown_sizes_stay_unknown():
    result = cli("evaluate", "--predictions", "own-frame.jsonl", "--data", "unsized")
    assert result.exit_code != 0
    assert "does not say how large" in result.stderr


@formats(2)
def test_predictions_without_ground_truth_give_the_same_triplets():
    stored = read("triplets.json")
    assert len(stored) == 3
    for source, images in stored.items():
        succeed(f"export --predictions {source} --out x.jsonl")
        lines = Path("x.jsonl").read_text().splitlines()
        for now, then in zip(map(json.loads, lines), images, strict=True):
            triplets = [
                triplet | {key: pytest.approx(triplet[key]) for key in ("subject_box", "object_box", "score")}
                for triplet in then["triplets"]
            ]
            assert {key: now.get(key) for key in then} == then | {"triplets": triplets}, source


@formats(2)
def test_the_unfinished_training_is_offered_in_the_app():
    (found,) = unfinished()
    assert (found.order.name, len(found.history)) == ("unfinished", 18)
