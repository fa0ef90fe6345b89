"""Writes the plain `.npz` format, the scores a piece at a time."""

import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np
from numpy.lib import format as npy

from sgg_core.adjustment import Adjustment, Fitted, adjustment_of
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats.predictions.plain import FORMAT_VERSION, SUFFIX
from sgg_core.support import ragged
from sgg_core.support.progress import track
from sgg_core.workspace import folders

_FACTS_WITH_AN_ARRAY = (
    "mode",
    "split",
    "simulated",
    "has_probabilities",
    "ranked",
    "alpha",
    "alpha_source",
    "populations",
)


def save_predictions(
    path: str | Path,
    scores: Scores,
    images: Scenes | Sequence[str | int],
    *,
    vocabulary: Vocabulary | None = None,
    alpha: int | None = None,
    label_record: LabelRecord | None = None,
) -> None:
    """Write `scores` to a .npz file in the plain format.

    `images` are the photos' names in order or, for a file that stands alone, their true `Scenes`. `vocabulary` names
    the classes and predicates, `alpha` is that of P-Loss, and `label_record` is DLFE's. Raises `InputError` for
    another ending or another number of images.

    >>> from sgg_core import open_run
    >>> run = open_run("simulated:100")
    >>> save_predictions("mine.npz", run.trial().scores, run.scenes())
    """
    if Path(path).suffix.lower() != SUFFIX:
        raise InputError(f"{path} must end in {SUFFIX}.")
    if len(images) != len(scores):
        raise InputError(f"There are scores for {len(scores):,} images, but {len(images):,} are named.")
    provenance = Provenance(mode=scores.mode, alpha=alpha)
    if isinstance(images, Scenes):
        predictions = Predictions.of(scores, images, replace(provenance, own_ground_truth=True))
    else:
        predictions = Predictions(scores, provenance, file_names=np.array([str(name) for name in images]))
    predictions = replace(
        predictions, vocabulary=vocabulary or predictions.vocabulary, label_record=label_record
    )
    with folders.writing(Path(path)) as file:
        write(file, predictions, Adjustment.identity(scores.foreground.shape[1]))


def write(file: IO[bytes], predictions: Predictions, fitted: Fitted) -> None:
    """With the scores as `fitted` adjusts them."""
    scores = predictions.scores
    objects, pairs, true = scores.objects, scores.pairs, predictions.scenes and predictions.scenes.objects

    def ends(image: int) -> np.ndarray:
        return pairs.ends[ragged.span(pairs.offsets, image)] - objects.offsets[image]

    def adjusted(image: int) -> np.ndarray:
        rows = ragged.span(pairs.offsets, image)
        foreground = adjustment_of(fitted, image).apply(scores.foreground[rows])
        return np.column_stack([scores.background[rows], foreground])

    images, columns = range(len(scores)), scores.foreground.shape[1] + 1
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in _arrays(predictions).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(array), allow_pickle=False)
        for name, masks in (("mask_edges", objects.masks), ("true_mask_edges", true and true.masks)):
            if masks:
                _stream(archive, name, (int(np.diff(masks.spans).sum()),), "<i4", masks.each())
        _stream(archive, "pairs", (len(pairs), 2), "<i4", map(ends, images))
        _stream(
            archive, "scores", (len(pairs), columns), "<f4", map(adjusted, track(images, "Writing scores"))
        )


def _stream(
    archive: zipfile.ZipFile, name: str, shape: tuple[int, ...], dtype: str, pieces: Iterable[np.ndarray]
) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        npy.write_array_header_1_0(member, {"descr": dtype, "fortran_order": False, "shape": shape})
        for piece in pieces:
            member.write(piece.astype(dtype, copy=False).tobytes())


def _arrays(predictions: Predictions) -> dict[str, Any]:
    """All but the masks' edges, the pairs and their scores."""
    scores, provenance, scenes = predictions.scores, predictions.provenance, predictions.scenes
    arrays = {
        "format_version": FORMAT_VERSION,
        "image_ids": predictions.file_names,
        "objects_per_image": np.diff(scores.objects.offsets),
        "boxes": scores.objects.xyxy,
        "labels": scores.objects.labels,
        "object_scores": scores.objects.confidence,
        "pairs_per_image": np.diff(scores.pairs.offsets),
        "object_names": predictions.vocabulary.objects or None,
        "predicate_names": predictions.vocabulary.predicates or None,
        "left_out": predictions.left_out,
        "box_frame": predictions.frame,
        "image_sizes": predictions.sizes,
        "resized_to": predictions.resized,
        "sgg_lens": msgspec.json.encode(replace(provenance, notes=())),
        "notes": provenance.notes or None,
        **{name: getattr(provenance, name) for name in _FACTS_WITH_AN_ARRAY},
    }
    if unknown := scores.unknown:
        arrays |= {
            "unknown_scores": unknown.scores[:, None],
            "unknown_predicates": unknown.predicates,
            "unknown_names": unknown.names,
        }
    if scenes is not None:
        arrays |= _ground_truth_arrays(scenes)
    for name, objects in (
        ("edges_per_object", scores.objects),
        ("edges_per_true_object", scenes and scenes.objects),
    ):
        if objects and objects.masks:
            arrays[name] = np.diff(objects.masks.spans).ravel()
            sizes = arrays.setdefault("mask_sizes", np.zeros((len(scores), 2), np.int32))
            sizes[ragged.owners(objects.offsets)] = objects.masks.sizes
    if predictions.label_record:
        arrays |= _record_arrays(predictions.label_record)
    return {name: array for name, array in arrays.items() if array is not None}


def _ground_truth_arrays(scenes: Scenes) -> dict[str, Any]:
    ends = scenes.pairs.ends - scenes.objects.offsets[scenes.triplet_images, None]
    return {
        "image_ids": scenes.image_ids,
        "file_names": scenes.file_names,
        "image_sizes": scenes.sizes,
        "true_objects_per_image": np.diff(scenes.objects.offsets),
        "true_boxes": scenes.objects.xyxy,
        "true_labels": scenes.objects.labels,
        "triplets_per_image": np.diff(scenes.pairs.offsets),
        "triplets": np.column_stack([ends, scenes.predicates]).astype(np.int32),
    }


def _record_arrays(record: LabelRecord) -> dict[str, Any]:
    predicates = ragged.owners(record.offsets)
    means = np.full((np.diff(record.offsets).max(), len(record.valid_share)), np.nan, np.float32)
    means[np.arange(len(predicates)) - record.offsets[predicates], predicates] = record.means
    return {"dlfe_batch_means": means, "dlfe_valid_share": record.valid_share}
