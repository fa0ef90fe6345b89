"""A model's objects set against the true ones: one frame, one mode, and outside SGDet the same rows."""

from dataclasses import replace

import numpy as np

from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODE_NAMES, Mode, Scores
from sgg_core.errors import InputError
from sgg_core.evaluation import matching
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions.copies import Copies
from sgg_core.formats.predictions.merging import merged
from sgg_core.support import ragged
from sgg_core.support.compiled import kernel

_ROUNDING = 1.001  # pixels: given boxes have been resized and back, or clipped to the last pixel
_DRIFT = 0.05  # of the long side: how far they may be off when the user states the mode
_SOME, _MANY = 0.1, 0.3


def aligned(scores: Scores, ground_truth: Scenes, mode: Mode | None, source: str) -> Scores:
    """Scores in memory, of the same images in the same pixels: merged, checked and with their mode."""
    scores = in_mode(scores, ground_truth, mode, source, Copies(), Notes())
    check_objects(scores, ground_truth, mode, source, Notes())
    return scores


def rescaled(objects: Objects, frames: np.ndarray, sizes: np.ndarray) -> Objects:
    """With boxes in images of the given sizes. A frame of NaN is that size already."""
    scale = np.tile(np.nan_to_num(sizes / frames, nan=1), 2)[ragged.owners(objects.offsets)]
    return replace(objects, xyxy=(objects.xyxy * scale).astype(np.float32))


def check_objects(
    scores: Scores,
    ground_truth: Scenes,
    stated: Mode | None,
    source: str,
    notes: Notes,
    is_list: bool = False,
) -> None:
    """A wrong order of images, box convention or numbering would pass for a very poor model.

    A stated mode vouches for a poor model, but not for boxes that no model gives.
    """
    if scores.mode == "predcls":
        return
    xyxy, unfit = scores.objects.xyxy, f"{source} does not seem to fit its ground truth"
    in_pixels = "that its boxes are x1, y1, x2, y2 in pixels, or give the width and height that they refer to"
    if (xyxy[:, 2:] < xyxy[:, :2]).any(axis=1).sum() > (_MANY if stated else _SOME) * len(xyxy):
        raise InputError(f"{unfit}: many of its boxes end before they begin. Write them as x1, y1, x2, y2.")
    if len(xyxy) and xyxy.max() < 2 <= ground_truth.objects.xyxy.max():
        raise InputError(f"{unfit}: its boxes are fractions of the image. Check {in_pixels}.")
    if (share := found_share(scores.objects, ground_truth, any_class=is_list)) < _SOME:
        causes = "the images' order, that boxes are in pixels, and the labels' numbering"
        problem = f"{unfit}: it finds only {share:.0%} of the true objects. Check {in_pixels if is_list else causes}."
        if not stated:
            raise InputError(f"{problem} If all that is right, state the mode (--mode {scores.mode}).")
        notes.say(problem)


def found_share(predicted: Objects, ground_truth: Scenes, any_class: bool = False) -> float:
    """Of the true objects. An image counts at most as many of them as it has predicted objects."""
    possible = np.minimum(np.diff(ground_truth.objects.offsets), np.diff(predicted.offsets)).sum()
    return matching.found(ground_truth.objects, predicted, any_class).sum() / possible if possible else 1


def in_mode(
    scores: Scores,
    ground_truth: Scenes,
    stated: Mode | None,
    source: str,
    copies: Copies,
    notes: Notes,
    is_list: bool = False,
) -> Scores:
    """The merged scores in the stated mode, else in the one that their objects show."""
    drift = _DRIFT if stated else 0
    # Two true objects may share a label and a box, and then so do the given ones.
    given = stated != "sgdet" and not is_list and (_true_rows(scores.objects, ground_truth, drift) >= 0).all()
    before, scores = len(scores.pairs), merged(scores, copies, join_objects=not given)
    notes.count("Pairs merged with an earlier one of the same boxes and labels", before - len(scores.pairs))

    predicted, true = scores.objects, ground_truth.objects
    rows = _true_rows(predicted, ground_truth, 0)
    shown: Mode = "sgdet"
    if (rows >= 0).all():
        are_sure = np.allclose(predicted.confidence, 1, atol=1e-3)
        shown = "predcls" if are_sure and (predicted.labels == true.labels[rows]).all() else "sgcls"
    if stated and stated != shown:
        notes.say(
            f"Scored as {MODE_NAMES[stated]}, as stated, but its objects look like {MODE_NAMES[shown]}."
        )
        rows = _true_rows(predicted, ground_truth, drift)
    mode = stated or shown
    if mode == "sgdet":
        if not stated and _mostly_same_boxes(predicted, true):
            box = _stray(predicted, rows < 0, ground_truth)
            stray = f"mostly the true boxes, as no detector has, but {box}"
            if not is_list:
                raise InputError(f"{source} has {stray} is not one of them. State the mode (--mode).")
            notes.say(f"Scored as SGDet, though it is easier: the list has {stray} is a further one.")
        return replace(scores, mode=mode)
    # The names in a list are its model's own answer, so a stated mode never corrects them.
    wrong = (rows < 0) | (predicted.labels != true.labels[rows]) & (is_list and mode == "predcls")
    if wrong.any():
        raise InputError(
            f"{source} is not {MODE_NAMES[mode]}: {_stray(predicted, wrong, ground_truth)} is not a true object. "
            "Leave the mode out, or state sgdet."
        )

    objects = true
    if mode == "sgcls":
        objects = Objects(true.offsets, true.xyxy, true.labels.copy(), true.confidence.copy())
        objects.labels[rows], objects.confidence[rows] = predicted.labels, predicted.confidence
    pairs = scores.pairs
    if not np.array_equal(rows, np.arange(len(true))):
        pairs = Pairs(pairs.offsets, rows.astype(np.int32)[pairs.ends])
    return replace(scores, mode=mode, objects=objects, pairs=pairs)


def _stray(predicted: Objects, wrong: np.ndarray, ground_truth: Scenes) -> str:
    row = int(wrong.argmax())
    image = ground_truth.file_names[np.searchsorted(predicted.offsets, row, "right") - 1]
    return f"its box {predicted.xyxy[row].round().tolist()} in the image {image}"


def _true_rows(predicted: Objects, ground_truth: Scenes, drift: float) -> np.ndarray:
    """The true object that each predicted one is. The search ends at the first that is none, with a -1."""

    def columns(objects: Objects) -> tuple[np.ndarray, ...]:
        edges = np.tile(ground_truth.sizes, 2)[ragged.owners(objects.offsets)]
        return objects.offsets, np.clip(objects.xyxy, 0, edges), objects.labels

    slack = (_ROUNDING + drift * ground_truth.sizes.max(axis=1)).astype(np.float64)
    return _search(*columns(predicted), *columns(ground_truth.objects), slack)


@kernel
def _search(
    offsets: np.ndarray,
    boxes: np.ndarray,
    labels: np.ndarray,
    true_offsets: np.ndarray,
    true_boxes: np.ndarray,
    true_labels: np.ndarray,
    slack: np.ndarray,
) -> np.ndarray:
    """Most images list them row for row, but the benchmark hides a box that clipping left empty."""

    def gap(row: int, true_row: int) -> float:
        widest = 0.0
        for side in range(4):
            widest = max(widest, abs(boxes[row, side] - true_boxes[true_row, side]))
        return widest

    rows, taken = np.full(len(labels), -1), np.zeros(len(true_labels), np.bool_)
    for image in range(len(slack)):
        start, stop, shift = offsets[image], offsets[image + 1], true_offsets[image] - offsets[image]
        in_order = stop + shift == true_offsets[image + 1]
        for row in range(start, stop):
            in_order = in_order and gap(row, row + shift) <= slack[image]
        for row in range(start, stop):
            if in_order:
                rows[row] = row + shift
                continue
            least = np.inf
            for true_row in range(true_offsets[image], true_offsets[image + 1]):
                distance = gap(row, true_row)
                cost = distance + 0.5 * (labels[row] != true_labels[true_row])  # two objects may share a box
                if not taken[true_row] and distance <= slack[image] and cost < least:
                    rows[row], least = true_row, cost
            if rows[row] < 0:
                return rows
            taken[rows[row]] = True
    return rows


def _mostly_same_boxes(predicted: Objects, true: Objects) -> bool:
    """Whether most boxes of the side with fewer are, to the pixel, boxes of the same image on the other."""

    def hashes(objects: Objects) -> np.ndarray:
        rows = np.column_stack([ragged.owners(objects.offsets), objects.xyxy.round().astype(np.int64)])
        return rows @ 4099 ** np.arange(5)

    fewer, more = sorted(map(hashes, (predicted, true)), key=len)
    more.sort()  # far quicker than np.isin
    return 2 * (more[np.searchsorted(more, fewer) % max(len(more), 1)] == fewer).sum() > len(fewer)
