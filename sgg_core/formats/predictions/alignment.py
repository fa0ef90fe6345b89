"""A model's objects set against the truth's: one frame, one mode, and outside SGDet the same rows."""

from dataclasses import replace

import numpy as np

from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODE_NAMES, Mode, Scores
from sgg_core.errors import InputError
from sgg_core.evaluation import matching
from sgg_core.support import ragged

_ROUNDING = 1.001  # pixels: given boxes have been resized and back, or clipped to the last pixel
_SOME = 0.1
_DRIFT = 0.05  # of the long side: how far they may be off when the user states the mode


def resized_frames(sizes: np.ndarray, short_side: int, longest_side: int) -> np.ndarray:
    """The sizes to which Scene-Graph-Benchmark resizes photos, rounded as it rounds."""
    sizes = sizes.astype(np.float64)
    short, long = sizes.min(axis=1, keepdims=True), sizes.max(axis=1, keepdims=True)
    target = np.where(
        long / short * short_side > longest_side, np.round(longest_side * short / long), short_side
    )
    return np.floor(target * sizes / short)


def check_frames(scores: Scores, frames: np.ndarray, resized: tuple[int, int], source: str) -> None:
    if (scores.objects.xyxy[:, 2:] > 1.02 * frames[ragged.owners(scores.objects.offsets)]).any():
        raise InputError(
            f"{source} has boxes outside the frame that its format implies (the dataset's image at a "
            f"short side of {resized[0]}, a long side of at most {resized[1]:,}), so their scale is unknown."
        )


def check_objects(scores: Scores, truth: Scenes, source: str) -> None:
    """A wrong order of images, box convention or numbering would pass for a very poor model."""
    xyxy = scores.objects.xyxy
    if (xyxy[:, 2:] < xyxy[:, :2]).any(axis=1).mean() > _SOME:
        problem = "many of its boxes end before they begin, so they are not x1, y1, x2, y2"
    elif (share := matching.found(truth.objects, scores.objects).mean()) < _SOME:
        problem = (
            f"its boxes and labels find only {share:.0%} of the true objects. Check the images' order, that "
            "boxes are in pixels, and the labels' numbering"
        )
    else:
        return
    raise InputError(
        f"{source} does not seem to fit: {problem}. If it is right, state the mode {scores.mode}."
    )


def rescaled(scores: Scores, frames: np.ndarray, truth: Scenes, source: str) -> Scores:
    """With boxes in the truth's pixels, from frames of the given sizes."""
    if not (np.isfinite(frames) & (frames > 0)).all():
        raise InputError(f"{source} has an image whose size is not a positive number.")
    scale = np.tile(truth.sizes / frames, 2)[ragged.owners(scores.objects.offsets)]
    xyxy = (scores.objects.xyxy * scale).astype(np.float32)
    return replace(scores, objects=replace(scores.objects, xyxy=xyxy))


def shown_mode(found: Objects, truth: Scenes) -> Mode:
    if ((rows := _true_rows(found, truth, 0)) < 0).any():
        return "sgdet"
    given = (found.labels == truth.objects.labels[rows]).all() and np.allclose(found.confidence, 1, atol=1e-3)
    return "predcls" if given else "sgcls"


def in_mode(scores: Scores, truth: Scenes, stated: Mode | None, source: str) -> Scores:
    """The scores in the stated mode, else in the one that their objects show."""
    found, true = scores.objects, truth.objects
    mode = stated or shown_mode(found, truth)
    if mode == "sgdet" and (stated or not _mostly_same_boxes(found, true)):
        return replace(scores, mode=mode)
    if ((rows := _true_rows(found, truth, _DRIFT if stated else 0)) < 0).any():
        stray = int(rows.argmin())
        image = truth.file_names[ragged.owners(found.offsets)[stray]]
        cause = f"its box {found.xyxy[stray].round().tolist()} in the image {image} is not a true one"
        raise InputError(
            f"{source} is not {MODE_NAMES[stated]}: {cause}."
            if stated
            else f"{source} has mostly the true boxes, as no detector has, but {cause}. State the mode."
        )

    objects = true
    if mode == "sgcls":
        objects = Objects(true.offsets, true.xyxy, true.labels.copy(), true.confidence.copy())
        objects.labels[rows], objects.confidence[rows] = found.labels, found.confidence
    pairs = scores.pairs
    if not np.array_equal(rows, np.arange(len(true))):
        pairs = Pairs(pairs.offsets, rows.astype(np.int32)[pairs.ends])
    return Scores(mode, objects, pairs, scores.foreground, scores.background)


def _true_rows(found: Objects, truth: Scenes, drift: float) -> np.ndarray:
    """The true object that each predicted one is. The search ends at the first that is none, with a -1.

    Most images list them row for row, but the benchmark hides from its models a box that clipping left empty.
    """
    true, images = truth.objects, ragged.owners(found.offsets)
    slack = _ROUNDING + drift * truth.sizes.max(axis=1)
    boxes, true_boxes = (
        np.clip(objects.xyxy, 0, np.tile(truth.sizes, 2)[ragged.owners(objects.offsets)])
        for objects in (found, true)
    )
    rows = np.arange(len(found)) + (true.offsets - found.offsets)[images]
    odd = np.diff(found.offsets) != np.diff(true.offsets)
    even = ~odd[images]
    odd[images[even][np.abs(boxes[even] - true_boxes[rows[even]]).max(axis=1) > slack[images[even]]]] = True

    free = np.ones(len(true), bool)
    for row in np.flatnonzero(odd[images]):
        candidates = np.arange(*true.offsets[images[row] : images[row] + 2])
        gaps = np.abs(true_boxes[candidates] - boxes[row]).max(axis=1)
        if not (fits := free[candidates] & (gaps <= slack[images[row]])).any():
            rows[row] = -1
            break
        costs = gaps + 0.5 * (true.labels[candidates] != found.labels[row])  # two objects may share a box
        rows[row] = candidates[fits][costs[fits].argmin()]
        free[rows[row]] = False
    return rows


def _mostly_same_boxes(found: Objects, true: Objects) -> bool:
    """Whether most boxes of the side with fewer are, to the pixel, boxes of the same image on the other."""

    def hashes(objects: Objects) -> np.ndarray:
        rows = np.column_stack([ragged.owners(objects.offsets), objects.xyxy.round().astype(np.int64)])
        return rows @ 4099 ** np.arange(5)

    fewer, more = sorted(map(hashes, (found, true)), key=len)
    return 2 * np.isin(fewer, more).sum() > len(fewer)
