"""A prediction file, with a dataset if there is one, into `Predictions`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import SPLITS, Dataset
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.objects import Objects, Pairs
from sgg_core.data.predictions import Predictions, resized_frames
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode, Scores
from sgg_core.errors import InputError
from sgg_core.formats.datasets.cleaning import UNKNOWN_SIZE
from sgg_core.formats.names import labels_in, vocabulary_of
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions import alignment, naming, pairing
from sgg_core.formats.predictions.collecting import ImageScores, collect
from sgg_core.formats.predictions.copies import Copies
from sgg_core.formats.predictions.raw import NoGroundTruth, RawPredictions
from sgg_core.support import ragged

_FEW_IMAGES = 100  # nobody samples a split to save so few


def resolve(
    found: RawPredictions, copies: Copies, source: str, dataset: Dataset | None, mode: Mode | None
) -> Predictions:
    """The scores are copied only if they must be moved or merged."""
    if found.truth is None and dataset is None:
        raise NoGroundTruth(
            f"{source} holds no ground truth, which metrics need. Name the dataset that it predicts (--data). "
            "Without one, it can be drawn (graph --predictions), browsed (data import) and exported."
        )
    dataset = dataset and naming.without_background(pairing.as_scored(dataset, found), found)
    found = naming.with_list_names(found, dataset, source, copies)
    background = naming.background_notes(dataset)
    notes, readings = Notes((*found.notes, *background)), naming.readings(found, dataset, source)
    if found.truth is not None:
        own = naming.most_familiar(found.truth, readings, dataset, source)
        named = replace(found.truth, vocabulary=own)
        scenes, images, split = _own_ground_truth(named, dataset, source, notes)
        objects = _in_true_pixels(found, images, scenes, None, source)
    else:
        assert dataset is not None
        scenes, images, split = pairing.pair_up(found, dataset, source, notes)
        objects = _in_true_pixels(found, images, scenes, dataset, source)
        own = naming.best_fitting(objects, scenes, readings)

    vocabulary = own
    if dataset is not None:
        # A model may know object classes that the dataset lacks.
        vocabulary = vocabulary_of(dataset.vocabulary.objects + own.objects, dataset.vocabulary.predicates)
    scenes, columns = scenes.relabelled(vocabulary), labels_in(own.predicates, vocabulary.predicates)
    objects = replace(objects, labels=labels_in(vocabulary.objects, own.objects)[objects.labels])
    scores = replace(_moved(found.scores, images, columns, copies, source), objects=objects)
    is_list, stated = found.listed is not None, mode or found.mode
    if is_list and dataset and split:
        scenes, scores = _with_unlisted(scenes, scores, dataset.splits[split].relabelled(vocabulary), notes)
    if found.truth is None and found.file_names is not None and dataset and split:
        total = len(dataset.splits[split])
        notes.say(f"Scored on {len(scenes):,} of the {total:,} {split} images of {dataset.name}.")
    scores = alignment.in_mode(scores, scenes, stated, source, copies, notes, is_list)
    if found.truth is None:
        alignment.check_objects(scores, scenes, stated, source, notes, is_list)
    return Predictions(
        source,
        scenes,
        scores,
        found.alpha,
        found.label_record and _reordered(found.label_record, columns),
        notes.sentences(),
        split or found.split,
        found.simulated,
        found.has_probabilities,
        found.ranked,
        dataset,
        found.alpha_source,
        found.populations,
    )


def _own_ground_truth(
    scenes: Scenes, dataset: Dataset | None, source: str, notes: Notes
) -> tuple[Scenes, np.ndarray, str | None]:
    """The images that have a relation, their positions in the file, and the split that holds them all."""
    related = np.diff(scenes.pairs.offsets) > 0
    if not related.any():
        raise NoGroundTruth(
            f"{source} has no image with a true relation, so there is nothing to score. Test the model on "
            "annotated images, or draw these predictions (graph --predictions)."
        )
    notes.count("Images left out for having no relation", ~related)
    scenes = scenes.take(np.flatnonzero(related))
    splits = dataset.splits if dataset else {}
    held = {name: scenes.among(split.keys).sum() for name, split in splits.items()}
    if dataset and dataset.simulated and not any(held.values()):
        raise InputError(
            f"{source} does not predict the simulated scenes of {dataset.name}, so it cannot take their "
            "training counts. Name its own dataset, or none."
        )
    split = next((name for name in reversed(SPLITS) if held.get(name) == len(scenes)), None)
    if split is None:
        notes.count("Images of the file that are in the dataset's val split", held.get("val", 0))
    return scenes, np.flatnonzero(related), split


def _in_true_pixels(
    found: RawPredictions, images: np.ndarray, scenes: Scenes, dataset: Dataset | None, source: str
) -> Objects:
    objects = found.scores.objects.take(images)
    frames = np.full(scenes.sizes.shape, np.nan) if found.sizes is None else found.sizes[images]
    if (unusable := ((frames <= 0) | np.isinf(frames)).any(axis=1)).any():
        name = scenes.file_names[unusable.argmax()]
        raise InputError(f"{source} gives the image {name} a size that is not positive. Correct it.")
    if found.resized:
        frames = np.where(np.isnan(frames), resized_frames(scenes.sizes, *found.resized), frames)
        owners = ragged.owners(objects.offsets)
        if (outside := (objects.xyxy[:, 2:] > 1.02 * frames[owners]).any(axis=1)).any():
            raise InputError(
                f"{source} has boxes outside the image {scenes.file_names[owners[outside.argmax()]]} at a short "
                f"side of {found.resized[0]} and a long side of at most {found.resized[1]:,}, which its format "
                "implies. Test at that size, or save a plain .npz file with image_sizes."
            )
    if dataset and any(note.startswith(UNKNOWN_SIZE) for note in dataset.notes):
        extents = np.zeros_like(scenes.sizes)
        np.maximum.at(extents, ragged.owners(scenes.objects.offsets), scenes.objects.xyxy[:, 2:])
        is_own_frame = (frames != scenes.sizes).any(axis=1) & (frames[:, 0] > 0)
        if (unscalable := is_own_frame & (extents == scenes.sizes).all(axis=1)).any():
            raise InputError(
                f"{source} has boxes in a frame of its own, and {dataset.name} does not say how large the image "
                f"{scenes.file_names[unscalable.argmax()]} is. Give the dataset its images' widths and heights."
            )
    return alignment.rescaled(objects, frames, scenes.sizes)


def _moved(scores: Scores, images: np.ndarray, columns: np.ndarray, copies: Copies, source: str) -> Scores:
    if len(images) == len(scores) and (np.diff(columns) > 0).all():
        return scores

    def one(image: int) -> ImageScores:
        objects, rows = ragged.span(scores.objects.offsets, image), ragged.span(scores.pairs.offsets, image)
        return ImageScores(
            scores.objects.xyxy[objects],
            scores.objects.labels[objects],
            scores.objects.confidence[objects],
            scores.pairs.ends[rows] - objects.start,
            np.column_stack([scores.background[rows], scores.foreground[rows][:, columns]]),
        )

    def copy(folder: Path | None) -> Scores:
        counts, names = np.diff(scores.pairs.offsets)[images], images.astype(str).tolist()
        moved = collect(map(one, images), names, counts, len(columns) + 1, source, folder)
        if scores.unknown is None:
            return moved
        return replace(moved, unknown=scores.unknown[ragged.gather(scores.pairs.offsets, images)[0]])

    return copies.keep(copy, images, columns)


def _with_unlisted(scenes: Scenes, scores: Scores, split: Scenes, notes: Notes) -> tuple[Scenes, Scores]:
    """A list has no row for an image without predictions. One of a small part of a large split is a sample."""
    listed = pairing.positions_of(scenes.file_names, split)
    unlisted = np.setdiff1d(np.arange(len(split)), listed)
    if is_sample := len(unlisted) > max(len(listed), _FEW_IMAGES):
        notes.say(
            "The list names fewer than half of the split's images, so it is taken for a sample. If the model found "
            "nothing in the others, list them with no triplets, and they score 0."
        )
    if is_sample or not len(unlisted):
        return scenes, scores
    notes.count(
        f"Images that the list leaves out, such as {split.file_names[unlisted[0]]}, and that score 0",
        len(unlisted),
    )
    object_offsets, pair_offsets = (
        np.pad(part.offsets, (0, len(unlisted)), "edge") for part in (scores.objects, scores.pairs)
    )
    objects, pairs = replace(scores.objects, offsets=object_offsets), Pairs(pair_offsets, scores.pairs.ends)
    return split.take(np.r_[listed, unlisted]), replace(scores, objects=objects, pairs=pairs)


def _reordered(record: LabelRecord, columns: np.ndarray) -> LabelRecord:
    rows, offsets = ragged.gather(record.offsets, columns)
    return LabelRecord(offsets, record.means[rows], record.valid_share[columns])
