"""SGG Lens's own prediction format: flat arrays in a NumPy `.npz`, laid out in docs/your-predictions.md."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

import msgspec
import numpy as np

from sgg_core import limits
from sgg_core.data.boxes import FRAMES
from sgg_core.data.dataset import SPLITS
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.masks import Masks
from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import AlphaSource, Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODES, Scores, Unknown
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.debias.populations import MAX_ALPHA
from sgg_core.errors import InputError
from sgg_core.formats.checks import WrongFile, check_counts, check_range, check_scores, whole_numbers
from sgg_core.formats.datasets.annotations import strings
from sgg_core.formats.mask_store import stored
from sgg_core.formats.names import numbered, stated_vocabulary
from sgg_core.formats.notes import Notes
from sgg_core.formats.npz import Arrays, opened
from sgg_core.formats.predictions.collecting import ImageScores, check_classes, collect, ground_truth_of
from sgg_core.formats.predictions.listed_names import as_triplets, copies_numbered
from sgg_core.formats.text import decode
from sgg_core.support import ragged
from sgg_core.support.progress import track
from sgg_core.workspace.migrations import facts_in_notes

SUFFIX = ".npz"
FORMAT_VERSION = 1
WANTED = "the arrays image_ids, objects_per_image, pairs_per_image, boxes, labels, pairs and scores"


def files(path: Path) -> list[Path]:
    return [path] if path.suffix.lower() == SUFFIX else []


def alpha_of(path: Path) -> int | None:
    with opened(path) as arrays:
        if "alpha" not in arrays:
            return None
        if not 0 <= (alpha := whole_numbers(arrays["alpha"], path).item()) <= MAX_ALPHA:
            raise InputError(f"{path} has alpha {alpha}; a population size is from 0 to {MAX_ALPHA}.")
        return alpha


def read(paths: list[Path], folder: Path) -> Predictions:
    path = paths[0]
    with opened(path) as arrays:
        if "format_version" in arrays and arrays["format_version"].item() > FORMAT_VERSION:
            raise WrongFile(f"{path} was written by a later SGG Lens. Upgrade to read it.")
        ids = arrays.words("image_ids")
        objects, pairs = (arrays.counts(name, len(ids)) for name in ("objects_per_image", "pairs_per_image"))
        check_counts(limits.PREDICTED_OBJECTS, objects, ids, path)
        columns, vocabulary = arrays.shape("scores")[-1], _vocabulary(arrays)
        if vocabulary and columns != len(vocabulary.predicates) + 1:
            raise InputError(
                f"{path} has {columns} columns of scores, where background and its "
                f"{len(vocabulary.predicates)} predicates make {len(vocabulary.predicates) + 1}."
            )
        masks = _masks(arrays, "mask_edges", "edges_per_object", ids, objects, folder)
        images = map(
            ImageScores,
            np.split(masks.xyxy, np.cumsum(objects)[:-1])
            if masks and "boxes" not in arrays
            else arrays.pieces("boxes", objects),
            arrays.pieces("labels", objects),
            arrays.pieces("object_scores", objects) if "object_scores" in arrays else map(np.ones, objects),
            arrays.pieces("pairs", pairs),
            arrays.pieces("scores", pairs),
        )
        provenance, notes, resized = _provenance(arrays), Notes(), arrays.numbers("resized_to", 2)
        scores = collect(images, ids, pairs, columns, path, folder, masks=masks, listed=provenance.listed)
        if vocabulary:
            check_classes(scores.objects, len(vocabulary.objects), ids, path)
        if not provenance.has_probabilities:
            vocabulary = vocabulary or numbered(int(scores.objects.labels.max(initial=0)) + 1, columns - 1)
            scores = as_triplets(scores, vocabulary.predicates, *_unknown(arrays, scores))
        scenes = (
            _ground_truth(arrays, ids, vocabulary or columns - 1, notes) if "triplets" in arrays else None
        )
        if scenes:
            true = np.diff(scenes.objects.offsets)
            scenes = scenes.with_masks(
                _masks(arrays, "true_mask_edges", "edges_per_true_object", ids, true, folder)
            )
        left_out = arrays.counts("left_out", len(ids)) > 0 if "left_out" in arrays else None
        if left_out is not None and np.diff(scores.pairs.offsets)[left_out].any():
            raise InputError(f"{path} has predictions for an image that it marks as left_out.")
        return Predictions(
            scores,
            provenance,
            vocabulary or Vocabulary((), ()),
            strings(ids, path) if scenes is None else scenes.file_names,
            scenes,
            None if scenes is None else left_out,
            _label_record(arrays, columns - 1) if "dlfe_batch_means" in arrays else None,
            frame=arrays.choice("box_frame", FRAMES),
            sizes=arrays.numbers("image_sizes", len(ids), 2),
            resized=None if resized is None else (int(resized[0]), int(resized[1])),
            # An export's objects were merged already, so any that look alike had different ids.
            has_ids="sgg_lens" in arrays
            and not provenance.has_probabilities
            and bool(copies_numbered(scores.objects).any()),
        ).noting(*notes.sentences())


def _masks(
    arrays: Arrays, name: str, counted_by: str, ids: list[str], objects: np.ndarray, folder: Path
) -> Masks | None:
    if name not in arrays and counted_by not in arrays:
        return None
    path, offsets = arrays.path, ragged.offsets_of(objects)
    check_counts(limits.MASKS, objects, ids, path)
    counts, sizes = (whole_numbers(arrays[each], path) for each in (counted_by, "mask_sizes"))
    if counts.shape != (offsets[-1],) or (counts < 0).any() or sizes.shape != (len(ids), 2):
        raise InputError(
            f"{path} needs one count in {counted_by} for each of its {offsets[-1]:,} objects, and a width and a "
            f"height in mask_sizes for each of its {len(ids):,} images."
        )

    def of_image(image: int, edges: np.ndarray) -> Masks:
        where, (width, height) = f"{path}, image {ids[image]},", sizes[image].tolist()
        limits.MASK_PIXELS.check(max(width * height, width, height), where)
        edges, lengths = whole_numbers(edges, where), counts[ragged.span(offsets, image)]
        is_first = np.isin(np.arange(len(edges)), ragged.offsets_of(lengths))
        rises = (np.diff(edges, prepend=-1) > 0) | is_first & (edges >= 0)
        if (
            (lengths % 2).any()
            or not rises.all()
            or edges.max(initial=0) > width * height
            or min(width, height) < 0
        ):
            raise InputError(
                f"{where} has {name} that do not fit masks of {width} × {height}. Each mask has an even number of "
                "them, which rise from 0 to at most its number of pixels."
            )
        return Masks.of_edges(np.split(edges, np.cumsum(lengths))[:-1], (width, height))

    pieces = arrays.pieces(name, np.diff(ragged.offsets_of(counts)[offsets]))
    return stored(map(of_image, track(range(len(ids)), "Reading masks"), pieces), folder, path, name)


def _provenance(arrays: Arrays) -> Provenance:
    """What an export recorded, and over that the facts that have arrays of their own."""
    notes = arrays.words("notes") if "notes" in arrays else []
    if "sgg_lens" in arrays:
        recorded = decode(arrays.words("sgg_lens")[0], Provenance, f"{arrays.path}, in sgg_lens,")
        recorded = replace(recorded, notes=tuple(notes))
    else:
        recorded = msgspec.convert(facts_in_notes(notes, "triplets" in arrays), Provenance)
    alpha, has_probabilities = alpha_of(arrays.path), arrays.flag("has_probabilities", True)
    return replace(
        recorded,
        mode=arrays.choice("mode", MODES),
        split=arrays.choice("split", SPLITS),
        simulated=arrays.flag("simulated", False),
        listed=recorded.listed or not has_probabilities,
        has_probabilities=has_probabilities,
        ranked=arrays.flag("ranked", True),
        alpha=alpha,
        alpha_source=None
        if alpha is None
        else arrays.choice("alpha_source", get_args(AlphaSource)) or "trained",
        populations=(arrays.choice("populations", ("psi", "context")) or "psi") if alpha else None,
    )


def _unknown(arrays: Arrays, scores: Scores) -> tuple[Unknown | None, np.ndarray]:
    """The triplets of unknown predicates, and the pair of each. Without names, a column stands for one."""
    if (table := arrays.numbers("unknown_scores", len(scores.pairs), -1)) is None:
        return None, np.empty(0, int)
    check_scores(table, f"{arrays.path}, in unknown_scores,")
    pairs, predicates = np.nonzero(table)
    values, names = table[pairs, predicates], [f"(unknown {n + 1})" for n in range(table.shape[1])]
    if "unknown_names" in arrays:
        names, predicates = (
            arrays.words("unknown_names"),
            whole_numbers(arrays["unknown_predicates"], arrays.path)[pairs],
        )
        check_range(predicates, len(names), arrays.path, "unknown predicate")
    return Unknown(tuple(names), predicates, values), pairs


def _vocabulary(arrays: Arrays) -> Vocabulary | None:
    if "object_names" not in arrays and "predicate_names" not in arrays:
        return None
    return stated_vocabulary(arrays.words("object_names"), arrays.words("predicate_names"), arrays.path)


def _ground_truth(arrays: Arrays, ids: list[str], vocabulary: Vocabulary | int, notes: Notes) -> Scenes:
    objects, triplets = (
        arrays.counts(name, len(ids)) for name in ("true_objects_per_image", "triplets_per_image")
    )
    check_counts(limits.OBJECTS, objects, ids, arrays.path)
    check_counts(limits.TRIPLETS, triplets, ids, arrays.path)
    named = "file_names" in arrays
    scenes = ground_truth_of(
        arrays.path,
        np.reshape(arrays.words("file_names"), len(ids)).tolist() if named else ids,
        arrays["image_sizes"].astype(np.float64).reshape(len(ids), 2),
        list(arrays.pieces("true_boxes", objects)),
        list(arrays.pieces("true_labels", objects)),
        list(arrays.pieces("triplets", triplets)),
        vocabulary,
        notes,
    )
    return replace(scenes, image_ids=strings(ids, arrays.path)) if named else scenes


def _label_record(arrays: Arrays, predicates: int) -> LabelRecord:
    means = arrays["dlfe_batch_means"].astype(np.float32)
    if means.shape[1:] != (predicates,) or np.isnan(means).all():
        raise InputError(f"{arrays.path}: dlfe_batch_means must have a row a batch and {predicates} columns.")
    check_scores(means[~np.isnan(means)], f"{arrays.path}, in dlfe_batch_means,")
    return LabelRecord.from_batches(means, arrays.numbers("dlfe_valid_share", predicates))
