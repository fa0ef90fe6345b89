"""Write simulated scenes in VG150's HDF5 layout and at its size: python -m benchmarks.standard_size FOLDER"""

import json
import sys
from pathlib import Path

import h5py
import numpy as np

from benchmarks.support import STANDARD_TEST_IMAGES
from sgg_core.simulation import simulate

IMAGES, OBJECTS = 108_073, 12
FIRST_ID = 9_000_000  # no real photo has these ids


def write(folder: Path) -> None:
    scenes = simulate(IMAGES, objects=OBJECTS)
    objects, names = scenes.objects, scenes.vocabulary
    scale = np.repeat(1024 / scenes.sizes.max(axis=1), np.diff(objects.offsets))[:, None]
    low, high = objects.xyxy[:, :2] * scale, objects.xyxy[:, 2:] * scale
    folder.mkdir(parents=True, exist_ok=True)
    with h5py.File(folder / "VG-SGG.h5", "w") as file:
        file["split"] = np.where(np.arange(IMAGES) < IMAGES - STANDARD_TEST_IMAGES, 0, 2)
        for kind, offsets in (("box", objects.offsets), ("rel", scenes.pairs.offsets)):
            file[f"img_to_first_{kind}"] = np.where(np.diff(offsets), offsets[:-1], -1)
            file[f"img_to_last_{kind}"] = np.where(np.diff(offsets), offsets[1:] - 1, -1)
        file["boxes_1024"] = np.hstack([(low + high) / 2, high - low]).astype(np.int32)
        file["labels"], file["predicates"] = objects.labels[:, None] + 1, scenes.predicates[:, None] + 1
        file["relationships"] = scenes.pairs.ends
    dictionary = {
        key: {name: label for label, name in enumerate(listed, 1)}
        for key, listed in (("label_to_idx", names.objects), ("predicate_to_idx", names.predicates))
    }
    images = [
        {"image_id": image_id, "width": width, "height": height}
        for image_id, (width, height) in enumerate(scenes.sizes.tolist(), FIRST_ID)
    ]
    (folder / "VG-SGG-dicts.json").write_text(json.dumps(dictionary | {"simulated": True}))
    (folder / "image_data.json").write_text(json.dumps(images))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
