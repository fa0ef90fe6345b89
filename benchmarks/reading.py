"""Reading datasets and a triplet list, against json.load: python -m benchmarks.reading [DATASET...]"""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.support import DATA, SLICE, best_time, empty_workspace
from sgg_core.catalog import datasets, imports
from sgg_core.data.scenes import Scenes
from sgg_core.formats.table import dataset_sources
from sgg_core.workspace import cache, open_files

DEFAULTS = [SLICE, DATA / "vrd", DATA / "formats" / "gqa"]
LISTED_IMAGES, LISTED_TRIPLETS = 200, 1_000


def load_all(files: list[Path]) -> None:
    for path in files:
        with path.open("rb") as file:
            json.load(file)


def forget_all() -> None:
    open_files.forget()
    cache.clear()


def write_triplet_list(path: Path, scenes: Scenes) -> None:
    """Random guesses, each with boxes of its own near two true ones, as a one-stage model gives them."""
    random, names = np.random.default_rng(0), scenes.vocabulary

    def triplet(image: int) -> dict[str, object]:
        made: dict[str, object] = {
            "predicate": names.predicates[random.integers(50)],
            "score": random.random(),
        }
        for end in ("subject", "object"):
            row = random.integers(*scenes.objects.offsets[image : image + 2])
            box = (scenes.objects.xyxy[row] + random.normal(0, 2, 4)).round(1).tolist()
            made |= {end: names.objects[scenes.objects.labels[row]], f"{end}_box": box}
        return made

    images = [
        {"image": name, "triplets": [triplet(image) for _ in range(LISTED_TRIPLETS)]}
        for image, name in enumerate(scenes.file_names[:LISTED_IMAGES].tolist())
    ]
    path.write_text(json.dumps(images))


def report(name: str, files: list[Path], read: Callable[[], object]) -> None:
    bare, first, again = (
        best_time(partial(load_all, files)),
        best_time(read, forget_all),
        best_time(read, open_files.forget),
    )
    print(f"{name:<20}{bare * 1e3:>9.0f} ms{first / bare:>11.2f}×{again / bare:>11.3f}×")


def main(paths: list[Path], folder: Path) -> None:
    print(f"{'file':<20}{'json.load':>12}{'first':>12}{'again':>12}")
    for path in paths:
        files = [file for file in dataset_sources(path) if file.suffix == ".json"]
        report(path.name, files, partial(datasets.open_dataset, path))
    simulated, listed = datasets.open_dataset("simulated:2000"), folder / "triplets.json"
    write_triplet_list(listed, simulated.split("test"))
    report("triplet list", [listed], partial(imports.open_predictions, listed, simulated))


if __name__ == "__main__":
    with empty_workspace() as workspace:
        main([Path(argument) for argument in sys.argv[1:]] or DEFAULTS, workspace)
