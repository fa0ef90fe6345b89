"""One of our models on a dataset. It is never scored on an image that it, or its adjustment, has seen."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.model_inputs import ModelInputs
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODE_NAMES, Mode, Readout, Scores
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.populations import Populations
from sgg_core.debias.setting import Setting
from sgg_core.errors import InputError
from sgg_core.evaluation.trial import Trial
from sgg_core.models.card import ModelCard
from sgg_core.runs.run import Fitting, Run
from sgg_core.support.lazy import cached_property
from sgg_core.vision.observe import inputs_key, observe
from sgg_core.workspace.cache import cached
from sgg_core.workspace.folders import scratch


class ModelRun(Run):
    dataset: Dataset

    def __init__(self, card: ModelCard, dataset: Dataset, mode: Mode) -> None:
        super().__init__()
        if problem := dataset.vocabulary.mismatch(card.vocabulary):
            raise InputError(
                f"The vocabulary of {dataset.name} does not fit the model {card.name}: {problem}. "
                "Train a model on it (sgg-lens train), and choose that one."
            )
        self.card, self.dataset, self.mode = card, dataset, mode
        self.name, self.alpha, self.simulated = card.name, card.alpha, dataset.simulated
        self.vocabulary, self.readouts = card.vocabulary, card.readouts
        self.label_record, self.seen_triplets = card.evidence.label_record, card.seen_triplets
        self.splits = tuple(split for split in ("val", "test") if split in dataset.splits)
        if not self.splits:
            raise InputError(f"{dataset.name} has only a training split, so there is nothing to score.")
        self.training = None
        if "train" in dataset.splits:
            training, scored = dataset.splits["train"], (dataset.splits[split] for split in self.splits)
            also_scored = np.any([training.among(each.keys) for each in scored], axis=0)
            self.training = training.keep(~also_scored).relabelled(card.vocabulary) or None
        self.counts = self.training.predicate_counts if self.training else card.evidence.counts
        self._chosen = cache(self._choose)
        self._evidence = cache(self._gather_evidence)

    def scenes(self, split: str) -> Scenes:
        return self._chosen(split)[0]

    def notes(self, split: str) -> list[str]:
        trained = ["The model was trained on simulated scenes."] if self.card.simulated else []
        return [*self._chosen(split)[1], *trained, *self.dataset.notes]

    @cached_property
    def populations(self) -> Populations:
        return self.card.recipe.populations_of(self.reference_scenes)

    def fitting(self, setting: Setting, split: str = "test") -> Fitting:
        """On the model's own training split, what it carries spares scoring that split again."""
        if (
            self._carried
            and setting.method.fit
            and setting.method.needs == "scores"
            and setting.readout == "softmax"
        ):
            with suppress(InputError):  # such as for a tail weight between those that it carries
                self._carried.fit(setting)
                return self._carried
        return super().fitting(setting, split)

    @cached_property
    def _carried(self) -> Fitting | None:
        scenes = self.training
        if not scenes or scenes.fingerprint != self.card.fingerprint or self._needs_photos(self.card.mode):
            return None
        return Fitting((replace(self.card.evidence, source=self._described(scenes)),))

    def _described(self, fitted_on: Scenes) -> str:
        mode = MODE_NAMES[self.card.mode]
        return f"the training split of {self.dataset.name} ({len(fitted_on):,} images, {mode})"

    def _choose(self, split: str) -> tuple[Scenes, list[str]]:
        scenes, notes = self.dataset.split(split), []
        if self._needs_photos(self.mode):
            total, scenes = len(scenes), self.dataset.photographed(split, scenes)
            if not scenes:
                needer = f"The model {self.name}" if self.card.pixels else MODE_NAMES[self.mode]
                raise InputError(
                    f"{needer} needs photos, and the {split} split of {self.dataset.name} has none."
                )
            notes.append(f"Scored only where there is a photo: {len(scenes):,} of {total:,} images have one.")
        unfit = {"the model was trained on": self.card.training_keys}
        if split == "test":
            unfit["the model was tuned on"] = self.card.tuning_keys
        elif test := self.dataset.splits.get("test"):  # settings are chosen on validation
            unfit["are also in the test split"] = test.keys
        for reason, images in unfit.items():
            total, scenes = len(scenes), scenes.keep(~scenes.among(images))
            if len(scenes) < total:
                notes.append(f"Left out {total - len(scenes):,} images that {reason}.")
        if not scenes:
            raise InputError(
                f"Nothing is left to score in the {split} split of {self.dataset.name}. {' '.join(notes)}"
            )
        return scenes.relabelled(self.vocabulary), notes

    def _make_trial(self, split: str, readout: Readout) -> Trial:
        scenes = self.scenes(split)
        key = self._key(split, scenes, self.mode, readout)
        return Trial(
            scenes, cached(Scores, key, lambda at: self._predict(split, scenes, self.mode, readout, at))
        )

    def _make_fitting(self, split: str, readout: Readout) -> Fitting:
        return Fitting((self._evidence(readout),))

    def _gather_evidence(self, readout: Readout) -> Evidence:
        """From the training split, in the mode that the model was trained in."""
        scenes, mode = self.training, self.card.mode
        if scenes and self._needs_photos(mode):
            scenes = self.dataset.photographed("train", scenes)
        if not scenes:
            return self.card.evidence
        source = self._described(scenes)

        def gather(_: Path) -> Evidence:
            with scratch() as folder:  # these scores may outgrow memory, and are not needed again
                trial = Trial(scenes, self._predict("train", scenes, mode, readout, folder))
                return Evidence.of(trial, source, self.label_record, self.counts)

        return cached(
            Evidence, (source, self.counts.tolist(), self._key("train", scenes, mode, readout)), gather
        )

    def _predict(self, split: str, scenes: Scenes, mode: Mode, readout: Readout, at: Path) -> Scores:
        from sgg_core.models.inference import predict  # stored scores are evaluated without torch

        if self._needs_photos(mode):
            return predict(
                self.card, observe(self.dataset, split, scenes, mode, self.card.pixels), readout, at
            )
        return predict(self.card, ModelInputs.given(scenes), readout, at)

    def _key(self, split: str, scenes: Scenes, mode: Mode, readout: Readout) -> tuple[object, ...]:
        photos = inputs_key(self.dataset, split, scenes) if self._needs_photos(mode) else ()
        return self.card.key, scenes.fingerprint, mode, readout, photos

    def _needs_photos(self, mode: Mode) -> bool:
        return mode != "predcls" or self.card.pixels
