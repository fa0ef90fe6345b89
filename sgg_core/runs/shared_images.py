"""Two evaluations cut down to the images that both are scored on, so that they can be paired."""

from functools import lru_cache

import numpy as np

from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Readout
from sgg_core.errors import InputError
from sgg_core.evaluation.trial import Trial
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.run import Fitting, Run
from sgg_core.support import ragged


def on_shared_images(first: Evaluation, second: Evaluation) -> tuple[Evaluation, Evaluation]:
    """An image is shared if it has the same id and the same true triplets in both."""
    if first.scenes.has_triplets_of(second.scenes):
        return first, second
    one, other = _shared(first.run, first.split, second.run, second.split)
    return first.but(run=one), second.but(run=other)


@lru_cache(maxsize=2)
def _shared(first: Run, first_split: str, second: Run, second_split: str) -> tuple[Run, Run]:
    here, there = _by_content(first.scenes(first_split)), _by_content(second.scenes(second_split))
    shared = [content for content in here if content in there]
    if not shared or first.vocabulary.predicates != second.vocabulary.predicates:
        raise InputError(
            f"{first.label} and {second.label} are scored on no image with the same annotations."
        )
    return (
        _Subset(first, first_split, np.array([here[content] for content in shared])),
        _Subset(second, second_split, np.array([there[content] for content in shared])),
    )


def _by_content(scenes: Scenes) -> dict[tuple[str, bytes], int]:
    return {
        (image_id, scenes.triplet_labels[ragged.span(scenes.pairs.offsets, image)].tobytes()): image
        for image, image_id in enumerate(scenes.image_ids.tolist())
    }


class _Subset(Run):
    """Some images of one split of a run. What it is fitted on stays as it was."""

    def __init__(self, whole: Run, split: str, images: np.ndarray) -> None:
        super().__init__()
        for name in Run.__annotations__:
            setattr(self, name, getattr(whole, name))
        self.splits, self._whole, self._images = (split,), whole, images
        self._scenes = whole.scenes(split).take(images)

    def scenes(self, split: str) -> Scenes:
        return self._scenes

    def split_of_dataset(self, split: str) -> str:
        return self._whole.split_of_dataset(split)

    def notes(self, split: str) -> list[str]:
        return [*self._whole.notes(split), "Only the images shared with the other run are scored."]

    def _make_trial(self, split: str, readout: Readout) -> Trial:
        return Trial(self._scenes, self._whole.trial(split, readout).scores.take(self._images))

    def _make_fitting(self, split: str, readout: Readout) -> Fitting:
        fitting = self._whole.scored_fitting(split, readout)
        folds = fitting.fold_of_image
        return Fitting(fitting.evidence, None if folds is None else folds[self._images])
