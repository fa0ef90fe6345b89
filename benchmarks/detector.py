"""The detector's pass over a dataset, from files to stored inputs: python -m benchmarks.detector

It needs no dataset. Where the detector cannot be downloaded, it times OWL-ViT B/32 with random weights.
"""

import os
import string
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
import transformers
from PIL import Image

from benchmarks.support import SLICE, empty_workspace
from sgg_assets import ASSETS
from sgg_core.catalog.datasets import open_dataset
from sgg_core.data.dataset import Dataset
from sgg_core.models.store import find_model
from sgg_core.runs.from_model import model_run
from sgg_core.simulation import simulate
from sgg_core.support.devices import choose_device
from sgg_core.vision.detector import Detector
from sgg_core.vision.observe import observe
from sgg_core.vision.photographed import photo_paths, readable
from sgg_core.vision.pretrained import NoDetector
from sgg_core.workspace import cache, folders

SIZE = 500, 375  # of most VG150 photos


def random_detector(folder: Path) -> Path:
    tokens = [letter + end for letter in string.ascii_lowercase for end in ("", "</w>")]
    vocabulary = {token: i for i, token in enumerate(["!", *tokens, "<|startoftext|>", "<|endoftext|>"])}
    transformers.CLIPTokenizer(vocabulary, [], pad_token="!", model_max_length=16).save_pretrained(folder)
    transformers.OwlViTForObjectDetection(transformers.OwlViTConfig()).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text('{"image_processor_type": "OwlViTImageProcessor"}')
    return folder


def photographed(folder: Path, count: int) -> Dataset:
    """Simulated scenes, each with one of the sample photos."""
    folder.mkdir()
    samples = [Image.open(path).convert("RGB").resize(SIZE) for path in sorted(ASSETS.glob("samples/*.jpg"))]
    scenes = simulate(count, 0)
    names = [f"{number}.jpg" for number in range(len(scenes))]
    for number, name in enumerate(names):
        samples[number % len(samples)].save(folder / name, quality=90)
    return Dataset(
        folder.name, {"test": replace(scenes, file_names=np.array(names))}, {"test": (str(folder),)}
    )


def photos_a_second(dataset: Dataset) -> float:
    start = time.perf_counter()
    scenes, _ = readable(dataset, "test", dataset.split("test"))
    observe(dataset, "test", scenes, "sgdet")
    return len(scenes) / (time.perf_counter() - start)


@torch.inference_mode()
def transformers_photos_a_second(dataset: Dataset) -> float:
    """Its own processor and forward pass, one photo at a time, with nothing made of the output."""
    folder, device = Detector().fetch(), choose_device()
    model = transformers.AutoModelForZeroShotObjectDetection.from_pretrained(folder).to(device)
    processor, times = transformers.AutoProcessor.from_pretrained(folder), []
    for path in photo_paths(dataset, "test", dataset.split("test"))[:8]:
        start = time.perf_counter()
        model(
            **processor(text=[["one"]], images=Image.open(path), return_tensors="pt").to(device)
        ).logits.cpu()
        times.append(time.perf_counter() - start)
    return 1 / float(np.median(times))


def recalls(half_precision: bool) -> dict[str, float]:
    with empty_workspace(), patch.object(Detector().network, "half_precision", half_precision):
        runs = {
            name: model_run(find_model(), open_dataset(SLICE), mode)
            for name, mode in [("SGDet", "sgdet"), ("SGCls", "sgcls")]
        }
        precision = "half" if half_precision else "single"
        return {
            f"{name} R@100, {precision} precision": run.evaluate().headline["R"] for name, run in runs.items()
        }


def measure() -> dict[str, float]:
    on_gpu, results = choose_device().type == "cuda", {}
    with patch.dict(os.environ), empty_workspace() as home:
        try:
            real = bool(Detector().fetch())
        except NoDetector:
            real, os.environ[Detector.variable] = False, str(random_detector(home / "owl"))
        photos_a_second(photographed(home / "warm-up", 256 if on_gpu else 2))
        cache.clear()
        dataset = photographed(home / "photos", 4000 if on_gpu else 24)
        ours = results["photos a second, end to end"] = photos_a_second(dataset)
        results["× transformers’ bare pass"] = ours / transformers_photos_a_second(dataset)
        results["MB of cache for 1,000 photos"] = (
            folders.size(cache.root()) / 1000 / len(dataset.split("test"))
        )
        if on_gpu and real and SLICE.is_dir():
            results |= recalls(False) | recalls(True)
    return results


if __name__ == "__main__":
    print(f"The SGDet pass on {choose_device()}, with {torch.get_num_threads()} thread(s)")
    for name, value in measure().items():
        print(f"{name:<36}{value:>8.2f}")
