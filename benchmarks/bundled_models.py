"""Rebuilds assets/models from the slice, going on where it was stopped: python -m benchmarks.bundled_models

Teachers learn from the labels, one student learns from their mean, and each α goes on from that student
with its own loss. Every constant here was chosen on the validation split. There is no class-pair bias,
because it lowered F.
"""

import copy
import hashlib
import shutil
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from benchmarks.support import SLICE, library_digest
from sgg_core.catalog.datasets import open_dataset
from sgg_core.data.dataset import Dataset
from sgg_core.debias import METHODS
from sgg_core.debias.populations import MAX_ALPHA
from sgg_core.debias.setting import Setting
from sgg_core.evaluation.matched_scores import MatchedScores
from sgg_core.evaluation.metrics import KS
from sgg_core.models import store
from sgg_core.models.card import Figures, ModelCard
from sgg_core.models.networks.batches import Batch, RelationModel, Targets
from sgg_core.models.recipe import TEXT_ENCODER, Recipe
from sgg_core.models.training import Trained, describe, encode_names, fit, new_network
from sgg_core.models.training.examples import Examples
from sgg_core.models.training.loop import Teacher, Trainer
from sgg_core.models.training.training_data import TrainingData
from sgg_core.models.weights import from_bytes
from sgg_core.support.devices import choose_device
from sgg_core.workspace.checkpoints import Checkpoint

BASE = Recipe(text_encoder=TEXT_ENCODER, epochs=10, muon=True, learning_rate=4e-3, half_precision=True)
TEACHERS = [  # unlike one another, so that their mistakes differ
    BASE,
    replace(BASE, seed=1, backbone="motifs"),
    replace(BASE, seed=2, head_width=384, epochs=12),
    replace(BASE, seed=3, dropout=0.2, epochs=16),
    replace(BASE, seed=4, backbone="motifs", head_width=320, dropout=0.15, epochs=12),
    replace(BASE, seed=5, layers=2),
]
STUDENT = replace(
    BASE, seed=10, epochs=12, dropout=0, learning_rate=3e-3, weight_decay=0.02, stranger_share=0.35
)
MEMBER = replace(STUDENT, seed=11, epochs=4, dropout=0.02, muon=False, learning_rate=5e-4)
TEACHER_RENAMING, STUDENT_RENAMING = 0.05, 0.12  # shares of the objects
TEMPERATURE = 1.15


class Renamed(Examples):
    """With a share of the objects under a name of like meaning, such as *boy* for *kid*."""

    SHARPNESS = 15

    def __init__(self, training_data: TrainingData, recipe: Recipe, share: float) -> None:
        super().__init__(training_data.scenes, training_data.inputs, recipe)
        names = encode_names(training_data.scenes.vocabulary.objects, TEXT_ENCODER)
        names = torch.nn.functional.normalize(names - names.mean(0), dim=-1)
        self.share, self.alike = share, ((names @ names.T).fill_diagonal_(-1) * self.SHARPNESS).softmax(-1)

    def batch(self, images: np.ndarray, random: np.random.Generator) -> tuple[Batch, Targets]:
        batch, targets = super().batch(images, random)
        renamed = torch.from_numpy(random.random(batch.labels.shape) < self.share)
        if renamed.any():
            batch.labels[renamed] = torch.multinomial(self.alike[batch.labels[renamed]], 1)[:, 0]
        return batch, targets


def mean_of(networks: list[RelationModel]) -> Teacher:
    @torch.no_grad()
    def teach(batch: Batch, targets: Targets) -> Tensor:
        opinions = [network.eval()(batch).logits.float().softmax(-1) for network in networks]
        return torch.stack(opinions).mean(0) * targets.counts.sum(-1, keepdim=True)

    return teach


def softened(teacher: Teacher) -> Teacher:
    """The teachers have seen these pairs, and are surer of their predicates than new pairs bear out."""

    def teach(batch: Batch, targets: Targets) -> Tensor:
        weights = teacher(batch, targets)
        shares = torch.nn.functional.normalize(weights[:, 1:] ** (1 / TEMPERATURE), p=1, eps=1e-30)
        return torch.cat([weights[:, :1], shares * weights[:, 1:].sum(1, keepdim=True)], 1)

    return teach


def remembering(teacher: Teacher) -> Teacher:
    """The members share a seed, and so their batches: the teachers need see each only once."""
    answers: dict[bytes, Tensor] = {}

    def teach(batch: Batch, targets: Targets) -> Tensor:
        parts = (part.cpu().numpy().tobytes() for part in (batch.boxes, batch.labels, batch.pairs))
        if (key := hashlib.sha256(b"".join(parts)).digest()) not in answers:
            answers[key] = teacher(batch, targets)
        return answers[key]

    return teach


def learn(
    network: RelationModel, examples: Renamed, after: object = (), teacher: Teacher | None = None
) -> Trained:
    """`after` names the stages before this one. The finished checkpoint stays, so a rerun skips the work."""
    key = (
        library_digest(),
        examples.scenes.fingerprint,
        after,
        examples.recipe,
        examples.share,
    )
    checkpoint = Checkpoint(key)
    return fit(Trainer(copy.deepcopy(network), examples, choose_device(), teacher), checkpoint=checkpoint)


def measure(card: ModelCard, trial: MatchedScores) -> Figures:
    """At each position of each method's main slider."""
    figures = {}
    for start in (Setting.of(name) for name in METHODS):
        for setting in start.along() if start.readout == "softmax" else ():
            outcome = trial.outcome(setting.fit(card.evidence))
            recalls = {f"{name}@{k}": value for k in KS for name, value in outcome.headline(k).items()}
            figures[setting.key] = {name: round(value, 3) for name, value in recalls.items()}
    return figures


def train_teachers(training_data: TrainingData) -> list[RelationModel]:
    return [
        learn(new_network(recipe, training_data), Renamed(training_data, recipe, TEACHER_RENAMING)).network
        for recipe in TEACHERS
    ]


def train_student(training_data: TrainingData, teachers: list[RelationModel]) -> RelationModel:
    examples = Renamed(training_data, STUDENT, STUDENT_RENAMING)
    return learn(teachers[0], examples, (TEACHERS, TEACHER_RENAMING), mean_of(teachers)).network


def main(dataset: Dataset) -> None:
    training_data, test = TrainingData.for_training(dataset, BASE), TrainingData.of(dataset, "test", BASE)
    teachers = train_teachers(training_data)
    student, teacher = train_student(training_data, teachers), remembering(softened(mean_of(teachers)))
    earlier = TEACHERS, TEACHER_RENAMING, STUDENT, STUDENT_RENAMING, TEMPERATURE
    for recipe in map(MEMBER.at, range(MAX_ALPHA + 1)):
        # No object is renamed here, since DLFE's record must be of the labels as they were annotated.
        trained = learn(student, Renamed(training_data, recipe, 0), earlier, teacher)
        card, weights = describe(store.BUNDLED, recipe, dataset, training_data, replace(trained, history=()))
        figures = measure(card, test.trial(from_bytes(weights, recipe, card.shape)))
        folder = store.model_folder(store.BUNDLED, recipe.alpha)
        shutil.rmtree(folder, ignore_errors=True)
        store.write_model(replace(card, figures=figures), weights, folder)
        print(f"Wrote {folder}", flush=True)


if __name__ == "__main__":
    main(open_dataset(SLICE))
