"""What the first release stored still opens, whole, and gives the same metrics.

format-1.zip holds a workspace (a dataset, a model, an unfinished training and two imported runs), an export, an
adjustment, and the metrics that they gave then. make_format_1.py made it from simulated scenes, with the code of
commit 4f8682f. Never make it again with later code.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from sgg_core import Setting, load_adjustment, open_dataset, open_run
from sgg_core.models.store import find_model, member_folder
from sgg_core.models.training import train
from tests.support import cli_json


@pytest.fixture(autouse=True)
def released(home, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), home.parent)
    monkeypatch.chdir(home.parent)
    monkeypatch.setenv("SGG_LENS_DEVICE", "cpu")


def test_the_model_the_runs_and_the_export_give_the_same_metrics():
    stored = json.loads(Path("metrics.json").read_text())
    assert len(stored) == 24
    for line, then in stored.items():
        now = cli_json("evaluate", *line.split())["metrics"]
        assert {name: now.get(name) for name in then} == pytest.approx(then, abs=1e-6), line


def test_the_model_still_knows_its_images_and_carries_its_factors():
    card, splits = find_model("small"), open_dataset("scenes").splits
    for keys, split in [(card.training_keys, "train"), (card.tuning_keys, "val")]:
        assert set(keys.ids) == set(splits[split].image_ids)
        assert set(keys.box_hashes) == set(splits[split].keys.box_hashes)
    record = json.loads((folder := member_folder("small", 2)).joinpath("record.json").read_text())["record"]
    for key, file in record["evidence"]["tables"].items():
        setting = Setting.of(
            "adaptive", beta=10, **{"bounds": key} if key == "eq26" else {"tail_weight": float(key)}
        )
        np.testing.assert_array_equal(setting.fit(card.evidence).factors, np.load(folder / file))


def test_the_adjustment_gives_the_same_scores():
    scores = open_run(predictions="test.npz").evaluate().trial.scores.foreground[:20]
    np.testing.assert_allclose(
        load_adjustment("adjustment.json").apply(scores), np.load("adjusted.npy"), 1e-5
    )


def test_the_unfinished_training_goes_on():
    lengths = []
    train(
        open_dataset("scenes"),
        "unfinished",
        find_model("small").recipe,
        lambda done: lengths.append(len(done)),
    )
    assert lengths == [18, 19, 20]


def test_everything_is_listed_without_a_problem():
    listed = cli_json("data", "list")
    rows = [row for kind in ("datasets", "models", "runs") for row in listed[kind]]
    assert [row["name"] for row in rows if "problem" not in row] == ["scenes", "small", "alone", "fitted"]
