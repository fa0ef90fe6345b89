"""Writes format-1.zip. It ran once, with the code of commit 4f8682f on the path, and must not run with later code."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from sgg_core import open_dataset, open_run
from sgg_core.models.recipe import Recipe
from sgg_core.models.training import train

RECIPE = Recipe(alpha=2, width=16, head_width=16, batch_objects=64, epochs=20, learning_rate=1e-2)
SOURCES = [
    "--data scenes --model small --alpha 2",
    "--predictions fitted",
    "--predictions alone",
    "--predictions test.npz",
]
METHODS = ["none", "dlfe", "train-est", "adaptive --tail-weight 0.35", "adaptive --bounds eq26", "frontier"]


def command(line):
    return subprocess.check_output([sys.executable, "-m", "sgg_app", *line.split()])


def write_coco(scenes, folder):
    images, objects, names = np.arange(len(scenes)), scenes.objects, scenes.vocabulary
    boxes = np.hstack([objects.xyxy[:, :2], objects.xyxy[:, 2:] - objects.xyxy[:, :2]]).tolist()
    owners = np.repeat(images, np.diff(objects.offsets)).tolist()
    content = {
        "images": [
            {"id": image, "file_name": f"{folder.name}-{image}.jpg", "width": width, "height": height}
            for image, (width, height) in enumerate(scenes.sizes.tolist())
        ],
        "annotations": [
            {"id": row, "image_id": owners[row], "category_id": label, "bbox": boxes[row]}
            for row, label in enumerate(objects.labels.tolist())
        ],
        "rel_annotations": [
            {"image_id": owners[subject], "subject_id": subject, "object_id": object_, "predicate_id": label}
            for (subject, object_), label in zip(scenes.pairs.ends.tolist(), scenes.predicates.tolist())
        ],
        "categories": [{"id": label, "name": name} for label, name in enumerate(names.objects)],
        "rel_categories": [{"id": label, "name": name} for label, name in enumerate(names.predicates)],
    }
    folder.mkdir(parents=True)
    (folder / "_annotations.coco.json").write_text(json.dumps(content))


def interrupt(history):
    if len(history) == 18:
        raise KeyboardInterrupt


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name("format-1")
    os.chdir(tempfile.mkdtemp())
    os.environ |= {"SGG_LENS_HOME": "home", "SGG_LENS_DEVICE": "cpu"}
    for split, scenes in open_dataset("simulated:300").splits.items():
        small = np.flatnonzero(np.diff(scenes.objects.offsets) <= 6)
        write_coco(scenes.take(small[: {"train": 80, "val": 6, "test": 12}[split]]), Path("coco", split))
    command("data add coco --name scenes")
    train(open_dataset("scenes"), "small", RECIPE)
    with suppress(KeyboardInterrupt):
        train(open_dataset("scenes"), "unfinished", RECIPE, interrupt)
    command(f"export {SOURCES[0]} --out test.npz")
    command(f"export {SOURCES[0]} --split val --out val.npz")
    command(f"export {SOURCES[0]} --method adaptive --format adjustment --out adjustment.json")
    command("data import test.npz --name fitted --data scenes --fit val.npz")
    command("data import test.npz --name alone")

    lines = [f"{source} --method {method}" for source in SOURCES for method in METHODS]
    metrics = {line: json.loads(command(f"evaluate {line} --json"))["metrics"] for line in lines}
    Path("metrics.json").write_text(json.dumps(metrics))
    adaptive = open_run("scenes", model="small", alpha=2).evaluate("adaptive")
    np.save("adjusted.npy", adaptive.fitted.apply(adaptive.trial.scores.foreground[:20]))
    for folder in ("coco", "home/cache", "home/scratch"):
        shutil.rmtree(folder)
    Path("val.npz").unlink()
    shutil.make_archive(str(target), "zip")
