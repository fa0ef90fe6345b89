"""Steps that turn scores into other scores, a few images at a time: derived α, and a user's own method."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Scores
from sgg_core.support import ragged
from sgg_core.support.compiled import read_only
from sgg_core.support.lazy import cached_property
from sgg_core.support.progress import track
from sgg_core.workspace import folders, records

_SCORES_A_PIECE = 1 << 24
_MOST_IN_MEMORY = 1 << 25  # scores; any more go to a temporary file


@dataclass(frozen=True, eq=False, repr=False)
class CandidatePairs:
    """All candidate pairs of some whole images, one row a pair. It holds none of their ground truth."""

    _whole: Scores
    _images: np.ndarray  # positions in `_whole`, in rising order
    _ids: np.ndarray
    _sizes: np.ndarray
    object_names: tuple[str, ...]
    predicate_names: tuple[str, ...]

    @staticmethod
    def of(scores: Scores, scenes: Scenes) -> "CandidatePairs":
        names = scenes.vocabulary.objects, scenes.vocabulary.predicates
        return CandidatePairs(scores, np.arange(len(scores)), scenes.image_ids, scenes.sizes, *names)

    def of_images(self, chosen: np.ndarray) -> "CandidatePairs":
        """The pairs of the images that a mask or rising positions pick."""
        return replace(self, _images=self._images[chosen])

    def __len__(self) -> int:
        return int(self._offsets[-1])

    @cached_property
    def scores(self) -> np.ndarray:
        """(pairs, K): each predicate's score, without background. Read-only."""
        return read_only(self._whole.foreground[self.rows])

    @cached_property
    def background(self) -> np.ndarray:
        return read_only(self._whole.background[self.rows])

    subject_labels = property(lambda self: self._of_end("labels", 0))
    object_labels = property(lambda self: self._of_end("labels", 1))
    subject_boxes = property(lambda self: self._of_end("xyxy", 0))
    object_boxes = property(lambda self: self._of_end("xyxy", 1))
    subject_scores = property(lambda self: self._of_end("confidence", 0))
    object_scores = property(lambda self: self._of_end("confidence", 1))

    @cached_property
    def images(self) -> np.ndarray:
        """(pairs,): each pair's image, as a position in `image_ids` and `image_sizes`."""
        return ragged.owners(self._offsets)

    @property
    def image_ids(self) -> np.ndarray:
        return self._ids[self._images]

    @property
    def image_sizes(self) -> np.ndarray:
        return self._sizes[self._images]

    def image_sums(self, values: np.ndarray) -> np.ndarray:
        """For each pair, the sum of `values` over all pairs of its image."""
        lengths = np.diff(self._offsets)
        starts, lengths = self._offsets[:-1][lengths > 0], lengths[lengths > 0]
        return np.add.reduceat(values, starts).repeat(lengths, axis=0)

    @cached_property
    def rows(self) -> slice | np.ndarray:
        """Where these pairs are among all that are scored. A slice copies no scores."""
        offsets, images = self._whole.pairs.offsets, self._images
        if len(images) and images[-1] - images[0] + 1 == len(images):
            return slice(offsets[images[0]], offsets[images[-1] + 1])
        return ragged.gather(offsets, images)[0]

    @cached_property
    def _offsets(self) -> np.ndarray:
        return ragged.offsets_of(np.diff(self._whole.pairs.offsets)[self._images])

    def _of_end(self, column: str, end: int) -> np.ndarray:
        return getattr(self._whole.objects, column)[self._whole.pairs.ends[self.rows, end]]


# Writes the new scores of some pairs to their `rows` of a foreground and a background.
Step = Callable[[CandidatePairs, np.ndarray, np.ndarray], None]


def rescored(pairs: CandidatePairs, step: Step, description: str) -> Scores:
    """All the scores after a step. They may be larger than memory."""
    scores = pairs._whole
    if scores.foreground.size <= _MOST_IN_MEMORY:
        foreground = np.empty(scores.foreground.shape, np.float32)
    else:
        with folders.scratch() as folder:  # the file lasts for as long as it is mapped
            foreground = np.asarray(records.allocate(folder, "foreground", scores.foreground.shape))
    background = np.empty(len(foreground), np.float32)
    piece_of_image = scores.pairs.offsets[:-1] * len(pairs.predicate_names) // _SCORES_A_PIECE
    for piece in track(np.unique(piece_of_image).tolist(), description):
        step(pairs.of_images(piece_of_image == piece), foreground, background)
    return replace(scores, foreground=foreground, background=background)
