"""Predictions that a user brought: fitted on a second file, or else cross-fitted."""

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np

from sgg_core.data.predictions import Predictions
from sgg_core.data.scenes import Scenes
from sgg_core.errors import InputError, option
from sgg_core.runs.images import Images, SavedImages
from sgg_core.runs.run import Run


def imported_run(
    file: Predictions,
    fit: Predictions | None = None,
    source: Hashable = None,
    open_split: Callable[[str], Predictions] | None = None,
) -> Run:
    """From checked predictions. `open_split` gives the same file's predictions on another split that it names."""
    dataset, split = file.dataset, file.provenance.split or "test"
    scenes = _named_scenes(file)
    if not len(scenes.predicates):
        raise InputError(f"{file.name} has no true triplet to score. Name its dataset ({option('data')}).")
    file = file.stating(simulated=file.provenance.simulated or bool(dataset and dataset.simulated))

    training = None
    if dataset and "train" in dataset.splits:
        also_scored = dataset.splits["train"].among(scenes.keys)
        training = dataset.splits["train"].keep(~also_scored).relabelled(scenes.vocabulary) or None
        file = file.stating(images_in_training=int(also_scored.sum()))

    images: dict[str, Images] = {}
    if open_split:
        others = (name for name in ("val", "test") if name in file.splits and name != split)
        images = {name: SavedImages(partial(open_split, name)) for name in others}
    fitting_images = None
    if fit:
        kept = _fit_for(file, fit)
        fitting_images, lost = SavedImages(lambda: kept), len(fit) - len(kept)
        file = (
            file.noting(f"Images left out of the fit, since they are also scored: {lost:,}.")
            if lost
            else file
        )
        other = kept.provenance.split or "val"
        images = {
            other if other != split else "fit": fitting_images
        }  # the file's other splits may be in the fit
    scored = SavedImages(lambda: file)
    if fitting_images:
        _check_alike(scored, fitting_images)
    return Run(
        origin=file.provenance,
        source=source or object(),
        images=images | {split: scored},
        fitting_images=fitting_images,
        dataset=dataset,
        vocabulary=scenes.vocabulary,
        training=training,
        counts=(training or (_named_scenes(kept) if fit else scenes)).predicate_counts,
        seen_triplets=np.unique(training.triplet_codes) if training else None,
        label_record=file.label_record,
        population_kind=file.provenance.populations or "psi",
    )


def _named_scenes(file: Predictions) -> Scenes:
    assert file.scenes is not None
    return file.scenes.keep(file.named)


def _fit_for(file: Predictions, fit: Predictions) -> Predictions:
    """The file to fit on, less any image that is also scored."""
    assert fit.scenes is not None
    if fit.vocabulary.predicates != file.vocabulary.predicates:
        raise InputError(
            f"{fit.name} and {file.name} have different predicates, so one cannot fit the other. "
            "Give the same model's predictions on other images."
        )
    also_scored = fit.scenes.among(_named_scenes(file).keys) & fit.named
    if (also_scored == fit.named).all():
        raise InputError(
            f"Every image of the file to fit on, {fit.name}, is also scored. "
            "Give predictions on other images, or none, to cross-fit."
        )
    fit = fit.stating(simulated=file.provenance.simulated or fit.provenance.simulated)
    return fit.take(np.flatnonzero(~also_scored)) if also_scored.any() else fit


def _check_alike(scored: Images, fit: Images) -> None:
    """Factors that are fitted on one kind of scores are wrong for another."""

    def kind(images: Images) -> str:
        facts = images.provenance
        adjusted, listed = (
            f", adjusted by {facts.setting}" * bool(facts.adjustments),
            ", as a list without probabilities",
        )
        return facts.mode_name + adjusted + listed * (not facts.has_probabilities)

    alpha, kinds = fit.provenance.alpha, [kind(fit), kind(scored)]
    if alpha and alpha != scored.provenance.alpha:  # a file that states no α may have any
        kinds = [f"of α {alpha}", f"of α {scored.provenance.alpha or 0}"]
    if kinds[0] != kinds[1]:
        raise InputError(
            f"The file to fit on, {fit.name}, is {kinds[0]}, but {scored.name} is {kinds[1]}. "
            "Give one of the same kind, or none, to cross-fit."
        )
