"""From the boxes of a file, in the convention that it or the user states, to corners in the true pixels."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from sgg_core.data.boxes import BOX_FORMATS, FRAMES, BoxFormat, Frame, as_xyxy, why_not_pixels
from sgg_core.data.predictions import Predictions
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError, option
from sgg_core.evaluation.overlaps import overlaps
from sgg_core.formats.predictions.alignment import FEW_FOUND
from sgg_core.support import ragged

_IMAGES_TRIED = 300
_FAR_BETTER = 1.2  # times as many true objects found


def as_stated(found: Predictions, box_format: BoxFormat | None, frame: Frame | None) -> Predictions:
    """With its boxes as corners, and with the user's frame in place of the file's."""
    objects = found.scores.objects
    objects = replace(objects, xyxy=as_xyxy(objects.xyxy, box_format or "xyxy"))
    found = replace(found, scores=replace(found.scores, objects=objects))
    return (
        replace(found, frame=None if frame == "pixels" else frame, sizes=None, resized=None)
        if frame
        else found
    )


def scaled(found: Predictions, sizes: np.ndarray) -> Predictions:
    scores = replace(found.scores, objects=found.objects_in(sizes))
    return replace(found, scores=scores, frame=None, sizes=sizes, resized=None)


def in_true_pixels(
    found: Predictions, box_format: BoxFormat | None, frame: Frame | None, source: str
) -> Predictions:
    """A wrong convention would pass for a poor model, so it is refused."""
    scenes, stated = found.scenes, as_stated(found, box_format, frame)
    assert scenes is not None
    _refuse_boxless(found, source)
    if problem := why_not_pixels(scenes.objects.xyxy):
        raise InputError(f"The true boxes for {source} {problem}. Write them as x1, y1, x2, y2 in pixels.")
    if (
        stated.sizes is not None
        and (unusable := ((stated.sizes <= 0) | np.isinf(stated.sizes)).any(axis=1)).any()
    ):
        name = scenes.file_names[unusable.argmax()]
        raise InputError(f"{source} gives the image {name} a size that is not positive. Correct it.")
    result = scaled(stated, scenes.sizes)
    if found.dataset and found.dataset.sizes_assumed:
        _refuse_unscalable(stated, result, scenes, source)
    _refuse_if_another_fits(found, box_format or "xyxy", frame, source)
    if stated.resized:
        _refuse_outside_resized(stated, scenes, source)
    if problem := why_not_pixels(result.scores.objects.xyxy):
        raise InputError(
            f"The boxes of {source} {problem}. Write them as x1, y1, x2, y2 in pixels, or state their convention "
            f"({option('boxes')} and {option('frame')})."
        )
    return result


def in_true_pixels_or_none(
    found: Predictions, box_format: BoxFormat | None, frame: Frame | None, source: str
) -> Predictions:
    """For matching by names, which needs no boxes. Those that would be refused would only mislead in a drawing."""
    with suppress(InputError):
        return in_true_pixels(found, box_format, frame, source)
    objects = found.scores.objects
    if objects.has_box.any():
        found = found.noting("The boxes are left out, since they could not be matched as they are written.")
    scores = replace(found.scores, objects=replace(objects, xyxy=np.full_like(objects.xyxy, np.nan)))
    return replace(found, scores=scores, frame=None, sizes=None, resized=None)


def _refuse_boxless(found: Predictions, source: str) -> None:
    """A list that mostly lacks its boxes is malformed throughout. Responses may lack any number but all."""
    objects, facts = found.scores.objects, found.provenance
    if objects.has_box.all() or objects.masks:
        return
    lacking = np.count_nonzero(~objects.has_box[found.scores.pairs.ends].all(axis=1))
    if not objects.has_box.any() or (not facts.responses and 2 * lacking > len(found.scores.pairs)):
        image = found.file_names[ragged.owners(objects.offsets)[objects.has_box.argmin()]]
        raise InputError(
            f"{source} has triplets without two boxes of four numbers, {lacking:,} of them, as in the image {image}. "
            f"Give each its boxes, or give {option('match', 'names')} to score triplets by their names alone."
        )


def _refuse_if_another_fits(
    found: Predictions, box_format: BoxFormat, frame: Frame | None, source: str
) -> None:
    some = found.take(np.flatnonzero(np.diff(found.scores.objects.offsets))[:_IMAGES_TRIED])
    scenes = some.scenes
    assert scenes is not None

    def objects_found(convention: tuple[BoxFormat, Frame | None]) -> int:
        with np.errstate(all="ignore"):
            return int(
                overlaps(scenes.objects, as_stated(some, *convention).objects_in(scenes.sizes)).is_found.sum()
            )

    own, total = objects_found((box_format, frame)), len(scenes.objects)
    to_beat = max(
        _FAR_BETTER * own, own + np.sqrt(total), FEW_FOUND * total
    )  # so that chance does not suffice
    if total <= to_beat:
        return
    # The first of equals wins, so that no option is named without need.
    others = [(other, its) for its in (frame, None, *FRAMES) for other in (box_format, *BOX_FORMATS)]
    best = max(dict.fromkeys(others), key=objects_found)
    if objects_found(best) > to_beat:
        options = [option("boxes", best[0])] * (best[0] != "xyxy") + [option("frame", best[1] or "")] * bool(
            best[1]
        )
        wanted = " and ".join(options) or f"neither {option('boxes')} nor {option('frame')}"
        only = "only " * bool(options and (box_format != "xyxy" or frame))
        raise InputError(
            f"The boxes of {source} seem to follow another convention. They find {own / total:.0%} of the true "
            f"objects as they are read now, and {objects_found(best) / total:.0%} with {wanted}. Give {only}{wanted} "
            "if that is how they were written. Otherwise write them as x1, y1, x2, y2 in pixels, with the width and "
            "height of the image that they refer to."
        )


def _refuse_outside_resized(found: Predictions, scenes: Scenes, source: str) -> None:
    assert found.resized
    objects = found.scores.objects
    owners = ragged.owners(objects.offsets)
    if (outside := (objects.xyxy[:, 2:] > 1.02 * found.frames(scenes.sizes)[owners]).any(axis=1)).any():
        raise InputError(
            f"{source} has boxes outside the image {scenes.file_names[owners[outside.argmax()]]} at a short "
            f"side of {found.resized[0]} and a long side of at most {found.resized[1]:,}, which its format "
            "implies. Test at that size, or save a plain .npz file with image_sizes."
        )


def _refuse_unscalable(before: Predictions, after: Predictions, scenes: Scenes, source: str) -> None:
    """An image without a size was given that of its true boxes' extent."""
    extents, objects = np.zeros_like(scenes.sizes), after.scores.objects
    np.maximum.at(extents, ragged.owners(scenes.objects.offsets), scenes.objects.xyxy[:, 2:])
    images = ragged.owners(objects.offsets)[
        (objects.xyxy != before.scores.objects.xyxy).any(axis=1) & objects.has_box
    ]
    if len(unscalable := images[(extents == scenes.sizes).all(axis=1)[images]]):
        raise InputError(
            f"{source} has boxes in a frame of its own, and its dataset does not say how large the image "
            f"{scenes.file_names[unscalable[0]]} is. Give the dataset its images' widths and heights."
        )
