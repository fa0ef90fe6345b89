"""The true graphs that a prediction file carries."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core import limits
from sgg_core.data.scenes import Scenes
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.formats.checks import check_counts, whole_numbers
from sgg_core.formats.datasets import cleaning
from sgg_core.formats.datasets.annotations import Annotations, images_of, rows_of_positions
from sgg_core.formats.datasets.identity import photo_ids
from sgg_core.formats.names import numbered
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions.collecting import check_labels


def ground_truth_of(
    path: Path,
    file_names: Sequence[str],
    sizes: np.ndarray,
    xyxy: Sequence[Any],
    labels: Sequence[Any],
    triplets: Sequence[Any],
    vocabulary: Vocabulary | int,
    notes: Notes,
    first_label: int = 0,
) -> Scenes:
    """From one array an image; a triplet is (subject, object, predicate). No box is clipped.

    A file without names gives its number of predicates as the `vocabulary`.
    """
    labels, triplets = [np.asarray(part) for part in labels], [np.asarray(part) for part in triplets]
    object_counts, triplet_counts = [part.size for part in labels], [len(part) for part in triplets]
    check_counts(limits.OBJECTS, object_counts, file_names, path)
    check_counts(limits.TRIPLETS, triplet_counts, file_names, path)
    flat_labels = whole_numbers(np.concatenate(labels), path)
    check_labels(flat_labels, first_label, path)
    if isinstance(vocabulary, int):
        vocabulary = numbered(int(flat_labels.max(initial=0)) + 1, vocabulary)
    flat = whole_numbers(np.concatenate([part.reshape(len(part), 3) for part in triplets]), path)
    found = Annotations(
        path,
        "test",
        file_names,
        sizes,
        vocabulary.objects,
        vocabulary.predicates,
        images_of(object_counts),
        np.concatenate([np.asarray(part).reshape(count, 4) for part, count in zip(xyxy, object_counts)]),
        flat_labels - first_label,
        rows_of_positions(flat[:, :2], triplet_counts, object_counts, path, file_names),
        flat[:, 2] - first_label,
    )
    scenes = cleaning.to_scenes(found, vocabulary, notes, clip=False)
    return replace(scenes, image_ids=photo_ids([found], scenes, np.full(len(scenes), "test"), notes))
