"""Where scores go when they must be rewritten: a file's into the cache, so that they may exceed memory."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sgg_core.data.masks import Masks
from sgg_core.data.objects import Pairs
from sgg_core.data.scores import Scores
from sgg_core.support import ragged
from sgg_core.support.progress import track
from sgg_core.workspace import cache, records

SCORES_AT_ONCE = 4_000_000


@dataclass
class ScoreCache:
    key: tuple[object, ...] = ()  # the file, and then what changes with it; empty for scores in memory
    owners: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()  # the rewritings so far
    masks: Masks | None = None  # the file's, whose edges every rewriting shares

    def keep(self, build: Callable[[Path | None], Scores], *inputs: object) -> Scores:
        """The result of one more rewriting, which depends on the earlier ones and on `inputs`."""
        if not self.key:
            return build(None)
        parts = (part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode() for part in inputs)
        self.steps += (hashlib.sha256(b"|".join(parts)).hexdigest(),)
        how, masks = (self.steps, bool(self.masks)), self.masks

        def lean(folder: Path) -> Scores:
            return _with_edges(build(folder), np.empty(0, np.int32)) if masks else build(folder)

        kept = cache.cached(Scores, (self.key, how), lean, (self.key[0], how), owners=self.owners)
        return _with_edges(kept, masks.edges) if masks else kept


def _with_edges(scores: Scores, edges: np.ndarray) -> Scores:
    masks = scores.objects.masks
    return replace(scores, objects=replace(scores.objects, masks=masks and replace(masks, edges=edges)))


def zeros(folder: Path | None, name: str, shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
    return records.allocate(folder, name, shape, dtype) if folder and all(shape) else np.zeros(shape, dtype)


def rearranged(
    scores: Scores, score_cache: ScoreCache, images: np.ndarray, columns: np.ndarray | None = None
) -> Scores:
    """The images at the given positions, with the given columns of scores."""
    objects, width = scores.objects.take(images), scores.foreground.shape[1]

    def build(folder: Path | None) -> Scores:
        offsets = ragged.offsets_of(np.diff(scores.pairs.offsets)[images])
        count = int(offsets[-1])
        foreground, background = (
            zeros(folder, "foreground", (count, width)),
            zeros(folder, "background", (count,)),
        )
        ends, piece_of = zeros(folder, "ends", (count, 2), np.int32), offsets[:-1] * width // SCORES_AT_ONCE
        for piece in track(np.unique(piece_of).tolist(), "Arranging the scores"):
            first, last = np.searchsorted(piece_of, [piece, piece + 1])
            part, rows = scores.take(images[first:last]), slice(offsets[first], offsets[last])
            foreground[rows] = part.foreground if columns is None else part.foreground[:, columns]
            background[rows], ends[rows] = part.background, part.pairs.ends + objects.offsets[first]
        unknown = scores.unknown and scores.unknown.take(ragged.gather(scores.pairs.offsets, images)[0])
        return Scores(scores.mode, objects, Pairs(offsets, ends), foreground, background, unknown)

    # The objects' labels follow the dataset, so those in the cache may be another dataset's.
    return replace(score_cache.keep(build, images, columns), mode=scores.mode, objects=objects)
