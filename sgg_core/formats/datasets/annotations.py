"""What a dataset reader is given and what it hands back, and the look-ups that readers share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sgg_core import limits
from sgg_core.errors import InputError
from sgg_core.formats.checks import ImageOf, check_range, refuse_dangling
from sgg_core.formats.names import split_named_in
from sgg_core.formats.text import Id
from sgg_core.support import ragged

UNSPLIT = "unsplit"


@dataclass(frozen=True)
class Choices:
    """What a user may decide about reading a dataset. Give it to `open_dataset`.

    >>> Choices(predicates=50, drop=("to the left of",)).object_classes is None
    True
    """

    validation_images: int | None = None  # where the format has no validation split
    object_classes: int | None = None  # keep only so many, the commonest in training
    predicates: int | None = None
    drop: tuple[str, ...] = ()  # names of object classes and predicates to leave out
    photos: str | None = None  # one more folder to look for photos in


@dataclass(frozen=True, eq=False)
class Annotations:
    """One file's content as flat columns, in any order and not yet checked."""

    path: Path
    splits: np.ndarray | str  # of each image, or of all: one of SPLITS, or UNSPLIT
    file_names: Sequence[str]
    sizes: np.ndarray  # (images, 2): width, height; 0 where unknown
    object_names: Sequence[str]
    predicate_names: Sequence[str]
    object_images: np.ndarray  # (objects,) positions in file_names
    xyxy: np.ndarray  # (objects, 4)
    labels: np.ndarray  # (objects,) positions in object_names
    ends: np.ndarray  # (triplets, 2) rows of the objects
    predicates: np.ndarray  # (triplets,) positions in predicate_names
    photo_folders: Sequence[Path] = ()  # these need not exist
    free_text: bool = False  # the names are whatever annotators typed, not a fixed list
    unclipped: bool = False  # its own evaluator scores boxes that reach outside their image as they are
    simulated: bool = False  # the file says that it was written from simulated scenes
    category_ids: Sequence[int] = ()  # of object_names, where the file numbers them itself
    own_ids: Sequence[Id] = ()  # of the images, where the file has ids besides their photos' names
    has_masks: bool = False
    mask_files: Sequence[str] = ()  # of the images, where any names a panoptic PNG
    segment_ids: np.ndarray | None = None  # (objects,) in those


def numbers(rows: Iterable[Sequence[float]], width: int) -> np.ndarray:
    return np.fromiter(chain.from_iterable(rows), np.float64).reshape(-1, width)


def strings(values: Sequence[Id], path: Path) -> np.ndarray:
    texts = list(map(str, values))
    limits.NAME_LENGTH.check(max(map(len, texts), default=0), path)  # each entry is as wide as the longest
    return np.array(texts, str)


def id_column(ids: Sequence[Id], path: Path) -> np.ndarray:
    """Integers if all ids are, however they are written; else strings."""
    try:
        return np.array(ids, np.int64)
    except (ValueError, OverflowError):
        return strings(ids, path)


def find(wanted: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The first position of each wanted value among the known ones, or -1."""
    if len(known) == 0:
        return np.full(wanted.shape, -1)
    if wanted.dtype.kind != known.dtype.kind:
        wanted, known = wanted.astype(str), known.astype(str)
    order = np.argsort(known, kind="stable")
    found = order[np.minimum(np.searchsorted(known[order], wanted), len(known) - 1)]
    return np.where(known[found] == wanted, found, -1)


def look_up(
    wanted: Sequence[Id], known: Sequence[Id], path: Path, what: str, image_of: ImageOf = None
) -> np.ndarray:
    """The position of each id among the known ones, which must hold it exactly once."""
    known_ids = id_column(known, path)
    values, counts = np.unique(known_ids, return_counts=True)
    if (counts > 1).any():
        raise InputError(f"{path} gives the id {values[counts > 1][0]} to more than one {what}.")
    found = find(id_column(wanted, path), known_ids)
    refuse_dangling(found < 0, wanted, path, what, image_of)
    return found


def find_in_image(
    wanted_images: np.ndarray, wanted: Sequence[Id], images: np.ndarray, known: Sequence[Id], path: Path
) -> np.ndarray:
    """The row of each (image, object id), or -1. Object ids may restart in each image."""
    ids, codes = np.unique(id_column(known, path), return_inverse=True)
    wanted_codes = find(id_column(wanted, path), ids)
    rows = find(wanted_images * len(ids) + wanted_codes, images * len(ids) + codes)
    return np.where(wanted_codes < 0, -1, rows)


def named(texts: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct texts in order, and the position of each text among them."""
    names = sorted(set(texts))
    position = {name: index for index, name in enumerate(names)}
    return names, np.array([position[text] for text in texts], np.int64)


def rows_of_positions(
    ends: np.ndarray, triplet_counts: ArrayLike, object_counts: ArrayLike, path: Path, names: Sequence[str]
) -> np.ndarray:
    """Ends that count within their image, as rows of all objects. Both are listed image by image."""
    images = images_of(triplet_counts)
    counts = np.array(object_counts, np.int64)[images, None]
    check_range(ends, counts, path, "object", lambda row: names[images[row]])
    return ends.astype(np.int64) + ragged.offsets_of(object_counts)[images, None]


def images_of(counts: ArrayLike) -> np.ndarray:
    """The image of each row, from the number of rows that each image has."""
    return ragged.owners(ragged.offsets_of(counts))


def photo_size(photo: Path | None) -> tuple[float, float]:
    """As stored, whatever its EXIF rotation, since boxes refer to that. 0, 0 if there is no such photo."""
    from PIL import Image

    try:
        with Image.open(photo or "") as image:
            return image.size
    except (OSError, ValueError, Image.DecompressionBombError):
        return 0, 0


def split_of_file(path: Path) -> str:
    return split_named_in(path.stem) or split_named_in(path.parent.name, alone=True) or UNSPLIT
