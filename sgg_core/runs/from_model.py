"""One of our models on a dataset. It is never scored on an image that it, or its adjustment, has seen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from sgg_core.data.dataset import Dataset
from sgg_core.data.identity import ImageKeys
from sgg_core.data.model_inputs import ModelInputs
from sgg_core.data.provenance import Provenance
from sgg_core.data.scenes import Scenes
from sgg_core.data.scores import MODE_NAMES, Mode, Readout, Scores
from sgg_core.debias.evidence import Evidence
from sgg_core.errors import InputError, option
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.formats.datasets.assembly import undivided
from sgg_core.models.card import ModelCard
from sgg_core.models.new_names import WidenedCard, for_dataset
from sgg_core.runs.alphas import kind_of
from sgg_core.runs.images import Images
from sgg_core.runs.run import Run
from sgg_core.support.lazy import cached_property
from sgg_core.vision.observe import inputs_key, observe
from sgg_core.vision.photographed import readable
from sgg_core.workspace.cache import cached
from sgg_core.workspace.folders import scratch
from sgg_core.workspace.shelves import DATASETS, MODELS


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
        card_evidence=card.evidence,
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
    card_evidence = None
    can_fit = training and (not fitting_images.needs_photos or dataset.has_photo("train", training).any())
    if not can_fit:
        card_evidence = card.evidence
    elif training and training.fingerprint == card.fingerprint and not fitting_images.needs_photos:
        card_evidence = replace(card.evidence, source=fitting_images.describe(len(training)))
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
        card_evidence=card_evidence,
    )


@dataclass(frozen=True, eq=False)
class ModelImages(Images):
    card: ModelCard
    dataset: Dataset
    split: str
    origin: Provenance
    excluded: dict[str, ImageKeys]  # by the reason

    @property
    def mode(self) -> Mode:
        return self.origin.mode or self.card.mode

    @property
    def scenes(self) -> Scenes:
        return self._chosen[0]

    @property
    def provenance(self) -> Provenance:
        trained = ["The model was trained on simulated scenes."] if self.card.simulated else []
        new_names = [self.card.note] if isinstance(self.card, WidenedCard) else []
        notes = (*self._chosen[1], *trained, *new_names, *self.dataset.notes)
        return replace(self.origin, **self.dataset.facts(self.split), notes=notes)

    @property
    def name(self) -> str:
        return f"the {'training' if self.split == 'train' else self.split} split of {self.dataset.name}"

    @property
    def description(self) -> str:
        return self.describe(len(self.scenes))

    def describe(self, images: int) -> str:
        return f"{self.name} ({images:,} images, {MODE_NAMES[self.mode]})"

    @property
    def needs_photos(self) -> bool:
        return self.mode != "predcls" or self.card.pixels

    def scores(self, readout: Readout) -> Scores:
        return cached(Scores, self._key(readout), lambda at: self._predict(readout, at), owners=self._owners)

    def evidence(self, readout: Readout, gather: Callable[[MatchedScores], Evidence]) -> Evidence:
        """Only the evidence is kept, since the scores of a training split are large and seldom needed again."""

        def build(_: Path) -> Evidence:
            with scratch() as folder:
                return gather(MatchedScores(self.scenes, self._predict(readout, folder)))

        key = self.description, self.dataset.splits[self.split].fingerprint, self._key(readout)
        return cached(Evidence, key, build, owners=self._owners)

    @cached_property
    def _chosen(self) -> tuple[Scenes, list[str]]:
        scenes, notes = self.dataset.split(self.split), list[str]()
        if self.needs_photos:
            scenes, notes = readable(self.dataset, self.split, scenes)
            if not scenes:
                needer = f"The model {self.card.name}" if self.card.pixels else MODE_NAMES[self.mode]
                advice = f"Add the dataset again, with the folder of its photos ({option('photo-folder')})."
                raise InputError(
                    " ".join([f"{needer} needs photos, and {self.name} has none.", *notes[1:], advice])
                )
        for reason, images in self.excluded.items():
            total, scenes = len(scenes), scenes.keep(~scenes.among(images))
            if len(scenes) < total:
                notes.append(f"Left out {total - len(scenes):,} images that {reason}.")
        if not scenes:
            raise InputError(f"Nothing is left to score in {self.name}. {' '.join(notes)} Choose other data.")
        return scenes.relabelled(self.card.vocabulary), notes

    def _predict(self, readout: Readout, at: Path) -> Scores:
        from sgg_core.models.inference import predict  # stored scores are evaluated without torch

        inputs = ModelInputs.given(self.scenes)
        if self.needs_photos:
            inputs = observe(self.dataset, self.split, self.scenes, self.mode, self.card.pixels)
        return predict(self.card, inputs, readout, at)

    def _key(self, readout: Readout) -> tuple[object, ...]:
        photos = inputs_key(self.dataset, self.split, self.scenes) if self.needs_photos else ()
        return self.card.key, self.scenes.fingerprint, self.mode, readout, photos

    @property
    def _owners(self) -> list[str]:
        return [DATASETS.owner(self.dataset.name), MODELS.owner(self.card.name)]
