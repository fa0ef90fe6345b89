"""Two evaluations cut down to the images that both are scored on, so that they can be paired."""

from functools import lru_cache

import numpy as np

from sgg_core.data.identity import locate
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.scorer import Scorer
from sgg_core.support import ragged

_REASON = "Only the images shared with the other run are scored."


def on_shared_images(first: Evaluation, second: Evaluation) -> tuple[Evaluation, Evaluation]:
    """An image is shared if both have it, under any name, with the same true triplets."""
    if first.scenes.has_triplets_of(second.scenes):
        return first, second
    one, other = _shared(first.run, first.split, second.run, second.split)
    return first.but(run=one), second.but(run=other)


@lru_cache(maxsize=2)
def _shared(first: Scorer, first_split: str, second: Scorer, second_split: str) -> tuple[Scorer, Scorer]:
    here, there = first.scenes(first_split), second.scenes(second_split)
    shared = [
        (image, other)
        for image, other in enumerate(locate(here.keys, there.keys).tolist())
        if other >= 0 and _triplets(here, image) == _triplets(there, other)
    ]
    if not shared or first.vocabulary.predicates != second.vocabulary.predicates:
        raise InputError(
            f"{first.label} and {second.label} are scored on no image with the same annotations. "
            "Choose two runs on the same dataset and split."
        )
    ours, theirs = np.array(shared).T
    return first.on_some(first_split, ours, _REASON), second.on_some(second_split, theirs, _REASON)


def _triplets(scenes: Scenes, image: int) -> bytes:
    return scenes.triplet_labels[ragged.span(scenes.pairs.offsets, image)].tobytes()
