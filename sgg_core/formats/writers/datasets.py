"""Any dataset as COCO-SGG, or in the HDF5 layout of VG150. Ids count from 1, since 0 is background."""

import re
import shutil
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sgg_core.data.dataset import SPLITS, Dataset
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.formats.datasets import cleaning, coco, vg_hdf5
from sgg_core.support import ragged
from sgg_core.support.progress import track
from sgg_core.workspace import folders

_LEAST_SIDE = 1e-3  # the benchmark refuses a box without width or height
_ATTRIBUTES = 10  # and wants this many for each box


def write_dataset(dataset: Dataset, kind: str, folder: Path, with_photos: bool = False) -> list[Path]:
    """Into a new or empty folder. Returns the annotation files."""
    if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise InputError(f"{folder} is there already and is not an empty folder. Write to a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    return FORMATS[kind](dataset, folder, with_photos)


def copy_photos(dataset: Dataset, split: str, folder: Path) -> None:
    for name in track(dataset.splits[split].file_names.tolist(), "Copying photos"):
        if photo := dataset.photo(split, name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, folder / name)


def _write_coco(dataset: Dataset, folder: Path, with_photos: bool) -> list[Path]:
    first_image, files = 1, []
    for split, scenes in dataset.splits.items():
        (folder / split).mkdir()
        content = _coco(scenes, first_image) | {"simulated": dataset.simulated}
        files.append(_write_json(folder / split / coco.FILE_NAME, content))
        first_image += len(scenes)
        if with_photos:
            copy_photos(dataset, split, folder / split)
    return files


def _coco(scenes: Scenes, first_image: int) -> dict[str, Any]:
    objects, names = scenes.objects, scenes.vocabulary
    xyxy = objects.xyxy.astype(np.float64)
    xywh = np.hstack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]])
    return {
        "images": _rows(
            id=np.arange(len(scenes)) + first_image,
            file_name=scenes.file_names,
            width=_whole_if_possible(scenes.sizes[:, 0]),
            height=_whole_if_possible(scenes.sizes[:, 1]),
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
    xyxy = np.minimum(whole.objects.xyxy, np.tile(sizes - 1, 2)) / sizes.max(axis=1, keepdims=True)
    for side in (512, 1024):
        sides = np.maximum((xyxy[:, 2:] - xyxy[:, :2]) * side, _LEAST_SIDE)
        tables[f"boxes_{side}"] = np.hstack([xyxy[:, :2] * side + sides / 2, sides])
    for kind, offsets in (("box", whole.objects.offsets), ("rel", whole.pairs.offsets)):
        tables[f"img_to_first_{kind}"], tables[f"img_to_last_{kind}"] = offsets[:-1], offsets[1:] - 1
    with folders.writing(folder / "VG-SGG.h5") as file, h5py.File(file, "w") as content:
        for name, table in tables.items():
            content[name] = table

    # All photos lie in one folder, unless the splits reuse names.
    is_nested = len(np.unique(whole.file_names)) < len(whole)
    prefixes = [f"{split}/" if is_nested else "" for split in splits]
    for split, prefix in zip(splits, prefixes) if with_photos else ():
        copy_photos(dataset, split, folder / "images" / prefix)
    ids = [int(id_) if re.fullmatch("0|[1-9][0-9]{0,17}", id_) else id_ for id_ in whole.image_ids.tolist()]
    images = _rows(
        image_id=np.array(ids, object),
        file_name=np.char.add(np.repeat(prefixes, lengths), whole.file_names),
        width=_whole_if_possible(whole.sizes[:, 0]),
        height=_whole_if_possible(whole.sizes[:, 1]),
    )
    return [
        folder / "VG-SGG.h5",
        _write_json(folder / "VG-SGG-dicts.json", _dictionary(whole) | {"simulated": dataset.simulated}),
        _write_json(folder / vg_hdf5.IMAGE_DATA, images),
    ]


def _dictionary(scenes: Scenes) -> dict[str, Any]:
    kinds = {"label": scenes.vocabulary.objects, "predicate": scenes.vocabulary.predicates, "attribute": ()}
    dictionary: dict[str, Any] = {}
    for kind, names in kinds.items():
        dictionary[f"{kind}_to_idx"] = {name: id_ for id_, name in enumerate(names, 1)}
        dictionary[f"idx_to_{kind}"] = dict(enumerate(names, 1))
    return dictionary


FORMATS = {"coco": _write_coco, "h5": _write_hdf5}


def _rows(**columns: np.ndarray) -> list[dict[str, Any]]:
    return [dict(zip(columns, row)) for row in zip(*(column.tolist() for column in columns.values()))]


def _whole_if_possible(values: np.ndarray) -> np.ndarray:
    return values.astype(np.int64) if (values == values.round()).all() else values


def _write_json(path: Path, content: object) -> Path:
    folders.write_file(path, msgspec.json.encode(content))
    return path
