"""From a dataset and a recipe to a stored model."""

import io
import logging
import math
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import msgspec
import numpy as np
import torch
from torch import Tensor

from sgg_core.data.dataset import Dataset
from sgg_core.data.label_record import LabelRecord
from sgg_core.data.scenes import Scenes
from sgg_core.debias.adaptive import for_card
from sgg_core.debias.evidence import Evidence
from sgg_core.debias.populations import Populations
from sgg_core.errors import InputError
from sgg_core.models import store
from sgg_core.models.card import Epoch, ModelCard, TrainingSummary, pack
from sgg_core.models.networks.base import taking_means
from sgg_core.models.networks.batches import RelationModel
from sgg_core.models.recipe import TEXT_ENCODER, Recipe
from sgg_core.models.training import processes
from sgg_core.models.training.examples import Examples
from sgg_core.models.training.loop import Trainer
from sgg_core.models.training.replay import trainer_for
from sgg_core.models.training.training_data import TrainingData
from sgg_core.models.weights import build_network, from_bytes, key_of, to_bytes
from sgg_core.support.devices import choose_device
from sgg_core.workspace import checkpoints, folders
from sgg_core.workspace.checkpoints import Checkpoint

Watcher = Callable[[Sequence[Epoch]], None]  # gets the epochs so far: at the start, and after each
logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Trained:
    network: RelationModel
    label_record: LabelRecord | None = None
    history: tuple[Epoch, ...] = ()


def train(
    dataset: Dataset, name: str, recipe: Recipe, watcher: Watcher | None = None, source: str | None = None
) -> ModelCard:
    """Train on the dataset's train split, and store the model. The same call resumes an interrupted one.

    With the `source` that opens the dataset, the app lists an interrupted training and can resume it.
    """
    with processes.joined(choose_device()):
        processes.by_first(lambda: store.check_new(name, recipe, dataset))
        recipe = processes.gathered(recipe)[0]  # a family's options are known only to the first machine
        training_data = TrainingData.for_training(dataset, recipe)
        watched = TrainingData.for_watching(dataset, recipe, training_data.scenes) if recipe.learned else None
        checkpoint = Checkpoint((name, recipe, training_data.key, watched and watched.key))
        trained = Trained(new_network(recipe, training_data))
        if recipe.learned:
            examples = Examples(training_data.scenes, training_data.inputs, recipe)
            summary = TrainingSummary(source, name, recipe) if source else None
            trained = fit(
                trainer_for(trained.network, examples, choose_device()), watched, checkpoint, watcher, summary
            )

        def finish() -> ModelCard:
            card, weights = describe(name, recipe, dataset, training_data, trained)
            store.store_model(card, weights)
            checkpoints.remove(checkpoint.path)
            return card

        return processes.by_first(finish)


def new_network(recipe: Recipe, training_data: TrainingData) -> RelationModel:
    torch.manual_seed(recipe.seed)
    network = build_network(recipe, training_data.shape)
    network.prepare(training_data.scenes)
    if recipe.text_encoder:
        start = name_embeddings(
            training_data.scenes.vocabulary.objects, recipe.text_encoder, recipe.width, recipe.seed
        )
        network.load_state_dict({"embedding.weight": start}, strict=False)
    return network


def name_embeddings(names: tuple[str, ...], encoder: str, width: int, seed: int) -> Tensor:
    """(classes, width), with unit variance: the principal components of the encoded names, randomly rotated."""
    vectors = encode_names(names, encoder)
    left, strengths, _ = torch.linalg.svd(vectors - vectors.mean(0), full_matrices=False)
    components = (left * strengths)[:, :width]
    rotation = torch.empty(components.shape[1], width)
    embeddings = components @ torch.nn.init.orthogonal_(
        rotation, generator=torch.Generator().manual_seed(seed)
    )
    return embeddings / embeddings.std().clamp_min(1e-9)


@lru_cache(maxsize=1)
def encode_names(names: tuple[str, ...], encoder: str) -> Tensor:
    """(classes, D), each of unit length."""
    from sgg_core.vision.networks import Sentences

    try:
        network = Sentences(encoder)
    except (OSError, ValueError) as error:
        reason = " ".join(str(error).split())
        raise InputError(
            f"The text encoder {encoder!r} could not be loaded. Check its name. ({reason})"
        ) from error
    try:
        return torch.from_numpy(network.embed(names))
    except (AttributeError, TypeError, ValueError) as error:  # it wants pictures or a decoder, or cannot pad
        raise InputError(f"{encoder!r} is no plain text encoder. Choose one like {TEXT_ENCODER}.") from error


def fit(
    trainer: Trainer,
    watched: TrainingData | None = None,
    checkpoint: Checkpoint | None = None,
    watcher: Watcher | None = None,
    summary: TrainingSummary | None = None,
) -> Trained:
    """Every epoch that the checkpoint does not have. Validation is only watched: the last epoch is kept."""
    history = _resume(trainer, checkpoint) if checkpoint else []
    is_first = processes.rank() == 0
    tell = watcher if watcher and is_first else lambda history: None
    tell(history)

    for epoch in range(len(history), trainer.recipe.epochs):
        if not math.isfinite(loss := trainer.run_epoch(epoch)):
            raise InputError(f"The loss diverged in epoch {epoch + 1}. Try another loss or seed.")
        recalls = watched.trial(trainer.network).outcome().headline(100) if watched and is_first else {}
        history.append(Epoch(loss, recalls))
        if checkpoint and is_first:
            buffer = io.BytesIO()
            torch.save(trainer.state_dict() | {"history": msgspec.to_builtins(history)}, buffer)
            so_far = msgspec.json.encode(replace(summary, history=tuple(history))) if summary else None
            checkpoint.write(buffer.getvalue(), so_far)
        tell(history)

    return Trained(trainer.network, trainer.label_record(), tuple(history))


def _resume(trainer: Trainer, checkpoint: Checkpoint) -> list[Epoch]:
    """Put the trainer where the checkpoint left it, and give the epochs that are done."""
    if (saved := processes.by_first(checkpoint.read)) is None:
        return []
    try:
        state = torch.load(io.BytesIO(saved), map_location="cpu", weights_only=True)
        trainer.load_state_dict(state)
    except (RuntimeError, ValueError, EOFError, KeyError, pickle.UnpicklingError) as error:
        problem = "is damaged, or holds a network that this code no longer builds"
        raise InputError(f"{checkpoint.path} {problem}. Remove it, and the training starts anew.") from error
    logger.warning("Resuming after epoch %d of %d.", len(state["history"]), trainer.recipe.epochs)
    return msgspec.convert(state["history"], list[Epoch])


def describe(
    name: str, recipe: Recipe, dataset: Dataset, training_data: TrainingData, trained: Trained
) -> tuple[ModelCard, bytes]:
    """The card, and the weights that it is true of."""
    rounded = to_bytes(trained.network, recipe.half_precision)
    stored = from_bytes(rounded, recipe, training_data.shape).to(choose_device())
    source = f"the model's own training images ({dataset.name}{', simulated' if dataset.simulated else ''})"
    with folders.scratch() as folder, taking_means(stored):
        evidence = for_card(
            Evidence.of(training_data.trial(stored, folder=folder), source, trained.label_record)
        )
    weights, pixels = to_bytes(stored, recipe.half_precision), training_data.inputs.pixels
    # Whoever watches the validation curve may choose a recipe by it.
    tuned = dataset.splits.get("val") if recipe.learned else None
    card = ModelCard(
        name,
        key_of(weights),
        recipe,
        training_data.shape,
        dataset.vocabulary,
        dataset.name,
        dataset.split("train").fingerprint,
        dataset.simulated,
        pack(training_data.scenes.image_ids),
        pack(tuned.image_ids if tuned else np.empty(0, str)),
        np.bincount(training_data.scenes.objects.labels, minlength=training_data.shape.classes),
        np.unique(training_data.scenes.triplet_codes),
        evidence,
        np.sort(training_data.scenes.keys.box_hashes),
        np.sort(tuned.keys.box_hashes) if tuned else np.empty(0, np.uint64),
        trained.history,
        detector_signature=pixels.signature if pixels else None,
        populations=populations_to_carry(recipe, training_data.scenes),
    )
    return card, weights


def populations_to_carry(recipe: Recipe, scenes: Scenes) -> dict[str, Populations]:
    """Its own, and those that an α can be derived with."""
    kinds = dict.fromkeys(["present", "context", recipe.populations])
    return {kind: Recipe(populations=kind, seed=recipe.seed).populations_of(scenes) for kind in kinds}
