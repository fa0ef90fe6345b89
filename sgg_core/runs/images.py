"""One split of a run, or what it is fitted on: predictions that are made or checked only when they are read."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sgg_core.data.predictions import Predictions
from sgg_core.data.provenance import Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Readout, Scores
from sgg_core.debias.derived_alpha import DerivedAlpha
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.steps import CandidatePairs, rescored
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.support.lazy import cached_property
from sgg_core.support.memo import Recent, remembered


class Images(ABC):
    @property
    @abstractmethod
    def scenes(self) -> Scenes: ...

    @property
    @abstractmethod
    def provenance(self) -> Provenance: ...

    @abstractmethod
    def scores(self, readout: Readout) -> Scores: ...

    @property
    def left_out(self) -> np.ndarray | None:
        """(images,) bool: those that a file does not name. They score 0, and nothing is fitted on them."""
        return None

    @property
    def named(self) -> np.ndarray:
        return np.ones(len(self.scenes), bool) if self.left_out is None else ~self.left_out

    def named_only(self) -> "Images":
        return self

    @property
    def name(self) -> str:
        return self.provenance.model

    @property
    def description(self) -> str:
        """As the images that other images' adjustment is fitted on."""
        split = f" of the {self.provenance.split} split" if self.provenance.split else ""
        return f"{self.name} ({self.named.sum():,} other images{split})"

    @remembered
    def trial(self, readout: Readout) -> MatchedScores:
        return MatchedScores(self.scenes, self.scores(readout), left_out=self.left_out)

    def evidence(self, readout: Readout, gather: Callable[[MatchedScores], Evidence]) -> Evidence:
        return gather(self.trial(readout))


@dataclass(frozen=True, eq=False)
class SavedImages(Images):
    open: Callable[[], Predictions]

    @cached_property
    def predictions(self) -> Predictions:
        return self.open()

    @property
    def scenes(self) -> Scenes:
        assert self.predictions.scenes is not None
        return self.predictions.scenes

    @cached_property
    def provenance(self) -> Provenance:
        """What a model was given stays known, even where an export no longer shows it."""
        known, trial = self.predictions.provenance, self.trial("softmax")
        boxes_given = trial.boxes_given or (known.boxes_given and known.mode == "sgdet")
        return replace(known, pairs_given=known.pairs_given or trial.pairs_given, boxes_given=boxes_given)

    @property
    def left_out(self) -> np.ndarray | None:
        return self.predictions.left_out

    def named_only(self) -> Images:
        return SavedImages(lambda: self.predictions.named_only())

    def scores(self, readout: Readout) -> Scores:
        return self.predictions.scores


@dataclass(frozen=True, eq=False)
class SomeImages(Images):
    whole: Images
    positions: np.ndarray
    reason: str

    @cached_property
    def scenes(self) -> Scenes:
        return self.whole.scenes.take(self.positions)

    @property
    def provenance(self) -> Provenance:
        return replace(self.whole.provenance, notes=(*self.whole.provenance.notes, self.reason))

    @property
    def left_out(self) -> np.ndarray | None:
        return None if self.whole.left_out is None else self.whole.left_out[self.positions]

    def scores(self, readout: Readout) -> Scores:
        return self.whole.trial(readout).scores.take(self.positions)


@dataclass(frozen=True, eq=False)
class DerivedImages(Images):
    """With the scores of a derived α. Those are large and quick to make again, so only the latest are kept."""

    trained: Images
    step: DerivedAlpha
    recent: Recent  # shared by all that are derived from one run

    scenes = property(lambda self: self.trained.scenes)
    provenance = property(lambda self: self.trained.provenance)
    left_out = property(lambda self: self.trained.left_out)
    name = property(lambda self: self.trained.name)
    description = property(lambda self: self.trained.description)

    def scores(self, readout: Readout) -> Scores:
        pairs = CandidatePairs.of(self.trained.trial(readout).scores, self.scenes)
        return rescored(pairs, self.step, f"Deriving α {self.step.alpha}")

    def trial(self, readout: Readout) -> MatchedScores:
        return self.recent.get((self.trained, self.step, readout), lambda: self._trial(readout))

    def evidence(self, readout: Readout, gather: Callable[[MatchedScores], Evidence]) -> Evidence:
        return gather(self._trial(readout))

    def _trial(self, readout: Readout) -> MatchedScores:
        return self.trained.trial(readout).with_scores(self.scores(readout))
