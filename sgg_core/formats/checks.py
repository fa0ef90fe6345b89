"""The checks that readers of every kind share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core.errors import InputError
from sgg_core.formats.text import Id

LARGEST_COORDINATE = 1e9  # an area must still fit a float32
_LARGEST_SCORE = 1e12  # a product of three must still fit a float32


@contextmanager
def expecting(layout: str, source: Path | str) -> Iterator[None]:
    """For untyped content, where a missing field or a wrong shape shows up as one of Python's own errors."""
    try:
        with np.errstate(all="ignore"):  # what overflows a float32 is refused, not warned of
            yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{source} is not laid out as {layout}: it lacks {error}.") from error
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{source} is not laid out as {layout}: {error}.") from error


def whole_numbers(values: Any, where: Path | str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind == "f" and not ((array == np.round(array)) & (np.abs(array) < 2**53)).all():
        raise InputError(f"{where} has a label, count or position that is not a whole number.")
    return array.astype(np.int64)


def refuse_dangling(
    dangling: np.ndarray, ids: Sequence[Id] | np.ndarray, path: Path | str, what: str
) -> None:
    if dangling.any():
        raise InputError(
            f"{path} refers to {what} {ids[int(dangling.argmax())]}, which does not exist "
            f"(references that point nowhere: {dangling.sum():,})."
        )


def check_range(positions: np.ndarray, count: np.ndarray | int, path: Path | str, what: str) -> None:
    outside = (positions < 0) | (positions >= count)
    refuse_dangling(outside.ravel(), positions.ravel(), path, what)


def check_boxes(xyxy: np.ndarray, images: np.ndarray, file_names: Sequence[str], path: Path | str) -> None:
    unusable = ~(np.abs(xyxy) < LARGEST_COORDINATE)
    if unusable.any():
        row = unusable.any(axis=1).argmax()
        raise InputError(f"{path}: image {file_names[images[row]]} has the box {xyxy[row].tolist()}.")


def check_scores(scores: np.ndarray, where: str) -> None:
    lowest, highest = float(scores.min(initial=0)), float(scores.max(initial=0))
    if not (highest < _LARGEST_SCORE and lowest > -np.inf):
        raise InputError(f"{where} has scores that are NaN or infinite.")
    if lowest < 0:
        raise InputError(f"{where} has negative scores. If they are logits, save their softmax instead.")
