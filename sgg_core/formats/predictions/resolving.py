"""A prediction file, with a dataset if there is one, into `Predictions`."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import SPLITS, Dataset
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.predictions import Predictions
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODE_NAMES, Mode, Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats.names import labels_in, vocabulary_of
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions import alignment
from sgg_core.formats.predictions.collecting import ImageScores, collect
from sgg_core.formats.predictions.naming import own_vocabulary
from sgg_core.formats.predictions.pairing import pair_up
from sgg_core.formats.predictions.raw import RawPredictions
from sgg_core.support import ragged
from sgg_core.workspace import cache


def resolve(
    found: RawPredictions, key: tuple[object, ...], source: str, dataset: Dataset | None, mode: Mode | None
) -> Predictions:
    """`key` changes with the file. The scores are copied only if images or columns must move."""
    notes = Notes(found.notes)
    own = own_vocabulary(found, dataset, source)
    if found.truth is not None:
        truth, images, split = _own_truth(replace(found.truth, vocabulary=own), dataset, source, notes)
    elif dataset is not None:
        truth, images, split = pair_up(found, dataset, source, notes)
    else:
        raise InputError(f"{source} holds no true graphs. Say which dataset it predicts (--data).")

    vocabulary = own
    if dataset is not None:
        # A model may know object classes that the dataset lacks.
        vocabulary = vocabulary_of(dataset.vocabulary.objects + own.objects, dataset.vocabulary.predicates)
    truth = truth.relabelled(vocabulary)
    columns = labels_in(own.predicates, vocabulary.predicates)
    scores = _relabelled(_moved(found.scores, images, columns, key, source), own, vocabulary)

    if found.sizes is not None:
        scores = alignment.rescaled(scores, found.sizes[images], truth, source)
    elif found.resized is not None:
        frames = alignment.resized_frames(truth.sizes, *found.resized)
        alignment.check_frames(scores, frames, found.resized, source)
        scores = alignment.rescaled(scores, frames, truth, source)
    stated = mode or found.mode
    if stated and (shown := alignment.shown_mode(scores.objects, truth)) != stated:
        notes.say(
            f"Scored as {MODE_NAMES[stated]}, as stated, but its objects look like {MODE_NAMES[shown]}."
        )
    scores = alignment.in_mode(scores, truth, stated, source)
    if found.truth is None and scores.mode != "predcls" and not stated:
        alignment.check_objects(scores, truth, source)
    record = found.label_record and _reordered(found.label_record, columns)
    split = split or found.split
    return Predictions(
        source, truth, scores, found.alpha, record, notes.sentences(), split, found.simulated, dataset=dataset
    )


def _own_truth(
    truth: Scenes, dataset: Dataset | None, source: str, notes: Notes
) -> tuple[Scenes, np.ndarray, str | None]:
    """The images that have a relation, their positions in the file, and the split that holds them all."""
    related = np.diff(truth.pairs.offsets) > 0
    if not related.any():
        raise InputError(f"{source} has no image with a true relation, so there is nothing to score.")
    notes.count("Images left out for having no relation", ~related)
    truth = truth.take(np.flatnonzero(related))
    held = (
        {split: truth.among(scenes.keys).sum() for split, scenes in dataset.splits.items()} if dataset else {}
    )
    if dataset and dataset.simulated and not any(held.values()):
        raise InputError(
            f"{source} does not predict the simulated scenes of {dataset.name}, so it cannot take their "
            "training counts. Name its own dataset, or none."
        )
    split = next((name for name in reversed(SPLITS) if held.get(name) == len(truth)), None)
    if split is None:
        notes.count("Images of the file that are in the dataset's val split", held.get("val", 0))
    return truth, np.flatnonzero(related), split


def _moved(
    scores: Scores, images: np.ndarray, columns: np.ndarray, key: tuple[object, ...], source: str
) -> Scores:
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

    def copy(folder: Path) -> Scores:
        counts = np.diff(scores.pairs.offsets)[images]
        return collect(
            map(one, images), images.astype(str).tolist(), counts, len(columns) + 1, source, folder
        )

    moves = hashlib.sha256(images.tobytes()).hexdigest(), columns.tolist()
    return cache.cached(Scores, (key, moves), copy, source=(source, moves))


def _relabelled(scores: Scores, own: Vocabulary, vocabulary: Vocabulary) -> Scores:
    labels = labels_in(vocabulary.objects, own.objects)[scores.objects.labels]
    return replace(scores, objects=replace(scores.objects, labels=labels))


def _reordered(record: LabelRecord, columns: np.ndarray) -> LabelRecord:
    rows, offsets = ragged.gather(record.offsets, columns)
    return LabelRecord(offsets, record.means[rows], record.valid_share[columns])
