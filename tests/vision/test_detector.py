import json
import string

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers

from sgg_core.support.progress import reporting_to
from sgg_core.vision import checkpoint
from sgg_core.vision.checkpoint import NoDetector
from sgg_core.vision.detector import Detector
from sgg_core.vision.photo import read_photo
from tests.vision.support import SAMPLES, real_detector

PICTURE = read_photo(SAMPLES / "coffee.jpg").picture
NAMES = ("cup", "plate", "traffic light")


def assert_matches_transformers(detector):
    """Its own whole forward pass and post-processing, on a fresh copy of the model."""
    folder = checkpoint.local_folder(detector.name)
    model = transformers.AutoModelForZeroShotObjectDetection.from_pretrained(folder)
    processor = transformers.AutoProcessor.from_pretrained(folder)
    with torch.inference_mode():
        output = model(**processor(text=[list(NAMES)], images=PICTURE, return_tensors="pt"))
    [found] = processor.image_processor.post_process_object_detection(output, 0, [PICTURE.size[::-1]])
    proposals, size = detector.network.propose(PICTURE), np.tile(PICTURE.size, 2)
    np.testing.assert_allclose(proposals.xyxy * size, found["boxes"].numpy().clip(0, size), atol=0.1)
    np.testing.assert_allclose(
        proposals.scores(detector.queries(NAMES)), output.logits[0].sigmoid(), rtol=0.04
    )


def test_the_real_detector_says_what_transformers_says():
    real_detector()
    assert_matches_transformers(Detector())


@pytest.fixture
def tiny_owlv2(tmp_path):
    tokens = [letter + end for letter in string.ascii_lowercase for end in ("", "</w>")]
    vocabulary = {token: i for i, token in enumerate(["!", *tokens, "<|startoftext|>", "<|endoftext|>"])}
    tokenizer = transformers.CLIPTokenizer(vocab=vocabulary, merges=[], pad_token="!", model_max_length=16)
    small = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.Owlv2Config(
        text_config=small, vision_config=small | {"image_size": 64, "patch_size": 16}, projection_dim=32
    )
    torch.manual_seed(0)
    model = transformers.Owlv2ForObjectDetection(config)
    for weight in [*model.class_head.parameters(), *model.box_head.parameters()]:
        torch.nn.init.normal_(weight, std=0.1)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    images = {"image_processor_type": "Owlv2ImageProcessor", "size": {"height": 64, "width": 64}}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(images))
    return tmp_path


def test_an_owlv2_folder_works_though_it_pads_photos(tiny_owlv2):
    detector = Detector(str(tiny_owlv2))
    assert_matches_transformers(detector)

    key, weights = detector.key, tiny_owlv2 / "model.safetensors"
    cut = weights.read_bytes()[:1000]
    weights.unlink()  # the loaded model still maps the old file
    weights.write_bytes(cut)
    assert detector.key != key
    with pytest.raises(NoDetector, match="could not be loaded"):
        _ = detector.network


@pytest.mark.parametrize("name", ["/no/such/owl", "owl", "~no-such-user/owl", "models--google/owl"])
def test_a_missing_folder_says_what_to_do(name):
    detector = Detector(name)
    assert not detector.is_here
    with pytest.raises(NoDetector, match=r"no such folder.*SGG_LENS_DETECTOR"):
        _ = detector.network


def test_another_kind_of_model_is_refused(tmp_path):
    transformers.BertConfig().save_pretrained(tmp_path)
    (tmp_path / "dangling").symlink_to(tmp_path / "gone")
    with pytest.raises(NoDetector, match="bert, not an OWL"):
        _ = Detector(str(tmp_path)).network


def test_a_download_shows_progress_and_a_failed_one_says_what_to_do(monkeypatch, tiny_owlv2):
    def offline(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    with pytest.raises(NoDetector, match=r"no route.*Connect to the internet"):
        checkpoint.load_network("tests/owl")

    heard = []
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *_, **__: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda _, file, **__: tiny_owlv2 / file)
    with reporting_to(lambda *report: heard.append(report)):
        assert checkpoint.load_network("tests/owl").embed(NAMES).shape == (3, 32)
    assert ("Downloading tests/owl", 0.5) in heard
