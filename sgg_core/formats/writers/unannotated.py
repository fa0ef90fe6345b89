"""Predictions without their ground truth, perhaps adjusted: all scores, or each image's best triplets."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from sgg_core.adjustment import Adjustment
from sgg_core.data.predictions import ALREADY_ADJUSTED, UnannotatedPredictions
from sgg_core.errors import InputError
from sgg_core.evaluation.ranking import rank_triplets
from sgg_core.formats.datasets.annotations import photo_size
from sgg_core.formats.predictions import plain
from sgg_core.formats.writers import plain_writer
from sgg_core.formats.writers.adjustment_file import adjustment_for
from sgg_core.support import ragged
from sgg_core.workspace import folders

TRIPLETS = 100


def export_unannotated(
    predictions: UnannotatedPredictions, path: Path, adjustment: Path | None = None
) -> None:
    """A .npz is the plain format, and a .json or .jsonl a triplet list."""
    if (suffix := path.suffix.lower()) not in (plain.SUFFIX, ".json", ".jsonl"):
        raise InputError(f"{path} must end in .npz for all scores, or in .json or .jsonl for a triplet list.")
    identity = Adjustment.identity(len(predictions.vocabulary.predicates))
    factors = adjustment_for(predictions, adjustment) if adjustment else identity
    with folders.writing(path) as file:
        if suffix == plain.SUFFIX:
            notes = [f"{ALREADY_ADJUSTED} by {adjustment.name}."] if adjustment else []
            _write_plain(predictions, factors, notes, file)
        else:
            lines = [json.dumps(image) for image in _triplet_list(predictions, factors)]
            text = "\n".join(lines) if suffix == ".jsonl" else "[\n" + ",\n".join(lines) + "\n]"
            file.write(f"{text}\n".encode())


def _write_plain(
    predictions: UnannotatedPredictions, factors: Adjustment, notes: list[str], file: IO[bytes]
) -> None:
    arrays = plain_writer.name_arrays(predictions.vocabulary) | {
        **predictions.stated,
        "image_ids": predictions.file_names,
        "simulated": predictions.simulated,
        "has_probabilities": predictions.has_probabilities,
        "ranked": predictions.ranked,
        "notes": np.array([*notes, *predictions.notes], str),
    }
    if not np.isnan(predictions.sizes).all():
        arrays["image_sizes"] = predictions.sizes
    if predictions.resized:
        arrays["resized_to"] = predictions.resized
    plain_writer.write(file, predictions.scores, arrays, factors)


def _triplet_list(predictions: UnannotatedPredictions, factors: Adjustment) -> Iterator[dict[str, Any]]:
    """Under the graph constraint, unless the predictions are a model's own list: that is kept whole."""
    scores, names, is_list = predictions.scores, predictions.vocabulary, not predictions.has_probabilities
    listed = ragged.offsets_of(np.count_nonzero(scores.offered, axis=1)) if is_list else None
    most = TRIPLETS if listed is None else int(np.diff(listed[scores.pairs.offsets]).max())
    label = {"simulated": True} if predictions.simulated else {}
    ranking = rank_triplets(scores, factors, most, graph_constraint=not is_list)
    for image, file_name in enumerate(predictions.file_names.tolist()):
        frame, scale = _frame(predictions, image)
        rows = ragged.span(ranking.offsets, image)
        ends = scores.pairs.ends[ranking.pairs[rows]]
        boxes = (scores.objects.xyxy[ends].astype(float) * scale).round(5).tolist()
        columns = scores.objects.labels[ends].tolist(), boxes, ranking.predicates[rows], ranking.scores[rows]
        triplets = [
            {
                "subject": names.objects[subject],
                "subject_box": subject_box,
                "predicate": names.predicates[predicate] if predicate >= 0 else "(unknown)",
                "object": names.objects[object_],
                "object_box": object_box,
            }
            | ({"score": float(str(score))} if predictions.ranked else {})  # str gives a float32's own digits
            for (subject, object_), (subject_box, object_box), predicate, score in zip(*columns)
        ]
        yield {"image": file_name, **frame, **label, "triplets": triplets}


def _frame(predictions: UnannotatedPredictions, image: int) -> tuple[dict[str, Any], np.ndarray]:
    """What an image's entry says of its boxes, and the factors that take them there: to the photo, if possible."""
    if not np.isnan(size := predictions.sizes[image]).any():
        return {"width": float(size[0]), "height": float(size[1])}, np.ones(4)
    if not predictions.resized:
        return {}, np.ones(4)
    width, height = photo_size(predictions.photo(image))
    if not width:
        return {"resized_to": predictions.resized}, np.ones(4)
    scale = np.divide((width, height), predictions.frame(image, (width, height)))
    return {"width": width, "height": height}, np.tile(scale, 2)
