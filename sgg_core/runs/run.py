"""What every kind of run offers, so that everything after it is written once."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from sgg_core.adjustment import Adjustment, CrossFitted, Fitted
from sgg_core.data.dataset import Dataset
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode, Readout
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.populations import Populations
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.evaluation.trial import Trial
from sgg_core.runs.evaluation import Evaluation
from sgg_core.support.lazy import cached_property


@dataclass(frozen=True, eq=False)
class Fitting:
    """What to fit on: one `Evidence`, or one for each fold of the scored images."""

    evidence: tuple[Evidence, ...]
    fold_of_image: np.ndarray | None = None

    def fit(self, setting: Setting) -> Fitted:
        adjustments = tuple(map(setting.fit, self.evidence))
        return adjustments[0] if self.fold_of_image is None else CrossFitted(adjustments, self.fold_of_image)


class Run(ABC):
    name: str
    alpha: int | None
    mode: Mode
    vocabulary: Vocabulary
    dataset: Dataset | None
    simulated: bool
    splits: tuple[str, ...]  # those that can be scored
    readouts: tuple[Readout, ...]
    label_record: LabelRecord | None
    training: Scenes | None  # the dataset's training split, less any image that is also scored
    counts: np.ndarray  # (K,): training triplets, for π and the groups
    seen_triplets: np.ndarray | None  # the triplet codes that are not zero-shot

    def __init__(self) -> None:
        self._trial = lru_cache(maxsize=None)(self._make_trial)
        self.scored_fitting = lru_cache(maxsize=None)(self._make_fitting)
        self._evaluation = lru_cache(maxsize=32)(lambda *arguments: Evaluation(self, *arguments))
        self.zero_shot = lru_cache(maxsize=None)(self._find_zero_shot)
        # For curves and grids: many settings, of which only the figures are kept.
        self.recalls = lru_cache(maxsize=4096)(lambda *arguments: Evaluation(self, *arguments).recalls)

    @abstractmethod
    def scenes(self, split: str) -> Scenes:
        """The images that are scored."""

    @abstractmethod
    def notes(self, split: str) -> list[str]:
        """What a reader of this split's figures must know."""

    @abstractmethod
    def _make_trial(self, split: str, readout: Readout) -> Trial: ...

    @abstractmethod
    def _make_fitting(self, split: str, readout: Readout) -> Fitting:
        """Scores to fit on, of none of the images that the fit is then used for."""

    @property
    def label(self) -> str:
        return self.name if self.alpha is None else f"{self.name}, α {self.alpha}"

    def split_of_dataset(self, split: str) -> str:
        """The dataset's own name for the images that are scored as `split`."""
        return split

    def evaluate(
        self,
        method: str | Setting = "none",
        *,
        split: str = "test",
        k: int = 100,
        graph_constraint: bool = True,
        **parameters: Any,
    ) -> Evaluation:
        setting = (
            Setting.of(method, **parameters) if isinstance(method, str) else method.with_values(**parameters)
        )
        if split not in self.splits:
            raise InputError(f"{self.name} can be scored on {' or '.join(self.splits)} here, not on {split}.")
        if k < 1:
            raise InputError(f"k must be 1 or more, not {k}.")
        if reason := self.why_not(setting):
            raise InputError(reason)
        return self._evaluation(setting, split, k, graph_constraint)

    def why_not(self, setting: Setting) -> str | None:
        """Why a setting cannot apply to this run, if it cannot."""
        if setting.readout not in self.readouts:
            return (
                f"{setting.label} needs the logits of a trained network, and {self.name} does not give them."
            )
        if setting.method.needs == "record" and self.label_record is None:
            return f"DLFE needs a record made during training, and {self.name} has none. Use Train-Est."
        return None

    def trial(self, split: str = "test", readout: Readout = "softmax") -> Trial:
        return self._trial(split, readout)

    def fitting(self, setting: Setting, split: str = "test") -> Fitting:
        needs = setting.method.needs
        if setting.method.fit is None:
            source = "nothing"
        elif needs == "record":
            source = f"the batch means recorded while {self.name} was trained"
        elif needs == "counts" and self.training is not None and self.dataset:
            source = f"the predicate counts of the training split of {self.dataset.name}"
        else:
            return self.scored_fitting(split, setting.readout)
        return Fitting((Evidence.without_scores(source, self.counts, self.label_record),))

    def _find_zero_shot(self, split: str) -> np.ndarray | None:
        """(true triplets,) bool: unseen in training. None where the training data is unknown."""
        seen = self.seen_triplets
        return None if seen is None else ~np.isin(self.scenes(split).triplet_codes, seen)

    def portable(self, setting: Setting) -> Adjustment:
        """One adjustment to take elsewhere. It must not be scored on the images it was fitted on."""
        fitted = self.fitting(setting).fit(setting)
        return fitted if isinstance(fitted, Adjustment) else setting.fit(self.pooled_evidence)

    @cached_property
    def pooled_evidence(self) -> Evidence:
        """Of all the fitting images at once, even where figures are cross-fitted."""
        fitting = self.fitting(Setting.of("train-est"))
        if fitting.fold_of_image is None:
            return fitting.evidence[0]
        return Evidence.of(self.trial(), f"all images of {self.name}", self.label_record, self.counts)

    @property
    def counted_in(self) -> str:
        """Where `counts` come from."""
        return "training" if self.seen_triplets is not None else "the fitting images"

    @cached_property
    def reference_scenes(self) -> Scenes:
        """What to describe the data by: the training split or, without one, the scored truth."""
        return self.scenes(self.splits[-1]) if self.training is None else self.training

    @cached_property
    def populations(self) -> Populations:
        return Populations.of(self.reference_scenes)
