"""A list of zero-shot triplets, as Scene-Graph-Benchmark and its forks save it."""

from pathlib import Path
from typing import Any

import numpy as np

from sgg_core.errors import InputError
from sgg_core.formats import torch_file
from sgg_core.formats.checks import expecting, whole_numbers
from sgg_core.formats.pickles import Tensor
from sgg_core.formats.text import Position, read_json

_PICKLE_SUFFIXES = (*torch_file.SUFFIXES, ".pkl", ".pickle")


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
