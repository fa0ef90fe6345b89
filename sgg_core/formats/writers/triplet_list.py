"""Predictions as a triplet list, in JSON or JSON Lines."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import msgspec
import numpy as np

from sgg_core.adjustment import Fitted
from sgg_core.data.boxes import resized_frames
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Provenance
from sgg_core.evaluation.ranking import rank_triplets
from sgg_core.formats.datasets.annotations import photo_size
from sgg_core.formats.predictions.listed_names import copies_numbered
from sgg_core.formats.predictions.merging import distinct
from sgg_core.support import ragged

TRIPLETS = 100


def write(file: IO[bytes], predictions: Predictions, fitted: Fitted, as_lines: bool) -> None:
    """Each image's best triplets under the graph constraint or, if the predictions are a list, that list whole."""
    if predictions.provenance.has_probabilities:
        predictions = replace(predictions, scores=distinct(predictions)).stating(cut_to=TRIPLETS)
    lines = [json.dumps(image) for image in _images(predictions, fitted)]
    text = "\n".join(lines) if as_lines else "[\n" + ",\n".join(lines) + "\n]"
    file.write(f"{text}\n".encode())


def _images(predictions: Predictions, fitted: Fitted) -> Iterator[dict[str, Any]]:
    scores, provenance, classes = predictions.scores, predictions.provenance, predictions.vocabulary.objects
    objects, is_list, most = scores.objects, not provenance.has_probabilities, TRIPLETS
    have_boxes, numbers = objects.has_box, np.zeros(len(objects), int)
    if is_list:
        numbers = copies_numbered(objects)
        most = int(
            np.diff(ragged.offsets_of(np.count_nonzero(scores.offered, axis=1))[scores.pairs.offsets]).max()
        )
    ranking = rank_triplets(scores, fitted, most, None if is_list else 1)
    predicates = predictions.predicate_names(ranking.pairs, ranking.predicates)
    # Every entry states the provenance, so that it outlasts cutting the file. Only the first lists fitting images.
    adjustments = tuple(replace(each, images=None) for each in provenance.adjustments)
    facts, briefly = _facts(provenance), _facts(replace(provenance, adjustments=adjustments))
    for image, file_name in enumerate(predictions.file_names.tolist()):
        if predictions.left_out is not None and predictions.left_out[image]:
            continue
        frame, scale = _frame(predictions, image)
        rows, own = ragged.span(ranking.offsets, image), ragged.span(objects.offsets, image)
        ends = (scores.pairs.ends[ranking.pairs[rows]] - own.start).tolist()
        names = [
            classes[label] + f".{number}" * bool(number)
            for label, number in zip(objects.labels[own], numbers[own])
        ]
        boxes = (objects.xyxy[own].astype(float) * scale).round(5).tolist()
        boxes = [box if has_box else None for box, has_box in zip(boxes, have_boxes[own])]
        triplets = [
            {
                "subject": names[subject],
                "subject_box": boxes[subject],
                "predicate": predicate,
                "object": names[object_],
                "object_box": boxes[object_],
            }
            | ({"score": float(str(score))} if provenance.ranked else {})  # str gives a float32's own digits
            for (subject, object_), predicate, score in zip(ends, predicates[rows], ranking.scores[rows])
        ]
        entry = {"image": file_name, **frame, **({"sgg_lens": facts} if facts else {}), "triplets": triplets}
        if (
            is_list
            and scores.mode in (None, "sgdet")
            and (others := set(range(len(names))).difference(*ends))
        ):
            entry["other_objects"] = [(names[row], boxes[row]) for row in sorted(others)]
        yield entry
        facts = briefly


_EVIDENT = ("model", "listed", "has_probabilities", "ranked", "notes")  # or said in another way


def _facts(provenance: Provenance) -> dict[str, Any]:
    stated, plain = msgspec.to_builtins(provenance), msgspec.to_builtins(Provenance())
    return {name: value for name, value in stated.items() if value != plain[name] and name not in _EVIDENT}


def _frame(predictions: Predictions, image: int) -> tuple[dict[str, Any], np.ndarray]:
    """What an image's entry says of its boxes, and the factors that take them there: to the photo, if possible."""
    if predictions.frame:
        return {"box_frame": predictions.frame}, np.ones(4)
    if predictions.sizes is not None and not np.isnan(size := predictions.sizes[image]).any():
        return {"width": float(size[0]), "height": float(size[1])}, np.ones(4)
    if not predictions.resized:
        return {}, np.ones(4)
    size = np.array([photo_size(predictions.photo(image))])
    if not size.all():
        return {"resized_to": predictions.resized}, np.ones(4)
    scale = size / resized_frames(size, *predictions.resized)
    return {"width": size[0, 0].item(), "height": size[0, 1].item()}, np.tile(scale[0], 2)
