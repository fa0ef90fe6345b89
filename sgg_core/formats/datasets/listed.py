"""What Open Images and GQA-200 share: each image lists its own boxes, labels and triplets."""

from collections.abc import Collection, Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from sgg_core.errors import InputError
from sgg_core.formats.datasets.annotations import Annotations, images_of, numbers, rows_of_positions
from sgg_core.formats.datasets.cleaning import clipped_to_last_pixel
from sgg_core.formats.notes import Notes
from sgg_core.formats.text import Position, Row

Side = Annotated[float, msgspec.Meta(ge=1)]  # boxes are clipped by it, so it cannot be assumed
Boxes = tuple[tuple[float, float, float, float], ...]  # x1, y1, x2, y2
Labels = tuple[Position, ...]
Triplets = tuple[tuple[Position, Position, Position], ...]  # subject, object, predicate


class Image(Row):
    file_name: str
    size: tuple[float, float]
    boxes: Boxes
    labels: Labels
    triplets: Triplets


def files(path: Path, names: str, splits: Collection[str]) -> list[Path]:
    """The file of names and those of the splits' files that exist, given their folder or any one of them."""
    folder = path.parent if path.name in (names, *splits) else path
    found = [folder / name for name in splits if (folder / name).is_file()]
    return [folder / names, *found] if found else []


def annotations(
    path: Path,
    split: str,
    images: Sequence[Image],
    object_names: Sequence[str],
    predicate_names: Sequence[str],
    notes: Notes,
) -> Annotations:
    """As both projects' loaders read them: an image without boxes has no relations, and boxes are clipped."""
    if odd := next((image for image in images if len(image.boxes) != len(image.labels)), None):
        raise InputError(
            f"{path}: the image {odd.file_name} has {len(odd.boxes)} boxes but {len(odd.labels)} labels."
        )
    file_names, box_counts = [image.file_name for image in images], [len(image.boxes) for image in images]
    sizes, object_images = numbers((image.size for image in images), 2), images_of(box_counts)
    xyxy = numbers(chain.from_iterable(image.boxes for image in images), 4)
    by_image = [image.triplets if image.boxes else () for image in images]
    triplets = numbers(chain.from_iterable(by_image), 3).astype(np.int64)
    return Annotations(
        path,
        split,
        file_names,
        sizes,
        object_names,
        predicate_names,
        object_images,
        clipped_to_last_pixel(xyxy, sizes[object_images], notes),
        np.fromiter(chain.from_iterable(image.labels for image in images), np.int64),
        rows_of_positions(triplets[:, :2], list(map(len, by_image)), box_counts, path, file_names),
        triplets[:, 2],
        (path.parent / "images", path.parent.parent / "images"),
    )
