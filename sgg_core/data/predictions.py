"""Scores that a user brought, with the ground truth that they are scored on."""

from dataclasses import dataclass

from sgg_core.data.dataset import Dataset
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode, Scores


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

    @property
    def mode(self) -> Mode:
        assert self.scores.mode is not None
        return self.scores.mode
