"""The checks that readers of every kind share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core.errors import InputError
from sgg_core.formats.text import Id
from sgg_core.limits import Limit

ImageOf = Callable[[int], Id] | None  # the name of the image that a row belongs to
LARGEST_COORDINATE = 1e9  # an area must still fit a float32
_LARGEST_SCORE = 1e12  # a product of three must still fit a float32


class WrongFile(InputError):
    """A file of another kind than was asked for. The message says what it is, and what to give instead."""


@contextmanager
def expecting(source: Path | str, advice: str = "") -> Iterator[None]:
    """For untyped content, where a missing field or a wrong shape shows up as one of Python's own errors."""
    try:
        with np.errstate(all="ignore"):  # what overflows a float32 is refused, not warned of
            yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{source} lacks {error}. {advice}".strip()) from error
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{source} does not have the expected layout: {error}. {advice}".strip()) from error


def whole_numbers(values: Any, where: Path | str) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind == "f" and not ((array == np.round(array)) & (np.abs(array) < 2**53)).all():
        raise InputError(f"{where} has a label, count or position that is not a whole number.")
    return array.astype(np.int64)


def refuse_dangling(
    dangling: np.ndarray,
    ids: Sequence[Id] | np.ndarray,
    path: Path | str,
    what: str,
    image_of: ImageOf = None,
) -> None:
    if dangling.any():
        row = int(dangling.argmax())
        where = f"{path}, image {image_of(row)}," if image_of else path
        others = f" The file has {dangling.sum():,} such references." if dangling.sum() > 1 else ""
        raise InputError(f"{where} refers to the {what} {ids[row]}, which does not exist.{others}")


def check_range(
    positions: np.ndarray, count: np.ndarray | int, path: Path | str, what: str, image_of: ImageOf = None
) -> None:
    outside, width = (positions < 0) | (positions >= count), int(np.prod(positions.shape[1:]))
    by_row = image_of and (lambda cell: image_of(cell // width))
    refuse_dangling(outside.ravel(), positions.ravel(), path, what, by_row)


def check_boxes(xyxy: np.ndarray, images: np.ndarray, file_names: Sequence[str], path: Path | str) -> None:
    unusable = ~(np.abs(xyxy) < LARGEST_COORDINATE)
    if unusable.any():
        row = unusable.any(axis=1).argmax()
        raise InputError(
            f"{path}: the image {file_names[images[row]]} has a box with the corners {xyxy[row].tolist()}."
        )


def check_scores(scores: np.ndarray, where: str) -> None:
    lowest, highest = float(scores.min(initial=0)), float(scores.max(initial=0))
    if not (highest < _LARGEST_SCORE and lowest > -np.inf):
        raise InputError(f"{where} has scores that are NaN or infinite.")
    if lowest < 0:
        raise InputError(f"{where} has negative scores. If they are logits, save their softmax instead.")


def check_counts(limit: Limit, counts: Any, file_names: Sequence[str] | np.ndarray, source: object) -> None:
    if len(counts):
        limit.check(np.max(counts), f"{source}, image {file_names[int(np.argmax(counts))]},")
