import numpy as np
import pytest
import torch
import transformers

from sgg_core.vision import pretrained
from sgg_core.vision.detector import Detector
from sgg_core.vision.photo import read_photo
from sgg_core.vision.pretrained import NoDetector
from tests.vision.support import SAMPLES, real_detector, save_tiny_owlv2

PICTURE = read_photo(SAMPLES / "coffee.jpg").picture
NAMES = ("cup", "plate", "traffic light")


def assert_matches_transformers(detector, monkeypatch):
    """Its own whole forward pass and post-processing, on a fresh copy of the model."""
    monkeypatch.setattr(detector.network, "half_precision", False)
    folder = pretrained.local_folder(detector.name)
    model = transformers.AutoModelForZeroShotObjectDetection.from_pretrained(folder)
    processor = transformers.AutoProcessor.from_pretrained(folder)
    with torch.inference_mode():
        output = model(**processor(text=[list(NAMES)], images=PICTURE, return_tensors="pt"))
    [found] = processor.image_processor.post_process_object_detection(output, 0, [PICTURE.size[::-1]])
    proposals, size = detector.network.propose([PICTURE])[0], np.tile(PICTURE.size, 2)
    np.testing.assert_allclose(proposals.xyxy * size, found["boxes"].numpy().clip(0, size), atol=0.1)
    np.testing.assert_allclose(
        proposals.scores(detector.queries(NAMES)), output.logits[0].sigmoid(), rtol=0.04
    )


def test_the_real_detector_says_what_transformers_says(monkeypatch):
    real_detector()
    assert_matches_transformers(Detector(), monkeypatch)


def test_an_owlv2_folder_works_though_it_pads_photos(tmp_path, monkeypatch):
    detector = Detector(str(save_tiny_owlv2(tmp_path)))
    assert_matches_transformers(detector, monkeypatch)

    key, weights = detector.key, tmp_path / "model.safetensors"
    cut = weights.read_bytes()[:1000]
    weights.unlink()  # the loaded model still maps the old file
    weights.write_bytes(cut)
    assert detector.key != key
    with pytest.raises(NoDetector, match=r"damaged or incomplete.*Set SGG_LENS_DETECTOR"):
        _ = detector.network


def test_a_batch_gives_each_photo_its_own_proposals(tmp_path):
    network, pictures = (
        Detector(str(save_tiny_owlv2(tmp_path))).network,
        [PICTURE, PICTURE.rotate(90, expand=True)],
    )
    for together, picture in zip(network.propose(pictures), pictures, strict=True):
        [alone] = network.propose([picture])
        np.testing.assert_allclose(together.xyxy, alone.xyxy, atol=0.01)
        np.testing.assert_allclose(together.embeddings, alone.embeddings, atol=0.01)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_half_precision_finds_what_single_precision_finds(monkeypatch):
    network, queries = real_detector(), Detector().queries(NAMES)
    found = []
    for half in (False, True):
        monkeypatch.setattr(network, "half_precision", half)
        found += network.propose([PICTURE])
    single, half = found
    best = single.scores(queries).argmax(axis=0)
    np.testing.assert_allclose(half.xyxy[best], single.xyxy[best], atol=0.005)
    np.testing.assert_allclose(half.scores(queries)[best], single.scores(queries)[best], rtol=0.1, atol=0.001)
