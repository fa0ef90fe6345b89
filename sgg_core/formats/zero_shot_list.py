"""Lists of zero-shot triplets, as Scene-Graph-Benchmark and its forks save them."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats import torch_file
from sgg_core.formats.checks import expecting, whole_numbers
from sgg_core.formats.pickles import Tensor
from sgg_core.formats.text import Position, read_json
from sgg_core.workspace import folders

_PICKLE_SUFFIXES = (*torch_file.SUFFIXES, ".pkl", ".pickle")
_WANTED = (
    "It was taken for a zero-shot list: a JSON list or a torch tensor whose rows are subject class, object class "
    "and predicate, counted from 1. Give the benchmark's zeroshot_triplet.pytorch, or write a dataset's own "
    "with: sgg-lens data zero-shot"
)


def read_rows(path: Path) -> np.ndarray:
    """(triplets, 3) integers as the file has them: subject class, object class and predicate."""
    with expecting(path):
        rows = [_items(row) for row in _items(_saved(path))]
        if not all(len(row) == 3 and all(map(_is_number, row)) for row in rows):
            raise InputError(f"{path} does not hold one table of three columns.")
        return whole_numbers([[np.asarray(cell) for cell in row] for row in rows], path).reshape(-1, 3)


def _saved(path: Path) -> Any:
    if path.suffix.lower() in _PICKLE_SUFFIXES:
        return torch_file.load(path, advice="Save the list again as a tensor, an array or lists of numbers.")
    if path.suffix.lower() == ".npy":
        return np.lib.format.open_memmap(path, "r")  # which unpickles nothing
    return read_json(path, list[tuple[Position, Position, Position]])


def _items(container: Any) -> list[Any]:
    """Anything else than a container is its own only item."""
    if isinstance(container, list | tuple | set | frozenset):
        return list(container)
    return list(np.atleast_1d(container))


def _is_number(cell: Any) -> bool:
    return isinstance(cell, int | float | np.integer | np.floating) or (
        isinstance(cell, Tensor) and not cell.shape
    )


def read_zero_shot(path: Path, dataset: Dataset | None, scored: Vocabulary) -> np.ndarray:
    """As triplet codes of the vocabulary that is scored."""
    vocabulary = dataset.vocabulary if dataset else scored
    try:
        rows = read_rows(path)
    except InputError as error:
        raise InputError(f"{error} {_WANTED}") from error
    # The rows count the dataset's own names, even a first predicate that is taken for background here.
    background = int(bool(dataset and dataset.background))
    shape = len(vocabulary.objects), len(vocabulary.objects), len(vocabulary.predicates) + background
    if (astray := ((rows < 1) | (rows > shape)).any(axis=1)).any():
        raise InputError(
            f"{path}: {rows[astray.argmax()].tolist()} points nowhere, as there are {shape[0]} classes and "
            f"{shape[2]} predicates. {_WANTED}"
        )
    subjects, objects, predicates = (rows[rows[:, 2] > background] - [1, 1, 1 + background]).T
    object_label, predicate_label = vocabulary.positions_in(scored)
    return scored.triplet_codes(object_label[subjects], predicate_label[predicates], object_label[objects])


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
