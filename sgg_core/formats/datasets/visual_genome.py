"""Raw Visual Genome: `scene_graphs.json` or `relationships.json`, with `image_data.json` for the sizes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sgg_core.data.boxes import as_xyxy
from sgg_core.formats.datasets.annotations import (
    UNSPLIT,
    Annotations,
    Choices,
    find_in_image,
    images_of,
    named,
    numbers,
)
from sgg_core.formats.datasets.vg_hdf5 import IMAGE_DATA, ImageData, photo_folders
from sgg_core.formats.names import split_named_in
from sgg_core.formats.notes import Notes
from sgg_core.formats.text import Id, Row, read_json

WANTED = (
    "a list of images, each with an image_id and its relationships, whose objects have a name, x, y, w and h"
)
_NAMES = ("scene_graphs.json", "relationships.json")


class _Object(Row):
    object_id: Id
    x: float
    y: float
    w: float
    h: float
    names: tuple[str, ...] = ()
    name: str = ""


class _Relation(Row):
    """scene_graphs.json gives the ids of its ends, and relationships.json the ends themselves."""

    predicate: str
    subject_id: Id = ""
    object_id: Id = ""
    subject: _Object | None = None
    object: _Object | None = None


class _Image(Row):
    image_id: Id
    objects: tuple[_Object, ...] = ()
    relationships: tuple[_Relation, ...] = ()


def files(path: Path) -> list[Path]:
    file = next(filter(Path.is_file, (path / name for name in _NAMES)), path) if path.is_dir() else path
    if file.name not in _NAMES or not file.is_file():
        return []
    return [file, *filter(Path.is_file, [file.with_name(IMAGE_DATA)])]


def read(paths: Sequence[Path], choices: Choices, notes: Notes) -> list[Annotations]:
    listed = read_json(paths[-1], list[ImageData]) if paths[-1].name == IMAGE_DATA else []
    size_of = {str(image.image_id): (image.width, image.height) for image in listed}
    graphs = [path for path in paths if path.name != IMAGE_DATA]
    splits = [(len(graphs) > 1 and split_named_in(path.stem)) or UNSPLIT for path in graphs]
    return [_read(path, split, size_of, notes) for path, split in zip(graphs, splits)]


def _read(path: Path, split: str, size_of: dict[str, tuple[float, float]], notes: Notes) -> Annotations:
    images = read_json(path, list[_Image])
    for image in images:
        _list_ends(image)
    objects = [entry for image in images for entry in image.objects]
    relations = [relation for image in images for relation in image.relationships]
    object_images = images_of([len(image.objects) for image in images])
    relation_images = images_of([len(image.relationships) for image in images])
    ends = find_in_image(
        np.repeat(relation_images, 2),
        [end for relation in relations for end in (relation.subject_id, relation.object_id)],
        object_images,
        [entry.object_id for entry in objects],
        path,
    ).reshape(-1, 2)
    whole = (ends >= 0).all(axis=1)
    notes.count("Relations left out because they name an object that their image lacks", ~whole)
    notes.say("The names are free text, put in lower case. No choice among them gives VG150.")
    object_names, labels = named([(*entry.names, entry.name)[0].lower().strip() for entry in objects])
    predicate_names, predicates = named([relation.predicate.lower().strip() for relation in relations])
    return Annotations(
        path,
        split,
        [f"{image.image_id}.jpg" for image in images],
        numbers((size_of.get(str(image.image_id), (0, 0)) for image in images), 2),
        object_names,
        predicate_names,
        object_images,
        as_xyxy(numbers(((entry.x, entry.y, entry.w, entry.h) for entry in objects), 4), "xywh"),
        labels,
        ends[whole],
        predicates[whole],
        photo_folders(path.parent),
        free_text=True,
    )


def _list_ends(image: _Image) -> None:
    """Turn an image of relationships.json into one of scene_graphs.json."""
    ends: dict[Id, _Object] = {}
    for relation in image.relationships:
        if relation.subject and relation.object:
            relation.subject_id = ends.setdefault(relation.subject.object_id, relation.subject).object_id
            relation.object_id = ends.setdefault(relation.object.object_id, relation.object).object_id
            relation.subject = relation.object = None
    image.objects = image.objects or tuple(ends.values())
