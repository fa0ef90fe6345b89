"""One of our models on a dataset. It is never scored on an image that it, or its adjustment, has seen."""

from dataclasses import replace

from sgg_core.data.dataset import Dataset
from sgg_core.data.provenance import Provenance
from sgg_core.data.scores import Mode
from sgg_core.errors import InputError
from sgg_core.formats.datasets.assembly import undivided
from sgg_core.models.card import ModelCard
from sgg_core.models.new_names import for_dataset
from sgg_core.runs.alphas import kind_of
from sgg_core.runs.model_images import ModelImages
from sgg_core.runs.run import Run


def model_run(card: ModelCard, dataset: Dataset | None, mode: Mode) -> Run:
    """Without a dataset it has no split, and methods are fitted on what the model carries. That serves photos."""
    run = Run(
        origin=Provenance(model=card.name, mode=mode, alpha=card.alpha, alpha_source="trained"),
        source=("model", card.name),
        images={},
        fitting_images=None,
        dataset=None,
        vocabulary=card.vocabulary,
        training=None,
        counts=card.evidence.counts,
        seen_triplets=card.seen_triplets,
        label_record=card.evidence.label_record,
        card=card,
        carried=card.evidence,
        population_kind=kind_of(card),
    )
    return _on_dataset(run, card, dataset) if dataset else run


def _on_dataset(run: Run, card: ModelCard, dataset: Dataset) -> Run:
    card = for_dataset(card, dataset.vocabulary.objects)
    if problem := dataset.vocabulary.mismatch(card.vocabulary):
        raise InputError(
            f"The vocabulary of {dataset.name} does not fit the model {card.name}: {problem}. "
            "Train a model on it (sgg-lens train), and choose that one."
        )
    if dataset.file_order is not None and not (
        "train" in dataset.splits and dataset.splits["train"].among(card.training_keys).any()
    ):
        dataset = undivided(dataset)  # splits that we drew for a file serve only a model trained on them
    scored = {split: dataset.splits[split].keys for split in ("val", "test") if split in dataset.splits}
    if not scored:
        raise InputError(
            f"{dataset.name} has only a training split. Add a test split, so that there is one to score."
        )
    trained = {"the model was trained on": card.training_keys}
    left_out = {
        "train": {f"are also in the {split} split": keys for split, keys in scored.items()},
        "val": trained | ({"are also in the test split": scored["test"]} if "test" in scored else {}),
        "test": trained | {"the model was tuned on": card.tuning_keys},
    }
    training = dataset.splits.get("train")
    for keys in scored.values():
        training = training and training.keep(~training.among(keys))
    training = training.relabelled(card.vocabulary) if training else None

    # Methods are fitted in the mode that the model was trained in, or else on what it carries.
    origin = replace(run.origin, simulated=dataset.simulated)
    fitting_images = ModelImages(card, dataset, "train", replace(origin, mode=card.mode), left_out["train"])
    carried = None
    can_fit = training and (not fitting_images.needs_photos or dataset.has_photo("train", training).any())
    if not can_fit:
        carried = card.evidence
    elif training and training.fingerprint == card.fingerprint and not fitting_images.needs_photos:
        carried = replace(card.evidence, source=fitting_images.describe(len(training)))
    return replace(
        run,
        origin=origin,
        images={split: ModelImages(card, dataset, split, origin, left_out[split]) for split in scored},
        fitting_images=fitting_images if can_fit else None,
        dataset=dataset,
        vocabulary=card.vocabulary,
        training=training,
        counts=training.predicate_counts if training else run.counts,
        seen_triplets=card.seen_triplets,
        card=card,
        carried=carried,
    )
