"""Open Images as PySGG ships it: `vrd-{train,val,test}-anno.json` and `categories_dict.json`."""

from collections.abc import Sequence
from pathlib import Path

from sgg_core.data.dataset import SPLITS
from sgg_core.formats.datasets import listed
from sgg_core.formats.datasets.annotations import Annotations, Choices
from sgg_core.formats.notes import Notes
from sgg_core.formats.text import ImageId, Row, read_json

WANTED = (
    "categories_dict.json with the names obj and rel, beside a list of images with img_fn, img_size, bbox, "
    "det_labels and rel"
)
_NAMES = "categories_dict.json"
_SPLIT_OF = {f"vrd-{split}-anno.json": split for split in SPLITS}


class _Names(Row):
    obj: list[str]
    rel: list[str]


class _Image(Row):
    img_fn: ImageId
    img_size: tuple[listed.Side, listed.Side]
    bbox: listed.Boxes
    det_labels: listed.Labels
    rel: listed.Triplets


def files(path: Path) -> list[Path]:
    return listed.files(path, _NAMES, _SPLIT_OF) or listed.files(path / "annotations", _NAMES, _SPLIT_OF)


def read(paths: Sequence[Path], choices: Choices, notes: Notes) -> list[Annotations]:
    names = read_json(paths[0], _Names)
    return [
        listed.annotations(path, _SPLIT_OF[path.name], _images(path), names.obj, names.rel, notes)
        for path in paths[1:]
    ]


def _images(path: Path) -> list[listed.Image]:
    return [
        listed.Image(f"{image.img_fn}.jpg", image.img_size, image.bbox, image.det_labels, image.rel)
        for image in read_json(path, list[_Image])
    ]
