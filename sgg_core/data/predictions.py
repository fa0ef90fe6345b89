"""Scores that a user brought: with the ground truth that they are scored on, or without any."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os.path import isfile
from pathlib import Path
from typing import Literal

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode, Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.support import ragged

ALREADY_ADJUSTED = "The scores are already adjusted"  # how a note of an exported file begins
AlphaSource = Literal["trained", "derived"]
Size = tuple[float, float]  # width, height


@dataclass(frozen=True, eq=False)
class Predictions:
    name: str
    scenes: Scenes  # the same images as `scores`, in the same order; some may have no true triplet
    scores: Scores
    alpha: int | None = None  # the population size that the model was trained with, if the file says
    label_record: LabelRecord | None = None
    notes: tuple[str, ...] = ()  # what reading dropped, clipped or assumed, with counts
    split: str | None = None  # the dataset's split that holds its images, where that is known
    simulated: bool = False
    has_probabilities: bool = True  # False for a list of triplets, whose scores only put them in order
    ranked: bool = True  # False for such a list without scores: only its order ranks it
    dataset: Dataset | None = None  # as these predictions are scored against it
    alpha_source: AlphaSource = "trained"
    populations: str | None = None  # the kind that a derived α used

    @property
    def mode(self) -> Mode:
        assert self.scores.mode is not None
        return self.scores.mode


@dataclass(frozen=True, eq=False)
class UnannotatedPredictions:
    """Enough to draw, browse and export a model's graphs. Only metrics need ground truth."""

    name: str
    vocabulary: Vocabulary
    file_names: np.ndarray  # (images,) str
    image_ids: np.ndarray  # (images,) str: without folder and extension
    scores: Scores  # with the boxes as the file has them
    sizes: np.ndarray  # (images, 2): the frame of the boxes; NaN where it follows from the photo's size
    resized: tuple[int, int] | None = None  # the short and the longest side to which that was resized
    photo_folders: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    simulated: bool = False
    has_probabilities: bool = True
    ranked: bool = True
    stated: Mapping[str, int | str] = field(
        default_factory=dict
    )  # the file's split and α, which an export repeats

    def __len__(self) -> int:
        return len(self.file_names)

    def position(self, photo: Path | str) -> int:
        """The image that a photo is, by the longest end of its path that the file names, or else by its stem."""
        parts = Path(photo).absolute().parts
        for start in range(1, len(parts)):
            if len(found := np.flatnonzero(self.file_names == "/".join(parts[start:]))) == 1:
                return int(found[0])
        found = np.flatnonzero(self.image_ids == Path(photo).stem)
        if len(found) == 1:
            return int(found[0])
        if len(found):
            raise InputError(
                f"{self.name} has {len(found)} images that {photo} could be, such as {self.file_names[found[0]]}. "
                "Give the photo with the folder that the file names."
            )
        raise InputError(
            f"{self.name} has no predictions for {Path(photo).name}. Give one of its {len(self):,} photos, "
            f"such as {self.file_names[0]}."
        )

    def photo(self, image: int) -> Path | None:
        name = str(self.file_names[image])
        # Another image may have the same name in another folder.
        is_unique = (self.image_ids == self.image_ids[image]).sum() == 1
        last = name.rpartition("/")[2]
        names = [name, last, f"{last}.jpg", f"{last}.png"] if is_unique else [name]
        paths = (Path(folder, each) for folder in self.photo_folders for each in names)
        return next(filter(isfile, paths), None)

    def frame(self, image: int, photo_size: Size | None = None) -> Size:
        """What the boxes refer to. If neither the file nor a photo tells, it ends where they end."""
        size = self.sizes[image]
        if np.isnan(size).any():
            if photo_size and self.resized:
                size = resized_frames(np.array([photo_size]), *self.resized)[0]
            else:
                objects = self.scores.objects
                size = photo_size or objects.xyxy[ragged.span(objects.offsets, image), 2:].max(0, initial=1)
        return float(size[0]), float(size[1])

    def in_pixels(self, image: int, photo_size: Size) -> Scores:
        """One image's scores, with the boxes scaled to a photo of that size."""
        scores = self.scores.take(np.array([image]))
        scale = np.divide(photo_size, self.frame(image, photo_size))
        xyxy = (scores.objects.xyxy * np.tile(scale, 2)).astype(np.float32)
        return replace(scores, objects=replace(scores.objects, xyxy=xyxy))


def resized_frames(sizes: np.ndarray, short_side: int, longest_side: int) -> np.ndarray:
    """The sizes to which Scene-Graph-Benchmark resizes photos, rounded as it rounds."""
    sizes = sizes.astype(np.float64)
    short, long = sizes.min(axis=1, keepdims=True), sizes.max(axis=1, keepdims=True)
    too_long = long / short * short_side > longest_side
    target = np.where(too_long, np.round(longest_side * short / long), short_side)
    return np.floor(target * sizes / short)
