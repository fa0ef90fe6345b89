"""VRD: `annotations_{train,test}.json`, `objects.json` and `predicates.json`."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from sgg_core.data.identity import stem
from sgg_core.formats.datasets.annotations import Annotations, Choices, numbers, photo_size
from sgg_core.formats.names import inside_folder
from sgg_core.formats.notes import Notes
from sgg_core.formats.text import Position, Row, read_json

WANTED = (
    "the lists of names objects.json and predicates.json, beside each photo's relations with a predicate, a "
    "subject and an object"
)
_SPLIT_OF = {f"annotations_{split}.json": split for split in ("train", "val", "test")}


class _End(msgspec.Struct, frozen=True, gc=False):
    category: Position
    bbox: tuple[float, float, float, float]  # ymin, ymax, xmin, xmax


class _Relation(Row):
    predicate: Position
    subject: _End
    object: _End


class _Size(Row):
    width: float
    height: float


def files(path: Path) -> list[Path]:
    folder = path.parent if path.name in _SPLIT_OF else path
    if not (annotations := [folder / name for name in _SPLIT_OF if (folder / name).is_file()]):
        return []
    # The photo folders too, since sizes and file names may come from them.
    extras = [extra for file in annotations for extra in (_metadata(file), *_photo_folders(file))]
    return [folder / "objects.json", folder / "predicates.json", *annotations, *filter(Path.exists, extras)]


def read(paths: Sequence[Path], choices: Choices, notes: Notes) -> list[Annotations]:
    objects, predicates = (read_json(path, list[str]) for path in paths[:2])
    return [_read(path, objects, predicates) for path in paths if path.name in _SPLIT_OF]


def _read(path: Path, object_names: list[str], predicate_names: list[str]) -> Annotations:
    images = read_json(path, dict[str, list[_Relation]])
    rows: dict[tuple[int, _End], int] = {}  # there are no ids: an equal category and box is one object
    triplets = [
        (*(rows.setdefault((image, end), len(rows)) for end in (link.subject, link.object)), link.predicate)
        for image, relations in enumerate(images.values())
        for link in relations
    ]
    table = numbers(triplets, 3).astype(np.int64)
    photos = _photos(path, list(images))
    listed = read_json(_metadata(path), dict[str, _Size]) if _metadata(path).is_file() else {}
    sizes = [
        (listed[name].width, listed[name].height) if name in listed else photo_size(photos.get(name))
        for name in images
    ]
    return Annotations(
        path,
        _SPLIT_OF[path.name],
        [photos[name].name if name in photos else name for name in images],
        numbers(sizes, 2),
        object_names,
        predicate_names,
        np.array([image for image, _ in rows], np.int64),
        numbers((end.bbox for _, end in rows), 4)[:, [2, 0, 3, 1]],
        np.array([end.category for _, end in rows], np.int64),
        table[:, :2],
        table[:, 2],
        _photo_folders(path),
        unclipped=True,
    )


def _metadata(path: Path) -> Path:
    return path.with_name(f"{_SPLIT_OF[path.name]}_image_metadata.json")


def _photo_folders(path: Path) -> tuple[Path, ...]:
    name = f"sg_{_SPLIT_OF[path.name]}_images"
    return path.parent / name, path.parent / "sg_dataset" / name


def _photos(path: Path, names: list[str]) -> dict[str, Path]:
    """By name, else by stem: one of VRD's photos is listed as a .jpg and is a .gif."""
    by_name = {photo.name: photo for folder in _photo_folders(path) for photo in sorted(folder.glob("*"))}
    by_stem = {stem(name): photo for name, photo in by_name.items()}
    found = {name: by_name.get(name) or by_stem.get(stem(inside_folder(name))) for name in names}
    return {name: photo for name, photo in found.items() if photo}
