"""One split of a dataset as one of our models scores it. The scores are kept in the cache."""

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
from sgg_core.errors import InputError
from sgg_core.evaluation.trial import Trial
from sgg_core.models.card import ModelCard
from sgg_core.models.new_names import WidenedCard
from sgg_core.runs.images import Images
from sgg_core.support.lazy import cached_property
from sgg_core.vision.observe import inputs_key, observe
from sgg_core.vision.photographed import readable
from sgg_core.workspace.cache import cached
from sgg_core.workspace.folders import scratch
from sgg_core.workspace.shelves import DATASETS, MODELS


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

    def evidence(self, readout: Readout, gather: Callable[[Trial], Evidence]) -> Evidence:
        """Only the evidence is kept, since the scores of a training split are large and seldom needed again."""

        def build(_: Path) -> Evidence:
            with scratch() as folder:
                return gather(Trial(self.scenes, self._predict(readout, folder)))

        key = self.description, self.dataset.splits[self.split].fingerprint, self._key(readout)
        return cached(Evidence, key, build, owners=self._owners)

    @cached_property
    def _chosen(self) -> tuple[Scenes, list[str]]:
        scenes, notes = self.dataset.split(self.split), list[str]()
        if self.needs_photos:
            scenes, notes = readable(self.dataset, self.split, scenes)
            if not scenes:
                needer = f"The model {self.card.name}" if self.card.pixels else MODE_NAMES[self.mode]
                advice = "Store the dataset with its photos: sgg-lens data add PATH --name NAME --photo-folder FOLDER"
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
