"""Which predicted objects can stand for which true ones: by their boxes, their masks, or their names alone."""

from dataclasses import dataclass, replace

import numpy as np

from sgg_core.data.objects import Objects
from sgg_core.data.protocol import Protocol
from sgg_core.evaluation.mask_overlaps import mask_ious
from sgg_core.support import ragged
from sgg_core.support.compiled import jit, kernel

MIN_IOU = 0.5
SAME_BOX = 1.001  # pixels: given boxes have been resized and back, or clipped to the last pixel
MERGED_IOU = 0.9  # OvSGTR's
BOXES = Protocol(match="boxes")


@dataclass(frozen=True, eq=False)
class Overlaps:
    offsets: np.ndarray  # (true objects + 1,)
    found: np.ndarray  # rows of the predicted objects, in stored order for each true one
    ious: np.ndarray

    @property
    def true(self) -> np.ndarray:
        return ragged.owners(self.offsets)

    @property
    def is_found(self) -> np.ndarray:
        """(true objects,) bool."""
        return np.diff(self.offsets) > 0

    def keep(self, chosen: np.ndarray) -> "Overlaps":
        return Overlaps(ragged.offsets_of(chosen)[self.offsets], self.found[chosen], self.ious[chosen])

    def best_for_each(self, owners: np.ndarray) -> "Overlaps":
        """Only the largest of each of `found` or of `true`, and the first among equals."""
        return self.keep(ragged.highest(owners, self.ious))


def overlaps(true: Objects, found: Objects, protocol: Protocol = BOXES, any_class: bool = False) -> Overlaps:
    """Those of one class with an IoU of 0.5 or more. For union boxes, which belong to pairs, any IoU will do."""
    if protocol.merge_true_boxes:
        true = with_merged_boxes(true)
    if any_class:
        true, found = (replace(objects, labels=np.zeros_like(objects.labels)) for objects in (true, found))
    result = _by_boxes(true, found, protocol.edge_pixel, MIN_IOU if protocol.match == "boxes" else 0)
    if protocol.match == "masks":
        assert true.masks and found.masks
        ious = mask_ious(true.masks.take(result.true), found.masks.take(result.found))
        result = replace(result, ious=ious).keep(ious >= MIN_IOU)
    is_exclusive = protocol.best_overlap_only and protocol.match in ("boxes", "masks")
    return result.best_for_each(result.found) if is_exclusive else result


def with_merged_boxes(true: Objects) -> Objects:
    """Each takes the box of the first object of its class that nearly covers the same place, which may be itself."""
    near = _by_boxes(true, true, False, MERGED_IOU)
    near, first = near.keep(near.ious > MERGED_IOU), np.arange(len(true))
    np.minimum.at(first, near.true, near.found)
    return replace(true, xyxy=true.xyxy[first])


def mostly_same_boxes(true: Objects, predicted: Objects) -> bool:
    """Whether most boxes of either side are the other's to a pixel, as no detector's are."""
    near = overlaps(true, predicted, any_class=True)
    near = near.keep((np.abs(true.xyxy[near.true] - predicted.xyxy[near.found]) <= SAME_BOX).all(axis=1))
    answered = np.diff(true.offsets)[np.diff(predicted.offsets) > 0].sum()
    return bool(2 * near.is_found.sum() > answered or 2 * len(np.unique(near.found)) > len(predicted))


def _by_boxes(true: Objects, found: Objects, edge_pixel: bool, least: float) -> Overlaps:
    columns = (column for each in (true, found) for column in (each.offsets, each.xyxy, each.labels))
    return Overlaps(*_same_class(*columns, np.float32(edge_pixel), float(least)))


@jit(inline="always")
def box_iou(a: np.ndarray, b: np.ndarray, edge: float) -> float:
    """In single precision, as the benchmarks have it. It is NaN for an object without a box."""
    zero = np.float32(0)
    width = max(min(a[2], b[2]) - max(a[0], b[0]) + edge, zero)
    height = max(min(a[3], b[3]) - max(a[1], b[1]) + edge, zero)
    areas = (a[2] - a[0] + edge) * (a[3] - a[1] + edge) + (b[2] - b[0] + edge) * (b[3] - b[1] + edge)
    return width * height / (areas - width * height)


@kernel
def _same_class(
    true_offsets: np.ndarray,
    true_xyxy: np.ndarray,
    true_labels: np.ndarray,
    found_offsets: np.ndarray,
    found_xyxy: np.ndarray,
    found_labels: np.ndarray,
    edge: float,
    least: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offsets, rows, ious = np.zeros(len(true_labels) + 1, np.int64), [], []
    for image in range(len(true_offsets) - 1):
        for true in range(true_offsets[image], true_offsets[image + 1]):
            for found in range(found_offsets[image], found_offsets[image + 1]):
                if true_labels[true] == found_labels[found]:
                    iou = box_iou(true_xyxy[true], found_xyxy[found], edge)
                    if iou >= least or not least:
                        rows.append(found)
                        ious.append(iou)
            offsets[true + 1] = len(rows)
    return offsets, np.array(rows, np.int64), np.array(ious, np.float32)


@kernel
def pair_ious(
    true_xyxy: np.ndarray, true_ends: np.ndarray, xyxy: np.ndarray, ends: np.ndarray, edge: float, union: bool
) -> np.ndarray:
    """Of pairs, row by row: the IoU of their union boxes, or the smaller of their subjects' and their objects'."""

    def enclosing(a: np.ndarray, b: np.ndarray) -> tuple[float, ...]:
        return np.minimum(a[0], b[0]), np.minimum(a[1], b[1]), np.maximum(a[2], b[2]), np.maximum(a[3], b[3])

    ious = np.empty(len(ends), np.float32)
    for row in range(len(ends)):
        true_subject, true_object = true_xyxy[true_ends[row, 0]], true_xyxy[true_ends[row, 1]]
        subject, object_ = xyxy[ends[row, 0]], xyxy[ends[row, 1]]
        if union:
            ious[row] = box_iou(enclosing(true_subject, true_object), enclosing(subject, object_), edge)
        else:
            ious[row] = min(box_iou(true_subject, subject, edge), box_iou(true_object, object_, edge))
    return ious
