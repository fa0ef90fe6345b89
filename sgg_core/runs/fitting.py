"""What a method is fitted on: other images as a whole or, for want of them, the other folds of those scored."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from sgg_core.adjustment import CrossFitted, Fitted
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.scores import Readout
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.method import Method
from sgg_core.debias.setting import Setting
from sgg_core.debias.user_method import fitting_data
from sgg_core.runs.images import Images
from sgg_core.support import ragged
from sgg_core.support.lazy import cached_property
from sgg_core.support.memo import remembered
from sgg_core.support.progress import track

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Fitting:
    """One `Evidence`, or one for each fold of the scored images."""

    evidence: tuple[Evidence, ...]
    fold_of_image: np.ndarray | None = None

    @property
    def source(self) -> str:
        return self.evidence[0].source

    def fit(self, setting: Setting) -> Fitted:
        adjustments = tuple(map(setting.fit, self.evidence))
        if self.fold_of_image is None or setting.method.fit is None:
            return adjustments[0]
        return CrossFitted(adjustments, self.fold_of_image)


@dataclass(frozen=True, eq=False)
class Fitter:
    """Gathers what methods need from the fitting images, once."""

    images: Images
    cross_fitted: bool  # they are also the scored images
    counts: np.ndarray | None  # training triplets; without them, the fitting images' own are counted
    label_record: LabelRecord | None

    @property
    def source(self) -> str:
        folds = f"the other images of {self.images.name} (cross-fitted in {FOLDS} folds)"
        return folds if self.cross_fitted else self.images.description

    @cached_property
    def fold_of_image(self) -> np.ndarray | None:
        if not self.cross_fitted:
            return None
        return np.random.default_rng(0).permutation(len(self.images.scenes)) % FOLDS

    @remembered
    def evidence(self, readout: Readout) -> tuple[Evidence, ...]:
        if not self.cross_fitted:
            return (self.pooled_evidence(readout),)
        trial, parts = self.images.trial(readout), track(self._parts, "Cross-fitting")
        return tuple(Evidence.of(trial, self.source, self.label_record, self.counts, part) for part in parts)

    @remembered
    def pooled_evidence(self, readout: Readout) -> Evidence:
        source = f"all images of {self.images.name}" if self.cross_fitted else self.source
        return self.images.evidence(
            readout, lambda trial: Evidence.of(trial, source, self.label_record, self.counts)
        )

    def learned(self, setting: Setting) -> list[Any]:
        """What a user's fit returns, for each fold."""
        method = setting.method
        return _learned(self, method, tuple((name, setting.values[name]) for name in method.learned_with))

    @property
    def _parts(self) -> list[np.ndarray]:
        """The images of each fit, as a mask."""
        if self.fold_of_image is None:
            return [np.ones(len(self.images.scenes), bool)]
        return [self.fold_of_image != fold for fold in range(FOLDS)]


@lru_cache(maxsize=16)
def _learned(fitter: Fitter, method: Method, values: tuple[tuple[str, Any], ...]) -> list[Any]:
    assert method.learn is not None
    trial, parts = fitter.images.trial("softmax"), track(fitter._parts, f"Fitting {method.label}")
    return [method.learn(*fitting_data(trial, part), **dict(values)) for part in parts]


def with_moved_record(derived: Evidence, trained: Evidence) -> Evidence:
    """DLFE's record is of the scores before α was derived, so it moves as their means on annotated pairs do."""
    record = trained.label_record
    assert record is not None
    with np.errstate(all="ignore"):
        change = np.nan_to_num(derived.example_mean / trained.example_mean, nan=1, posinf=1)
    means = (record.means * change[ragged.owners(record.offsets)]).astype(np.float32)
    source = f"the batch means recorded in training, moved to the derived α on {derived.source}"
    return replace(derived, source=source, label_record=replace(record, means=means))
