"""Flat arrays cut into one run of rows an image: image i owns rows offsets[i] to offsets[i + 1]."""

import numpy as np
from numpy.typing import ArrayLike


def offsets_of(lengths: ArrayLike) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def owners(offsets: np.ndarray) -> np.ndarray:
    """The image of each row."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def span(offsets: np.ndarray, image: int) -> slice:
    return slice(int(offsets[image]), int(offsets[image + 1]))


def gather(offsets: np.ndarray, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the given images in their order, and the offsets into those rows."""
    lengths = offsets[images + 1] - offsets[images]
    gathered = offsets_of(lengths)
    return np.arange(gathered[-1]) + np.repeat(offsets[images] - gathered[:-1], lengths), gathered


def highest(owners: np.ndarray, values: np.ndarray, most: int = 1) -> np.ndarray:
    """(rows,) bool: each owner's highest values, and the first among equals. The rows may be in any order."""
    order, chosen = np.lexsort((-values, owners)), np.empty(len(values), bool)
    chosen[order] = np.arange(len(order)) - np.searchsorted(owners[order], owners[order]) < most
    return chosen
