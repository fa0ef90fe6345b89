"""Predictions that a user brought: fitted on a second file, or else cross-fitted."""

from dataclasses import replace

import numpy as np

from sgg_core.data.dataset import Dataset
from sgg_core.data.predictions import Predictions
from sgg_core.errors import InputError
from sgg_core.runs.images import Images, SavedImages
from sgg_core.runs.run import Run
from sgg_core.runs.scorer import protocol_name


def imported_run(file: Predictions, fit: Predictions | None = None, dataset: Dataset | None = None) -> Run:
    """Each file is scored under the name of the dataset's split that holds its images, where that is known."""
    scenes, notes, split = file.scenes, [], file.split or "test"
    if not len(scenes.predicates):
        raise InputError(f"{file.name} has no true triplet to score. Name its dataset (--data).")
    fitting_images = None
    if fit:
        kept = _fit_for(file, fit)
        fitting_images = SavedImages(kept)
        if lost := len(fit.scenes) - len(kept.scenes):
            notes.append(f"Images left out of the fit, since they are also scored: {lost:,}.")

    training = None
    if dataset and "train" in dataset.splits:
        also_scored = dataset.splits["train"].among(scenes.keys)
        training = dataset.splits["train"].keep(~also_scored).relabelled(scenes.vocabulary) or None
        if overlap := also_scored.sum():
            notes.append(
                f"{overlap:,} scored images are in the training split of {dataset.name}, and are left out "
                "of its counts. If the model was trained on them, these metrics are too high."
            )

    scored, images = SavedImages(file, tuple(notes)), dict[str, Images]()
    if fitting_images:
        _check_protocols(scored, fitting_images)
        other = fitting_images.file.split or "val"
        images[other if other != split else "fit"] = fitting_images
    return Run(
        name=file.name,
        mode=file.mode,
        images=images | {split: scored},
        fitting_images=fitting_images,
        dataset=dataset,
        vocabulary=scenes.vocabulary,
        training=training,
        counts=(training or (fitting_images or scored).scenes).predicate_counts,
        seen_triplets=np.unique(training.triplet_codes) if training else None,
        label_record=file.label_record,
        simulated=file.simulated or bool(dataset and dataset.simulated),
        alpha=file.alpha,
        alpha_source=None if file.alpha is None else file.alpha_source,
        population_kind=file.populations or "psi",
        has_probabilities=file.has_probabilities,
        ranked=file.ranked,
    )


def _fit_for(file: Predictions, fit: Predictions) -> Predictions:
    """The file to fit on, less any image that is also scored."""
    if fit.scenes.vocabulary.predicates != file.scenes.vocabulary.predicates:
        raise InputError(
            f"{fit.name} and {file.name} have different predicates, so one cannot fit the other. "
            "Give the same model's predictions on other images."
        )
    kept = np.flatnonzero(~fit.scenes.among(file.scenes.keys))
    if not len(kept):
        raise InputError(
            f"Every image of the file to fit on, {fit.name}, is also scored. "
            "Give predictions on other images, or none, to cross-fit."
        )
    if len(kept) == len(fit.scenes):
        return fit
    return replace(fit, scenes=fit.scenes.take(kept), scores=fit.scores.take(kept))


def _check_protocols(scored: SavedImages, fit: SavedImages) -> None:
    """Factors that are fitted under one protocol are wrong for another."""
    wanted, given = (
        protocol_name(each.file.mode, each.trial("softmax").pairs_given) for each in (scored, fit)
    )
    if wanted != given:
        raise InputError(
            f"The file to fit on, {fit.name}, is {given}, but {scored.name} is {wanted}. "
            "Give one of the same kind, or none, to cross-fit."
        )
