"""Lists of zero-shot triplets, as Scene-Graph-Benchmark has them: subject class, object class, predicate."""

import json
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.errors import InputError
from sgg_core.formats import torch_file
from sgg_core.formats.checks import expecting, whole_numbers
from sgg_core.formats.datasets.annotations import find
from sgg_core.formats.predictions.naming import background_notes
from sgg_core.formats.text import Position, read_json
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
        rows = _rows(path)
    except InputError as error:
        raise InputError(f"{error} {_WANTED}") from error
    # SGG-Benchmark numbers classes by their ids, and leaves out a predicate with id 0.
    by_place = np.arange(1, len(vocabulary.objects) + 1)
    classes = [find(rows[:, :2], np.array(ids)) for ids in (by_place, vocabulary.category_ids or by_place)]
    firsts = (1, 2) if background_notes(run.dataset) else (1,)
    readings = [np.column_stack([ends, rows[:, 2] - first]) for ends in classes for first in firsts]
    astray = [((each < 0).any(axis=1)) | (each[:, 2] >= len(vocabulary.predicates)) for each in readings]
    if all(map(np.any, astray)):
        raise InputError(
            f"{path}: {rows[astray[0].argmax()].tolist()} points nowhere, as there are {len(vocabulary.objects)} "
            f"classes and {len(vocabulary.predicates)} predicates. {_WANTED}"
        )
    object_label, predicate_label = vocabulary.positions_in(run.vocabulary)
    codes = [
        run.vocabulary.triplet_codes(
            object_label[each[:, 0]], predicate_label[each[:, 2]], object_label[each[:, 1]]
        )
        for each, wrong in zip(readings, astray)
        if not wrong.any()
    ]
    return max(codes, key=lambda each: np.isin(each, run.scenes().triplet_codes).sum())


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


def _rows(path: Path) -> np.ndarray:
    if path.suffix.lower() not in torch_file.SUFFIXES:
        return np.array(read_json(path, list[tuple[Position, Position, Position]]), np.int64).reshape(-1, 3)
    with expecting(path):
        rows = np.asarray(torch_file.load(path))
        if rows.shape[1:] != (3,):
            raise InputError(f"{path} does not hold one table of three columns.")
        return whole_numbers(rows, path)
