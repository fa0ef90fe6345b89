"""A model's output, with or without ground truth."""

from dataclasses import dataclass, field, replace
from os.path import isfile
from pathlib import Path
from typing import Any

import numpy as np

from sgg_core.data.boxes import Frame, resized_frames, to_pixels
from sgg_core.data.dataset import Dataset
from sgg_core.data.identity import stem
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.objects import Objects
from sgg_core.data.provenance import Adjusted, Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.errors import InputError
from sgg_core.support import ragged
from sgg_core.support.lazy import cached_property

Size = tuple[float, float]  # width, height


@dataclass(frozen=True, eq=False)
class Predictions:
    """As a reader gives them, they are in their file's terms, and imported runs store that.

    The check names their classes and images. To score them, it also gives them `scenes`, and puts their
    images, labels and boxes in the terms of those.
    """

    scores: Scores
    provenance: Provenance = field(default_factory=Provenance)
    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary((), ()))  # empty if the file has none
    file_names: np.ndarray = field(default_factory=lambda: np.empty(0, str))  # so are these
    scenes: Scenes | None = None  # the ground truth of the same images, in the same order
    left_out: np.ndarray | None = None  # (images,) bool: those of the split that the file does not name
    label_record: LabelRecord | None = None

    # What the boxes refer to is the first of these that is known, and otherwise the annotated image.
    frame: Frame | None = None
    sizes: np.ndarray | None = None  # (images, 2), or NaN
    resized: tuple[int, int] | None = None  # the short and the longest side to which the images were resized

    # For a file without a vocabulary
    counts_from_one: bool = False  # its labels did, so they may be a dataset's category ids
    name_hints: dict[int, str] = field(default_factory=dict)  # the names that it gives to some labels

    # For a list
    has_ids: bool = False  # the file tells its objects apart. Otherwise an equal name and box is one object
    is_numbered: bool = False  # its classes and predicates are a dataset's numbers, and not names
    defects: np.ndarray | None = None  # (images,): each response's `Defect`, until they are counted

    dataset: Dataset | None = None  # as these predictions are scored against it
    splits: tuple[str, ...] = ()  # all those of the dataset whose images the file names
    photo_folders: tuple[str, ...] = ()

    @staticmethod
    def of(scores: Scores, scenes: Scenes, provenance: Provenance, **others: Any) -> "Predictions":
        """From scores that are in the terms of their ground truth."""
        provenance = replace(provenance, mode=scores.mode, simulated=provenance.simulated or scenes.simulated)
        return Predictions(scores, provenance, scenes.vocabulary, scenes.file_names, scenes, **others)

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def name(self) -> str:
        return self.provenance.model

    def stating(self, **facts: Any) -> "Predictions":
        """With these fields of the provenance replaced."""
        return replace(self, provenance=replace(self.provenance, **facts))

    def noting(self, *notes: str) -> "Predictions":
        return self.stating(notes=tuple(dict.fromkeys([*self.provenance.notes, *notes])))

    def adjusted_by(self, adjusted: Adjusted) -> "Predictions":
        """For writing them adjusted. DLFE's record describes the scores as they were, so it stays behind."""
        if adjusted.method == "none":
            return self
        adjustments = (*self.provenance.adjustments, replace(adjusted, is_saved=True))
        return replace(self, label_record=None).stating(adjustments=adjustments)

    def take(self, images: np.ndarray, scores: Scores | None = None) -> "Predictions":
        """The images at the given positions. Give their `scores` if those are too large to copy into memory."""
        return replace(
            self,
            scores=self.scores.take(images) if scores is None else scores,
            file_names=self.file_names[images] if len(self.file_names) else self.file_names,
            scenes=None if self.scenes is None else self.scenes.take(images),
            left_out=None if self.left_out is None else self.left_out[images],
            sizes=None if self.sizes is None else self.sizes[images],
            defects=None if self.defects is None else self.defects[images],
        )

    @property
    def named(self) -> np.ndarray:
        """(images,) bool."""
        return np.ones(len(self), bool) if self.left_out is None else ~self.left_out

    def named_only(self) -> "Predictions":
        """Without the images that the file leaves out."""
        if self.left_out is None:
            return self
        return replace(self.take(np.flatnonzero(~self.left_out)), left_out=None)

    def frames(self, sizes: np.ndarray) -> np.ndarray:
        """(images, 2): the sizes that the file's boxes refer to, for images of the given sizes."""
        otherwise = resized_frames(sizes, *self.resized) if self.resized else sizes
        return otherwise if self.sizes is None else np.where(np.isnan(self.sizes), otherwise, self.sizes)

    def objects_in(self, sizes: np.ndarray) -> Objects:
        """With the boxes in the pixels of images of the given sizes, (images, 2)."""
        objects = self.scores.objects
        scale, shift = to_pixels(sizes, self.frame) if self.frame else (sizes / self.frames(sizes), 0 * sizes)
        scale, shift = (np.tile(each, 2)[ragged.owners(objects.offsets)] for each in (scale, shift))
        return replace(objects, xyxy=(objects.xyxy * scale + shift).astype(np.float32))

    def of_photo(self, image: int, size: Size | None) -> tuple["Predictions", Size]:
        """One image with its boxes in its photo's pixels or, without a photo, on a blank of the size returned."""
        one = self.take(np.array([image]))
        if size is None:
            one, extent = replace(one, resized=None), np.nanmax(one.scores.objects.xyxy[:, 2:], 0, initial=1)
            if masks := one.scores.objects.masks:
                extent = masks.sizes.max(0, initial=1)
            width, height = one.frames(extent[None])[0].tolist()
            size = (1000, 1000) if self.frame or max(width, height) <= 1 else (width, height)
        return replace(one, scores=replace(one.scores, objects=one.objects_in(np.array([size], float)))), size

    def predicate_names(self, pairs: np.ndarray, predicates: np.ndarray) -> np.ndarray:
        """Of some triplets. A predicate of -1 is the unknown one of its pair."""
        known, unknown = self.vocabulary.predicates, self.scores.unknown
        if unknown is None:
            return np.array(known, object)[predicates]
        labels = np.where(predicates < 0, len(known) + unknown.predicates[pairs], predicates)
        return np.array(known + unknown.names, object)[labels]

    def position(self, photo: Path | str) -> int:
        """The image that a photo is, by the longest end of its path that the file names, or else by its stem."""
        parts = Path(photo).absolute().parts
        for start in range(1, len(parts)):
            if len(found := np.flatnonzero(self.file_names == "/".join(parts[start:]))) == 1:
                return int(found[0])
        found = np.flatnonzero(self.stems == Path(photo).stem)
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
        is_unique = (self.stems == self.stems[image]).sum() == 1
        last = name.rpartition("/")[2]
        names = [name, last, f"{last}.jpg", f"{last}.png"] if is_unique else [name]
        paths = (Path(folder, each) for folder in self.photo_folders for each in names)
        return next(filter(isfile, paths), None)

    @cached_property
    def stems(self) -> np.ndarray:
        return np.array([stem(name) for name in self.file_names.tolist()])
