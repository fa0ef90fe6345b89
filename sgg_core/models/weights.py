"""Networks from recipes, and their weights to and from bytes."""

import hashlib

import torch
from safetensors.torch import load, save

from sgg_core.errors import InputError
from sgg_core.models.card import ModelCard
from sgg_core.models.networks import BACKBONES
from sgg_core.models.networks.batches import RelationModel
from sgg_core.models.recipe import Recipe, Shape
from sgg_core.models.store import WEIGHTS, model_folder
from sgg_core.workspace import open_files


def build_network(recipe: Recipe, shape: Shape) -> RelationModel:
    return BACKBONES[recipe.backbone].load()(recipe, shape)


def to_bytes(network: RelationModel, half_precision: bool) -> bytes:
    state = {name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}
    return save(
        {name: t.half() if half_precision and t.is_floating_point() else t for name, t in state.items()}
    )


def key_of(weights: bytes) -> str:
    return hashlib.sha256(weights).hexdigest()[:32]


def from_bytes(weights: bytes, recipe: Recipe, shape: Shape) -> RelationModel:
    with torch.device("meta"):  # draws no random numbers, which a training in another thread depends on
        network = build_network(recipe, shape)
    network.load_state_dict(load(weights), assign=True)
    return network.float().eval()


def load_network(card: ModelCard, device: torch.device) -> RelationModel:
    """Shared between callers, so leave it as it is."""
    return open_files.shared("network", (card, device), lambda: _read_network(card).to(device))


def _read_network(card: ModelCard) -> RelationModel:
    path = model_folder(card.name, card.alpha) / WEIGHTS
    weights = path.read_bytes() if path.is_file() else b""
    if key_of(weights) != card.key:
        raise InputError(f"{path} is missing or damaged. Remove model {card.name!r} and train it again.")
    return from_bytes(weights, card.recipe, card.shape)
