"""Raw Visual Genome: `scene_graphs.json`, with `image_data.json` for the sizes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sgg_core.formats.datasets.annotations import (
    UNSPLIT,
    Annotations,
    Choices,
    corners,
    find_in_image,
    named,
    numbers,
)
from sgg_core.formats.datasets.vg_hdf5 import IMAGE_DATA, ImageData, photo_folders
from sgg_core.formats.notes import Notes
from sgg_core.formats.text import Id, Row, read_json
from sgg_core.support import ragged


class _Object(Row):
    object_id: Id
    x: float
    y: float
    w: float
    h: float
    names: tuple[str, ...]


class _Relation(Row):
    subject_id: Id
    object_id: Id
    predicate: str


class _Image(Row):
    image_id: Id
    objects: tuple[_Object, ...] = ()
    relationships: tuple[_Relation, ...] = ()


def files(path: Path) -> list[Path]:
    file = path / "scene_graphs.json" if path.is_dir() else path
    if file.name != "scene_graphs.json" or not file.is_file():
        return []
    return [file, *filter(Path.is_file, [file.with_name(IMAGE_DATA)])]


def read(paths: Sequence[Path], choices: Choices, notes: Notes) -> list[Annotations]:
    path = paths[0]
    images = read_json(path, list[_Image])
    listed = read_json(paths[1], list[ImageData]) if len(paths) > 1 else []
    size_of = {str(image.image_id): (image.width, image.height) for image in listed}
    objects = [entry for image in images for entry in image.objects]
    relations = [relation for image in images for relation in image.relationships]
    object_images = ragged.owners(ragged.offsets_of([len(image.objects) for image in images]))
    relation_images = ragged.owners(ragged.offsets_of([len(image.relationships) for image in images]))
    ends = find_in_image(
        np.repeat(relation_images, 2),
        [end for relation in relations for end in (relation.subject_id, relation.object_id)],
        object_images,
        [entry.object_id for entry in objects],
        path,
    ).reshape(-1, 2)
    whole = (ends >= 0).all(axis=1)
    notes.count("Relations left out because they name an object that their image lacks", ~whole)
    notes.say("Names are the annotators' free text, in lower case; no choice of them gives VG150.")
    object_names, labels = named([entry.names[0].lower().strip() if entry.names else "" for entry in objects])
    predicate_names, predicates = named([relation.predicate.lower().strip() for relation in relations])
    return [
        Annotations(
            path,
            UNSPLIT,
            [f"{image.image_id}.jpg" for image in images],
            numbers((size_of.get(str(image.image_id), (0, 0)) for image in images), 2),
            object_names,
            predicate_names,
            object_images,
            corners(numbers(((entry.x, entry.y, entry.w, entry.h) for entry in objects), 4)),
            labels,
            ends[whole],
            predicates[whole],
            photo_folders(path.parent),
            free_text=True,
        )
    ]
