"""Any dataset as COCO-SGG, or in the HDF5 layout of VG150. Ids count from 1, since 0 is background."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sgg_core.data.dataset import SPLITS, Dataset
from sgg_core.data.scenes import Scenes
from sgg_core.formats.datasets import cleaning, coco, vg_hdf5
from sgg_core.formats.writers import loader_advice
from sgg_core.support import ragged
from sgg_core.support.progress import track
from sgg_core.workspace import folders

_LEAST_SIDE = 1e-3  # the benchmark refuses a box without width or height
_ATTRIBUTES = 10  # and wants this many for each box


@dataclass(frozen=True)
class Format:
    write: Callable[[Dataset, Path, bool], list[Path]]
    advice: Callable[[Dataset, Path], str]  # what the benchmark that reads it needs


def write_dataset(dataset: Dataset, kind: str, folder: Path, with_photos: bool = False) -> list[Path]:
    """Into a new or empty folder, whole or not at all. Returns the annotation files."""
    with folders.writing_folder(folder) as stage:
        files = FORMATS[kind].write(dataset, stage, with_photos)
    return [folder / file.relative_to(stage) for file in files]


def copy_photos(dataset: Dataset, split: str, folder: Path) -> None:
    for name in track(dataset.splits[split].file_names.tolist(), "Copying photos"):
        if photo := dataset.photo(split, name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, folder / name)


def _unsplit_places(dataset: Dataset, splits: list[str]) -> dict[str, np.ndarray]:
    """The column that tells a reader that the splits were only drawn, and how the images were ordered."""
    if dataset.file_order is None:
        return {}
    offsets = ragged.offsets_of(list(map(len, dataset.splits.values())))

    places = dict(zip(dataset.splits, np.split(dataset.file_order, offsets[1:-1])))
    return {"place_before_splitting": np.concatenate([places[split] for split in splits])}


def _write_coco(dataset: Dataset, folder: Path, with_photos: bool) -> list[Path]:
    first_image, files = 1, []
    for split, scenes in dataset.splits.items():
        (folder / split).mkdir()
        content = _coco(scenes, first_image, _unsplit_places(dataset, [split])) | {
            "simulated": dataset.simulated
        }
        files.append(_write_json(folder / split / coco.FILE_NAME, content))
        first_image += len(scenes)
        if with_photos:
            copy_photos(dataset, split, folder / split)
    return files


def _coco(scenes: Scenes, first_image: int, places: dict[str, np.ndarray]) -> dict[str, Any]:
    objects, names = scenes.objects, scenes.vocabulary
    xyxy = objects.xyxy.astype(np.float64)
    xywh = np.hstack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]])
    return {
        "images": _rows(
            id=np.arange(len(scenes)) + first_image,
            file_name=scenes.file_names,
            width=_whole_if_possible(scenes.sizes[:, 0]),
            height=_whole_if_possible(scenes.sizes[:, 1]),
            **places,
        ),
        "annotations": _rows(
            id=np.arange(len(objects)) + 1,
            image_id=ragged.owners(objects.offsets) + first_image,
            category_id=objects.labels + 1,
            bbox=_whole_if_possible(xywh),
            area=xywh[:, 2] * xywh[:, 3],
            iscrowd=np.zeros(len(objects), int),
        ),
        "rel_annotations": _rows(
            id=np.arange(len(scenes.pairs)) + 1,
            image_id=scenes.triplet_images + first_image,
            subject_id=scenes.pairs.ends[:, 0] + 1,
            object_id=scenes.pairs.ends[:, 1] + 1,
            predicate_id=scenes.predicates + 1,
        ),
        "categories": [{"id": id_, "name": name} for id_, name in enumerate(names.objects, 1)],
        "rel_categories": [{"id": id_, "name": name} for id_, name in enumerate(names.predicates, 1)],
    }


def _write_hdf5(dataset: Dataset, folder: Path, with_photos: bool) -> list[Path]:
    """The benchmark takes the first training images as validation, so those come first."""
    import h5py

    splits = {split: dataset.splits[split] for split in ("val", "train", "test") if split in dataset.splits}
    whole, lengths = cleaning.concatenate(list(splits.values())), list(map(len, splits.values()))
    codes = np.repeat([SPLITS.index(split) for split in splits], lengths).astype(np.int32)
    tables = {
        "split": np.where(codes == 1, 0, codes),
        "split_rel": codes,
        "labels": whole.objects.labels[:, None].astype(np.int64) + 1,
        "attributes": np.zeros((len(whole.objects), _ATTRIBUTES), np.int64),
        "relationships": whole.pairs.ends,
        "predicates": whole.predicates[:, None].astype(np.int64) + 1,
    }
    sizes = whole.sizes[ragged.owners(whole.objects.offsets)].astype(np.float64)
    xyxy = np.clip(whole.objects.xyxy, 0, np.tile(sizes - 1, 2)) / sizes.max(axis=1, keepdims=True)
    for side in (512, 1024):
        sides = np.maximum((xyxy[:, 2:] - xyxy[:, :2]) * side, _LEAST_SIDE)
        tables[f"boxes_{side}"] = np.hstack([xyxy[:, :2] * side + sides / 2, sides])
    for kind, offsets in (("box", whole.objects.offsets), ("rel", whole.pairs.offsets)):
        tables[f"img_to_first_{kind}"], tables[f"img_to_last_{kind}"] = offsets[:-1], offsets[1:] - 1
    with (folder / vg_hdf5.TABLES).open("w+b") as file, h5py.File(file, "w") as content:
        for name, table in tables.items():
            content[name] = table

    # All photos lie in one folder, unless the splits reuse names.
    is_nested = len(np.unique(whole.file_names)) < len(whole)
    prefixes = [f"{split}/" if is_nested else "" for split in splits]
    file_names = np.char.add(np.repeat(prefixes, lengths), whole.file_names)
    if with_photos:
        photos = folder / vg_hdf5.PHOTOS
        for split, prefix in zip(splits, prefixes):
            copy_photos(dataset, split, photos / prefix)
        for photo in [path for path in photos.rglob("*") if path.is_file() and path.suffix != ".jpg"]:
            shutil.copyfile(photo, f"{photo}.jpg")  # the name that its id leads to
    images = _rows(
        image_id=np.array(list(map(_benchmark_id, file_names.tolist())), object),
        file_name=file_names,
        width=_whole_if_possible(whole.sizes[:, 0]),
        height=_whole_if_possible(whole.sizes[:, 1]),
        **_unsplit_places(dataset, list(splits)),
    )
    return [
        folder / vg_hdf5.TABLES,
        _write_json(folder / vg_hdf5.DICTIONARY, _dictionary(whole) | {"simulated": dataset.simulated}),
        _write_json(folder / vg_hdf5.IMAGE_DATA, images),
    ]


def _benchmark_id(file_name: str) -> int | str:
    """Both benchmarks open {id}.jpg, and skip four ids of Visual Genome, which shifts every later photo.

    >>> [_benchmark_id(name) for name in ("7.jpg", "007.jpg", "test/7.jpg", "7.png", "1592.jpg")]
    [7, '007', 'test/7', '7.png', './1592']
    """
    id_ = file_name.removesuffix(".jpg")
    if id_ in vg_hdf5.CORRUPT_IMAGES:
        return f"./{id_}"
    return int(id_) if re.fullmatch("0|[1-9][0-9]{0,17}", id_) else id_


def _dictionary(scenes: Scenes) -> dict[str, Any]:
    kinds = {"label": scenes.vocabulary.objects, "predicate": scenes.vocabulary.predicates, "attribute": ()}
    dictionary: dict[str, Any] = {}
    for kind, names in kinds.items():
        dictionary[f"{kind}_to_idx"] = {name: id_ for id_, name in enumerate(names, 1)}
        dictionary[f"idx_to_{kind}"] = dict(enumerate(names, 1))
    return dictionary


FORMATS = {
    "coco": Format(_write_coco, loader_advice.for_coco),
    "h5": Format(_write_hdf5, loader_advice.for_hdf5),
}


def _rows(**columns: np.ndarray) -> list[dict[str, Any]]:
    return [dict(zip(columns, row)) for row in zip(*(column.tolist() for column in columns.values()))]


def _whole_if_possible(values: np.ndarray) -> np.ndarray:
    return values.astype(np.int64) if (values == values.round()).all() else values


def _write_json(path: Path, content: object) -> Path:
    path.write_bytes(msgspec.json.encode(content))
    return path
