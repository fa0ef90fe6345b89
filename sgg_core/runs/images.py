"""Some images with their ground truth and a model's scores: one split of a run, or what it is fitted on."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sgg_core.data.predictions import Predictions
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Readout, Scores
from sgg_core.debias.derived_alpha import DerivedAlpha
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.steps import CandidatePairs, rescored
from sgg_core.evaluation.trial import Trial
from sgg_core.support.lazy import cached_property
from sgg_core.support.memo import remembered


class Images(ABC):
    """Nothing is chosen or scored until it is read."""

    @property
    @abstractmethod
    def scenes(self) -> Scenes: ...

    @property
    @abstractmethod
    def notes(self) -> list[str]:
        """What a reader of their metrics must know."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def description(self) -> str:
        """As the images that other images' adjustment is fitted on."""
        return f"{self.name} ({len(self.scenes):,} other images)"

    @abstractmethod
    def scores(self, readout: Readout) -> Scores: ...

    @remembered
    def trial(self, readout: Readout) -> Trial:
        return Trial(self.scenes, self.scores(readout))

    def evidence(self, readout: Readout, gather: Callable[[Trial], Evidence]) -> Evidence:
        return gather(self.trial(readout))


@dataclass(frozen=True, eq=False)
class SavedImages(Images):
    file: Predictions
    remarks: tuple[str, ...] = ()

    @property
    def scenes(self) -> Scenes:
        return self.file.scenes

    @property
    def notes(self) -> list[str]:
        return [*self.file.notes, *self.remarks]

    @property
    def name(self) -> str:
        return self.file.name

    def scores(self, readout: Readout) -> Scores:
        return self.file.scores


@dataclass(frozen=True, eq=False)
class SomeImages(Images):
    whole: Images
    positions: np.ndarray
    reason: str

    @cached_property
    def scenes(self) -> Scenes:
        return self.whole.scenes.take(self.positions)

    @property
    def notes(self) -> list[str]:
        return [*self.whole.notes, self.reason]

    @property
    def name(self) -> str:
        return self.whole.name

    def scores(self, readout: Readout) -> Scores:
        return self.whole.trial(readout).scores.take(self.positions)


@dataclass(frozen=True, eq=False)
class DerivedImages(Images):
    """With the scores of a derived α. Those are large and quick to make again, so only the latest are kept."""

    trained: Images
    step: DerivedAlpha

    @property
    def scenes(self) -> Scenes:
        return self.trained.scenes

    @property
    def notes(self) -> list[str]:
        return self.trained.notes

    @property
    def name(self) -> str:
        return self.trained.name

    @property
    def description(self) -> str:
        return self.trained.description

    def scores(self, readout: Readout) -> Scores:
        pairs = CandidatePairs.of(self.trained.trial(readout).scores, self.scenes)
        return rescored(pairs, self.step, f"Deriving α {self.step.alpha}")

    def trial(self, readout: Readout) -> Trial:
        return _recent_trials(self, readout)

    def evidence(self, readout: Readout, gather: Callable[[Trial], Evidence]) -> Evidence:
        return gather(_derived_trial(self, readout))


def _derived_trial(images: DerivedImages, readout: Readout) -> Trial:
    return images.trained.trial(readout).with_scores(images.scores(readout))


_recent_trials = lru_cache(maxsize=4)(_derived_trial)
