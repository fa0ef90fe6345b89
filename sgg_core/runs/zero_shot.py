"""A user's own list of zero-shot triplets."""

from pathlib import Path

import numpy as np

from sgg_core.errors import InputError
from sgg_core.formats.text import read_json
from sgg_core.runs.run import Run


def read_zero_shot(path: Path, run: Run) -> np.ndarray:
    """Triplet codes from a JSON list of [subject class, object class, predicate], counted from 1."""
    vocabulary = run.dataset.vocabulary if run.dataset else run.vocabulary
    rows = read_json(path, list[tuple[int, int, int]])
    sizes = len(vocabulary.objects), len(vocabulary.objects), len(vocabulary.predicates)
    for row in rows:
        if not all(1 <= label <= size for label, size in zip(row, sizes)):
            raise InputError(
                f"{path}: {list(row)} points nowhere. Entries are [subject class, object class, predicate] "
                f"counted from 1, and there are {sizes[0]} classes and {sizes[2]} predicates."
            )
    subjects, objects, predicates = np.array(rows, np.int64).reshape(-1, 3).T - 1
    object_label, predicate_label = vocabulary.positions_in(run.vocabulary)
    return run.vocabulary.triplet_codes(
        object_label[subjects], predicate_label[predicates], object_label[objects]
    )
