"""PSG: `psg.json`. Its panoptic PNGs are only named here, and read when masks are matched."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sgg_core.errors import InputError
from sgg_core.formats.datasets.annotations import Annotations, Choices, images_of, numbers, rows_of_positions
from sgg_core.formats.notes import Notes
from sgg_core.formats.text import Id, Position, Row, read_json

WANTED = "the keys data, test_image_ids, thing_classes, stuff_classes and predicate_classes"


class Box(Row):
    bbox: tuple[float, float, float, float]
    category_id: Position


class Segment(Row):
    id: Position = -1


class Image(Row):
    image_id: Id
    file_name: str
    width: float = 0
    height: float = 0
    annotations: tuple[Box, ...] = ()
    relations: tuple[tuple[Position, Position, Position], ...] = ()  # subject, object, predicate
    pan_seg_file_name: str | None = None
    segments_info: tuple[Segment, ...] = ()

    @property
    def has_masks(self) -> bool:
        identified = sum(each.id >= 0 for each in self.segments_info)
        return bool(self.pan_seg_file_name) and identified == len(self.segments_info) == len(self.annotations)

    @property
    def segment_ids(self) -> list[int]:
        return [each.id for each in self.segments_info] if self.has_masks else [-1] * len(self.annotations)


class File(Row):
    data: list[Image]
    test_image_ids: list[Id]
    thing_classes: list[str]
    stuff_classes: list[str]
    predicate_classes: list[str]
    simulated: bool = False


def files(path: Path) -> list[Path]:
    file = path / "psg.json" if path.is_dir() else path
    return [file] if file.name == "psg.json" and file.is_file() else []


def read(paths: Sequence[Path], choices: Choices, notes: Notes) -> list[Annotations]:
    if len(paths) > 1:
        raise InputError(
            f"{paths[0].parent} holds {len(paths)} files, but one file holds all splits. Name it."
        )
    path = paths[0]
    file = read_json(path, File)
    images, test_ids = file.data, set(map(str, file.test_image_ids))
    file_names = [image.file_name for image in images]
    boxes = [box for image in images for box in image.annotations]
    box_counts = [len(image.annotations) for image in images]
    triplets = numbers((triplet for image in images for triplet in image.relations), 3).astype(np.int64)
    mask_files = [str(image.pan_seg_file_name) if image.has_masks else "" for image in images]
    segment_ids = np.array([each for image in images for each in image.segment_ids], np.int32)
    return [
        Annotations(
            path,
            np.array(["test" if str(image.image_id) in test_ids else "train" for image in images], str),
            file_names,
            numbers(((image.width, image.height) for image in images), 2),
            file.thing_classes + file.stuff_classes,
            file.predicate_classes,
            images_of(box_counts),
            numbers((box.bbox for box in boxes), 4),
            np.array([box.category_id for box in boxes], np.int64),
            rows_of_positions(
                triplets[:, :2], [len(image.relations) for image in images], box_counts, path, file_names
            ),
            triplets[:, 2],
            (path.parent, path.parent / "coco", path.parent.parent / "coco"),
            simulated=file.simulated,
            own_ids=[image.image_id for image in images],
            has_masks=True,
            mask_files=mask_files if any(mask_files) else (),
            segment_ids=segment_ids if any(mask_files) else None,
        )
    ]
