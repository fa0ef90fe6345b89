"""RelTR and EGTR: plain COCO `{train,val,test}.json`, with the relations in `rel.json`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import SPLITS
from sgg_core.errors import InputError
from sgg_core.formats.datasets import coco
from sgg_core.formats.datasets.annotations import Annotations, Choices, look_up, numbers, rows_of_positions
from sgg_core.formats.notes import Notes
from sgg_core.formats.text import Position, Row, read_json

WANTED = (
    "rel.json with rel_categories and each split's triplets, beside the COCO files train.json, val.json or "
    "test.json"
)
_Triplets = dict[str, list[tuple[Position, Position, Position]]]  # by image id


class _Relations(Row):
    rel_categories: list[str]
    train: _Triplets | None = None
    val: _Triplets | None = None
    test: _Triplets | None = None


def files(path: Path) -> list[Path]:
    folder = path.parent if path.name in [f"{name}.json" for name in ("rel", *SPLITS)] else path
    if not (folder / "rel.json").is_file():
        return []
    return [folder / "rel.json", *filter(Path.is_file, (folder / f"{split}.json" for split in SPLITS))]


def read(paths: Sequence[Path], choices: Choices, notes: Notes) -> list[Annotations]:
    relations = read_json(paths[0], _Relations)
    if len(paths) == 1:
        raise InputError(f"{paths[0]} needs train.json, val.json or test.json beside it.")
    by_split = [getattr(relations, path.stem) or {} for path in paths[1:]]
    names = relations.rel_categories
    if all(triplet[2] for split in by_split for triplets in split.values() for triplet in triplets):
        names = ["__background__", *names[1:]]  # whatever the file calls it
    return [_read(path, paths[0], triplets, names) for path, triplets in zip(paths[1:], by_split)]


def _read(path: Path, relations_path: Path, by_image: _Triplets, predicate_names: list[str]) -> Annotations:
    file = read_json(path, coco.Detections)
    columns = coco.object_columns(file, path)
    images = look_up(list(by_image), [image.id for image in file.images], relations_path, "image")
    triplets_of = dict(zip(images.tolist(), by_image.values()))
    listed = [triplets_of.get(image, []) for image in range(len(file.images))]
    triplets = numbers((triplet for part in listed for triplet in part), 3).astype(np.int64)
    box_counts = np.bincount(columns["object_images"], minlength=len(listed))
    triplet_counts, names = list(map(len, listed)), columns["file_names"]
    # The ends count among an image's annotations, which the file need not keep together.
    rows = rows_of_positions(triplets[:, :2], triplet_counts, box_counts, relations_path, names)
    return Annotations(
        path,
        path.stem,
        **columns,
        predicate_names=predicate_names,
        ends=np.argsort(columns["object_images"], kind="stable")[rows],
        predicates=triplets[:, 2],
        photo_folders=(path.parent / "images",),
    )
