"""Predictions that a user brought: fitted on a second file, or else cross-fitted."""

from dataclasses import replace

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.predictions import Predictions
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODE_NAMES, Readout
from sgg_core.debias.evidence import Evidence
from sgg_core.errors import InputError
from sgg_core.evaluation.trial import Trial
from sgg_core.runs.run import Fitting, Run
from sgg_core.support.progress import track

FOLDS = 5


class ImportedRun(Run):
    """Its predictions are its test split. The file to fit on, if there is one, is its validation split."""

    def __init__(
        self, predictions: Predictions, fit: Predictions | None = None, dataset: Dataset | None = None
    ):
        super().__init__()
        scenes = predictions.scenes
        if not len(scenes.predicates):
            raise InputError(f"{predictions.name} has no true triplet to score. Name its dataset (--data).")
        self.predictions, self.dataset, self.readouts = predictions, dataset, ("softmax",)
        self.name, self.alpha, self.label_record = (
            predictions.name,
            predictions.alpha,
            predictions.label_record,
        )
        self.simulated = predictions.simulated or bool(dataset and dataset.simulated)
        self.mode, self.vocabulary = predictions.mode, scenes.vocabulary
        self._files, self._notes = {"test": predictions}, list(predictions.notes)
        if fit:
            self._files = {"val": self._checked(fit), "test": predictions}
        self.splits = tuple(self._files)

        self.training = self.seen_triplets = None
        if dataset and "train" in dataset.splits:
            also_scored = dataset.splits["train"].among(scenes.keys)
            self.training = dataset.splits["train"].keep(~also_scored).relabelled(self.vocabulary) or None
            if overlap := also_scored.sum():
                self._notes.append(
                    f"{overlap:,} scored images are in the training split of {dataset.name}, and are left out "
                    "of its counts. If the model was trained on them, these figures are too high."
                )
        if self.training:
            self.seen_triplets = np.unique(self.training.triplet_codes)
        self.counts = (self.training or self.scenes(self.splits[0])).predicate_counts

    def _checked(self, fit: Predictions) -> Predictions:
        """The file to fit on, less any image that is also scored."""
        if fit.scenes.vocabulary.predicates != self.vocabulary.predicates:
            raise InputError(
                f"{fit.name} and {self.name} have different predicates, so one cannot fit the other."
            )
        if fit.mode != self.mode:
            modes = MODE_NAMES[fit.mode], MODE_NAMES[self.mode]
            raise InputError(f"The file to fit on, {fit.name}, is {modes[0]}, but {self.name} is {modes[1]}.")
        kept = np.flatnonzero(~fit.scenes.among(self.predictions.scenes.keys))
        if len(kept) == len(fit.scenes):
            return fit
        if not len(kept):
            raise InputError(
                f"Every image of the file to fit on, {fit.name}, is also scored. "
                "Give predictions on other images, or none, to cross-fit."
            )
        self._notes.append(
            f"Left {len(fit.scenes) - len(kept):,} images out of the fit, since they are also scored."
        )
        return replace(fit, scenes=fit.scenes.take(kept), scores=fit.scores.take(kept))

    def scenes(self, split: str) -> Scenes:
        return self._files[split].scenes

    def split_of_dataset(self, split: str) -> str:
        return self._files[split].split or split

    def notes(self, split: str) -> list[str]:
        return self._notes if split == "test" else list(self._files[split].notes)

    def _make_trial(self, split: str, readout: Readout) -> Trial:
        return Trial(self._files[split].scenes, self._files[split].scores)

    def _make_fitting(self, split: str, readout: Readout) -> Fitting:
        counts = self.counts if self.training else None
        if split == "test" and "val" in self._files:
            trial = self.trial("val")
            source = f"{self._files['val'].name} ({trial.tally.scored_images:,} other images)"
            return Fitting((Evidence.of(trial, source, self.label_record, counts),))
        trial = self.trial(split)
        fold_of_image = np.random.default_rng(0).permutation(len(trial.scenes)) % FOLDS
        source = f"the other images of {self._files[split].name} (cross-fitted in {FOLDS} folds)"
        folds = (
            Evidence.of(trial, source, self.label_record, counts, fold_of_image != fold)
            for fold in track(range(FOLDS), "Cross-fitting")
        )
        return Fitting(tuple(folds), fold_of_image)
