"""A model's objects set against the true ones: one mode, and outside SGDet the same rows."""

from dataclasses import replace

import numpy as np

from sgg_core.data.masks import Masks
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODE_NAMES, Mode, Scores
from sgg_core.errors import InputError, option
from sgg_core.evaluation.overlaps import SAME_BOX, mostly_same_boxes, overlaps
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions.merging import merged
from sgg_core.formats.predictions.score_cache import ScoreCache
from sgg_core.support import ragged
from sgg_core.support.compiled import kernel

_DRIFT = 0.05  # of the long side: how far given boxes may be off when the user states the mode
FEW_FOUND = 0.1  # of the true objects: no working model finds fewer


def aligned(found: Predictions, source: str, score_cache: ScoreCache, by_names: bool = False) -> Predictions:
    """A wrong order of images or numbering would pass for a very poor model. A stated mode vouches for one."""
    scenes, provenance, notes = found.scenes, found.provenance, Notes()
    assert scenes is not None
    stated, listed = provenance.mode, provenance.listed
    any_class = listed and not found.is_numbered  # a list of names may have its own for everything
    try:
        scores, shown = in_mode(found.scores, scenes, provenance, source, score_cache)
    except InputError:
        if not (by_names or provenance.triplets_malformed):
            raise
        # The model was given the true objects, but its answer does not always show which one it means.
        return aligned(found.stating(mode="sgdet", boxes_given=True), source, score_cache, by_names)
    notes.count(
        "Pairs merged with an earlier one of the same boxes and labels",
        len(found.scores.pairs) - len(scores.pairs),
    )
    if (
        scores.mode == "sgdet"
        and not (stated or listed or by_names)
        and mostly_same_boxes(scenes.objects, scores.objects)
    ):
        stray = _stray(scores.objects, _true_rows(scores.objects, scenes, 0) < 0, scenes)
        raise InputError(
            f"{source} has mostly the true boxes, as no detector has, but {stray} is not one of them. State the mode "
            f"({option('mode')})."
        )
    if (
        scores.mode != "predcls"
        and not by_names
        and (share := _found_share(found.scores.objects, scenes.objects, any_class)) < FEW_FOUND
    ):
        problem = (
            f"{source} does not seem to fit its ground truth: it finds only {share:.0%} of the true objects. Check the "
            "images' order, the boxes' convention and the labels' numbering."
        )
        if not stated:
            raise InputError(
                f"{problem} If all that is right, state the mode ({option('mode', str(scores.mode))})."
            )
        notes.say(problem)
    # A list has no scores of its objects to tell SGCls from PredCls by.
    differs = scores.mode != shown and not (listed and (stated, shown) == ("sgcls", "predcls"))
    found = replace(found, scores=scores).stating(
        mode=scores.mode, looks_like=shown if differs else provenance.looks_like
    )
    return found.noting(*notes.sentences())


def _found_share(predicted: Objects, true: Objects, any_class: bool) -> float:
    """Of the true objects. An image counts at most as many of them as it has predicted objects."""
    possible = np.minimum(np.diff(true.offsets), np.diff(predicted.offsets)).sum()
    return overlaps(true, predicted, any_class=any_class).is_found.sum() / possible if possible else 1


def in_mode(
    scores: Scores, ground_truth: Scenes, provenance: Provenance, source: str, score_cache: ScoreCache
) -> tuple[Scores, Mode]:
    """The merged scores in the stated mode, else in the one that their objects show; and that one."""
    stated, true = provenance.mode, ground_truth.objects
    drift = _DRIFT if stated else 0
    rows = _true_rows(scores.objects, ground_truth, 0)
    if provenance.has_probabilities:
        # Two true objects may share a label and a box, and then so do the given ones.
        may_be_given = stated != "sgdet" and not provenance.listed
        near = (
            rows if (rows >= 0).all() or not may_be_given else _true_rows(scores.objects, ground_truth, drift)
        )
        given = may_be_given and (near >= 0).all()
        scores = merged(scores, score_cache, join_objects=not given)
        rows = rows if len(rows) == len(scores.objects) else _true_rows(scores.objects, ground_truth, 0)

    predicted = scores.objects
    shown: Mode = "sgdet"
    if len(rows) and (rows >= 0).all():
        are_sure = np.abs(predicted.confidence - 1).max(initial=0) <= 1e-3
        shown = "predcls" if are_sure and (predicted.labels == true.labels[rows]).all() else "sgcls"
    mode = stated or shown
    if mode == "sgdet":
        return replace(scores, mode=mode), shown
    if shown == "sgdet":
        rows = _true_rows(predicted, ground_truth, drift)
    # The names in a list are its model's own answer, so a stated mode never corrects them.
    wrong = (rows < 0) | (predicted.labels != true.labels[rows]) & (provenance.listed and mode == "predcls")
    if wrong.any():
        raise InputError(
            f"{source} is not {MODE_NAMES[mode]}: {_stray(predicted, wrong, ground_truth)} is not a true object. "
            "Leave the mode out, or state sgdet."
        )

    objects = replace(true, masks=predicted.masks and _in_true_rows(predicted.masks, rows, ground_truth))
    if mode == "sgcls":
        objects = replace(objects, labels=true.labels.copy(), confidence=true.confidence.copy())
        objects.labels[rows], objects.confidence[rows] = predicted.labels, predicted.confidence
    pairs = scores.pairs
    if not np.array_equal(rows, np.arange(len(true))):
        pairs = Pairs(pairs.offsets, rows.astype(np.int32)[pairs.ends])
    return replace(scores, mode=mode, objects=objects, pairs=pairs), shown


def _in_true_rows(masks: Masks, rows: np.ndarray, ground_truth: Scenes) -> Masks:
    """A model's masks are its own in every mode. A true object that it does not list has an empty one."""
    true = ground_truth.objects
    sizes = true.masks.sizes if true.masks else ground_truth.sizes[ragged.owners(true.offsets)]
    spans, sizes = np.zeros((len(true), 2), np.int64), sizes.astype(np.int32)
    spans[rows], sizes[rows] = masks.spans, masks.sizes
    return Masks(masks.edges, spans, sizes)


def _stray(predicted: Objects, wrong: np.ndarray, ground_truth: Scenes) -> str:
    row = int(wrong.argmax())
    image = ground_truth.file_names[np.searchsorted(predicted.offsets, row, "right") - 1]
    return f"its box {predicted.xyxy[row].round().tolist()} in the image {image}"


def _true_rows(predicted: Objects, ground_truth: Scenes, drift: float) -> np.ndarray:
    """The true object that each predicted one is. The search ends at the first that is none, with a -1."""

    def columns(objects: Objects) -> tuple[np.ndarray, ...]:
        edges = np.tile(ground_truth.sizes, 2)[ragged.owners(objects.offsets)]
        return objects.offsets, np.nan_to_num(np.clip(objects.xyxy, 0, edges), nan=np.inf), objects.labels

    slack = (SAME_BOX + drift * ground_truth.sizes.max(axis=1)).astype(np.float64)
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
