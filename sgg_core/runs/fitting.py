"""What a method is fitted on: other images as a whole or, for want of them, the other folds of those scored."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from sgg_core.adjustment import CrossFitted, Fitted
from sgg_core.data.identity import ImageKeys, ImageList
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.provenance import Adjusted
from sgg_core.data.scores import Readout
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.setting import Setting
from sgg_core.debias.steps import CandidatePairs, rescored
from sgg_core.debias.user_method import fitting_data
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.runs.images import DerivedImages, Images, SomeImages
from sgg_core.support import ragged
from sgg_core.support.lazy import cached_property
from sgg_core.support.memo import Recent, remembered
from sgg_core.support.progress import track

if TYPE_CHECKING:
    from sgg_core.runs.run import Run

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


def needs_scores_to_fit(run: Run, setting: Setting) -> bool:
    """Whether the setting is fitted on scores of annotated images, and not on what is known without any."""
    if setting.method.fit is None:
        return setting.method.needs == "pairs"
    match setting.method.needs:
        case "record":
            return run.step is not None
        case "counts":
            return not (run.training or run.card_evidence)
    return not (run.card_evidence and not run.step and (setting.fits_from_card or not run.fitting_images))


def fitting_for(run: Run, setting: Setting, split: str | None = None, pooled: bool = False) -> Fitting:
    """Only as much as the method needs, since scoring the fitting images takes time.

    `pooled` gives one fit, for use on other images, even where the split's metrics are cross-fitted.
    """
    needs, card, training = setting.method.needs, run.card, run.training
    plain = partial(Evidence.without_scores, counts=run.counts, label_record=run.label_record)
    if not needs_scores_to_fit(run, setting):
        if setting.method.fit is None:
            return Fitting((plain("nothing"),))
        if needs == "counts" and training and run.dataset:
            source = f"the predicate counts of the training split of {run.dataset.name}"
            return Fitting((plain(source),), lambda: training.keys, run.simulated)
        recorded = plain(f"the batch means recorded while {run.name} was trained")
        evidence = run.card_evidence if run.card_evidence and needs != "record" else recorded
        if card:
            return Fitting((evidence,), lambda: card.training_keys, card.simulated)
        return Fitting((evidence,), None, run.simulated)
    fitter, folds = _fitter(run, split), None if pooled else _folds(run, split)
    if needs == "pairs":
        return Fitting((plain(fitter.source),), fitter.keys, run.simulated, folds)
    gathered = fitter.evidence(setting.readout, pooled)
    if needs == "record" and isinstance(fitter.images, DerivedImages):
        trained = _fitter_of(run, fitter.images.trained, fitter.cross_fitted).evidence(
            setting.readout, pooled
        )
        gathered = tuple(map(_with_moved_record, gathered, trained))
    return Fitting(gathered, fitter.keys, run.simulated, folds)


def scored_fitting(run: Run, split: str | None = None, readout: Readout = "softmax") -> Fitting:
    """The evidence of scores, of none of the images that the fit is then used for."""
    fitter = _fitter(run, split)
    return Fitting(fitter.evidence(readout), fitter.keys, run.simulated, _folds(run, split))


def rescored_by(run: Run, setting: Setting, split: str) -> MatchedScores:
    """The split after a user's function."""
    trial, step = run.trial(split), setting.step()
    if setting.method.learn:
        step = setting.step(_fitter(run, split).learned(setting), _folds(run, split))
    pairs = CandidatePairs.of(trial.scores, trial.scenes)
    return trial.with_scores(rescored(pairs, step, f"Applying {setting.method.label}"))


def _fitter(run: Run, split: str | None) -> Fitter:
    images = run.fitting_images or run.whole(split)
    return _fitter_of(run, images, images is run.whole(split))


def _fitter_of(run: Run, images: Images, cross_fitted: bool) -> Fitter:
    counts = None if run.seen_triplets is None else run.counts
    return run.fitters.setdefault(
        (images, cross_fitted), Fitter(images, cross_fitted, counts, run.label_record)
    )


def _folds(run: Run, split: str | None) -> np.ndarray | None:
    """Each scored image's fold, where they are also the images to fit on."""
    images, folds = run.images_of(split), _fitter(run, split).fold_of_image
    return folds[images.positions] if folds is not None and isinstance(images, SomeImages) else folds


def _with_moved_record(derived: Evidence, trained: Evidence) -> Evidence:
    """DLFE's record is of the scores before α was derived, so it moves as their means on annotated pairs do."""
    record = trained.label_record
    assert record is not None
    with np.errstate(all="ignore"):
        change = np.nan_to_num(derived.example_mean / trained.example_mean, nan=1, posinf=1)
    means = (record.means * change[ragged.owners(record.offsets)]).astype(np.float32)
    source = f"the batch means recorded in training, moved to the derived α on {derived.source}"
    return replace(derived, source=source, label_record=replace(record, means=means))
