"""GQA-200 as SHA-GCL ships it: `GQA_200_{Train,Test}.json` and `GQA_200_ID_Info.json`."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from sgg_core.errors import InputError
from sgg_core.formats.datasets import listed
from sgg_core.formats.datasets.annotations import Annotations, Choices
from sgg_core.formats.notes import Notes
from sgg_core.formats.text import Name, Row, read_json

WANTED = (
    "GQA_200_ID_Info.json with ind_to_classes and ind_to_predicates, beside the lists filenames_all, "
    "img_info_all, gt_boxes_all, gt_classes_all and relationships_all"
)
_NAMES = "GQA_200_ID_Info.json"
_SPLIT_OF = {"GQA_200_Train.json": "train", "GQA_200_Test.json": "test"}
_SKIPPED = 5_580  # SHA-GCL's loader skips this entry of the test file, counting from 1


class _Names(Row):
    ind_to_classes: list[str]
    ind_to_predicates: list[str]


class _Size(Row):
    width: listed.Side
    height: listed.Side


class _Lists(Row):
    filenames_all: list[Name]
    img_info_all: list[_Size]
    gt_boxes_all: list[listed.Boxes]
    gt_classes_all: list[listed.Labels]
    relationships_all: list[listed.Triplets]


def files(path: Path) -> list[Path]:
    return listed.files(path, _NAMES, _SPLIT_OF)


def read(paths: Sequence[Path], choices: Choices, notes: Notes) -> list[Annotations]:
    names = read_json(paths[0], _Names)
    notes.say(
        "SHA-GCL validates on its first 5,000 test images. Here only training images are used for validation."
    )
    return [_read(path, _SPLIT_OF[path.name], names, notes) for path in paths[1:]]


def _read(path: Path, split: str, names: _Names, notes: Notes) -> Annotations:
    lists = msgspec.structs.asdict(read_json(path, _Lists))
    if len(set(map(len, lists.values()))) > 1:
        lengths = ", ".join(f"{key} has {len(entries):,}" for key, entries in lists.items())
        raise InputError(f"{path} must have an entry for each image in each list, but {lengths}.")
    images = [
        listed.Image(name, (size.width, size.height), *rest) for name, size, *rest in zip(*lists.values())
    ]
    if split == "test" and len(images) >= _SKIPPED:
        skipped = images.pop(_SKIPPED - 1).file_name
        notes.say(f"The test file's {_SKIPPED:,}th entry, {skipped}, is left out, as SHA-GCL leaves it out.")
    return listed.annotations(path, split, images, names.ind_to_classes, names.ind_to_predicates, notes)
