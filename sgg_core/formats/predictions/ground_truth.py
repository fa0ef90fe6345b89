"""The true graphs that a prediction file carries."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core import limits
from sgg_core.data.scenes import Scenes
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.formats.checks import whole_numbers
from sgg_core.formats.datasets import cleaning
from sgg_core.formats.datasets.annotations import Annotations, rows_of_positions
from sgg_core.formats.datasets.identity import photo_ids
from sgg_core.formats.notes import Notes
from sgg_core.formats.predictions.collecting import check_labels
from sgg_core.support import ragged


def truth_of(
    path: Path,
    file_names: Sequence[str],
    sizes: np.ndarray,
    xyxy: Sequence[Any],
    labels: Sequence[Any],
    triplets: Sequence[Any],
    vocabulary: Vocabulary,
    notes: Notes,
    first_label: int = 0,
) -> Scenes:
    """From one array an image; a triplet is (subject, object, predicate). No box is clipped."""
    labels, triplets = [np.asarray(part) for part in labels], [np.asarray(part) for part in triplets]
    object_counts, triplet_counts = [part.size for part in labels], [len(part) for part in triplets]
    limits.OBJECTS.check(max(object_counts), path)
    limits.TRIPLETS.check(max(triplet_counts), path)
    flat_labels = whole_numbers(np.concatenate(labels), path)
    check_labels(flat_labels, first_label, path)
    flat = whole_numbers(np.concatenate([part.reshape(len(part), 3) for part in triplets]), path)
    found = Annotations(
        path,
        "test",
        file_names,
        sizes,
        vocabulary.objects,
        vocabulary.predicates,
        ragged.owners(ragged.offsets_of(object_counts)),
        np.concatenate([np.asarray(part).reshape(count, 4) for part, count in zip(xyxy, object_counts)]),
        flat_labels - first_label,
        rows_of_positions(flat[:, :2], triplet_counts, object_counts, path),
        flat[:, 2] - first_label,
    )
    scenes = cleaning.to_scenes(found, vocabulary, notes, clip=False)
    return replace(scenes, image_ids=photo_ids([found], scenes, np.full(len(scenes), "test"), notes))
