"""A model's scores on its splits, and the rules that keep fitting and scoring apart."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.predictions import ALREADY_ADJUSTED, AlphaSource
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODE_NAMES, Mode, Readout
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.debias.derived_alpha import DerivedAlpha
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.populations import Populations
from sgg_core.debias.setting import Setting
from sgg_core.debias.steps import CandidatePairs, rescored
from sgg_core.errors import InputError
from sgg_core.evaluation.conventions import BENCHMARK, Conventions
from sgg_core.evaluation.recall import HitRanks, Tally
from sgg_core.evaluation.trial import Trial
from sgg_core.models.card import ModelCard
from sgg_core.runs.alphas import alpha_label, card_populations, find_populations, why_not_derived
from sgg_core.runs.fitting import Fitter, Fitting, with_moved_record
from sgg_core.runs.images import DerivedImages, Images, SomeImages
from sgg_core.support.memo import remembered


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Scorer:
    """Made by `model_run` or `imported_run`. Wherever a split is None, it is the one to report on."""

    name: str
    mode: Mode
    images: dict[str, Images]  # by split; the one to report on comes last
    fitting_images: Images | None  # without them, methods are cross-fitted
    dataset: Dataset | None
    vocabulary: Vocabulary
    training: Scenes | None  # the dataset's training split, less any image that is also scored
    counts: np.ndarray  # (K,): training triplets, for π and the groups
    seen_triplets: np.ndarray | None  # the triplet codes that are not zero-shot
    label_record: LabelRecord | None
    simulated: bool
    alpha: int | None
    alpha_source: AlphaSource | None
    population_kind: str  # of `populations.KINDS`
    card: ModelCard | None = None  # None for imported predictions
    carried: Evidence | None = None  # the card's, where it stands for the fitting images
    has_probabilities: bool = True
    ranked: bool = True  # False for a list of triplets that gave no scores
    conventions: Conventions = BENCHMARK
    files: tuple[Path, ...] = ()  # the user's own that it is read from, which no output may replace
    underived: "Scorer | None" = None  # the run whose scores this one's α is derived from

    @property
    def label(self) -> str:
        alpha = alpha_label(self.alpha, self.alpha_source, self.population_kind)
        return ", ".join(filter(None, [self.name, alpha]))

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(self.images)

    @property
    def validation_split(self) -> str | None:
        """The split to choose settings on. It is never the test split."""
        return self.splits[0] if self.splits[0] != "test" else None

    @property
    def readouts(self) -> tuple[Readout, ...]:
        return self.card.readouts if self.card and not self.underived else ("softmax",)

    @property
    def pairs_given(self) -> bool:
        """Whether only the annotated pairs are scored, which is much easier than the mode's own protocol."""
        return self.card is None and (self.underived or self)._whole(None).trial("softmax").pairs_given

    @property
    def protocol(self) -> str:
        return protocol_name(self.mode, self.pairs_given)

    @property
    def counted_in(self) -> str:
        """Where `counts` come from."""
        return "training" if self.seen_triplets is not None else "the fitting images"

    @property
    def reference_scenes(self) -> Scenes:
        """What to describe the data by: the training split or, without one, the scored ground truth."""
        return self.training or self._whole(None).scenes

    def scenes(self, split: str | None = None) -> Scenes:
        return self._images(split).scenes

    def notes(self, split: str | None = None) -> list[str]:
        return self._images(split).notes

    def trial(self, split: str | None = None, readout: Readout = "softmax") -> Trial:
        return self._images(split).trial(readout)

    def counted(self, outcome: HitRanks, split: str) -> HitRanks:
        """The same hits, counted by this run's conventions."""
        return outcome if self.conventions == BENCHMARK else HitRanks(self._tally(split), outcome.ranks)

    @remembered
    def _tally(self, split: str) -> Tally:
        return Tally.of(self.scenes(split), self.conventions)

    @remembered
    def zero_shot(self, split: str) -> np.ndarray | None:
        """(true triplets,) bool: unseen in training. None where the training data is unknown."""
        seen = self.seen_triplets
        return None if seen is None else ~np.isin(self.scenes(split).triplet_codes, seen)

    def why_not(self, setting: Setting) -> str | None:
        """Why a setting cannot apply to this run, if it cannot."""
        if setting.method.fit and not self.has_probabilities:
            return (
                f"{setting.title} needs a probability for every predicate of a pair, and {self.name} only lists "
                "triplets. Give each pair's `scores` in the file, or choose no adjustment."
            )
        if setting.readout not in self.readouts:
            if self.card and setting.readout in self.card.readouts:
                return f"{setting.label} needs a network's own logits. Choose an α that was trained, not derived."
            return (
                f"{setting.label} needs the logits of a trained network, and {self.name} does not give them."
            )
        if setting.method.needs == "record" and self.label_record is None:
            return f"DLFE needs a record made during training, and {self.name} has none. Use Train-Est."
        return None

    def fitting(self, setting: Setting, split: str | None = None) -> Fitting:
        """Only as much as the method needs, since scoring the fitting images takes time."""
        needs, folds = setting.method.needs, None
        if needs == "pairs":
            source, folds = self._fitter(split).source, self._folds(split)
        elif setting.method.fit is None:
            source = "nothing"
        elif needs == "record" and self.underived:
            derived, trained = self.scored_fitting(split), self.underived.scored_fitting(split)
            moved = tuple(map(with_moved_record, derived.evidence, trained.evidence))
            return Fitting(moved, derived.fold_of_image)
        elif needs == "record":
            source = f"the batch means recorded while {self.name} was trained"
        elif needs == "counts" and self.training and self.dataset:
            source = f"the predicate counts of the training split of {self.dataset.name}"
        elif self.carried and (needs == "counts" or self._may_use_carried(setting)):
            return Fitting((self.carried,))
        else:
            return self.scored_fitting(split, setting.readout)
        return Fitting((Evidence.without_scores(source, self.counts, self.label_record),), folds)

    def scored_fitting(self, split: str | None = None, readout: Readout = "softmax") -> Fitting:
        """The evidence of scores, of none of the images that the fit is then used for."""
        return Fitting(self._fitter(split).evidence(readout), self._folds(split))

    def rescored_by(self, setting: Setting, split: str) -> Trial:
        """The split after a user's function."""
        trial, step = self.trial(split), setting.step()
        if setting.method.learn:
            step = setting.step(self._fitter(split).learned(setting), self._folds(split))
        pairs = CandidatePairs.of(trial.scores, trial.scenes)
        return trial.with_scores(rescored(pairs, step, f"Applying {setting.method.label}"))

    def pooled_evidence(self, setting: Setting) -> Evidence:
        """What to fit one adjustment on, for use on other images, even where metrics are cross-fitted."""
        if (fitting := self.fitting(setting)).fold_of_image is None:
            return fitting.evidence[0]
        evidence = self._fitter(None).pooled_evidence(setting.readout)
        if self.underived and setting.method.needs == "record":
            return with_moved_record(evidence, self.underived._fitter(None).pooled_evidence(setting.readout))
        return evidence

    @property
    def populations(self) -> Populations:
        return self.populations_of(self.population_kind)

    @remembered
    def populations_of(self, kind: str) -> Populations:
        """The model's own, where it keeps them. Otherwise those of `reference_scenes`."""
        own = self.card and card_populations(self.card, kind)
        return own or find_populations(self.reference_scenes, kind, self.card)

    @property
    def populations_source(self) -> str:
        """Where `populations` were found."""
        if self.card and card_populations(self.card, self.population_kind):
            return f"the model's own training images ({self.card.dataset})"
        if self.training and self.dataset:
            return f"the training split of {self.dataset.name}"
        return "the scored images"

    def why_not_derived(self) -> str | None:
        """Why no other α can be derived from these scores, if none can."""
        if self.card and (reason := why_not_derived(self.card)):
            return reason
        if not self.has_probabilities:
            return (
                f"α is derived from a probability for every predicate, and {self.name} only lists triplets."
            )
        if not self.card and any(note.startswith(ALREADY_ADJUSTED) for note in self.notes()):
            return f"α is derived from a model's own probabilities, and {self.name} was exported after an adjustment."
        if self.alpha:
            return f"α is derived from scores with α 0, and {self.name} already has α {self.alpha}."
        if not (self.training or (self.card and card_populations(self.card, "psi"))):
            return (
                f"α is derived with the help of training annotations, and {self.name} has none here. "
                "Name a dataset with a training split (--data)."
            )
        return None

    @remembered
    def derived(self, alpha: int, kind: str) -> Self:
        """This run as if it had been trained with P-Loss."""
        if reason := self.why_not_derived():
            raise InputError(reason)
        step = DerivedAlpha(self.populations_of(kind), alpha)
        moved = {
            each: DerivedImages(each, step) for each in (*self.images.values(), self.fitting_images) if each
        }
        return replace(
            self,
            images={split: moved[each] for split, each in self.images.items()},
            fitting_images=self.fitting_images and moved[self.fitting_images],
            alpha=alpha,
            alpha_source="derived",
            population_kind=kind,
            underived=self,
        )

    @remembered
    def counted_by(self, conventions: Conventions) -> Self:
        conventions.group_labels(self.vocabulary.predicates)  # a wrong name is refused before any scoring
        return self if conventions == self.conventions else replace(self, conventions=conventions)

    def on_some(self, split: str, positions: np.ndarray, reason: str) -> Self:
        """Scored on some images of one split. What it is fitted on stays as it was."""
        return replace(self, images=self.images | {split: SomeImages(self.images[split], positions, reason)})

    def _images(self, split: str | None) -> Images:
        return self.images[split or self.splits[-1]]

    def _whole(self, split: str | None) -> Images:
        images = self._images(split)
        return images.whole if isinstance(images, SomeImages) else images

    def _fitter(self, split: str | None) -> Fitter:
        images = self.fitting_images or self._whole(split)
        return self._fitter_of(images, images is self._whole(split))

    @remembered
    def _fitter_of(self, images: Images, cross_fitted: bool) -> Fitter:
        counts = None if self.seen_triplets is None else self.counts
        return Fitter(images, cross_fitted, counts, self.label_record)

    def _folds(self, split: str | None) -> np.ndarray | None:
        """Each scored image's fold, where they are also the images to fit on."""
        images, folds = self._images(split), self._fitter(split).fold_of_image
        return folds[images.positions] if folds is not None and isinstance(images, SomeImages) else folds

    def _may_use_carried(self, setting: Setting) -> bool:
        return not self.underived and (setting.is_carried or self.fitting_images is None)


def protocol_name(mode: Mode, pairs_given: bool) -> str:
    return f"{MODE_NAMES[mode]}, annotated pairs given" if pairs_given else MODE_NAMES[mode]
