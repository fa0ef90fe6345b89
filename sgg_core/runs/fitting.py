"""What a method is fitted on: other images as a whole or, for want of them, the other folds of those scored."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sgg_core.adjustment import CrossFitted, Fitted
from sgg_core.data.identity import ImageKeys, ImageList
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.provenance import Adjusted
from sgg_core.data.scores import Readout
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.setting import Setting
from sgg_core.debias.user_method import fitting_data
from sgg_core.runs.images import Images
from sgg_core.support import ragged
from sgg_core.support.lazy import cached_property
from sgg_core.support.memo import Recent, remembered
from sgg_core.support.progress import track

FOLDS = 5


@dataclass(frozen=True, eq=False)
class Fitting:
    """One `Evidence`, or one for each fold of the scored images."""

    evidence: tuple[Evidence, ...]
    keys: Callable[[], ImageKeys] | None = None  # of the images behind it, where they are known
    simulated: bool = False  # those images are
    fold_of_image: np.ndarray | None = None

    @property
    def source(self) -> str:
        return self.evidence[0].source

    def record(self, setting: Setting, with_images: bool = False) -> Adjusted:
        """What a provenance says of this fit. No image shapes its own cross-fitted factors, so none is listed."""
        cross_fitted = self.fold_of_image is not None
        images = ImageList.of(self.keys()) if with_images and self.keys and not cross_fitted else ImageList()
        method, values = setting.method.name, setting.values
        return Adjusted(
            setting.label, method, values, self.source, cross_fitted, self.simulated, images, False
        )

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
        named = self.images.named
        folds = np.zeros(len(named), np.int64)
        folds[named] = np.random.default_rng(0).permutation(named.sum()) % FOLDS
        return folds

    def keys(self) -> ImageKeys:
        return self.images.scenes.keep(self.images.named).keys

    def evidence(self, readout: Readout, pooled: bool = False) -> tuple[Evidence, ...]:
        """Of each fit: one for each fold or, if there are no folds or it is to be `pooled`, one in all."""
        return self._by_fold(readout) if self.cross_fitted and not pooled else (self._pooled(readout),)

    @remembered
    def _by_fold(self, readout: Readout) -> tuple[Evidence, ...]:
        trial, parts = self.images.trial(readout), track(self._parts, "Cross-fitting")
        return tuple(Evidence.of(trial, self.source, self.label_record, self.counts, part) for part in parts)

    @remembered
    def _pooled(self, readout: Readout) -> Evidence:
        source, named = (
            f"all images of {self.images.name}" if self.cross_fitted else self.source,
            self.images.named,
        )
        return self.images.evidence(
            readout, lambda trial: Evidence.of(trial, source, self.label_record, self.counts, named)
        )

    def learned(self, setting: Setting) -> list[Any]:
        """What a user's fit returns, for each fold."""
        learn, values = (
            setting.method.learn,
            {name: setting.values[name] for name in setting.method.learned_with},
        )
        assert learn is not None

        def on_each_part() -> list[Any]:
            trial, parts = self.images.trial("softmax"), track(self._parts, f"Fitting {setting.method.label}")
            return [learn(*fitting_data(trial, part), **values) for part in parts]

        return self._learned.get((setting.method, *values.items()), on_each_part)

    @cached_property
    def _learned(self) -> Recent:
        return Recent(16)

    @property
    def _parts(self) -> list[np.ndarray]:
        """The images of each fit, as a mask."""
        named, folds = self.images.named, self.fold_of_image
        return [named] if folds is None else [named & (folds != fold) for fold in range(FOLDS)]


def with_moved_record(derived: Evidence, trained: Evidence) -> Evidence:
    """DLFE's record is of the scores before α was derived, so it moves as their means on annotated pairs do."""
    record = trained.label_record
    assert record is not None
    with np.errstate(all="ignore"):
        change = np.nan_to_num(derived.example_mean / trained.example_mean, nan=1, posinf=1)
    means = (record.means * change[ragged.owners(record.offsets)]).astype(np.float32)
    source = f"the batch means recorded in training, moved to the derived α on {derived.source}"
    return replace(derived, source=source, label_record=replace(record, means=means))
