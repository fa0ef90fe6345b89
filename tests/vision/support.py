"""The real detector for the few tests that need it, and for the rest one that finds blocks of colour."""

import json
import os
import re
import string
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from sgg_assets import ASSETS
from sgg_core.vision import detector, pretrained
from sgg_core.vision.detector import Proposals
from sgg_core.vision.pretrained import NoModel

SAMPLES = ASSETS / "samples"
COLOURS = {"man": (255, 0, 0), "horse": (0, 0, 255), "hat": (0, 255, 0)}
RIDER = {"horse": (60, 130, 339, 289), "man": (160, 50, 239, 199), "hat": (175, 20, 224, 54)}


def or_skip(work):
    """For work that needs a pretrained model. CI must have them all."""
    try:
        return work()
    except NoModel as problem:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(problem))


def real_detector():
    return or_skip(lambda: detector.Detector().network)


def save_tiny_owlv2(folder):
    import torch
    import transformers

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
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    images = {"image_processor_type": "Owlv2ImageProcessor", "size": {"height": 64, "width": 64}}
    (folder / "preprocessor_config.json").write_text(json.dumps(images))
    return folder


def painted(boxes=RIDER, size=(400, 300)):
    picture = Image.new("RGB", size, "white")
    for name, box in boxes.items():
        ImageDraw.Draw(picture).rectangle(box, COLOURS[name])
    return picture


@cache
def direction(name):
    vector = np.random.default_rng(list(name.encode())).standard_normal(256).astype(np.float32)
    return vector / np.linalg.norm(vector)


class ColourFinder:
    """One patch for each colour that is there, among patches that see nothing."""

    def __init__(self):
        self.looks, self.batch = 0, 2
        self.crops, self.posture = 0, "riding"

    def look(self, picture):
        """As the check, which sees everyone in one posture."""
        self.crops += 1
        return 100 * direction(f"{self.posture}.")

    def embed(self, texts):
        return np.array([direction(re.sub(r"a photo of an? (person |animal )?", "", text)) for text in texts])

    def propose(self, pictures):
        return [self._propose(picture) for picture in pictures]

    def _propose(self, picture):
        self.looks += 1
        centres = (np.indices((6, 6))[::-1].reshape(2, -1).T + 0.5) / 6
        xyxy, embeddings = np.hstack([centres - 0.02, centres + 0.02]), np.tile(direction("nothing"), (36, 1))
        pixels = np.asarray(picture).astype(int)
        for patch, (name, colour) in enumerate(COLOURS.items()):
            ys, xs = np.nonzero(np.abs(pixels - colour).max(axis=2) < 80)
            if len(xs):
                xyxy[patch] = np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]) / (picture.size * 2)
                embeddings[patch] = direction(name)
        calibration = np.tile(np.float32([-0.8, 12]), (36, 1))
        return Proposals(xyxy.astype(np.float32), centres, embeddings, calibration)


def use_colour_finder(monkeypatch):
    finder = ColourFinder()
    for role in ("DETECTOR", "CHECKER", "TEXT_ENCODER"):
        monkeypatch.setenv(f"SGG_LENS_{role}", "tests/colours")
    monkeypatch.setattr(pretrained, "local_folder", lambda name: Path("first-revision"))
    monkeypatch.setattr(pretrained, "_network", lambda *_: finder)
    return finder
