"""Lists of zero-shot triplets, as Scene-Graph-Benchmark has them: subject class, object class, predicate."""

import json
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.errors import InputError
from sgg_core.formats import torch_file
from sgg_core.formats.zero_shot_list import read_rows
from sgg_core.runs.run import Run
from sgg_core.workspace import folders

_WANTED = (
    "It was taken for a zero-shot list: a JSON list or a torch tensor whose rows are subject class, object class "
    "and predicate, counted from 1. Give the benchmark's zeroshot_triplet.pytorch, or write a dataset's own "
    "with: sgg-lens data zero-shot"
)


def read_zero_shot(path: Path, run: Run) -> np.ndarray:
    """As triplet codes of the run's vocabulary."""
    vocabulary = run.dataset.vocabulary if run.dataset else run.vocabulary
    try:
        rows = read_rows(path)
    except InputError as error:
        raise InputError(f"{error} {_WANTED}") from error
    # The rows count the dataset's own names, even a first predicate that is taken for background here.
    background = int(bool(run.dataset and run.dataset.background))
    shape = len(vocabulary.objects), len(vocabulary.objects), len(vocabulary.predicates) + background
    if (astray := ((rows < 1) | (rows > shape)).any(axis=1)).any():
        raise InputError(
            f"{path}: {rows[astray.argmax()].tolist()} points nowhere, as there are {shape[0]} classes and "
            f"{shape[2]} predicates. {_WANTED}"
        )
    subjects, objects, predicates = (rows[rows[:, 2] > background] - [1, 1, 1 + background]).T
    object_label, predicate_label = vocabulary.positions_in(run.vocabulary)
    return run.vocabulary.triplet_codes(
        object_label[subjects], predicate_label[predicates], object_label[objects]
    )


def write_zero_shot(dataset: Dataset, path: Path, split: str = "test") -> int:
    """The kinds of triplet that a split has and the training split lacks. Returns their number."""
    if path.suffix.lower() not in (".json", *torch_file.SUFFIXES):
        raise InputError(f"{path} must end in .json or, for Scene-Graph-Benchmark, in .pytorch.")
    scenes, training = dataset.split(split), dataset.split("train")
    unseen = np.setdiff1d(scenes.triplet_codes, training.keep(~training.among(scenes.keys)).triplet_codes)
    subjects, predicates, objects = dataset.vocabulary.triplet_classes(unseen)
    rows = np.column_stack([subjects, objects, predicates]) + 1
    with folders.writing(path) as file:
        if path.suffix.lower() == ".json":
            file.write(json.dumps(rows.tolist()).encode())
        else:
            import torch

            # Every version of torch reads the legacy container.
            torch.save(torch.from_numpy(rows), file, _use_new_zipfile_serialization=False)
    return len(rows)
