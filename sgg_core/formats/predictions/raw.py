"""A prediction file as it was read, before it meets a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sgg_core import limits
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.predictions import AlphaSource
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode, Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.formats.names import vocabulary_of


class NoGroundTruth(InputError):
    """The predictions cannot be scored, though they can be drawn and exported."""


@dataclass(frozen=True, eq=False)
class Listed:
    """The names in a triplet list, as they are spelt. Its objects' labels are positions in `object_names`."""

    object_names: tuple[str, ...]
    predicate_names: tuple[str, ...]
    predicates: np.ndarray  # (triplets,)


@dataclass(frozen=True, eq=False)
class RawPredictions:
    """Imported runs store this, so its fields keep their names."""

    scores: Scores  # with the file's own boxes and labels
    sizes: np.ndarray | None = None  # (images, 2): the frame of the boxes; NaN or None if it is the true one
    resized: tuple[int, int] | None = None  # or the short side and the longest side that made that frame
    file_names: np.ndarray | None = None  # None: the images are in the dataset's order
    truth: Scenes | None = None
    vocabulary: Vocabulary | None = None
    name_hints: dict[int, str] | None = None  # some object labels' names, where there is no vocabulary
    mode: Mode | None = None
    split: str | None = None
    alpha: int | None = None
    label_record: LabelRecord | None = None
    notes: tuple[str, ...] = ()
    simulated: bool = False
    listed: Listed | None = None
    has_probabilities: bool = True
    ranked: bool = True
    counts_from_one: bool = False  # the file's labels did, so they may be the dataset's category ids
    alpha_source: AlphaSource = "trained"
    populations: str | None = None
    file: str | None = None  # what a stored run was read from


def numbered(object_classes: int, predicates: int) -> Vocabulary:
    """Names for a file that has none."""
    return Vocabulary(
        tuple(f"class {label + 1}" for label in range(object_classes)),
        tuple(f"predicate {label + 1}" for label in range(predicates)),
    )


def stated_vocabulary(objects: Sequence[str], predicates: Sequence[str], source: Path) -> Vocabulary:
    """A file's own names, which must be one for each label and column."""
    limits.OBJECT_CLASSES.check(len(objects), source)
    limits.PREDICATES.check(len(predicates), source)
    vocabulary = vocabulary_of(objects, predicates)
    if (len(vocabulary.objects), len(vocabulary.predicates)) != (len(objects), len(predicates)):
        raise InputError(f"{source} lists a name twice, or lists background among the classes.")
    return vocabulary
