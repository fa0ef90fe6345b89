"""COCO-SGG: `{train,val,test}/_annotations.coco.json` beside the photos."""

from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sgg_core.data.boxes import as_xyxy
from sgg_core.errors import InputError
from sgg_core.formats.checks import ImageOf, refuse_dangling
from sgg_core.formats.datasets.annotations import (
    UNSPLIT,
    Annotations,
    Choices,
    find_in_image,
    id_column,
    look_up,
    numbers,
    split_of_file,
)
from sgg_core.formats.names import SPLIT_OF
from sgg_core.formats.notes import Notes
from sgg_core.formats.text import Id, Row, read_json

FILE_NAME = "_annotations.coco.json"
WANTED = "the lists images, annotations, categories, rel_annotations and rel_categories"


class Category(Row):
    id: Id
    name: str


class _Image(Row):
    id: Id
    file_name: str | None = None
    width: float | None = None
    height: float | None = None
    place_before_splitting: int | None = None  # says that the splits were only drawn, for converting


class _Box(Row):
    image_id: Id
    category_id: Id
    bbox: tuple[float, float, float, float]
    id: Id = -1


class _Relation(Row):
    image_id: Id
    subject_id: Id
    object_id: Id
    predicate_id: Id


class Detections(Row):
    images: list[_Image]
    annotations: list[_Box]
    categories: list[Category]


class _File(Detections):
    rel_annotations: list[_Relation]
    rel_categories: list[Category]
    simulated: bool = False


def files(path: Path) -> list[Path]:
    if path.is_file():
        return [path] if path.name == FILE_NAME else []
    folders = [path / name for split in SPLIT_OF for name in (split, split.title())]
    found = {file.stat().st_ino: file for folder in folders if (file := folder / FILE_NAME).is_file()}
    return list(found.values()) or [file for file in [path / FILE_NAME] if file.is_file()]


def read(paths: Sequence[Path], choices: Choices, notes: Notes) -> list[Annotations]:
    contents = [read_json(path, _File) for path in paths]
    images = [image for file in contents for image in file.images]
    if not images or any(image.place_before_splitting is None for image in images):
        return [_annotations(file, [path], split_of_file(path)) for file, path in zip(contents, paths)]
    whole = msgspec.structs.replace(
        contents[0],
        images=sorted(images, key=attrgetter("place_before_splitting")),
        annotations=[box for file in contents for box in file.annotations],
        rel_annotations=[relation for file in contents for relation in file.rel_annotations],
    )
    return [_annotations(whole, paths, UNSPLIT)]


def object_columns(file: Detections, path: Path) -> dict[str, Any]:
    """The fields of `Annotations` that plain COCO holds."""
    images, boxes = file.images, file.annotations
    used = [box.category_id for box in boxes]
    names, labels = _classes(used, file.categories, path, "category", lambda row: boxes[row].image_id)
    category_ids = np.sort(id_column([category.id for category in file.categories], path))
    image_ids = [image.id for image in images]
    return {
        "file_names": [image.file_name or f"{image.id}.jpg" for image in images],
        "sizes": numbers(((image.width or 0, image.height or 0) for image in images), 2),
        "own_ids": image_ids,
        "object_names": names,
        "object_images": look_up([box.image_id for box in boxes], image_ids, path, "image"),
        "xyxy": as_xyxy(numbers([box.bbox for box in boxes], 4), "xywh"),
        "labels": labels,
        "category_ids": category_ids.tolist() if category_ids.dtype.kind == "i" else (),
    }


def _annotations(file: _File, paths: Sequence[Path], split: str) -> Annotations:
    path = paths[0]
    columns, relations = object_columns(file, path), file.rel_annotations
    image_ids = [image.id for image in file.images]
    images = look_up([relation.image_id for relation in relations], image_ids, path, "image")
    box_ids, box_images = [box.id for box in file.annotations], columns["object_images"]
    end_ids = [relation.subject_id for relation in relations] + [relation.object_id for relation in relations]
    wanted_images = np.concatenate([images, images, box_images])
    rows = find_in_image(wanted_images, end_ids + box_ids, box_images, box_ids, path)
    ends, first_rows = np.split(rows, [len(end_ids)])
    refuse_dangling(
        ends < 0, end_ids, path, "annotation", lambda row: relations[row % len(relations)].image_id
    )
    if (repeated := first_rows != np.arange(len(box_ids))).any():
        box = file.annotations[repeated.argmax()]
        raise InputError(f"{path} gives the id {box.id} to two annotations of the image {box.image_id}.")
    predicate_ids = [relation.predicate_id for relation in relations]
    predicate_names, predicates = _classes(
        predicate_ids, file.rel_categories, path, "predicate", lambda row: relations[row].image_id
    )
    return Annotations(
        path,
        split,
        **columns,
        predicate_names=predicate_names,
        ends=ends.reshape(2, -1).T,
        predicates=predicates,
        photo_folders=[each.parent / below for each in paths for below in ("", "images")],
        simulated=file.simulated,
    )


def _classes(
    ids: list[Id], listed: list[Category], path: Path, what: str, image_of: ImageOf
) -> tuple[list[str], np.ndarray]:
    """Names in the order of their ids, which is the order of a model's columns, and each id's position."""
    order = np.argsort(id_column([category.id for category in listed], path), kind="stable")
    listed = [listed[position] for position in order]
    positions = look_up(ids, [category.id for category in listed], path, what, image_of)
    return [category.name for category in listed], positions
