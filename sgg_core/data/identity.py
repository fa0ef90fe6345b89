"""Knowing an image again in another file. Every check against leaks between splits goes through `locate`."""

import re
import zlib
from dataclasses import dataclass

import numpy as np

from sgg_core.data.objects import Objects
from sgg_core.support import ragged

_SAME_SHAPE = 0.02  # between the logarithms of two aspect ratios; resizing rounds each side
_SAME_PLACE = 0.004  # between two boxes' corners, as fractions of their image
_ROBOFLOW_SUFFIX = re.compile(r"(_[A-Za-z]{3,4}\.rf\.[0-9a-f]+)+$")  # it exports 7.jpg as 7_jpg.rf.HASH.jpg
_PRIMES = np.array(
    [0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x85EBCA77C2B2AE63], np.uint64
)


@dataclass(frozen=True, eq=False)
class ImageKeys:
    """What tells images apart. A model stores only the ids and box hashes of those that it has seen."""

    ids: np.ndarray  # (images,) str
    box_hashes: np.ndarray  # (images,) uint64
    shapes: np.ndarray | None = None  # (images,): the logarithm of width over height
    class_hashes: np.ndarray | None = None  # (images,) uint64: of the names of its objects, in any order
    layouts: np.ndarray | None = None  # (images, 8): mean and root mean square of its boxes, as fractions

    @staticmethod
    def of(ids: np.ndarray, sizes: np.ndarray, objects: Objects, names: tuple[str, ...]) -> "ImageKeys":
        images, counts = ragged.owners(objects.offsets), np.diff(objects.offsets)
        corners = (objects.xyxy / np.tile(sizes, 2)[images]).T
        means = [
            np.bincount(images, row, len(ids)) / np.maximum(counts, 1) for row in (*corners, *corners**2)
        ]
        name_hashes = np.array([zlib.crc32(name.encode()) for name in names], np.uint64) * _PRIMES[1]
        return ImageKeys(
            ids,
            box_hashes(objects),
            np.log(sizes[:, 0] / sizes[:, 1]),
            _summed(name_hashes[objects.labels], objects.offsets),
            np.column_stack([*means[:4], *np.sqrt(means[4:])]),
        )


@dataclass(frozen=True)
class ImageList:
    """`ImageKeys` as plain values, so that a file knows its images again, even renamed or resized."""

    ids: tuple[str, ...] = ()
    box_hashes: tuple[int, ...] = ()
    shapes: tuple[float, ...] = ()  # this and the next two are empty where a model recorded the images
    class_hashes: tuple[int, ...] = ()
    layouts: tuple[float, ...] = ()  # eight an image

    def __post_init__(self) -> None:
        others = {len(self.shapes), len(self.class_hashes), len(self.layouts) / 8}
        if len(self.box_hashes) != len(self.ids) or others not in ({0}, {len(self.ids)}):
            raise ValueError("its lists of images differ in length")

    @staticmethod
    def of(keys: ImageKeys) -> "ImageList":
        columns = [keys.ids, keys.box_hashes.view(np.int64)]
        if keys.shapes is not None and keys.class_hashes is not None and keys.layouts is not None:
            shapes, layouts = (each.astype(float).round(3).ravel() for each in (keys.shapes, keys.layouts))
            columns += [shapes, keys.class_hashes.view(np.int64), layouts]
        return ImageList(*(tuple(column.tolist()) for column in columns))

    @property
    def keys(self) -> ImageKeys:
        boxes, classes = (
            np.array(each, np.int64).view(np.uint64) for each in (self.box_hashes, self.class_hashes)
        )
        others = (np.array(self.shapes), classes, np.reshape(self.layouts, (-1, 8))) if self.shapes else ()
        return ImageKeys(np.array(self.ids, str), boxes, *others)


def stem(file_name: str) -> str:
    """An image's id: its photo's name without folder and extension."""
    name = file_name.rpartition("/")[2]
    start, _, extension = name.rpartition(".")
    bare = start if start and extension[:1].isalpha() and len(extension) <= 4 else name
    return _ROBOFLOW_SUFFIX.sub("", bare) if ".rf." in bare else bare


def locate(wanted: ImageKeys, known: ImageKeys) -> np.ndarray:
    """The position among `known` of each wanted image, or -1.

    Two images are the same if they have the same id and the same shape at any size, the same boxes to the
    pixel, or objects of the same names in the same places at any size. Where a shape is unknown, the id decides.
    """
    by_id = _positions(wanted.ids, known.ids)
    if wanted.shapes is not None and known.shapes is not None and len(known.ids):
        by_id[np.abs(wanted.shapes - known.shapes[by_id]) > _SAME_SHAPE] = -1
    by_boxes = np.where(wanted.box_hashes != 0, _positions(wanted.box_hashes, known.box_hashes), -1)
    return np.select([by_id >= 0, by_boxes >= 0], [by_id, by_boxes], _by_layout(wanted, known))


def box_hashes(objects: Objects) -> np.ndarray:
    """(images,) uint64. Models store these, so the hash must never change.

    It is 0 where the boxes tell no photo apart: there is only one, or another image here has the same.
    """
    hashes = _summed(objects.xyxy.round().astype(np.int64).view(np.uint64) @ _PRIMES, objects.offsets)
    _, group, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    return hashes * ((sizes[group] == 1) & (np.diff(objects.offsets) > 1))


def _summed(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    mixed = (values ^ values >> np.uint64(31)) * _PRIMES[0]
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(mixed ^ mixed >> np.uint64(29))])
    return np.diff(totals[offsets])


def _positions(wanted: np.ndarray, known: np.ndarray) -> np.ndarray:
    position = {value: row for row, value in enumerate(known.tolist())}
    return np.array([position.get(value, -1) for value in wanted.tolist()], np.int64)


def _by_layout(wanted: ImageKeys, known: ImageKeys) -> np.ndarray:
    """Only images of the same classes, whose boxes start at about the same x, are compared in full."""
    found = np.full(len(wanted.ids), -1)
    if wanted.layouts is None or known.layouts is None:
        return found
    groups = np.unique(np.r_[wanted.class_hashes, known.class_hashes], return_inverse=True)[1]
    lefts = np.r_[wanted.layouts[:, 0], known.layouts[:, 0]].clip(0, 1)
    sought, places = np.split(2 * groups + lefts, [len(found)])
    order = np.flatnonzero(known.box_hashes)
    order = order[np.argsort(places[order])]
    first, last = (np.searchsorted(places[order], sought + side * _SAME_PLACE) for side in (-1, 1))
    offsets = ragged.offsets_of((last - first) * (wanted.box_hashes != 0))
    images = ragged.owners(offsets)
    others = order[np.arange(offsets[-1]) + (first - offsets[:-1])[images]]
    close = (np.abs(wanted.layouts[images] - known.layouts[others]) < _SAME_PLACE).all(axis=1)
    found[images[close]] = others[close]
    return found
