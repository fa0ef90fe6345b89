"""GQA: `{train,val}_sceneGraphs.json`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sgg_core.data.boxes import as_xyxy
from sgg_core.formats.checks import refuse_dangling
from sgg_core.formats.datasets.annotations import (
    UNSPLIT,
    Annotations,
    Choices,
    find_in_image,
    images_of,
    named,
    numbers,
)
from sgg_core.formats.names import split_named_in
from sgg_core.formats.notes import Notes
from sgg_core.formats.text import Id, Row, read_json

WANTED = "for each image id its objects, each with a name, x, y, w, h and relations"
# GQA's test graphs are not public, so papers test on its validation graphs.
_SPLIT_OF = {"train_sceneGraphs.json": "train", "val_sceneGraphs.json": "test"}


class _Relation(Row):
    name: str
    object: Id


class _Object(Row):
    name: str
    x: float
    y: float
    w: float
    h: float
    relations: tuple[_Relation, ...] = ()


class _Image(Row):
    objects: dict[str, _Object]
    width: float = 0
    height: float = 0


def files(path: Path) -> list[Path]:
    folder = path.parent if path.name in _SPLIT_OF else path
    return [folder / name for name in _SPLIT_OF if (folder / name).is_file()]


def read(paths: Sequence[Path], choices: Choices, notes: Notes) -> list[Annotations]:
    if len(paths) == 1:
        return [_read(paths[0], UNSPLIT)]
    if not all(path.name in _SPLIT_OF for path in paths):
        return [_read(path, split_named_in(path.stem) or UNSPLIT) for path in paths]
    notes.say("GQA's validation graphs are the test split.")
    return [_read(path, _SPLIT_OF[path.name]) for path in paths]


def _read(path: Path, split: str) -> Annotations:
    images = read_json(path, dict[str, _Image])
    objects = [entry for image in images.values() for entry in image.objects.values()]
    object_ids: list[Id] = [key for image in images.values() for key in image.objects]
    object_images = images_of([len(image.objects) for image in images.values()])
    relations = [relation for entry in objects for relation in entry.relations]
    subjects = images_of([len(entry.relations) for entry in objects])
    target_ids = [relation.object for relation in relations]
    targets = find_in_image(object_images[subjects], target_ids, object_images, object_ids, path)
    refuse_dangling(
        targets < 0, target_ids, path, "object", lambda row: list(images)[object_images[subjects[row]]]
    )
    object_names, labels = named([entry.name for entry in objects])
    predicate_names, predicates = named([relation.name for relation in relations])
    return Annotations(
        path,
        split,
        [f"{image_id}.jpg" for image_id in images],
        numbers(((image.width, image.height) for image in images.values()), 2),
        object_names,
        predicate_names,
        object_images,
        as_xyxy(numbers(((entry.x, entry.y, entry.w, entry.h) for entry in objects), 4), "xywh"),
        labels,
        np.stack([subjects, targets], axis=1),
        predicates,
        (path.parent / "images",),
        free_text=True,
    )
