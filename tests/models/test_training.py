import json
import subprocess
import sys
from dataclasses import replace

import msgspec
import numpy as np
import pytest
import torch
from PIL import Image

from sgg_core.catalog.datasets import open_dataset
from sgg_core.catalog.training_jobs import Order, standard_order, start_job, unfinished
from sgg_core.data.model_inputs import ModelInputs
from sgg_core.data.objects import Objects
from sgg_core.errors import InputError
from sgg_core.models import store
from sgg_core.models.inference import predict
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import Trained, describe, new_network, train, training_data
from sgg_core.models.weights import load_network
from tests.models.support import VOCABULARY, ruled_dataset, seen, tiny
from tests.support import ROOT, cli, cli_json

DATASET = ruled_dataset()
TEST = ModelInputs.given(DATASET.split("test"))


@pytest.fixture(autouse=True)
def on_the_cpu(home, monkeypatch):
    """Only there does a training repeat bit for bit. test_gpu.py covers the GPUs."""
    monkeypatch.setenv("SGG_LENS_DEVICE", "cpu")


def test_a_family_is_stored_listed_and_removed():
    first = train(DATASET, "mine", tiny(alpha=2))
    train(DATASET, "mine", store.recipe_for("mine", alpha=0))
    card = store.find_model("mine", 2)
    assert (card.key, card.recipe, card.history) == (first.key, first.recipe, first.history)
    assert set(card.trained_on) == set(DATASET.split("train").image_ids)
    assert set(card.tuned_on) == set(DATASET.split("val").image_ids)
    assert set(card.training_box_hashes) == set(DATASET.split("train").keys.box_hashes)
    for kind in ("present", "context"):
        found = Recipe(populations=kind).populations_of(DATASET.split("train"))
        np.testing.assert_array_equal(card.populations[kind].distances, found.distances)
    assert store.find_model("mine").alpha == 0 and store.find_model("mine").key != card.key
    assert store.model_names(VOCABULARY) == ["mine"]
    assert store.model_alphas("mine") == [0, 2]
    with pytest.raises(store.NotTrained):
        store.find_model("mine", 1)
    store.remove_model("mine")
    assert store.model_names() == [store.BUNDLED]


def test_a_name_never_replaces_or_mixes_with_other_work():
    key = train(DATASET, "mine", tiny()).key
    for dataset, name, recipe, cause in [
        (DATASET, "mine", tiny(), "already a model"),
        (DATASET, "mine", tiny(alpha=1, backbone="motifs"), "has backbone transformer"),
        (ruled_dataset(1), "mine", tiny(alpha=1), "other data"),
        (DATASET, "bundled", tiny(), "taken"),
        (DATASET, "../mine", tiny(), "cannot name"),
        (DATASET, "other", tiny(mode="sgdet"), "needs photos"),
    ]:
        with pytest.raises(InputError, match=cause):
            train(dataset, name, recipe)
    assert store.find_model("mine").key == key and store.model_alphas("mine") == [0]


def test_a_family_is_trained_on_the_same_photos(tmp_path, monkeypatch):
    monkeypatch.setattr(
        training_data, "observe", lambda _, split, scenes, mode, pixels: seen(scenes, mode).inputs
    )
    monkeypatch.setattr(training_data, "inputs_key", lambda _, split, scenes: scenes.fingerprint)

    def with_photos(count):
        (folder := tmp_path / str(count)).mkdir()
        for name in DATASET.split("train").file_names[:count]:
            Image.new("RGB", (100, 100)).save(folder / name, "JPEG")
        return replace(DATASET, photo_folders={"train": (str(folder),)})

    few = with_photos(12)
    train(few, "mine", tiny(mode="sgcls"))
    with pytest.raises(InputError, match=r"the 12 images that had a photo then.* the 20 that"):
        train(with_photos(20), "mine", tiny(mode="sgcls", alpha=1))
    assert len(train(few, "mine", tiny(mode="sgcls", alpha=1)).trained_on) == 12


def test_a_stray_folder_in_a_family_is_no_member():
    train(DATASET, "mine", tiny())
    store.model_folder("mine", 0).with_name("alpha-0 copy").mkdir()
    assert store.model_alphas("mine") == [0]


def test_numpy_numbers_in_a_recipe_give_a_readable_model():
    train(DATASET, "mine", tiny(alpha=np.int64(1), learning_rate=np.float64(0.01)))
    assert store.find_model("mine").recipe == tiny(alpha=1)
    with pytest.raises(InputError, match=r"alpha cannot be 2\.0"):
        Recipe(alpha=2.0)


def test_the_validation_curve_leaves_out_training_images():
    val = DATASET.split("val")
    trained_on, rest = val.take(np.arange(40)), val.take(np.arange(40, 64))
    overlapping = train(replace(DATASET, splits={"train": trained_on, "val": val}), "a", tiny())
    apart = train(replace(DATASET, splits={"train": trained_on, "val": rest}), "b", tiny())
    assert overlapping.history == apart.history and apart.history[0].validation


def interrupt(history):
    if len(history) == 2:
        raise KeyboardInterrupt


def test_an_interrupted_training_stores_nothing_and_resumes_to_the_same_model(home):
    whole, lengths = train(DATASET, "whole", tiny(epochs=4)), []
    with pytest.raises(KeyboardInterrupt):
        train(DATASET, "broken", tiny(epochs=4), interrupt)
    assert store.model_alphas("broken") == []
    as_a_job_gets_it = msgspec.json.decode(msgspec.json.encode(tiny(epochs=4)), type=Recipe)
    resumed = train(DATASET, "broken", as_a_job_gets_it, lambda history: lengths.append(len(history)))
    assert lengths == [2, 3, 4]
    assert (resumed.key, resumed.history) == (whole.key, whole.history)
    np.testing.assert_array_equal(resumed.evidence.label_record.means, whole.evidence.label_record.means)
    assert not list((home / "checkpoints").iterdir())


def test_a_damaged_checkpoint_is_refused_by_name(home):
    with pytest.raises(KeyboardInterrupt):
        train(DATASET, "mine", tiny(epochs=3), interrupt)
    (path,) = (home / "checkpoints").iterdir()
    whole = path.read_bytes()
    for damaged in (b"", whole[:999], whole[:20_000], whole[:-9], bytes(len(whole))):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=f"{path.name} is damaged"):
            train(DATASET, "mine", tiny(epochs=3))


def test_a_model_that_is_no_plain_text_encoder_is_refused(tmp_path):
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast, T5Config, T5Model

    words = Tokenizer(models.WordLevel({"x": 0}, "x"))
    PreTrainedTokenizerFast(tokenizer_object=words, pad_token="x").save_pretrained(tmp_path / "t5")
    T5Model(T5Config(vocab_size=2, d_model=8, d_ff=8, num_layers=1)).save_pretrained(tmp_path / "t5")
    with pytest.raises(InputError, match="no plain text encoder"):
        train(DATASET, "mine", tiny(text_encoder=str(tmp_path / "t5")))


def test_damaged_weights_are_refused_by_name():
    train(DATASET, "mine", tiny())
    path = store.model_folder("mine", 0) / store.WEIGHTS
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=r"weights\.safetensors is missing or damaged"):
        predict(store.find_model("mine"), TEST)


def test_readouts_and_images_without_pairs(tmp_path):
    card = train(DATASET, "mine", tiny(epochs=6))
    plain, augmented, tde = (predict(card, TEST, readout) for readout in ("softmax", "augmented", "tde"))
    np.testing.assert_array_equal(plain.foreground.argmax(axis=1), augmented.foreground.argmax(axis=1))
    assert augmented.foreground.min() >= 0 and not np.allclose(plain.foreground, tde.foreground)
    np.testing.assert_array_equal(predict(card, TEST, folder=tmp_path).foreground, plain.foreground)
    few = Objects(
        np.array([0, 0, 1, 3]), TEST.objects.xyxy[:3] * 0, TEST.objects.labels[:3], np.ones(3, np.float32)
    )
    scores = predict(card, ModelInputs("predcls", TEST.sizes[:3], few))
    assert scores.pairs.offsets.tolist() == [0, 0, 0, 2] and np.isfinite(scores.foreground).all()


def test_tdes_means_are_those_of_the_training_objects_however_short_the_training():
    network = load_network(train(DATASET, "mine", tiny(epochs=1)), torch.device("cpu"))
    labels = torch.from_numpy(DATASET.split("train").objects.labels).long()
    names = network.edge_embedding(network.embedding(labels))
    torch.testing.assert_close(network.edge_inputs.mean, names.mean(0))


def test_a_model_with_pixels_refuses_another_detector():
    recipe, looked_at = tiny(pixels=True), seen(DATASET.split("train"), pixels=True)
    card, weights = describe("mine", recipe, DATASET, looked_at, Trained(new_network(recipe, looked_at)))
    store.store_model(card, weights)
    card, inputs = store.find_model("mine"), looked_at.inputs
    assert len(predict(card, inputs)) == len(inputs)
    signature = inputs.pixels.signature
    for other in (np.roll(signature, 1), signature[:-1]):
        with pytest.raises(InputError, match="the detector that it was trained with"):
            predict(card, replace(inputs, pixels=replace(inputs.pixels, signature=other)))


def test_the_command_trains_a_model_that_evaluate_can_use():
    data = ("--data", "simulated:300")
    result = cli("train", *data, "--name", "counted", "--backbone", "frequency")
    assert "Stored counted, α 0: trained on 210 simulated scenes" in result.stdout
    assert cli_json("evaluate", *data, "--model", "counted")["metrics"]["R@100"] > 20
    assert "logits" in cli("evaluate", *data, "--model", "counted", "--method", "tde").stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--loss", "focal", "--alpha", "3"], "must be 0 with focal"),
        (["--backbone", "frequency", "--as-printed"], "only counts"),
        (["--loss", "focal", "--populations", "random"], "Only P-Loss has populations"),
        (["--epochs", "0"], "epochs must be from 1"),
        (["--pixels"], "needs photos"),
        (["--device", "tpu"], "no device 'tpu'"),
    ],
)
def test_the_command_refuses_with_the_cause(options, cause):
    result = cli("train", "--data", "simulated:300", "--name", "x", *options)
    assert result.exit_code == 1 and cause in result.stderr


def test_a_job_trains_its_members_in_the_background_one_job_at_a_time():
    order = Order("simulated:30", "später", (tiny(), tiny(alpha=5)))
    job = start_job(order)
    with pytest.raises(InputError, match="is being trained"):
        start_job(order)
    job.cancel()
    assert job.status.state == "cancelled" and store.model_alphas("später") == []
    status = start_job(order).wait()
    assert (status.state, status.fraction) == ("done", 1)
    assert {alpha: len(history) for alpha, history in status.histories.items()} == {0: 2, 5: 2}
    assert store.model_alphas("später") == [0, 5]


def test_an_unfinished_training_is_listed_and_can_be_resumed_or_discarded(home):
    source, recipe = "simulated:30", tiny(epochs=3)
    for name in ("dropped", "resumed"):
        with pytest.raises(KeyboardInterrupt):
            train(open_dataset(source), name, recipe, interrupt, source)
    dropped, resumed = sorted(unfinished(), key=lambda each: each.order.name)
    assert (resumed.order, resumed.epochs_done) == (Order(source, "resumed", (recipe,)), 2)
    dropped.discard()
    assert start_job(resumed.order).wait().histories[0][:2] == list(resumed.history)
    assert not list((home / "checkpoints").iterdir())


def test_the_standard_job_holds_what_is_still_missing():
    standard = replace(DATASET, standard=True)
    assert standard_order("vg150", DATASET) is None
    assert standard_order("vg150", standard).recipes == (Recipe(), Recipe(alpha=5))
    train(standard, "vg150", tiny())
    assert standard_order("vg150", standard).recipes == (tiny(alpha=5),)
    store.remove_model("vg150")
    train(standard, "vg150", Recipe("frequency"))
    assert standard_order("vg150", standard) is None


def test_two_processes_share_their_weights_label_frequencies_and_recall(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    subprocess.run(
        [*torchrun, *meeting, "-m", "tests.models.in_a_pair", tmp_path], check=True, cwd=ROOT, timeout=300
    )
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1))
    assert first == second
    assert first["recalls"][0] == pytest.approx(first["recalls"][1])
    assert first["pooled"] == pytest.approx([(0.5 + 3 * 0.75) / 4])
    assert store.find_model("shared").key == first["stored"]
