"""VG150 in HDF5: `VG-SGG[-with-attri].h5`, its dictionary and `image_data.json`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core import limits
from sgg_core.data.dataset import SPLITS
from sgg_core.errors import InputError
from sgg_core.formats.checks import check_range, whole_numbers
from sgg_core.formats.datasets.annotations import UNSPLIT, Annotations, Choices, numbers, rows_of_positions
from sgg_core.formats.datasets.assembly import validation_size
from sgg_core.formats.datasets.cleaning import clipped_to_last_pixel
from sgg_core.formats.notes import Notes
from sgg_core.formats.text import ImageId, Row, read_json
from sgg_core.support import ragged

SUFFIXES = (".h5", ".hdf5")
TABLES, DICTIONARY, IMAGE_DATA, PHOTOS = "VG-SGG.h5", "VG-SGG-dicts.json", "image_data.json", "images"
WANTED = (
    "the HDF5 file with its tables of boxes and relationships, beside VG-SGG-dicts.json and image_data.json"
)
CORRUPT_IMAGES = ("1592", "1722", "4616", "4617")  # listed in image_data.json, but not in the HDF5 file
_IMAGE_TABLES = ("split", "img_to_first_box", "img_to_last_box", "img_to_first_rel", "img_to_last_rel")
_WIDTHS = dict.fromkeys((*_IMAGE_TABLES, "labels", "predicates"), 1) | {"relationships": 2}
_BOXES = re.compile("boxes_([1-9][0-9]{0,8})")  # named after the long side that the images are scaled to
_BENCHMARK_SIDE = 1024


class ImageData(Row):
    image_id: ImageId
    width: float
    height: float
    file_name: str | None = None
    place_before_splitting: int | None = None  # says that the splits were only drawn, for converting


class _Dictionary(Row):
    label_to_idx: dict[str, int]
    predicate_to_idx: dict[str, int]
    simulated: bool = False


def files(path: Path) -> list[Path]:
    """The tables and their two companions or, if those have names of their own, every JSON file beside them."""
    if path.is_dir():
        path = next(filter(Path.is_file, (path / name for name in ("VG-SGG-with-attri.h5", TABLES))), path)
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        return []
    usual = [_usual_dictionary(path), path.with_name(IMAGE_DATA)]
    return [path, *(usual if all(map(Path.is_file, usual)) else sorted(path.parent.glob("[!.]*.json")))]


def _usual_dictionary(tables: Path) -> Path:
    own = tables.with_name(f"{tables.stem.replace('-SGG', '-SGG-dicts')}.json")
    standard = ("VG-SGG-dicts-with-attri.json", DICTIONARY) if tables.stem.startswith("VG-SGG") else ()
    return next(filter(Path.is_file, (own, *map(tables.with_name, standard))), own)


def _companion(paths: Sequence[Path], kind: Any, usual: Path) -> tuple[Path, Any]:
    """The file of the usual name or else the one with this content, and what it holds."""
    if usual in paths:
        return usual, read_json(usual, kind)
    fitting = {}
    for path in paths:
        with suppress(InputError):
            if content := read_json(path, kind):
                fitting[path] = content
    if not fitting:
        raise InputError(f"{usual} is missing, and no other JSON file beside it has the same keys.")
    first, *others = fitting
    if other := next((path for path in others if fitting[path] != fitting[first]), None):
        raise InputError(f"Both {first} and {other.name} could serve. Rename the right one to {usual.name}.")
    return first, fitting[first]


def photo_folders(folder: Path) -> tuple[Path, ...]:
    return folder / "VG_100K", folder / "VG_100K_2", folder / PHOTOS


def read(paths: Sequence[Path], choices: Choices, notes: Notes) -> list[Annotations]:
    path, *beside = paths
    tables, side = _tables(path)
    dictionary_path, dictionary = _companion(beside, _Dictionary, _usual_dictionary(path))
    images_path, images = _companion(beside, list[ImageData], path.with_name(IMAGE_DATA))
    if len(images) != len(tables["split"]):
        images = [image for image in images if str(image.image_id) not in CORRUPT_IMAGES]
    if len(images) != len(tables["split"]):
        raise InputError(
            f"{path} has {len(tables['split']):,} images, but {images_path} has {len(images):,}."
        )
    places = [image.place_before_splitting for image in images]
    if is_drawn := None not in places:
        order = np.argsort(np.array(places))
        images = [images[row] for row in order]
        tables |= {name: tables[name][order] for name in _IMAGE_TABLES}
    sizes = numbers(((image.width, image.height) for image in images), 2)
    file_names = [image.file_name or f"{image.image_id}.jpg" for image in images]
    if not (sized := (sizes >= 1).all(axis=1)).all():
        raise InputError(
            f"{images_path} gives the image {file_names[sized.argmin()]} no size to scale its boxes by."
        )

    boxes, box_offsets = _rows(tables, "box", len(tables["labels"]), path)
    relations, relation_offsets = _rows(tables, "rel", len(tables["predicates"]), path)
    object_images, relation_counts = ragged.owners(box_offsets), np.diff(relation_offsets)
    firsts = tables["img_to_first_box"].repeat(relation_counts)[:, None]
    positions = tables["relationships"][relations] - firsts
    ends = rows_of_positions(positions, relation_counts, np.diff(box_offsets), path, file_names)

    codes = np.where(relation_counts > 0, tables["split"], tables["split"].clip(0, 2))
    check_range(codes, len(SPLITS), path, "split", file_names.__getitem__)
    splits = np.take(SPLITS, codes)
    if not (is_drawn or (splits == "val").any()):
        pool = np.flatnonzero((splits == "train") & (relation_counts > 0))
        splits[pool[: validation_size(len(pool), path, choices)]] = "val"
    return [
        Annotations(
            path,
            UNSPLIT if is_drawn else splits,
            file_names,
            sizes,
            _names(dictionary.label_to_idx, dictionary_path),
            _names(dictionary.predicate_to_idx, dictionary_path),
            object_images,
            _xyxy(tables["boxes"][boxes], side, sizes[object_images], notes),
            tables["labels"][boxes],
            ends,
            tables["predicates"][relations],
            photo_folders(path.parent),
            simulated=dictionary.simulated,
        )
    ]


def _tables(path: Path) -> tuple[dict[str, np.ndarray], int]:
    """With the long side that their boxes refer to: the benchmark's if the file has it, or else the largest."""
    import h5py

    def table(file: h5py.File, name: str, width: int) -> np.ndarray:
        if name == "split" and "split_rel" in file:  # as SGG-Benchmark prefers it
            name = "split_rel"
        if not isinstance(file.get(name, getlink=True), h5py.HardLink):
            raise InputError(f"{path} has no table {name!r}.")
        stored = file[name]
        if stored.external or stored.is_virtual or stored.dtype.kind not in "iuf":
            raise InputError(f"{path}: the table {name!r} is not numbers stored in the file itself.")
        limits.TABLE_ROWS.check(stored.size / width, path)
        values = stored[()] if _BOXES.fullmatch(name) else whole_numbers(stored[()], path)
        return values.reshape((len(values), width) if width > 1 else len(values))

    try:
        with h5py.File(path, locking=False) as file:
            tables = {name: table(file, name, width) for name, width in _WIDTHS.items()}
            sides = [int(match[1]) for match in map(_BOXES.fullmatch, file) if match]
            side = _BENCHMARK_SIDE if _BENCHMARK_SIDE in sides else max(sides, default=_BENCHMARK_SIDE)
            tables["boxes"] = table(file, f"boxes_{side}", 4)
    except InputError:
        raise
    except Exception as error:  # HDF5 reports damage through many types
        raise InputError(f"{path} is cut off, damaged or not VG150's HDF5 ({error}).") from error
    for names in (_IMAGE_TABLES, ("labels", "boxes"), ("predicates", "relationships")):
        if len({len(tables[name]) for name in names}) > 1:
            raise InputError(f"{path}: the tables {', '.join(names)} differ in length.")
    return tables, side


def _rows(tables: dict[str, np.ndarray], kind: str, total: int, path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The rows that each image owns, and the offsets into them. The last is inclusive; -1 means none."""
    first, last = tables[f"img_to_first_{kind}"], tables[f"img_to_last_{kind}"]
    lengths = np.where(first < 0, 0, last - first + 1)
    if (lengths < 0).any() or (last[lengths > 0] >= total).any() or lengths.sum() > total:
        raise InputError(f"{path}: img_to_first_{kind} and img_to_last_{kind} name rows that do not exist.")
    offsets = ragged.offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], lengths), offsets


def _xyxy(stored: np.ndarray, side: int, sizes: np.ndarray, notes: Notes) -> np.ndarray:
    """From centres and sizes at that long side. The benchmark works in place, so integers are truncated."""
    top_left = stored[:, :2].astype(np.float64) - stored[:, 2:] / 2
    if stored.dtype.kind != "f":
        top_left = np.trunc(top_left)
    corners = np.concatenate([top_left, top_left + stored[:, 2:]], axis=1)
    return clipped_to_last_pixel(corners / side * sizes.max(axis=1, keepdims=True), sizes, notes)


def _names(labels: dict[str, int], path: Path) -> list[str]:
    name_of = {label: name for name, label in labels.items()} | {0: "__background__"}
    if sorted(name_of) != list(range(len(name_of))):
        raise InputError(f"{path} does not number its names 1, 2, 3 and so on.")
    return [name_of[label] for label in range(len(name_of))]
