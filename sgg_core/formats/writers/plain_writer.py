"""Writes the plain `.npz` format, the scores a piece at a time."""

import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from sgg_core.adjustment import Adjustment, Fitted, adjustment_of
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats.predictions.plain import FORMAT_VERSION, SUFFIX
from sgg_core.support import ragged
from sgg_core.support.progress import track
from sgg_core.workspace import folders


def save_predictions(
    path: str | Path,
    scores: Scores,
    images: Scenes | Sequence[str | int],
    *,
    vocabulary: Vocabulary | None = None,
    alpha: int | None = None,
    label_record: LabelRecord | None = None,
) -> None:
    """`images` are the photos' names in order or, for a file that stands alone, their true `Scenes`."""
    if Path(path).suffix.lower() != SUFFIX:
        raise InputError(f"{path} must end in {SUFFIX}.")
    if len(images) != len(scores):
        raise InputError(f"There are scores for {len(scores):,} images, but {len(images):,} are named.")
    if isinstance(images, Scenes):
        arrays = ground_truth_arrays(images)
    else:
        arrays = {"image_ids": [str(name) for name in images]}
    if vocabulary:
        arrays |= name_arrays(vocabulary)
    if scores.mode:
        arrays["mode"] = scores.mode
    if alpha is not None:
        arrays["alpha"] = alpha
    if label_record:
        arrays |= record_arrays(label_record)
    with folders.writing(Path(path)) as file:
        write(file, scores, arrays, Adjustment.identity(scores.foreground.shape[1]))


def ground_truth_arrays(scenes: Scenes) -> dict[str, Any]:
    ends = scenes.pairs.ends - scenes.objects.offsets[scenes.triplet_images, None]
    return name_arrays(scenes.vocabulary) | {
        "image_ids": scenes.image_ids,
        "file_names": scenes.file_names,
        "image_sizes": scenes.sizes,
        "true_objects_per_image": np.diff(scenes.objects.offsets),
        "true_boxes": scenes.objects.xyxy,
        "true_labels": scenes.objects.labels,
        "triplets_per_image": np.diff(scenes.pairs.offsets),
        "triplets": np.column_stack([ends, scenes.predicates]).astype(np.int32),
    }


def write(file: IO[bytes], scores: Scores, arrays: dict[str, Any], fitted: Fitted) -> None:
    """The scores as `fitted` adjusts them, with whatever other `arrays` describe them."""
    objects, pairs = scores.objects, scores.pairs
    arrays = arrays | {
        "format_version": FORMAT_VERSION,
        "objects_per_image": np.diff(objects.offsets),
        "boxes": objects.xyxy,
        "labels": objects.labels,
        "object_scores": objects.confidence,
        "pairs_per_image": np.diff(pairs.offsets),
    }

    if scores.unknown is not None:
        arrays["unknown_scores"] = scores.unknown

    def ends(image: int) -> np.ndarray:
        return pairs.ends[ragged.span(pairs.offsets, image)] - objects.offsets[image]

    def adjusted(image: int) -> np.ndarray:
        rows = ragged.span(pairs.offsets, image)
        foreground = adjustment_of(fitted, image).apply(scores.foreground[rows])
        return np.column_stack([scores.background[rows], foreground])

    images, columns = range(len(scores)), scores.foreground.shape[1] + 1
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(array), allow_pickle=False)
        _stream(archive, "pairs", (len(pairs), 2), "<i4", map(ends, images))
        _stream(
            archive, "scores", (len(pairs), columns), "<f4", map(adjusted, track(images, "Writing scores"))
        )


def _stream(
    archive: zipfile.ZipFile, name: str, shape: tuple[int, int], dtype: str, pieces: Iterable[np.ndarray]
) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        npy.write_array_header_1_0(member, {"descr": dtype, "fortran_order": False, "shape": shape})
        for piece in pieces:
            member.write(piece.astype(dtype, copy=False).tobytes())


def name_arrays(vocabulary: Vocabulary) -> dict[str, Any]:
    return {"object_names": vocabulary.objects, "predicate_names": vocabulary.predicates}


def record_arrays(record: LabelRecord) -> dict[str, Any]:
    predicates = ragged.owners(record.offsets)
    means = np.full((np.diff(record.offsets).max(), len(record.valid_share)), np.nan, np.float32)
    means[np.arange(len(predicates)) - record.offsets[predicates], predicates] = record.means
    return {"dlfe_batch_means": means, "dlfe_valid_share": record.valid_share}
