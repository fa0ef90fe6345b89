"""A model's objects set against the truth's: one frame, one mode, and outside SGDet the same rows."""

from dataclasses import replace

import numpy as np

from sgg_core import ragged
from sgg_core.errors import InputError
from sgg_core.evaluation import matching
from sgg_core.objects import Objects, Pairs
from sgg_core.scenes import Scenes
from sgg_core.scores import MODE_NAMES, Mode, Scores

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


def check_detections(scores: Scores, truth: Scenes, source: str) -> None:
    """A wrong order of images or a wrong box convention would pass for a very poor detector."""
    xyxy = scores.objects.xyxy
    if (xyxy[:, 2:] < xyxy[:, :2]).any(axis=1).mean() > _SOME:
        problem = "many of its boxes end before they begin, so they are not x1, y1, x2, y2"
    elif (share := matching.found(truth.objects, scores.objects).mean()) < _SOME:
        problem = (
            f"its boxes find only {share:.0%} of the true objects. Check the images' order, that boxes are "
            "in pixels, and the labels' numbering"
        )
    else:
        return
    raise InputError(f"{source} does not seem to fit: {problem}. If it is right, state the mode sgdet.")


def rescaled(scores: Scores, frames: np.ndarray, truth: Scenes, source: str) -> Scores:
    """With boxes in the truth's pixels, from frames of the given sizes."""
    if not (np.isfinite(frames) & (frames > 0)).all():
        raise InputError(f"{source} has an image whose size is not a positive number.")
    scale = np.tile(truth.sizes / frames, 2)[ragged.owners(scores.objects.offsets)]
    xyxy = (scores.objects.xyxy * scale).astype(np.float32)
    return replace(scores, objects=replace(scores.objects, xyxy=xyxy))


def in_mode(scores: Scores, truth: Scenes, mode: Mode | None, source: str) -> Scores:
    """The scores in the stated mode, else in the one that their objects show."""
    if mode == "sgdet":
        return replace(scores, mode=mode)
    found, true = scores.objects, truth.objects
    counts, true_counts = np.diff(found.offsets), np.diff(true.offsets)
    differs = (counts != true_counts) & (counts > 0)  # an image may have no prediction at all
    if not differs.any():
        rows, _ = ragged.gather(true.offsets, np.flatnonzero(counts))
        images = ragged.owners(found.offsets)
        edges = np.tile(truth.sizes, 2)[images]
        gaps = np.abs(np.clip(found.xyxy, 0, edges) - np.clip(true.xyxy[rows], 0, edges)).max(axis=1)
        differs[images[gaps > (_ROUNDING + _DRIFT * edges.max(axis=1) if mode else _ROUNDING)]] = True
    if differs.any():
        if mode is None:
            return replace(scores, mode="sgdet")
        image = differs.argmax()
        raise InputError(
            f"{source} is not {MODE_NAMES[mode]}: its {counts[image]} boxes for the image "
            f"{truth.file_names[image]} are not the {true_counts[image]} true boxes in their order."
        )
    if mode is None:
        given = (found.labels == true.labels[rows]).all() and np.allclose(found.confidence, 1, atol=1e-3)
        mode = "predcls" if given else "sgcls"

    objects = true
    if mode == "sgcls":
        objects = Objects(true.offsets, true.xyxy, true.labels.copy(), true.confidence.copy())
        objects.labels[rows], objects.confidence[rows] = found.labels, found.confidence
    pairs = scores.pairs
    if len(rows) < len(true):
        pairs = Pairs(pairs.offsets, rows.astype(np.int32)[pairs.ends])
    return Scores(mode, objects, pairs, scores.foreground, scores.background)
