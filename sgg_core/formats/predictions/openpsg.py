"""OpenPSG's submission folder: `relation.json`, and a panoptic PNG for each image in `panseg/`."""

from pathlib import Path

import numpy as np

from sgg_core.data.masks import Masks
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Provenance
from sgg_core.errors import InputError
from sgg_core.formats.mask_files import read_panoptic, why_no_segment
from sgg_core.formats.mask_store import decoded, stored
from sgg_core.formats.names import inside_folder
from sgg_core.formats.predictions.numbered_lists import Triplet, listed, placed
from sgg_core.formats.text import Position, Row, read_json

NAME = "relation.json"
WANTED = "a list of images with relations, segments_info and pan_seg_file_name, and their PNGs in panseg"


class Segment(Row):
    id: Position
    category_id: Position


class Image(Row):
    relations: tuple[Triplet, ...]
    segments_info: tuple[Segment, ...]
    pan_seg_file_name: str


def files(path: Path) -> list[Path]:
    return [path] if path.name == NAME and mask_folder(path).is_dir() else []


def mask_folder(path: Path) -> Path:
    return path.with_name("panseg")


def read(paths: list[Path], folder: Path) -> Predictions:
    """Its images have no names: they are the test split's, in order."""
    path = paths[0]
    images: list[Image] = read_json(path, list[Image])
    names = [f"{number} ({image.pan_seg_file_name})" for number, image in enumerate(images, 1)]
    # Classes and predicates count from 1, and OpenPSG's grader takes the predicate 0 for 1.
    labels = [[segment.category_id - 1 for segment in image.segments_info] for image in images]
    triplets = [[(s, o, (predicate or 1) - 1) for s, o, predicate in image.relations] for image in images]
    found = listed(path, names, labels, triplets, Provenance(split="test"))

    def masks_of(position: int) -> Masks:
        image = images[position]
        file = mask_folder(path) / inside_folder(image.pan_seg_file_name)
        ids = [segment.id for segment in image.segments_info]
        return read_panoptic(file, ids, f"{path}, image {names[position]},")

    masks = stored(decoded(masks_of, range(len(images))), folder, path)
    if problem := why_no_segment(masks):  # in any image. A single one may well be blank
        raise InputError(f"{path} {problem}")
    return placed(found, np.zeros((len(masks.spans), 4)), masks, names, path)
