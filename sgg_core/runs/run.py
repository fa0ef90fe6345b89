"""A run: one model's predictions on its splits, and the runs that are made from it by another α or protocol."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.protocol import BENCHMARK, Protocol
from sgg_core.data.provenance import AlphaSource, Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import Mode, Readout
from sgg_core.data.vocabulary import Vocabulary
from sgg_core.debias.derived_alpha import DerivedAlpha
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.populations import Populations
from sgg_core.debias.setting import MethodLike, Setting
from sgg_core.errors import InputError, option
from sgg_core.evaluation.groups import own_groups
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.formats.zero_shot_list import read_zero_shot
from sgg_core.models.card import ModelCard
from sgg_core.runs import remarks
from sgg_core.runs.alphas import alpha_label, card_populations, find_populations, why_not_derived
from sgg_core.runs.evaluation import Evaluation
from sgg_core.runs.fitting import Fitter
from sgg_core.runs.images import DerivedImages, Images, SomeImages
from sgg_core.support.lazy import cached_property
from sgg_core.support.memo import Recent, remembered, sharing

if TYPE_CHECKING:
    from sgg_core.runs.spec import RunSpec


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run:
    """Made by `open_run`. Wherever a split is None, it is the one to report on.

    All that a run works out is kept on it, and nothing that it keeps refers back to it, so `del` frees it all.
    """

    origin: Provenance  # the facts that hold for all its splits
    source: Hashable  # equal for runs of the same model or file, whatever their α and protocol
    images: dict[str, Images]  # by split; the one to report on comes last
    fitting_images: Images | None  # without them, methods are cross-fitted
    dataset: Dataset | None
    vocabulary: Vocabulary
    training: Scenes | None  # the dataset's training split, less any image that is also scored
    counts: np.ndarray  # (K,): training triplets, for π and the groups
    seen_triplets: np.ndarray | None  # the triplet codes that are not zero-shot
    label_record: LabelRecord | None
    card: ModelCard | None = None  # None for saved predictions
    card_evidence: Evidence | None = None  # the card's, where it stands for the fitting images
    protocol: Protocol = BENCHMARK
    spec: RunSpec | None = None  # what it was opened from, unless that was in memory
    files: tuple[Path, ...] = ()  # the user's own that it is read from, which no output may replace
    population_kind: str = "psi"  # of `populations.KINDS`
    zero_shot_list: tuple[int, ...] | None = None  # triplet codes for zR, in place of the unseen ones
    step: DerivedAlpha | None = None  # that derives its α from the scores of `origin`

    # These are shared with the runs that are made from this one.
    fitters: dict[tuple[Images, bool], Fitter] = field(default_factory=dict)
    _derived_trials: Recent = field(default_factory=partial(Recent, 4))

    def evaluate(
        self,
        method: MethodLike = "none",
        *,
        split: str | None = None,
        k: int = 100,
        graph_constraint: bool = True,
        **parameters: Any,
    ) -> Evaluation:
        """`method` is a name, a `Setting` or your own function, and `parameters` are its values.

        By default, `split` is the one to report on. `k` and `graph_constraint` choose the recall that `headline` and
        `hits` give. Raises `InputError` if the method or the split does not apply to this run.
        """
        if split is None and self.splits[-1] == "train":
            raise InputError(
                f"{self.name} predicts only training images, on which metrics are too high. Give predictions on the "
                f"test split or, to score these all the same, choose the train split ({option('split', 'train')})."
            )
        key = Setting.of(method, **parameters), split or self.splits[-1], k, graph_constraint
        results, rescorings = self._recent
        evaluation = Evaluation.of(self, *key, rescorings)
        return sharing(
            evaluation, results.get(key, dict)
        )  # so that pages and visitors share what it works out

    @cached_property
    def _recent(self) -> tuple[Recent, Recent]:
        return Recent(128), Recent(2)  # the second holds whole copies of the scores

    def __repr__(self) -> str:
        return f"<Run of {self.label} in {self.mode_name}, on {' and '.join(self.splits)}>"

    @property
    def name(self) -> str:
        return self.origin.model

    @property
    def mode(self) -> Mode:
        assert self.origin.mode is not None
        return self.origin.mode

    @property
    def mode_name(self) -> str:
        return (self.origin if self.card else self.whole(None).provenance).mode_name

    @property
    def simulated(self) -> bool:
        return self.origin.simulated

    @property
    def has_probabilities(self) -> bool:
        return self.origin.has_probabilities

    @property
    def alpha(self) -> int | None:
        return self.step.alpha if self.step else self.origin.alpha

    @property
    def alpha_source(self) -> AlphaSource | None:
        return "derived" if self.step else self.origin.alpha_source

    @property
    def label(self) -> str:
        alpha = alpha_label(self.alpha, self.alpha_source, self.population_kind)
        return ", ".join(filter(None, [self.name, alpha]))

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(self.images)

    @property
    def validation_split(self) -> str | None:
        """The split to choose settings on. It is never the test split, nor the training split."""
        return "val" if "val" in self.images else None

    @property
    def readouts(self) -> tuple[Readout, ...]:
        return self.card.readouts if self.card and not self.step else ("softmax",)

    @property
    def counted_in(self) -> str:
        """Where `counts` come from."""
        return "training" if self.seen_triplets is not None else "the fitting images"

    @property
    def reference_scenes(self) -> Scenes:
        """What to describe the data by: the training split or, without one, the scored ground truth."""
        return self.training or self.whole(None).scenes

    def scenes(self, split: str | None = None) -> Scenes:
        return self.images_of(split).scenes

    def trial(self, split: str | None = None, readout: Readout = "softmax") -> MatchedScores:
        protocol = self.protocol
        if protocol.whole_lists and not self.has_probabilities:
            protocol = replace(protocol, pair_limit=None)
        return self.images_of(split).trial(readout).under(protocol)

    def has_ranks_at(self, k: int, graph_constraint: bool) -> bool:
        """Whether the predictions go as far as a metric needs."""
        cut_to = self.origin.cut_to
        return not cut_to or (graph_constraint and self.protocol.pair_limit == 1 and k <= cut_to)

    @remembered
    def provenance(self, split: str) -> Provenance:
        """All that is known before the split is scored."""
        images = self.images[split]
        known, scored = images.provenance, np.diff(images.scenes.pairs.offsets) > 0
        derived = (
            "α was not trained, but derived from the model's probabilities, with the populations of "
            f"{self.populations_source}."
        )
        notes = self.on_zero_shot_list(split), derived * bool(self.step), *known.notes
        return replace(
            known,
            alpha=self.alpha,
            alpha_source=self.alpha_source,
            populations=self.population_kind if self.alpha else None,
            protocol=self.protocol.matching(images.scenes.objects.masks is not None),
            has_training_counts=self.seen_triplets is not None,
            images=int(scored.sum()),
            images_left_out=int((scored & ~images.named).sum()),
            notes=tuple(filter(None, notes)),
        )

    @remembered
    def zero_shot(self, split: str) -> np.ndarray | None:
        """(true triplets,) bool: unseen in training. None where the training data is unknown."""
        codes, seen = self.scenes(split).triplet_codes, self.seen_triplets
        if self.zero_shot_list is not None:
            return np.isin(codes, self.zero_shot_list)
        return None if seen is None else ~np.isin(codes, seen)

    def on_zero_shot_list(self, split: str) -> str:
        """Empty if no list was given."""
        if self.zero_shot_list is None:
            return ""
        held = int(np.isin(self.scenes(split).triplet_codes, self.zero_shot_list).sum())
        return remarks.on_zero_shot_list(np.unique(self.zero_shot_list), held, self.seen_triplets)

    def with_zero_shot(self, file: Path | None) -> Run:
        """With zR over the triplets that the file lists, if there is one."""
        if file is None:
            return self
        return self._with_zero_shot(tuple(read_zero_shot(file, self.dataset, self.vocabulary).tolist()))

    @remembered
    def _with_zero_shot(self, listed: tuple[int, ...]) -> Run:
        return replace(self, zero_shot_list=listed)

    @remembered
    def why_not_scored(self, split: str) -> str | None:
        """Why a split cannot be scored, if it cannot."""
        if split not in self.splits:
            return (
                f"{self.name} can be scored on {' or '.join(self.splits)} here, not on {split}. "
                f"Choose the {self.splits[-1]} split."
            )
        images = self.images[split]
        for adjusted in () if self.card else images.provenance.adjustments:
            if adjusted.images and (seen := (images.scenes.among(adjusted.images.keys) & images.named).sum()):
                return (
                    f"{images.name} was adjusted by {adjusted.setting}, which was fitted on {seen:,} of the "
                    "images to be scored, so its metrics would be too high. Score the unadjusted predictions with "
                    "that method, which is then cross-fitted, or apply an adjustment that was fitted on other images."
                )
        return None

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

    @property
    def populations(self) -> Populations:
        return self.populations_of(self.population_kind)

    @remembered
    def populations_of(self, kind: str) -> Populations:
        """The model's own, where it keeps them. Otherwise those of `reference_scenes`."""
        if self.step and kind == self.population_kind:
            return self.step.populations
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
        if self.origin.adjustments:
            return f"α is derived from a model's own probabilities, and {self.name} was exported after an adjustment."
        if self.alpha:
            return f"α is derived from scores with α 0, and {self.name} already has α {self.alpha}."
        if not (self.training or (self.card and card_populations(self.card, "psi"))):
            return (
                f"α is derived with the help of training annotations, and {self.name} has none here. "
                f"Name a dataset with a training split ({option('data')})."
            )
        return None

    def at_alpha(self, alpha: int | None, populations: str | None = None) -> Run:
        """The run itself if it was trained so, and otherwise the run as if it had been trained with P-Loss."""
        alpha, kind = self.alpha if alpha is None else alpha, populations or self.population_kind
        if (alpha or 0) == (self.alpha or 0) and (not alpha or kind == self.population_kind):
            return self
        return self._derived(alpha or 0, kind)

    @remembered
    def _derived(self, alpha: int, kind: str) -> Run:
        if reason := self.why_not_derived():
            raise InputError(reason)
        step = DerivedAlpha(self.populations_of(kind), alpha)
        derive = partial(DerivedImages, step=step, recent=self._derived_trials)
        return replace(self._with_images(derive), step=step, population_kind=kind)

    @property
    def without_p_loss(self) -> Run:
        """The same model at α 0 or, where there is no such model, the run itself."""
        if self.spec and self.alpha:
            return replace(self.spec, protocol=self.protocol).baseline.open()
        return self._underived if self.step else self

    @cached_property
    def _underived(self) -> Run:
        return replace(self._with_images(lambda images: getattr(images, "trained", images)), step=None)

    def counted_by(self, protocol: Protocol) -> Run:
        return self if protocol == self.protocol else self._counted_by(protocol)

    @remembered
    def _counted_by(self, protocol: Protocol) -> Run:
        own_groups(protocol, self.vocabulary)  # a wrong name is refused before any scoring
        if protocol.match == "masks" and (self.card or self.scenes().objects.masks is None):
            raise InputError(
                f"To be matched by masks, both {self.name} and its dataset need them. Give {option('match', 'boxes')}."
            )
        run = self._with_images(lambda images: images.named_only()) if protocol.subset else self
        return replace(run, protocol=protocol)

    def on_some(self, split: str, positions: np.ndarray, reason: str) -> Run:
        """Scored on some images of one split. What it is fitted on stays as it was."""
        return replace(self, images=self.images | {split: SomeImages(self.images[split], positions, reason)})

    def on_others(self, split: str, images: Images) -> Run:
        """With other images of the same model as its only split, such as a photo. It is fitted as before."""
        return replace(
            self, images={split: DerivedImages(images, self.step, Recent(1)) if self.step else images}
        )

    def _with_images(self, change: Callable[[Images], Images]) -> Run:
        changed = {each: change(each) for each in (*self.images.values(), self.fitting_images) if each}
        images = {split: changed[each] for split, each in self.images.items()}
        return replace(
            self, images=images, fitting_images=self.fitting_images and changed[self.fitting_images]
        )

    def images_of(self, split: str | None) -> Images:
        return self.images[split or self.splits[-1]]

    def whole(self, split: str | None) -> Images:
        """All of a split's images, even where only some are scored."""
        images = self.images_of(split)
        return images.whole if isinstance(images, SomeImages) else images
